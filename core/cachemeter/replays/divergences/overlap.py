"""How much of two prompts is the same text, wherever it stands in each."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from cachemeter.replays.blocks import scrambled
from cachemeter.replays.text.pieces import PieceSymbols
from cachemeter.replays.traffic import Integers

# Shared words and phrases are chance. A window of this many tokens in common is not.
WINDOW = 16
_SAMPLE_ONE_IN = 32
_TABLE_SIZE = 1 << 18
_TOKEN_HASHES = scrambled(np.arange(1, _TABLE_SIZE + 1))


class Overlap:
    """Compares prompts, given as numbers of pieces, by hashes of their windows of tokens."""

    def __init__(self, symbols: PieceSymbols) -> None:
        self._symbols = symbols
        self._table = np.zeros(_TABLE_SIZE, np.int64)
        self.windows = lru_cache(maxsize=256)(self._windows)

    def shared_tokens(self, pieces: Sequence[int], others: Sequence[int]) -> int:
        """The tokens of `pieces` that `others` have too."""
        tokens, known = self._symbols.tokens, set(others)
        same = sum(map(tokens, filter(known.__contains__, pieces)))
        own, theirs = set(pieces) - known, known.difference(pieces)
        if not own or not theirs:
            return same
        stored = np.concatenate([self.windows(piece) for piece in theirs])
        slots = stored & (_TABLE_SIZE - 1)
        self._table[slots] = stored
        alike = sum(self._covered(self.windows(piece)) for piece in own)
        self._table[slots] = 0
        return same + min(alike, sum(map(tokens, theirs)))

    def samples(self, piece: int) -> list[int]:
        """Some of a piece's windows, chosen so that the same text gives the same ones."""
        windows = self.windows(piece)
        chosen: list[int] = windows[windows & (_SAMPLE_ONE_IN - 1) == 0].tolist()
        return chosen

    def _windows(self, piece: int) -> Integers:
        sums: Integers = _TOKEN_HASHES.take(self._symbols[piece][:-1], mode="wrap").cumsum()
        return sums[WINDOW:] - sums[:-WINDOW]

    def _covered(self, windows: Integers) -> int:
        found = (self._table[windows & (_TABLE_SIZE - 1)] == windows).nonzero()[0]
        return int(np.minimum(found[1:] - found[:-1], WINDOW).sum()) + WINDOW if len(found) else 0


class Lookalikes:
    """Within one cache, finds the recent requests that hold most of a prompt's text."""

    def __init__(self, overlap: Overlap, symbols: PieceSymbols) -> None:
        self._overlap = overlap
        self._symbols = symbols
        self._request_with_piece: dict[int, int] = {}
        self._piece_with_sample: dict[int, int] = {}

    def meet(self, request: int, pieces: Sequence[int], missed: Sequence[int]) -> list[int]:
        """The two likeliest earlier requests to hold the `missed` pieces. Remembers this one."""
        votes: Counter[int] = Counter()
        latest = self._request_with_piece
        sampled = {}
        for piece in missed:
            if piece in latest:
                votes[latest[piece]] += self._symbols.tokens(piece)
            elif self._symbols.tokens(piece) >= 2 * WINDOW:
                samples = self._overlap.samples(piece)
                for other, times in Counter(map(self._piece_with_sample.get, samples)).items():
                    if other is not None:
                        votes[latest[other]] += times * _SAMPLE_ONE_IN
                sampled.update(dict.fromkeys(samples, piece))
        self._piece_with_sample.update(sampled)
        latest.update(dict.fromkeys(pieces, request))
        return [earlier for earlier, _ in votes.most_common(2)]
