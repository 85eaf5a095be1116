"""A throwaway database that sees the streamed rows, and no file, address or setting."""

import json
import os
import re
from collections.abc import Iterator
from typing import Any, Protocol

import duckdb

from cachemeter.common.errors import InputError, quoted
from cachemeter.logs.sql import identifier, literal, select_list
from cachemeter.logs.table import TYPES
from cachemeter.logs.user_sql.fetching import fetch
from cachemeter.logs.user_sql.shapes import Limits, SqlResult

_READ_ONLY = "Only a SELECT can run here: the table is read-only, and so are the settings."
_NO_FILES = "A query can read the table `requests`, but no file and no address."

# Some table functions change settings or write files even when the configuration is locked.
_TABLE_FUNCTIONS = {"generate_series", "json_each", "json_tree", "range", "unnest"}


class Parent(Protocol):
    def rows(self, columns: list[str]) -> object:
        """A source of Arrow streams."""

    def empty(self, columns: list[str]) -> list[str]:
        """Those in which no row has a value."""


def answer(query: str, parent: Parent, limits: Limits) -> SqlResult:
    config: dict[str, Any] = {
        "autoinstall_known_extensions": False,
        "autoload_known_extensions": False,
        "python_enable_replacements": False,
        "temp_directory": "",
        "memory_limit": f"{limits.memory_mib}MiB",
        "threads": min(4, os.cpu_count() or 1),
    }
    connection = duckdb.connect(config=config)
    connection.execute("""
        SET GLOBAL TimeZone = 'UTC';
        SET enable_progress_bar = false;
        SET enable_external_access = false;
        SET lock_configuration = true;
    """)
    try:
        _check(connection, query)
        query = _without_semicolons(query)
        _offer(connection, parent, list(TYPES), [])
        needed = _columns_read(connection, query)
        _offer(connection, parent, needed, parent.empty(needed[1:]))
        return fetch(connection, query, int(limits.rows))
    except duckdb.Error as error:
        raise _explain(error, limits) from None
    except MemoryError:
        raise limits.out_of_memory() from None
    except RecursionError:
        raise InputError("The query nests too deeply.") from None


def _check(connection: duckdb.DuckDBPyConnection, query: str) -> None:
    kinds = [statement.type.name for statement in connection.extract_statements(query)]
    if len(kinds) != 1:
        raise InputError("Run one statement at a time." if kinds else "The query is empty.")
    if kinds == ["MULTI"] and "pivot" in query.lower():
        raise InputError("List the values to pivot on, as in ON status IN (200, 429).")
    if kinds != ["SELECT"]:
        raise InputError(_READ_ONLY)
    [(tree,)] = connection.execute(f"SELECT json_serialize_sql({literal(query)})").fetchall()
    parsed = json.loads(tree)
    if parsed["error"]:
        raise InputError(_READ_ONLY)
    for node in _objects(parsed):
        if node.get("type") == "TABLE_FUNCTION":
            name = node["function"].get("function_name", "").lower()
            if name not in _TABLE_FUNCTIONS:
                raise InputError(f"{quoted(name)} is not available. {_NO_FILES}")


def _without_semicolons(query: str) -> str:
    """So that the statement can stand inside another."""
    text = bytearray(query.encode())
    for offset, _ in duckdb.tokenize(query):
        if text[offset] == ord(";"):
            text[offset] = ord(" ")
    return text.decode()


def _offer(
    connection: duckdb.DuckDBPyConnection, parent: Parent, needed: list[str], empty: list[str]
) -> None:
    streamed = [name for name in needed if name not in empty]
    sources = {name: identifier(name) for name in streamed} | dict.fromkeys(empty, "NULL")
    # Should a column be left out wrongly, the query fails, and does not read it as NULL.
    absent = "error('A column of requests was not loaded.')"
    values = {name: f"{sources.get(name, absent)}::{kind}" for name, kind in TYPES.items()}
    connection.register("streamed_rows", parent.rows(streamed))
    connection.execute(
        f"CREATE OR REPLACE VIEW requests AS SELECT {select_list(values)} FROM streamed_rows"
    )


def _columns_read(connection: duckdb.DuckDBPyConnection, query: str) -> list[str]:
    # Binding the query alone keeps the line and column of an error true.
    connection.sql(query).columns  # noqa: B018
    [(_, plan)] = connection.execute(f"EXPLAIN (FORMAT JSON) {query}").fetchall()
    read = {"row_id"}
    for node in _objects(json.loads(plan)):
        if "ARROW_SCAN" in node.get("Function", ""):
            projected = node.get("Projections", [])
            read.update([projected] if isinstance(projected, str) else projected)
    return [name for name in TYPES if name in read]


def _objects(tree: object) -> Iterator[dict[str, Any]]:
    waiting = [tree]
    while waiting:
        node = waiting.pop()
        if isinstance(node, dict):
            yield node
            waiting += node.values()
        elif isinstance(node, list):
            waiting += node


def _explain(error: duckdb.Error, limits: Limits) -> InputError:
    text = str(error)
    if isinstance(error, duckdb.OutOfMemoryException) or re.search("Out of Memory|bad_alloc", text):
        return limits.out_of_memory()
    if isinstance(error, duckdb.PermissionException):
        return InputError(_NO_FILES)
    if "base table" in text:
        return InputError(_READ_ONLY)
    reason, _, place = re.sub(r"^[\w ]+ Error: ", "", text).partition("\n\nLINE ")
    line = re.match(r"\d+", place)
    reason = " ".join(reason.replace("`", "'").split())[:400]
    return InputError(f"The query has an error{f' on line {line[0]}' if line else ''}: {reason}")
