"""Whose spend changed: the key, user, model or tag that holds most of a rise or a fall."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from cachemeter.common.formatting import signed
from cachemeter.logs.queries.dimensions import (
    LONGEST_SHOWN_TAG,
    TAG_PREFIX,
    Dimension,
    Member,
    find_dimensions,
    parameters_of,
)
from cachemeter.logs.queries.selection import Selection
from cachemeter.logs.queries.window import Window

OWNERS = ("key", "user", "model", "project", "client")
_MOST_MOVERS = 2
# A group that is most of the traffic anyway explains nothing.
_LEAST_SHARE_GAINED = 0.1


@dataclass(frozen=True)
class Mover:
    dimension: Dimension
    member: Member
    change: float
    currency: str

    def describe(self) -> str:
        name = self.dimension.name.removeprefix(TAG_PREFIX)
        return f"{name} {self.member.label} ({signed(self.change, self.currency)})"

    def to_dict(self) -> dict[str, Any]:
        group = {"group": self.member.value, "label": self.member.label}
        return {"by": self.dimension.name, **group, "change": {self.currency: self.change}}


def find_movers(
    selection: Selection,
    earlier: Sequence[Window],
    later: Window,
    currency: str,
    by: Sequence[str] = OWNERS,
) -> list[Mover]:
    """Each holds half of the change from the earlier periods' mean, or more, so they overlap."""
    dimensions = [each for each in find_dimensions(by, "by") if selection.profile.has(each.column)]
    if not dimensions:
        return []
    is_later, parameters = later.condition(selection.profile.extent, "later")
    parameters |= parameters_of(dimensions)
    selection = selection.during_any([*earlier, later])
    cost = selection.costs[currency]
    names = [f"group_{index}" for index in range(len(dimensions))]
    values = ", ".join(f"{d.sql} AS {name}" for d, name in zip(dimensions, names, strict=True))
    left_out = ", ".join(f"grouping({name})" for name in names)
    rows = selection.records(
        f"""
        WITH sums AS (
            SELECT list_position([{left_out}], 0) - 1 AS which,
                   coalesce({", ".join(names)}) AS value,
                   coalesce(sum(if(is_later, NULL, amount)), 0) / {len(earlier)} AS before,
                   coalesce(sum(if(is_later, amount, NULL)), 0) - before AS change,
                   [count(*), sum(row_id)] AS fingerprint
            FROM (
                SELECT {values}, {is_later} AS is_later, {cost} AS amount, row_id
                FROM requests WHERE {selection.where}
            )
            GROUP BY GROUPING SETS ({", ".join(names)})
        )
        SELECT which, value, change, fingerprint,
               change / nullif(sum(change) OVER (PARTITION BY which), 0) AS share,
               coalesce(before / nullif(sum(before) OVER (PARTITION BY which), 0), 0) AS usual_share
        FROM sums
        QUALIFY value IS NOT NULL AND share BETWEEN 0.5 AND 2
            AND count(*) OVER (PARTITION BY which) > 1
            AND least(share, 1) - usual_share >= {_LEAST_SHARE_GAINED}
        ORDER BY which, share DESC, value
        """,
        parameters,
    )
    # A key and its project may be the very same rows, which are named once.
    movers: dict[tuple[int, ...], Mover] = {}
    for row in rows:
        dimension = dimensions[row["which"]]
        is_shown = dimension.column != "metadata" or len(row["value"]) <= LONGEST_SHOWN_TAG
        if is_shown and all(mover.dimension != dimension for mover in movers.values()):
            member = dimension.member(row["value"], selection.profile)
            mover = Mover(dimension, member, row["change"], currency)
            movers.setdefault(tuple(row["fingerprint"]), mover)
    return list(movers.values())[:_MOST_MOVERS]


def describe_movers(movers: Sequence[Mover]) -> str:
    if not movers:
        return ""
    direction = "rise" if movers[0].change > 0 else "fall"
    return f"Most of the {direction} is in {' and '.join(mover.describe() for mover in movers)}."
