"""What becomes of each stretch of a prompt: reused, per-request, wasted or simply new."""

from enum import StrEnum
from typing import NamedTuple

from cachemeter.prompts.hits import hit_end
from cachemeter.prompts.recognition import named
from cachemeter.prompts.result import Analysis
from cachemeter.prompts.text.spans import Cover

_MAX_NAMED = 40


class Fate(StrEnum):
    REUSED = "Reused"
    PER_REQUEST = "Per-request value"
    WASTED = "Stable but wasted"
    NEW = "New each request"


class Stretch(NamedTuple):
    start: int
    end: int
    fate: Fate


def stretches(analysis: Analysis, request: int = 0) -> list[Stretch]:
    """They cover the request's whole text, in order."""
    repair = analysis.repair
    given, prompt = repair.given, repair.given.prompts[request]
    text = prompt.text
    found = repair.values(request)
    values = [*(named(text, value) for value in found[:_MAX_NAMED]), *found[_MAX_NAMED:]]
    clues = [c for cause in repair.causes if not cause.moves_text for c in cause.clues]
    culprits = Cover(
        [
            *((value.start, value.end) for value in values if value.start < value.end),
            *((c.start, c.end) for c in clues if c.request == request and c.start < c.end),
        ]
    )
    reused = hit_end(given, request, analysis.model.rules)
    if not analysis.meter.cacheable(analysis.meter.tokens(prompt, reused)):
        reused = 0
    stable = max(_stable_end(analysis, request), reused)
    moved = Cover(repair.moved(request) if repair.causes else ())

    pieces = [Stretch(0, reused, Fate.REUSED)]
    pieces += [Stretch(*span, Fate.PER_REQUEST) for span in culprits.within(reused, len(text))]
    for start, end in culprits.rest(reused, len(text)):
        border = min(max(stable, start), end)
        pieces += [Stretch(*span, Fate.WASTED) for span in moved.rest(start, border)]
        pieces += [
            Stretch(*span, Fate.NEW) for span in (*moved.within(start, border), (border, end))
        ]
    return sorted(piece for piece in pieces if piece.start < piece.end)


def _stable_end(analysis: Analysis, request: int) -> int:
    repair = analysis.repair
    given = repair.given
    if not given.is_conversation:
        return repair.tail(request)
    if not repair.causes:
        return given.reaches[request]
    # What a turn adds is new. The first request's text is all there for the second to read.
    prompt, joint = given.prompts[request], given.links[request - 1] if request else None
    if joint is None:
        return len(prompt.text) if request == 0 else prompt.end_of(prompt.head - 1)
    return prompt.end_of(sum(segment.turn <= joint.later for segment in prompt.segments) - 1)
