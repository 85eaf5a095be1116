"""The button that downloads the log report."""

import weakref

import streamlit as st

from cachemeter.common.errors import InputError
from cachemeter.logs.queries.selection import Selection


def report_button(selection: Selection) -> None:
    # Streamlit keeps the callable after the visitor leaves, and it must not keep their logs.
    profile, filters = weakref.ref(selection.profile), selection.filters

    def build() -> str:
        from cachemeter.reports.misses.report import selection_report

        if (alive := profile()) is None:
            raise InputError("These logs are no longer open.")
        return selection_report(Selection.of(alive, filters))

    st.download_button(
        "Download a report",
        build,
        "cachemeter-report.html",
        "text/html",
        on_click="ignore",
        icon=":material/description:",
        help="The overview and findings as one HTML file, with no prompt text in it.",
    )
