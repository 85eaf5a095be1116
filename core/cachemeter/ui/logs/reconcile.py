"""The Reconcile view: computed cost against a cost export or an invoice's total."""

import streamlit as st

from cachemeter.common.errors import fields_named
from cachemeter.logs.queries.selection import Selection
from cachemeter.logs.reconciliation.ledger import has_bill
from cachemeter.logs.reconciliation.reconcile import load_bill, reconcile
from cachemeter.logs.reconciliation.result import Reconciliation
from cachemeter.reports.reconciliation import cause_lines, line_table
from cachemeter.reports.reconciliation_chart import sides_chart
from cachemeter.ui.charts import show_chart
from cachemeter.ui.display import answer, captions, heading, plain
from cachemeter.ui.logs.parts import show_table
from cachemeter.ui.logs.state import remembered
from cachemeter.ui.uploads import Files, opened, take_uploads

_FILES, _TOTAL = "reconcile_files", "reconcile_total"
_LABELS = {"bill": "The file", "invoice_total": "Invoice total", "currency": "Currency"}
_GROUPINGS = {"both": "Day and model", "day": "Day", "model": "Model"}


def show(selection: Selection) -> None:
    files: Files = st.session_state.get(_FILES, ())
    with st.container(horizontal=True, vertical_alignment="bottom"):
        _export_picker(files)
        typed = st.text_input(
            "Or an invoice's total",
            placeholder="1,234.56",
            key=_TOTAL,
            persist_state="session",
            width=200,
        ).strip()
        currency = _currency_picker(selection)
    if not (files or typed or has_bill(selection.store)):
        st.info(
            "Add the provider's cost export to compare it with these logs by day and model, "
            "or type the invoice's total.",
            icon=":material/receipt_long:",
        )
        return
    with fields_named(lambda field: _LABELS.get(field, field)):
        found = remembered(_reconciled, selection, () if typed else files, typed or None, currency)
    answer(found.headline())
    if not found.agrees:
        heading("Likely causes")
        st.markdown(
            "\n".join(
                f"- **{plain(name)}, {plain(amount)}.** {plain(why)}"
                for name, amount, why in cause_lines(found)
            )
        )
    show_chart(sides_chart(found))
    by = st.segmented_control(
        "Rows",
        list(_GROUPINGS),
        default="both",
        required=True,
        format_func=_GROUPINGS.__getitem__,
        key="reconcile_by",
        persist_state="session",
        label_visibility="collapsed",
    )
    show_table(line_table(found, by), "reconciliation")
    captions(found.notes)


def _reconciled(
    selection: Selection, files: Files, total: str | None, currency: str | None
) -> Reconciliation:
    if not files:
        return reconcile(selection, None, total, currency)
    bill = load_bill(opened(files), selection.store)
    try:
        return reconcile(selection, bill, None, currency)
    finally:
        bill.close()


def _export_picker(files: Files) -> None:
    if files:
        more = f" and {len(files) - 1} more" if len(files) > 1 else ""
        st.button(
            plain(files[0][0] + more),
            icon=":material/close:",
            on_click=st.session_state.pop,
            args=(_FILES,),
            help="Stop using this cost export.",
        )
        return
    with st.popover("Add a cost export", icon=":material/upload_file:"):
        label = "From OpenAI, Anthropic or OpenRouter, or any table of days, models and costs"
        take_uploads(label, "reconcile_upload", _keep_files)


def _keep_files(files: Files) -> None:
    st.session_state.update({_FILES: files, _TOTAL: ""})


def _currency_picker(selection: Selection) -> str | None:
    """Only where the logs are in more than one."""
    held = list(selection.profile.currencies)
    if len(held) < 2:
        return None
    return st.selectbox(
        "Currency", held, key="reconcile_currency", persist_state="session", width=120
    )
