"""Showing an estimate's charts, tables and errors."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import pandas as pd
import streamlit as st

from cachemeter.common.errors import InputError, UnpricedError
from cachemeter.estimates.fields import labelled
from cachemeter.reports.estimate.tables import EstimateTable
from cachemeter.ui.display import captions, errors_shown, plain
from cachemeter.ui.downloads import table_downloads
from cachemeter.ui.estimate import state
from cachemeter.ui.tables import text_table


@contextmanager
def errors_labelled() -> Iterator[None]:
    """Show bad input with each field called by its label, and offer any that are hidden."""
    try:
        yield
    except InputError as error:
        with errors_shown(stop=False):
            raise InputError(labelled(str(error))) from None
        if isinstance(error, UnpricedError) and not str(error).startswith("Scenario"):
            with st.container(horizontal=True):
                for name in state.closed_sections_named_in(str(error)):
                    st.button(f"Add “{name}”", on_click=state.open_section, args=(name,))
        st.stop()


def lead(*sentences: str) -> None:
    st.markdown(f"**{plain(sentences[0])}** {plain(' '.join(sentences[1:]))}")


def remarks(lines: Iterable[str]) -> None:
    captions(map(labelled, lines))


def show_table(table: EstimateTable, file_name: str) -> None:
    shown = table.shown()
    text_table(shown.headers, shown.rows, [column.kind != "text" for column in table.columns])
    table_downloads(lambda: pd.DataFrame(table.plain()), file_name)
