"""A replay's answer, and its views: the curves, the bill, what to fix, and the rows left out."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import PurePath

import pandas as pd
import streamlit as st

from cachemeter.common.formatting import counted, duration, money
from cachemeter.replays.divergences.places import NOTHING_TO_FIX
from cachemeter.replays.points import CapacityPoint, LifetimePoint
from cachemeter.replays.result import NOT_MODELLED, Replay
from cachemeter.reports import replay_charts as charts
from cachemeter.reports import replay_tables as tables
from cachemeter.reports.table import Table
from cachemeter.ui.charts import show_chart
from cachemeter.ui.display import answer, captions, heading, plain
from cachemeter.ui.downloads import table_downloads
from cachemeter.ui.handoff import send_to_estimate, send_to_prompt
from cachemeter.ui.replay import session
from cachemeter.ui.tables import text_table


def headline(replay: Replay) -> None:
    answer(replay.verdict)
    follow_ups = [bill.verdict for bill in replay.bills[:1]]
    if replay.bills and (others := replay.requests - replay.bills[0].requests):
        follow_ups.append(f"That leaves {counted(others, 'request')} on other models.")
    if not replay.bills:
        follow_ups.append(replay.money.unpriced[0].reason)
    if replay.divergences and (cost := replay.divergences[0].cost):
        follow_ups.append(f"The costliest fault in the prompts loses {money(cost)}.")
    reading = replay.log.reading
    with st.container(gap="xsmall"):
        st.markdown(plain(" ".join(follow_ups)))
        with st.container(horizontal=True, vertical_alignment="center"):
            if any(bill.best_with_cache.cost is not None for bill in replay.bills) and st.button(
                "Send to Estimate",
                icon=":material/calculate:",
                help="With the cheapest cache, and this log's pace kept up for a month.",
            ):
                send_to_estimate(*replay.workloads())
            if replay.approximation:
                st.badge("Approximation", color="orange", help=plain(replay.approximation))
            if reading.rejected_rows:
                st.badge(
                    f"{counted(reading.rejected_rows, 'row')} could not be read", color="orange"
                )
            if left_out := reading.left_out.total():
                why = plain(" ".join(reading.notes))
                st.badge(f"{counted(left_out, 'row')} left out", color="gray", help=why)


def views_of(replay: Replay) -> dict[str, Callable[[Replay], None]]:
    views = {"Hit rate": curves, "Bill": bills, "What to fix": what_to_fix}
    return views | ({"Rejected rows": rejections} if replay.log.reading.rejections else {})


def curves(replay: Replay) -> None:
    by_lifetime, by_capacity = st.columns(2, gap="medium")
    with by_lifetime:
        if replay.lifetime_curve:
            show_chart(charts.lifetime_chart(replay))
            _show_table(tables.lifetime_table(replay), "hit-rate-by-lifetime", replay.by_ttl)
        else:
            st.info("Hit rate by lifetime needs a timestamp on each row.")
    with by_capacity:
        if replay.capacity_curve:
            show_chart(charts.capacity_chart(replay))
            _show_table(tables.capacity_table(replay), "hit-rate-by-capacity", replay.by_capacity)
        else:
            st.info("Hit rate by capacity needs prompts or block ids, and this log has only usage.")
    captions(replay.notes)


def bills(replay: Replay) -> None:
    for entry in replay.money.unpriced[:5]:
        st.info(plain(f"No bill for {counted(entry.requests, 'request')}. {entry.reason}"))
    if replay.bills:
        _bill(replay)
    if replay.money.observed:
        heading("Predicted beside observed")
        _show_table(tables.observed_table(replay), "predicted-and-observed")
        captions(["Both hit rates are for the requests whose cache reads the log reports."])


def _bill(replay: Replay) -> None:
    by_model = {bill.model: bill for bill in replay.bills}
    bill = replay.bills[0]
    if len(by_model) > 1:
        name = st.selectbox("Model", list(by_model), key="replay_bill", persist_state="session")
        bill = by_model[name]
        st.markdown(plain(bill.verdict))
    show_chart(charts.bill_chart(bill))
    _show_table(tables.bill_table(bill), "bill")
    captions([NOT_MODELLED])
    with st.expander("The provider's rules, and why they can lower the hit rate"):
        captions(bill.notes)


def what_to_fix(replay: Replay) -> None:
    if replay.log.kind != "prompts":
        st.info("Finding where prompts diverge needs a log with prompts or request bodies.")
        return
    if not replay.divergences:
        st.success(plain(NOTHING_TO_FIX))
        return
    table = tables.divergence_table(replay)
    _show_table(table, "what-to-fix")
    rank = st.selectbox(
        "Place",
        range(1, len(table.rows) + 1),
        format_func=lambda rank: table.rows[rank - 1][0],
        key="replay_place",
        persist_state="session",
    )
    divergence = replay.divergences[rank - 1]
    st.code("\n".join(e.excerpt for e in divergence.examples), language=None, wrap_lines=True)
    sources = " and ".join(f"{PurePath(e.file).name}:{e.line}" for e in divergence.examples)
    lifetime = duration(divergence.ttl_seconds)
    captions([f"From {sources}. The loss is counted at a lifetime of {lifetime}."])
    with st.container(horizontal=True):
        is_asked = st.button("Replay with this fixed", type="primary", icon=":material/replay:")
        is_asked_for_all = len(table.rows) > 1 and st.button("Replay with all fixed")
        if st.button("Open in the prompt analyser", icon=":material/rule:"):
            send_to_prompt([example.request for example in divergence.examples], divergence.model)
    if is_asked or is_asked_for_all:
        st.session_state["replay_fixes_all"] = is_asked_for_all
    ranks = () if st.session_state.get("replay_fixes_all") else (rank,)
    _fix(replay, ranks, is_asked or is_asked_for_all)


def _fix(replay: Replay, ranks: tuple[int, ...], is_asked: bool) -> None:
    fix = session.known_fix(ranks) or (session.run_fix(replay, ranks) if is_asked else None)
    if fix is None:
        return
    heading(fix.verdict)
    if not fix.rewritten_requests:
        return
    if replay.lifetime_curve:
        show_chart(charts.lifetime_chart(replay, fix.after))
        captions(["The curves are before a provider's minimum prefix and marker rules."])
    if (workloads := fix.workloads()) and st.button(
        "Compare both in Estimate", icon=":material/calculate:"
    ):
        send_to_estimate(*workloads)


def rejections(replay: Replay) -> None:
    listed = replay.log.reading.rejections
    rows = [{"File": row.file, "Line": row.line, "Reason": row.reason} for row in listed]
    st.dataframe(rows, hide_index=True)
    if more := replay.log.reading.rejected_rows - len(listed):
        captions([f"{more:,} more are not listed."])


def _show_table(
    table: Table, name: str, points: Sequence[LifetimePoint | CapacityPoint] = ()
) -> None:
    """Given the points behind the table, the downloads have those, unrounded."""

    def frame() -> pd.DataFrame:
        if points:
            return pd.DataFrame(map(asdict, points)).dropna(axis="columns", how="all")
        return pd.DataFrame(table.rows, columns=table.headers)

    is_figure = [column >= table.text_columns for column in range(len(table.headers))]
    text_table(table.headers, table.rows, is_figure)
    table_downloads(frame, name)
