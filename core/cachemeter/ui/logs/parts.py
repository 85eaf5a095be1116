"""Small pieces that the Logs page's views share."""

import streamlit as st

from cachemeter.logs.queries.selection import Selection
from cachemeter.reports.table import Table
from cachemeter.ui.downloads import table_downloads

MOST_TABLE_ROWS = 500


def needs(selection: Selection, *columns: str) -> bool:
    """Whether the log has these columns. If not, say which it lacks."""
    missing = selection.profile.lacks(*columns)
    for sentence in missing:
        st.info(sentence, icon=":material/info:")
    return not missing


def nothing_matches() -> None:
    st.info("No requests match. Widen the period or remove a filter.", icon=":material/search_off:")


def show_table(table: Table, name: str) -> None:
    """Figures sort as numbers and read as text. The downloads have every row, unrounded."""
    frame = table.frame()
    writers = {column.header: column.show for column in table.columns if column.show}
    shown = frame.head(MOST_TABLE_ROWS).style.format(dict(writers), na_rep=table.blank)
    st.dataframe(shown, hide_index=True, placeholder=table.blank)
    if len(frame) > MOST_TABLE_ROWS:
        st.caption(f"The first {MOST_TABLE_ROWS:,} of {len(frame):,} rows. Downloads have all.")
    table_downloads(frame, name)
