"""Showing a chart."""

from typing import Any

import pyarrow as pa
import streamlit as st

from cachemeter.reports.drawing import Drawing


def show_chart(drawing: Drawing, **selecting: Any) -> None:
    # Streamlit would take each list through pandas, which costs more than the rest of the chart.
    datasets = {
        name: pa.Table.from_struct_array(pa.array(rows)) if rows else pa.table({})
        for name, rows in drawing.datasets.items()
    }
    spec = drawing.layout | {"datasets": datasets}
    st.vega_lite_chart(spec=spec, width="stretch", alt=drawing.description, **selecting)
