"""Finds the stretches of a series in which the hit rate was clearly below its earlier level."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from typing import NamedTuple

LEAST_FALL = 0.15
_LEAST_REQUESTS = 10
_LEAST_STANDARD_ERRORS = 6
_MOST_SEPARATE_DIPS = 2


class Block(NamedTuple):
    """Consecutive requests."""

    first: datetime
    last: datetime
    requests: int
    input_tokens: int
    read_tokens: int


@dataclass(frozen=True)
class Stretch:
    start: int
    end: int
    """Positions in the series; the end is exclusive."""
    usual_rate: float
    first_rate: float
    last_rate: float
    """Of its first and last quarters, which differ where it fell in steps."""


def hit_rate(blocks: Sequence[Block]) -> float:
    return sum(b.read_tokens for b in blocks) / sum(b.input_tokens for b in blocks)


def low_stretches(blocks: Sequence[Block], lifetime_seconds: float) -> list[Stretch]:
    lows = _joined(_lows(blocks, 0, len(blocks)))
    # A series that starts low has risen, not fallen, and its usual rate is the one after that.
    risen_at = lows.pop(0).stop if lows and lows[0].start == 0 else 0
    lows = _without_rhythm(blocks, lows)
    found = []
    for low in lows:
        earlier = range(risen_at, low.start)
        usual = [blocks[i] for i in earlier if not any(i in other for other in lows)]
        inside = blocks[low.start : low.stop]
        if _is_loss(usual, inside, lifetime_seconds):
            quarter = math.ceil(len(inside) / 4)
            rates = map(hit_rate, (usual, inside[:quarter], inside[-quarter:]))
            found.append(Stretch(low.start, low.stop, *rates))
    return found


def _lows(blocks: Sequence[Block], start: int, end: int) -> list[range]:
    """The lowest stretch, if it stands out from the rest, and then those on each side of it."""
    part = blocks[start:end]
    if len(part) < 2:
        return []
    threshold = hit_rate(part)
    # Moving the threshold to midway between the two levels sharpens the edges.
    for _ in range(3):
        low = _furthest_below(part, threshold)
        inside, outside = part[low.start : low.stop], [*part[: low.start], *part[low.stop :]]
        if not (inside and outside):
            return []
        threshold = (hit_rate(inside) + hit_rate(outside)) / 2
    if not _stands_out(inside, outside):
        return []
    # A few lucky requests at either end are no recovery.
    first = start + low.start if _stands_out(inside, part[: low.start]) else start
    last = start + low.stop if _stands_out(inside, part[low.stop :]) else end
    return [*_lows(blocks, start, first), range(first, last), *_lows(blocks, last, end)]


def _furthest_below(blocks: Sequence[Block], threshold: float) -> range:
    """The run that reads the most tokens short of the threshold (Kadane's algorithm)."""
    best, most, start, shortfall = range(0), 0.0, 0, 0.0
    for position, block in enumerate(blocks):
        if shortfall <= 0:
            start, shortfall = position, 0
        shortfall += threshold * block.input_tokens - block.read_tokens
        if shortfall > most:
            best, most = range(start, position + 1), shortfall
    return best


def _stands_out(inside: Sequence[Block], outside: Sequence[Block]) -> bool:
    """Whether the gap is large, and large against the scatter of the blocks on each side."""
    if min(_requests(inside), _requests(outside)) < _LEAST_REQUESTS:
        return False
    sides = [(side, hit_rate(side)) for side in (inside, outside)]
    scatter = sum(
        (block.read_tokens - rate * block.input_tokens) ** 2 / block.input_tokens
        for side, rate in sides
        for block in side
    ) / max(1, len(inside) + len(outside) - 2)
    error = math.sqrt(sum(scatter / sum(b.input_tokens for b in side) for side, _ in sides))
    fall = sides[1][1] - sides[0][1]
    return fall >= max(LEAST_FALL, _LEAST_STANDARD_ERRORS * error)


def _joined(lows: list[range]) -> list[range]:
    joined: list[range] = []
    for low in lows:
        touches = joined and joined[-1].stop == low.start
        joined.append(range(joined.pop().start, low.stop) if touches else low)
    return joined


def _without_rhythm(blocks: Sequence[Block], lows: list[range]) -> list[range]:
    """Dips that keep coming back, as at night or at weekends, are how the traffic runs."""

    def size(low: range) -> int:
        return _requests(blocks[low.start : low.stop])

    if len(lows) <= _MOST_SEPARATE_DIPS:
        return lows
    typical = sorted(map(size, lows))[(len(lows) - 1) // 2]
    return [low for low in lows if size(low) > 3 * typical]


def _is_loss(usual: Sequence[Block], inside: Sequence[Block], lifetime_seconds: float) -> bool:
    """A rate also falls, with nothing broken, when prompts lengthen or traffic thins out."""
    if _requests(usual) < _LEAST_REQUESTS:
        return False
    reads_before, reads_now = (
        sum(block.read_tokens for block in side) / _requests(side) for side in (usual, inside)
    )
    thinning = min(1, _warmth(inside, lifetime_seconds) / _warmth(usual, lifetime_seconds))
    expected = hit_rate(usual) * thinning
    return reads_now < 0.9 * reads_before and (
        hit_rate(inside) <= expected - LEAST_FALL or hit_rate(inside) < expected / 4
    )


def _warmth(blocks: Sequence[Block], lifetime_seconds: float) -> float:
    """The share of requests that would follow another within the lifetime, arriving at random."""
    warm = 0.0
    for before, block in pairwise(blocks):
        seconds = max((block.last - before.last).total_seconds(), 1e-6)
        warm -= block.requests * math.expm1(-lifetime_seconds * block.requests / seconds)
    return warm / _requests(blocks[1:]) if warm else 1


def _requests(blocks: Sequence[Block]) -> int:
    return sum(block.requests for block in blocks)
