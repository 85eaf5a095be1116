"""Labelled values, however they are written: `a: b`, `a=b`, JSON, YAML, XML and tables."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from cachemeter.prompts.values.source import REACH, Source

# Read leftwards from the separator, so that the search stops only at separators.
_LABEL_BACKWARDS = re.compile(
    r"""[:：=](?<![/=:{][:=])(?<!\{ :)(?!"(?:epyt|noitpircsed)")[ *"'`]{0,4}(?:\)[^()\n]{1,30}\( ?)?"""
    r"""((?:[^\n:：=,，;；|。、"*`<>{}\[\]()【】.!?#•·]|\.(?<! \.)){1,48}+)"""
)
_VALUE = re.compile(
    r"""[ *\t\u3000]*(?:"(?P<double>(?:[^"\\\n]|\\.){0,400})"|'(?P<single>[^'\n]{0,400})'(?!\w)"""
    r"""|`(?P<code>[^`\n]{1,400})`|(?P<list>\[[^\[\]{}\n]{0,400}\])|(?P<bare>[^\n]{0,400}))"""
)
_NEXT_FIELD = re.compile(
    r""" \||[,;，；、·•] ?["']?[^\W\d][\w ]{0,24}["']?[:：=]| [\w.-]{1,30}=|\.(?<!\b[A-Z]\.)(?<!\b[MDS][rst]\.)(?<!Mrs\.) +[^\W\d]|。|</|",|"\}"""
)
_UNQUOTED_END = re.compile(r"[,}\]]")
_ASSIGNED_END = re.compile(r"[;&>\])]")
_ELEMENT = re.compile(
    r"""<([\w.:-]{1,40})(?: name="([^"\n]{1,40})")?[^<>\n]{0,80}>\s{0,20}([^<>\n]{1,200})\s{0,20}</\1>"""
)
_TABLE = re.compile(r"\|[^\n]*\| *(?:\n *\|[^\n]*)*")
_CELL = re.compile(r"\| *([^|\n]*[^|\s])?")
_RULE = re.compile(r"[\s|:-]+")


class Field(NamedTuple):
    label_start: int
    value_start: int
    label: str
    # Known at once for elements and cells; worked out only when needed for the rest.
    value_end: int = 0


def find_fields(source: Source) -> list[Field]:
    return sorted([*_separated(source), *_elements(source.text), *_cells(source.text)])


def value_span(field: Field, text: str) -> tuple[int, int]:
    """The value alone, without its quotes or whatever follows it on the line."""
    if field.value_end:
        return field.value_start, field.value_end
    found = _VALUE.match(text, field.value_start)
    assert found and found.lastgroup, "the last branch matches anything"
    start, end = found.span(found.lastgroup)
    if found.lastgroup == "bare":
        endings = [_NEXT_FIELD]
        if text[field.value_start - 2] in "\"'":
            endings.append(_UNQUOTED_END)
        if text[field.value_start - 1] == "=":
            endings.append(_ASSIGNED_END)
        for ending in endings:
            if stop := ending.search(text, start, end):
                end = stop.start()
        value = text[start:end].rstrip(" .,;*|")
        for opening, closing in ("[]", "()", "【】"):
            value = value if opening in value else value.partition(closing)[0]
        end = start + len(value)
    return start, end


def _separated(source: Source) -> Iterator[Field]:
    size = source.size
    for found in _LABEL_BACKWARDS.finditer(source.backwards):
        label = found[1]
        if not label[0].isdigit() or not source.backwards[found.start() - 1].isdigit():
            if found[0][0] == "=" and found[0][1] != " ":
                label = label.partition(" ")[0]
                if "&" in label or source.backwards.startswith("?", found.start(1) + len(label)):
                    continue
            yield Field(size - found.start(1) - len(label), size - found.start(), label[::-1])


def _elements(text: str) -> Iterator[Field]:
    if "</" in text:
        for found in _ELEMENT.finditer(text):
            start, value = found.start(3), found[3].rstrip()
            yield Field(found.start(), start, found[2] or found[1], start + len(value))


def _cells(text: str) -> Iterator[Field]:
    """Two columns are labels and values; a wider table with one row is a record."""
    for table in _TABLE.finditer(text):
        if table.end() - table.start() > 20 * REACH:
            continue
        lines = [line for line in re.finditer(r"[^\n]+", table[0]) if not _RULE.fullmatch(line[0])]
        has_header = "-|" in table[0] or "- |" in table[0] or ":|" in table[0]
        if len(lines) > 2 and lines[0][0].count("|") != 3:
            continue
        rows = [
            list(_CELL.finditer(text, table.start() + line.start(), table.start() + line.end()))[
                :-1
            ]
            for line in lines
        ]
        if len(rows) == 2 and has_header:
            pairs = list(zip(*rows, strict=False))
            yield from (
                Field(cell.start(), cell.start(1), label[1], cell.end(1))
                for label, cell in pairs
                if label[1] and cell[1]
            )
        for row in rows[has_header:]:
            if len(row) == 2 and row[0][1] and row[1][1]:
                yield Field(row[0].start(), row[1].start(1), row[0][1], row[1].end(1))
