"""What a log format declares: how to know it, what to read, and one SQL mapping."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, TypeAlias

from cachemeter.logs.table import TYPES

TEXT = "text"
COUNT = "count"
NUMBER = "number"
FLAG = "flag"
TIME = "time"
JSON = "json"

# A kind above, an object of them, or a list of one of them.
Shape: TypeAlias = "str | Mapping[str, Shape] | list[Shape]"

# What a mapping may select, besides `file_id` and `line`. Only our own export gives prices.
OUTPUTS = {
    **{n: kind for n, kind in TYPES.items() if n not in ("row_id", "file")},
    # Input that may or may not include the cache counts; each route's rows settle which.
    "prompt_tokens": "BIGINT",
    # 'request' (also when NULL), 'billed' for a line of a cost export, or 'other'.
    "kind": "VARCHAR",
    "line_item": "VARCHAR",
    # For sums: what the file is grouped by. Two groupings of a period hold the same traffic.
    "grouping": "VARCHAR",
    # For a sum with no key or project: its period and groups, which a later download shares.
    "slot": "VARCHAR",
    # Why the row cannot be used.
    "rejection": "VARCHAR",
    # Among rows that share a request_id, the highest wins, and then the first read.
    "preference": "DOUBLE",
    # How many rows the export says that there are in all.
    "expected_rows": "BIGINT",
}


@lru_cache(maxsize=4096)
def plain_name(name: str) -> str:
    """A column's name without the case, spaces and punctuation that people vary."""
    return re.sub(r"[\W_]+", "", name.casefold())


def unless_row_number(id_: str, fact: str) -> str:
    """SQL for a field called `id`. Each export may number from 1, so a number gets `fact` added."""
    return f"if(try_cast({id_} AS INTEGER) IS NULL, {id_}, concat_ws('/', {id_}, {fact}))"


@dataclass(frozen=True)
class Record:
    """One JSON object, or a table's header and first row, for a format to recognise."""

    fields: Mapping[str, Any]

    def has(self, *paths: str) -> bool:
        """Whether every dotted path is there, even as null."""
        return all(_find(self.fields, path.split(".")) for path in paths)

    def has_any(self, *paths: str) -> bool:
        return any(self.has(path) for path in paths)

    def get(self, path: str) -> Any:
        return next(iter(_find(self.fields, path.split("."))), None)


@dataclass(frozen=True, eq=False)
class Format:
    name: str
    recognises: Callable[[Record], bool]
    columns: Mapping[str, Shape]
    """What is read from each record. Anything else, such as prompt text, is never loaded."""
    sql: str
    """Selects `file_id`, `line` and any of `OUTPUTS` from `records`, and filters nothing out."""
    envelopes: tuple[str, ...] = ()
    """Top-level keys under which a saved page lists its records."""
    envelope_columns: Mapping[str, Shape] = field(default_factory=dict)
    """Fields of that page, which each of its records gets too."""
    ordered: bool = False
    """The SQL orders by `line`, which is otherwise filled only when it must be reported."""
    careful_sql: str | None = None
    """Takes the place of `sql` in a file where that rejects a row, and may order by `line`."""
    bodies: tuple[str, ...] = ()
    """Dotted paths at which a record may hold its request body or messages."""
    fails_without_usage: bool = False
    """A provider's response must have usage. A log of requests says itself how each ended."""
    priority: int = 0
    """Where two formats recognise a record, the higher wins."""


def _find(value: Any, parts: list[str]) -> list[Any]:
    """The value at a path, whether the path is nested, a flat header, or JSON in a cell."""
    if isinstance(value, str) and value.startswith("{"):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            return []
    if not isinstance(value, Mapping):
        return []
    by_name = {plain_name(key): item for key, item in value.items()}
    for size in range(len(parts), 0, -1):
        if (name := plain_name("".join(parts[:size]))) in by_name:
            return _find(by_name[name], parts[size:]) if parts[size:] else [by_name[name]]
    prefix = ".".join(parts).casefold() + "."
    return [{}] if any(key.casefold().startswith(prefix) for key in value) else []
