"""Running a load's queries so that they report progress and can be interrupted."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import Any

import duckdb

from cachemeter.common.errors import InputError
from cachemeter.logs.store import LogStore, Parameters

# Takes the share that is done, from 0 to 1, and what is being done.
Progress = Callable[[float, str], None]

_POLL_SECONDS = 0.1


class OutOfRoomError(InputError):
    code = "out_of_room"


class Runner:
    """Queries run on a second thread, which leaves the caller's free for signals and display."""

    def __init__(
        self, cursor: duckdb.DuckDBPyConnection, pool: ThreadPoolExecutor, progress: Progress | None
    ) -> None:
        self.cursor = cursor
        self._pool = pool
        self._progress = progress
        self._idle_work: list[Callable[[], object]] = []
        self._label = ""
        self._done = self._step_start = self._step_end = 0.0

    def step(self, label: str, until: float) -> None:
        """Start the part of the work that ends when the share `until` is done."""
        self._label, self._step_start, self._step_end = label, self._step_end, until
        self._show(0)

    def meanwhile(self, work: Callable[[], object]) -> None:
        """Do `work`, such as a slow import, while waiting for the next long query."""
        self._idle_work.append(work)

    def run(self, sql: str) -> None:
        self.rows(sql)

    def rows(self, sql: str, parameters: Parameters = None) -> list[tuple[Any, ...]]:
        running = self._pool.submit(lambda: self.cursor.execute(sql, parameters).fetchall())
        try:
            while wait([running], _POLL_SECONDS).not_done:
                self._show(self.cursor.query_progress() / 100)
                while self._idle_work:
                    self._idle_work.pop()()
        finally:
            while not running.done():
                self.cursor.interrupt()
                wait([running], _POLL_SECONDS)
        try:
            return running.result()
        except duckdb.Error as error:
            _raise_if_out_of_room(error)
            raise

    def value(self, sql: str) -> Any:
        return self.rows(sql)[0][0]

    def types(self, sql: str) -> dict[str, str]:
        """The columns that a query gives."""
        return {name: kind for name, kind, *_ in self.rows(f"DESCRIBE {sql}")}

    def _show(self, share: float) -> None:
        if self._progress:
            span = self._step_end - self._step_start
            self._done = max(self._done, self._step_start + span * min(max(share, 0), 1))
            self._progress(self._done, self._label)


@contextmanager
def running(store: LogStore, progress: Progress | None = None) -> Iterator[Runner]:
    with store.connection.cursor() as cursor, ThreadPoolExecutor(1) as pool:
        if progress:
            cursor.execute(
                "SET enable_progress_bar = true; SET enable_progress_bar_print = false; "
                "SET progress_bar_time = 0"
            )
        yield Runner(cursor, pool, progress)


def _raise_if_out_of_room(error: duckdb.Error) -> None:
    full = ("No space left", "File too large", "quota exceeded", "max_temp_directory_size")
    is_io = isinstance(error, duckdb.IOException | duckdb.OutOfMemoryException)
    if is_io and any(sign in str(error) for sign in full):
        raise OutOfRoomError(
            "The disk is full. Free some space, or set TMPDIR to a folder on a larger disk."
        ) from None
    if isinstance(error, duckdb.OutOfMemoryException):
        raise OutOfRoomError(
            "There is not enough memory for these logs. Raise `memory_limit`, or load fewer files."
        ) from None
