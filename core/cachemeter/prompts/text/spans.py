"""Stretches of a text, as half-open character offsets."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate

Span = tuple[int, int]


def merged(spans: Iterable[Span]) -> list[Span]:
    """In order, with those that touch or overlap joined."""
    joined: list[Span] = []
    for start, end in sorted(spans):
        if joined and start <= joined[-1][1]:
            joined[-1] = (joined[-1][0], max(end, joined[-1][1]))
        else:
            joined.append((start, end))
    return joined


def trimmed(text: str, start: int, end: int) -> Span:
    piece = text[start:end]
    start += len(piece) - len(piece.lstrip())
    return start, start + len(piece.strip())


def occurrences(text: str, piece: str) -> Iterator[Span]:
    start = text.find(piece) if piece else -1
    while start >= 0:
        yield start, start + len(piece)
        start = text.find(piece, start + len(piece))


class Cover:
    """Answers how much of any stretch a set of spans covers, without walking them all."""

    def __init__(self, spans: Iterable[Span]) -> None:
        self.spans = merged(spans)
        self._ends = [end for _, end in self.spans]
        self._sizes = [0, *accumulate(end - start for start, end in self.spans)]

    def size(self, start: int, end: int) -> int:
        return self._before(end) - self._before(start)

    def touches(self, start: int, end: int) -> bool:
        """An empty span counts when it lies strictly inside."""
        index = bisect_right(self._ends, start)
        return index < len(self.spans) and self.spans[index][0] < end

    def within(self, start: int, end: int) -> Iterator[Span]:
        for index in range(bisect_right(self._ends, start), len(self.spans)):
            left, right = self.spans[index]
            if left >= end:
                return
            yield max(left, start), min(right, end)

    def rest(self, start: int, end: int) -> Iterator[Span]:
        """The parts of the stretch that are not covered."""
        for left, right in self.within(start, end):
            if left > start:
                yield start, left
            start = right
        if start < end:
            yield start, end

    def _before(self, offset: int) -> int:
        index = bisect_right(self._ends, offset)
        partial = max(0, offset - self.spans[index][0]) if index < len(self.spans) else 0
        return self._sizes[index] + partial
