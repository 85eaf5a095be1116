"""What the Prompt page shows of an analysis."""

import json
from dataclasses import replace

import streamlit as st

from cachemeter.common.formatting import count, counted, money, percent
from cachemeter.prompts import wording
from cachemeter.prompts.colouring import stretches
from cachemeter.prompts.findings import Evidence, Finding, Severity
from cachemeter.prompts.result import Analysis
from cachemeter.prompts.rewrite import spelt
from cachemeter.prompts.tokens import without_surrogates
from cachemeter.reports.prompt_html import STYLE, coloured, side_by_side, visible
from cachemeter.ui.display import answer, captions, figures, plain
from cachemeter.ui.downloads import download
from cachemeter.ui.handoff import send_to_estimate
from cachemeter.ui.layout import open_tab
from cachemeter.ui.prices import model_label
from cachemeter.ui.prompt.inputs import mark_constant

_BADGES = {
    Severity.CRITICAL: "red",
    Severity.HIGH: "orange",
    Severity.MEDIUM: "blue",
    Severity.LOW: "gray",
}
_EVIDENCE_SHOWN = 3
_MAX_COPIED_CHARACTERS = 200_000
_MAX_HIGHLIGHTED_CHARACTERS = 20_000


def headline(analysis: Analysis) -> None:
    answer(analysis.headline)
    usd = analysis.wasted_usd_per_request
    monthly = analysis.monthly(usd)
    shown = {
        "Tokens a request": count(analysis.now.total),
        "Reused now": percent(analysis.current_reuse_ratio),
    }
    if analysis.has_fix:
        shown["Reused once fixed"] = percent(analysis.potential_reuse_ratio)
        shown["Saving per 1,000 requests"] = money(None if usd is None else usd * 1_000)
        shown |= {} if monthly is None else {"Saving a month": money(monthly)}
    figures(shown)
    captions([f"{model_label(analysis.model.id)}. {wording.basis(analysis.repair.given)}"])


def prompt(analysis: Analysis) -> int:
    """Returns which request is on show."""
    given = analysis.repair.given
    shown = given.subjects[0]
    if given.is_measured:
        chosen = st.segmented_control(
            "Request",
            range(1, len(given.prompts) + 1),
            default=given.place_of(shown) + 1,
            format_func="Request {}".format,
            label_visibility="collapsed",
            key=f"prompt_shown_{len(given.prompts)}",
            persist_state="session",
        )
        shown = shown if chosen is None else given.prompts.index(given.as_given[chosen - 1])
    st.html(STYLE)
    st.html(coloured(given.prompts[shown], stretches(analysis, shown)))
    return shown


def findings(analysis: Analysis) -> None:
    is_measured = analysis.repair.given.is_measured
    for number, finding in enumerate(analysis.findings):
        with st.container(border=True, gap="xsmall"):
            _finding(finding, number, is_measured)
    if not analysis.findings and analysis.now.cached:
        st.success("No findings.", icon=":material/check:")
    captions(wording.cautions(analysis))


def fix(analysis: Analysis, shown: int) -> None:
    before, after = analysis.repair.given.prompts[shown], analysis.rewrite.sample.prompts[shown]
    text, again = spelt(after.request), analysis.rewrite.reuse
    names = ["Fixed prompt", "What changed", *["With its marker"] * analysis.rewrite.needs_marker]
    view, tab = open_tab(names, f"prompt_tab_{len(names)}")
    with tab:
        if view == "What changed":
            st.html(side_by_side(["Before", "After"], [spelt(before.request), text], is_edit=True))
        elif view == "With its marker":
            _copyable(spelt(analysis.rewrite.with_marker or {}), is_json=True)
        else:
            _copyable(text, is_json=not after.is_text)
    st.caption(
        f"Analysed again, it reuses {count(again.cached)} of {counted(again.total, 'token')}."
    )
    name, mime = ("txt", "text/plain") if after.is_text else ("json", "application/json")
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button("Estimate the bill before and after", type="primary"):
            send_to_estimate(*analysis.workloads())
        download("Download", lambda: text.encode(errors="backslashreplace"), f"fixed.{name}", mime)


def comparison(analysis: Analysis) -> None:
    prompts = analysis.repair.given.as_given
    if len(prompts) < 2:
        return
    panel = st.expander("The requests side by side", key="prompt_compare", on_change="rerun")
    if panel.open:
        names = [f"Request {number}" for number in range(1, len(prompts) + 1)]
        panel.html(side_by_side(names, [prompt.text for prompt in prompts]))


def small_print(analysis: Analysis) -> None:
    sources = [
        f"{source.text} (checked {source.checked})" for source in analysis.model.rules.sources
    ]
    rules = [f"Cache rules: {'; '.join(sources)}."] if sources else []
    redacted = replace(analysis, request=analysis.request.model_copy(update={"redact": True}))
    with st.expander("Assumptions and sources"):
        captions([*wording.assumptions(analysis), f"Prices: {analysis.quote.source}", *rules])
        download(
            "Report without prompt text",
            lambda: json.dumps(redacted.to_dict(), indent=2),
            "analysis.json",
            "application/json",
        )


def _finding(finding: Finding, number: int, is_measured: bool) -> None:
    badge = f":{_BADGES[finding.severity]}-badge[{finding.severity.capitalize()}]"
    st.markdown(f"{badge} **{plain(finding.title)}**")
    usd = finding.wasted_usd_per_request
    cost = f" That costs {money(usd * 1_000)} per 1,000 requests." if usd and usd > 0 else ""
    captions([finding.detail + cost])
    place, hidden = st.container(gap="xsmall"), len(finding.evidence) - _EVIDENCE_SHOWN
    for index, evidence in enumerate(finding.evidence):
        if index == _EVIDENCE_SHOWN and hidden > 1:
            place = st.expander(f"{hidden} more")
        with place.container(horizontal=True, vertical_alignment="center", wrap=False):
            st.text(_described(evidence, is_measured), width="stretch")
            if not is_measured and evidence.kind not in ("marked", "cache_marker"):
                st.button(
                    "Mark as constant",
                    key=f"prompt_accept_{number}_{index}",
                    on_click=mark_constant,
                    args=(evidence.text,),
                )
    st.markdown(f"**Fix:** {plain(finding.fix)}")


def _described(evidence: Evidence, is_measured: bool) -> str:
    text = visible(evidence.text[:70]).replace("\n", "↵") + "…" * (len(evidence.text) > 70)
    place = ", ".join(
        filter(None, [f"request {evidence.request + 1}" * is_measured, evidence.path])
    )
    return f"{evidence.label}{f' ({place})' * bool(place)}: {text}"


def _copyable(text: str, is_json: bool) -> None:
    if len(text) > _MAX_COPIED_CHARACTERS:
        st.info("It is too long to show here. Download it, or see what changed.")
        return
    language = "json" if is_json and len(text) < _MAX_HIGHLIGHTED_CHARACTERS else None
    st.code(without_surrogates(text), language, wrap_lines=True, height=260)
