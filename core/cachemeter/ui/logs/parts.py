"""Small pieces that the Logs page's views share."""

from collections.abc import Callable, Mapping

import streamlit as st

from cachemeter.logs.queries.selection import Selection
from cachemeter.logs.table import COLUMNS
from cachemeter.reports.logs.tables import Table
from cachemeter.ui.display import errors_shown, plain
from cachemeter.ui.downloads import table_downloads
from cachemeter.ui.logs.state import VIEW

View = Callable[[Selection], None]
MOST_TABLE_ROWS = 500


def show_views(selection: Selection, views: Mapping[str, View]) -> None:
    """Only the open tab runs. It is still open after a visit to another page."""
    state = st.session_state
    wanted = state.get(VIEW, state.get("logs_last_view"))
    state[VIEW] = state["logs_last_view"] = wanted if wanted in views else next(iter(views))
    tabs = st.tabs(list(views), key=VIEW, on_change="rerun")
    for tab, view in zip(tabs, views.values(), strict=True):
        if tab.open:
            with tab, errors_shown(stop=False):
                view(selection)


def needs(selection: Selection, *columns: str) -> bool:
    """Whether the log has these columns. If not, say which it lacks."""
    missing = selection.profile.missing(*dict.fromkeys(columns))
    if missing:
        names = " or ".join(f"`{name}`" for name in missing if name in COLUMNS)
        st.info(f"This needs fields that the log lacks: it has no {names}.", icon=":material/info:")
    return not missing


def nothing_matches() -> None:
    st.info("No requests match. Widen the period or remove a filter.", icon=":material/search_off:")


def heading(text: str) -> None:
    st.markdown(f"**{plain(text)}**")


def show_table(table: Table, name: str) -> None:
    """Figures sort as numbers and read as text. The downloads have every row, unrounded."""
    frame = table.frame()
    writers = {column.header: column.show for column in table.columns if column.show}
    shown = frame.head(MOST_TABLE_ROWS).style.format(dict(writers), na_rep=table.blank)
    st.dataframe(shown, hide_index=True, placeholder=table.blank)
    if len(frame) > MOST_TABLE_ROWS:
        st.caption(f"The first {MOST_TABLE_ROWS:,} of {len(frame):,} rows. Downloads have all.")
    table_downloads(frame, name)
