"""The SQL view: the user's own query over the selected rows."""

import streamlit as st

from cachemeter.common.errors import InputError
from cachemeter.common.formatting import counted
from cachemeter.logs.queries.selection import Selection
from cachemeter.logs.user_sql.examples import EXAMPLES
from cachemeter.logs.user_sql.query import column_list, run_sql
from cachemeter.logs.user_sql.shapes import Limits, SqlResult
from cachemeter.ui.display import errors_shown
from cachemeter.ui.downloads import table_downloads
from cachemeter.ui.logs.state import remembered

_QUERY, _EXAMPLE = "sql_query", "sql_example"
_LIMITS = Limits()


def show(selection: Selection) -> None:
    st.session_state.setdefault(_QUERY, next(iter(EXAMPLES.values())))
    query = st.text_area(
        "A DuckDB query over `requests`, which holds the selected rows. Times are UTC.",
        key=_QUERY,
        height="content",
        persist_state="session",
    )
    with st.container(horizontal=True):
        # Leaving the box sends its text, which is all that running takes.
        st.button("Run", type="primary", icon=":material/play_arrow:")
        st.menu_button("Examples", list(EXAMPLES), key=_EXAMPLE, on_click=_use_example)
        columns = st.popover("Columns", key="sql_columns", on_change="rerun")
    if columns.open:
        columns.dataframe(column_list().frame(), hide_index=True, width=720)
    with errors_shown(stop=False):
        result = _result(selection, query)
        table = result.frame()
        st.dataframe(table, hide_index=True, placeholder="NULL")
        size = counted(len(table), "row")
        st.caption(f"Only the first {size}. `logs sql` gives more." if result.truncated else size)
        table_downloads(table, "query")


def _use_example() -> None:
    st.session_state[_QUERY] = EXAMPLES[st.session_state[_EXAMPLE]]


def _result(selection: Selection, query: str) -> SqlResult:
    """Only the last outcome is kept, a failure too, so that a slow query never runs twice."""
    last = remembered(_last_outcome, selection)
    if query not in last:
        last.clear()
        try:
            with st.spinner("Running…"):
                last[query] = run_sql(selection, query, _LIMITS)
        except InputError as error:
            last[query] = str(error)
    if isinstance(outcome := last[query], str):
        raise InputError(outcome)
    return outcome


def _last_outcome(_: Selection) -> dict[str, SqlResult | str]:
    return {}
