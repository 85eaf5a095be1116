"""The sentence or line that a value stands in."""

import re
from collections.abc import Iterable

from cachemeter.prompts.text.spans import Span, merged, trimmed

_REACH = 300
"""How far a sentence may run from its value. Past that, it is cut at a clause or a word."""
_LONG_REMAINDER = 120
_ABBREVIATIONS = ("[A-Z]", "[MD]r", "Ms", "Mrs", "[Nn]o", r"e\.g", r"i\.e")
_NO_ABBREVIATION = "".join(rf"(?<!\b{word}\.)" for word in _ABBREVIATIONS)
_END = re.compile(
    rf"""[\n。！？।۔؟.!?](?:(?<![.!?])|{_NO_ABBREVIATION}["')\]*]*+(?= ++[^a-z]|\t))"""
)
_WRAPPED = re.compile(r"(?<=[^\n]{50}[\w,])\n(?=[a-z]++(?![a-z_ -]{0,24}[:=]))")
_CLAUSE_END = re.compile(r"[,;|，、]\s")
_BULLET = re.compile(r"\s*\d{1,3}\.")
_JOINT = re.compile(r"; |,(?= (?:and|but|so) )|(?= and you )")
_LABEL = re.compile(r"\s*+(?:\S++ ?){0,2}|[^\n]*[:=\[(] ?")
_FIELD_NAME = re.compile(r"(?:^|=)\Z")
_NEW_SENTENCE = re.compile(r"[\])]?(?: ?[:|–—-])?(?= +[A-Z][a-z]+ [a-z]+ [a-z]+)")
_WORD_REST = re.compile(r"[!-~]{0,300}+", re.ASCII)
_FIRST_TAG = re.compile(r"<([\w:-]+)[^<>]*+(?<!/)>\s*")
_LAST_TAG = re.compile(r"\s*</([\w:-]+)>$")
_BLANK_LINES = re.compile(r"[ \t]*+(?:\r?\n(?:[ \t]*+\r?\n)*+)?")
_LINE_END = re.compile(r"[ \t]*+(?:\r?\n|\Z)")


def sentences_around(text: str, values: Iterable[Span]) -> list[Span]:
    found: list[Span] = []
    for start, end in values:
        if found and end <= found[-1][1]:
            continue
        if start < end:
            start, end = trimmed(text, start, end)
        elif not start or "\n" in text[start - 1 : start + 1] or start == len(text):
            continue
        left = sentence_start(text, start, found[-1][1] if found else 0)
        span = trimmed(text, left, _sentence_end(text, left, start, end))
        if span[0] < span[1]:
            found.append(_without_lone_tags(text, span, (start, end)))
    return merged(found)


def sentence_start(text: str, offset: int, floor: int = 0) -> int:
    limit = max(floor, offset - _REACH)
    while (line := text.rfind("\n", limit, offset)) >= 0 and _WRAPPED.match(text, line):
        offset, end = line, offset
        if stops := list(_END.finditer(text, line + 1, end + 1)):
            return min(stops[-1].end(), end)
    start = max(line + 1, limit)
    stops = [stop for stop in _END.finditer(text, start, offset + 1) if stop.end() <= offset]
    if stops and not _BULLET.fullmatch(text, start, stops[-1].end()):
        return stops[-1].end()
    if line >= 0 or limit == floor:
        return start
    if clauses := list(_CLAUSE_END.finditer(text, max(limit, offset - 80), offset)):
        return clauses[-1].end()
    # The few words before the value are the best guess at its label.
    return text.find(" ", offset - 40, offset) + 1 or offset


def opens_paragraph(text: str, offset: int) -> bool:
    return not offset or text.endswith(("\n\n", "\n\r\n"), 0, offset)


def with_spacing(text: str, start: int, end: int) -> Span:
    """What to cut so that no stray space or blank line stays behind."""
    left = start
    while left and text[left - 1] in " \t":
        left -= 1
    starts_line = not left or text[left - 1] == "\n"
    line_end = _LINE_END.match(text, end)
    if not starts_line and line_end:
        return left, end
    after = (
        line_end if line_end and not opens_paragraph(text, left) else _BLANK_LINES.match(text, end)
    )
    return left if line_end else start, after.end() if after else end


def _sentence_end(text: str, left: int, start: int, end: int) -> int:
    is_labelled = _LABEL.fullmatch(text, left, start)
    if is_labelled and (runs_on := _NEW_SENTENCE.match(text, end)):
        return runs_on.end()
    stops = _END.finditer(text, max(start, end - 1), end + _REACH)
    stop = next((s.end() for s in stops if not _WRAPPED.match(text, s.start())), len(text))
    if stop - end <= _LONG_REMAINDER:
        return stop
    # So much stable text would go along that the sentence is better cut in two.
    if joint := _JOINT.search(text, end, end + 80):
        return joint.end()
    if stop - end <= _REACH and not _FIELD_NAME.search(text, left, start):
        return stop
    if clause := _CLAUSE_END.search(text, end, end + 80):
        return clause.end()
    word = _WORD_REST.match(text, end)
    return word.end() if word and len(word[0]) < _REACH else end


def _without_lone_tags(text: str, span: Span, value: Span) -> Span:
    """Leave behind a tag whose other half is staying."""
    start, end = span
    while (tag := _FIRST_TAG.match(text, start, value[0])) and (
        text.find(f"</{tag[1]}>", start, end) < 0
    ):
        start = tag.end()
    while (tag := _LAST_TAG.search(text, value[1], end)) and (
        text.find(f"<{tag[1]}", start, tag.start()) < 0
    ):
        end = tag.start()
    return start, end
