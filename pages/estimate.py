"""What a month costs at a cache hit rate, and where break-even is."""

from cachemeter.estimates.estimate import run_estimate
from cachemeter.ui.estimate import form, planning, sharing, state, views
from cachemeter.ui.estimate.widgets import errors_labelled
from cachemeter.ui.layout import open_tab, workbench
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

state.prepare()

headline, inputs, detail = workbench()
with inputs:
    form.origin_caption()
    form.inputs()
    sharing.opener()

with headline, errors_labelled():
    sharing.stop_if_refused()
    views.input_bill_of_fix()
    form.ask_for_blanks()
    estimate = run_estimate(state.request(), price_book())
    views.headline(estimate)

with detail:
    name, tab = open_tab(VIEWS, state.key("tab"))
with tab, errors_labelled():
    VIEWS[name](estimate)
