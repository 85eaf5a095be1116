"""Parquet, whose cells already have types."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from cachemeter.logs.loading.cells import Cell
from cachemeter.logs.loading.readers.shared import (
    Shapes,
    plainly_converted,
)
from cachemeter.logs.sql import literals


@dataclass(frozen=True)
class ParquetReader:
    cells: tuple[Cell, ...]

    def quick(self, paths: Sequence[Path], shapes: Shapes, page_shapes: Shapes) -> str:
        source = f"(SELECT file_index AS file_id, record FROM {_parquet(paths)} AS record)"
        return plainly_converted(source, list(self.cells), {**shapes, **page_shapes})

    def careful(
        self, paths: Sequence[Path], shapes: Shapes, page_shapes: Shapes
    ) -> tuple[str, list[Cell]]:
        sql = f"""
            SELECT file_index AS file_id, file_row_number + 1 AS line, record, NULL::VARCHAR AS flaw
            FROM {_parquet(paths)} AS record
        """
        return sql, list(self.cells)


def _parquet(paths: Sequence[Path]) -> str:
    return f"read_parquet({literals(paths)}, hive_partitioning = false)"
