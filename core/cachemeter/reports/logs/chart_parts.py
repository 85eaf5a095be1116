"""What the explorer's charts share. Users' text goes only into data, never into a layout."""

from collections.abc import Sequence
from typing import Any

import altair as alt

from cachemeter.logs.queries.dimensions import Member
from cachemeter.logs.queries.measure import Point
from cachemeter.logs.queries.metrics import Metric
from cachemeter.logs.queries.series import Series
from cachemeter.reports import theme
from cachemeter.reports.drawing import (
    Rows,
    as_listed,
    rows_named,
)

# Yellow is too faint on white, and grey is for the others.
_PALETTE = [colour for colour in theme.SERIES_COLOURS if colour not in (theme.YELLOW, theme.GREY)]
COLOURED_GROUPS = len(_PALETTE)
CLICK = "click"
Shades = tuple[str, ...]


def unseen(dataset: str) -> alt.Chart:
    """Vega-Lite drops a dataset that no layer draws."""
    chart: alt.Chart = rows_named(dataset).mark_point(size=0, opacity=0, aria=False)
    return chart


def clickable(chart: alt.Chart) -> alt.Chart:
    """A click gives the index of a point in its series."""
    return chart.add_params(alt.selection_point(CLICK, fields=["index"], toggle=False))


def row_for(index: int, point: Point, metric: Metric) -> dict[str, Any]:
    return {"index": index, "value": point.value, "shown": metric.show(point.value, point.currency)}


def unique_names(members: Sequence[Member]) -> dict[Member, str]:
    """Groups that share a label must not share a bar."""
    names: dict[Member, str] = {}
    for member in members:
        taken = member.label in names.values()
        names[member] = f"{member.label} ({len(names) + 1})" if taken else member.label
    return names


def palette_for(members: Sequence[Member]) -> dict[Member, str]:
    return dict(zip((member for member in members if not member.is_other), _PALETTE, strict=False))


def shades_of(names: dict[Member, str]) -> Shades:
    palette = palette_for(list(names))
    return tuple(palette.get(member, theme.GREY) for member in names)


def legend_rows(names: dict[Member, str]) -> Rows:
    return [{"name": name} for name in names.values()]


def legend_colour(field: str, shades: Shades) -> alt.Color:
    columns = alt.ExprRef("max(1, floor(width / 210))")
    legend = alt.Legend(title=None, orient="top", columns=columns, labelLimit=230)
    scale = alt.Scale(domain=as_listed("legend", "name"), range=list(shades))
    return alt.Color(f"{field}:N", scale=scale, legend=legend)


def value_title(series: Series) -> str:
    metric = series.metric
    unit = next((point.currency for point in series.points), None) or metric.unit
    plain = unit in ("requests", "tokens", "share", "money") or not unit.replace(" ", "").isalnum()
    return metric.label if plain else f"{metric.label} ({unit})"


def value_axis(unit: str) -> alt.Axis:
    formats = {"share": "~%", "tokens": "~s"}
    steps: dict[str, Any] = {"tickMinStep": 1} if unit in ("requests", "tokens") else {}
    return alt.Axis(format=formats.get(unit, ",~r"), tickCount=5, **steps)
