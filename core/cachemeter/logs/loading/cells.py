"""Turning a source's cells into a format's declared columns, and naming any that will not go."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field

from cachemeter.logs.formats.base import COUNT, FLAG, JSON, NUMBER, TEXT, TIME, Shape, plain_name
from cachemeter.logs.loading.values import SQL_TYPES, sql_type
from cachemeter.logs.sql import literal, select_list, struct

_MEANINGS = {COUNT: "a number", NUMBER: "a number", FLAG: "true or false", TIME: "a date or time"}
_PLAIN = {
    TIME: "utc_time({0})",
    FLAG: "try_cast({0} AS BOOLEAN)",
    NUMBER: "try_cast({0} AS DOUBLE)",
    # 2.000 may be two thousand.
    COUNT: "if({0} LIKE '%.___', NULL, try_cast({0} AS DOUBLE))",
}
_WRITTEN = {
    TIME: "written_time({0}, day_first)",
    FLAG: "written_flag({0})",
    NUMBER: "written_number({0}, comma)",
    COUNT: "written_number({0}, comma)",
}
# Inside a list, a time stays as it was written.
_LISTED_TYPES = SQL_TYPES | {TIME: "VARCHAR"}


@dataclass(frozen=True)
class Cell:
    name: str
    sql: str
    type: str = "VARCHAR"

    @property
    def text(self) -> str:
        if self.type.endswith("]") or self.type.startswith("MAP"):
            return f"{self.json}::VARCHAR"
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
    parsed: list[tuple[Cell, str]] = field(default_factory=list)
    """Each cell that is parsed from text, with its kind."""

    def columns(self, shapes: Mapping[str, Shape]) -> dict[str, str]:
        return {name: self._value(shape, (name,)) for name, shape in shapes.items()}

    def text_at(self, path: str) -> str:
        return self._value(TEXT, tuple(path.split(".")))

    def parsing(self, source: str) -> str:
        """`source` with what `columns` and `fault` refer to, each worked out only once."""
        if not self.parsed:
            return source
        texts, values = {}, {}
        for index, (cell, kind) in enumerate(self.parsed):
            text, value = f"_text{index}", _PLAIN[kind].format(f"_text{index}")
            texts[text] = f"filled({cell.text})" if self.written else cell.text
            if self.written:
                # With a decimal comma, even 1.234 is not what it seems.
                plain = f"if(comma, NULL, {value})" if kind == NUMBER else value
                value = f"coalesce({plain}, {_WRITTEN[kind].format(text)})"
            values[f"_value{index}"] = value
        return (
            f"(SELECT *, {select_list(values)} FROM (SELECT *, {select_list(texts)} FROM {source}))"
        )

    def fault(self) -> str:
        """SQL for the reason why a row's cells cannot be read, or NULL."""
        cases = [
            f"WHEN _value{index} IS NULL AND _text{index} IS NOT NULL "
            f"THEN {literal(cell.name + ' is “')} || left(_text{index}, 40) "
            f"|| {literal(f'”, which is not {_MEANINGS[kind]}.')}"
            for index, (cell, kind) in enumerate(self.parsed)
        ]
        return f"CASE {' '.join(cases)} END" if cases else "NULL::VARCHAR"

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
        self.parsed.append((cell, shape))
        return f"_value{len(self.parsed) - 1}"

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
        patches = ["'{}'"]
        for cell in self.cells:
            if cell.name.casefold().startswith(f"{name.casefold()}."):
                patch = cell.json
                if cell.type == "VARCHAR":
                    is_nested = f"regexp_matches({cell.sql}, '^[[{{]')"
                    patch = f"coalesce(if({is_nested}, {patch}, NULL), to_json({cell.sql}))"
                for key in reversed(cell.name[len(name) + 1 :].split(".")):
                    patch = f"json_object({literal(key)}, {patch})"
                patches.append(f"if({cell.sql} IS NULL, '{{}}', {patch})")
        merged = f"nullif(json_merge_patch({', '.join(patches)}), '{{}}')"
        return Cell(name, merged, "JSON") if patches[1:] else None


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
