"""Handing an estimate on, and opening one that was handed over."""

from functools import partial

import streamlit as st

from cachemeter.common.errors import InputError, quoted
from cachemeter.common.files import MIB, decode_text, refuse_over
from cachemeter.estimates.estimate import Estimate
from cachemeter.estimates.fields import labelled
from cachemeter.estimates.plan import MAX_FILE_BYTES, Plan
from cachemeter.reports.estimate.files import WRITERS
from cachemeter.reports.spreadsheets import XLSX_MIME
from cachemeter.ui.display import refuse
from cachemeter.ui.downloads import download
from cachemeter.ui.estimate import state

_BUTTON_WIDTH = 170
_FILES = {
    ".xlsx": ("Excel workbook", XLSX_MIME, "Live formulas: change an input and the bill follows."),
    ".html": ("Report", "text/html", "One page with the charts, which opens offline."),
    ".csv": ("CSV", "text/csv", "Each line of each bill, for a pivot table."),
    ".json": ("Scenario file", "application/json", "Every input, to open here again."),
}


def share(estimate: Estimate) -> None:
    study = state.study(estimate.request, "scenarios", "focus", "models", "forecast")
    # A download is built after the page has been drawn, too late to show what is wrong.
    study.check()
    for suffix, (label, mime, purpose) in _FILES.items():
        with st.container(horizontal=True, vertical_alignment="center"):
            build = partial(WRITERS[suffix], study)
            looks = "primary" if suffix == ".xlsx" else "secondary"
            download(label, build, f"estimate{suffix}", mime, type=looks, width=_BUTTON_WIDTH)
            st.caption(purpose)
    with st.container(horizontal=True, vertical_alignment="center"):
        wants_link = st.button("Make a link", icon=":material/link:", width=_BUTTON_WIDTH)
        st.caption("The link itself holds the inputs, so anyone who sees it can read them.")
    if wants_link:
        app_url = (st.context.url or "").removesuffix("/").removesuffix("/estimate")
        st.code(study.plan.link(app_url), language=None, wrap_lines=True)
    if study.book.card.rates:
        st.caption("Neither a link nor a scenario file includes your rate card: send that too.")


def opener() -> None:
    """The file is read once, on upload, into the inputs."""
    with st.popover("Open a scenario file", icon=":material/folder_open:"):
        st.file_uploader(
            "Scenario file",
            max_upload_size=MAX_FILE_BYTES // MIB,
            label_visibility="collapsed",
            key=state.key("upload"),
            on_change=_open_upload,
        )


def stop_if_refused() -> None:
    if message := st.session_state.pop(state.key("refusal"), None):
        refuse(labelled(message), "Back to the inputs on this page")


def _open_upload() -> None:
    if not (upload := state.get("upload")):
        return
    source = quoted(upload.name)
    try:
        refuse_over(upload.size, MAX_FILE_BYTES, source)
        state.restore(Plan.from_json(decode_text(upload.getvalue(), source), source), source)
    except InputError as error:
        state.put("refusal", str(error))
