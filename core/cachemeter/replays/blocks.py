"""Finding, with one sort, the request that last used each block of every prompt."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cachemeter.replays.traffic import Integers, Runs, Schedule, offsets_of


@dataclass(frozen=True)
class Blocks:
    """Every request's block ids, joined end to end."""

    ids: Integers
    offsets: Integers

    def select(self, requests: Integers) -> "Blocks":
        """Those requests, in that order."""
        offsets = offsets_of(np.diff(self.offsets)[requests])
        shifts = self.offsets[requests] - offsets[:-1]
        if not shifts.any():
            return Blocks(self.ids[: offsets[-1]], offsets)
        sources = np.repeat(shifts, np.diff(offsets))
        sources += np.arange(len(sources))
        return Blocks(self.ids[sources], offsets)


def find_runs(blocks: Blocks, schedule: Schedule) -> tuple[Runs, bool]:
    """Runs measured in blocks, and whether each id already stood for one whole prefix."""
    scheduled = blocks.select(schedule.requests)
    runs, chained = _runs(scheduled, schedule.caches)
    if not chained:
        runs, _ = _runs(_chain(scheduled), schedule.caches)
    order = schedule.requests
    return Runs(order[runs.request], order[runs.previous], runs.start, runs.end), chained


def _runs(blocks: Blocks, caches: Integers) -> tuple[Runs, bool]:
    ids, offsets = blocks.ids, blocks.offsets
    later, earlier = _repeats(ids)
    opens_request = np.zeros(len(ids) + 1, bool)
    opens_request[offsets] = True
    opens_run = opens_request[later] | opens_request[earlier]
    opens_run[:1] = True
    opens_run[1:] |= (np.diff(later) != 1) | (np.diff(earlier) != 1)
    firsts = np.flatnonzero(opens_run)
    lengths = np.diff(firsts, append=len(later))
    here, there = later[firsts], earlier[firsts]

    request = np.searchsorted(offsets, here, side="right") - 1
    previous = np.searchsorted(offsets, there, side="right") - 1
    start = here - offsets[request]
    same_cache = caches[request] == caches[previous]
    # Inside a run the blocks follow the same parents by construction, so its first one decides.
    same_parent = (start == there - offsets[previous]) & (
        (start == 0) | (ids[here - 1] == ids[there - 1])
    )
    runs = Runs(request, previous, start, start + lengths).where(same_cache)
    return runs, bool(same_parent[same_cache].all())


def _repeats(ids: Integers) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """The places where an id comes again, in order, and the place where each last came."""
    place_bits = len(ids).bit_length()
    if len(ids) and ids.min() >= 0 and int(ids.max()).bit_length() + place_bits < 64:
        # Sorting ids with their places packed in is several times faster than an argsort.
        keys = ids << place_bits
        keys |= np.arange(len(ids), dtype=np.int32)
        keys.sort()
        places = keys.astype(np.int32)
        places &= (1 << place_bits) - 1
        keys >>= place_bits
    else:
        places = np.argsort(ids, kind="stable").astype(np.int32)
        keys = ids[places]
    repeated = keys[1:] == keys[:-1]
    del keys
    last_place = np.full(len(ids), -1, np.int32)
    last_place[places[1:][repeated]] = places[:-1][repeated]
    later = np.flatnonzero(last_place >= 0)
    return later.astype(np.int32), last_place[later]


def _chain(blocks: Blocks) -> Blocks:
    """Give each block a 64-bit hash of its id and of all the ids before it in its request."""
    starts, lengths = blocks.offsets[:-1], np.diff(blocks.offsets)
    positions = np.arange(len(blocks.ids)) - np.repeat(starts, lengths)
    terms = scrambled(scrambled(positions + 1) ^ blocks.ids)
    sums = offsets_of(terms)
    return Blocks(sums[1:] - np.repeat(sums[starts], lengths), blocks.offsets)


def scrambled(values: Integers) -> Integers:
    """SplitMix64's finaliser: near values become unrelated, and distinct ones stay distinct."""
    bits = values.astype(np.uint64)
    for shift, multiplier in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        bits ^= bits >> np.uint64(shift)
        bits *= np.uint64(multiplier)
    return bits.view(np.int64)
