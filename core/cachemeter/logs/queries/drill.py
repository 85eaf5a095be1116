"""From a bar or a stretch of a chart back to the filters that choose its requests."""

from datetime import datetime

from cachemeter.logs.queries.clock import DAY, in_zone, to_utc
from cachemeter.logs.queries.filters import FilterOptions, Subset
from cachemeter.logs.queries.measure import Point
from cachemeter.logs.queries.selection import Selection
from cachemeter.logs.queries.series import Series


def rows_behind(selection: Selection, series: Series, point: Point) -> FilterOptions:
    filters = span_of(selection, series, point, point) if point.bucket else {}
    where = filters["where"] = {}
    for position, (dimension, member) in enumerate(
        zip(series.dimensions, point.members, strict=True)
    ):
        if member.is_other:
            within = filters.get("subset") or selection.filters.subset
            filters["subset"] = _others(series, position, within)
        else:
            where[dimension.name] = [member.value]
    return filters


def brushed(selection: Selection, series: Series, first: datetime, last: datetime) -> FilterOptions:
    """The whole buckets that lie under a range of wall times."""
    interval = series.interval
    under = [
        point
        for point in series.points
        if interval
        and point.bucket
        and (wall := point.bucket.replace(tzinfo=None)) < last
        and interval.after(wall) > first
    ]
    return span_of(selection, series, under[0], under[-1]) if under else {}


def span_of(selection: Selection, series: Series, first: Point, last: Point) -> FilterOptions:
    """From the start of one point's bucket to the end of another's."""
    window, interval, extent = selection.window, series.interval, selection.profile.extent
    assert interval and extent and window.start and window.end and first.bucket and last.bucket
    zone = window.zone
    start = to_utc(first.bucket, zone)
    end = (
        to_utc(last.bucket, zone) + interval.width
        if interval.is_fine
        else to_utc(interval.after(last.bucket), zone)
    )
    # A bucket at the edge holds only the rows inside the window. Days' buckets are whole.
    if window.time_range == "custom" or (
        window.time_range != "all" and extent.longest_bucket < DAY
    ):
        start, end = max(start, window.start), min(end, window.end)
    return {"start": in_zone(start, zone), "end": in_zone(end, zone)}


def _others(series: Series, position: int, within: Subset | None) -> Subset:
    dimension, earlier = series.dimensions[position], within.parameters if within else ()
    shown = tuple(dimension.stored(m.value) for m in series.ranked(position) if not m.is_other)
    name, label = f"shown_{len(earlier)}", f"{dimension.label}: all others"
    return Subset(
        f"{within.label}; {label}" if within else label,
        f"({within.sql if within else 'true'}) AND list_position(${name}, {dimension.sql}) IS NULL",
        (*earlier, *dimension.parameters, (name, shown)),
    )
