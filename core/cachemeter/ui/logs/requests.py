"""The request log, a page at a time, with one request's full detail."""

from math import ceil

import streamlit as st

from cachemeter.logs.queries.request_log import (
    ORDERS,
    RequestPage,
    Row,
    count_rows,
    request_page,
)
from cachemeter.logs.queries.selection import Selection
from cachemeter.reports.logs.requests import describe_request, request_table
from cachemeter.reports.logs.tables import for_download
from cachemeter.ui.downloads import table_downloads
from cachemeter.ui.logs.miss_actions import request_actions
from cachemeter.ui.logs.parts import nothing_matches
from cachemeter.ui.logs.state import remembered, weakly
from cachemeter.ui.tables import definitions

_PAGE_ROWS = 50
_MOST_DOWNLOADED = 20_000
_TABLE_PIXELS, _DETAIL_PIXELS = 560, 420
_LONGEST_VALUE = 5_000


def show(selection: Selection) -> None:
    total = remembered(count_rows, selection)
    if not total:
        nothing_matches()
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        order = st.selectbox(
            "Order",
            list(ORDERS),
            format_func=lambda name: f"{name.capitalize()} first",
            label_visibility="collapsed",
            key="logs_order",
            persist_state="session",
            width=160,
        )
        # Other rows begin again at the first page, with none chosen.
        rows_shown = hash((selection.filters, order, total))
        pages = ceil(total / _PAGE_ROWS)
        number = st.pagination(pages, key=f"logs_page_{rows_shown}", persist_state="session")
        page = remembered(request_page, selection, _PAGE_ROWS, (number - 1) * _PAGE_ROWS, order)
        _downloads(selection, order)
    hints = {
        f"{page.describe()} Click one for its detail.": True,
        "≈ marks the gateway's estimates.": any(row["tokens_estimated"] for row in page.rows),
        f"Downloads have the first {_MOST_DOWNLOADED:,}.": total > _MOST_DOWNLOADED,
    }
    st.caption(" ".join(hint for hint, applies in hints.items() if applies))
    with st.container(horizontal=True):
        position = _table(page, selection, key=f"logs_rows_{rows_shown}_{number}")
        if position is not None:
            with st.container(width=_DETAIL_PIXELS):
                _detail(selection, page.rows[position])


def _downloads(selection: Selection, order: str) -> None:
    fetch = weakly(selection)
    table_downloads(
        lambda: for_download(request_page(fetch(), _MOST_DOWNLOADED, 0, order).frame()),
        "request_log",
    )


def _table(page: RequestPage, selection: Selection, key: str) -> int | None:
    """The position of the row that was clicked."""
    table = request_table(page, selection)
    right = st.column_config.TextColumn(alignment="right")
    cells = st.dataframe(
        table.frame(),
        height=_TABLE_PIXELS if len(page.rows) > 10 else "content",
        hide_index=True,
        column_config={column.header: right for column in table.columns if column.show},
        key=key,
        on_select="rerun",
        selection_mode="single-cell",
    ).selection.cells
    return cells[0][0] if cells else None


def _detail(selection: Selection, row: Row) -> None:
    request_actions(selection, row)
    for name, lines in describe_request(row, selection).items():
        definitions({label: value[:_LONGEST_VALUE] for label, value in lines.items()}, name)
