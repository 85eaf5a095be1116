"""The same lines, blocks or listed words in every request, in another order."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import accumulate

from cachemeter.prompts.bodies import Prompt
from cachemeter.prompts.causes.cause import UNSTABLE_ORDERING, Cause, Clue, Fixed
from cachemeter.prompts.sample import Sample
from cachemeter.prompts.segments import Segment
from cachemeter.prompts.text.spans import Span

_NUMBER = re.compile(r"^(\s*)\d+[.)] ")
_LIST_OF_WORDS = re.compile(r"(?<![\w./-])[\w./-]++(?:(?:, ?| \| |; )[\w./-]++){2,}+")
_SEPARATOR = re.compile(r", ?| \| |; ")
_LABELS = {
    "line_order": "Lines that come in another order",
    "block_order": "System blocks that come in another order",
    "word_order": "A list whose items come in another order",
}


def order_lines(sample: Sample) -> Fixed:
    """Gives every request the first one's order."""
    first, *others = sample.prompts
    clues: set[Clue] = set()
    prompts = [first]
    for other in others:
        for reorder in (_blocks, _lines, _words):
            other, found = reorder(first, other)
            clues.update(found)
        prompts.append(other)
    cause = Cause(
        UNSTABLE_ORDERING,
        "The same items arrive in a different order",
        "A list built from a set, a map or whichever source answered first breaks the prefix at "
        "the first item that is out of place.",
        "Sort the list before you write it into the prompt.",
        sorted(clues),
    )
    return Fixed(sample.of(prompts), [cause] if clues else [])


def _clue(kind: str, start: int, end: int) -> Clue:
    return Clue(0, start, end, kind, _LABELS[kind])


def _blocks(first: Prompt, other: Prompt) -> tuple[Prompt, list[Clue]]:
    wanted, given = (
        [s for s in p.segments[: p.head] if s.role == "system" and s.kind == "text"]
        for p in (first, other)
    )
    texts = [[segment.text for segment in segments] for segments in (wanted, given)]
    if texts[0] == texts[1] or sorted(texts[0]) != sorted(texts[1]):
        return other, []
    moved = next(a for a, b in zip(wanted, given, strict=True) if a.text != b.text)
    index = first.segments.index(moved)
    by_place = dict(zip(given, texts[0], strict=True))
    clue = _clue("block_order", first.starts[index], first.end_of(index))
    return other.retexted(lambda segment: by_place.get(segment, segment.text)), [clue]


def _lines(first: Prompt, other: Prompt) -> tuple[Prompt, list[Clue]]:
    wanted, given = first.text.split("\n"), other.text.split("\n")
    swaps = dict(_shuffled(wanted, given))
    if not swaps:
        return other, []
    starts = list(accumulate((len(line) + 1 for line in wanted), initial=0))
    ordered = list(given)
    for mine, model in swaps.items():
        ordered[slice(*mine)] = wanted[slice(*model)]
    texts, top = {}, 0
    for segment in other.segments:
        own = slice(top, top := top + segment.text.count("\n") + 1)
        keeps_its_lines = sorted(map(_bare, given[own])) == sorted(map(_bare, ordered[own]))
        texts[segment] = "\n".join(ordered[own]) if keeps_its_lines else segment.text
    fixed = other.retexted(texts.__getitem__)
    clues = [_clue("line_order", starts[a], starts[b] - 1) for a, b in swaps.values()]
    return fixed, clues if fixed is not other else []


def _bare(line: str) -> str:
    return _NUMBER.sub(r"\1", line) if line.lstrip()[:1].isdigit() else line


def _shuffled(wanted: list[str], given: list[str]) -> Iterator[tuple[Span, Span]]:
    """Runs of lines in `given`, each with the run in `wanted` that it is a shuffle of."""
    if any(_NUMBER.match(line) for line in set(wanted).symmetric_difference(given)):
        wanted, given = list(map(_bare, wanted)), list(map(_bare, given))
    once = [{line for line, n in Counter(lines).items() if n == 1} for lines in (wanted, given)]
    shared = once[0] & once[1]
    if list(filter(shared.__contains__, wanted)) == list(filter(shared.__contains__, given)):
        return
    here = [index for index, line in enumerate(wanted) if line in shared]
    there = [index for index, line in enumerate(given) if line in shared]
    rank = {wanted[index]: order for order, index in enumerate(here)}
    opened = furthest = done = 0
    for order, index in enumerate(there):
        furthest = max(furthest, rank[given[index]])
        if furthest > order:
            continue
        if opened < order:
            tight = (there[opened], index + 1), (here[opened], here[order] + 1)
            # Records may start or end with lines that they all have, such as a closing tag.
            loose = (
                _to_neighbours(there, opened, order, len(given)),
                _to_neighbours(here, opened, order, len(wanted)),
            )
            for mine, model in (tight, loose):
                if mine[0] >= done and sorted(given[slice(*mine)]) == sorted(wanted[slice(*model)]):
                    yield mine, model
                    done = mine[1]
                    break
        opened = order + 1


def _to_neighbours(places: list[int], first: int, last: int, length: int) -> Span:
    return places[first - 1] + 1 if first else 0, [*places[last + 1 : last + 2], length][0]


def _words(first: Prompt, other: Prompt) -> tuple[Prompt, list[Clue]]:
    own, theirs = set(first.text.split("\n")), set(other.text.split("\n"))
    wanted = _word_lists("\n".join(sorted(own - theirs)))
    swaps = {
        spelt: wanted[items]
        for items, spelt in _word_lists("\n".join(sorted(theirs - own))).items()
        if wanted.get(items, spelt) != spelt
    }
    if not swaps:
        return other, []
    models = set(swaps.values())
    lists = _LIST_OF_WORDS.finditer(first.text)
    clues = [_clue("word_order", *m.span()) for m in lists if m[0].rstrip(".") in models]
    return other.retexted(partial(_swapped, swaps)), clues


def _word_lists(text: str) -> dict[tuple[str, ...], str]:
    lists = [found.rstrip(".") for found in _LIST_OF_WORDS.findall(text)]
    return {tuple(sorted(_SEPARATOR.split(found))): found for found in lists}


def _swapped(swaps: dict[str, str], segment: Segment) -> str:
    def swap(match: re.Match[str]) -> str:
        found = match[0].rstrip(".")
        return swaps.get(found, found) + match[0][len(found) :]

    return _LIST_OF_WORDS.sub(swap, segment.text) if segment.kind == "text" else segment.text
