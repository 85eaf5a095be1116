"""Working out a file's container and format from its first records."""

import csv
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

import duckdb

from cachemeter.common.errors import InputError, quoted
from cachemeter.common.files import MIB
from cachemeter.logs.formats import known_formats
from cachemeter.logs.formats.base import Format, Record
from cachemeter.logs.formats.table import match_columns, table_format
from cachemeter.logs.loading.cells import Cell
from cachemeter.logs.loading.files import LogFile
from cachemeter.logs.loading.options import LoadOptions
from cachemeter.logs.loading.readers import (
    MAX_LINE_BYTES,
    CsvReader,
    JsonReader,
    ParquetReader,
    Reader,
)
from cachemeter.logs.loading.report import TableLayout
from cachemeter.logs.loading.runner import Runner
from cachemeter.logs.sql import identifier, literal

_SAMPLE_RECORDS = 200
_HEADER_LINES = 30
_DOCUMENT_START = re.compile(r"\s*(?:\[\s*)?(?=\{)")
_LIST_OF_OBJECTS = re.compile(r'"([^"\\]+)"\s*:\s*\[\s*(?=\{)')
_BETWEEN_RECORDS = re.compile(r"[\s,]*")
_JSON_OBJECT = re.compile(r'^\s*(\[\s*)?(\{\s*("|\}|$)|\]\s*$)', re.M)


@dataclass(frozen=True)
class Detected:
    reader: Reader
    format: Format | None
    """None for a table whose columns need mapping."""
    table: TableLayout | None = None


class Detector:
    def __init__(self, runner: Runner, options: LoadOptions) -> None:
        self._runner = runner
        self._options = options

    def detect(self, file: LogFile) -> Detected:
        if file.is_parquet:
            return self._parquet(file)
        with file.path.open(encoding="utf-8", errors="replace") as text:
            head = text.read(4096)
        if not head.strip():
            raise InputError(f"{quoted(file.name, 200)} is empty.")
        # The first line of a log may have lost its start.
        starts = (head, head.lstrip().partition("\n")[2])
        return self._json(file) if any(map(_JSON_OBJECT.match, starts)) else self._csv(file)

    def _json(self, file: LogFile) -> Detected:
        by_line = _is_by_line(file)
        sample = []
        for record in islice(_lines(file) if by_line else _document(file), _SAMPLE_RECORDS):
            if known := _known_json(record):
                return Detected(JsonReader(by_line, known[1]), known[0])
            sample.append(record)
        if not sample:
            raise InputError(json_fault(file) or f"{quoted(file.name, 200)} holds no records.")
        envelope = None
        if not match_columns(_flattened(sample[0]), self._options.columns):
            envelope = next((key for key in sample[0] if _records_under(sample[0], key)), None)
        if envelope:
            sample = _records_under(sample[0], envelope)
        reader = JsonReader(by_line, envelope)
        first = dict.fromkeys(self._every_key(file, reader))
        for record in sample[::-1]:
            first |= {name: v for name, v in _flattened(record).items() if v is not None}
        return self._table(file, reader, first)

    def _every_key(self, file: LogFile, reader: JsonReader) -> list[tuple[str, ...]]:
        """From the whole file, since a field such as a cache count can first appear late."""
        structure = self._runner.value(reader.structure(file.path))
        return list(_flattened(json.loads(structure or "{}")))

    def _csv(self, file: LogFile) -> Detected:
        with file.path.open(encoding="utf-8", errors="replace") as text:
            lines = [line for _ in range(_HEADER_LINES) if (line := text.readline(MIB))]
        tables = [table for mark in ",;\t|" for table in _possible_tables(lines, mark)]
        tables.sort(key=lambda table: (-len(table[1]), table[0].header_line))
        for reader, first in tables:
            if known := _known(first):
                return Detected(reader, known)
        if not tables:
            raise InputError(f"{quoted(file.name, 200)} is not a log: it has no header row.")
        reader, first = max(tables, key=lambda table: len(self._match(table[1])))
        return self._table(file, reader, {(name,): value for name, value in first.items()})

    def _parquet(self, file: LogFile) -> Detected:
        source = f"read_parquet({literal(file.path)}, hive_partitioning = false)"
        try:
            relation = self._runner.cursor.sql(f"FROM {source}")
            fields = zip(relation.columns, relation.types, strict=True)
            cells = tuple(_parquet_cells("record", list(fields)))
            rows = self._runner.rows(
                f"SELECT to_json(r) FROM {source} AS r LIMIT {_SAMPLE_RECORDS}"
            )
        except duckdb.Error:
            raise InputError(f"{quoted(file.name, 200)} is a damaged Parquet file.") from None
        records = [json.loads(row) for (row,) in rows] or [{}]
        if known := next(filter(None, map(_known, records)), None):
            return Detected(ParquetReader(cells), known)
        first = dict.fromkeys((cell.name,) for cell in cells)
        first |= {(".".join(path),): value for path, value in _flattened(records[0]).items()}
        return self._table(file, ParquetReader(cells), first)

    def _match(self, first: dict[str, Any]) -> dict[str, tuple[str, ...]]:
        return match_columns({(name,): v for name, v in first.items()}, self._options.columns)

    def _table(self, file: LogFile, reader: Reader, first: dict[tuple[str, ...], Any]) -> Detected:
        matched = match_columns(first, self._options.columns)
        fields = {field: ".".join(path) for field, path in matched.items()}
        layout = TableLayout(file.name, tuple(".".join(path) for path in first), fields)
        return Detected(reader, table_format(matched, first), layout)


def json_fault(file: LogFile) -> str | None:
    """Where a JSON document breaks. DuckDB's own message would quote the text."""
    with file.path.open(encoding="utf-8", errors="replace") as source:
        text = source.read(MAX_LINE_BYTES)
    try:
        json.loads(text)
    except json.JSONDecodeError as error:
        if len(text) < MAX_LINE_BYTES:
            where = f"line {error.lineno}, column {error.colno}"
            return f"{quoted(file.name, 200)} is not valid JSON at {where}."
    except (RecursionError, ValueError):
        return f"{quoted(file.name, 200)} nests too deeply, or holds too long a number."
    return None


def _known(fields: dict[str, Any]) -> Format | None:
    record = Record(fields)
    return next((known for known in known_formats() if known.recognises(record)), None)


def _known_json(fields: dict[str, Any]) -> tuple[Format, str | None] | None:
    record = Record(fields)
    for known in known_formats():
        for key in known.envelopes:
            is_empty_page = fields.get(key) == [] and record.has_any(*known.envelope_columns)
            if is_empty_page or any(
                known.recognises(Record(r)) for r in _records_under(fields, key)
            ):
                return known, key
        if known.recognises(record):
            return known, None
    return None


def _records_under(fields: dict[str, Any], key: str) -> list[dict[str, Any]]:
    listed = fields.get(key)
    items = listed[:_SAMPLE_RECORDS] if isinstance(listed, list) else []
    return [item for item in items if isinstance(item, dict)]


def _is_by_line(file: LogFile) -> bool:
    """JSON Lines starts with a whole object on a line, or has one after a broken line."""
    with file.path.open("rb") as source:
        lines = (line.rstrip() for line in iter(lambda: source.readline(MAX_LINE_BYTES), b""))
        first, second, third = [*islice(filter(None, lines), 3), b"", b"", b""][:3]
    if first.lstrip().startswith(b"{") and first.endswith(b"}"):
        # One long line is a document, such as a saved page.
        return bool(second) or len(first) < MIB
    whole = [line.startswith(b"{") and line.endswith(b"}") for line in (second, third)]
    return not first.startswith(b"[") and not first.endswith(b"[") and any(whole)


def _lines(file: LogFile) -> Iterator[dict[str, Any]]:
    with file.path.open(encoding="utf-8", errors="replace") as source:
        for _ in range(5 * _SAMPLE_RECORDS):
            if not (line := source.readline(MAX_LINE_BYTES)):
                return
            if (found := _object_at(line.lstrip(), 0)) is not None:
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
        yield {listed[1]: list(islice(_objects_from(text, listed.end()), _SAMPLE_RECORDS))}


def _objects_from(text: str, position: int) -> Iterator[dict[str, Any]]:
    while found := _object_at(text, position):
        yield found[0]
        gap = _BETWEEN_RECORDS.match(text, found[1])
        position = gap.end() if gap else found[1]


def _object_at(text: str, position: int) -> tuple[dict[str, Any], int] | None:
    try:
        value, end = json.JSONDecoder().raw_decode(text, position)
    except (ValueError, RecursionError):
        return None
    return (value, end) if isinstance(value, dict) else None


def _flattened(record: dict[str, Any], path: tuple[str, ...] = ()) -> dict[tuple[str, ...], Any]:
    flat = {}
    for key, value in record.items():
        if isinstance(value, dict) and value and len(path) < 4:
            flat |= _flattened(value, (*path, key))
        elif key:
            flat[(*path, key)] = value
    return flat


def _possible_tables(lines: list[str], mark: str) -> Iterator[tuple[CsvReader, dict[str, Any]]]:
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


def _parquet_cells(value: str, fields: list[tuple[str, Any]], prefix: str = "") -> Iterator[Cell]:
    for name, kind in fields:
        inner = f"{value}.{identifier(name)}"
        if kind.id == "struct":
            yield from _parquet_cells(inner, kind.children, f"{prefix}{name}.")
        else:
            yield Cell(prefix + name, inner, str(kind))
