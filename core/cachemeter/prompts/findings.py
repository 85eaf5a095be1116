"""Findings: each cause with its share of the waste, its evidence and an excerpt of its fix."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from enum import StrEnum
from typing import Self

from cachemeter.common.formatting import counted
from cachemeter.pricing.cache_rules import CacheRules
from cachemeter.prompts.bodies import Prompt
from cachemeter.prompts.causes.cause import Cause, Clue
from cachemeter.prompts.causes.markers import MISSING, TOO_MANY
from cachemeter.prompts.hits import markers
from cachemeter.prompts.repair import Repair
from cachemeter.prompts.reuse import Meter
from cachemeter.prompts.sample import Sample
from cachemeter.prompts.text.matching import common_prefix
from cachemeter.prompts.tokens import utf8_size

_MAX_EVIDENCE_CHARACTERS = 400
_EXCERPT_CHARACTERS = 160
_WORTH_A_MARKER_TOKENS = 64


class Severity(StrEnum):
    LOW = "low"
    MEDIUM = "medium"
    HIGH = "high"
    CRITICAL = "critical"

    @classmethod
    def of(cls, wasted_tokens: int, total_tokens: int) -> "Severity":
        levels = ((cls.CRITICAL, 2, 4_096), (cls.HIGH, 4, 1_024), (cls.MEDIUM, 10, 256))
        for severity, one_in, tokens in levels:
            if wasted_tokens >= tokens or wasted_tokens * one_in >= total_tokens > 0:
                return severity
        return cls.LOW

    def reaches(self, other: Self) -> bool:
        return list(Severity).index(self) >= list(Severity).index(other)


@dataclass(frozen=True)
class Evidence:
    kind: str
    label: str
    text: str
    start: int
    end: int
    """UTF-8 byte offsets into the request's segments, joined by a newline."""
    request: int
    """Which request it is in, from 0, in the order given."""
    path: str | None
    character: int | None
    """The same start, in characters. A parameter is not in the text, and has none."""


@dataclass(frozen=True)
class Finding:
    id: str
    title: str
    severity: Severity
    detail: str
    evidence: tuple[Evidence, ...]
    wasted_tokens_per_request: int
    wasted_usd_per_request: Decimal | None
    fix: str
    before: str
    after: str


def shares(repair: Repair, meter: Meter, cached: int, potential: int) -> list[tuple[Cause, int]]:
    """Each fix is credited with the tokens up to where the next cause breaks the prefix."""
    causes = [
        cause for cause in repair.marker_causes if _stands_alone(cause, repair, meter, cached)
    ]
    causes = (
        [*causes, *repair.causes]
        if potential > cached
        else [*(cause for cause in causes if cause.id == TOO_MANY), *repair.causes]
    )
    reached, credited = cached, []
    for index, cause in enumerate(causes):
        if index + 1 == len(causes):
            limit = potential
        elif causes[index + 1] in repair.marker_causes:
            limit = reached
        else:
            has_moved = any(earlier.moves_text for earlier in causes[: index + 1])
            limit = _tokens_before(causes[index + 1], repair, meter, has_moved)
            limit = limit if cause in repair.causes else meter.cacheable(limit)
        gained = min(max(limit, reached), potential) - reached
        reached += gained
        credited.append((cause, gained))
    return credited


def _stands_alone(cause: Cause, repair: Repair, meter: Meter, cached: int) -> bool:
    """Where the user does set markers, moving one along with the text is part of moving it."""
    if cause.id == TOO_MANY or not repair.causes or not any(map(markers, repair.given.prompts)):
        return True
    reachable = meter.cacheable(_tokens_before(repair.causes[0], repair, meter, has_moved=False))
    return reachable - cached > _WORTH_A_MARKER_TOKENS


def _tokens_before(cause: Cause, repair: Repair, meter: Meter, has_moved: bool) -> int:
    clue = cause.clues[0]
    prompt = repair.given.prompts[clue.request]
    moved = repair.moved(clue.request) if has_moved else []
    gone = meter.tokens_in(prompt.text[a : min(b, clue.start)] for a, b in moved if a < clue.start)
    return max(meter.tokens(prompt, clue.start) - gone, 0)


def findings_of(
    credited: list[tuple[Cause, int]],
    repair: Repair,
    total: int,
    usd: Decimal | None,
    rules: CacheRules,
) -> tuple[Finding, ...]:
    """`usd` is what the whole fix saves on one request, and is shared out by tokens."""
    recovered = sum(tokens for _, tokens in credited)
    is_unmarked = not any(map(markers, repair.given.prompts))
    findings = []
    for cause, tokens in credited:
        # With no marker at all nothing is cached, however little comes before the next cause.
        at_stake = recovered if cause.id == MISSING and is_unmarked else tokens
        is_fixed = cause in (*repair.causes, *repair.marker_causes)
        needs_marker = cause.moves_text and rules.markers in ("required", "optional")
        findings.append(
            Finding(
                cause.id,
                cause.title,
                Severity.CRITICAL if cause.id == TOO_MANY else Severity.of(at_stake, total),
                cause.detail + (_outcome(cause, tokens, recovered) if is_fixed else ""),
                tuple(_evidence(repair.given, clue) for clue in cause.clues),
                tokens,
                usd and usd * tokens / recovered,
                cause.fix + " Put a cache marker just ahead of them." * needs_marker,
                *(_excerpts(repair, cause) if is_fixed else ("", "")),
            )
        )
    return tuple(findings)


def _outcome(cause: Cause, tokens: int, recovered: int) -> str:
    if tokens:
        return f" Here that is {counted(tokens, 'token')} a request."
    if recovered and cause.id != TOO_MANY:
        return " Fixing it gains nothing alone: its tokens are counted under another finding."
    return ""


def _evidence(given: Sample, clue: Clue) -> Evidence:
    prompt, request = given.prompts[clue.request], given.place_of(clue.request)
    start = utf8_size(prompt.text[: clue.start])
    if clue.text is not None:
        text = clue.text[:_MAX_EVIDENCE_CHARACTERS]
        return Evidence(clue.kind, clue.label, text, start, start, request, clue.path, None)
    text = prompt.text[clue.start : min(clue.end, clue.start + _MAX_EVIDENCE_CHARACTERS)]
    path = prompt.path_at(clue.start + text.startswith("\n"))
    end = start + utf8_size(text)
    return Evidence(clue.kind, clue.label, text, start, end, request, path, clue.start)


def _excerpts(repair: Repair, cause: Cause) -> tuple[str, str]:
    clue = cause.clues[0]
    given, fixed = (sample.prompts[clue.request] for sample in (repair.given, repair.fixed))
    if clue.path is not None:
        values = [prompt.settings[clue.path][0] for prompt in repair.given.prompts]
        other = next(value for value in values if value != values[0])
        return _excerpt(f"{clue.path}: {other}", 0), _excerpt(f"{clue.path}: {values[0]}", 0)
    if cause in repair.marker_causes:
        return _marker_places(given), _marker_places(fixed)
    if cause.moves_text:
        request = next(i for i in range(len(repair.given.prompts)) if repair.moved(i))
        before, after = (sample.prompts[request].text for sample in (repair.given, repair.fixed))
        spans = repair.moved(request)
        gap = min(common_prefix(before, after), spans[0][0])
        moved = "\n".join(_excerpt(before[a:b].strip(), 0) for a, b in spans[:3])
        is_short = len(after) - gap < 3 * _EXCERPT_CHARACTERS
        ending = (
            _excerpt(after, gap, len(after)) if is_short else f"{_excerpt(after, gap)}\n\n{moved}"
        )
        return _excerpt(before, spans[0][0] if request else clue.start), ending
    # The request that the fix changes shows it best, and need not be the one with the evidence.
    pairs = zip(repair.given.prompts, repair.fixed.prompts, strict=True)
    return _changed_excerpts(given.text[: clue.start], [(a.text, b.text) for a, b in pairs])


def _changed_excerpts(lead: str, texts: Sequence[tuple[str, str]]) -> tuple[str, str]:
    def around_clue(text: str) -> str:
        found = text.find(lead[-24:], max(0, len(lead) - 2_000))
        return _excerpt(text, found + len(lead[-24:]) if found >= 0 else len(lead))

    excerpts = [(around_clue(before), around_clue(after)) for before, after in texts]
    return next((pair for pair in excerpts if pair[0] != pair[1]), excerpts[0])


def _excerpt(text: str, offset: int, length: int = _EXCERPT_CHARACTERS) -> str:
    start = max(0, offset - _EXCERPT_CHARACTERS // 3)
    start = text.find(" ", start, offset) + 1 or start if start else 0
    end = offset + length
    end = max(text.rfind(" ", end - 30, end), 0) or end if end < len(text) else len(text)
    return f"{'… ' * (start > 0)}{text[start:end]}{' …' * (end < len(text))}"


def _marker_places(prompt: Prompt) -> str:
    paths = [str(prompt.segments[index].path) for index in markers(prompt)]
    return f"Markers after {', '.join(paths[:8])}" if paths else "No markers"
