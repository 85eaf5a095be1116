"""Carrying one page's answer to another, so that nobody retypes a number."""

from collections.abc import Sequence
from typing import NoReturn

import streamlit as st

from cachemeter.common.files import APP_DIR
from cachemeter.estimates.measured import MeasuredWorkload
from cachemeter.ui.display import answer_label


def send_to_estimate(*workloads: MeasuredWorkload) -> NoReturn:
    """The parts of one bill, which share a scenario, or a workload before and after a fix."""
    st.session_state.update(handoff_workloads=workloads, handoff_label=answer_label())
    st.switch_page(APP_DIR / "pages" / "estimate.py")


def take_workloads() -> tuple[MeasuredWorkload, ...]:
    return tuple(st.session_state.pop("handoff_workloads", ()))


def send_to_prompt(requests: Sequence[str], model: str | None = None) -> NoReturn:
    """Each request is a prompt's text or a request body's JSON, oldest first."""
    st.session_state.update(handoff_requests=(tuple(requests), model), handoff_label=answer_label())
    st.switch_page(APP_DIR / "pages" / "prompt.py")


def take_label() -> str | None:
    """What the sending page called its data, if that was not the visitor's own."""
    label: str | None = st.session_state.pop("handoff_label", None)
    return label


def take_requests() -> tuple[tuple[str, ...], str | None]:
    requests, model = st.session_state.pop("handoff_requests", ((), None))
    return requests, model
