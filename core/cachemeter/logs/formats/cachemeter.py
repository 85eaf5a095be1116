"""Cachemeter's own export, as CSV or beside other files. One Parquet file alone is not copied."""

from cachemeter.logs.formats.base import COUNT, FLAG, JSON, NUMBER, TEXT, TIME, Format
from cachemeter.logs.sql import identifier, select_list
from cachemeter.logs.table import TYPES

_KINDS = {
    "VARCHAR": TEXT,
    "BIGINT": COUNT,
    "INTEGER": COUNT,
    "DOUBLE": NUMBER,
    "BOOLEAN": FLAG,
    "TIMESTAMP": TIME,
}
_COLUMNS = {n: _KINDS.get(kind, JSON) for n, kind in TYPES.items() if n not in ("row_id", "file")}
# The CSV export puts an apostrophe before text that a spreadsheet would run as a formula.
_VALUES = {
    name: rf"regexp_replace({identifier(name)}, '^''(''* *[-=+@\t\r])', '\1')"
    if kind == TEXT
    else identifier(name)
    for name, kind in _COLUMNS.items()
}

FORMAT = Format(
    name="cachemeter",
    recognises=lambda record: record.has("row_id", "priced_as", "uncached_tokens", "cost_source"),
    priority=20,
    ordered=True,
    columns=_COLUMNS,
    sql=f"SELECT file_id, line, {select_list(_VALUES)} FROM records",
)
