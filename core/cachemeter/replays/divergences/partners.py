"""For each request, the earlier one that it should share most with, and the family they form."""

from dataclasses import dataclass

import numpy as np

from cachemeter.replays.divergences.overlap import Lookalikes, Overlap
from cachemeter.replays.reading.log import Progress
from cachemeter.replays.text.tokenising import Tokenised
from cachemeter.replays.traffic import Integers, Reuse

NOBODY = -1
_REQUESTS_PER_REPORT = 500


@dataclass(frozen=True)
class Partners:
    partner: Integers
    shared_tokens: Integers
    """What the two would share if all that they have in common came first."""
    family: Integers
    """The first of the requests that are built from the same prompt."""


def find_partners(reuse: Reuse, tokenised: Tokenised, progress: Progress) -> Partners:
    count, runs = len(reuse.traffic), reuse.runs
    prompts = [outline.pieces for outline in tokenised.prompts]
    # A request's last run is its deepest match.
    is_last = np.append(runs.request[1:] != runs.request[:-1], True)[: len(runs.request)]
    partner, shared = np.full(count, NOBODY), np.zeros(count, np.int64)
    partner[runs.request[is_last]] = runs.previous[is_last]
    shared[runs.request[is_last]] = runs.end[is_last]

    sizes = tokenised.input_tokens.tolist()
    families = _Families(count)
    overlaps = {symbols.encoding: Overlap(symbols) for symbols in tokenised.symbols}
    order, caches = reuse.schedule.requests.tolist(), reuse.schedule.caches.tolist()
    for turn, request in enumerate(order):
        if turn % _REQUESTS_PER_REPORT == 0:
            progress(turn / count, "Finding where prompts differ")
        if turn == 0 or caches[turn] != caches[turn - 1]:
            symbols = tokenised.symbols[reuse.traffic.labels["model"].codes[request]]
            overlap = overlaps[symbols.encoding]
            lookalikes = Lookalikes(overlap, symbols)
        pieces = prompts[request]
        same = common_length(pieces, prompts[partner[request]]) if partner[request] >= 0 else 0
        for other in lookalikes.meet(request, pieces, pieces[same:]):
            most = min(sizes[request], sizes[other])
            if most <= shared[request]:
                continue
            tokens = min(most, overlap.shared_tokens(pieces, prompts[other]))
            if tokens > shared[request]:
                partner[request], shared[request] = other, tokens
        families.join(request, int(partner[request]), int(shared[request]))
    return Partners(partner, shared, np.array(families.first))


def common_length(pieces: tuple[int, ...], others: tuple[int, ...]) -> int:
    if pieces[: len(others)] == others:
        return len(others)
    pairs = enumerate(zip(pieces, others, strict=False))
    return next((index for index, (own, other) in pairs if own != other), len(pieces))


class _Families:
    """Sharing a little boilerplate with a family, far less than its members do, starts another."""

    _LEAST_TOKENS = 32

    def __init__(self, count: int) -> None:
        self.first = list(range(count))
        self._least_shared: dict[int, int] = {}

    def join(self, request: int, partner: int, shared_tokens: int) -> None:
        if shared_tokens >= self._LEAST_TOKENS:
            first = self.first[partner]
            least = self._least_shared.get(first, shared_tokens)
            if 2 * shared_tokens >= least:
                self.first[request] = first
                self._least_shared[first] = min(least, shared_tokens)
