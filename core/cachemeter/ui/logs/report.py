"""The button that downloads the log report."""

import streamlit as st

from cachemeter.logs.queries.selection import Selection
from cachemeter.ui.logs.state import weakly


def report_button(selection: Selection) -> None:
    selected = weakly(selection)

    def build() -> str:
        from cachemeter.reports.logs.report import selection_report

        return selection_report(selected())

    st.download_button(
        "Download a report",
        build,
        "cachemeter-report.html",
        "text/html",
        on_click="ignore",
        icon=":material/description:",
        help="The overview and findings as one HTML file, with no prompt text in it.",
    )
