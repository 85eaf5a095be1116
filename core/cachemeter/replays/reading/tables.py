"""The rows of a CSV or Parquet file as JSON objects, without a spreadsheet's spellings."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial
from itertools import chain, islice
from typing import Any

import msgspec

from cachemeter.common.errors import InputError, quoted_path
from cachemeter.logs.loading.files import LogFile
from cachemeter.logs.loading.readers import CsvReader
from cachemeter.logs.loading.readers.shared import MAX_LINE_BYTES
from cachemeter.logs.loading.samples import possible_tables

_KNOWN_COLUMNS = {"timestamp", "model", "hash_ids", "prompt", "messages", "request", "body"}
_JSON_CELL = re.compile(r'\[\s*[\d"{\]-]|\{\s*"')
_COUNT_COLUMN = re.compile("tokens|length")
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:([.,'’\s])\d{3})+")
_YEAR_LAST = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4})\b(.{0,30})")


def csv_records(file: LogFile) -> Iterator[tuple[int, bytes]]:
    # Each reads the whole file, and few files need either.
    date_layout, group_marks = (
        cache(partial(_date_layout, file)),
        cache(partial(_group_marks, file)),
    )
    for line, row in _csv_rows(file):
        for name, cell in row.items():
            if grouped := _GROUPED.fullmatch(cell):
                if _COUNT_COLUMN.search(name) or ("time" in name and grouped[1] in group_marks()):
                    row[name] = re.sub(r"\D", "", cell)
            elif name != "prompt" and (date := _YEAR_LAST.fullmatch(cell)):
                row[name] = date.expand(date_layout())
        yield line, _as_json(row)


def parquet_records(file: LogFile) -> Iterator[tuple[int, bytes]]:
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(file.path) as table:
            rows = (row for batch in table.iter_batches(500) for row in batch.to_pylist())
            yield from enumerate(map(_as_json, rows), 1)
    except pyarrow.ArrowException:
        raise InputError(f"{quoted_path(file.name)} is a damaged Parquet file.") from None


def _csv_rows(file: LogFile) -> Iterator[tuple[int, dict[str, str]]]:
    csv.field_size_limit(MAX_LINE_BYTES)
    readers = (reader for reader, _ in possible_tables(file))
    # A table of prompts alone has one column, and so no delimiter.
    found = max((CsvReader(",", 1, ()), *readers), key=_known_columns)
    skipped, mark = found.header_line - 1, found.delimiter
    with file.path.open(encoding="utf-8", errors="replace", newline="") as source:
        header = next(islice(source, skipped, None), "")
        # Otherwise a space that starts a cell is part of its prompt.
        is_padded = f"{mark} " in header
        rows = csv.reader(chain([header], source), delimiter=mark, skipinitialspace=is_padded)
        try:
            names = list(map(_name, next(rows, [])))
            line = skipped + rows.line_num + 1
            for cells in rows:
                if any(map(str.strip, cells)):
                    yield line, dict(zip(names, cells, strict=False))
                line = skipped + rows.line_num + 1
        except csv.Error:
            raise InputError(f"{quoted_path(file.name)} is not valid CSV.") from None


def _known_columns(reader: CsvReader) -> int:
    return len(_KNOWN_COLUMNS.intersection(map(_name, reader.header)))


def _name(title: str) -> str:
    return title.strip('" \r\n').lower().replace(" ", "_")


def _group_marks(file: LogFile) -> set[str]:
    """What the file puts between thousands. A time alone, such as 200.000, could be a fraction."""
    return {
        grouped[1]
        for _, row in _csv_rows(file)
        for name, cell in row.items()
        if (grouped := _GROUPED.fullmatch(cell))
        and (_COUNT_COLUMN.search(name) or cell.count(grouped[1]) > 1 or grouped[1] not in ".,")
    }


def _date_layout(file: LogFile) -> str:
    """How to put a date's year first. If no day is past the 12th, it is left to be refused."""
    for _, row in _csv_rows(file):
        for date in filter(None, map(_YEAR_LAST.fullmatch, row.values())):
            if max(int(date[1]), int(date[2])) > 12:
                return r"\3-\2-\1\4" if int(date[1]) > 12 else r"\3-\1-\2\4"
    return r"\g<0>"


def _as_json(cells: dict[str, Any]) -> bytes:
    """With any JSON that the cells hold unpacked."""
    row = {name: cell for name, cell in cells.items() if cell not in (None, "")}
    for name, cell in row.items():
        if name != "prompt" and isinstance(cell, str) and _JSON_CELL.match(cell):
            with suppress(msgspec.DecodeError, RecursionError):
                row[name] = msgspec.json.decode(cell)
    return msgspec.json.encode(row, enc_hook=str)
