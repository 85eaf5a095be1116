"""One conversation as a timeline of reads, writes and pauses, and the costliest misses."""

from dataclasses import replace

import streamlit as st

from cachemeter.common.formatting import counted
from cachemeter.logs.misses.conversations import Rows, missed_list, timeline, worst_conversations
from cachemeter.logs.queries.selection import Selection
from cachemeter.reports.logs.miss_charts import timeline_chart
from cachemeter.reports.logs.miss_tables import missed_table, thread_label, timeline_table
from cachemeter.ui.charts import show_chart
from cachemeter.ui.logs.miss_actions import (
    WANTED_CONVERSATION,
    offers_why,
    open_in_analyser,
    why_button,
)
from cachemeter.ui.logs.parts import needs, show_table
from cachemeter.ui.logs.state import remembered

_CONVERSATION, _THREAD = "misses_conversation", "misses_thread"


def show_conversations(selection: Selection) -> None:
    wanted = st.session_state.pop(WANTED_CONVERSATION, None)
    if not needs(selection, "conversation_id"):
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        conversation = _choose_conversation(selection, wanted)
        thread = None if conversation is None else _choose_thread(selection, conversation)
    if thread is None:
        st.info("No request in this selection has a conversation id.", icon=":material/info:")
        return
    show_chart(timeline_chart(thread.rows, selection.window.zone))
    whole = remembered(timeline, selection, conversation or "")
    cut = f" These are the first {len(whole.rows):,} of {whole.total:,} requests."
    st.caption(
        "A triangle marks a miss, and a dashed line a pause of 3 minutes or more."
        + (cut if whole.total > len(whole.rows) else "")
    )
    _ask_why(selection, thread)
    turns = st.expander("Every turn", key="misses_turns", on_change="rerun")
    if turns.open:
        with turns:
            show_table(timeline_table(whole), "conversation")
    worst = st.expander(
        "The costliest misses in all conversations", key="misses_all", on_change="rerun"
    )
    if worst.open:
        with worst:
            missed = remembered(missed_list, selection)
            st.caption(f"{len(missed.rows):,} of {missed.total:,}.")
            show_table(missed_table(missed), "missed_requests")


def _choose_conversation(selection: Selection, wanted: str | None) -> str | None:
    state, losses = st.session_state, remembered(worst_conversations, selection)
    asked_for = remembered(_asked_for, selection)
    if wanted is not None:
        state[_CONVERSATION] = wanted
        asked_for.append(wanted)
    choices = list(dict.fromkeys([*losses, *asked_for]))
    if not choices:
        return None
    if state.get(_CONVERSATION) not in choices:
        state[_CONVERSATION] = choices[0]

    def label(name: str) -> str:
        if (loss := losses.get(name)) is None:
            return name
        if not loss.requests:
            return f"{name} · no misses"
        return f"{name} · {loss.amount()} in {counted(loss.requests, 'request')}"

    chosen: str = st.selectbox(
        "Conversation, costliest misses first",
        choices,
        format_func=label,
        key=_CONVERSATION,
        persist_state="session",
    )
    return chosen


def _asked_for(_: Selection) -> list[str]:
    """The conversations opened from a request, which are forgotten with the selection."""
    return []


def _choose_thread(selection: Selection, conversation: str) -> Rows:
    whole = remembered(timeline, selection, conversation)
    missed: dict[str, int] = {}
    for turn in whole.rows:
        name = thread_label(turn["thread_id"])
        missed[name] = missed.get(name, 0) + (turn["missed_tokens"] or 0)
    threads = sorted(missed, key=lambda name: -missed[name])
    chosen = threads[0]
    if len(threads) > 1:
        if st.session_state.get(_THREAD) not in threads:
            st.session_state[_THREAD] = chosen
        chosen = st.selectbox("Thread", threads, key=_THREAD, persist_state="session", width=260)
    return replace(whole, rows=[t for t in whole.rows if thread_label(t["thread_id"]) == chosen])


def _ask_why(selection: Selection, thread: Rows) -> None:
    misses = {turn["turn"]: turn for turn in thread.rows if turn["cause"]}
    if not (misses and offers_why(selection)):
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        turn = st.selectbox(
            "Missed turn",
            sorted(misses, key=lambda turn: -misses[turn]["missed_tokens"]),
            key="misses_turn",
            persist_state="session",
            width=140,
        )
        asked = why_button(selection, "conversation_why")
    if asked:
        open_in_analyser(selection, misses[turn]["row_id"])
