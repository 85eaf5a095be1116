"""Running a user's query in a process of its own, which is fed the columns that it reads.

DuckDB's own limits do not hold within one function call: `repeat` takes gigabytes past
`memory_limit`, and `sleep_ms` outlasts `max_execution_time`. A process can be capped and killed,
and it cannot reach the loaded table. Nothing is written to disk.
"""

import os
import pickle
import re
import subprocess
import sys
from contextlib import ExitStack, suppress
from dataclasses import replace
from threading import Event, Timer
from typing import IO, TYPE_CHECKING, Any

from cachemeter.common.errors import InputError, InputTooLargeError
from cachemeter.logs.queries.selection import Selection
from cachemeter.logs.sql import identifier
from cachemeter.logs.table import COLUMNS
from cachemeter.logs.user_sql.shapes import Limits, SqlResult

if TYPE_CHECKING:
    import pandas as pd

MAX_QUERY_CHARACTERS = 100_000
_BATCH_ROWS = 32_768
# Arrow's own allocator would reserve most of the process's allowance of memory.
_LEAN = {"ARROW_DEFAULT_MEMORY_POOL": "system"}
# Arrow works without NumPy, which would double the time that the process takes to start.
_WORKER = """
import sys
sys.modules["numpy"] = None
from cachemeter.logs.user_sql.worker import main
main()
"""


def run_sql(selection: Selection, query: str, limits: Limits | None = None) -> SqlResult:
    """The table `requests` holds the selected rows."""
    limits = limits or Limits()
    if not isinstance(query, str) or re.search("[\0\ud800-\udfff]", query):
        raise InputError("The query is not valid text.")
    if len(query) > MAX_QUERY_CHARACTERS:
        raise InputTooLargeError(f"The query is longer than {MAX_QUERY_CHARACTERS:,} characters.")
    worker = subprocess.Popen(
        [sys.executable, "-P", "-c", _WORKER],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | _LEAN,
    )
    timed_out = Event()

    def stop() -> None:
        timed_out.set()
        worker.kill()

    timer = Timer(limits.seconds, stop)
    outcome = None
    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError), worker:
        assert worker.stdin and worker.stdout
        try:
            outcome = _serve(worker.stdout, worker.stdin, selection, (query, limits), timer)
        finally:
            timer.cancel()
            worker.kill()
    if isinstance(outcome, SqlResult):
        return replace(outcome, echo=selection.echo())
    if timed_out.is_set():
        raise limits.out_of_time()
    raise outcome or InputError("The query stopped without an answer. It may be out of memory.")


def sql_frame(selection: Selection, query: str, limits: Limits) -> "pd.DataFrame":
    """The whole result or an error, since a DataFrame cannot show that it was cut short."""
    result = run_sql(selection, query, limits)
    if result.truncated:
        raise limits.out_of_rows()
    return result.frame()


def column_list() -> SqlResult:
    rows = [(name, column.type, column.meaning) for name, column in COLUMNS.items()]
    return SqlResult(["column", "type", "meaning"], rows, False, frozenset())


def _serve(
    asked: IO[bytes], told: IO[bytes], selection: Selection, job: object, timer: Timer
) -> SqlResult | InputError:
    streams: list[Any] = []
    with ExitStack() as cursors:
        while True:
            match pickle.load(asked):
                case "start", _:
                    timer.start()
                    reply = job
                case "empty", columns:
                    reply = selection.profile.missing(
                        *(name for name in columns if name in COLUMNS)
                    )
                case "open", columns:
                    names = ", ".join(map(identifier, columns))
                    cursor = cursors.enter_context(selection.store.cursor())
                    sql = f"SELECT {names} FROM requests WHERE {selection.where}"
                    rows = cursor.sql(sql, params=selection.parameters or None)
                    streams.append(rows.to_arrow_reader(_BATCH_ROWS))
                    reply = len(streams) - 1, streams[-1].schema
                case "next", stream:
                    reply = next(streams[stream], None)
                case _, SqlResult() | InputError() as outcome:
                    return outcome
            pickle.dump(reply, told, protocol=5)
            told.flush()
