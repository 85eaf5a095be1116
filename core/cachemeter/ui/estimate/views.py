"""The views of one workload: its answer, its arithmetic, its cache options and other models."""

import streamlit as st

from cachemeter.common.formatting import percent
from cachemeter.estimates.before_fix import BeforeFix, fix_verdict
from cachemeter.estimates.estimate import Estimate, run_estimate
from cachemeter.estimates.options import cache_options
from cachemeter.estimates.ranking import compare_models
from cachemeter.estimates.scenarios import Scenario
from cachemeter.reports.estimate import bill_charts, decision_charts, tables
from cachemeter.ui.charts import show_chart
from cachemeter.ui.display import answer, captions, figures, plain
from cachemeter.ui.estimate import state
from cachemeter.ui.estimate.widgets import lead, remarks, show_table
from cachemeter.ui.prices import MODEL_SEARCH, model_label, price_book

_FIRST_COMPARISON = (
    "anthropic/claude-sonnet-5",
    "openai/gpt-5",
    "google/gemini-2.5-flash",
    "deepseek/deepseek-v4-pro",
)


def headline(estimate: Estimate) -> None:
    if fix := _beside_before_fix(estimate):
        answer(fix_verdict(fix))
        shown = tables.headline_figures(fix)
        before, after = shown.pop("Baseline a month"), shown.pop("Bill a month")
        figures({"Before, a month": before, "After, a month": after} | shown)
    else:
        answer(estimate.verdict)
        derived = {"Derived hit rate": percent(estimate.candidate.hit_rate)}
        figures(tables.headline_figures(estimate) | (derived if estimate.request.traffic else {}))
    if estimate.warnings:
        st.info("  \n".join(map(plain, estimate.warnings)), icon=":material/info:")


def input_bill_of_fix() -> None:
    """A prompt does not tell the size of its replies, but a fix's saving does not depend on it."""
    if state.get("before_fix") and state.blank_sizes() == ["outputTokensPerRequest"]:
        inputs_only = run_estimate(state.request(outputTokensPerRequest="0"), price_book())
        if fix := _beside_before_fix(inputs_only):
            answer(fix_verdict(fix, "bill for input"))


def _beside_before_fix(estimate: Estimate) -> Estimate | None:
    before: BeforeFix | None = state.get("before_fix")
    return before.beside(estimate) if before else None


def overview(estimate: Estimate) -> None:
    estimate = _beside_before_fix(estimate) or estimate
    st.markdown(plain(estimate.break_even_verdict))
    if chart := bill_charts.hit_rate_chart(Scenario.of(estimate)):
        show_chart(chart)
    show_chart(bill_charts.bills_chart(estimate))
    captions([estimate.disclaimer])


def workings(estimate: Estimate) -> None:
    show_table(tables.bills_table(estimate), "bills")
    st.code("\n".join(estimate.math), language=None, wrap_lines=True)
    captions([*estimate.notes, estimate.disclaimer])


def options(estimate: Estimate) -> None:
    if estimate.request.traffic is None:
        st.markdown(
            "A longer cache lifetime costs more to write but hits more often. "
            "Which one wins depends on how your requests arrive."
        )
        st.button(
            "Describe my traffic",
            type="primary",
            on_click=state.open_section,
            args=(state.TRAFFIC,),
        )
        return
    result = cache_options(estimate)
    lead(result.verdict, *map(str, result.stretches))
    show_chart(decision_charts.options_chart(result))
    show_table(tables.options_table(result), "cache-options")
    remarks(result.left_out)


def models(estimate: Estimate) -> None:
    known = price_book().model_ids()
    if state.get("models") is None:
        state.put("models", [name for name in _FIRST_COMPARISON if name in known])
    chosen = st.multiselect(
        "Models to compare",
        list(dict.fromkeys([*known, *state.get("models")])),
        format_func=model_label,
        placeholder="Search the catalogue",
        filter_mode=MODEL_SEARCH,
        select_all=30,
        max_selections=200,
        wrap=True,
        key=state.key("models"),
        persist_state="session",
    )
    ranking = compare_models(estimate, chosen)
    lead(ranking.verdict)
    show_chart(bill_charts.ranking_chart(ranking))
    show_table(tables.ranking_table(ranking), "models")
    remarks(ranking.remarks)
    with st.expander("Where the prices come from"):
        captions(f"{entry.model}: {entry.result.candidate.source}" for entry in ranking.ranked)
