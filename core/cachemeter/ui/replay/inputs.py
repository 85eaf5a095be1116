"""Choosing a log, and the cache to replay it through."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePath

import streamlit as st

from cachemeter.common.errors import fields_named, respelt
from cachemeter.common.formatting import counted
from cachemeter.common.validation import snake_case
from cachemeter.replays.options import ReplayOptions
from cachemeter.ui.display import DEMO, errors_shown, label_answers, plain, refuse
from cachemeter.ui.logs import session as logs_session
from cachemeter.ui.prices import pick_model
from cachemeter.ui.replay import session
from cachemeter.ui.replay.session import Choice
from cachemeter.ui.uploads import take_uploads

_LABELS = {
    "model": "Model",
    "ttl": "Lifetimes",
    "capacity": "Capacities in tokens",
    "bytes_per_token": "Bytes per token",
    "warmup": "Warm-up",
    "separate_by": "Separate caches by",
    "block_size": "Block size",
    "time_unit": "Time unit",
    "mapping": "the Logs page, then use its logs here",
}
_UNITS = {"s": "Seconds", "ms": "Milliseconds", "us": "Microseconds", "ns": "Nanoseconds"}
# A comma inside a number has no space after it, and three digits.
_BETWEEN_VALUES = re.compile(r";|(?<!\d),|,(?!\d{3}(?!\d))")


@contextmanager
def errors_labelled() -> Iterator[None]:
    """Show bad input with each field called by its label."""
    with errors_shown(), fields_named(_label):
        yield


def choose_log() -> None:
    take_uploads(
        "Log or trace",
        "replay_upload",
        lambda files: session.propose(Choice("uploads", files)),
        help="A trace of block ids in Mooncake's format, a log with prompts, messages or request "
        "bodies, or a usage log with conversation ids. Nothing is kept after you leave.",
    )
    with st.container():
        session.take_proposal()
    choice, on_logs_page = session.choice(), logs_session.current_choice()
    label_answers(DEMO if choice.is_demo else None)
    with st.container(gap="xsmall"):
        if not session.refusal():
            st.caption(plain(f"Showing {_described(choice)}."))
        if on_logs_page and on_logs_page != choice.logs:
            _switch("Use the logs from the Logs page", Choice("logs", logs=on_logs_page))
        if choice.kind != "demo":
            _switch("Back to the synthetic demo", Choice())


def stop_if_refused() -> None:
    if message := session.refusal():
        way_back = f"Back to {_described(session.choice()).partition(': ')[0]}"
        refuse(respelt(message, _label), way_back, session.forget_refusal)


def typed_options() -> dict[str, object]:
    model = pick_model("replay_model", "Bill as model", placeholder="As logged")
    with st.expander("Lifetimes, capacities and warm-up"):
        typed = {
            "ttl": _values(_text("ttl", "5m, 1h", "Points to read from the curve.")),
            "capacity": _values(_text("capacity", "500k, 4M", "Points to read from the curve.")),
            "bytes_per_token": _text(
                "bytes_per_token", "131072", "The KV cache that one token takes, to show GiB."
            ),
            "warmup": _text("warmup", "0%", "The first requests, which only fill the cache."),
            "separate_by": st.pills(
                _LABELS["separate_by"],
                ["key", "project"],
                selection_mode="multi",
                format_func=str.capitalize,
                help="Models never share a cache.",
                key="replay_separate_by",
                persist_state="session",
            ),
        }
    with st.expander("How to read the log"):
        block_size = _text("block_size", "Automatic", "In tokens: 512 in a trace, 1 for prompts.")
        time_unit = st.selectbox(
            _LABELS["time_unit"],
            list(_UNITS),
            index=None,
            format_func=_UNITS.__getitem__,
            placeholder="Automatic",
            help="Of times that count from the start of the log.",
            key="replay_time_unit",
            persist_state="session",
        )
    return {**typed, "model": model, "block_size": block_size, "time_unit": time_unit}


def options(typed: dict[str, object]) -> ReplayOptions:
    return ReplayOptions.check(typed, typed=True)


def _text(field: str, placeholder: str, meaning: str) -> str | None:
    typed = st.text_input(
        _LABELS[field],
        placeholder=placeholder,
        help=meaning,
        key=f"replay_{field}",
        persist_state="session",
    )
    return typed.strip() or None


def _values(typed: str | None) -> list[str]:
    return [value.strip() for value in _BETWEEN_VALUES.split(typed or "") if value.strip()]


def _label(field: str) -> str:
    return _LABELS.get(snake_case(field.partition("[")[0]), field)


def _switch(label: str, choice: Choice) -> None:
    st.button(
        label,
        icon=":material/receipt_long:" if choice.logs else ":material/science:",
        key=f"replay_use_{choice.kind}",
        on_click=session.propose,
        args=(choice,),
    )


def _described(choice: Choice) -> str:
    if choice.kind == "demo":
        return "the synthetic demo: three applications, of which two spoil their cache"
    if choice.kind == "logs":
        return "the logs from the Logs page"
    names = [PurePath(name).name for name, _ in choice.uploads]
    return names[0] if len(names) == 1 else counted(len(names), "file")
