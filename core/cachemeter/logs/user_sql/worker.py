"""The process that runs one query. It asks its parent for rows, and ends with an answer."""

import math
import pickle
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from threading import Lock
from typing import Any

import pyarrow as pa

from cachemeter.common.errors import InputError
from cachemeter.common.files import MIB
from cachemeter.logs.user_sql.sandbox import answer
from cachemeter.logs.user_sql.shapes import Limits

# For Python, the libraries, their threads and the result, none of which DuckDB counts.
_HEADROOM_MIB = 768
_pipe_in_use = Lock()


@dataclass(frozen=True)
class _Rows:
    """Gives DuckDB a new stream each time that it scans the table."""

    columns: list[str]

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        stream, schema = _ask("open", self.columns)

        def batches() -> Iterator[pa.RecordBatch]:
            while (batch := _ask("next", stream)) is not None:
                yield batch

        return pa.RecordBatchReader.from_batches(schema, batches()).__arrow_c_stream__()


class _Parent:
    def rows(self, columns: list[str]) -> _Rows:
        return _Rows(columns)

    def empty(self, columns: list[str]) -> list[str]:
        return list(_ask("empty", columns))


def _ask(verb: str, argument: object) -> Any:
    with _pipe_in_use:
        pickle.dump((verb, argument), sys.stdout.buffer)
        sys.stdout.buffer.flush()
        return pickle.load(sys.stdin.buffer)


def _restrict(limits: Limits) -> None:
    if sys.platform == "linux":
        import resource

        caps = {
            resource.RLIMIT_DATA: int(limits.memory_mib + _HEADROOM_MIB) * MIB,
            # Ends a query whose parent has gone, and so cannot stop it.
            resource.RLIMIT_CPU: math.ceil(limits.seconds) * 8,
            resource.RLIMIT_CORE: 0,
        }
        for name, cap in caps.items():
            _, ceiling = resource.getrlimit(name)
            if ceiling == resource.RLIM_INFINITY or cap < ceiling:
                resource.setrlimit(name, (cap, cap))


def main() -> None:
    query, limits = _ask("start", None)
    _restrict(limits)
    outcome: object
    try:
        outcome = answer(query, _Parent(), limits)
    except InputError as error:
        outcome = error
    _ask("finish", outcome)
