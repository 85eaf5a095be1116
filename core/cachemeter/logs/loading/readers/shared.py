"""What the readers have in common."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from cachemeter.common.files import MIB
from cachemeter.logs.formats.base import Shape
from cachemeter.logs.loading.cells import Cell, Conversion
from cachemeter.logs.sql import literals, select_list

Shapes = Mapping[str, Shape]
# The flaw of a title, a total or a repeated header.
NOT_A_ROW = "-"
# Nothing is to be guessed from a file's name or folder.
AS_THEY_ARE = "compression = 'none', hive_partitioning = false"
MAX_LINE_BYTES = 64 * MIB
OWN_LINE = "line - min(line) OVER (PARTITION BY file_id) + 1"


def every_line(paths: Sequence[Path]) -> str:
    """Every line, blank ones too, numbered across the files."""
    return f"""
        SELECT file_index AS file_id, ordinality AS line, text
        FROM read_csv({literals(paths)}, columns = {{text: 'VARCHAR'}}, auto_detect = false,
            header = false, delim = chr(1) || chr(2), quote = '', escape = '', strict_mode = false,
            max_line_size = {_longest_line(paths)}, {AS_THEY_ARE})
        WITH ORDINALITY
    """


def _longest_line(paths: Sequence[Path]) -> int:
    """DuckDB sizes its buffers by this, so small files get a small bound."""
    return min(max(path.stat().st_size for path in paths) + 1024, MAX_LINE_BYTES)


def ending(path: Path) -> bytes:
    with path.open("rb") as file:
        file.seek(max(0, file.seek(0, 2) - 64))
        return file.read()


def plainly_converted(source: str, cells: list[Cell], shapes: Shapes) -> str:
    conversion = Conversion(cells, written=False)
    values = select_list(conversion.columns(shapes))
    return f"""
        SELECT * EXCLUDE (_file, _fault), if(_fault IS NULL, _file, error('not plain')) AS file_id
        FROM (SELECT file_id AS _file, {values}, {conversion.fault()} AS _fault
            FROM {conversion.parsing(source)})
    """
