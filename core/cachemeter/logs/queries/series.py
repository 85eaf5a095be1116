"""Any metric by time, by one or two dimensions, or by both."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import TYPE_CHECKING, Any

from cachemeter.common.errors import InputError
from cachemeter.common.formatting import counted
from cachemeter.logs.queries.clock import TICK
from cachemeter.logs.queries.dimensions import Dimension, Member, find_dimensions
from cachemeter.logs.queries.intervals import Interval, choose_interval
from cachemeter.logs.queries.measure import FEWER_POINTS, Point, Top, measure
from cachemeter.logs.queries.metrics import Metric, find_metric
from cachemeter.logs.queries.selection import Selection, refuse_too_many
from cachemeter.logs.queries.window import Window

if TYPE_CHECKING:
    import pandas as pd

By = str | Sequence[str] | None
GROUP_FIELDS = ("group", "subgroup")


@dataclass(frozen=True)
class Series:
    metric: Metric
    dimensions: tuple[Dimension, ...]
    interval: Interval | None
    window: Window
    points: list[Point]
    notes: list[str]

    def headline(self) -> str:
        """For a breakdown in one currency: the total and its largest part, or else the range."""
        metric = self.metric
        known = {point: point.value for point in self.points if point.value is not None}
        if not known:
            return f"{metric.label}: unknown."
        named = [point for point in known if not any(member.is_other for member in point.members)]
        by_value = sorted(named or known, key=known.__getitem__)
        lowest, highest = by_value[0], by_value[-1]

        def told(point: Point) -> str:
            name = " and ".join(member.label for member in point.members)
            return metric.show(point.value, point.currency) + (f" for {name}" if name else "")

        if len(known) == 1:
            return f"{metric.label}: {told(highest)}."
        if metric.additive:
            total = metric.show(sum(known.values()), highest.currency)
            return f"{metric.label}: {total} in all, led by {told(highest)}."
        return f"{metric.label}: from {told(lowest)} to {told(highest)}."

    def ranked(self, position: int) -> list[Member]:
        """The groups of one dimension: the largest first, and the others last."""
        sizes: defaultdict[Member, float] = defaultdict(float)
        is_one_unit = self.metric.additive and len({p.currency for p in self.points}) == 1
        for point in self.points:
            sizes[point.members[position]] += (point.value or 0) if is_one_unit else point.rows
        return sorted(sizes, key=lambda member: (member.is_other, -abs(sizes[member])))

    def to_dict(self) -> dict[str, Any]:
        return {
            "metric": self.metric.name,
            **({"interval": self.interval.name} if self.interval else {}),
            "group_by": ",".join(dimension.name for dimension in self.dimensions) or None,
            **self.window.echo(),
            "data": list(map(self._wire, self.points)),
            "notes": self.notes,
        }

    def frame(self) -> "pd.DataFrame":
        """Each dimension has a column of raw values and one of labels."""
        import pandas as pd

        points = self.points
        columns: dict[str, Any] = {"bucket": [p.bucket for p in points]} if self.interval else {}
        for index, field in enumerate(GROUP_FIELDS[: len(self.dimensions)]):
            columns[field] = pd.Series([p.members[index].value for p in points], dtype=object)
            columns[f"{field}_label"] = [p.members[index].label for p in points]
        columns["value"] = pd.Series([p.value for p in points], dtype=float)
        if self.metric.unit == "money":
            columns["currency"] = [p.currency for p in points]
        table = pd.DataFrame(columns)
        table.attrs.update(replace(self, points=[]).to_dict())
        del table.attrs["data"]
        return table

    def _wire(self, point: Point) -> dict[str, Any]:
        row: dict[str, Any] = {"bucket": self.window.stamp(point.bucket)} if point.bucket else {}
        row["group"] = None
        for field, member in zip(GROUP_FIELDS, point.members, strict=False):
            row[field] = member.label if member.is_other else member.value
            if member.is_other:
                row[f"{field}_is_other"] = True
        row["value"] = point.value
        if self.metric.unit == "money":
            row["currency"] = point.currency
        return row


def timeseries(
    selection: Selection,
    metric: str = "volume",
    interval: str | None = None,
    group_by: By = None,
    top: Top = None,
    fill: bool = False,
    currency: str | None = None,
    most_buckets: int | None = None,
) -> Series:
    """With `fill`, a bucket with no traffic is 0 for a total and None for a rate or a mean."""
    found, dimensions = find_metric(metric), _dimensions(group_by, "group_by")
    step, notes = choose_interval(selection, interval, most_buckets)
    cells = measure(selection, found, step, dimensions, top, currency)
    undated = {cell.members: cell.rows for cell in cells if cell.bucket is None}
    if undated:
        notes.append(f"This leaves out {counted(sum(undated.values()), 'row')} with no time.")
    cells = [cell for cell in cells if cell.bucket]
    notes += _unpriced_note(found, cells)
    if fill and cells:
        cells = _filled(selection, cells, step, 0 if found.additive else None)
    start = cache(lambda key: step.start(key, selection.window.zone))
    points = [Point(start(cell.bucket), *cell[1:]) for cell in cells]
    return Series(found, dimensions, step, selection.window, points, notes)


def breakdown(
    selection: Selection,
    metric: str = "cost",
    by: By = "model",
    top: Top = None,
    currency: str | None = None,
) -> Series:
    """The largest group first, and the others, if folded, last."""
    found, dimensions = find_metric(metric), _dimensions(by, "by")
    cells = measure(selection, found, None, dimensions, top, currency)
    series = Series(found, dimensions, None, selection.window, cells, _unpriced_note(found, cells))
    if dimensions and not dimensions[0].levels:
        ranks = {member: rank for rank, member in enumerate(series.ranked(0))}
        cells.sort(key=lambda cell: (cell.currency or "", ranks[cell.members[0]]))
    return series


def _unpriced_note(metric: Metric, cells: list[Point]) -> list[str]:
    # Each cell is listed once for each currency.
    unpriced = sum(cell.unpriced_rows for cell in cells if cell.currency == cells[0].currency)
    if metric.column != "cost" or not unpriced:
        return []
    return [f"This leaves out {counted(unpriced, 'row')} with no price."]


def _dimensions(by: By, field: str) -> tuple[Dimension, ...]:
    dimensions = find_dimensions(by, field)
    if len(dimensions) > len(GROUP_FIELDS):
        raise InputError(f"`{field}` takes one or two dimensions, not {len(dimensions)}.")
    return dimensions


def _filled(
    selection: Selection, cells: list[Point], interval: Interval, empty: float | None
) -> list[Point]:
    seen = {cell.bucket for cell in cells if cell.bucket}
    first, last = min(seen), max(seen)
    covered, extent = selection.covered, selection.profile.extent
    if extent and interval.width < extent.longest_bucket and not interval.is_month:
        return cells
    if covered.start and covered.end and extent and not extent.longest_bucket:
        first = min(first, interval.key_at(covered.start, covered.zone))
        last = max(last, interval.key_at(covered.end - TICK, covered.zone))
    lines = dict.fromkeys((cell.members, cell.currency) for cell in cells)
    refuse_too_many(((last - first) // interval.width + 1) * len(lines), FEWER_POINTS)
    known = {cell[:3]: cell for cell in cells}
    return [
        known.get((key, *line)) or Point(key, *line, empty, 0)
        for key in sorted(seen.union(interval.keys(first, last)))
        for line in lines
    ]
