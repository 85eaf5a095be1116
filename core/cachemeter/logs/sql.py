"""Names, values and rows as SQL text, for the places where DuckDB takes no plain parameter."""

import json
from collections.abc import Iterable, Mapping


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(value: object) -> str:
    if value is None:
        return "NULL"
    # DuckDB takes neither a NUL nor half of a surrogate pair.
    text = str(value).encode(errors="replace").decode().replace("\0", "")
    return "'" + text.replace("'", "''") + "'"


def literals(values: Iterable[object]) -> str:
    return f"[{', '.join(map(literal, values))}]"


def looked_up(texts: Iterable[str | None], place: str) -> str:
    """The text at a place, counted from 0. A long list parses sooner as JSON than as SQL."""
    listed = literal(json.dumps(list(texts), ensure_ascii=False))
    return f"""from_json({listed}, '["VARCHAR"]')[{place} + 1]"""


def json_rows(parameter: str, types: Mapping[str, str]) -> str:
    """A SELECT of the rows in a parameter that holds a JSON list of objects."""
    return (
        f"SELECT unnest(from_json(${parameter}, {literal(json.dumps([types]))}), recursive := true)"
    )


def struct(fields: Mapping[str, str]) -> str:
    """A struct of SQL expressions."""
    return "{" + ", ".join(f"{literal(name)}: {value}" for name, value in fields.items()) + "}"


def select_list(expressions: Mapping[str, str]) -> str:
    return ",\n".join(f"{value} AS {identifier(name)}" for name, value in expressions.items())


def definitions(types: Mapping[str, str]) -> str:
    return ", ".join(f"{identifier(name)} {kind}" for name, kind in types.items())
