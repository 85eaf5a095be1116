"""The visitor's prices, and the widgets that choose among them."""

from typing import Final

import streamlit as st

from cachemeter.api import served
from cachemeter.pricing.book import PriceBook
from cachemeter.pricing.model import SAMPLE_MODEL

# Keeps the book's order, makers first. The default ranks the shortest provider's name first.
MODEL_SEARCH: Final = "contains"
_OWN_RATES = {
    "inputPerMillion": "Input",
    "outputPerMillion": "Output",
    "cacheReadPerMillion": "Cache read",
    "cacheWritePerMillion": "Cache write",
}


def price_book() -> PriceBook:
    """With the visitor's rate card, or else the one named on the command line."""
    book: PriceBook = st.session_state.get("price_book", served.current().book)
    return book


def model_label(model_id: str) -> str:
    return f"{model_id} (sample pricing)" if model_id == SAMPLE_MODEL else model_id


def pick_model(key: str, label: str = "Model", placeholder: str | None = None) -> str | None:
    """Opens on the sample model or, given a placeholder, on none."""
    options = price_book().model_ids()
    chosen = st.session_state.get(key)
    if chosen and chosen not in options:
        options.append(chosen)
    return st.selectbox(
        label,
        options,
        index=None if placeholder else 0,
        format_func=model_label,
        placeholder=placeholder,
        filter_mode=MODEL_SEARCH,
        key=key,
        persist_state="session",
    )


def own_rate_inputs(key: str) -> dict[str, float] | None:
    """The `pricing` object of a request. Each widget's key is `{key}_{field}`."""
    st.caption("US dollars per million tokens. Leave them all blank to use the model's.")
    columns = st.columns(2)
    typed = {
        field: columns[index % 2].number_input(
            label, value=None, format="%g", key=f"{key}_{field}", persist_state="session"
        )
        for index, (field, label) in enumerate(_OWN_RATES.items())
    }
    return {field: value for field, value in typed.items() if value is not None} or None
