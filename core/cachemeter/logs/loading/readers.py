"""The SQL that reads each container, in two ways.

The quick way is parallel, and fails at the first value that a program would not write. The
careful way gives `cells`: every row as text, with its `file_id`, `line` and any `flaw`.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from cachemeter.common.files import MIB
from cachemeter.logs.formats.base import JSON, TIME, Shape
from cachemeter.logs.loading.cells import Cell, Conversion, json_pointer, json_structure
from cachemeter.logs.loading.values import SQL_TYPES, sql_type
from cachemeter.logs.sql import identifier, literal, literals, select_list, struct

Shapes = Mapping[str, Shape]
# The flaw of a title, a total or a repeated header.
NOT_A_ROW = "-"
MAX_LINE_BYTES = 64 * MIB
_MAX_DOCUMENT_BYTES = 4000 * MIB
_TOTAL = r"(?i)\s*((grand |sub-?)?totals?|sum|summe|gesamt\w*|totale|totaal)\s*:?\s*"
# "Total for March" is a total only in a row that names nothing else.
_MAY_BE_TOTAL = rf"{_TOTAL}(\s.*)?|.*\stotal\s*"
_OWN_LINE = "line - min(line) OVER (PARTITION BY file_id) + 1"
_AS_WRITTEN = SQL_TYPES | {TIME: "VARCHAR"}
_AS_TEXT = dict.fromkeys(SQL_TYPES, "VARCHAR") | {JSON: "JSON"}


@dataclass(frozen=True)
class JsonReader:
    by_line: bool
    envelope: str | None = None

    def quick(self, paths: Sequence[Path], shapes: Shapes, page_shapes: Shapes) -> str:
        top: Shapes = {self.envelope: [shapes], **page_shapes} if self.envelope else shapes
        types = struct({name: literal(sql_type(part, _AS_WRITTEN)) for name, part in top.items()})
        source = f"""(
            SELECT file_index AS file_id, * FROM read_json({literals(paths)}, columns = {types},
                format = '{"newline_delimited" if self.by_line else "auto"}', records = true,
                {self._settings(paths)})
        )"""
        if self.envelope:
            listed = identifier(self.envelope)
            source = f"""(
                SELECT * EXCLUDE (record), record.* FROM (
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
                    WHEN text IS NULL THEN 'It is not valid JSON, or is cut off.'
                    WHEN NOT regexp_matches(text, '^\\s*[{{]') THEN 'It is not a JSON object.'
                END AS flaw
            FROM ({self._texts(paths, page_shapes)})
        """
        if len(paths) > 1:
            sql = f"SELECT * REPLACE ({_OWN_LINE} AS line) FROM ({sql}) ORDER BY file_id, line"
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
            texts = _lines(paths)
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
        largest = 0 if self.by_line else max(path.stat().st_size for path in paths) + 1
        size = min(max(largest, 16 * MIB), _MAX_DOCUMENT_BYTES)
        return f"maximum_object_size = {size}, compression = 'none', hive_partitioning = false"


@dataclass(frozen=True)
class CsvReader:
    delimiter: str
    header_line: int
    header: tuple[str, ...]

    def quick(self, paths: Sequence[Path], shapes: Shapes, page_shapes: Shapes) -> str:
        names = [f"c{index}" for index in range(len(self.header))]
        source = f"""(
            SELECT file_index AS file_id, * FROM read_csv({literals(paths)},
                columns = {struct(dict.fromkeys(names, "'VARCHAR'"))}, auto_detect = false,
                delim = {literal(self.delimiter)}, quote = '"', escape = '"', header = true,
                compression = 'none', hive_partitioning = false)
            WHERE NOT regexp_full_match(coalesce({", ".join(names)}, 'total'), '{_MAY_BE_TOTAL}')
                OR error('not a row')
        )"""
        cells = [Cell(title, name) for title, name in zip(self.header, names, strict=True)]
        return _plainly_converted(source, cells, {**shapes, **page_shapes})

    def careful(
        self, paths: Sequence[Path], shapes: Shapes, page_shapes: Shapes
    ) -> tuple[str, list[Cell]]:
        """Split here, because DuckDB's reader cannot say which line a row came from."""
        mark = re.escape(self.delimiter)
        width = len(self.header)
        sql = f"""
            WITH lines AS (
                SELECT file_id, {_OWN_LINE} AS line, coalesce(text, '') AS text,
                    -- A quote in the middle of a cell opens nothing.
                    if(contains(text, '"'), length(regexp_replace(text,
                        '[^{mark}"]"[^{mark}"]|[^"]', '', 'g')) % 2, 0) AS odd
                FROM ({_lines(paths)})
            ), numbered AS (
                SELECT *, (sum(odd) OVER earlier - odd) % 2 = 0 AS starts FROM lines
                WHERE line > {self.header_line}
                WINDOW earlier AS (PARTITION BY file_id ORDER BY line ROWS UNBOUNDED PRECEDING)
            ), grouped AS (
                SELECT *,
                    max(line) FILTER (starts) OVER (PARTITION BY file_id ORDER BY line) AS start
                FROM numbered WHERE odd = 1 OR NOT starts
            ), joined AS (
                SELECT file_id, line, text, false AS unclosed FROM numbered WHERE odd = 0 AND starts
                UNION ALL
                SELECT file_id, start, string_agg(text, chr(10) ORDER BY line), sum(odd) % 2
                FROM grouped GROUP BY ALL
            ), split AS (
                SELECT *, list_filter(c, lambda cell: trim(cell) <> '') AS used FROM (
                    SELECT file_id, line, unclosed, CASE
                        WHEN NOT contains(text, '"') THEN split(text, {literal(self.delimiter)})
                        ELSE list_transform(
                            regexp_extract_all(text || {literal(self.delimiter)},
                                '( *"(?:[^"]|"")*" *|[^{mark}]*){mark}', 1),
                            lambda cell: if(trim(cell) LIKE '"%"',
                                replace(trim(cell)[2:-2], '""', '"'), cell))
                    END AS c FROM joined
                )
            )
            SELECT file_id, line, c, CASE
                WHEN unclosed THEN 'A quotation mark is never closed, so nothing after it is read.'
                WHEN regexp_full_match(used[1], '{_TOTAL}') THEN '{NOT_A_ROW}'
                WHEN len(used) < {width} AND regexp_full_match(used[1], '{_MAY_BE_TOTAL}')
                    AND NOT regexp_matches(array_to_string(used[2:], ''), '\\pL') THEN '{NOT_A_ROW}'
                WHEN c[:{width}] = {literals(self.header)} THEN '{NOT_A_ROW}'
                WHEN len(used) = 1 AND {width} > 1 AND regexp_matches(c[1], '^\\W*\\pL.* ')
                    THEN '{NOT_A_ROW}'
                WHEN trim(array_to_string(c[{width + 1}:], '')) <> ''
                    THEN 'It has ' || len(c) || ' cells, but the header has {width}.'
                WHEN len(c) < {len(self._named_columns)} AND file_id IN {_cut_off(paths)}
                    AND line = max(line) OVER (PARTITION BY file_id) THEN 'It is cut off.'
            END AS flaw
            FROM split WHERE len(used) > 0 ORDER BY file_id, line
        """
        return sql, [Cell(title, f"c[{n}]") for n, title in enumerate(self.header, start=1)]

    @property
    def _named_columns(self) -> list[str]:
        return [title for title in self.header if title]


@dataclass(frozen=True)
class ParquetReader:
    cells: tuple[Cell, ...]

    def quick(self, paths: Sequence[Path], shapes: Shapes, page_shapes: Shapes) -> str:
        source = f"(SELECT file_index AS file_id, record FROM {_parquet(paths)} AS record)"
        return _plainly_converted(source, list(self.cells), {**shapes, **page_shapes})

    def careful(
        self, paths: Sequence[Path], shapes: Shapes, page_shapes: Shapes
    ) -> tuple[str, list[Cell]]:
        sql = f"""
            SELECT file_index AS file_id, file_row_number + 1 AS line, record, NULL::VARCHAR AS flaw
            FROM {_parquet(paths)} AS record
        """
        return sql, list(self.cells)


Reader = JsonReader | CsvReader | ParquetReader


def _parquet(paths: Sequence[Path]) -> str:
    return f"read_parquet({literals(paths)}, hive_partitioning = false)"


def _lines(paths: Sequence[Path]) -> str:
    """Every line, blank ones too, numbered across the files."""
    return f"""
        SELECT file_index AS file_id, ordinality AS line, text
        FROM read_csv({literals(paths)}, columns = {{text: 'VARCHAR'}}, auto_detect = false,
            header = false, delim = chr(1) || chr(2), quote = '', escape = '', strict_mode = false,
            max_line_size = {_longest_line(paths)}, compression = 'none', hive_partitioning = false)
        WITH ORDINALITY
    """


def _longest_line(paths: Sequence[Path]) -> int:
    """DuckDB sizes its buffers by this, so small files get a small bound."""
    return min(max(path.stat().st_size for path in paths) + 1024, MAX_LINE_BYTES)


def _cut_off(paths: Sequence[Path]) -> list[int]:
    return [index for index, path in enumerate(paths) if not ending(path).endswith(b"\n")]


def ending(path: Path) -> bytes:
    with path.open("rb") as file:
        file.seek(max(0, file.seek(0, 2) - 64))
        return file.read()


def _plainly_converted(source: str, cells: list[Cell], shapes: Shapes) -> str:
    conversion = Conversion(cells, written=False)
    values = select_list(conversion.columns(shapes))
    return f"""
        SELECT * EXCLUDE (_file, _fault), if(_fault IS NULL, _file, error('not plain')) AS file_id
        FROM (SELECT file_id AS _file, {values}, {conversion.fault()} AS _fault
            FROM {conversion.parsing(source)})
    """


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
