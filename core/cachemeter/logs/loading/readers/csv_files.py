"""Delimited text, with any title above its header and totals below."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from cachemeter.logs.loading.cells import Cell
from cachemeter.logs.loading.readers.shared import (
    AS_THEY_ARE,
    NOT_A_ROW,
    OWN_LINE,
    Shapes,
    ending,
    every_line,
    plainly_converted,
)
from cachemeter.logs.sql import literal, literals, struct

_TOTAL = r"(?i)\s*((grand |sub-?)?totals?|sum|summe|gesamt\w*|totale|totaal)\s*:?\s*"
# "Total for March" is a total only in a row that names nothing else.
_MAY_BE_TOTAL = rf"{_TOTAL}(\s.*)?|.*\stotal\s*"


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
                {AS_THEY_ARE})
            WHERE NOT regexp_full_match(coalesce({", ".join(names)}, 'total'), '{_MAY_BE_TOTAL}')
                OR error('not a row')
        )"""
        cells = [Cell(title, name) for title, name in zip(self.header, names, strict=True)]
        return plainly_converted(source, cells, {**shapes, **page_shapes})

    def careful(
        self, paths: Sequence[Path], shapes: Shapes, page_shapes: Shapes
    ) -> tuple[str, list[Cell]]:
        """Split here, because DuckDB's reader cannot say which line a row came from."""
        mark = re.escape(self.delimiter)
        width = len(self.header)
        sql = f"""
            WITH lines AS (
                SELECT file_id, {OWN_LINE} AS line, coalesce(text, '') AS text,
                    -- A quote in the middle of a cell opens nothing.
                    if(contains(text, '"'), length(regexp_replace(text,
                        '[^{mark}"]"[^{mark}"]|[^"]', '', 'g')) % 2, 0) AS odd
                FROM ({every_line(paths)})
            ), numbered AS (
                SELECT *, (sum(odd) OVER earlier - odd) % 2 = 0 AS starts FROM lines
                WHERE line > {self.header_line}
                WINDOW earlier AS (PARTITION BY file_id ORDER BY line ROWS UNBOUNDED PRECEDING)
            ), grouped AS (
                SELECT *,
                    max(line) FILTER (starts) OVER (PARTITION BY file_id ORDER BY line) AS start
                FROM numbered WHERE odd = 1 OR NOT starts
            ), spans AS (
                SELECT *, sum(odd) OVER (PARTITION BY file_id, start) % 2 = 0 AS closes FROM grouped
            ), joined AS (
                SELECT file_id, line, text, false AS unclosed FROM numbered WHERE odd = 0 AND starts
                UNION ALL
                SELECT file_id, line, text, odd = 1 FROM spans WHERE NOT closes
                UNION ALL
                SELECT file_id, start, string_agg(text, chr(10) ORDER BY line), false
                FROM spans WHERE closes GROUP BY file_id, start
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
                WHEN unclosed THEN 'A quotation mark is never closed.'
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


def _cut_off(paths: Sequence[Path]) -> list[int]:
    return [index for index, path in enumerate(paths) if not ending(path).endswith(b"\n")]
