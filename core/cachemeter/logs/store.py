"""The DuckDB database that holds one load's request table, and its private folder."""

import shutil
import tempfile
import weakref
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import duckdb

from cachemeter.common.errors import InputError, quoted
from cachemeter.logs.loading.files import Found
from cachemeter.logs.loading.options import LoadOptions
from cachemeter.logs.loading.report import LoadReport
from cachemeter.logs.sql import definitions, literal
from cachemeter.logs.table import BILLED_TYPES, TYPES
from cachemeter.pricing.book import PriceBook

if TYPE_CHECKING:
    from cachemeter.logs.loading.staging import Origin

Parameters = Mapping[str, object] | None


class LogStore:
    """Each query takes its own cursor, so threads can share a store.

    `requests` is a view once logs are loaded. The folder takes whatever outgrows memory, and
    goes when the store is closed, collected, or the process ends.
    """

    def __init__(self, book: PriceBook | None = None, memory_limit: str | None = None) -> None:
        self.book = book or PriceBook()
        self.report = LoadReport()
        self.found = Found()
        self.options = LoadOptions()
        self.origins: list[Origin] = []
        self.folder = Path(tempfile.mkdtemp(prefix="cachemeter-"))
        self._remove_folder = weakref.finalize(self, shutil.rmtree, self.folder, ignore_errors=True)
        self.connection = duckdb.connect(
            config={
                "autoinstall_known_extensions": False,
                "autoload_known_extensions": False,
                "python_enable_replacements": False,
                "temp_directory": str(self.folder / "spill"),
                # Otherwise each thread holds on to 128 MiB that it has finished with.
                "allocator_flush_threshold": "16MiB",
            }
        )
        if memory_limit:
            self._limit_memory(memory_limit)
        self.connection.execute(f"""
            SET GLOBAL TimeZone = 'UTC';
            CREATE TABLE requests ({definitions(TYPES)});
            CREATE TABLE billed ({definitions(BILLED_TYPES)});
        """)

    @contextmanager
    def cursor(self) -> Iterator[duckdb.DuckDBPyConnection]:
        try:
            with self.connection.cursor() as cursor:
                yield cursor
        except duckdb.OutOfMemoryException:
            raise InputError(
                "There is not enough memory for this view. Narrow the filters, or raise "
                "`memory_limit`."
            ) from None

    def records(self, sql: str, parameters: Parameters = None) -> list[dict[str, Any]]:
        with self.cursor() as cursor:
            rows = cursor.execute(sql, parameters).fetchall()
            names = [column[0] for column in cursor.description]
            return [dict(zip(names, row, strict=True)) for row in rows]

    def close(self) -> None:
        self.connection.close()
        self._remove_folder()

    def _limit_memory(self, size: str) -> None:
        # DuckDB would take a negative size for no limit.
        if "-" not in str(size):
            with suppress(duckdb.Error):
                self.connection.execute(f"SET memory_limit = {literal(size)}")
                return
        self.close()
        raise InputError(f"`memory_limit` takes a size such as 4GB, not {quoted(size)}.")
