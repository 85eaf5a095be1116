"""What the network makes of a text's sentences, in character offsets."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cachemeter.prompts.text.spans import Span
from cachemeter.prompts.values import network
from cachemeter.prompts.values.network import Indexes

_SHORT = 600  # tokens, of a text that is read in full
_EDGE = 200  # tokens at each end of a text, where programs mostly add their values
# The longer the middle, the more sentences there are to mistake, and the surer one must be.
_FEW_SENTENCES, _MOST_DOUBT = 40, 2.75
# Screen scores that about 99% and 98% of the sentences that the network is sure of beat.
_WORTH_READING, _PROMISING = -2.25, -1.5
_NEIGHBOURS = 4  # sentences after a live one, which may not pass the screen by themselves
_LIKELY = 2
_LIKELY_TOKEN, _SURE_TOKEN = -1.2, 1.5
_LONGEST_DIP = 2  # unlikely tokens inside one value
_UNREAD = -np.inf
_BATCH = 100  # sentences
_SPACED_LINE_END = re.compile(" \n")


class Opinion(NamedTuple):
    number: int
    start: int
    end: int
    score: float
    doubt: float
    """What the sentence's place takes off its score."""


class Opinions:
    """A quick screen picks the sentences that the network reads. Others are read on request."""

    def __init__(self, text: str) -> None:
        # A carriage return, which is a space by now, must not change the tokens.
        spaces = np.array([found.start() for found in _SPACED_LINE_END.finditer(text)], np.intp)
        self._dropped = spaces - np.arange(len(spaces))
        self._tokens = tokens = network.tokens_of(text.replace(" \n", "\n") or " ")
        self._lengths = network.weights()["characters"].take(tokens)
        self._starts = starts = network.sentence_starts(tokens, network.weights())
        self._ends = np.append(starts[1:], len(tokens))
        self._offsets = np.append(0, np.add.reduceat(self._lengths, starts, dtype=np.intp).cumsum())
        self._bounds = self._in_the_text(self._offsets)
        self._is_near_an_edge = (starts < _EDGE) | (self._ends > len(tokens) - _EDGE)
        self._screened = network.screen(tokens, starts)
        self._scores = np.full(len(starts), _UNREAD)
        self._token_scores = np.empty(len(tokens), np.float32)
        depth = np.clip(np.log(len(starts) / _FEW_SENTENCES), 0, _MOST_DOUBT)
        self._doubts = np.where(self._is_near_an_edge, 0, depth)
        self._read((self._screened - self._doubts > _WORTH_READING) | (len(tokens) < _SHORT))

    def promising(self) -> list[Span]:
        """The stretches in which the screen sees any sign of a live value, and the edges."""
        is_promising = (self._screened > _PROMISING) | self._is_near_an_edge
        changes = np.flatnonzero(np.diff(is_promising, prepend=False, append=False))
        bounds = self._bounds[changes].tolist()
        return list(zip(bounds[::2], bounds[1::2], strict=True))

    def best(self, spans: list[Span]) -> list[float]:
        """For each span, the highest score among the sentences that it touches."""
        firsts = self._bounds.searchsorted([start for start, _ in spans], "right") - 1
        touched = list(map(slice, firsts, self._bounds.searchsorted([end for _, end in spans])))
        is_wanted = np.zeros(len(self._scores), bool)
        for sentences in touched:
            is_wanted[sentences] = True
        self._read(is_wanted)
        return [float(self._scores[sentences].max()) for sentences in touched]

    def above(self, score: float) -> Iterator[Opinion]:
        follows = np.convolve(self._scores > _LIKELY, np.ones(_NEIGHBOURS + 1, bool))
        self._read(follows[:-_NEIGHBOURS].astype(bool))
        numbers = np.flatnonzero(self._scores > score)
        columns = self._bounds[:-1], self._bounds[1:], self._scores, self._doubts
        return map(Opinion, numbers.tolist(), *(column[numbers].tolist() for column in columns))

    def likeliest_value(self, opinion: Opinion) -> Span:
        """From the first token that is likely to be live to the last. There is always one."""
        scores = self._scores_within(opinion)
        likely = np.flatnonzero(scores >= min(_LIKELY_TOKEN, scores.max() - 1))
        return self._span(opinion, likely)

    def sure_values(self, opinion: Opinion) -> list[Span]:
        sure = np.flatnonzero(self._scores_within(opinion) >= _SURE_TOKEN)
        runs = np.split(sure, np.flatnonzero(np.diff(sure) > _LONGEST_DIP + 1) + 1)
        return [self._span(opinion, run) for run in runs if len(run)]

    def _scores_within(self, opinion: Opinion) -> network.Scores:
        return self._token_scores[self._starts[opinion.number] : self._ends[opinion.number]]

    def _span(self, opinion: Opinion, tokens: Indexes) -> Span:
        lengths = self._lengths[self._starts[opinion.number] :]
        within = [lengths[:count].sum(dtype=np.intp) for count in (tokens[0], tokens[-1] + 1)]
        start, end = self._in_the_text(self._offsets[opinion.number] + within).tolist()
        return start, end

    def _read(self, is_wanted: NDArray[np.bool_]) -> None:
        wanted = np.flatnonzero(is_wanted & (self._scores == _UNREAD))
        for first in range(0, len(wanted), _BATCH):
            batch = wanted[first : first + _BATCH]
            scores, tokens, each = network.score(
                self._tokens, self._starts[batch], self._ends[batch]
            )
            self._scores[batch], self._token_scores[tokens] = scores, each

    def _in_the_text(self, offsets: Indexes) -> Indexes:
        return offsets + self._dropped.searchsorted(offsets)
