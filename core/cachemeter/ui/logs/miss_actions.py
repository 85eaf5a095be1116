"""From one request to the reason that it missed."""

from collections.abc import Mapping
from typing import Any

import streamlit as st

from cachemeter.logs.loading.bodies import has_bodies
from cachemeter.logs.misses.conversations import describe_miss
from cachemeter.logs.misses.evidence import bodies_to_compare
from cachemeter.logs.queries.filters import Filters
from cachemeter.logs.queries.selection import Selection
from cachemeter.ui.display import errors_shown, plain
from cachemeter.ui.handoff import send_to_prompt
from cachemeter.ui.logs.state import open_view, remembered

WANTED_CONVERSATION = "misses_wanted_conversation"


def request_actions(selection: Selection, row: Mapping[str, Any]) -> None:
    """For under a request's detail."""
    in_conversation = row["conversation_id"] is not None
    if in_conversation and (miss := remembered(describe_miss, selection, row["row_id"])):
        st.warning(plain(miss), icon=":material/history:")
    with st.container(horizontal=True):
        asked_why = why_button(selection, "request_why")
        if in_conversation:
            st.button(
                "Show its conversation",
                icon=":material/forum:",
                on_click=_open_conversation,
                args=(row["conversation_id"],),
            )
    if asked_why:
        open_in_analyser(selection, row["row_id"])


def offers_why(selection: Selection) -> bool:
    return remembered(_has_bodies, Selection.of(selection.profile, Filters()))


def why_button(selection: Selection, key: str) -> bool:
    """Drawn only where the export holds request bodies."""
    return offers_why(selection) and st.button(
        "Why did this miss?",
        key=key,
        icon=":material/troubleshoot:",
        help="Compares the request with the one before it, on the Prompt page.",
    )


def open_in_analyser(selection: Selection, row_id: int) -> None:
    with errors_shown(stop=False):
        pair = bodies_to_compare(selection, row_id)
        send_to_prompt([pair.previous, pair.missed], pair.model)


def _has_bodies(selection: Selection) -> bool:
    return has_bodies(selection.store)


def _open_conversation(conversation_id: str) -> None:
    st.session_state[WANTED_CONVERSATION] = conversation_id
    open_view("Misses")
