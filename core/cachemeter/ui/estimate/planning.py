"""The views for a budget meeting: scenarios, sensitivity and the forecast."""

from itertools import count

import pandas as pd
import streamlit as st

from cachemeter.common.files import DATA_DIR
from cachemeter.estimates.estimate import Estimate
from cachemeter.estimates.fields import brief
from cachemeter.estimates.plan import Plan
from cachemeter.estimates.rows import (
    COLUMNS,
    FIELD_COLUMNS,
    edited_row,
    monthly_inputs,
    rounded_row,
    row_of,
    rows_of,
)
from cachemeter.estimates.scenarios import UNNAMED
from cachemeter.estimates.sensitivity import Axis, savings_grid, sensitivity
from cachemeter.pricing.model import SAMPLE_MODEL
from cachemeter.reports.estimate import bill_charts, decision_charts, tables
from cachemeter.ui.charts import show_chart
from cachemeter.ui.estimate import state
from cachemeter.ui.estimate.form import text_fields
from cachemeter.ui.estimate.widgets import lead, remarks, show_table
from cachemeter.ui.prices import price_book

_AXES: list[Axis] = ["volume", "price"]


def scenarios(estimate: Estimate) -> None:
    with st.container(horizontal=True):
        st.button(
            "Add these inputs as a scenario", icon=":material/add:", on_click=_add, args=(estimate,)
        )
        if not state.get("rows") and not state.get("table_rows"):
            st.button("Show an example", on_click=_load_example)
    _table()
    st.caption(
        "Rows with the same scenario name are billed together. "
        "A blank Requests or Output cell follows the inputs of this page. "
        "A blank Written cell means that every miss is written."
    )
    if side_by_side := state.study(estimate.request, "scenarios").scenarios:
        lead(side_by_side.verdict)
        show_chart(bill_charts.scenarios_chart(side_by_side))
        show_table(tables.scenarios_table(side_by_side), "scenarios")
        remarks(side_by_side.remarks)


def what_moves_it(estimate: Estimate) -> None:
    with st.container(horizontal=True, gap="medium"):
        _pick_subject()
        swing = st.segmented_control(
            "Move each input by",
            ["10%", "20%", "50%"],
            default="20%",
            required=True,
            key=state.key("swing"),
            persist_state="session",
        )
    subject = state.study(estimate.request, "focus").subject
    result = sensitivity(subject, swing=swing or "20%")
    lead(result.verdict)
    if result.drivers:
        show_chart(decision_charts.tornado_chart(result))
    if not subject.cacheable_share:
        return
    axis = st.segmented_control(
        f"Saving a month in {subject.currency.code}, by hit rate and",
        _AXES,
        default="volume",
        required=True,
        key=state.key("axis"),
        persist_state="session",
    )
    show_chart(decision_charts.heat_map(savings_grid(subject, by=axis or "volume")))
    fixed = " The baseline keeps its prices." if axis == "price" else ""
    st.caption(f"Blue saves money and orange loses it. The line is break-even.{fixed}")


def forecast(estimate: Estimate) -> None:
    _pick_subject()
    text_fields(*state.FORECAST, across=4)
    result = state.study(estimate.request, "focus", "forecast").forecast
    lead(result.verdict, *result.findings)
    show_chart(decision_charts.forecast_chart(result))
    show_table(tables.forecast_table(result), "forecast")
    baselines = dict.fromkeys(workload.baseline.label for workload in result.scenario.workloads)
    remarks(
        [
            f"Savings are against the baseline: {', '.join(baselines)}.",
            "Every month has 730 hours, and uses the prices announced for it.",
        ]
    )


def _pick_subject() -> None:
    if names := state.scenario_names():
        if state.get("focus") not in names:
            state.put("focus", None)
        st.selectbox(
            "Scenario",
            names,
            index=None,
            placeholder=UNNAMED,
            width=260,
            key=state.key("focus"),
            persist_state="session",
        )


def _table() -> None:
    key = state.key(f"table_{state.get('table_edition')}")
    if key not in st.session_state:
        # The widget is new, or has been off screen: it starts from the rows as last edited.
        state.put("table_rows", state.get("rows") or [])
    rows = state.get("table_rows")
    models = list(
        dict.fromkeys([*price_book().model_ids(), *(r["model"] for r in rows if r["model"])])
    )
    text = st.column_config.TextColumn
    edited = st.data_editor(
        pd.DataFrame(map(rounded_row, rows), columns=[*COLUMNS, "exact"], dtype="string"),
        num_rows="dynamic",
        hide_index=True,
        placeholder="",
        column_config={
            "scenario": text("Scenario", pinned=True),
            "name": text("Workload"),
            **{path: text(label, alignment="right") for path, label in FIELD_COLUMNS.items()},
            "model": st.column_config.SelectboxColumn(
                "Model", options=models, default=SAMPLE_MODEL, required=True
            ),
            "also": text("Other inputs", disabled=True),
            **dict.fromkeys(["others", "shares", "exact"]),
        },
        key=key,
    )
    shown = edited.astype(object).where(edited.notna(), None).to_dict("records")
    state.put("rows", rows := [edited_row(row) for row in shown])
    written = [(a["cacheWriteRate"], b["cacheWriteRate"]) for a, b in zip(shown, rows, strict=True)]
    if any(cell not in (share, share and brief(share)) for cell, share in written):
        # A written share followed its hit rate, and the table must show what is billed.
        state.replace_rows(rows)
        st.rerun()


def _add(estimate: Estimate) -> None:
    taken = state.scenario_names()
    name = next(name for n in count(len(taken) + 1) if (name := f"Scenario {n}") not in taken)
    state.replace_rows([*(state.get("rows") or ()), row_of(name, monthly_inputs(estimate.request))])


def _load_example() -> None:
    path = DATA_DIR / "example_scenarios.json"
    state.replace_rows(
        rows_of(Plan.from_json(path.read_text(encoding="utf-8"), path.name).scenarios)
    )
