"""Where several texts differ, leaving out matches that are mere chance."""

import re
from bisect import bisect_right
from collections.abc import Sequence

from cachemeter.prompts.text.matching import UNSPACED, Run, shared_runs
from cachemeter.prompts.text.spans import Span

_LETTER = rf"[^\W{UNSPACED}]"
# A value runs on through the marks inside dates, times, numbers and ids. It reads the same
# backwards, so one pattern serves both ends.
_INSIDE = rf"(?:{_LETTER}|(?<={_LETTER})-(?={_LETTER})|(?<=\d)[:.,/+](?=\d))"
_VALUE = re.compile(rf"{_INSIDE}{{0,64}}")
_LABEL = re.compile(r"[\n,;].*[:=]")
_CHANCE_CHARACTERS = 16
_BOILERPLATE_CHARACTERS = 80


def differences(texts: Sequence[str]) -> list[list[Span]]:
    """For each text, its side of every difference. A side is empty where others have more."""
    first = texts[0]
    runs = {first: [Run(0, 0, len(first))]}
    shared: list[Span] = [(0, len(first))] if first else []
    for text in texts:
        if text not in runs:
            runs[text] = shared_runs(first, text) if shared else []
            shared = _intersection(shared, runs[text])
    starts = {text: _places(shared, found) for text, found in runs.items()}
    sizes = [end - start for start, end in shared]
    gaps = {text: _between(places, sizes, len(text)) for text, places in starts.items()}
    widths = [
        max(end - start for start, end in sides) for sides in zip(*gaps.values(), strict=True)
    ]

    kept = [i for i, span in enumerate(shared) if not _is_chance(first, span, *widths[i : i + 2])]
    trims = [_partial_words(starts, i, sizes[i], *widths[i : i + 2]) for i in kept]
    islands = [
        (i, left, sizes[i] - left - right)
        for i, (left, right) in zip(kept, trims, strict=True)
        if sizes[i] > left + right
    ]
    gaps = {
        text: _between(
            [places[i] + left for i, left, _ in islands], [size for *_, size in islands], len(text)
        )
        for text, places in starts.items()
    }
    real = [any(start < end for start, end in sides) for sides in zip(*gaps.values(), strict=True)]
    return [[gap for gap, keep in zip(gaps[text], real, strict=True) if keep] for text in texts]


def value_start(text: str, offset: int) -> int:
    """The start of the word, number or date that has a character at `offset`."""
    left = max(0, offset - 64)
    behind = text[left : offset + 2][::-1]
    ahead = len(behind) - (offset - left)
    is_inside = _run_length(text, offset) > 0
    return offset - _run_length(behind, ahead) if is_inside else offset


def _value_end(text: str, offset: int) -> int:
    is_inside = offset > 0 and _run_length(text, offset - 1) > 0
    return offset + _run_length(text, offset) if is_inside else offset


def _run_length(text: str, offset: int) -> int:
    match = _VALUE.match(text, offset)
    return len(match[0]) if match else 0


def _intersection(spans: list[Span], runs: list[Run]) -> list[Span]:
    both, index = [], 0
    for start, end in spans:
        while index < len(runs) and runs[index].a < end:
            run = runs[index]
            if (left := max(start, run.a)) < (right := min(end, run.a + run.size)):
                both.append((left, right))
            if run.a + run.size > end:
                break
            index += 1
    return both


def _places(shared: list[Span], runs: list[Run]) -> list[int]:
    starts = [run.a for run in runs]
    holders = (runs[bisect_right(starts, start) - 1] for start, _ in shared)
    return [run.b + start - run.a for run, (start, _) in zip(holders, shared, strict=True)]


def _between(starts: list[int], sizes: list[int], length: int) -> list[Span]:
    ends = (start + size for start, size in zip(starts, sizes, strict=True))
    return list(zip([0, *ends], [*starts, length], strict=True))


def _is_chance(text: str, span: Span, width_before: int, width_after: int) -> bool:
    """A few characters between two differences, or a short phrase between two long ones."""
    size, narrower = span[1] - span[0], min(width_before, width_after)
    if not narrower or size >= _BOILERPLATE_CHARACTERS:
        return False
    return size * 2 < narrower or (size < _CHANCE_CHARACTERS and not _LABEL.search(text, *span))


def _partial_words(
    starts: dict[str, list[int]], index: int, size: int, width_before: int, width_after: int
) -> tuple[int, int]:
    """How much of a shared stretch, at each end, is only part of a value that differs."""
    places = [(text, at[index]) for text, at in starts.items()]
    left = max(_value_end(text, at) - at for text, at in places) if width_before else 0
    right = (
        max(at + size - value_start(text, at + size) for text, at in places) if width_after else 0
    )
    return left, right
