"""Labelled values, however they are written: `a: b`, `a=b`, JSON, YAML, XML and tables."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from cachemeter.prompts.values.source import Source, scan

# Read leftwards from the separator, so that the search stops only at separators.
_LABEL_BACKWARDS = re.compile(
    r"""[:=] (?<![/=:{][:=]) (?<!\{\ :)                 # not "://", "==" or an object
    (?P<closer>[ *"'`]{0,4}) (?:\)[^()\n]{1,30}\(\ ?)?  # "(UTC)" is no part of the label
    (?P<label>(?:[^\n:=,，;；|。、"*`<>{}\[\]()【】.!?\#•·]|\.(?<!\ \.)){1,48}+)""",
    re.VERBOSE,
)
_VALUE = re.compile(
    r"""[ *\t]{0,80}(?: "((?:[^"\\\n]|\\.){0,400})" | '([^'\n]{0,400})'(?!\w) | `([^`\n]{1,400})`
    | (\[[^\[\]{}\n]{0,400}\]) | (?P<bare>[^\n]{0,400}) )""",
    re.VERBOSE,
)
_BARE_END = re.compile(
    r"""\ [|·•]\  | [,;，；、·•]\ ?["']?[^\W\d][\w ]{0,24}["']?[:=]
    | \ [\w.-]{1,30}= # the next field
    | \.(?<!\b[A-Z]\.)(?<!\b[MDS][rst]\.)(?<!Mrs\.)\ +[^\W\d] | 。 # the next sentence
    | </ | "[,}] # what encloses it
    """,
    re.VERBOSE,
)
_JSON_END = re.compile(r"[,}\]]")
_ASSIGNMENT_END = re.compile(r"[;&>\])]")
_ELEMENT = re.compile(
    r"""<([\w.:-]{1,40}+) (?:\ name="([^"\n]{1,40})")? [^<>\n]{0,80}+ >
    \s{0,20}+ ([^<>\n]{1,200}+) \s{0,20}+ </\1>""",
    re.VERBOSE,
)
_TABLE = re.compile(r"\|[^\n]*\| *(?:\n *\|[^\n]*)*")
# A header line and a row or two, of comma-, semicolon- or tab-separated values.
_COLUMNS = re.compile(
    r"\n([^\W\d][\w ]{0,23}+([,;\t])\w[\w ]{0,23}+(?:\2\w[\w ]{0,23}+){1,15})\n(?=([^\n]{3,400}))"
)
# A short line whose label leads to its value by dots, a tab, an arrow or a wide gap.
_LED = re.compile(
    r"\n[-*• ]{0,4}+([^\W\d]\w{1,23}+(?: \w{1,16}+){0,2}+)"
    r"(?: ?\.{3,40}+ ?|\t++| (?:→|[-=]>|::|[—–]) | {2,40}+)([^\s:=][^\t\n]{0,60}+)(?![^\n])"
)
_LONGEST_TABLE = 4000
_LINE = re.compile(r"[^\n]+")
_CELL = re.compile(r"\| *+([^|\n]*[^|\s])? *(?=\|)")
_RULE = re.compile(r"[\s|:-]+")


class Field(NamedTuple):
    label_start: int
    value_start: int
    label: str
    # Known at once for elements and cells; worked out only when needed for the rest.
    value_end: int = 0
    is_quoted: bool = False


def find_fields(source: Source) -> list[Field]:
    return sorted(
        [*_separated(source), *_elements(source.text), *_cells(source.text), *_columns(source.text)]
    )


def value_span(field: Field, text: str) -> tuple[int, int]:
    """The value alone, without its quotes or whatever follows it on the line."""
    found = None if field.value_end else _VALUE.match(text, field.value_start)
    if found is None:
        return field.value_start, field.value_end
    start, end = found.span(found.lastindex or 0)
    if found.lastgroup != "bare":
        return start, end
    endings = [_BARE_END]
    if field.is_quoted:
        endings.append(_JSON_END)
    if text[field.value_start - 1] == "=":
        endings.append(_ASSIGNMENT_END)
    for ending in endings:
        if stop := ending.search(text, start, end):
            end = stop.start()
    value = text[start:end]
    for opening, closing in (("[", "]"), ("(", ")"), ("【", "】")):
        if opening not in value:
            value = value.partition(closing)[0]
    return start, start + len(value.rstrip(" .,;*|"))


def _separated(source: Source) -> Iterator[Field]:
    backwards, size = source.backwards, source.size
    for found in scan(_LABEL_BACKWARDS, backwards, ":="):
        label = found["label"]
        opens_a_tag = backwards.startswith(("<", "/<"), found.end())
        if found[0][0] == ":":
            is_a_clock = label[0].isdigit() and backwards[found.start() - 1].isdigit()
            if is_a_clock or opens_a_tag:
                continue
        elif not found["closer"] and not opens_a_tag:
            # In `a=1 b=2` the label is one word, but <user name="…"> keeps its owner.
            label = label.partition(" ")[0]
            is_in_a_link = "&" in label or backwards.startswith("?", found.end())
            if is_in_a_link:
                continue
        start = size - found.start("label") - len(label)
        is_quoted = found["closer"].endswith(('"', "'"))
        yield Field(start, size - found.start(), label[::-1], 0, is_quoted)


def _elements(text: str) -> Iterator[Field]:
    for found in _ELEMENT.finditer(text):
        start, value = found.start(3), found[3].rstrip()
        yield Field(found.start(), start, found[2] or found[1], start + len(value))


def _cells(text: str) -> Iterator[Field]:
    """Two columns are labels and values; a header over one row is a record."""
    for table in _TABLE.finditer(text):
        if len(table[0]) > _LONGEST_TABLE:
            continue
        lines = list(_LINE.finditer(text, *table.span()))
        has_header = len(lines) > 1 and bool(_RULE.fullmatch(lines[1][0]))
        is_a_record = has_header and len(lines) == 3
        if not is_a_record and lines[0][0].count("|") != 3:
            continue
        rows = [list(_CELL.finditer(text, *line.span())) for line in lines]
        pairs = [(row[0], row[1]) for row in rows[2 * has_header :] if len(row) == 2]
        if is_a_record:
            pairs += zip(rows[0], rows[2], strict=False)
        for label, cell in pairs:
            if label[1] and cell[1]:
                yield Field(cell.start(), cell.start(1), label[1], cell.end(1))


def _columns(text: str) -> Iterator[Field]:
    lines = f"\n{text}"
    for line in _LED.finditer(lines):
        start = line.start(2) - 1
        yield Field(line.start(1) - 1, start, line[1], start + len(line[2].rstrip()))
    for table in _COLUMNS.finditer(lines):
        start = table.start(3) - 1
        for label, cell in zip(table[1].split(table[2]), table[3].split(table[2]), strict=False):
            yield Field(start, start, label, start + len(cell.rstrip()))
            start += len(cell) + 1
