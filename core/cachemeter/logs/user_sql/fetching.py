"""A query's rows, as values that JSON, a terminal and a spreadsheet can all hold."""

import re
from typing import Any

import duckdb

from cachemeter.common.errors import InputTooLargeError
from cachemeter.common.files import MIB
from cachemeter.logs.user_sql.shapes import SqlResult

MAX_RESULT_MIB = 128
_NESTED = {"list", "array", "struct", "map", "union"}
_AS_THEY_ARE = re.compile(
    r"u?(tiny|small|big|huge)?int(eger)?|boolean|double|varchar|date|timestamp"
)


def fetch(connection: duckdb.DuckDBPyConnection, query: str, most_rows: int) -> SqlResult:
    relation = connection.sql(query)
    kinds = ["json" if str(kind) == "JSON" else kind.id for kind in relation.types]
    values = [_plain(f"#{position}", kind) for position, kind in enumerate(kinds, start=1)]
    texts = [
        i for i, kind in enumerate(kinds) if not _AS_THEY_ARE.fullmatch(kind) or kind == "varchar"
    ]
    result = connection.execute(relation.limit(most_rows + 1).select(", ".join(values)).sql_query())
    rows: list[tuple[Any, ...]] = []
    size = 0
    while batch := result.fetchmany(256):
        rows += batch
        size += sum(len(row[i]) for row in batch for i in texts if isinstance(row[i], str))
        if size > MAX_RESULT_MIB * MIB:
            raise InputTooLargeError(f"The result holds more than {MAX_RESULT_MIB} MiB of text.")
    nested = frozenset(i for i, kind in enumerate(kinds) if kind in _NESTED | {"json"})
    return SqlResult(_distinct(relation.columns), rows[:most_rows], len(rows) > most_rows, nested)


def _plain(value: str, kind: str) -> str:
    if _AS_THEY_ARE.fullmatch(kind):
        return value
    if kind in _NESTED:
        return f"to_json({value})"
    if kind.startswith("timestamp"):
        return f"{value}::TIMESTAMP"
    return f"{value}::{'DOUBLE' if kind in ('decimal', 'float') else 'VARCHAR'}"


def _distinct(names: list[str]) -> list[str]:
    seen: dict[str, None] = {}
    for name in names:
        free, copy = name, 1
        while free in seen:
            copy += 1
            free = f"{name}_{copy}"
        seen[free] = None
    return list(seen)
