"""The inputs: five to begin with, and further sections that count only while they are on."""

from contextlib import suppress
from decimal import Decimal

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from cachemeter.common.errors import InputError
from cachemeter.common.quantities import parse_share
from cachemeter.estimates.fields import LABELS, brief
from cachemeter.estimates.written_share import Shares
from cachemeter.ui.display import heading, plain
from cachemeter.ui.estimate import state
from cachemeter.ui.prices import own_rate_inputs, pick_model

_PLACEHOLDERS = {
    "cacheHitRate": "such as 60%",
    "cacheWriteRate": "all the rest",
    "cacheTtlSeconds": "the shortest",
    "minimumPrefixTokens": "the model's",
    "batchShare": "0%",
    "batchDiscount": "as listed",
    "discount": "0%",
    "pricedOn": "today",
    "traffic.distinctPrefixes": "1",
    "traffic.ttlSeconds": "the model's",
    "traffic.activeHoursPerDay": "24",
    "traffic.conversation.turns": "1",
    "traffic.conversation.pauseSeconds": "such as 45s",
    "traffic.storagePerMillionHour": "as listed, USD a million tokens",
    "baseline.label": "Today",
    "baseline.inputPerMillion": "USD a million",
    "baseline.outputPerMillion": "USD a million",
    "baseline.cacheHitRate": "no cache",
    "baseline.cacheReadMultiplier": "such as 0.5",
    "currency.code": "such as EUR",
    "currency.perUsd": "such as 0.92",
    "forecast.months": "12",
    "forecast.start": "such as 2027-04",
    "forecast.monthlyGrowth": "0%",
    "forecast.startHitRate": "0%",
    "forecast.rampMonths": "0",
    "forecast.monthlyBudget": "none",
    "forecast.oneOffCost": "none",
}
_HELP = {
    "cacheHitRate": "The share of input tokens that are read from the cache. If you do not know "
    "it, derive it from your traffic below, or measure it on the Logs page.",
    "cacheWriteRate": "Input that is neither read nor written is billed as plain input.",
    "traffic.prefixTokens": "The tokens at the start of a request that others repeat exactly.",
    "traffic.distinctPrefixes": "How many different prefixes share the traffic, such as one for "
    "each customer.",
    "traffic.conversation.turns": "Each turn is a request. The input above is the first turn's.",
    "baseline.cacheReadMultiplier": "What a cached token costs today, as a share of the input "
    "price. A catalogue model has its own.",
}


def text_field(path: str, label: str | None = None) -> None:
    label = label or LABELS[path].removeprefix("Baseline ")
    follow = {"cacheHitRate": _hit_rate_changed, "cacheWriteRate": _written_share_changed}
    st.text_input(
        label[0].upper() + label[1:],
        placeholder=_PLACEHOLDERS.get(path),
        help=_HELP.get(path),
        key=state.key(path),
        on_change=follow.get(path, "rerun"),
        persist_state="session",
    )


def text_fields(*paths: str, across: int = 2) -> None:
    for start in range(0, len(paths), across):
        with _row():
            for path in paths[start : start + across]:
                text_field(path)


def _row() -> DeltaGenerator:
    """Unlike columns, this stacks its fields only where they would not fit side by side."""
    return st.container(horizontal=True, vertical_alignment="bottom")


def inputs() -> None:
    sections = state.get("sections") or ()
    pick_model(state.key("model"))
    with (volume := _row()):
        text_field(state.volume_path(), "Requests")
    volume.selectbox(
        "Count requests by the",
        ["month", "second"],
        format_func="a {}".format,
        label_visibility="collapsed",
        key=state.key("per"),
        persist_state="session",
    )
    text_fields("inputTokensPerRequest", "outputTokensPerRequest")
    if state.TRAFFIC not in sections:
        _hit_rate()
    st.pills(
        "Add detail",
        list(state.SECTIONS),
        selection_mode="multi",
        wrap=True,
        key=state.key("sections"),
        persist_state="session",
    )
    for name in (name for name in state.SECTIONS if name in sections):
        with st.container(border=True):
            heading(name)
            _section(name, derives_hit_rate=state.TRAFFIC in sections)


def origin_caption() -> None:
    if origin := state.get("origin"):
        st.caption(plain(f"Filled in from {origin}."))
    elif state.is_example():
        st.caption("These are example figures. Type your own over them, such as 1.5M or 40%.")
    else:
        st.caption("What a month costs with caching, and the hit rate at which it starts to pay.")


def ask_for_blanks() -> None:
    """A prompt or a trace cannot tell everything. That is a question, not the user's mistake."""
    if state.get("origin") and (blanks := state.blank_sizes()):
        wanted = " and ".join(LABELS[path].lower() for path in blanks)
        st.info(
            f"The rest is filled in. Add your {wanted} to see the bill.", icon=":material/edit:"
        )
        st.stop()


def _section(name: str, derives_hit_rate: bool) -> None:
    paths = state.SECTIONS[name]
    if name == state.BASELINE:
        pick_model(state.key("baseline.model"), "A catalogue model", "or type its prices below")
        text_fields(*paths[2:6])
        text_field("baseline.label")
        with st.expander("Writes, batch and discount", expanded=any(map(state.get, paths[6:]))):
            text_fields(*paths[6:])
    elif name == state.TRAFFIC:
        text_fields(*paths[:7])
        explicit = "traffic.explicitCache"
        if st.toggle(
            LABELS[explicit], key=state.key(explicit), persist_state="session"
        ) or state.get(paths[-1]):
            text_field(paths[-1])
    elif name == state.OWN_RATES:
        own_rate_inputs(state.key("pricing"))
    else:
        text_fields(*(paths[-1:] if name == state.CACHE and derives_hit_rate else paths))


def _hit_rate() -> None:
    """A box for an exact figure, and a slider that follows it."""
    with suppress(InputError):
        share = max(Decimal(0), min(Decimal(1), parse_share(state.get("cacheHitRate"))))
        state.put("last_hit_rate", share)
    position = round((state.get("last_hit_rate") or 0) * 100)
    if state.get(_slider_name()) != position:
        # A new widget: the old one's position, sent with a quick next click, would undo the edit.
        state.put("slider_edition", (state.get("slider_edition") or 0) + 1)
    with (row := _row()):
        text_field("cacheHitRate")
    row.slider(
        "Cache hit rate, in per cent",
        0,
        100,
        position,
        format="%d%%",
        label_visibility="collapsed",
        key=state.key(_slider_name()),
        on_change=_slider_moved,
        args=(_slider_name(),),
    )
    if (shares := state.get("shares")) and not state.get("cacheWriteRate"):
        was = f"{brief(shares.written)} written went with a hit rate of {brief(shares.hit_rate)}"
        st.caption(plain(f"Every miss is now billed as a write: the {was}."))


def _slider_name() -> str:
    return f"slider_{state.get('slider_edition')}"


def _slider_moved(name: str) -> None:
    if name == _slider_name():
        state.put("cacheHitRate", f"{state.get(name)}%")
        _hit_rate_changed()


def _hit_rate_changed() -> None:
    if shares := state.get("shares"):
        state.put_figure("cacheWriteRate", shares.written_at(state.exact("cacheHitRate")))


def _written_share_changed() -> None:
    typed = state.exact("cacheHitRate"), state.get("cacheWriteRate")
    state.put("shares", Shares(*typed, is_measured=False) if typed[1].strip() else None)
