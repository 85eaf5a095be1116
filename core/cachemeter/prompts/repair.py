"""Applying every fix in turn, until the requests have nothing left to fix."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from cachemeter.pricing.cache_rules import CacheRules
from cachemeter.prompts.bodies import Request, lay_out_all
from cachemeter.prompts.causes.cause import MAX_EVIDENCE, Cause, Clue, Fixed
from cachemeter.prompts.causes.history import restore_history
from cachemeter.prompts.causes.invisible import even_blank_lines, even_lines
from cachemeter.prompts.causes.json_order import sort_json
from cachemeter.prompts.causes.line_order import order_lines
from cachemeter.prompts.causes.live_values import move_values, plan_moves
from cachemeter.prompts.causes.markers import place_markers
from cachemeter.prompts.causes.settings import hold_settings
from cachemeter.prompts.causes.tools import hold_tools
from cachemeter.prompts.causes.transcripts import restore_transcript
from cachemeter.prompts.hits import uses_markers
from cachemeter.prompts.recognition import Value
from cachemeter.prompts.sample import Sample
from cachemeter.prompts.text.matching import OffsetMap
from cachemeter.prompts.text.spans import Span

_MAX_ROUNDS = 4
_NEAR_THE_END = 24
"""Characters. A difference this close to the end of the stable text costs next to nothing."""


@dataclass
class Repair:
    """All offsets here index the requests as they were given."""

    given: Sample
    fixed: Sample
    causes: list[Cause] = field(default_factory=list)
    marker_causes: Sequence[Cause] = ()
    lengthened: list[tuple[Sample, Sample]] = field(default_factory=list)
    """Before and after each fix that put text back."""
    _survey: Sample | None = None
    _moved: list[list[Span]] = field(default_factory=list)
    _tails: list[int] = field(default_factory=list)
    _maps: dict[tuple[Sample, int], OffsetMap] = field(default_factory=dict)

    def values(self, request: int) -> list[Value]:
        survey = self._survey or self.given
        place = self._map(survey, request).span
        return [Value(*place(v.start, v.end), v.kind, v.label) for v in survey.values[request]]

    def moved(self, request: int) -> list[Span]:
        place = self._map(self._survey or self.given, request).span
        return [place(*span) for span in self._moved[request]]

    def tail(self, request: int) -> int:
        """Where the request's stable text ends for good."""
        if self.given.is_conversation:
            return len(self.given.prompts[request].text)
        tail = self._tails[request]
        return self._map(self._survey or self.given, request).span(tail, tail)[0]

    def apply(self, fix: Callable[[Sample], Fixed]) -> None:
        before = self.fixed
        self.fixed, causes = fix(before)
        if any(cause.adds_text for cause in causes):
            self.lengthened.append((before, self.fixed))
        for cause in causes:
            if all(cause.title != known.title for known in self.causes):
                clues = [self._placed(before, clue) for clue in cause.clues[:MAX_EVIDENCE]]
                self.causes.append(replace(cause, clues=clues))

    def move(self, own_block: bool) -> None:
        plans = plan_moves(self.fixed)
        if self._survey is None:
            self._survey = self.fixed
            self._moved = [[(cut.start, cut.end) for cut in plan.early] for plan in plans]
            self._tails = [plan.tail for plan in plans]
        self.apply(partial(move_values, plans=plans, own_block=own_block))

    def _placed(self, sample: Sample, clue: Clue) -> Clue:
        start, end = self._map(sample, clue.request).span(clue.start, clue.end)
        return clue._replace(start=start, end=end)

    def _map(self, sample: Sample, request: int) -> OffsetMap:
        if (sample, request) not in self._maps:
            texts = (s.prompts[request].text for s in (sample, self.given))
            self._maps[sample, request] = OffsetMap(*texts)
        return self._maps[sample, request]


def repair(sample: Sample, rules: CacheRules) -> Repair:
    """The causes come back in the order in which they break the prefix."""
    state = Repair(sample, sample)
    own_block = uses_markers(sample, rules)
    # Differences of form go first, so that what still differs is truly per-request.
    fixes = (hold_settings, hold_tools, even_lines, even_blank_lines, sort_json, order_lines)
    settled = False
    for _ in range(_MAX_ROUNDS):
        before = state.fixed
        for fix in (*fixes, partial(restore_history, own_block=own_block), restore_transcript):
            state.apply(fix)
        state.move(own_block)
        # Later rounds only tidy up after the first, so they name no cause of their own.
        if not settled:
            causes, settled = [c for c in state.causes if _matters(state, c)], True
        if state.fixed is before or not causes:
            break
    state.causes = sorted(causes, key=lambda cause: cause.clues[0].start)
    content = state.fixed if causes else sample
    state.lengthened = state.lengthened if causes else []
    state.fixed, state.marker_causes = place_markers(content, sample, rules)
    return state


def fix_requests(requests: Sequence[Request], rules: CacheRules | None = None) -> list[Request]:
    """Any number of requests that should share a prefix, oldest first, each one rewritten."""
    fixed = repair(Sample(lay_out_all(requests)), rules or CacheRules()).fixed
    return [prompt.request for prompt in fixed.prompts]


def _matters(state: Repair, cause: Cause) -> bool:
    """Differences inside the text that is new on each request anyway are healthy."""
    clue = cause.clues[0]
    is_certain = cause.adds_text or cause.moves_text or clue.path is not None
    return is_certain or clue.start + _NEAR_THE_END < state.tail(clue.request)
