"""Keeps wall-to-wall data quick: past an allowance, each stretch of it is judged from samples.

Prose is read in full at any length, and so are the start and the end of any text.
"""

from collections.abc import Callable, Iterator

from cachemeter.prompts.values.kinds import LiveValue
from cachemeter.prompts.values.vocabulary import count_cues

_STRETCH = 32_768
_SAMPLE = 160
# A mark is a place where some finder stops. Prose has one in 30 characters or more.
_CROWDED = _STRETCH // 16
_ALLOWANCE = 30_000  # marks
_READ_IN_FULL = 70_000  # characters
_END = 2000
_MARKS = b"0123456789@:={<[|$%#+`\n"
_AS_MARKS = bytes(ord("1") if byte in _MARKS else ord(" ") for byte in range(256))


def find_bulk(text: str, read: Callable[[str], list[LiveValue]]) -> Iterator[tuple[int, int, bool]]:
    """The start and end of each stretch not to be read in full, and whether its sample is live."""
    allowance, last = _ALLOWANCE, len(text) - _END
    for start in range(_END, last, _STRETCH) if len(text) > _READ_IN_FULL else ():
        stretch = text[start : min(start + _STRETCH, last)]
        marks = _count_marks(stretch)
        allowance -= marks
        if allowance < 0:
            is_crowded = marks > _CROWDED
            # Text that is not crowded counts as data only if it is live wherever it is tried.
            tried = range(0, 1 if is_crowded else len(stretch), _STRETCH // 4)
            is_live = all(read(stretch[place : place + _SAMPLE]) for place in tried)
            if is_live or is_crowded:
                yield start, start + len(stretch), is_live


def _count_marks(stretch: str) -> int:
    marked = stretch.encode("ascii", "replace").translate(_AS_MARKS)
    # A run of digits is one mark; a run of brackets is many; a cue is twice the work.
    wide = stretch.count("«") + stretch.count("【")
    return marked.count(b" 1") + marked.count(b"1111") + wide + 2 * count_cues(stretch)
