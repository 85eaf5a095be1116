"""A table as people read it: on a terminal, on the page and in a report."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import TYPE_CHECKING, Any, NamedTuple

from cachemeter.common.formatting import UNKNOWN

if TYPE_CHECKING:
    import pandas as pd

Show = Callable[[Any], str]


class Column(NamedTuple):
    header: str
    values: Sequence[Any]
    show: Show | None = None
    """None for text."""


@dataclass(frozen=True)
class Table:
    """Figures stay numbers until they are shown, so that they sort and download as numbers."""

    columns: list[Column]
    blank: str = UNKNOWN
    """What None means here."""

    @property
    def headers(self) -> list[str]:
        return [column.header for column in self.columns]

    @property
    def rows(self) -> list[tuple[str, ...]]:
        return list(zip(*map(self._shown, self.columns), strict=True))

    @property
    def text_columns(self) -> int:
        """How many come before the figures."""
        return len(list(takewhile(lambda column: column.show is None, self.columns)))

    def frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(
            {column.header: pd.array(list(column.values)) for column in self.columns}
        )

    def _shown(self, column: Column) -> list[str]:
        show = column.show or str
        return [self.blank if value is None else show(value) for value in column.values]
