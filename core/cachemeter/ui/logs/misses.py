"""The Misses view: what missed the cache, why, and at what cost."""

import streamlit as st

from cachemeter.logs.misses.analysis import find_misses
from cachemeter.logs.queries.selection import Selection
from cachemeter.reports.logs.miss_tables import cause_table
from cachemeter.ui.display import answer, captions
from cachemeter.ui.logs.conversations import show_conversations
from cachemeter.ui.logs.findings import show_finding
from cachemeter.ui.logs.miss_actions import WANTED_CONVERSATION
from cachemeter.ui.logs.parts import needs, show_table
from cachemeter.ui.logs.state import remembered

_FINDINGS_A_PAGE = 5
_PART = "misses_part"


def show(selection: Selection) -> None:
    if not needs(selection, "input_tokens", "cache_read_tokens"):
        return
    with st.spinner("Looking for cache misses…"):
        misses = remembered(find_misses, selection)
    answer(misses.headline())
    captions(misses.notes)
    if WANTED_CONVERSATION in st.session_state:
        st.session_state[_PART] = "Conversations"
    st.session_state.setdefault(_PART, "Findings")
    part = st.segmented_control(
        "Show",
        ["Findings", "Causes", "Conversations"],
        required=True,
        key=_PART,
        label_visibility="collapsed",
        persist_state="session",
    )
    if part == "Conversations":
        show_conversations(selection)
    elif not misses.causes:
        st.caption("Checked: each turn against the one before, and each key's hit rate and writes.")
    elif part == "Causes":
        show_table(cause_table(misses), "miss_causes")
    else:
        _findings(selection, len(misses.findings))


def _findings(selection: Selection, total: int) -> None:
    shown = min(total, st.session_state.get("misses_shown", _FINDINGS_A_PAGE))
    for rank in range(shown):
        show_finding(selection, rank, in_full=True)
    if shown < total:
        st.button(
            f"Show more of the {total}",
            type="tertiary",
            icon=":material/expand_more:",
            on_click=_show_up_to,
            args=(shown + 2 * _FINDINGS_A_PAGE,),
        )


def _show_up_to(findings: int) -> None:
    st.session_state["misses_shown"] = findings
