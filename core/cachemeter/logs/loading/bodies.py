"""Fetching one row's request body from its file, since a load leaves prompt text there."""

import json
from typing import Any

import duckdb

from cachemeter.common.errors import InputError, quoted_path
from cachemeter.logs.formats.base import TEXT, Record, Shape
from cachemeter.logs.loading.cells import Conversion
from cachemeter.logs.loading.encodings import as_utf8
from cachemeter.logs.loading.readers import CsvReader, JsonReader
from cachemeter.logs.loading.runner import running
from cachemeter.logs.loading.samples import json_records, records_under
from cachemeter.logs.loading.staging import Origin, Stager
from cachemeter.logs.sql import literal
from cachemeter.logs.store import LogStore

_FILES_SAMPLED = 20


def has_bodies(store: LogStore) -> bool:
    """Whether the first records of the first files hold any."""
    origins = [origin for origin in store.origins if origin.format.bodies]
    return any(map(_shows_a_body, origins[:_FILES_SAMPLED]))


def request_body(store: LogStore, row_id: int) -> str | None:
    """The JSON of a request, or a bare prompt's text. None where the export has neither."""
    found = store.records(f"SELECT request_id, file FROM requests WHERE row_id = {int(row_id)}")
    origins = [o for o in store.origins if found and o.file.name == found[0]["file"]]
    origin = max(
        (origin for origin in origins if (origin.first_row_id or 0) <= row_id),
        key=lambda origin: origin.first_row_id or 0,
        default=None,
    )
    if origin is None or not origin.format.bodies:
        return None
    try:
        texts = _body_texts(store, origin, row_id, found[0]["request_id"])
    except (OSError, duckdb.Error):
        raise InputError(f"{quoted_path(origin.file.name)} can no longer be read.") from None
    return next(filter(None, map(_as_request, texts)), None)


def _body_texts(store: LogStore, origin: Origin, row_id: int, request_id: str | None) -> list[Any]:
    with running(store) as runner:
        stager = Stager(runner, store.options, store.folder)
        records = stager.read_carefully([origin], origin.format.columns)
        mapped = f"WITH records AS ({records}) FROM ({origin.format.sql})"
        lines = []
        if origin.first_row_id is not None:
            place = row_id - origin.first_row_id
            lines = runner.rows(f"SELECT line FROM ({mapped}) ORDER BY line LIMIT 1 OFFSET {place}")
        if request_id:
            same_id = f"SELECT line FROM ({mapped}) WHERE request_id = {literal(request_id)}"
            with_id = runner.rows(same_id)
            lines = lines if lines and lines[0] in with_id else with_id
        if not lines:
            return []
        file = origin.file
        path = (
            file.path
            if file.is_parquet
            else as_utf8(file.path, store.folder, file.name, whole=True)
        )
        shapes = _shapes(origin.format.bodies)
        source, cells = origin.reader.careful([path], shapes, {})
        conversion = Conversion(cells, written=False)
        values = ", ".join(conversion.text_at(body) for body in origin.format.bodies)
        return list(runner.rows(f"SELECT {values} FROM ({source}) WHERE line = {lines[0][0]}")[0])


def _shapes(paths: tuple[str, ...]) -> dict[str, Shape]:
    return dict.fromkeys((path.partition(".")[0] for path in paths), TEXT)


def _as_request(text: str | None) -> str | None:
    try:
        body = json.loads(text or "null")
    except (ValueError, RecursionError):
        return text
    if isinstance(body, list) and body:
        return json.dumps({"messages": body}, ensure_ascii=False)
    return (body if isinstance(body, str) else text) if body else None


def _shows_a_body(origin: Origin) -> bool:
    reader, paths = origin.reader, origin.format.bodies
    if not isinstance(reader, JsonReader):
        names = reader.header if isinstance(reader, CsvReader) else [c.name for c in reader.cells]
        return Record(dict.fromkeys(names)).has_any(*paths)
    try:
        records = list(json_records(origin.file, reader.by_line))
    except OSError:
        return False
    if reader.envelope:
        records = [record for page in records for record in records_under(page, reader.envelope)]
    return any(
        Record(r).get(path) not in (None, "", "{}", {}, []) for r in records for path in paths
    )
