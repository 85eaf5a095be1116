import streamlit as st

st.title("Estimate")
