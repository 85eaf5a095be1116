from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import cache
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cachemeter import InputError
from cachemeter.logs.queries import selection
from cachemeter.logs.queries.metrics import METRICS
from cachemeter.logs.queries.series import breakdown, timeseries
from tests.logs.tables import logs_of, row


def data(logs, *arguments, zone=None, **options):
    rows = timeseries(logs.select(zone=zone), *arguments, **options).to_dict()["data"]
    return [tuple(point.values()) for point in rows]


def hourly(start, hours):
    first = datetime.fromisoformat(start)
    return logs_of(*(row(first + timedelta(hours=hour)) for hour in range(hours)))


def test_a_series_has_the_gateways_shape():
    logs = logs_of(row("2026-08-25T19:10", total_ms=1000), row("2026-08-25T19:59", total_ms=1400))
    found = timeseries(logs.select(time_range="24h"), "latency", "1h", "model").to_dict()
    assert found["data"] == [{"bucket": "2026-08-25T19:00:00", "group": "m", "value": 1200.0}]
    echoed = [found[name] for name in ("metric", "interval", "group_by", "time_range")]
    assert echoed == ["latency", "1h", "model", "24h"]


def test_idle_days_are_zero_for_totals_and_gaps_for_rates():
    used = {"input_tokens": 10, "cache_read_tokens": 5}
    logs = logs_of(row("2026-09-01T09:00", cost=2, **used), row("2026-09-03T09:00", **used))
    assert [point[2] for point in data(logs, "volume", "1d", fill=True)] == [1, 0, 1]
    assert [point[2] for point in data(logs, "hit_rate", "1d", fill=True)] == [0.5, None, 0.5]
    # The third day had traffic with no price, which is not a free day.
    assert [point[2] for point in data(logs, "cost", "1d", fill=True)] == [2, 0, None]
    assert logs.breakdown("cost").attrs["notes"] == ["This leaves out 1 row with no price."]


def test_time_beyond_the_export_is_not_filled_with_zeros():
    assert (
        len(hourly("2026-09-01", 72).timeseries("volume", "1d", fill=True, time_range="90d")) == 3
    )


def test_a_day_on_which_the_clocks_go_back_has_25_hours():
    logs = hourly("2026-10-31T04:00", 73)
    days = data(logs, "volume", "1d", zone="America/New_York")
    assert [(day[:10], value) for day, _, value in days] == [
        ("2026-10-31", 24),
        ("2026-11-01", 25),
        ("2026-11-02", 24),
    ]
    hours = data(logs, "volume", "1h", zone="America/New_York", fill=True)
    assert {value for _, _, value in hours} == {1}
    assert [hour for hour, _, _ in hours[25:27]] == [
        "2026-11-01T01:00:00-04:00",
        "2026-11-01T01:00:00-05:00",
    ]


@settings(max_examples=25)
@given(
    st.lists(st.datetimes(datetime(2025, 1, 1), datetime(2027, 1, 1)), min_size=1, max_size=30),
    st.sampled_from(["Europe/London", "Asia/Kathmandu", "Australia/Lord_Howe", "America/Santiago"]),
)
def test_days_in_any_zone_match_pythons_and_sum_to_the_period(times, zone):
    logs = logs_of(*map(row, times))
    days = Counter(str(t.replace(tzinfo=UTC).astimezone(ZoneInfo(zone)).date()) for t in times)
    groups = logs.summary("day", zone=zone).groups
    assert {group.value: group.totals.total_requests for group in groups} == days
    filled = data(logs, "volume", "1d", zone=zone, fill=True)
    assert {day[:10]: value for day, _, value in filled if value} == days


def test_weeks_begin_on_monday_and_months_follow_the_calendar():
    logs = logs_of(row("2026-01-31"), row("2026-03-01"))
    months = [(month[:7], value) for month, _, value in data(logs, "volume", "month", fill=True)]
    assert months == [("2026-01", 1), ("2026-02", 0), ("2026-03", 1)]
    assert [week[:10] for week, _, _ in data(logs, "volume", "1w")] == ["2026-01-26", "2026-02-23"]


def test_the_others_are_measured_together_and_apart_from_a_group_with_no_value():
    logs = logs_of(
        *[row(user_id="big", input_tokens=10, cache_read_tokens=10)] * 3,
        *[row(input_tokens=10, cache_read_tokens=5)] * 2,
        row(user_id="x", input_tokens=100, cache_read_tokens=100),
        row(user_id="y", input_tokens=900, cache_read_tokens=0),
    )
    table = logs.breakdown("hit_rate", "user", top=2)
    assert list(zip(table["group_label"], table["value"], strict=True)) == [
        ("big", 1),
        ("Not recorded", 0.5),
        ("All others", 0.1),
    ]


def test_two_dimensions_and_two_currencies():
    logs = logs_of(row(status=200, cost=1), row(status=429, cost=50, currency="PKR"))
    found = breakdown(logs.select(), "cost", "model,status", currency="pkr").to_dict()["data"]
    assert found == [
        {"group": "m", "subgroup": 200, "value": 0, "currency": "PKR"},
        {"group": "m", "subgroup": 429, "value": 50, "currency": "PKR"},
    ]
    assert [point[2:] for point in data(logs, "cost")] == [(50, "PKR"), (1, "USD")]


@pytest.mark.parametrize(("hours", "interval"), [(2, "1m"), (24, "15m"), (168, "3h"), (720, "1d")])
def test_the_interval_suits_the_window(hours, interval):
    assert hourly("2026-09-01", hours).timeseries().attrs["interval"] == interval


def test_a_hopeless_pairing_is_coarsened_only_on_request():
    month = hourly("2026-09-01", 720).select()
    assert timeseries(month, "volume", "30s").interval.name == "30s"
    coarsened = timeseries(month, "volume", "30s", most_buckets=1000)
    assert coarsened.interval.name == "1h"
    assert "shows one for each hour instead" in coarsened.notes[0]


def test_an_absurd_result_is_refused(monkeypatch):
    logs = hourly("2026-09-01", 720)
    with pytest.raises(InputError, match="more than 500,000 rows"):
        logs.timeseries("volume", "1s", fill=True)
    monkeypatch.setattr(selection, "MAX_RESULT_ROWS", 719)
    with pytest.raises(InputError, match="wider `interval`"):
        logs.timeseries("volume", "1s")


def test_buckets_are_not_split_or_padded():
    logs = logs_of(*(row(f"2026-09-0{d}", bucket_seconds=86_400, requests=d) for d in (1, 3)))
    assert [p[2] for p in data(logs, zone="America/New_York", fill=True)] == [1, 0, 3]
    assert [p[2] for p in data(logs, "volume", "1h", fill=True)] == [1, 3]


def test_rows_with_no_time_are_noted():
    series = timeseries(logs_of(row(), row(None)).select())
    assert series.notes == ["This leaves out 1 row with no time."]


@pytest.mark.parametrize("metric", METRICS)
def test_every_metric_is_empty_for_an_empty_log(metric):
    logs = logs_of()
    assert logs.timeseries(metric, group_by="key", top=3, fill=True).empty
    assert logs.breakdown(metric).empty


@pytest.mark.parametrize(
    ("options", "field"),
    [
        ({"metric": "speed"}, "metric"),
        ({"interval": "0s"}, "interval"),
        ({"interval": "soon"}, "interval"),
        ({"group_by": "model,key,user"}, "group_by"),
        ({"top": 0}, "top"),
        ({"metric": "cost", "currency": "EUR"}, "currency"),
    ],
)
def test_bad_options_name_their_field(options, field):
    with pytest.raises(InputError, match=f"`{field}`"):
        logs_of(row(cost=1)).timeseries(**options)


_ODD_TEXT = st.text(max_size=8) | st.sampled_from(
    [
        "1s",
        "7d",
        "5000w",
        "1mo",
        "0",
        "-1",
        "²",
        "٣",
        "5xx",
        "tag:",
        "tag:\x00",
        "a,b",
        "1900-01-01",
        "3000-12-31T23:59+14:00",
        "Asia/Tokyo",
    ]
)
_FIELDS = "time_range start end zone model key_id status metric interval group_by top currency"


@cache
def _two_rows():
    return logs_of(row(cost=1, key_id="k", status=200), row("2026-09-03"))


@settings(max_examples=200)
@given(st.dictionaries(st.sampled_from(_FIELDS.split()), _ODD_TEXT, max_size=2), _ODD_TEXT)
def test_odd_options_give_an_answer_or_an_input_error(options, text):
    with suppress(InputError):
        assert _two_rows().timeseries(**options).attrs["metric"] in METRICS
    with suppress(InputError):
        assert _two_rows().overview(**options).totals.rows <= 2
    with suppress(InputError):
        assert _two_rows().summary(where={"status": text, "tag:" + text: text}).rows == 0
