"""Computed cost beside billed cost, for each day or model."""

import altair as alt

from cachemeter.common.formatting import money
from cachemeter.logs.reconciliation.result import Reconciliation
from cachemeter.reports import theme
from cachemeter.reports.drawing import (
    LEGEND,
    Drawing,
    as_listed,
    layout,
    rows_named,
    tooltips,
)

_SIDES = {"Computed": theme.BLUE, "Billed": theme.ORANGE}
_MOST_MODELS = 12


def sides_chart(found: Reconciliation) -> Drawing:
    """By day, unless there is only one."""
    lines = [line for line in found.grouped("day") if line.day]
    if len(lines) < 2:
        lines = found.grouped("model")[:_MOST_MODELS]
    bars = [
        {
            "group": line.model or str(line.day),
            "side": side,
            "cost": cost,
            "shown": money(cost, found.currency),
        }
        for line in lines
        for side, cost in zip(_SIDES, (line.computed, line.billed), strict=True)
        if cost is not None
    ]
    lay_out = _by_day if lines and lines[0].day else _by_model
    return Drawing(lay_out(found.currency), {"bars": bars}, found.headline())


def _bars() -> alt.Chart:
    # With no domain, an invoice's total gets no entry in the legend.
    colours = alt.Scale(range=list(_SIDES.values()))
    chart: alt.Chart = (
        rows_named("bars")
        .mark_bar()
        .encode(
            color=alt.Color("side:N", scale=colours, sort=list(_SIDES), legend=LEGEND),
            tooltip=tooltips(group="For", side="Side", shown="Cost"),
        )
    )
    return chart


@layout
def _by_day(currency: str) -> alt.Chart:
    days = alt.Axis(
        labelExpr="utcFormat(toDate(datum.value), '%-d %b')",
        labelAngle=0,
        labelOverlap=True,
        labelSeparation=12,
    )
    return (
        _bars()
        .encode(
            x=alt.X("group:O", title="Day (UTC)", axis=days),
            xOffset=alt.XOffset("side:N", sort=list(_SIDES)),
            y=alt.Y("cost:Q", title=f"Cost ({currency})", axis=alt.Axis(tickCount=5)),
        )
        .properties(height=300)
    )


@layout
def _by_model(currency: str) -> alt.Chart:
    axis = alt.Axis(title=None, labelLimit=260, maxExtent=280)
    return (
        _bars()
        .encode(
            y=alt.Y("group:N", axis=axis).scale(domain=as_listed("bars", "group")),
            yOffset=alt.YOffset("side:N", sort=list(_SIDES)),
            x=alt.X("cost:Q", title=f"Cost ({currency})", axis=alt.Axis(tickCount=6)),
        )
        .properties(height=alt.Step(16))
    )
