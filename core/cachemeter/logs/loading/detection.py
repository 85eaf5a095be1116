"""Working out a file's container and format from its first records."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb

from cachemeter.common.errors import InputError, quoted_path
from cachemeter.common.files import MIB
from cachemeter.logs.formats import known_formats
from cachemeter.logs.formats.base import Format, Record
from cachemeter.logs.formats.table import match_columns, table_format
from cachemeter.logs.loading.cells import Cell
from cachemeter.logs.loading.encodings import as_utf8
from cachemeter.logs.loading.files import LogFile
from cachemeter.logs.loading.options import LoadOptions
from cachemeter.logs.loading.readers import (
    JsonReader,
    ParquetReader,
    Reader,
)
from cachemeter.logs.loading.reopening import saved_details
from cachemeter.logs.loading.report import TableLayout
from cachemeter.logs.loading.runner import Runner
from cachemeter.logs.loading.samples import (
    SAMPLE_RECORDS,
    flattened,
    is_by_line,
    is_json,
    json_fault,
    json_records,
    object_at,
    possible_tables,
    records_under,
    unreadable,
)
from cachemeter.logs.sql import identifier, literal


@dataclass(frozen=True)
class Detected:
    reader: Reader
    format: Format | None
    """None for a table whose columns need mapping."""
    table: TableLayout | None = None


class Detector:
    def __init__(self, runner: Runner, options: LoadOptions, folder: Path) -> None:
        self._folder = folder
        self._runner = runner
        self._options = options

    def detect(self, file: LogFile) -> Detected:
        if file.is_parquet:
            return self._parquet(file)
        with file.path.open("rb") as source:
            start = source.readline(MIB)
            # Most files of a large folder are known from their first line.
            if (
                start.endswith((b"}\n", b"}\r\n"))
                and (first := object_at(start.decode(errors="replace"), 0))
                and (known := _known_json(first[0]))
            ):
                return Detected(JsonReader(True, known[1]), known[0])
        return self._json(file) if is_json(file) else self._csv(file)

    def _json(self, file: LogFile) -> Detected:
        by_line = is_by_line(file)
        sample = []
        for record in json_records(file, by_line):
            if known := _known_json(record):
                return Detected(JsonReader(by_line, known[1]), known[0])
            sample.append(record)
        if not sample:
            raise InputError(json_fault(file) or f"{quoted_path(file.name)} holds no records.")
        envelope = None
        if not match_columns(flattened(sample[0]), self._options.columns):
            envelope = next((key for key in sample[0] if records_under(sample[0], key)), None)
        if envelope:
            sample = records_under(sample[0], envelope)
        reader = JsonReader(by_line, envelope)
        if envelope and (log_format := next(filter(None, map(format_of, sample)), None)):
            return Detected(reader, log_format)
        first = dict.fromkeys(self._every_key(file, reader))
        for record in sample[::-1]:
            first |= {name: v for name, v in flattened(record).items() if v is not None}
        detected = self._table(file, reader, first)
        if not (detected.format or by_line) and (fault := json_fault(file)):
            raise InputError(fault)
        return detected

    def _every_key(self, file: LogFile, reader: JsonReader) -> list[tuple[str, ...]]:
        """From the whole file, since a field such as a cache count can first appear late."""
        path = as_utf8(file.path, self._folder, file.name, whole=True)
        try:
            structure = json.loads(self._runner.value(reader.structure(path)) or "{}")
        except (duckdb.InvalidInputException, RecursionError):
            raise InputError(unreadable(file, reader)) from None
        return list(flattened(structure)) if isinstance(structure, dict) else []

    def _csv(self, file: LogFile) -> Detected:
        tables = possible_tables(file)
        tables.sort(key=lambda table: (-len(table[1]), table[0].header_line))
        for reader, first in tables:
            if known := format_of(first):
                return Detected(reader, known)
        if not tables:
            raise InputError(f"{quoted_path(file.name)} is not a log: it has no header row.")
        reader, first = max(tables, key=lambda table: len(self._match(table[1])))
        return self._table(file, reader, {(name,): value for name, value in first.items()})

    def _parquet(self, file: LogFile) -> Detected:
        saved_details(self._runner, file)
        source = f"read_parquet({literal(file.path)}, hive_partitioning = false)"
        try:
            relation = self._runner.cursor.sql(f"FROM {source}")
            fields = zip(relation.columns, relation.types, strict=True)
            cells = tuple(_parquet_cells("record", list(fields)))
            rows = self._runner.rows(f"SELECT to_json(r) FROM {source} AS r LIMIT {SAMPLE_RECORDS}")
        except duckdb.Error:
            raise InputError(f"{quoted_path(file.name)} is a damaged Parquet file.") from None
        records = [json.loads(row) for (row,) in rows] or [{}]
        if known := next(filter(None, map(format_of, records)), None):
            return Detected(ParquetReader(cells), known)
        first: dict[tuple[str, ...], Any] = dict.fromkeys((cell.name,) for cell in cells)
        first |= {(".".join(path),): value for path, value in flattened(records[0]).items()}
        return self._table(file, ParquetReader(cells), first)

    def _match(self, first: dict[str, Any]) -> dict[str, tuple[str, ...]]:
        return match_columns({(name,): v for name, v in first.items()}, self._options.columns)

    def _table(self, file: LogFile, reader: Reader, first: dict[tuple[str, ...], Any]) -> Detected:
        matched = match_columns(first, self._options.columns)
        fields = {field: ".".join(path) for field, path in matched.items()}
        values = {".".join(path): value for path, value in first.items()}
        examples = {n: str(v) for n, v in values.items() if v is not None and len(str(v)) <= 48}
        layout = TableLayout(file.name, tuple(values), fields, examples)
        return Detected(reader, table_format(matched, first), layout)


def format_of(fields: dict[str, Any]) -> Format | None:
    record = Record(fields)
    return next((known for known in known_formats() if known.recognises(record)), None)


def _known_json(fields: dict[str, Any]) -> tuple[Format, str | None] | None:
    record = Record(fields)
    for known in known_formats():
        for key in known.envelopes:
            is_empty_page = fields.get(key) == [] and record.has_any(*known.envelope_columns)
            if is_empty_page or any(
                known.recognises(Record(r)) for r in records_under(fields, key)
            ):
                return known, key
        if known.recognises(record):
            return known, None
    return None


def _parquet_cells(value: str, fields: list[tuple[str, Any]], prefix: str = "") -> Iterator[Cell]:
    for name, kind in fields:
        inner = f"{value}.{identifier(name)}"
        if kind.id == "struct":
            yield from _parquet_cells(inner, kind.children, f"{prefix}{name}.")
        else:
            yield Cell(prefix + name, inner, str(kind))
