"""How a page is arranged: its style, its areas and its tabs."""

from collections.abc import Iterable
from pathlib import Path

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

_STYLE = Path(__file__).with_name("pages.css").read_text(encoding="utf-8")


def apply_style() -> None:
    st.html(f"<style>{_STYLE}</style>")


def workbench() -> tuple[DeltaGenerator, DeltaGenerator, DeltaGenerator]:
    """Places for the answer, the inputs and the detail, which a phone shows in that order."""
    with st.container(key="workbench"):
        return st.container(), st.container(key="workbench_inputs"), st.container()


def open_tab(names: Iterable[str], key: str) -> tuple[str, DeltaGenerator]:
    """Draws tabs, and gives the open one. It stays open after bad input or a page switch."""
    state, labels = st.session_state, list(names)
    wanted = state.get(key, state.get(f"{key}_last"))
    state[key] = state[f"{key}_last"] = name = wanted if wanted in labels else labels[0]
    return name, st.tabs(labels, key=key, on_change="rerun")[labels.index(name)]
