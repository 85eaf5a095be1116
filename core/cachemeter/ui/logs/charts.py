"""Charts that narrow the page's selection when they are brushed or clicked."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import streamlit as st

from cachemeter.logs.queries.dimensions import Member
from cachemeter.logs.queries.drill import brushed, rows_behind
from cachemeter.logs.queries.selection import Selection
from cachemeter.logs.queries.series import Series, breakdown, timeseries
from cachemeter.reports.drawing import Drawing
from cachemeter.reports.logs.chart_parts import CLICK, COLOURED_GROUPS
from cachemeter.reports.logs.group_charts import breakdown_chart
from cachemeter.reports.logs.time_chart import BRUSH, series_chart, wall_time
from cachemeter.ui.charts import show_chart
from cachemeter.ui.display import captions, plain
from cachemeter.ui.logs.state import narrow, remembered, weakly

_MOST_BUCKETS = 750
_MOST_BARS = 12


@dataclass(frozen=True)
class Plot:
    metric: str
    by: tuple[str, ...] = ()
    interval: str | None = None
    currency: str | None = None
    height: int = 370


def series_for(selection: Selection, plot: Plot) -> Series:
    return remembered(
        timeseries,
        selection,
        plot.metric,
        plot.interval,
        plot.by,
        top=COLOURED_GROUPS,
        fill=True,
        currency=plot.currency,
        most_buckets=_MOST_BUCKETS // max(1, 2 * len(plot.by) - 1),
    )


def bars_for(selection: Selection, plot: Plot) -> Series:
    top = (_MOST_BARS, COLOURED_GROUPS)[: len(plot.by)]
    return remembered(breakdown, selection, plot.metric, plot.by, top, plot.currency)


def over_time(selection: Selection, plot: Plot) -> None:
    """With two dimensions, one chart for each group of the second."""
    series = series_for(selection, plot)
    panels: list[Member | None] = [*series.ranked(1)] if len(plot.by) > 1 else [None]
    height = plot.height if len(panels) == 1 else 290
    for position, within in enumerate(panels if series.points else ()):
        if within:
            st.caption(plain(f"{series.dimensions[1].label}: {within.label}"))
        chart = series_chart(series, within, height, brushable=True)
        _show(chart, f"time_{position}", series, selection, [BRUSH, CLICK])
    captions(series.notes)


def by_group(selection: Selection, plot: Plot) -> None:
    series = bars_for(selection, plot)
    colours = series_for(selection, plot).ranked(0) if selection.profile.extent else []
    _show(breakdown_chart(series, colours), "groups", series, selection, [CLICK])


def _show(
    chart: Drawing, name: str, series: Series, selection: Selection, modes: list[str]
) -> None:
    # A new key after each gesture, so that the chart starts with nothing selected.
    key = f"logs_chart_{name}_{st.session_state.get('logs_gestures', 0)}"
    callback = partial(_follow_gesture, key, series, weakly(selection))
    show_chart(chart, key=key, on_select=callback, selection_mode=modes)


def _follow_gesture(key: str, series: Series, fetch: Callable[[], Selection]) -> None:
    selection = fetch()
    chosen: dict[str, Any] = st.session_state[key]["selection"]
    if span := (chosen.get(BRUSH) or {}).get("start"):
        filters = brushed(selection, series, *map(wall_time, sorted(span)))
    elif clicked := chosen.get(CLICK):
        filters = rows_behind(selection, series, series.points[clicked[0]["index"]])
    else:
        return
    narrow(filters, view=None)
    st.session_state["logs_gestures"] = st.session_state.get("logs_gestures", 0) + 1
