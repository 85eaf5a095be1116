"""The Overview: what was spent, what changed and why, and what to fix first."""

from typing import Literal

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from cachemeter.logs.queries.dimensions import DIMENSIONS
from cachemeter.logs.queries.drivers import find_drivers
from cachemeter.logs.queries.intervals import PERIODS
from cachemeter.logs.queries.movers import describe_movers
from cachemeter.logs.queries.overview import Figure, Overview, overview
from cachemeter.logs.queries.selection import Selection
from cachemeter.logs.queries.spikes import Spike
from cachemeter.logs.queries.summary import summarise
from cachemeter.logs.queries.workload import workloads
from cachemeter.reports.logs.group_charts import spend_change_chart
from cachemeter.reports.logs.report import selection_report
from cachemeter.reports.logs.tables import summary_table
from cachemeter.ui.charts import show_chart
from cachemeter.ui.display import answer, captions, errors_shown, heading, plain
from cachemeter.ui.downloads import download
from cachemeter.ui.handoff import send_to_estimate
from cachemeter.ui.logs.charts import Plot, over_time
from cachemeter.ui.logs.findings import show_findings
from cachemeter.ui.logs.parts import nothing_matches, show_table
from cachemeter.ui.logs.state import narrow, remembered, weakly

_CHART_HEIGHT = 280


def show(selection: Selection) -> None:
    found = remembered(overview, selection)
    if not found.totals.rows:
        nothing_matches()
        return
    _headline(selection, found)
    with st.container(horizontal=True, key="logs_cards"):
        for figure in found.figures():
            _figure(figure, found.comparison.part if found.comparison else None)
    captions([*found.notes, *selection.notes, *selection.store.report.notes])
    # What takes further passes over the rows is drawn last, into places kept for it.
    spikes = st.container()
    movers = _charts(selection, found)
    findings = st.container()
    _all_totals(selection)
    drivers = remembered(find_drivers, selection)
    with spikes:
        for spike in drivers.spikes:
            _spike(spike, can_narrow=spike.window.length < selection.window.length)
    for currency, place in movers.items():
        place.markdown(plain(describe_movers(drivers.movers[currency])))
    with findings:
        show_findings(selection)


def _headline(selection: Selection, found: Overview) -> None:
    compared = f" Changes are {found.comparison.describe()}." if found.comparison else ""
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.container(width=750, gap="xsmall"):
            answer(found.headline())
            captions([f"Period: {selection.window.describe()}.{compared}"])
        st.space("stretch")
        wants_estimate = st.button(
            "Estimate from this selection",
            icon=":material/calculate:",
            help="Opens Estimate with the volume, sizes, hit rate and prices measured here.",
        )
        _report_button(selection)
    if wants_estimate:
        with errors_shown(stop=False):
            send_to_estimate(*workloads(selection))


def _report_button(selection: Selection) -> None:
    selected = weakly(selection)
    download(
        "Download a report",
        lambda: selection_report(selected()),
        "cachemeter-report.html",
        "text/html",
        type="secondary",
        icon=":material/description:",
        help="The overview and findings as one HTML file, with no prompt text in it.",
    )


def _spike(spike: Spike, can_narrow: bool) -> None:
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        st.markdown(f"**{plain(spike.title)}**  \n{plain(spike.detail)}", width="stretch")
        if not can_narrow:
            return
        st.button(
            "Look closer",
            key=f"logs_spike_{spike.change.currency}",
            icon=":material/zoom_in:",
            on_click=narrow,
            args=(spike.filters, None),
        )


def _figure(figure: Figure, part: str | None) -> None:
    """A change sits under the total only if it is the total's own."""
    has_moved = (figure.change or "").startswith(("+", "-"))
    is_better = (figure.change or "").startswith("+") == (figure.better == "up")
    colour: Literal["gray", "green", "red"] = "gray"
    if has_moved and figure.better:
        colour = "green" if is_better else "red"
    with st.container(border=True, width="content", height="stretch", gap=None):
        st.metric(
            plain(figure.label),
            plain(figure.value),
            None if part else figure.change and figure.change.replace("$", r"\$"),
            delta_color=colour,
            delta_arrow="auto" if has_moved else "off",
            width="content",
        )
        st.caption(plain(figure.detail), width=155)
        if part and figure.part_value:
            change = f" :{colour}-badge[{plain(figure.change)}]" if figure.change else ""
            st.space("stretch")
            label, value = part.capitalize(), plain(figure.part_value)
            st.markdown(f":small[{label}]  \n:small[**{value}**]{change}", width=155)


def _charts(selection: Selection, found: Overview) -> dict[str, DeltaGenerator]:
    """Gives the place, by currency, for whose spend changed."""
    places: dict[str, DeltaGenerator] = {}
    if selection.profile.extent is None:
        return places
    currency = next(iter(found.totals.cost), None)
    changes = found.comparison.spend_change if found.comparison else []
    columns = st.columns(2 if changes else 1, gap="large")
    with columns[0]:
        heading(f"{'Spend' if currency else 'Tokens'} over time. Drag or click to look closer.")
        plot = Plot("cost" if currency else "token_usage", currency=currency, height=_CHART_HEIGHT)
        over_time(selection, plot)
    with columns[-1]:
        for change in changes:
            heading(found.explain(change))
            show_chart(spend_change_chart(change))
            places[change.currency] = st.container()
            captions(change.notes)
    return places


def _all_totals(selection: Selection) -> None:
    section = st.expander("All totals, by model, key or day", key="logs_totals", on_change="rerun")
    if not section.open:
        return
    profile = selection.profile
    choices = {name: d.label for name, d in DIMENSIONS.items() if profile.has(d.column)}
    choices |= {period: period.capitalize() for period in PERIODS if profile.extent}
    choices[""] = "Nothing"
    with section:
        by = st.selectbox(
            "Group by",
            list(choices),
            format_func=choices.__getitem__,
            key="logs_totals_by",
            persist_state="session",
            width=220,
        )
        show_table(summary_table(remembered(summarise, selection, by)), "totals")
        st.caption("A dash means that no request reports the figure, which is not a zero.")
