"""Explore: any metric, over time and by one or two dimensions."""

import streamlit as st

from cachemeter.logs.queries.dimensions import Dimension, available_dimensions
from cachemeter.logs.queries.intervals import LADDER, find_interval
from cachemeter.logs.queries.metrics import METRICS
from cachemeter.logs.queries.selection import Selection
from cachemeter.logs.queries.series import breakdown
from cachemeter.reports.logs.tables import series_table
from cachemeter.ui.display import answer
from cachemeter.ui.logs.charts import Plot, bars_for, by_group, over_time, series_for
from cachemeter.ui.logs.parts import needs, nothing_matches, show_table
from cachemeter.ui.logs.state import open_view, remembered

_MOST_GROUPS_LISTED = 1_000


def show(selection: Selection) -> None:
    plot = _controls(selection)
    metric = METRICS[plot.metric]
    if not needs(selection, metric.column):
        return
    bars = bars_for(selection, plot)
    if not any(point.rows for point in bars.points):
        nothing_matches()
        return
    if all(point.value is None for point in bars.points):
        st.info(f"None of these requests has the `{metric.column}` that this metric needs.")
        return
    answer(bars.headline())
    is_timed = needs(selection, "timestamp")
    if is_timed:
        over_time(selection, plot)
    if plot.by:
        by_group(selection, plot)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("See these requests", on_click=open_view, args=("Requests",))
        st.caption("Drag across time, or click a bar, to narrow every view to those requests.")
    section = st.expander("The figures", key="logs_figures", on_change="rerun")
    if section.open:
        with section:
            if plot.by:
                options = (plot.metric, plot.by, _MOST_GROUPS_LISTED, plot.currency)
                show_table(series_table(remembered(breakdown, selection, *options)), "breakdown")
            if is_timed:
                show_table(series_table(series_for(selection, plot)), "timeseries")


def _controls(selection: Selection) -> Plot:
    profile = selection.profile
    dimensions = available_dimensions(profile)
    with st.container(horizontal=True):
        metric = st.selectbox(
            "Metric",
            list(METRICS),
            index=0 if profile.currencies else list(METRICS).index("token_usage"),
            format_func=lambda name: METRICS[name].label,
            key="logs_metric",
            persist_state="session",
            width=250,
        )
        currencies = [currency for currency in METRICS[metric].by_currency(selection) if currency]
        currency = None
        if len(currencies) > 1:
            currency = st.selectbox(
                "Currency", currencies, key="logs_currency", persist_state="session", width=110
            )
        first = _dimension("By", "logs_by", dimensions, "model")
        others = {name: entry for name, entry in dimensions.items() if name != first}
        second = _dimension("Then by", "logs_then_by", others, "") if first else ""
        interval = st.selectbox(
            "Interval",
            ["auto", *LADDER],
            format_func=_interval_label,
            key="logs_interval",
            persist_state="session",
            width=150,
        )
    return Plot(metric, tuple(filter(None, (first, second))), interval, currency)


def _dimension(label: str, key: str, dimensions: dict[str, Dimension], default: str) -> str:
    names = ["", *dimensions]
    return st.selectbox(
        label,
        names,
        index=names.index(default) if default in names else 0,
        format_func=lambda name: dimensions[name].label if name else "Nothing",
        key=key,
        persist_state="session",
        width=200,
    )


def _interval_label(name: str) -> str:
    return "Automatic" if name == "auto" else find_interval(name).describe().capitalize()
