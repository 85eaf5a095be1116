"""Carrying one page's answer to another, so that nobody retypes a number."""

from collections.abc import Sequence
from typing import NoReturn

import streamlit as st

from cachemeter.common.files import APP_DIR
from cachemeter.estimates.measured import MeasuredWorkload


def send_to_estimate(*workloads: MeasuredWorkload) -> NoReturn:
    """The first workload fills the inputs; several also become scenarios to compare."""
    st.session_state["handoff_workloads"] = workloads
    st.switch_page(APP_DIR / "pages" / "estimate.py")


def take_workloads() -> tuple[MeasuredWorkload, ...]:
    return tuple(st.session_state.pop("handoff_workloads", ()))


def send_to_prompt(requests: Sequence[str], model: str | None = None) -> NoReturn:
    """Each request is a prompt's text or a request body's JSON, oldest first."""
    st.session_state["handoff_requests"] = (tuple(requests), model)
    st.switch_page(APP_DIR / "pages" / "prompt.py")


def take_requests() -> tuple[tuple[str, ...], str | None]:
    requests, model = st.session_state.pop("handoff_requests", ((), None))
    return requests, model
