"""Lines that look the same in every request and are not: line ends, spaces, Unicode form."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate
from unicodedata import normalize

from cachemeter.prompts.causes.cause import HOSTILE_ORDERING, Cause, Clue, Fixed
from cachemeter.prompts.sample import Sample
from cachemeter.prompts.text.alignment import value_start
from cachemeter.prompts.text.matching import common_prefix

_ZERO_WIDTH = re.compile("[\u200b\u200e\u200f\u2060\ufeff\u00ad]")
_BREAK = re.compile(r"\n(?<=\S\n)(?:\s*\n)?")
_BLANK = re.compile(r"\n(?<=\S\n)\s*\n")
_WORD = re.compile(r"\s*+\S{0,40}")
_NEIGHBOUR = 24
_LABELS = {
    "line_ending": "A line that ends in CRLF in one request and LF in another",
    "trailing_space": "Space at the end of a line in only some requests",
    "unicode_form": "An accent stored as one character in one request and two in another",
    "zero_width": "A zero-width character in only some requests",
    "spacing": "Spaces, tabs or no-break spaces that differ between requests",
    "blank_lines": "A number of blank lines that differs between requests",
}


def even_lines(sample: Sample) -> Fixed:
    """Gives each line that has several spellings the first request's, made clean."""
    if not sample.is_measured:
        return Fixed(sample)
    lines = [prompt.text.split("\n") for prompt in sample.prompts]
    rivals = _rival_spellings([dict.fromkeys(own) for own in lines])
    if not rivals:
        return Fixed(sample)
    clean = {raw: _cleaned(pair[0]) for raw, (_, *pair) in rivals.items()}
    uses_crlf = any(_kind(*pair) == "line_ending" for _, *pair in rivals.values())

    def even(text: str) -> str:
        text = "\n".join([clean.get(line, line) for line in text.split("\n")])
        return text.replace("\r\n", "\n") if uses_crlf else text

    prompts = [
        prompt.retexted(lambda s: even(s.text) if s.kind == "text" else s.text)
        for prompt in sample.prompts
    ]
    holder = min(request for request, *_ in rivals.values())
    return Fixed(sample.of(prompts), [_cause(list(_line_clues(holder, lines[holder], rivals)))])


def even_blank_lines(sample: Sample) -> Fixed:
    """Gives each break between the same two lines the size that it has in the first request."""
    texts = (prompt.text for prompt in sample.prompts)
    if not sample.is_measured or len({tuple(_BLANK.findall(text)) for text in texts}) == 1:
        return Fixed(sample)
    first, *others = (_breaks(prompt.text) for prompt in sample.prompts)
    uneven = {
        place: found[0]
        for other in others
        for place, found in first.items()
        if place in other and {b[0] for b in found}.isdisjoint(b[0] for b in other[place])
    }
    if not uneven:
        return Fixed(sample)

    def even(match: re.Match[str]) -> str:
        return uneven.get(_place(match), match)[0]

    prompts = [prompt.retexted(lambda s: _BREAK.sub(even, s.text)) for prompt in sample.prompts]
    clues = [
        Clue(
            0, value_start(b.string, b.start() - 1), b.end(), "blank_lines", _LABELS["blank_lines"]
        )
        for b in uneven.values()
    ]
    return Fixed(sample.of(prompts), [_cause(sorted(clues))])


def _rival_spellings(requests: Sequence[dict[str, None]]) -> dict[str, tuple[int, str, str]]:
    """For each line with a look-alike: the first request to have it, its spelling, and another."""
    everywhere = set(requests[0]).intersection(*requests[1:])
    seen: dict[str, tuple[int, str]] = {}
    rivals = {}
    for request, lines in enumerate(requests):
        for line in (line for line in lines if line not in everywhere and line.strip()):
            holder, spelling = seen.setdefault(" ".join(_cleaned(line).split()), (request, line))
            if spelling != line and spelling not in lines and line not in requests[holder]:
                rivals[line] = rivals[spelling] = (holder, spelling, line)
    return rivals


def _cleaned(line: str) -> str:
    if not line.isascii():
        line = normalize("NFC", _ZERO_WIDTH.sub("", line)).replace("\u00a0", " ")
    return line.rstrip()


def _kind(one: str, other: str) -> str:
    if one.endswith("\r") != other.endswith("\r"):
        return "line_ending"
    if one.rstrip() == other.rstrip():
        return "trailing_space"
    if normalize("NFC", one) == normalize("NFC", other):
        return "unicode_form"
    return "zero_width" if _ZERO_WIDTH.findall(one) != _ZERO_WIDTH.findall(other) else "spacing"


def _line_clues(
    request: int, lines: list[str], rivals: dict[str, tuple[int, str, str]]
) -> Iterator[Clue]:
    starts = accumulate((len(line) + 1 for line in lines), initial=0)
    kinds_seen = set()
    for line, start in zip(lines, starts, strict=False):
        if line not in rivals or (kind := _kind(*rivals[line][1:])) in kinds_seen:
            continue
        kinds_seen.add(kind)
        same = common_prefix(*rivals[line][1:])
        word = value_start(line, max(0, min(same, len(line.rstrip()) - 1)))
        rest = _WORD.match(line, same)
        yield Clue(
            request, start + word, start + (rest.end() if rest else same), kind, _LABELS[kind]
        )


def _breaks(text: str) -> dict[tuple[str, str], list[re.Match[str]]]:
    breaks: dict[tuple[str, str], list[re.Match[str]]] = {}
    for match in _BREAK.finditer(text):
        breaks.setdefault(_place(match), []).append(match)
    return breaks


def _place(match: re.Match[str]) -> tuple[str, str]:
    text, (start, end) = match.string, match.span()
    return text[max(0, start - _NEIGHBOUR) : start], text[end : end + _NEIGHBOUR].partition("\n")[0]


def _cause(clues: list[Clue]) -> Cause:
    return Cause(
        HOSTILE_ORDERING,
        "An invisible difference comes before stable content",
        "The requests look the same here, but their bytes differ, and a cache compares bytes.",
        "Clean the prompt before you send it: LF line ends, no trailing or zero-width spaces, "
        "the same blank lines, and Unicode form NFC.",
        clues,
    )
