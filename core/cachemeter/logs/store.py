"""The DuckDB database that holds one load's request table."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import duckdb

from cachemeter.logs.table import COLUMNS
from cachemeter.pricing.book import PriceBook

if TYPE_CHECKING:
    import pandas as pd

Parameters = Mapping[str, object] | None


class LogStore:
    """Each query takes its own cursor, so threads can share a store."""

    def __init__(self, book: PriceBook | None = None) -> None:
        self.book = book or PriceBook()
        self.connection = duckdb.connect(
            config={"autoinstall_known_extensions": False, "autoload_known_extensions": False}
        )
        self.connection.execute("SET GLOBAL TimeZone = 'UTC'")
        columns = ", ".join(f'"{name}" {column.type}' for name, column in COLUMNS.items())
        self.connection.execute(f"CREATE TABLE requests ({columns})")

    def records(self, sql: str, parameters: Parameters = None) -> list[dict[str, Any]]:
        with self.connection.cursor() as cursor:
            cursor.execute(sql, parameters)
            names = [column[0] for column in cursor.description]
            return [dict(zip(names, row, strict=True)) for row in cursor.fetchall()]

    def frame(self, sql: str, parameters: Parameters = None) -> "pd.DataFrame":
        with self.connection.cursor() as cursor:
            return cursor.execute(sql, parameters).df()
