"""The hit rate and bill that a log would get under another cache."""

import streamlit as st

from cachemeter.ui.replay import inputs, session, views

choices, results = st.columns([3, 7], gap="large")
with choices:
    inputs.choose_log()
    typed = inputs.typed_options()

with results, inputs.errors_labelled():
    with st.container():
        replay = session.current_replay(inputs.options(typed))
        views.headline(replay)
    shown = views.views_of(replay)
    tabs = st.tabs(list(shown), key="replay_tab", on_change="rerun")
    for tab, view in zip(tabs, shown.values(), strict=True):
        if tab.open:
            with tab:
                view(replay)
