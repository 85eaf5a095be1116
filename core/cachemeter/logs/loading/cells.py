"""Turning a source's cells into a format's declared columns, and naming any that will not go."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field

from cachemeter.logs.formats.base import COUNT, FLAG, JSON, NUMBER, TEXT, TIME, Shape, plain_name
from cachemeter.logs.loading.values import SQL_TYPES, sql_type
from cachemeter.logs.sql import literal, struct

_MEANINGS = {COUNT: "a number", NUMBER: "a number", FLAG: "true or false", TIME: "a date or time"}
# Inside a list, a time stays as it was written.
_LISTED_TYPES = SQL_TYPES | {TIME: "VARCHAR"}


@dataclass(frozen=True)
class Cell:
    name: str
    sql: str
    type: str = "VARCHAR"

    @property
    def text(self) -> str:
        return self.sql if self.type == "VARCHAR" else f"({self.sql})::VARCHAR"

    @property
    def json(self) -> str:
        if self.type in ("VARCHAR", "JSON"):
            return f"CASE WHEN json_valid({self.sql}) THEN ({self.sql})::JSON END"
        return f"to_json({self.sql})"


@dataclass
class Conversion:
    """`written` also reads what people write, given the columns `comma` and `day_first`."""

    cells: list[Cell]
    written: bool
    parsed: list[tuple[Cell, str, str]] = field(default_factory=list)
    """Each cell that is parsed from text, with its kind and the SQL for its value."""

    def columns(self, shapes: Mapping[str, Shape]) -> dict[str, str]:
        return {name: self._value(shape, (name,)) for name, shape in shapes.items()}

    def fault(self) -> str:
        """SQL for the reason why a row's cells cannot be read, or NULL."""
        cases = [
            f"WHEN {value} IS NULL AND {self._filled(cell)} IS NOT NULL "
            f"THEN {literal(cell.name + ' is “')} || left({cell.text}, 40) "
            f"|| {literal(f'”, which is not {_MEANINGS[kind]}.')}"
            for cell, kind, value in self.parsed
        ]
        return f"CASE {' '.join(cases)} END" if cases else "NULL::VARCHAR"

    def _filled(self, cell: Cell) -> str:
        return f"filled({cell.text})" if self.written else cell.sql

    def _value(self, shape: Shape, path: tuple[str, ...]) -> str:
        if isinstance(shape, Mapping):
            return struct({name: self._value(part, (*path, name)) for name, part in shape.items()})
        cell = self._find(path)
        if cell is None:
            return (
                f"NULL::{sql_type(shape, _LISTED_TYPES if isinstance(shape, list) else SQL_TYPES)}"
            )
        if isinstance(shape, list):
            return f"from_json({cell.json}, {json_structure(shape, _LISTED_TYPES)})"
        if shape == JSON:
            return cell.json
        if shape == TEXT:
            return f"nullif(trim({cell.text}), '')"
        if shape == TIME and cell.type.startswith(("TIMESTAMP", "DATE")):
            return f"({cell.sql})::TIMESTAMP"
        if shape != TIME and cell.type.endswith(("INT", "INTEGER", "DOUBLE", "FLOAT", "BOOLEAN")):
            return f"({cell.sql})::{SQL_TYPES[shape]}"
        value = self._parse(cell, shape)
        self.parsed.append((cell, shape, value))
        return value

    def _parse(self, cell: Cell, kind: str) -> str:
        if not self.written:
            return {
                TIME: f"utc_time({cell.text})",
                FLAG: f"try_cast({cell.text} AS BOOLEAN)",
                NUMBER: f"try_cast({cell.text} AS DOUBLE)",
                # 2.000 may be two thousand.
                COUNT: f"if({cell.text} LIKE '%.___', NULL, try_cast({cell.text} AS DOUBLE))",
            }[kind]
        text = f"filled({cell.text})"
        if kind == TIME:
            return f"written_time({text}, day_first)"
        if kind == FLAG:
            return f"written_flag({text})"
        return f"written_number(digits_of({text}), comma)"

    def _find(self, path: tuple[str, ...]) -> Cell | None:
        """The cell at a path, which may be a flat header or lie within a cell that holds JSON."""
        for size in range(len(path), 0, -1):
            name = ".".join(path[:size])
            alike = [cell for cell in self.cells if plain_name(cell.name) == plain_name(name)]
            if cell := min(alike, key=lambda cell: cell.name != name, default=None):
                if size == len(path):
                    return cell
                inner = f"json_extract_string({cell.json}, {json_pointer(path[size:])})"
                return Cell(".".join(path), inner)
        return self._gathered(".".join(path))

    def _gathered(self, name: str) -> Cell | None:
        """An object from the columns that it was flattened into."""
        parts = {
            cell.name[len(name) + 1 :]: cell.sql
            for cell in self.cells
            if cell.name.casefold().startswith(f"{name.casefold()}.")
        }
        pairs = ", ".join(f"{literal(key)}, {value}" for key, value in parts.items())
        return (
            Cell(name, f"json_merge_patch('{{}}', json_object({pairs}))", "JSON") if parts else None
        )


def json_pointer(path: tuple[str, ...]) -> str:
    return literal("".join("/" + part.replace("~", "~0").replace("/", "~1") for part in path))


def json_structure(shape: Shape, kinds: Mapping[str, str]) -> str:
    """The second argument of from_json()."""

    def typed(part: Shape) -> object:
        if isinstance(part, str):
            return kinds[part]
        if isinstance(part, list):
            return [typed(part[0])]
        return {name: typed(inner) for name, inner in part.items()}

    return literal(json.dumps(typed(shape)))
