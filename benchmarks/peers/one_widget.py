"""The least that a Streamlit page can do with an input."""

import streamlit as st

st.subheader(f"You typed {st.text_input('Value')}")
