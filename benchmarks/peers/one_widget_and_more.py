"""The least that a Streamlit page can do with an input and a chart, or an input and a table."""

import pyarrow as pa
import streamlit as st

typed = st.text_input("Value")
st.subheader(f"You typed {typed}")
points = pa.table({"x": range(10), "y": [x * (x + int(typed or 0)) for x in range(10)]})
if st.query_params["with"] == "chart":
    axes = {name: {"field": name, "type": "quantitative"} for name in "xy"}
    st.vega_lite_chart(points, {"mark": "line", "encoding": axes})
else:
    st.dataframe(points)
