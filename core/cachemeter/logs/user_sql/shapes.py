"""What a query may use, and what it gives back."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import TYPE_CHECKING, Any

from cachemeter.common.errors import InputError, InputTooLargeError
from cachemeter.common.formatting import duration

if TYPE_CHECKING:
    import pandas as pd


_RANGES = (("rows", 1, 10**8), ("seconds", 1, 86_400), ("memory_mib", 64, 10**6))


@dataclass(frozen=True)
class Limits:
    rows: int = 10_000
    seconds: float = 30
    memory_mib: int = 2_048

    def __post_init__(self) -> None:
        for name, least, most in _RANGES:
            value = getattr(self, name)
            if not (isinstance(value, int | float) and least <= value <= most):
                raise InputError(f"`max_{name}` must be a number from {least} to {most:,}.")

    def out_of_rows(self) -> InputError:
        return InputTooLargeError(f"The result has over {self.rows:,} rows. Raise `max_rows`.")

    def out_of_time(self) -> InputError:
        return InputError(f"The query was stopped at the limit of {duration(self.seconds)}.")

    def out_of_memory(self) -> InputError:
        return InputError(
            f"The query needs more than the limit of {self.memory_mib:,} MiB of memory."
        )


@dataclass(frozen=True)
class SqlResult:
    columns: list[str]
    rows: list[tuple[Any, ...]]
    truncated: bool
    """There were more rows than the limit."""
    nested: frozenset[int]
    """The positions of the columns that hold lists or objects, as JSON text."""
    echo: Mapping[str, Any] = field(default_factory=dict)

    def to_dict(self) -> dict[str, Any]:
        def cell(position: int, value: Any) -> object:
            if position in self.nested and value is not None:
                return json.loads(value, parse_constant=lambda _: None, parse_float=_finite)
            if isinstance(value, date):
                return value.isoformat()
            return _finite(value) if isinstance(value, float) else value

        rows = [{name: cell(i, row[i]) for i, name in enumerate(self.columns)} for row in self.rows]
        return {**self.echo, "columns": self.columns, "rows": rows, "truncated": self.truncated}

    def frame(self) -> "pd.DataFrame":
        import pandas as pd

        def column(values: list[Any]) -> object:
            known = [value for value in values if value is not None]
            if known and type(known[0]) is int:
                # A whole number stays whole beside a gap.
                return pd.array(values, "Int64" if max(map(abs, known)) < 2**63 else "Float64")
            return values

        named = enumerate(self.columns)
        return pd.DataFrame({name: column([row[i] for row in self.rows]) for i, name in named})


def _finite(number: str | float) -> float | None:
    return float(number) if math.isfinite(float(number)) else None
