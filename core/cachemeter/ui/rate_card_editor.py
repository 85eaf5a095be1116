"""The visitor's rate card: uploaded, edited in place and downloaded."""

import pandas as pd
import streamlit as st

from cachemeter.common.files import MIB, decode_text
from cachemeter.common.formatting import counted
from cachemeter.pricing.book import PriceBook
from cachemeter.pricing.rate_card import SERVICE_TIERS, RateCard
from cachemeter.pricing.rate_card_files import (
    MAX_CARD_BYTES,
    card_from_rows,
    parse_rate_card,
    rate_card_toml,
)
from cachemeter.ui.display import errors_shown
from cachemeter.ui.downloads import download
from cachemeter.ui.prices import price_book

_RATES = {
    "input_per_million": "Input",
    "output_per_million": "Output",
    "cache_read_per_million": "Cache read",
    "cache_write_per_million": "Cache write",
    "cache_write_long_per_million": "Long write",
    "cache_storage_per_million_hour": "Storage an hour",
}
_COLUMNS = {
    "model": st.column_config.TextColumn("Model", width="medium"),
    **{
        name: st.column_config.NumberColumn(label, format="$%.6g") for name, label in _RATES.items()
    },
    "effective_from": st.column_config.DateColumn("Effective from", format="YYYY-MM-DD"),
    "above_input_tokens": st.column_config.NumberColumn("Above input tokens", step=1),
    "service_tier": st.column_config.SelectboxColumn("Service", options=SERVICE_TIERS),
    "unit": st.column_config.TextColumn("Unit", help="Such as images, on a line of its own."),
    "per_unit": st.column_config.NumberColumn("For one unit", format="$%.6g"),
}
_TYPES = dict.fromkeys(_COLUMNS, "float64") | {
    "model": "string",
    "effective_from": "datetime64[s]",
    "service_tier": "string",
    "unit": "string",
}


def edit_rate_card() -> None:
    state = st.session_state
    st.write(
        "Your prices replace the catalogue's on every page, logs included. They are in US dollars "
        "per million tokens. A blank cache rate keeps its listed multiple of the input price."
    )
    if state.get("card_shown") is not price_book():
        state["card_draft"] = _table(price_book().card)
    upload = st.file_uploader(
        "Open a rate card", type=["toml", "csv", "tsv"], max_upload_size=MAX_CARD_BYTES // MIB
    )
    if upload and upload.file_id != state.get("card_file_id"):
        with errors_shown(stop=False):
            card = parse_rate_card(decode_text(upload.getvalue(), "The file"), upload.name)
            state["card_draft"], state["card_file_id"] = _table(card), upload.file_id
    key = f"card_editor_{state.get('card_file_id')}"
    if key not in state:
        # The editor holds changes to its first table, and forgets them when it leaves the screen.
        state["card_start"] = state["card_draft"]
    draft = state["card_draft"] = st.data_editor(
        state["card_start"],
        column_config=_COLUMNS,
        num_rows="dynamic",
        hide_index=True,
        placeholder="",
        key=key,
    ).reset_index(drop=True)
    with errors_shown(stop=False):
        rows = draft.astype(object).where(draft.notna(), None).to_dict("records")
        card = card_from_rows({f"Row {n}": row for n, row in enumerate(rows, 1)})
        if card != price_book().card:
            state["price_book"] = PriceBook(card)
    state["card_shown"] = price_book()
    if (card := price_book().card).rates:
        st.caption(f"In use: {counted(len(card.rates), 'line')}. Download the card to keep it.")
        download("Rate card (TOML)", lambda: rate_card_toml(card), "rates.toml", "application/toml")


def _table(card: RateCard) -> pd.DataFrame:
    rows = [line.model_dump(exclude_defaults=True) for line in card.rates]
    return pd.DataFrame(rows, columns=list(_COLUMNS)).astype(_TYPES)
