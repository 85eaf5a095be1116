"""What a prompt wastes, and its fix."""

import streamlit as st

from cachemeter.ui.display import answer, errors_shown
from cachemeter.ui.prompt import inputs, views

inputs.prepare()
texts = inputs.texts()
settings = inputs.settings()
if not texts:
    answer("Paste a prompt to see what a cache could reuse, and how to fix the rest.")
    st.stop()

with errors_shown():
    analysis = inputs.analysis_of(texts, settings)

views.headline(analysis)
left, right = st.columns(2, gap="medium")
with left:
    shown = views.prompt(analysis)
    inputs.marks(analysis.method == "measured")
with right:
    views.findings(analysis)
    if analysis.has_fix:
        views.fix(analysis, shown)
views.comparison(analysis)
views.small_print(analysis)
