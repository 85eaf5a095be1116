"""A file's first records, read in Python so that its format can be recognised."""

import csv
import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from cachemeter.common.errors import InputError, quoted_path
from cachemeter.common.files import MIB
from cachemeter.logs.loading.files import LogFile
from cachemeter.logs.loading.readers import CsvReader, JsonReader, Reader
from cachemeter.logs.loading.readers.shared import MAX_LINE_BYTES

SAMPLE_RECORDS = 200
_HEADER_LINES = 30
_JSON_OBJECT = re.compile(r'^\s*(\[\s*)?(\{\s*("|\}|$)|\]\s*$)', re.M)
_DOCUMENT_START = re.compile(r"\s*(?:\[\s*)?(?=\{)")
_LIST_OF_OBJECTS = re.compile(r'"([^"\\]+)"\s*:\s*\[\s*(?=\{)')
_BETWEEN_RECORDS = re.compile(r"[\s,]*")


def json_records(file: LogFile, by_line: bool) -> Iterator[dict[str, Any]]:
    return islice(_lines(file) if by_line else _document(file), SAMPLE_RECORDS)


def possible_tables(file: LogFile) -> list[tuple[CsvReader, dict[str, Any]]]:
    with file.path.open(encoding="utf-8", errors="replace") as text:
        lines = [line for _ in range(_HEADER_LINES) if (line := text.readline(MIB))]
    return [table for mark in ",;\t|" for table in _headers(lines, mark)]


def unreadable(file: LogFile, reader: Reader) -> str:
    """Why DuckDB could not read a file."""
    is_document = isinstance(reader, JsonReader) and not reader.by_line
    return (is_document and json_fault(file)) or (
        f"{quoted_path(file.name)} is damaged, or has a line over {MAX_LINE_BYTES // MIB} MiB."
    )


def json_fault(file: LogFile) -> str | None:
    """Where a JSON document breaks. DuckDB's own message would quote the text."""
    with file.path.open(encoding="utf-8", errors="replace") as source:
        text = source.read(MAX_LINE_BYTES)
    try:
        json.loads(text)
    except json.JSONDecodeError as error:
        if len(text) < MAX_LINE_BYTES:
            where = f"line {error.lineno}, column {error.colno}"
            return f"{quoted_path(file.name)} is not valid JSON at {where}."
    except (RecursionError, ValueError):
        return f"{quoted_path(file.name)} nests too deeply, or holds too long a number."
    return None


def records_under(fields: dict[str, Any], key: str) -> list[dict[str, Any]]:
    listed = fields.get(key)
    items = listed[:SAMPLE_RECORDS] if isinstance(listed, list) else []
    return [item for item in items if isinstance(item, dict)]


def is_json(file: LogFile) -> bool:
    with file.path.open("rb") as source:
        head = (source.readline(MIB) + source.read(4096)).decode(errors="replace")
    if not head.strip():
        raise InputError(f"{quoted_path(file.name)} is empty.")
    # The first line of a log may have lost its start.
    starts = (head, head.lstrip().partition("\n")[2])
    return head.startswith("{") or any(map(_JSON_OBJECT.match, starts))


def is_by_line(file: LogFile) -> bool:
    """JSON Lines starts with a whole object on a line, or has one after a broken line."""
    with file.path.open(encoding="utf-8", errors="replace") as source:
        lines = (line.rstrip() for line in iter(lambda: source.readline(MAX_LINE_BYTES), ""))
        first, second, third = [*islice(filter(None, lines), 3), "", "", ""][:3]
    if first.lstrip().startswith("{") and first.endswith("}"):
        # One long line is a document, such as a saved page.
        return bool(second) or len(first) < MIB
    if first.startswith("[") or first.endswith("["):
        return False
    return any(line.startswith("{") and line.endswith("}") for line in (second, third))


def _lines(file: LogFile) -> Iterator[dict[str, Any]]:
    with file.path.open(encoding="utf-8", errors="replace") as source:
        for _ in range(5 * SAMPLE_RECORDS):
            if not (line := source.readline(MAX_LINE_BYTES)):
                return
            if (found := object_at(line.lstrip(), 0)) is not None:
                yield found[0]


def _document(file: LogFile) -> Iterator[dict[str, Any]]:
    with file.path.open(encoding="utf-8", errors="replace") as source:
        text = source.read(16 * MIB)
    if not (start := _DOCUMENT_START.match(text)):
        return
    records = _objects_from(text, start.end())
    if first := next(records, None):
        yield first
        yield from records
    elif listed := _LIST_OF_OBJECTS.search(text):
        # The page is longer than the sample, so show its first records.
        yield {listed[1]: list(islice(_objects_from(text, listed.end()), SAMPLE_RECORDS))}


def _objects_from(text: str, position: int) -> Iterator[dict[str, Any]]:
    while found := object_at(text, position):
        yield found[0]
        gap = _BETWEEN_RECORDS.match(text, found[1])
        position = gap.end() if gap else found[1]


def object_at(text: str, position: int) -> tuple[dict[str, Any], int] | None:
    try:
        value, end = json.JSONDecoder().raw_decode(text, position)
    except (ValueError, RecursionError):
        return None
    return (value, end) if isinstance(value, dict) else None


def flattened(record: dict[str, Any], path: tuple[str, ...] = ()) -> dict[tuple[str, ...], Any]:
    flat: dict[tuple[str, ...], Any] = {}
    for key, value in record.items():
        if not key.isprintable():
            continue
        if isinstance(value, dict) and value and len(path) < 4:
            flat |= flattened(value, (*path, key))
        elif key:
            flat[(*path, key)] = value
    return flat


def _headers(lines: list[str], mark: str) -> Iterator[tuple[CsvReader, dict[str, Any]]]:
    """Each line that could be the header, with the row after it."""
    parser = csv.reader(lines, delimiter=mark, skipinitialspace=True)
    rows = []
    try:
        for cells in parser:
            if any(cell.strip() for cell in cells):
                rows.append((parser.line_num, cells))
    except csv.Error:
        pass
    for (line, header), (_, after) in zip(rows, [*rows[1:], (0, [])], strict=False):
        named = {
            title.strip(): value
            for title, value in zip(header, [*after, *[None] * len(header)], strict=False)
            if title.strip()
        }
        if len(named) > 1:
            yield CsvReader(mark, line, tuple(title.strip() for title in header)), named
