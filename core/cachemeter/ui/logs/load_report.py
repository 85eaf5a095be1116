"""The load report on the page, with a way to price what is unpriced, and the export."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from weakref import ref

import pandas as pd
import streamlit as st

from cachemeter.common.errors import InputError, fields_named
from cachemeter.logs.export import export_logs
from cachemeter.logs.loading.report import MAX_LISTED_REJECTIONS, LoadReport
from cachemeter.logs.store import LogStore
from cachemeter.pricing.book import PriceBook
from cachemeter.pricing.model import SAMPLE_MODEL
from cachemeter.pricing.rate_card import RateCard
from cachemeter.ui.display import captions, errors_shown, plain
from cachemeter.ui.downloads import download, table_downloads
from cachemeter.ui.logs import session
from cachemeter.ui.logs.mapping import map_columns, mapping_download
from cachemeter.ui.logs.session import Choice
from cachemeter.ui.prices import MODEL_SEARCH, own_rate_inputs, price_book

_NO_MODEL = "(no model)"


def show_load_report(store: LogStore, choice: Choice) -> None:
    report = store.report
    st.write(plain(report.sentence))
    captions([*report.reading_notes, *report.pricing_notes])
    views: list[tuple[str, object, Callable[[], None]]] = [
        ("Unpriced", report.unpriced, lambda: _unpriced(report, choice)),
        ("Rejected rows", report.rejections, lambda: _rejections(report)),
        ("Files", report.files, lambda: _files(report)),
        ("Models", report.models, lambda: _models(report, choice)),
        ("Columns", report.tables, lambda: map_columns(report.distinct_tables, choice)),
    ]
    shown = {title: view for title, entries, view in views if entries}
    for tab, view in zip(st.tabs(list(shown)), shown.values(), strict=True):
        with tab:
            view()
    mapping_download(choice.options)


def export_buttons(store: LogStore) -> None:
    # Streamlit keeps a download's function, which must not keep the logs.
    held = ref(store)

    def build(name: str) -> bytes:
        if (logs := held()) is None:
            raise InputError("These logs have been closed.")
        with TemporaryDirectory(dir=logs.folder) as folder:
            export_logs(logs, Path(folder, name))
            return Path(folder, name).read_bytes()

    st.caption("Every request, in one layout and with its price. No prompt text.")
    parquet = "application/vnd.apache.parquet"
    download(
        "Parquet, which reopens at once", lambda: build("r.parquet"), "requests.parquet", parquet
    )
    download("CSV", lambda: build("r.csv"), "requests.csv", "text/csv")


def _table(entries: Sequence[Any], /, **titles: str) -> pd.DataFrame:
    table = pd.DataFrame([asdict(entry) for entry in entries], columns=list(titles)).rename(
        columns=titles
    )
    numbers = {
        str(title): st.column_config.NumberColumn(format="localized")
        for title in table.select_dtypes("number")
    }
    st.dataframe(table, hide_index=True, column_config=numbers, placeholder="none")
    return table


def _files(report: LoadReport) -> None:
    _table(report.files, file="File", format="Format", rows_read="Rows", rejected_rows="Rejected")
    if report.skipped_files:
        _table(report.skipped_files, reason="Skipped")


def _rejections(report: LoadReport) -> None:
    table = _table(report.rejections, file="File", line="Line or record", reason="Reason")
    if report.rejected_rows > MAX_LISTED_REJECTIONS:
        st.caption(f"The first {MAX_LISTED_REJECTIONS:,} of {report.rejected_rows:,}.")
    table_downloads(table, "rejected_rows")


def _models(report: LoadReport, choice: Choice) -> None:
    _table(report.models, name="Name in the log", priced_as="Priced as", rows="Rows")
    _supply_price([match.name for match in report.models], choice, "log_model")


def _unpriced(report: LoadReport, choice: Choice) -> None:
    _table(report.unpriced, name="Model", reason="Why", rows="Rows", tokens="Tokens")
    _supply_price([group.name for group in report.unpriced], choice, "log_unpriced")


def _supply_price(names: list[str | None], choice: Choice, key: str) -> None:
    options = list(dict.fromkeys(name or _NO_MODEL for name in names))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.selectbox(
            "Model in the log", options, key=f"{key}_name", persist_state="session", width=300
        )
        target = st.selectbox(
            "Price it as",
            [model for model in price_book().model_ids() if model != SAMPLE_MODEL],
            index=None,
            placeholder="Search the catalogue",
            filter_mode=MODEL_SEARCH,
            key=f"{key}_as",
            persist_state="session",
            width=300,
        )
        aliased = _aliased(choice, name, target) if target else None
        st.button(
            "Apply",
            key=f"{key}_apply",
            disabled=not target,
            on_click=session.propose,
            args=(aliased,),
        )
        with st.popover("Or type its rates", type="tertiary"):
            rates = own_rate_inputs(f"{key}_rate")
            if st.button("Add to my rate card", key=f"{key}_add", disabled=not rates) and rates:
                with errors_shown(stop=False):
                    _add_rates(name, rates, choice)
                    st.rerun()


def _aliased(choice: Choice, name: str, target: str) -> Choice:
    if name == _NO_MODEL:
        return choice.with_options(assume_model=target)
    return choice.with_options(aliases=choice.options.aliases | {name: target})


def _add_rates(name: str, rates: dict[str, float], choice: Choice) -> None:
    lines = price_book().card.rates
    others = [line for line in lines if line.unit or line.model.lower() != name.lower()]
    with fields_named(lambda field: "A rate"):
        card = RateCard.check({"rates": [*others, {"model": name, **rates}]})
    st.session_state["price_book"] = PriceBook(card)
    aliases = {alias: to for alias, to in choice.options.aliases.items() if alias != name}
    unaliased = choice.with_options(aliases=aliases)
    session.propose(_aliased(choice, name, name) if name == _NO_MODEL else unaliased)
