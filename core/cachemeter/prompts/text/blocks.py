"""Growing lines that must move into the block that labels them: a tag, a heading or a table."""

import re
from collections.abc import Iterator

from cachemeter.prompts.text.sentences import opens_paragraph, sentence_start
from cachemeter.prompts.text.spans import Cover, Span, merged, trimmed

_MAX_CARRIED = 400
"""Constant characters that may move along to keep a block whole."""
_MAX_TAG_DEPTH = 20
_TAG = re.compile(r"<(/?)([A-Za-z_][\w:.-]*+)[^<>\n]{0,300}+(?<!/)>|```")
_FIELD = (
    r"(?:[-*•] )?[^\s:=：][^\n:=：.]{0,40}[:=：][ \t]*+(?:\S{1,80}+ ?){0,5}(?<![.!?。])"
    r"|\|[^\n]{0,160}\|"
)
_RULE = r"[-=_*`~]{3,}+\w{0,12}"
_TITLE = rf"#{{1,6}} [^\n]{{1,60}}|\[[^\n\]]{{1,40}}\]|\*\*[^\n*]{{1,40}}\*\*|{_RULE}[^\n]{{0,60}}"
_FIELD_LINE = re.compile(_FIELD)
_TITLE_LINE = re.compile(_TITLE)
_RULE_LINE = re.compile(rf"{_RULE}[^\n]{{0,60}}")
_FURNITURE_LINE = re.compile(rf"{_FIELD}|{_TITLE}|[\W_]*+")
_INLINE_ELEMENT = re.compile(r"<[^<>\n]++>(?:[^<>\n.]{1,40}</[^<>\n]++>)?")
# A bare title, or one sentence that points at what follows.
_INTRODUCTION = re.compile(
    r"(?!You )[^\W\d][\w-]*+(?: [\w-]++){0,3}|[^.\n]{0,60}\b(?:below|following)\b[^.\n]{0,60}\."
)
_DIGITS = re.compile(r"\d+")
_ITEM = re.compile(r"(?:[-*•]|\d+[.)]) ")


def blocks_around(text: str, lines: list[Span]) -> list[Span]:
    cover = Cover(lines)
    elements = [span for span in _elements(text) if _is_mere_frame(text, span, cover)]
    units = _joined(text, merged([*lines, *elements]))
    return merged(_with_heading(text, *unit) for unit in units)


def is_furniture(text: str) -> bool:
    """Whether this is only labels, short fields, tags and rules, with no instruction in it."""
    lines = _INLINE_ELEMENT.sub("\n", text).splitlines()
    return all(_FURNITURE_LINE.fullmatch(line.strip()) for line in lines)


def _elements(text: str) -> Iterator[Span]:
    """Each pair of tags, and of code fences."""
    opened: list[tuple[str, int]] = []
    for tag in _TAG.finditer(text) if "<" in text or "```" in text else ():
        name, names = tag[2] or "```", [name for name, _ in opened]
        if name in names and (tag[1] or not tag[2]):
            depth = len(names) - 1 - names[::-1].index(name)
            yield opened[depth][1], tag.end()
            del opened[depth:]
        elif not tag[1]:
            opened = [*opened[-_MAX_TAG_DEPTH:], (name, tag.start())]


def _is_mere_frame(text: str, span: Span, cover: Cover) -> bool:
    moving = cover.size(*span)
    staying = span[1] - span[0] - moving
    if not moving or staying > _MAX_CARRIED + moving // 4:
        return False
    return staying < moving // 4 or all(is_furniture(text[a:b]) for a, b in cover.rest(*span))


def _joined(text: str, units: list[Span]) -> list[Span]:
    """Neighbours become one, with the space, short fields or like records between them."""
    joined: list[Span] = []
    for start, end in units:
        if joined and _binds(text, joined[-1], (start, end)):
            joined[-1] = (joined[-1][0], end)
        else:
            joined.append((start, end))
    return joined


def _binds(text: str, before: Span, after: Span) -> bool:
    if after[0] - before[1] > 4 * _MAX_CARRIED:
        return False
    lines = [line.strip() for line in text[before[1] : after[0]].strip().splitlines()]
    if sum(map(len, lines)) < _MAX_CARRIED // 4 and all(map(_FIELD_LINE.fullmatch, lines)):
        return True
    # A row of a log or a table that happens to be the same in every request is still a row.
    last_row = text[max(before[0], before[1] - _MAX_CARRIED) : before[1]].rpartition("\n")[2]
    return {_DIGITS.sub("0", line) for line in lines} == {_DIGITS.sub("0", last_row)}


def _with_heading(text: str, start: int, end: int) -> Span:
    """With its heading and the fields under that, if it leaves the heading nothing to head."""
    left, right = max(0, start - _MAX_CARRIED), end + _MAX_CARRIED
    above, below = text[left:start].split("\n"), text[end:right].split("\n")
    if above[-1].strip() or below[0].strip():
        return start, end
    top, bottom = len(above) - 1, 1
    while top > bool(left) and _is_field(above[top - 1]):
        top -= 1
    while bottom < len(below) - (right < len(text)) and _is_field(below[bottom]):
        bottom += 1
    first = start - len("\n".join(above[top:]))
    last = end + len("\n".join(below[:bottom]))
    before = "\n".join(above[:top]).rstrip()
    heading = before.rpartition("\n")[2].strip()
    adjoining = below[bottom].strip() if bottom < len(below) else ""
    following = next((line.strip() for line in below[bottom:] if line.strip()), "")
    heading_end = left + len(before)

    if heading.endswith((":", "：")) and not _ITEM.match(adjoining):
        return trimmed(text, sentence_start(text, heading_end - 1), last)
    is_alone = not adjoining and text.count("\n", heading_end, first) == 1
    if (
        is_alone
        and _INTRODUCTION.fullmatch(heading)
        and opens_paragraph(text, heading_end - len(heading))
    ):
        return trimmed(text, heading_end - len(heading), last)
    if _TITLE_LINE.fullmatch(heading):
        if _RULE_LINE.fullmatch(heading) and _RULE_LINE.fullmatch(adjoining):
            last += len(below[bottom]) + 1
        elif following and not _ends_section(heading, following, is_alone):
            return start, end
        return trimmed(text, heading_end - len(heading), last)
    is_table = text.startswith("|", start) and not adjoining.startswith("|")
    return trimmed(text, first, last) if is_table and not heading.startswith("|") else (start, end)


def _is_field(line: str) -> bool:
    bare = line.strip()
    return bool(_FIELD_LINE.fullmatch(bare)) and not bare.endswith((":", "："))


def _ends_section(heading: str, following: str, is_one_paragraph: bool) -> bool:
    if heading.startswith("```"):
        return False
    if heading.startswith("#") and following.startswith("#"):
        return len(following.split()[0]) <= len(heading.split()[0])
    return bool(_TITLE_LINE.fullmatch(following)) or is_one_paragraph
