"""What a month costs at a cache hit rate, and where break-even is."""

import streamlit as st

from cachemeter.estimates.estimate import run_estimate
from cachemeter.ui.estimate import form, planning, sharing, state, views
from cachemeter.ui.estimate.widgets import errors_labelled
from cachemeter.ui.prices import price_book

VIEWS = {
    "Overview": views.overview,
    "Workings": views.workings,
    "Cache options": views.options,
    "Models": views.models,
    "Scenarios": planning.scenarios,
    "Sensitivity": planning.what_moves_it,
    "Forecast": planning.forecast,
    "Share": sharing.share,
}

with errors_labelled(stop=False):
    state.prepare()

inputs, results = st.columns([3, 7], gap="large")
with inputs:
    form.origin_caption()
    form.inputs()
    sharing.opener()

with results, errors_labelled():
    form.ask_for_blanks()
    estimate = run_estimate(state.request(), price_book())
    views.headline(estimate)
    tabs = st.tabs(list(VIEWS), key=state.keep_tab(), on_change="rerun")
    for tab, view in zip(tabs, VIEWS.values(), strict=True):
        if tab.open:
            with tab, errors_labelled():
                view(estimate)
