"""Download buttons. A file is built only when its button is pressed."""

from collections.abc import Callable
from typing import Any

import pandas as pd
import streamlit as st

from cachemeter.reports.spreadsheets import XLSX_MIME, csv_bytes, xlsx_bytes


def download(
    label: str, build: Callable[[], bytes | str], file_name: str, mime: str, **looks: Any
) -> None:
    looks = {"type": "tertiary", "icon": ":material/download:"} | looks
    key = f"download_{file_name}"
    st.download_button(label, build, file_name, mime, key=key, on_click="ignore", **looks)


def table_downloads(table: pd.DataFrame | Callable[[], pd.DataFrame], name: str) -> None:
    """`name` is ours, not the user's, and unique on the page."""
    fetch = table if callable(table) else lambda: table
    with st.container(horizontal=True, width="content"):
        download("CSV", lambda: csv_bytes(fetch()), f"{name}.csv", "text/csv")
        download("Excel", lambda: xlsx_bytes({name[:31]: fetch()}), f"{name}.xlsx", XLSX_MIME)
