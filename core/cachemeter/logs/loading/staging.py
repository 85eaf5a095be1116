"""Running a format's mapping over its files, into one staged table for each batch."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from cachemeter.common.errors import InputError
from cachemeter.common.files import MIB
from cachemeter.logs.formats.base import Format, Shape
from cachemeter.logs.loading.cells import Conversion
from cachemeter.logs.loading.conventions import AmbiguousError, settle_conventions
from cachemeter.logs.loading.encodings import as_utf8
from cachemeter.logs.loading.files import LogFile
from cachemeter.logs.loading.options import LoadOptions
from cachemeter.logs.loading.outputs import rejection_of, typed
from cachemeter.logs.loading.readers import CsvReader, JsonReader, Reader
from cachemeter.logs.loading.readers.json_files import BROKEN, bundle, copy_before_cut
from cachemeter.logs.loading.readers.shared import ending
from cachemeter.logs.loading.report import SkippedFile
from cachemeter.logs.loading.runner import OutOfRoomError, Runner
from cachemeter.logs.loading.samples import unreadable
from cachemeter.logs.loading.values import PLAIN_MACROS, WRITTEN_MACROS
from cachemeter.logs.sql import select_list

# What DuckDB raises for what a file holds, as against a mistake in a query.
_BAD_DATA = (duckdb.InvalidInputException, duckdb.DataError, duckdb.IOException)
_JSON_LINES = JsonReader(by_line=True)
_RETRIED_PARTS = 12
_FEW_FILES = 50
_SMALL_FILE_BYTES = MIB // 2
_LARGE_BATCH_BYTES = 64 * MIB


@dataclass(frozen=True)
class Origin:
    """One file, and how it is read."""

    file: LogFile
    reader: Reader
    format: Format
    first_row_id: int | None = None
    """Where the file's rows are numbered in their order."""


@dataclass(frozen=True)
class Stage:
    table: str
    format: Format
    columns: tuple[str, ...]
    rows: int
    file_ids: range
    in_order: bool
    dropped: set[str] = field(default_factory=set)
    """Those of `columns` that proved empty, or are no longer needed."""


@dataclass
class Stager:
    """Fills `stages`, and the table `left_out` with the rows that never reach a mapping."""

    runner: Runner
    options: LoadOptions
    folder: Path
    unwanted: tuple[str, ...] = ()
    """Columns that are neither read nor stored."""
    database: str = "memory"
    origins: list[Origin] = field(default_factory=list)
    """Indexed by `file_id`."""
    stages: list[Stage] = field(default_factory=list)
    skipped: list[SkippedFile] = field(default_factory=list)
    _knows_written_forms: bool = False

    def __post_init__(self) -> None:
        self.runner.run(PLAIN_MACROS)
        self.runner.run("CREATE TEMP TABLE left_out (file_id INTEGER, line BIGINT, flaw VARCHAR)")

    def add(self, batch: list[Origin]) -> None:
        """Read files that share a reader and a format, with as few queries as they allow."""
        staged_before = len(self.origins)
        plain = [origin for origin in batch if _looks_plain(origin)]
        small = [origin for origin in plain if _is_small(origin)]
        if len(small) <= _FEW_FILES:
            self._add_plain(plain)
        else:
            # DuckDB takes longer to set up the reading of a small file than we take to copy it.
            with TemporaryDirectory(dir=self.folder) as folder:
                paths = [origin.file.path for origin in small]
                bundled = cache(lambda: bundle(paths, Path(folder)))
                self.runner.meanwhile(bundled)
                self._add_plain([origin for origin in plain if not _is_small(origin)])
                self._add_plain(small, bundled(), JsonReader(by_line=True, bundled=True))
        done = {origin.file.path for origin in self.origins[staged_before:]}
        rest = [origin for origin in batch if origin.file.path not in done]
        if rest := [origin for origin in rest if not self._add_without_last_line(origin)]:
            self._add_carefully(rest)

    def _add_plain(
        self, batch: list[Origin], copies: Sequence[Path] = (), reader: Reader | None = None
    ) -> None:
        if batch and not self._add_quickly(batch, copies, reader) and len(batch) > 1:
            # One odd file among thousands should slow down only its neighbours.
            size = -(-len(batch) // _RETRIED_PARTS)
            for start in range(0, len(batch), size):
                self._add_quickly(batch[start : start + size])

    def _add_without_last_line(self, origin: Origin) -> bool:
        """A large log that is merely cut off need not take three times as long."""
        is_large = origin.file.size_bytes >= _LARGE_BATCH_BYTES
        if origin.reader != _JSON_LINES or not is_large or _looks_plain(origin):
            return False
        with TemporaryDirectory(dir=self.folder) as folder:
            copy = Path(folder, "whole")
            last_line = copy_before_cut(origin.file.path, copy)
            if not (last_line and self._add_quickly([origin], [copy])):
                return False
        file_id = len(self.origins) - 1
        self.runner.run(f"INSERT INTO left_out VALUES ({file_id}, {last_line}, '{BROKEN}')")
        return True

    def _add_quickly(
        self, batch: list[Origin], copies: Sequence[Path] = (), reader: Reader | None = None
    ) -> bool:
        reader, log_format = reader or batch[0].reader, batch[0].format
        paths = copies or [origin.file.path for origin in batch]
        if isinstance(reader, JsonReader):
            self.runner.run(reader.declaration(log_format.columns, log_format.envelope_columns))
        records = reader.quick(paths, log_format.columns, log_format.envelope_columns)
        line = "NULL::BIGINT"
        with suppress(*_BAD_DATA):
            if log_format.ordered:
                # Numbering while reading would take one thread.
                self.runner.run(f"CREATE OR REPLACE TEMP TABLE cells AS {records}")
                records, line = "FROM cells", "rowid + 1"
            else:
                records = f"FROM ({records})"
            own_id = f"(file_id + {len(self.origins)})::INTEGER"
            numbered = f"SELECT * REPLACE ({own_id} AS file_id), {line} AS line {records}"
            self._stage(batch, numbered, with_rejections=False)
            return True
        return False

    def _add_carefully(self, batch: list[Origin]) -> None:
        try:
            records = self.read_carefully(batch, batch[0].format.columns)
            self._stage(batch, records, with_rejections=True)
            self.runner.run("""
                INSERT INTO left_out
                SELECT file_id, line, _flaw FROM parsed WHERE _flaw IS NOT NULL;
                DROP TABLE parsed
            """)
        except (AmbiguousError, OutOfRoomError):
            raise
        except (*_BAD_DATA, InputError) as error:
            if len(batch) == 1:
                file, reader = batch[0].file, batch[0].reader
                reason = str(error) if isinstance(error, InputError) else unreadable(file, reader)
                self.skipped.append(SkippedFile(file.name, reason))
                return
            self.add(batch[: len(batch) // 2])
            self.add(batch[len(batch) // 2 :])

    def read_carefully(self, batch: list[Origin], shapes: Mapping[str, Shape]) -> str:
        """Make the table `parsed`, and give the SQL for its sound records."""
        reader, page_shapes = batch[0].reader, batch[0].format.envelope_columns
        files = [origin.file for origin in batch]
        paths = [
            file.path if file.is_parquet else as_utf8(file.path, self.folder, file.name, whole=True)
            for file in files
        ]
        source, cells = reader.careful(paths, shapes, page_shapes)
        first_id = len(self.origins)
        self.runner.run(f"""
            CREATE OR REPLACE TEMP TABLE cells AS
            SELECT * REPLACE ((file_id + {first_id})::INTEGER AS file_id) FROM ({source})
        """)
        if not self._knows_written_forms:
            self.runner.run(WRITTEN_MACROS)
            self._knows_written_forms = True
        conversion = Conversion(cells, written=True)
        values = conversion.columns({**shapes, **page_shapes})
        names = dict(enumerate((file.name for file in files), start=first_id))
        semicolons = isinstance(reader, CsvReader) and reader.delimiter == ";"
        conventions = settle_conventions(
            self.runner, conversion, names, self.options, expect_dots=not semicolons
        )
        self.runner.run(f"""
            CREATE OR REPLACE TEMP TABLE parsed AS
            SELECT file_id, line, {select_list(values)},
                coalesce(flaw, {conversion.fault()}) AS _flaw
            FROM {conversion.parsing(f"(SELECT *, {conventions} FROM cells)")};
            DROP TABLE cells
        """)
        return "SELECT * EXCLUDE (_flaw) FROM parsed WHERE _flaw IS NULL"

    def _stage(self, batch: list[Origin], records: str, *, with_rejections: bool) -> None:
        log_format = batch[0].format
        sql = (with_rejections and log_format.careful_sql) or log_format.sql
        mapped = f"WITH records AS ({records}) FROM ({sql})"
        given = [name for name in self.runner.types(mapped) if name not in ("file_id", "line")]
        values = {name: typed(name) for name in given if name not in ("rejection", *self.unwanted)}
        rejection = rejection_of(given)
        if with_rejections:
            values |= {"file_id": "file_id", "line": "line", "rejection": rejection}
        else:
            # A rejection must name its line, which only the careful way knows.
            values["file_id"] = f"if({rejection} IS NULL, file_id, error('rejected'))"
        table = f"{self.database}.stage_{len(self.stages)}"
        # Rows with a time and an id need no other order, and keeping one takes a third longer.
        in_order = (
            with_rejections
            or log_format.ordered
            or not {"timestamp", "request_id"}.issubset(given)
            or sum(origin.file.size_bytes for origin in batch) < _LARGE_BATCH_BYTES
        )
        self.runner.run(f"SET preserve_insertion_order = {in_order}")
        try:
            rows = self.runner.value(
                f"CREATE TABLE {table} AS SELECT {select_list(values)} FROM ({mapped}) AS mapped"
            )
        finally:
            self.runner.run("RESET preserve_insertion_order; DROP TABLE IF EXISTS cells")
        file_ids = range(len(self.origins), len(self.origins) + len(batch))
        self.stages.append(Stage(table, log_format, tuple(values), rows, file_ids, in_order))
        self.origins += batch


def _is_small(origin: Origin) -> bool:
    return origin.reader == _JSON_LINES and origin.file.size_bytes < _SMALL_FILE_BYTES


def _looks_plain(origin: Origin) -> bool:
    reader = origin.reader
    if isinstance(reader, CsvReader):
        return reader.header_line == 1 and reader.delimiter != ";"
    if isinstance(reader, JsonReader) and reader.by_line:
        return ending(origin.file.path).rstrip().endswith(b"}")
    return True
