"""The explorer's charts. Users' text goes only into data, never into an expression or a title."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

import altair as alt

from cachemeter.logs.queries.dimensions import Member
from cachemeter.logs.queries.latency import MEASURES, PERCENTILES, Latency
from cachemeter.logs.queries.measure import Point
from cachemeter.logs.queries.metrics import Metric, show
from cachemeter.logs.queries.overview import signed
from cachemeter.logs.queries.series import Series
from cachemeter.logs.queries.spend_change import CAUSES, SpendChange
from cachemeter.reports import theme
from cachemeter.reports.drawing import Drawing, rows_named, tooltips
from cachemeter.reports.logs.tables import bucket_label

# Yellow is too faint on white, and grey is for the others.
_PALETTE = [colour for colour in theme.SERIES_COLOURS if colour not in (theme.YELLOW, theme.GREY)]
COLOURED_GROUPS = len(_PALETTE)
BRUSH, CLICK = "brush", "click"
_ROW_PIXELS = 30
_TIME_FORMATS = {"hours": "%H:%M", "minutes": "%H:%M", "seconds": "%H:%M:%S"} | dict.fromkeys(
    ("date", "week", "month", "quarter"), "%-d %b"
)


def series_chart(series: Series, within: Member | None = None, height: int = 280) -> alt.Chart:
    """Totals are stacked bars and rates are lines. `within` picks one of a second dimension."""
    interval, metric = series.interval, series.metric
    assert interval is not None
    names = _names(series.ranked(0)) if series.dimensions else {}
    order = {member: position for position, member in enumerate(names)}
    rows = []
    for index, point in enumerate(series.points):
        if point.bucket and (within is None or point.members[1] == within):
            wall = point.bucket.replace(tzinfo=None)
            start, end = milliseconds(wall), milliseconds(interval.after(wall))
            gap = (end - start) * 0.06 if metric.additive else 0
            row = _row(index, point, metric) | {"start": start + gap, "end": end - gap}
            row["when"] = bucket_label(point.bucket, series)
            if names:
                row |= {"group": names[point.members[0]], "order": order[point.members[0]]}
            rows.append(row)

    title = f"Time ({series.window.zone.key}), by {interval.describe()}"
    encoding: dict[str, Any] = {
        "x": time_axis("start", title),
        "y": alt.Y("value:Q", title=_title(series), axis=_value_axis(metric)),
        "tooltip": tooltips(when="Time", **({"group": "Group"} if names else {}), shown="Value"),
        "color": _colour("group", names) if names else alt.value(theme.BLUE),
    }
    if metric.additive:
        encoding |= {"x2": alt.X2(field="end"), "y": encoding["y"].stack("zero")}
        encoding |= {"order": alt.Order("order:Q")} if names else {}
        return _chart(rows, height, {"type": "bar", "orient": "vertical"}, **encoding)
    dots = {"size": 30 if len(rows) <= 400 else 8}
    line = {"type": "line", "point": dots, "invalid": "break-paths-show-domains"}
    return _chart(rows, height, line, **encoding)


def breakdown_chart(series: Series, colours: Sequence[Member] = ()) -> alt.TopLevelMixin:
    """Clickable bars. `colours` are the groups that have a colour in the chart over time."""
    metric = series.metric
    names = _names(list(dict.fromkeys(point.members[0] for point in series.points)))
    parts = _names(series.ranked(1)) if len(series.dimensions) > 1 else {}
    rows = [
        _row(index, point, metric)
        | {"group": names[point.members[0]], "edge": max(0, point.value or 0)}
        | ({"part": parts[point.members[1]]} if parts else {})
        for index, point in enumerate(series.points)
    ]
    axis: dict[str, Any] = {
        "shorthand": "value:Q",
        "title": _title(series),
        "axis": _value_axis(metric),
    }
    y = _categories("group", list(names.values()))
    if parts:
        side_by_side = {"yOffset": alt.YOffset("part:N", scale={"domain": list(parts.values())})}
        lanes = len(names) * (1 if metric.additive else max(1, len(parts) // 2))
        chart = _chart(
            rows,
            lanes * _ROW_PIXELS + 130,
            {"type": "bar", "cursor": "pointer"},
            x=alt.X(**axis),
            y=y,
            color=_colour("part", parts),
            tooltip=tooltips(group="Group", part="Part", shown="Value"),
            **({} if metric.additive else side_by_side),
        )
        return _clickable(chart)

    palette = _palette(colours)
    shades = [palette.get(member, theme.GREY if colours else theme.BLUE) for member in names]
    scale = alt.Scale(domain=list(names.values()), range=shades)
    base = _chart(rows, len(names) * _ROW_PIXELS + 70, y=y)
    bars = base.mark_bar().encode(
        x=alt.X(**axis, scale=alt.Scale(domain=_room_for_labels(rows, 0.15), nice=False)),
        color=alt.Color("group:N", scale=scale, legend=None),
    )
    # The whole row takes the click, since a bar can be too short to hit.
    targets = base.mark_rect(opacity=0, cursor="pointer").encode(
        tooltip=tooltips(group="Group", shown="Value")
    )
    labels = _bar_labels(base).encode(color=alt.value(theme.GREY))
    return alt.LayerChart(layer=[bars, labels, _clickable(targets)])


def brushable(chart: alt.Chart) -> alt.Chart:
    """A brush gives a range of wall times in milliseconds."""
    fixed: dict[str, Any] = {"encodings": ["x"], "translate": False, "zoom": False}
    # One brush is drawn during the drag; the other reports once, when the drag is over.
    shading = alt.BrushConfig(fill=theme.GREY, fillOpacity=0.3)
    drawn = alt.selection_interval("drag", mark=shading, **fixed)
    unseen = alt.BrushConfig(fillOpacity=0, strokeOpacity=0)
    release = "[pointerdown, window:click] > window:pointerup"
    return _clickable(chart).add_params(
        drawn, alt.selection_interval(BRUSH, on=release, mark=unseen, **fixed)
    )


def time_axis(field: str, title: str) -> alt.X:
    """For a field that holds `milliseconds`."""
    axis = alt.Axis(format=_TIME_FORMATS, grid=False, tickCount=8, labelOverlap=True)
    return alt.X(f"{field}:T", title=title, scale=alt.Scale(type="utc"), axis=axis)


def wall_time(position: float) -> datetime:
    return datetime.fromtimestamp(position / 1000, UTC).replace(tzinfo=None)


def spend_change_chart(change: SpendChange) -> Drawing:
    parts = change.shown_parts()
    rows: list[dict[str, Any]] = [
        {
            "cause": CAUSES[cause],
            "value": float(part),
            "edge": max(0.0, float(part)),
            "shown": signed(part, change.currency),
            "colour": theme.LOSS_COLOUR if part > 0 else theme.GREEN if part else theme.GREY,
        }
        for cause, part in parts.items()
    ]
    room = [{"value": _room_for_labels(rows, 0.4)[1]}]
    description = "The change in spend, split by cause"
    return Drawing(
        _spend_change_layout, change.currency, {"parts": rows, "room": room}, description
    )


def _spend_change_layout(currency: str) -> alt.LayerChart:
    x = alt.X("value:Q", title=f"Change in spend ({currency})").scale(nice=False).axis(tickCount=4)
    base = rows_named("parts").encode(
        y=_categories("cause", list(CAUSES.values())),
        color=alt.Color("colour:N", scale=None),
        tooltip=tooltips(cause="Cause", shown="Change"),
    )
    room = rows_named("room").mark_rule(opacity=0, aria=False).encode(x=x)
    return alt.LayerChart(layer=[room, base.mark_bar().encode(x=x), _bar_labels(base)], height=210)


def latency_chart(latency: Latency, measure: str, most_groups: int = 12) -> alt.LayerChart | None:
    """Each group's p50, p95 and p99 on a line. None where every group has too few requests."""
    label, unit, _ = MEASURES[measure]
    groups = [g for g in latency.groups if g.measures[measure].p50 is not None][:most_groups]
    names = [latency.describe(group) for group in groups]
    rows = [
        {"group": name, "percentile": percentile, "value": value, "shown": show(value, unit)}
        for name, group in zip(names, groups, strict=True)
        for percentile in PERCENTILES
        if (value := getattr(group.measures[measure], percentile)) is not None
    ]
    if not rows:
        return None
    base = _chart(rows, len(groups) * _ROW_PIXELS + 95).encode(
        x=alt.X("value:Q", title=f"{label} ({unit})", axis=alt.Axis(tickCount=6, grid=True)),
        y=_categories("group", names, label_pixels=360),
    )
    legend = alt.Legend(title=None, orient="top")
    colours = alt.Scale(domain=list(PERCENTILES), range=[theme.BLUE, theme.ORANGE, theme.VERMILION])
    dots = base.mark_point(filled=True, size=90, opacity=1).encode(
        color=alt.Color("percentile:N", scale=colours, legend=legend),
        shape=alt.Shape("percentile:N", scale={"domain": list(PERCENTILES)}, legend=legend),
        tooltip=tooltips(group="Group", percentile="Percentile", shown="Value"),
    )
    lines = base.mark_line(color=theme.GREY, strokeWidth=1).encode(detail="group:N")
    return alt.LayerChart(layer=[lines, dots])


def _chart(
    rows: list[dict[str, Any]], height: int, mark: Any = alt.Undefined, **encoding: Any
) -> alt.Chart:
    # Plain values, because a DataFrame would pass through Altair's global row limit.
    return alt.Chart({"values": rows}, mark=mark, height=height).encode(**encoding)


def _clickable(chart: alt.Chart) -> alt.Chart:
    """A click gives the index of a point in its series."""
    return chart.add_params(alt.selection_point(CLICK, fields=["index"], toggle=False))


def _room_for_labels(rows: list[dict[str, Any]], share: float) -> list[float]:
    values = [0, *(row["value"] or 0 for row in rows)]
    low, high = min(values), max(values)
    return [low, high + ((high - low) or 1) * share]


def _bar_labels(base: alt.Chart) -> alt.Chart:
    labels: alt.Chart = base.mark_text(align="left", dx=5, fontSize=12).encode(
        x="edge:Q", text="shown:N"
    )
    return labels


def _row(index: int, point: Point, metric: Metric) -> dict[str, Any]:
    return {"index": index, "value": point.value, "shown": metric.show(point.value, point.currency)}


def milliseconds(wall: datetime) -> float:
    """Drawn on a UTC scale, so that the browser's own zone moves nothing."""
    return wall.replace(tzinfo=UTC).timestamp() * 1000


def _names(members: Sequence[Member]) -> dict[Member, str]:
    """Groups that share a label must not share a bar."""
    names: dict[Member, str] = {}
    for member in members:
        taken = member.label in names.values()
        names[member] = f"{member.label} ({len(names) + 1})" if taken else member.label
    return names


def _palette(members: Sequence[Member]) -> dict[Member, str]:
    return dict(zip((member for member in members if not member.is_other), _PALETTE, strict=False))


def _colour(field: str, names: dict[Member, str]) -> alt.Color:
    palette = _palette(list(names))
    shades = [palette.get(member, theme.GREY) for member in names]
    columns = alt.ExprRef("max(1, floor(width / 210))")
    legend = alt.Legend(title=None, orient="top", columns=columns, labelLimit=230)
    scale = alt.Scale(domain=list(names.values()), range=shades)
    return alt.Color(f"{field}:N", scale=scale, legend=legend)


def _categories(field: str, names: list[str], label_pixels: int = 260) -> alt.Y:
    limit = alt.ExprRef(f"min({label_pixels}, (windowSize()[0] || 1000) * 0.4)")
    axis = alt.Axis(title=None, labelLimit=limit, labelOverlap=False, maxExtent=label_pixels + 20)
    return alt.Y(f"{field}:N", scale=alt.Scale(domain=names), axis=axis)


def _title(series: Series) -> str:
    metric = series.metric
    unit = next((point.currency for point in series.points), None) or metric.unit
    plain = unit in ("requests", "tokens", "share", "money") or not unit.replace(" ", "").isalnum()
    return metric.label if plain else f"{metric.label} ({unit})"


def _value_axis(metric: Metric) -> alt.Axis:
    formats = {"share": "~%", "tokens": "~s"}
    steps: dict[str, Any] = {"tickMinStep": 1} if metric.unit in ("requests", "tokens") else {}
    return alt.Axis(format=formats.get(metric.unit, ",~r"), tickCount=5, **steps)
