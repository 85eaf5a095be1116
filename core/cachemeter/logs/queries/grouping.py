"""Splitting a metric by dimensions, with the smaller groups folded into one."""

from dataclasses import dataclass
from typing import NamedTuple

from cachemeter.logs.queries.dimensions import Dimension
from cachemeter.logs.queries.filters import Value
from cachemeter.logs.queries.selection import Selection

OTHER = "All others"


class Member(NamedTuple):
    """One group of one dimension."""

    value: Value
    label: str
    is_other: bool = False


@dataclass(frozen=True)
class Grouping:
    dimension: Dimension
    name: str
    kept: tuple[Value, ...] | None = None
    """The top groups, largest first, where there are others besides."""

    @property
    def sql(self) -> str:
        if self.kept is None:
            return self.dimension.sql
        return f"list_position(${self.name}, {self.dimension.sql})"

    @property
    def parameters(self) -> dict[str, object]:
        return {self.name: self.kept, **dict(self.dimension.parameters)}

    def member(self, result: Value, selection: Selection) -> Member:
        if self.kept is not None:
            if result is None:
                return Member(None, OTHER, is_other=True)
            result = self.kept[int(result) - 1]
        value = self.dimension.value(result)
        return Member(value, self.dimension.describe(value, selection.profile))


def keep_top(
    selection: Selection, grouping: Grouping, top: int, size: str, parameters: dict[str, object]
) -> Grouping:
    """`size` is the aggregate that ranks the groups."""
    rows = selection.records(
        f"""
        SELECT {grouping.sql} AS value FROM requests WHERE {selection.where}
        GROUP BY 1 ORDER BY {size} DESC, count(*) DESC, value LIMIT {top + 1}
        """,
        grouping.parameters | parameters,
    )
    if len(rows) <= top:
        return grouping
    return Grouping(grouping.dimension, grouping.name, tuple(row["value"] for row in rows[:top]))


def commonest(selection: Selection, dimension: Dimension, most: int) -> list[Value]:
    """The values that a filter can offer."""
    rows = selection.records(
        f"""
        SELECT {dimension.sql} AS value FROM requests WHERE {selection.where} AND value IS NOT NULL
        GROUP BY 1 ORDER BY count(*) DESC, value LIMIT {most}
        """,
        dict(dimension.parameters),
    )
    return [dimension.value(row["value"]) for row in rows]
