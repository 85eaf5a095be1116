"""Spikes, and whose spend changed."""

from datetime import datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.logs.tables import logs_of, row


def day(number, user, cost, **columns):
    return row(f"2026-09-{number:02}T12:00", user_id=user, cost=cost, input_tokens=100, **columns)


def month(*extra):
    """Ali and Bo each spend $1 a day."""
    return logs_of(*(day(n, user, 1.0) for n in range(1, 31) for user in ("ali", "bo")), *extra)


def test_a_spike_names_its_days_its_owner_and_its_cause():
    logs = month(*(day(n, "bo", 1.0) for n in (11, 12) for _ in range(9)))
    [spike] = logs.drivers().spikes
    assert spike.title == (
        "Spend spiked to $22.00, from a usual $4.00: 11 Sep 2026 to 12 Sep 2026 (UTC)."
    )
    assert spike.detail == (
        "Most of the rise is in user bo (+$18.00). "
        "Against the same time in 3 other weeks, the main cause is volume: +$18.00."
    )
    assert logs.summary(**spike.filters).total_requests == 22


def test_a_spike_on_the_first_day_is_compared_with_later_days():
    [spike] = month(day(1, "ali", 20.0)).drivers(zone="Asia/Karachi").spikes
    assert (spike.change.before, spike.change.after) == (2, 22)
    assert "Against 10 other weekdays" in spike.detail


def test_working_days_among_quiet_ones_are_no_spike():
    logs = logs_of(*(day(n, "ali", 10.0 if n % 7 < 5 else 1.0) for n in range(1, 31)))
    assert logs.drivers().spikes == []


def test_movers_leave_out_a_group_that_is_all_the_traffic():
    logs = month(*(day(n, "ali", 0.5) for n in range(24, 31)))
    assert logs.drivers(time_range="7d").to_dict()["movers"] == [
        {"by": "user", "group": "ali", "label": "ali", "change": {"USD": pytest.approx(3.5)}}
    ]


@pytest.mark.parametrize(("value", "named"), [("backfill", True), ("a long prompt " * 5, False)])
def test_only_a_short_tag_is_named(value, named):
    [spike] = month(day(11, None, 50.0, metadata={"job": value})).drivers().spikes
    assert (value in spike.detail) is named


def test_a_key_and_a_project_that_are_the_same_rows_are_named_once():
    def owners(*extra):
        [spike] = month(*extra).drivers().spikes
        return [(mover.dimension.name, mover.change) for mover in spike.movers]

    review = day(11, None, 50.0, key_id="review", project_id="review")
    assert owners(review) == [("key", 50)]
    sibling = day(11, None, 5.0, key_id="lint", project_id="review")
    assert owners(review, sibling) == [("key", 50), ("project", 55)]


def test_a_log_with_no_times_or_no_prices_has_no_drivers():
    for logs in (logs_of(row(None, cost=1.0)), logs_of(*(day(n, "a", None) for n in range(1, 9)))):
        assert logs.drivers().to_dict() == {"spikes": [], "movers": []}


@settings(max_examples=12, deadline=None, derandomize=True)
@given(
    at=st.integers(0, 11),
    hours_apart=st.sampled_from([1, 24, 170]),
    zone=st.sampled_from(["UTC", "America/New_York", "Asia/Kathmandu"]),
    is_daily_sum=st.booleans(),
)
def test_a_spike_holds_its_request_in_any_zone(at, hours_apart, zone, is_daily_sum):
    step = timedelta(hours=24 if is_daily_sum else hours_apart)
    shape = {"bucket_seconds": 86_400} if is_daily_sum else {}
    start = datetime(2026, 10, 26)
    rows = (row(start + n * step, cost=99.0 if n == at else 1.0, **shape) for n in range(12))
    logs = logs_of(*rows, row(start, cost=500.0, currency="PKR", **shape))
    [spike] = logs.drivers(zone=zone).spikes
    assert spike.to_dict()["cost"] == {"USD": 99}
    assert logs.summary(zone=zone, **spike.filters).cost["USD"] == 99
