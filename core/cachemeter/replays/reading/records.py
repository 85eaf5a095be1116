"""A file's records, each as JSON, whether it is JSON Lines, one JSON document, CSV or Parquet."""

import json
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any

import msgspec

from cachemeter.common.errors import InputError, quoted_path
from cachemeter.logs.loading.files import LogFile
from cachemeter.logs.loading.samples import is_by_line, is_json
from cachemeter.replays.reading.log import Progress
from cachemeter.replays.reading.tables import csv_records, parquet_records

# Each record with its line or, in a JSON document or a Parquet file, its number.
Batch = list[tuple[int, bytes]]

JSON_FAULTS = (msgspec.MsgspecError, UnicodeError, RecursionError)
NOT_JSON = "It is not valid JSON, or is cut off."

_BATCH_BYTES = 64 * 1024
_BATCH_ROWS = 500
_ENVELOPES = ("requests", "data", "observations", "results", "rows", "records", "items", "logs")


def read_batches(files: Sequence[LogFile], progress: Progress) -> Iterator[tuple[LogFile, Batch]]:
    total_bytes, bytes_read = sum(file.path.stat().st_size for file in files) or 1, 0
    for file in files:
        for batch in batches(file):
            bytes_read += len(batch) * len(batch[0][1])
            progress(min(1, bytes_read / total_bytes), "Reading")
            yield file, batch


def batches(file: LogFile) -> Iterator[Batch]:
    if file.is_parquet:
        return _batched(parquet_records(file))
    if not is_json(file):
        return _batched(csv_records(file))
    # One object on one line may be a whole page.
    has_lines = any(islice(chain.from_iterable(_lines(file)), 1, 2))
    return _lines(file) if has_lines and is_by_line(file) else _document(file)


def decoded(record: bytes) -> Any:
    """Python's own parser also takes a lone surrogate, which a logged prompt can hold."""
    try:
        return msgspec.json.decode(record)
    except msgspec.DecodeError:
        try:
            return json.loads(record)
        except ValueError:
            raise msgspec.DecodeError from None


def _lines(file: LogFile) -> Iterator[Batch]:
    with file.path.open("rb") as source:
        first = 1
        while lines := (source.read(_BATCH_BYTES) + source.readline()).splitlines():
            if batch := [pair for pair in enumerate(lines, first) if pair[1].strip()]:
                yield batch
            first += len(lines)


def _document(file: LogFile) -> Iterator[Batch]:
    data = file.path.read_bytes()
    try:
        document = msgspec.json.decode(data, type=list[msgspec.Raw] | dict[str, msgspec.Raw])
    except JSON_FAULTS:
        if data.lstrip().startswith(b'{"'):
            return _lines(file)
        raise InputError(f"{quoted_path(file.name)} is not valid JSON, or is cut off.") from None
    if isinstance(document, dict):
        lists = (document[key] for key in _ENVELOPES if key in document)
        listed = next((raw for raw in lists if bytes(raw).startswith(b"[")), None)
        document = msgspec.json.decode(listed or b"[%b]" % data, type=list[msgspec.Raw])
    return _batched(enumerate(map(bytes, document), 1))


def _batched(records: Iterator[tuple[int, bytes]]) -> Iterator[Batch]:
    while batch := list(islice(records, _BATCH_ROWS)):
        yield batch
