"""The filters above the Logs page's views, and the chips that undo a drill-down."""

from datetime import datetime, time
from functools import partial
from typing import Any
from zoneinfo import ZoneInfo

import streamlit as st

from cachemeter.common.errors import fields_named
from cachemeter.logs.explorer import Logs
from cachemeter.logs.queries.clock import DAY, in_words, parse_length, to_wall, zone_names
from cachemeter.logs.queries.dimensions import DIMENSIONS, find_dimension
from cachemeter.logs.queries.filters import Value
from cachemeter.logs.queries.profile import Extent
from cachemeter.logs.queries.selection import Selection
from cachemeter.ui.display import errors_shown, plain
from cachemeter.ui.logs.state import clear_filters, drill, filter_key, remembered, widen

_RANGES = ("30m", "1h", "6h", "24h", "7d", "14d", "30d", "90d")
_PERIODS = {"all": "Whole log", "custom": "Choose dates", "24h": "Last 24 hours"}
_OUTCOMES = {"success": "Succeeded", "error": "Failed"}
_LABELS = {
    "start": "From",
    "end": "Until",
    "time_range": "Period",
    "exchange_rate": "Rate to the dollar",
}
_MOST_OPTIONS = 2_000
_WIDTH = 164


def choose_selection(logs: Logs) -> Selection:
    whole = logs.select()
    extent = logs.profile.extent
    with st.container(horizontal=True, vertical_alignment="bottom"):
        period = _period(extent) if extent else "all"
        chosen: dict[str, Any] = {
            "model": _several(whole, "model"),
            "key_id": _several(whole, "key"),
            "project_id": _several(whole, "project"),
            "status": _statuses(whole),
            "zone": _zone() if extent else None,
            "exchange_rate": _exchange_rates(logs.profile.currencies),
        }
    if period == "custom" and extent:
        chosen |= _dates(extent, ZoneInfo(chosen["zone"]))
    elif not drill().keys() & {"start", "end"}:
        chosen["time_range"] = period
    with errors_shown(), fields_named(lambda field: _LABELS.get(field, field)):
        selection = logs.select(**chosen | drill())
    _chips(selection)
    return selection


def _period(extent: Extent) -> str:
    length = extent.end - extent.oldest
    ranges = [name for name in _RANGES if extent.longest_bucket <= parse_length(name) < length]
    return st.selectbox(
        "Period",
        ["all", *ranges, "custom"],
        format_func=lambda name: _PERIODS.get(name) or f"Last {in_words(parse_length(name))}",
        help="Counted back from the log's newest row.",
        key=filter_key("period"),
        persist_state="session",
        on_change=widen,
        args=("start", "end"),
        width=_WIDTH,
    )


def _dates(extent: Extent, zone: ZoneInfo) -> dict[str, datetime | None]:
    first, last = (to_wall(moment, zone) for moment in (extent.oldest, extent.newest))
    if extent.longest_bucket >= DAY:
        first, last = extent.oldest, extent.newest
    with st.container(horizontal=True):
        return {
            name: st.datetime_input(
                label,
                datetime.combine(default, time()),
                format="YYYY-MM-DD",
                key=filter_key(name),
                persist_state="session",
                on_change=widen,
                args=("start", "end"),
                width=250,
            )
            for name, label, default in (
                ("start", "From", first),
                ("end", "Until (not included)", last + DAY),
            )
        }


def _several(whole: Selection, name: str) -> list[Value]:
    dimension = DIMENSIONS[name]
    if not whole.profile.has(dimension.column):
        return []
    members = remembered(Selection.commonest, whole, name, _MOST_OPTIONS)
    labels = {member.value: member.label for member in members}
    return list(
        st.multiselect(
            dimension.label,
            list(labels),
            format_func=lambda value: labels.get(value, str(value)),
            placeholder="All",
            accept_new_options=len(labels) == _MOST_OPTIONS,
            key=filter_key(name),
            persist_state="session",
            width=_WIDTH,
        )
    )


def _statuses(whole: Selection) -> list[str]:
    if not whole.profile.records_outcomes:
        return []
    codes = remembered(Selection.commonest, whole, "status", _MOST_OPTIONS)
    return st.multiselect(
        "Status",
        [*_OUTCOMES, *sorted(code.label for code in codes)],
        format_func=lambda status: _OUTCOMES.get(status, status),
        placeholder="All",
        key=filter_key("status"),
        persist_state="session",
        width=_WIDTH,
    )


def _zone() -> str:
    names = ["UTC", *(name for name in zone_names() if name != "UTC")]
    return st.selectbox("Time zone", names, key="logs_zone", persist_state="session", width=_WIDTH)


def _exchange_rates(currencies: list[str]) -> dict[str, str]:
    rates = {
        currency: st.text_input(
            plain(f"{currency} to the dollar"),
            placeholder="Not converted",
            key=f"logs_exchange_{currency}",
            persist_state="session",
            width=_WIDTH,
        )
        for currency in currencies
        if currency != "USD"
    }
    return {currency: rate for currency, rate in rates.items() if rate.strip()}


def _chips(selection: Selection) -> None:
    filters = selection.filters
    chips = {}
    if drill().keys() & {"start", "end"}:
        chips[selection.window.describe()] = partial(widen, "start", "end")
    for name, values in filters.where:
        dimension = find_dimension(name, "where")
        labels = ", ".join(dimension.describe(value, selection.profile) for value in values)
        chips[f"{dimension.label}: {labels[:80]}"] = partial(widen, dimension=name)
    if filters.subset:
        chips[filters.subset.label] = partial(widen, "subset")
    # Always there, so that the tabs below keep their place, and so their state, in the page.
    with st.container(horizontal=True, vertical_alignment="center"):
        for position, (label, undo) in enumerate(chips.items()):
            st.button(
                plain(label),
                icon=":material/close:",
                icon_position="right",
                key=f"logs_chip_{position}",
                on_click=undo,
            )
        if chips:
            st.button("Clear all filters", type="tertiary", on_click=clear_filters)
