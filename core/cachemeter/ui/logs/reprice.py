"""The Reprice view: the same requests on another model or rate card."""

import streamlit as st

from cachemeter.common.files import MIB, decode_text
from cachemeter.logs.queries.selection import Selection
from cachemeter.logs.repricing.reprice import busiest_model, reprice
from cachemeter.pricing.rate_card import RateCard
from cachemeter.pricing.rate_card_files import MAX_CARD_BYTES, parse_rate_card
from cachemeter.reports.logs.miss_charts import reprice_chart
from cachemeter.reports.logs.miss_tables import reprice_table
from cachemeter.ui.charts import show_chart
from cachemeter.ui.display import answer, captions, plain
from cachemeter.ui.logs.parts import needs, show_table
from cachemeter.ui.logs.state import remembered
from cachemeter.ui.prices import pick_model

_MODEL, _CARD, _UPLOAD = "reprice_model", "reprice_card", "reprice_upload"


def show(selection: Selection) -> None:
    if not needs(selection, "input_tokens"):
        return
    state = st.session_state
    if _MODEL not in state:
        state[_MODEL] = remembered(busiest_model, selection)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        model = pick_model(_MODEL, "Bill the same requests on", "The models that they used")
        with st.popover("Another rate card", icon=":material/request_quote:"):
            st.file_uploader(
                "As TOML or CSV",
                ["toml", "csv", "tsv"],
                max_upload_size=MAX_CARD_BYTES // MIB,
                key=_UPLOAD,
                on_change=_keep_card,
            )
        if _CARD in state:
            st.button(
                plain(state[_CARD][0]),
                icon=":material/close:",
                on_click=_drop_card,
                help="Stop using this rate card.",
            )
    card = _card()
    if model is None and card is None:
        st.info("Choose a model, a rate card or both.", icon=":material/info:")
        return
    repricing = remembered(reprice, selection, model, card)
    answer(repricing.headline())
    if repricing.lines:
        show_chart(reprice_chart(repricing))
        show_table(reprice_table(repricing), "repriced")
    captions(repricing.notes)


def _keep_card() -> None:
    """A rate card is for the log's own models, unless another is chosen afterwards."""
    if upload := st.session_state[_UPLOAD]:
        st.session_state[_CARD] = (upload.name, upload.getvalue())
        st.session_state[_MODEL] = None
    else:
        _drop_card()


def _drop_card() -> None:
    st.session_state.pop(_CARD, None)


def _card() -> RateCard | None:
    if _CARD not in st.session_state:
        return None
    name, data = st.session_state[_CARD]
    return parse_rate_card(decode_text(data, "The rate card"), name)
