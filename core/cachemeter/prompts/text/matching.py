"""What two texts share, in order, in about linear time however they differ.

Sentences that each text has once pin the two together. Between pins, the texts are walked side
by side, and after a difference they rejoin at the nearest run of words that both have.
"""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from rapidfuzz.distance import Postfix, Prefix

from cachemeter.prompts.text.spans import Span

UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
"""Scripts that put no space between words, as a range for a character class."""
_WORD = re.compile(rf"[^\W{UNSPACED}]{{1,32}}+ ?|\s{{1,32}}+|. ?")
_SENTENCE = re.compile(r"[^\n.!?。]++[.!?。]*+|[\n.!?。]++")
_SHORTEST_PIN = 20
_NEARBY = 300


class Run(NamedTuple):
    """The same `size` characters, at `a` in one text and at `b` in the other."""

    a: int
    b: int
    size: int


def common_prefix(a: str, b: str, i: int = 0, j: int = 0, limit: int | None = None) -> int:
    """How far `a` from `i` and `b` from `j` agree. It costs what they share, not their length."""
    limit = min(len(a) - i, len(b) - j) if limit is None else limit
    size, step = 0, 256
    while size < limit:
        step = min(step * 2, limit - size)
        left, right = a[i + size : i + size + step], b[j + size : j + size + step]
        if left != right:
            return size + Prefix.similarity(left, right)
        size += step
    return size


def shared_runs(a: str, b: str) -> list[Run]:
    head = common_prefix(a, b)
    tail = Postfix.similarity(a[head:], b[head:])
    last = Run(len(a) - tail, len(b) - tail, tail)
    runs, i, j = [Run(0, 0, head)], head, head
    for pin in (*_pins(a[: last.a], b[: last.b], head), last):
        if a[i : pin.a] == b[j : pin.b]:
            runs.append(Run(i, j, pin.a - i))
        else:
            runs.extend(_walk(a, b, (i, pin.a), (j, pin.b)))
        runs.append(pin)
        i, j = pin.a + pin.size, pin.b + pin.size
    return _slid_to_line_starts(a, b, _appended_last(a, b, _joined(runs)))


class OffsetMap:
    """Finds a stretch of an edited text in the text that it was edited from."""

    def __init__(self, edited: str, original: str) -> None:
        self._edited, self._original = edited, original
        self._runs = [] if edited == original else [Run(0, 0, 0), *shared_runs(edited, original)]
        self._starts = [run.a for run in self._runs]

    def span(self, start: int, end: int) -> Span:
        if not self._runs:
            return start, end
        left = self._offset(start)
        piece = self._edited[start:end]
        if self._original.startswith(piece, left):
            return left, left + len(piece)
        # Sorting may have carried it some way off.
        found = self._original.find(piece, max(0, left - 4_000), left + len(piece) + 4_000)
        return (found, found + len(piece)) if found >= 0 else (left, max(left, self._offset(end)))

    def _offset(self, offset: int) -> int:
        run = self._runs[bisect_right(self._starts, offset) - 1]
        return run.b + min(offset - run.a, run.size)


def _pins(a: str, b: str, start: int) -> list[Run]:
    """The longest chain of sentences that each text has once, and in the same order."""
    in_a, in_b = _sole_sentences(a, start), _sole_sentences(b, start)
    pins = [Run(at, in_b[s], len(s)) for s, at in in_a.items() if s in in_b]
    lowest_ends: list[int] = []
    lengths = []
    for pin in pins:
        length = bisect_left(lowest_ends, pin.b)
        lowest_ends[length : length + 1] = [pin.b]
        lengths.append(length)
    chain: list[Run] = []
    for pin, length in zip(reversed(pins), reversed(lengths), strict=True):
        if length == len(lowest_ends) - 1 - len(chain):
            chain.append(pin)
    return chain[::-1]


def _sole_sentences(text: str, start: int) -> dict[str, int]:
    sentences = _SENTENCE.findall(text, start)
    counts = Counter(sentences)
    places = zip(sentences, accumulate(map(len, sentences), initial=start), strict=False)
    return {s: at for s, at in places if len(s) >= _SHORTEST_PIN and counts[s] == 1}


def _walk(a: str, b: str, in_a: Span, in_b: Span) -> Iterator[Run]:
    (i, a_end), (j, b_end) = in_a, in_b
    head = common_prefix(a, b, i, j, min(a_end - i, b_end - j))
    yield Run(i, j, head)
    i, j = i + head, j + head
    tail = Postfix.similarity(a[i:a_end], b[j:b_end])
    a_end, b_end = a_end - tail, b_end - tail
    while i < a_end and j < b_end and (found := _rejoin(a, b, (i, a_end), (j, b_end))):
        back = Postfix.similarity(a[i : found[0]], b[j : found[1]])
        i, j = found[0] - back, found[1] - back
        size = common_prefix(a, b, i, j, min(a_end - i, b_end - j))
        yield Run(i, j, size)
        i, j = i + size, j + size
    yield Run(a_end, b_end, tail)


def _rejoin(a: str, b: str, in_a: Span, in_b: Span) -> tuple[int, int] | None:
    """The nearest place where both texts have the same few words, sought in growing windows."""
    (i, a_end), (j, b_end) = in_a, in_b
    longest = max(a_end - i, b_end - j)
    words = 3 if longest < _NEARBY else 6
    window = 96
    while True:
        here = _phrases(a, i, min(a_end, i + window), words)
        there = _phrases(b, j, min(b_end, j + window), words)
        if shared := here.keys() & there.keys():
            return min(((here[phrase], there[phrase]) for phrase in shared), key=_distance)
        if window >= longest:
            return None
        window *= 4


def _distance(places: tuple[int, int]) -> tuple[int, int]:
    return sum(places), places[0]


def _phrases(text: str, start: int, end: int, size: int) -> dict[int, int]:
    """Where each run of `size` words first starts, by its hash."""
    words = _WORD.findall(text, start, end)
    phrases = list(map(hash, zip(*(words[skip:] for skip in range(size)), strict=False)))
    starts = list(accumulate(map(len, words), initial=start))[: len(phrases)]
    return dict(zip(reversed(phrases), reversed(starts), strict=True))


def _joined(runs: list[Run]) -> list[Run]:
    joined: list[Run] = []
    for run in runs:
        last = joined[-1] if joined else None
        if last and (last.a + last.size, last.b + last.size) == run[:2]:
            joined[-1] = Run(last.a, last.b, last.size + run.size)
        elif run.size:
            joined.append(run)
    return joined


def _appended_last(a: str, b: str, runs: list[Run]) -> list[Run]:
    """Appended text that ends as the old text did looks as if it went in before that ending."""
    if len(runs) < 2:
        return runs
    run, last = runs[-2:]
    i, j = run.a + run.size, run.b + run.size
    if min(len(a) - i, len(b) - j) == last.size == common_prefix(a, b, i, j):
        return [*runs[:-2], Run(run.a, run.b, run.size + last.size)]
    return runs


def _slid_to_line_starts(a: str, b: str, runs: list[Run]) -> list[Run]:
    """An added line that begins like the next one matches it partway. Undo that."""
    for index in range(len(runs) - 1):
        run, following = runs[index], runs[index + 1]
        end = run.a + run.size
        line_start = a.rfind("\n", run.a, end) + 1
        if not line_start and (run.a or run.b):
            continue
        begun = a[line_start:end]
        is_added = following.a == end or following.b == run.b + run.size
        if is_added and a.endswith(begun, 0, following.a) and b.endswith(begun, 0, following.b):
            back = len(begun)
            runs[index] = Run(run.a, run.b, run.size - back)
            runs[index + 1] = Run(following.a - back, following.b - back, following.size + back)
    return [run for run in runs if run.size]
