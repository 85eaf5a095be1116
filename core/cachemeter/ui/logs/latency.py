"""Latency and reliability: percentiles by workload, the cache's effect, and what failed."""

import streamlit as st

from cachemeter.logs.queries.dimensions import DIMENSIONS
from cachemeter.logs.queries.latency import (
    MEASURES,
    MIN_OBSERVATIONS,
    WORKLOAD,
    Latency,
    cache_effect,
    latency,
    ttft_by_cache_use,
)
from cachemeter.logs.queries.reliability import reliability
from cachemeter.logs.queries.request_log import count_rows
from cachemeter.logs.queries.selection import Selection
from cachemeter.reports.logs.group_charts import latency_chart
from cachemeter.reports.logs.tables import attempt_table, error_table, latency_table
from cachemeter.ui.charts import show_chart
from cachemeter.ui.display import answer, captions, heading
from cachemeter.ui.logs.parts import needs, nothing_matches, show_table
from cachemeter.ui.logs.state import narrow, remembered

_NEEDED = {"completion_ms": "total_ms", "ttft_ms": "ttft_ms", "tokens_per_sec": "total_ms"}


def show_latency(selection: Selection) -> None:
    if not (selection.profile.has("ttft_ms") or needs(selection, "total_ms")):
        return
    measure, by, fewest = _controls(selection)
    if not needs(selection, _NEEDED[measure]):
        return
    overall = remembered(latency, selection, None, fewest, (measure,))
    if not overall.groups and not remembered(count_rows, selection):
        nothing_matches()
        return
    answer(overall.headline(measure))
    if not overall.groups:
        return
    found = remembered(latency, selection, by, fewest, (measure,))
    if chart := latency_chart(found, measure):
        show_chart(chart)
    captions([found.method])
    section = st.expander("Every group", expanded=chart is None, on_change="rerun")
    if section.open:
        with section:
            show_table(latency_table(found, measure), "latency")
    _cache_effect(selection, fewest)


def show_reliability(selection: Selection) -> None:
    if not (selection.profile.records_outcomes or needs(selection, "status")):
        return
    found = remembered(reliability, selection)
    if not found.requests:
        nothing_matches()
        return
    answer(found.headline())
    st.caption("Observed in this log, with the failures that have no usage. It is not uptime.")
    if found.errors:
        heading("Errors by cause")
        show_table(error_table(found), "errors")
        st.button(
            "See the failed requests", on_click=narrow, args=({"where": {"outcome": "failed"}},)
        )
    heading("Cost by provider attempt")
    if needs(selection, "attempts"):
        show_table(attempt_table(found), "attempts")
        captions(found.notes)


def _controls(selection: Selection) -> tuple[str, tuple[str, ...], int]:
    present = [name for name, entry in DIMENSIONS.items() if selection.profile.has(entry.column)]
    with st.container(horizontal=True):
        measure = st.segmented_control(
            "Measure",
            list(MEASURES),
            default="completion_ms",
            required=True,
            format_func=lambda name: MEASURES[name][0],
            key="logs_measure",
            persist_state="session",
        )
        by = st.multiselect(
            "Workload groups",
            present,
            default=[name for name in WORKLOAD if name in present],
            format_func=lambda name: DIMENSIONS[name].label,
            placeholder="All requests together",
            key="logs_workload",
            persist_state="session",
            width=480,
        )
        fewest = st.number_input(
            "Fewest observations",
            min_value=1,
            max_value=10**9,
            value=MIN_OBSERVATIONS,
            key="logs_fewest",
            persist_state="session",
            width=160,
        )
    return measure, tuple(by), fewest


def _cache_effect(selection: Selection, fewest: int) -> None:
    heading("Time to first token, with and without a cache hit")
    if not needs(selection, "ttft_ms", "cache_read_tokens"):
        return
    found: Latency = remembered(ttft_by_cache_use, selection, fewest)
    captions([cache_effect(found)])
    show_table(latency_table(found, "ttft_ms"), "ttft_by_cache_use")
