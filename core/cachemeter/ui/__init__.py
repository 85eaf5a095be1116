"""The widgets and views that the Streamlit pages are made of."""
