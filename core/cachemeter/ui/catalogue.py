"""Browsing the catalogue: the price list, and one model's rules and history."""

import streamlit as st

from cachemeter.common.formatting import brief_rate
from cachemeter.pricing.book import PriceBook
from cachemeter.pricing.price_list import PriceRow, price_history, price_list, rule_facts
from cachemeter.pricing.rates import TokenClass
from cachemeter.pricing.updates import update_prices
from cachemeter.reports.price_tables import history_chart, price_table
from cachemeter.ui.charts import show_chart
from cachemeter.ui.display import captions, errors_shown, heading, plain
from cachemeter.ui.downloads import table_downloads
from cachemeter.ui.tables import definitions


def browse(book: PriceBook) -> None:
    search = st.text_input(
        "Search models",
        placeholder="A model or provider, such as sonnet or openai gpt-6",
        key="price_search",
        persist_state="session",
    )
    rows = price_list(book, search)
    if not rows:
        st.info("No model matches. You can add your own under Your rate card.")
        return
    table = price_table(rows)
    listing, detail = st.columns([3, 2], gap="large")
    with listing:
        price = st.column_config.NumberColumn(format="$%.5g")
        # No key: new rows would come quicker, but at the old scroll position and column widths.
        chosen = st.dataframe(
            table,
            hide_index=True,
            height=520 if len(rows) > 10 else "auto",
            placeholder="unknown",
            column_order=[name for name in table.columns if name != TokenClass.CACHE_WRITE_LONG],
            column_config={str(name): price for name in TokenClass},
            on_select="rerun",
            selection_mode="single-row-required",
        ).selection.rows
        st.caption(
            "US dollars per million tokens, at today's standard rates. Select a model for more."
        )
        table_downloads(table, "prices")
    with detail:
        _model_detail(rows[chosen[0] if chosen else 0])


def update_button() -> None:
    explanation = (
        "Downloads the current genai-prices list, for everyone who uses this server. "
        "It is the only request that Cachemeter ever sends."
    )
    if st.button("Fetch newer prices", icon=":material/sync:", help=explanation):
        with errors_shown(stop=False), st.spinner("Fetching prices"):
            update_prices()
            st.rerun()


def _model_detail(row: PriceRow) -> None:
    model = row.model
    st.subheader(plain(model.id), anchor=False)
    prices = {
        f"{name}, per million": brief_rate(value)
        for name, value in row.rates.by_class().items()
        if value is not None
    }
    definitions(prices | rule_facts(model.rules))
    notes = [row.quote.source, *row.quote.notes] if row.quote else ["No token price is listed."]
    captions([*notes, *(f"Rules: {s.text}, read {s.checked}." for s in model.rules.sources)])
    history = price_history(model)
    if len(history) > 1:
        heading("Price history")
        show_chart(history_chart(history))
