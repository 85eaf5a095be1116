"""Charts with a row for each group: a metric, the change in spend, and latency."""

from collections.abc import Sequence
from typing import Any

import altair as alt

from cachemeter.common.formatting import signed
from cachemeter.logs.queries.dimensions import Member
from cachemeter.logs.queries.latency import MEASURES, PERCENTILES, Latency
from cachemeter.logs.queries.metrics import show
from cachemeter.logs.queries.series import Series
from cachemeter.logs.queries.spend_change import CAUSES, SpendChange
from cachemeter.reports import theme
from cachemeter.reports.drawing import (
    Drawing,
    Rows,
    as_listed,
    layout,
    rows_named,
    tooltips,
)
from cachemeter.reports.logs.chart_parts import (
    Shades,
    clickable,
    legend_colour,
    legend_rows,
    palette_for,
    row_for,
    shades_of,
    unique_names,
    unseen,
    value_axis,
    value_title,
)

_ROW_PIXELS = 30


def breakdown_chart(series: Series, colours: Sequence[Member] = ()) -> Drawing:
    """Clickable bars. `colours` are the groups that have a colour in the chart over time."""
    metric, palette = series.metric, palette_for(colours)
    names = unique_names(list(dict.fromkeys(point.members[0] for point in series.points)))
    parts = unique_names(series.ranked(1)) if len(series.dimensions) > 1 else {}
    rows = [
        row_for(index, point, metric)
        | {"group": names[point.members[0]], "edge": max(0, point.value or 0)}
        | {"colour": palette.get(point.members[0], theme.GREY if colours else theme.BLUE)}
        | ({"part": parts[point.members[1]]} if parts else {})
        for index, point in enumerate(series.points)
    ]
    title, description = value_title(series), f"{metric.label} by group"
    if parts:
        lanes = len(names) * (1 if metric.additive else max(1, len(parts) // 2))
        spec = _parts_layout(title, metric.unit, metric.additive, shades_of(parts), lanes)
        return Drawing(spec, {"bars": rows, "legend": legend_rows(parts)}, description)
    spec = _groups_layout(title, metric.unit, len(names))
    return Drawing(spec, {"bars": rows, "room": _room_for_labels(rows, 0.15)}, description)


@layout
def _parts_layout(
    title: str, unit: str, is_stacked: bool, shades: Shades, lanes: int
) -> alt.LayerChart:
    bars = (
        rows_named("bars")
        .mark_bar(cursor="pointer")
        .encode(
            x=alt.X("value:Q", title=title, axis=value_axis(unit)),
            y=_categories("group"),
            color=legend_colour("part", shades),
            tooltip=tooltips(group="Group", part="Part", shown="Value"),
        )
    )
    if not is_stacked:
        bars = bars.encode(alt.YOffset("part:N").scale(domain=as_listed("legend", "name")))
    layers = [unseen("legend"), clickable(bars)]
    return alt.LayerChart(layer=layers, height=lanes * _ROW_PIXELS + 130)


@layout
def _groups_layout(title: str, unit: str, groups: int) -> alt.LayerChart:
    x = alt.X("value:Q", title=title, axis=value_axis(unit)).scale(nice=False)
    base = rows_named("bars").encode(y=_categories("group"))
    # The whole row takes the click, since a bar can be too short to hit.
    targets = base.mark_rect(opacity=0, cursor="pointer").encode(
        tooltip=tooltips(group="Group", shown="Value")
    )
    layers = [
        unseen("room").encode(x),
        base.mark_bar().encode(x, alt.Color("colour:N", scale=None)),
        _bar_labels(base).encode(color=alt.value(theme.GREY)),
        clickable(targets),
    ]
    return alt.LayerChart(layer=layers, height=groups * _ROW_PIXELS + 70)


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
    datasets = {"bars": rows, "room": _room_for_labels(rows, 0.4)}
    description = "The change in spend, split by cause"
    return Drawing(_spend_change_layout(change.currency), datasets, description)


@layout
def _spend_change_layout(currency: str) -> alt.LayerChart:
    x = alt.X("value:Q", title=f"Change in spend ({currency})").scale(nice=False).axis(tickCount=4)
    base = rows_named("bars").encode(
        y=_categories("cause").scale(domain=list(CAUSES.values())),
        color=alt.Color("colour:N", scale=None),
        tooltip=tooltips(cause="Cause", shown="Change"),
    )
    layers = [unseen("room").encode(x), base.mark_bar().encode(x), _bar_labels(base)]
    return alt.LayerChart(layer=layers, height=210)


def latency_chart(latency: Latency, measure: str, most_groups: int = 12) -> Drawing | None:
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
    description = "The p50, p95 and p99 of the largest groups"
    return Drawing(_latency_layout(f"{label} ({unit})", len(groups)), {"bars": rows}, description)


@layout
def _latency_layout(title: str, groups: int) -> alt.LayerChart:
    base = rows_named("bars").encode(
        x=alt.X("value:Q", title=title, axis=alt.Axis(tickCount=6, grid=True)),
        y=_categories("group", label_pixels=360),
    )
    legend = alt.Legend(title=None, orient="top")
    colours = alt.Scale(domain=list(PERCENTILES), range=[theme.BLUE, theme.ORANGE, theme.VERMILION])
    dots = base.mark_point(filled=True, size=90, opacity=1).encode(
        color=alt.Color("percentile:N", scale=colours, legend=legend),
        shape=alt.Shape("percentile:N", scale={"domain": list(PERCENTILES)}, legend=legend),
        tooltip=tooltips(group="Group", percentile="Percentile", shown="Value"),
    )
    lines = base.mark_line(color=theme.GREY, strokeWidth=1).encode(detail="group:N")
    return alt.LayerChart(layer=[lines, dots], height=groups * _ROW_PIXELS + 95)


def _room_for_labels(rows: Rows, share: float) -> Rows:
    values = [0, *(row["value"] or 0 for row in rows)]
    low, high = min(values), max(values)
    return [{"value": high + ((high - low) or 1) * share}]


def _bar_labels(base: alt.Chart) -> alt.Chart:
    labels: alt.Chart = base.mark_text(align="left", dx=5, fontSize=12).encode(
        x="edge:Q", text="shown:N"
    )
    return labels


def _categories(field: str, label_pixels: int = 260) -> alt.Y:
    limit = alt.ExprRef(f"min({label_pixels}, (windowSize()[0] || 1000) * 0.4)")
    axis = alt.Axis(title=None, labelLimit=limit, labelOverlap=False, maxExtent=label_pixels + 20)
    return alt.Y(f"{field}:N", scale=alt.Scale(domain=as_listed("bars", field)), axis=axis)
