from datetime import datetime, timedelta

import pytest
import streamlit as st

from cachemeter.api import served
from cachemeter.logs.queries.drill import brushed, rows_behind
from cachemeter.logs.queries.request_log import request_page
from cachemeter.logs.queries.series import timeseries
from cachemeter.logs.store import LogStore
from cachemeter.reports.logs.requests import request_table
from tests.logs.tables import RATES, logs_of, row

VIEWS = ["Overview", "Explore", "Requests", "Latency", "Reliability"]


def busy():
    timed = {"total_ms": 900, "ttft_ms": 100, "streamed": True, "status": 200}
    usage = {"input_tokens": 1000, "cache_read_tokens": 500, "output_tokens": 9, **RATES}
    return logs_of(
        *(
            row(
                datetime(2026, 9, 1) + timedelta(minutes=37 * index),
                user_id=f"u{index % 9}" if index % 10 else None,
                cost=index % 7,
                currency="PKR" if index % 5 else "USD",
                metadata={"team": str(index % 8)},
                **timed | usage,
            )
            for index in range(300)
        )
    )


@pytest.fixture
def show(open_page, monkeypatch):
    # Every AppTest has the same session id, and so would be given the last one's open logs.
    st.cache_resource.clear()

    def call(logs, **state):
        monkeypatch.setattr(served, "_served", served.Served(logs))
        app = open_page("logs", **state)
        assert not app.exception
        return app

    yield call
    st.cache_resource.clear()


def open_view(app, view):
    app.session_state["logs_view"] = view
    app.run()
    assert not app.exception
    assert not app.error
    return app


def test_a_rerun_that_changes_nothing_asks_nothing(show, monkeypatch):
    app = show(busy())
    asked, records = [], LogStore.records
    monkeypatch.setattr(LogStore, "records", lambda *given: asked.append(given) or records(*given))
    for view in VIEWS[1:] + VIEWS[:1]:
        open_view(app, view)
        assert asked or view == "Overview"
        asked.clear()
        open_view(app, view)
        assert asked == []


@pytest.mark.parametrize(
    "rows",
    [
        [row(None, model=None, input_tokens=5)],
        [row(f"2026-09-0{day}", bucket_seconds=86_400, requests=None, cost=1) for day in (1, 2)],
    ],
    ids=["no times", "buckets"],
)
def test_a_view_says_which_fields_the_log_lacks(show, rows):
    app = show(logs_of(*rows))
    for view in VIEWS:
        open_view(app, view)
    assert "`total_ms`" in open_view(app, "Latency").info[0].value


def test_a_selection_with_no_requests_says_so_in_every_view(show):
    app = show(busy())
    app.multiselect(key="logs_filter_status_0").set_value(["error"])
    for view in VIEWS:
        assert open_view(app, view).info[0].value.startswith("No requests match.")


def test_dates_in_the_wrong_order_keep_what_was_typed(show):
    app = show(busy())
    app.selectbox(key="logs_filter_period_0").set_value("custom").run()
    app.datetime_input(key="logs_filter_start_0").set_value(datetime(2027, 1, 1)).run()
    assert app.error[0].value.startswith("From must be before Until")
    assert app.datetime_input(key="logs_filter_start_0").value == datetime(2027, 1, 1)


@pytest.mark.parametrize("filters", [{}, {"time_range": "50h", "zone": "Asia/Kathmandu"}])
def test_every_bar_leads_to_exactly_its_requests(filters):
    logs = busy()
    selection = logs.select(**filters)
    series = timeseries(selection, "volume", "3d", "user,tag:team", top=1)
    assert any(all(member.is_other for member in point.members) for point in series.points)
    for point in series.points:
        behind = rows_behind(selection, series, point)
        assert logs.summary(zone=filters.get("zone"), **behind).total_requests == point.value


def test_a_brush_takes_whole_buckets():
    selection = busy().select(zone="Asia/Tokyo")
    series = timeseries(selection, "volume", "1d")
    span = brushed(selection, series, datetime(2026, 9, 2, 13), datetime(2026, 9, 3, 1))
    assert [str(moment) for moment in span.values()] == [
        "2026-09-02 00:00:00+09:00",
        "2026-09-04 00:00:00+09:00",
    ]


def test_each_kind_of_null_reads_differently():
    selection = logs_of(
        row(key_id="k", streamed=True, input_tokens=7, tokens_estimated=True, cache_read_tokens=0),
        row(streamed=False, cost=0.001, currency="PKR", is_byok=True),
        row(ttft_ms=90, format="litellm", cost=0),
    ).select()
    table = request_table(request_page(selection, order="oldest"), selection)
    assert {column.header: column.values for column in table.columns[2:]} == {
        "Key": ["Deleted key (k)", "No key", "No key"],
        "Outcome": ["ok"] * 3,
        "Input": ["≈ 7", "not recorded", "not recorded"],
        "Cache read": ["0", "no cache", "not reported"],
        "Cost": ["unpriced", "BYOK PKR 0.001", "$0.00"],
        "TTFT": ["not recorded", "not streamed", "90 ms"],
    }


def test_a_spike_narrows_the_page_and_a_rate_turns_it_into_dollars(show):
    costs = {day: 5_000.0 if day == 6 else 500.0 for day in range(1, 21)}
    app = show(
        logs_of(*(row(datetime(2026, 9, d), cost=c, currency="PKR") for d, c in costs.items()))
    )
    app.button(key="logs_spike_PKR").click().run()
    app.text_input(key="logs_exchange_PKR").set_value("250").run()
    assert app.metric[0].value.replace("\\", "") == "$20.00"
