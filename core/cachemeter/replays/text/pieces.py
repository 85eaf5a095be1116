"""Prompts as sequences of numbered pieces, so that what repeats is stored and tokenised once."""

import re
from array import array
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cachemeter.prompts.bodies import Prompt
from cachemeter.prompts.segments import Segment
from cachemeter.prompts.tokens import TokenCounter

# A piece's token ids, between negative symbols that tell pieces apart but count for nothing.
Symbols = NDArray[np.int32]

SETTING = "setting"
_END = array("i", [-1]).tobytes()
# No token spans a line end that is followed by anything but white space or a slash.
_LINE_END = re.compile(r"\n(?=[^\s/])")
_SHORT_CHARACTERS = 400


class Piece(NamedTuple):
    """A segment without its place."""

    role: str
    text: str
    counted: bool


class Outline(NamedTuple):
    """A prompt as the numbers of its pieces."""

    pieces: tuple[int, ...]
    marked: int
    """How many of them come before its last cache marker; 0 if it has none."""
    is_text: bool
    """Plain text has no blocks yet, so a marker could go at any token."""


def keyed_segments(prompt: Prompt) -> list[Segment]:
    """The segments, with each parameter of the cache key just ahead of the part that it loses."""
    segments = list(prompt.segments)
    if not any(name.partition(".")[0] in prompt.body for name in prompt.dialect.settings):
        return segments
    for name, (value, first_lost) in prompt.settings.items():
        if value != "null" and name != prompt.dialect.model_key:
            ahead = {"tools": (), "system": ("tools",)}.get(first_lost, ("tools", "system"))
            places = (i for i, s in enumerate(segments) if s.role not in (*ahead, SETTING))
            setting = Segment(f"{name}: {value}", SETTING, (name,), "sealed")
            segments.insert(next(places, len(segments)), setting)
    return segments


class Pieces:
    """Numbers each distinct piece."""

    def __init__(self) -> None:
        self._numbers: dict[tuple[str, str, bool], int] = {}
        self._pieces: list[Piece] = []

    def __getitem__(self, number: int) -> Piece:
        return self._pieces[number]

    def outline(self, prompt: Prompt) -> Outline:
        numbers, marked = [], 0
        for segment in keyed_segments(prompt):
            key = (segment.role, segment.text, segment.counted)
            number = self._numbers.setdefault(key, len(self._pieces))
            if number == len(self._pieces):
                self._pieces.append(Piece(*key))
            numbers.append(number)
            marked = len(numbers) if segment.marked else marked
        return Outline(tuple(numbers), marked, prompt.is_text)


class PieceSymbols(dict[int, Symbols]):
    """Each piece's symbols in one encoding, by its number, worked out when first asked for."""

    def __init__(self, pieces: Pieces, counter: TokenCounter) -> None:
        self.encoding = counter.encoding
        self._pieces = pieces
        self._marks: dict[str | int, bytes] = {}
        self._lines = _LineTokens(counter, "\n")
        self._last_lines = _LineTokens(counter, "")

    def __missing__(self, number: int) -> Symbols:
        role, text, counted = self._pieces[number]
        if not counted:
            parts = [self._mark(number)]
        else:
            # A long text that differs in one line, as with a timestamp, costs only that line.
            *lines, last = _LINE_END.split(text) if len(text) > _SHORT_CHARACTERS else [text]
            parts = [*map(self._lines.__getitem__, lines), self._last_lines[last]]
        self[number] = np.frombuffer(b"".join([self._mark(role), *parts, _END]), np.int32)
        return self[number]

    def tokens(self, number: int) -> int:
        return len(self[number]) - 2 if self._pieces[number].counted else 0

    def _mark(self, name: str | int) -> bytes:
        return self._marks.setdefault(name, array("i", [-2 - len(self._marks)]).tobytes())


class _LineTokens(dict[str, bytes]):
    def __init__(self, counter: TokenCounter, ending: str) -> None:
        self._counter = counter
        self._ending = ending

    def __missing__(self, line: str) -> bytes:
        self[line] = array("i", self._counter.encode(line + self._ending)).tobytes()
        return self[line]
