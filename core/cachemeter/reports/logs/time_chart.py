"""A metric over time, which can be brushed."""

from datetime import UTC, datetime
from typing import Any

import altair as alt

from cachemeter.logs.queries.dimensions import Member
from cachemeter.logs.queries.series import Series
from cachemeter.reports import theme
from cachemeter.reports.drawing import (
    Drawing,
    layout,
    rows_named,
    tooltips,
)
from cachemeter.reports.logs.chart_parts import (
    Shades,
    clickable,
    legend_colour,
    legend_rows,
    row_for,
    shades_of,
    unique_names,
    unseen,
    value_axis,
    value_title,
)
from cachemeter.reports.logs.tables import bucket_label

BRUSH = "brush"
_TIME_FORMATS = {"hours": "%H:%M", "minutes": "%H:%M", "seconds": "%H:%M:%S"} | dict.fromkeys(
    ("date", "week", "month", "quarter"), "%-d %b"
)
_TIME_AXIS = {"format": _TIME_FORMATS, "grid": False, "tickCount": 8, "labelOverlap": True}


def series_chart(
    series: Series, within: Member | None = None, height: int = 280, *, brushable: bool = False
) -> Drawing:
    """Totals are stacked bars and rates are lines. `within` picks one of a second dimension."""
    interval, metric = series.interval, series.metric
    assert interval is not None
    names = unique_names(series.ranked(0)) if series.dimensions else {}
    order = {member: position for position, member in enumerate(names)}
    rows = []
    for index, point in enumerate(series.points):
        if point.bucket and (within is None or point.members[1] == within):
            wall = point.bucket.replace(tzinfo=None)
            start, end = milliseconds(wall), milliseconds(interval.after(wall))
            gap = (end - start) * 0.06 if metric.additive else 0
            row = row_for(index, point, metric) | {"start": start + gap, "end": end - gap}
            row["when"] = bucket_label(point.bucket, series)
            if names:
                row |= {"group": names[point.members[0]], "order": order[point.members[0]]}
            rows.append(row)
    titles = [{"time": f"Time ({series.window.zone.key}), by {interval.describe()}"}]
    dot_size = None if metric.additive else 30 if len(rows) <= 400 else 8
    by = f", by {series.dimensions[0].label.lower()}" if names else ""
    return Drawing(
        _series_layout(
            value_title(series), metric.unit, shades_of(names), dot_size, height, brushable
        ),
        {"points": rows, "titles": titles, "legend": legend_rows(names)},
        f"{value_title(series)} over time{by}",
    )


@layout
def _series_layout(
    title: str, unit: str, shades: Shades, dot_size: int | None, height: int, brushable: bool
) -> alt.LayerChart:
    y = alt.Y("value:Q", title=title, axis=value_axis(unit))
    chart = rows_named("points").encode(
        x=time_axis("start", alt.ExprRef("data('titles')[0].time")),
        y=y,
        color=legend_colour("group", shades) if shades else alt.value(theme.BLUE),
        tooltip=tooltips(when="Time", **({"group": "Group"} if shades else {}), shown="Value"),
    )
    if dot_size:
        chart = chart.mark_line(point={"size": dot_size}, invalid="break-paths-show-domains")
    else:
        chart = chart.mark_bar(orient="vertical").encode(x2="end", y=y.stack("zero"))
        chart = chart.encode(order="order:Q") if shades else chart
    layers = [unseen("titles"), unseen("legend"), _brushable(chart) if brushable else chart]
    return alt.LayerChart(layer=layers, height=height)


def _brushable(chart: alt.Chart) -> alt.Chart:
    """A brush gives a range of wall times in milliseconds."""
    fixed: dict[str, Any] = {"encodings": ["x"], "translate": False, "zoom": False}
    # One brush is drawn during the drag; the other reports once, when the drag is over.
    shading = alt.BrushConfig(fill=theme.GREY, fillOpacity=0.3)
    drawn = alt.selection_interval("drag", mark=shading, **fixed)
    unseen = alt.BrushConfig(fillOpacity=0, strokeOpacity=0)
    release = "[pointerdown, window:click] > window:pointerup"
    return clickable(chart).add_params(
        drawn, alt.selection_interval(BRUSH, on=release, mark=unseen, **fixed)
    )


def time_axis(field: str, title: Any) -> alt.X:
    """For a field that holds `milliseconds`."""
    # As a dict, since Altair's schema lacks a title that is an expression.
    axis = {"title": title, **_TIME_AXIS}
    return alt.X(f"{field}:T", scale=alt.Scale(type="utc"), axis=axis)


def milliseconds(wall: datetime) -> float:
    """Drawn on a UTC scale, so that the browser's own zone moves nothing."""
    return wall.replace(tzinfo=UTC).timestamp() * 1000


def wall_time(position: float) -> datetime:
    return datetime.fromtimestamp(position / 1000, UTC).replace(tzinfo=None)
