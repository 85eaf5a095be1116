"""The one query behind every chart: a metric, grouped by time and by dimensions."""

from collections.abc import Sequence
from datetime import datetime
from functools import cache
from itertools import repeat
from typing import NamedTuple

from cachemeter.common.errors import InputError, quoted
from cachemeter.logs.queries.dimensions import OTHERS, Dimension, Member, parameters_of
from cachemeter.logs.queries.filters import whole_number
from cachemeter.logs.queries.intervals import Interval
from cachemeter.logs.queries.metrics import Metric, Sums, measured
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
    unpriced_rows: int = 0


def measure(
    selection: Selection,
    metric: Metric,
    interval: Interval | None,
    dimensions: Sequence[Dimension],
    top: Top,
    currency: str | None,
) -> list[Point]:
    """The points' buckets are still the interval's keys."""
    profile = selection.profile
    values = _in_currency(selection, metric, currency)
    kept = top if isinstance(top, tuple) else (top,) * len(dimensions)
    if top is not None and not isinstance(top, tuple):
        kept = (whole_number(top, "top", 1, 1_000),) * len(dimensions)
    rows = selection.limited(
        _query(selection, interval, dimensions, kept, list(values.values())),
        parameters_of(dimensions),
        FEWER_POINTS if interval else "Keep only the `top` groups, or narrow the filters.",
    )
    member = cache(lambda index, result: dimensions[index].member(result, profile))

    def members_of(index: int) -> list[Member]:
        other, group = f"other_{index}", f"group_{index}"
        return [OTHERS if row.get(other) else member(index, row[group]) for row in rows]

    groups = zip(*map(members_of, range(len(dimensions))), strict=True)
    columns = [(unit, f"value_{index}") for index, unit in enumerate(values)]
    # Where every row is priced in other currencies, nothing was spent in this one.
    can_be_nil = metric.name == "cost"
    return [
        Point(
            row.get("bucket"),
            members,
            unit,
            (row[value] or 0) if can_be_nil and not row["unpriced"] else row[value],
            row["size"],
            row["unpriced"],
        )
        for row, members in zip(rows, groups if dimensions else repeat(()), strict=False)
        for unit, value in columns
    ]


def _query(
    selection: Selection,
    interval: Interval | None,
    dimensions: Sequence[Dimension],
    kept: Sequence[int | None],
    values: Sequence[Sums],
) -> str:
    """One pass over the rows makes cells, in which the groups are then ranked and folded."""
    cells = [f"{interval.key_sql(selection)} AS bucket"] if interval else []
    keys = ["bucket"] if interval else []
    joins = []
    is_one_total = len(values) == 1 and values[0].bottom is None
    rank = "abs(sum(top_0))" if is_one_total else "sum(size)"
    for index, (dimension, most) in enumerate(zip(dimensions, kept, strict=True)):
        cells.append(f"{dimension.sql} AS key_{index}")
        if most is None:
            keys.append(f"key_{index} AS group_{index}")
            continue
        keys += [f"found_{index} IS NULL AS other_{index}", f"group_{index}"]
        joins.append(
            f"""
            LEFT JOIN (
                SELECT key_{index} AS group_{index}, true AS found_{index} FROM cells
                GROUP BY 1 ORDER BY {rank} DESC, sum(size) DESC, 1 LIMIT {most}
            ) ON key_{index} IS NOT DISTINCT FROM group_{index}
            """
        )
    figures = []
    for index, (top, bottom) in enumerate(values):
        cells += [f"{top} AS top_{index}", f"{bottom or 'NULL'} AS bottom_{index}"]
        folded = Sums(f"sum(top_{index})", bottom and f"sum(bottom_{index})")
        figures.append(f"{folded.sql} AS value_{index}")
    # A sum is a HUGEINT, which is slow to fetch.
    return f"""
        WITH cells AS {"MATERIALIZED" if joins else ""} (
            SELECT {", ".join(cells)}, count(*) AS size, count(cost) AS priced
            FROM {measured(selection)} GROUP BY ALL HAVING count(*) > 0
        )
        SELECT {", ".join(keys + figures)},
               sum(size)::BIGINT AS size, sum(size - priced)::BIGINT AS unpriced
        FROM cells {"".join(joins)}
        GROUP BY ALL HAVING count(*) > 0 ORDER BY ALL
    """


def _in_currency(
    selection: Selection, metric: Metric, currency: str | None
) -> dict[str | None, Sums]:
    values, wanted = metric.by_currency(selection), (currency or "").strip().upper()
    if not wanted:
        return values
    # A metric that is not money has no currency, but a wrong one is still refused.
    known = [name for name in values if name] or selection.currencies or ["USD"]
    if wanted not in map(str.upper, known):
        names = " and ".join(map(quoted, known))
        raise InputError(f"`currency`: these figures are in {names}, not {quoted(wanted)}.")
    return {name: sums for name, sums in values.items() if name is None or name.upper() == wanted}
