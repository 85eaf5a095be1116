"""The one query behind every chart: a metric, grouped by time and by dimensions."""

from collections.abc import Sequence
from datetime import datetime
from functools import cache
from typing import NamedTuple

from cachemeter.common.errors import InputError, quoted
from cachemeter.logs.queries.dimensions import Dimension
from cachemeter.logs.queries.filters import Value, whole_number
from cachemeter.logs.queries.grouping import Grouping, Member, keep_top
from cachemeter.logs.queries.intervals import Interval
from cachemeter.logs.queries.metrics import Metric, currency_parameters
from cachemeter.logs.queries.selection import Selection

Top = int | tuple[int, ...] | None
"""How many groups to keep: of every dimension, or of each in turn."""

FEWER_POINTS = "Choose a wider `interval`, keep only the `top` groups, or narrow the filters."


class Point(NamedTuple):
    bucket: datetime | None
    """Its start, in the reporting zone; None in a breakdown."""
    members: tuple[Member, ...]
    currency: str | None
    value: float | None
    rows: int


def measure(
    selection: Selection,
    metric: Metric,
    interval: Interval | None,
    dimensions: Sequence[Dimension],
    top: Top,
    currency: str | None,
) -> tuple[tuple[Grouping, ...], list[Point]]:
    """The points' buckets are still the interval's keys."""
    values = _in_currency(metric.by_currency(selection.profile), currency)
    parameters = currency_parameters(selection.profile)
    groupings = tuple(Grouping(dimension, f"top_{i}") for i, dimension in enumerate(dimensions))
    if top is not None:
        tops = top if isinstance(top, tuple) else (top,) * len(groupings)
        [first, *other_currencies] = values.values()
        size = f"abs({first})" if metric.additive and not other_currencies else "count(*)"
        groupings = tuple(
            keep_top(selection, grouping, whole_number(most, "top", 1, 1_000), size, parameters)
            for grouping, most in zip(groupings, tops, strict=True)
        )
    for grouping in groupings:
        parameters |= grouping.parameters
    keys = [f"{interval.key_sql(selection)} AS bucket"] if interval else []
    keys += [f"{grouping.sql} AS {grouping.name}" for grouping in groupings]
    figures = [f"{sql} AS value_{index}" for index, sql in enumerate(values.values())]
    if metric.name == "cost" and len(selection.profile.currencies) > 1:
        # Where every row is priced in other currencies, nothing was spent in this one.
        figures.append("if(count(*) = count(cost), 0, NULL) AS otherwise")
    rows = selection.limited(
        f"""
        SELECT {", ".join(keys + figures)}, count(*) AS "rows"
        FROM requests WHERE {selection.where}
        GROUP BY ALL HAVING count(*) > 0 ORDER BY ALL
        """,
        parameters,
        FEWER_POINTS if interval else "Keep only the `top` groups, or narrow the filters.",
    )

    @cache
    def members(*results: Value) -> tuple[Member, ...]:
        return tuple(g.member(r, selection) for g, r in zip(groupings, results, strict=True))

    return groupings, [
        Point(
            row.get("bucket"),
            members(*(row[grouping.name] for grouping in groupings)),
            unit,
            row.get("otherwise") if (value := row[f"value_{index}"]) is None else value,
            row["rows"],
        )
        for row in rows
        for index, unit in enumerate(values)
    ]


def _in_currency(values: dict[str | None, str], currency: str | None) -> dict[str | None, str]:
    wanted = (currency or "").strip().upper()
    if not wanted or None in values:
        return values
    if chosen := {name: sql for name, sql in values.items() if str(name).upper() == wanted}:
        return chosen
    known = " and ".join(map(quoted, values))
    raise InputError(f"`currency`: this metric is in {known}, not {quoted(wanted)}.")
