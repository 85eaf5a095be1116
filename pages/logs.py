"""What was paid, where the cache missed, and what would help."""

from cachemeter.ui.display import errors_shown
from cachemeter.ui.layout import open_tab
from cachemeter.ui.logs import (
    explore,
    latency,
    misses,
    overview,
    reconcile,
    reprice,
    requests,
    sql,
    state,
)
from cachemeter.ui.logs.filter_bar import choose_selection
from cachemeter.ui.logs.sources import choose_logs

VIEWS = {
    "Overview": overview.show,
    "Explore": explore.show,
    "Misses": misses.show,
    "Requests": requests.show,
    "Latency": latency.show_latency,
    "Reliability": latency.show_reliability,
    "Reprice": reprice.show,
    "Reconcile": reconcile.show,
    "SQL": sql.show,
}

logs = choose_logs()
state.follow(logs)
if logs:
    selection = choose_selection(logs)
    name, tab = open_tab(VIEWS, state.VIEW)
    with tab, errors_shown(stop=False):
        VIEWS[name](selection)
