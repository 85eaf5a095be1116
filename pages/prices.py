"""The catalogue's prices and cache rules, and the visitor's own rate card."""

from cachemeter.pricing.updates import edition
from cachemeter.ui.catalogue import browse, update_button
from cachemeter.ui.display import answer, errors_shown
from cachemeter.ui.layout import open_tab
from cachemeter.ui.prices import price_book
from cachemeter.ui.rate_card_editor import edit_rate_card

with errors_shown():
    answer(f"Prices come from {edition()}, unless your rate card has its own.")

name, tab = open_tab(["Catalogue", "Your rate card"], "prices_tab")
with tab:
    if name == "Catalogue":
        browse(price_book())
        update_button()
    else:
        edit_rate_card()
