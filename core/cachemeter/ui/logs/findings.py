"""The findings that are worth most, each leading to its rows."""

import streamlit as st

from cachemeter.logs.misses.analysis import find_misses
from cachemeter.logs.misses.evidence import example_row, hit_rate_trend
from cachemeter.logs.misses.results import Finding
from cachemeter.logs.queries.selection import Selection
from cachemeter.reports.drawing import Drawing
from cachemeter.reports.logs.miss_charts import trend_chart
from cachemeter.reports.logs.miss_tables import basis
from cachemeter.ui.charts import show_chart
from cachemeter.ui.display import captions, heading, plain
from cachemeter.ui.logs.miss_actions import open_in_analyser, why_button
from cachemeter.ui.logs.state import narrow, open_view, remembered

_ON_THE_OVERVIEW = 3


def show_findings(selection: Selection) -> None:
    with st.spinner("Looking for cache misses…"):
        misses = remembered(find_misses, selection)
    if not misses.findings:
        captions([misses.headline()])
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        heading(f"{misses.headline()} Fix these first.")
        st.button(
            "All misses",
            icon=":material/arrow_forward:",
            icon_position="right",
            type="tertiary",
            on_click=open_view,
            args=("Misses",),
        )
    for rank in range(min(_ON_THE_OVERVIEW, len(misses.findings))):
        show_finding(selection, rank, in_full=False)


def show_finding(selection: Selection, rank: int, *, in_full: bool) -> None:
    finding = _finding(selection, rank)
    is_short = finding.loss.cost_usd is not None and len(finding.amount) < 12
    with st.container(border=True):
        with st.container(horizontal=True, gap="medium"):
            with st.container(width=130, gap=None):
                st.markdown(f"{'####' * is_short} **{plain(finding.amount)}**", anchors=False)
                st.caption(basis(finding.cause))
            with st.container(gap="xsmall"):
                st.markdown(f"**{plain(finding.title)}**  \n{plain(finding.detail)}")
                if in_full:
                    captions([finding.cause.advice])
            with st.container(width="content", gap="xsmall"):
                st.button(
                    "Show its requests",
                    key=f"finding_rows_{rank}",
                    icon=":material/table_rows:",
                    on_click=narrow,
                    args=(finding.filters,),
                )
                asked_why = why_button(selection, f"finding_why_{rank}")
        if asked_why:
            open_in_analyser(selection, example_row(selection, finding))
        if in_full and finding.since:
            show_chart(remembered(_trend, selection, rank))


def _finding(selection: Selection, rank: int) -> Finding:
    return remembered(find_misses, selection).findings[rank]


def _trend(selection: Selection, rank: int) -> Drawing:
    finding = _finding(selection, rank)
    return trend_chart(hit_rate_trend(selection, finding), finding)
