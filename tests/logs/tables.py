"""Request tables built row by row, so that a query's test does not depend on a loader."""

import json
from datetime import datetime

import pyarrow as pa

from cachemeter.logs.explorer import Logs
from cachemeter.logs.store import LogStore

CACHE_COLUMNS = ("cache_read_tokens", "cache_write_tokens", "cache_write_long_tokens")
RATES = {
    "input_rate": 2.0,
    "cache_read_rate": 0.2,
    "cache_write_rate": 2.5,
    "cache_write_long_rate": 4.0,
    "output_rate": 10.0,
}


def row(timestamp="2026-09-01T12:00", **columns):
    """One successful request. Columns that follow from the given ones are filled in."""
    given = {"requests": 1, "succeeded": True, "format": "gateway", "model": "m"} | columns
    given["timestamp"] = (
        datetime.fromisoformat(timestamp) if isinstance(timestamp, str) else timestamp
    )
    if given.get("input_tokens") is not None:
        cached = sum(given.get(name) or 0 for name in CACHE_COLUMNS)
        given.setdefault("uncached_tokens", given["input_tokens"] - cached)
        given.setdefault("total_tokens", given["input_tokens"] + (given.get("output_tokens") or 0))
    if given.get("cost") is not None:
        given = {"currency": "USD", "cost_source": "reported"} | given
        if given["cost_source"] == "reported":
            given.setdefault("reported_cost", given["cost"])
    if isinstance(given.get("metadata"), dict):
        given["metadata"] = json.dumps(given["metadata"])
    return given


def logs_of(*rows, book=None):
    store = LogStore(book)
    numbered = [{"row_id": index} | columns for index, columns in enumerate(rows)]
    if numbered:
        names = {name for columns in numbered for name in columns}
        table = pa.table({name: [columns.get(name) for columns in numbered] for name in names})
        store.connection.register("given", table)
        store.connection.execute("INSERT INTO requests BY NAME FROM given")
        store.connection.unregister("given")
    return Logs(store)
