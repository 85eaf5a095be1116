import streamlit as st

from cachemeter.pricing.updates import edition
from cachemeter.ui.catalogue import browse, update_button
from cachemeter.ui.display import answer, errors_shown
from cachemeter.ui.prices import price_book
from cachemeter.ui.rate_card_editor import edit_rate_card

with errors_shown():
    answer(f"Prices come from {edition()}, unless your rate card has its own.")

catalogue, rate_card = st.tabs(["Catalogue", "Your rate card"], key="prices_tab", on_change="rerun")
if rate_card.open:
    with rate_card:
        edit_rate_card()
else:
    with catalogue:
        browse(price_book())
        update_button()
