"""Hit tokens for every lifetime and for every LRU capacity, each from one pass over the runs."""

import numpy as np
from numpy.typing import ArrayLike

from cachemeter.replays.traffic import Integers, Mask, Reuse, offsets_of


class LifetimeCurve:
    """A run hits if the gap since its last use is no longer than the lifetime."""

    def __init__(self, gap_microseconds: Integers, tokens: Integers) -> None:
        order = np.argsort(gap_microseconds)
        self._gaps = gap_microseconds[order]
        self._hits = offsets_of(tokens[order])

    @property
    def saturation_microseconds(self) -> int:
        """The shortest lifetime that reaches the ceiling."""
        return int(self._gaps.max(initial=0))

    def hit_tokens(self, ttl_microseconds: ArrayLike) -> Integers:
        return np.take(self._hits, np.searchsorted(self._gaps, ttl_microseconds, side="right"))


class CapacityCurve:
    """A run hits for as many of its tokens as fit below what was used more recently."""

    def __init__(self, depths: Integers, tokens: Integers, block_size: int) -> None:
        self._block_size = block_size
        self._starts = np.sort(depths)
        self._ends = np.sort(depths + tokens)

    @property
    def saturation_tokens(self) -> int:
        """The smallest capacity that reaches the ceiling."""
        return -(-int(self._ends.max(initial=0)) // self._block_size) * self._block_size

    def hit_tokens(self, capacity_tokens: ArrayLike) -> Integers:
        room = np.minimum(np.asarray(capacity_tokens, np.int64), self.saturation_tokens)
        room -= room % self._block_size
        return _total_excess(room, self._starts) - _total_excess(room, self._ends)


def lifetime_curve(reuse: Reuse, counted: Mask) -> LifetimeCurve | None:
    if (gaps := reuse.gap_microseconds) is None:
        return None
    keep = counted[reuse.runs.request]
    return LifetimeCurve(gaps[keep], reuse.hit_tokens[keep])


def capacity_curve(reuse: Reuse, counted: Mask) -> CapacityCurve | None:
    if reuse.stored_tokens is None:
        return None
    keep = counted[reuse.runs.request]
    depths = _stack_depths(reuse, reuse.stored_tokens)
    return CapacityCurve(depths[keep], reuse.hit_tokens[keep], reuse.block_size)


def _stack_depths(reuse: Reuse, stored_tokens: Integers) -> Integers:
    """For each run, the distinct tokens that its cache took in since the run was last used.

    That is everything stored by the requests in between, less what they reused from each other.
    """
    runs, order = reuse.runs, reuse.schedule.requests
    turn = np.empty_like(order)
    turn[order] = np.arange(len(order))
    now, then = turn[runs.request], turn[runs.previous]
    stored_before = offsets_of(stored_tokens[order])
    # The sum also takes in the request's own earlier runs, which come to `start`.
    reused_between = _weight_of_earlier_greater(then, runs.end - runs.start) - runs.start
    return stored_before[now] - stored_before[then + 1] - reused_between


def _weight_of_earlier_greater(values: Integers, weights: Integers) -> Integers:
    """For each item, the total weight of the earlier items with a greater value.

    A radix sort from the top bit: a pair is counted at the first bit in which it differs.
    """
    totals = np.zeros_like(weights)
    places = np.arange(len(values), dtype=np.int32)
    keys = values.astype(np.int32)
    for bit in reversed(range(int(values.max(initial=0)).bit_length())):
        high = keys >> (bit + 1)
        is_set = (keys & (1 << bit)).astype(bool)
        before = offsets_of(weights * is_set)[:-1]
        group_base = before.copy()
        group_base[1:] *= high[1:] != high[:-1]
        before -= np.maximum.accumulate(group_base)
        before *= ~is_set
        totals += before
        order = np.concatenate((np.flatnonzero(~is_set), np.flatnonzero(is_set)))
        keys, weights, totals, places = keys[order], weights[order], totals[order], places[order]
    result = np.empty_like(totals)
    result[places] = totals
    return result


def _total_excess(limits: Integers, ascending: Integers) -> Integers:
    """For each limit, the sum of its excess over every value below it."""
    below = np.searchsorted(ascending, limits)
    return limits * below - offsets_of(ascending)[below]
