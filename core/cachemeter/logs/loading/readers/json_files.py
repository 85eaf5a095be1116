"""JSON Lines, JSON documents and saved pages."""

from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from cachemeter.common.files import MIB
from cachemeter.logs.formats.base import JSON, TIME, Shape
from cachemeter.logs.loading.cells import Cell, json_pointer, json_structure
from cachemeter.logs.loading.readers.shared import (
    AS_THEY_ARE,
    OWN_LINE,
    Shapes,
    every_line,
)
from cachemeter.logs.loading.values import SQL_TYPES, sql_type
from cachemeter.logs.sql import identifier, literals, select_list, struct

BROKEN = "It is not valid JSON, or is cut off."
# DuckDB would hold up to 32 MiB of a larger file in each thread.
_BUNDLE_BYTES = 6 * MIB
_USUAL_LINE_BYTES = 16 * MIB
_MAX_DOCUMENT_BYTES = 4000 * MIB
_AS_WRITTEN = SQL_TYPES | {TIME: "VARCHAR"}
_AS_TEXT = dict.fromkeys(SQL_TYPES, "VARCHAR") | {JSON: "JSON"}


@dataclass(frozen=True)
class JsonReader:
    by_line: bool
    envelope: str | None = None
    bundled: bool = False
    """The paths are what `bundle` wrote."""

    def declaration(self, shapes: Shapes, page_shapes: Shapes) -> str:
        """What `quick` needs first, since DuckDB would parse the types anew for each file."""
        top: Shapes = {self.envelope: [shapes], **page_shapes} if self.envelope else shapes
        return f"CREATE OR REPLACE TEMP TYPE json_record AS {sql_type(top, _AS_WRITTEN)}"

    def quick(self, paths: Sequence[Path], shapes: Shapes, page_shapes: Shapes) -> str:
        file_id = "file" if self.bundled else "file_index"
        columns = (
            "{top: 'json_record', file: 'INTEGER'}" if self.bundled else "{top: 'json_record'}"
        )
        source = f"""(
            SELECT if(top IS NULL, error('not an object'), {file_id}) AS file_id, top.*
            FROM read_json({literals(paths)},
                columns = {columns}, records = {self.bundled}, {self._settings(paths)},
                format = '{"newline_delimited" if self.by_line else "auto"}')
        )"""
        if self.envelope:
            listed = identifier(self.envelope)
            source = f"""(
                SELECT * EXCLUDE (record)
                    REPLACE (if(record IS NULL, error('not an object'), file_id) AS file_id),
                    record.*
                FROM (
                    SELECT * EXCLUDE ({listed}), unnest({listed}) AS record FROM {source}
                    WHERE {listed} IS NOT NULL OR error('not a page')
                )
            )"""
        values = {name: _with_times(identifier(name), shape) for name, shape in shapes.items()}
        for name, shape in page_shapes.items():
            values[name] = identifier(name) if self.envelope else f"NULL::{sql_type(shape)}"
        return f"SELECT file_id, {select_list(values)} FROM {source}"

    def careful(
        self, paths: Sequence[Path], shapes: Shapes, page_shapes: Shapes
    ) -> tuple[str, list[Cell]]:
        numbered = "line" if self.by_line else "row_number() OVER ()"
        sql = f"""
            SELECT file_id, {numbered} AS line, page, {_parsed("text", shapes)} AS record,
                CASE
                    WHEN blank THEN ''
                    WHEN text IS NULL THEN '{BROKEN}'
                    WHEN NOT regexp_matches(text, '^\\s*[{{]') THEN 'It is not a JSON object.'
                END AS flaw
            FROM ({self._texts(paths, page_shapes)})
        """
        if len(paths) > 1:
            sql = f"SELECT * REPLACE ({OWN_LINE} AS line) FROM ({sql}) ORDER BY file_id, line"
        sql = f"FROM ({sql}) WHERE flaw IS DISTINCT FROM ''"
        page_cells = _json_cells("page", page_shapes) if self.envelope else []
        return sql, [*_json_cells("record", shapes), *page_cells]

    def structure(self, path: Path) -> str:
        """SQL for an object that has every key of the file's records."""
        return f"""
            SELECT json_group_structure(text::JSON) FROM ({self._texts([path], {})})
            WHERE json_type(text) = 'OBJECT'
        """

    def _texts(self, paths: Sequence[Path], page_shapes: Shapes) -> str:
        """Each record's JSON, or NULL where it is broken."""
        if self.by_line:
            texts = every_line(paths)
        else:
            texts = f"""
                SELECT file_index AS file_id, ordinality AS line, json::VARCHAR AS text
                FROM read_json_objects({literals(paths)}, format = 'auto', {self._settings(paths)})
                WITH ORDINALITY
            """
        texts = f"""
            SELECT file_id, line, NOT coalesce(regexp_matches(text, '\\S'), false) AS blank,
                if(json_valid(text), text, NULL) AS text
            FROM ({texts})
        """
        if not self.envelope:
            return f"SELECT *, NULL AS page FROM ({texts})"
        key = json_pointer((self.envelope,))
        return f"""
            SELECT file_id, line, blank, {_parsed("text", page_shapes)} AS page, unnest(if(
                json_type(text, {key}) = 'ARRAY',
                json_extract(json_extract(text, {key}), '$[*]')::VARCHAR[],
                [text]
            )) AS text
            FROM ({texts})
        """

    def _settings(self, paths: Sequence[Path]) -> str:
        # This sizes the buffers. A longer line is left to the careful way.
        largest = max(path.stat().st_size for path in paths) + 1
        size = min(largest, _USUAL_LINE_BYTES if self.by_line else _MAX_DOCUMENT_BYTES)
        return f"maximum_object_size = {max(size, MIB)}, {AS_THEY_ARE}"


def bundle(paths: Sequence[Path], folder: Path) -> list[Path]:
    """Copy files of JSON Lines into a few, with each line in an object that numbers its file."""
    copies: list[Path] = []
    waiting = deque(enumerate(paths))
    while waiting:
        copies.append(folder / str(len(copies)))
        with copies[-1].open("wb") as output:
            while waiting and output.tell() < _BUNDLE_BYTES:
                index, path = waiting.popleft()
                start, end = b'{"top":', b',"file":%d}\n' % index
                lines = path.read_bytes().strip()
                output.writelines((start, lines.replace(b"\n", end + start), end))
    return copies


def copy_before_cut(path: Path, copy: Path) -> int | None:
    """Copy all but an unfinished last line, and give its number, if there is one."""
    lines = 0
    with path.open("rb") as source, copy.open("wb") as output:
        while chunk := source.read(MIB) + source.readline():
            whole, newline, rest = chunk.rpartition(b"\n")
            output.writelines((whole, newline))
            lines += chunk.count(b"\n")
            if rest.strip():
                return None if b"\r" in rest else lines + 1
    return None


def _with_times(value: str, shape: Shape) -> str:
    if shape == TIME:
        return f"coalesce(utc_time({value}), if({value} IS NULL, NULL, error('not plain')))"
    if isinstance(shape, Mapping) and sql_type(shape) != sql_type(shape, _AS_WRITTEN):
        return struct({n: _with_times(f"{value}.{identifier(n)}", s) for n, s in shape.items()})
    return value


def _parsed(text: str, shapes: Shapes) -> str:
    return (
        f"from_json({text}, {json_structure(_lists_as_json(shapes), _AS_TEXT)})"
        if shapes
        else "NULL"
    )


def _lists_as_json(shape: Shape) -> Shape:
    if isinstance(shape, Mapping):
        return {name: _lists_as_json(part) for name, part in shape.items()}
    return JSON if isinstance(shape, list) else shape


def _json_cells(value: str, shapes: Shapes, prefix: str = "") -> list[Cell]:
    cells = []
    for name, shape in shapes.items():
        inner = f"{value}.{identifier(name)}"
        if isinstance(shape, Mapping):
            cells += _json_cells(inner, shape, f"{prefix}{name}.")
        else:
            cells.append(Cell(prefix + name, inner))
    return cells
