"""Spikes, comparisons and run rates on traffic that has a daily or weekly rhythm."""

import random
from datetime import timedelta

import pytest

from tests.logs.tables import logs_of
from tests.logs.traffic import CAUSES, MONDAY, SHAPES, USUAL_COST, moments, request, traffic

DAYS_A_MONTH = 730 / 24
WAVE_A_DAY = len(list(moments("daily wave", 1)))


def at(day, hour=0):
    return MONDAY + timedelta(days=day, hours=hour)


def monthly(logs, **filters):
    """Requests a month, by the overview's run rate and as handed to an estimate."""
    [workload] = logs.workloads(**filters)
    run_rate = logs.overview(**filters).current.run_rate["USD"]
    assert run_rate / USUAL_COST == pytest.approx(workload.requests_per_month)
    return workload.requests_per_month


@pytest.mark.parametrize("cause", CAUSES)
@pytest.mark.parametrize(
    ("shape", "requests"), [("flat", 36), ("office weekdays", 18), ("quiet weekends", 36)]
)
def test_a_monday_mornings_spike_has_its_own_cause_and_so_has_a_closer_look(shape, requests, cause):
    logs = logs_of(*traffic(shape, 21, cause, at(14, 6), at(14, 12)))
    usual = requests * USUAL_COST
    rise = requests * (0.02 - USUAL_COST) if cause == "hit_rate" else 4 * usual
    [spike] = logs.drivers().spikes
    assert (spike.window.start, spike.window.end) == (at(14, 6), at(14, 12))
    assert spike.usual == pytest.approx(usual)
    assert all(each.start.hour == 6 and each.start.weekday() < 5 for each in spike.baselines)
    [closer] = logs.overview(**spike.filters).comparison.spend_change
    for change in (spike.change, closer):
        assert {name: part for name, part in change.parts.items() if part} == {
            cause: pytest.approx(rise)
        }
    [again] = logs.drivers(**spike.filters).spikes
    assert again.change.main_cause == cause


@pytest.mark.parametrize("shape", SHAPES)
def test_a_rhythm_is_no_spike_nor_is_the_noise_of_thin_traffic(shape):
    chance = random.Random(1)
    thinned = (moment for moment in moments(shape, 15) for _ in range(4) if chance.random() < 0.4)
    logs = logs_of(*(request(moment, tokens=chance.randint(5000, 15_000)) for moment in thinned))
    for filters in ({}, {"time_range": "24h"}, {"zone": "Asia/Kathmandu"}):
        assert logs.drivers(**filters).spikes == []


def test_a_busy_sunday_is_set_against_weekends():
    logs = logs_of(*traffic("quiet weekends", 35, "request_size", at(27), at(29)))
    [spike] = logs.drivers().spikes
    assert spike.usual == pytest.approx((24 + 144) * USUAL_COST)
    assert spike.detail.startswith(
        "Against the same time in 3 earlier weeks, the main cause is req"
    )


def test_an_earlier_spike_is_not_part_of_the_usual():
    logs = logs_of(
        *traffic("office", 21, "hit_rate", at(15, 6), at(15, 12)), *[request(at(10, 10))] * 30
    )
    [spike] = logs.drivers().spikes
    assert spike.usual == pytest.approx(18 * USUAL_COST)
    assert "the same hours on 9 earlier weekdays" in spike.detail


def test_a_rise_that_lasts_is_no_spike():
    assert logs_of(*traffic("office", 21, "volume", at(8), at(21))).drivers().spikes == []


def test_like_hours_follow_a_change_of_clocks():
    # London's clocks go back on 25 October, and the office keeps to 09:00 to 17:00.
    local = moments("office", 21, at(35))
    utc = (moment - timedelta(hours=moment < at(48)) for moment in local)
    logs = logs_of(*(request(m, hit_rate=0 if at(50) < m < at(50, 12) else 0.9) for m in utc))
    [spike] = logs.drivers(zone="Europe/London").spikes
    assert (spike.usual, spike.change.parts["volume"]) == (pytest.approx(18 * USUAL_COST), 0)


def test_a_window_is_compared_with_the_last_one_like_it():
    office, flat = logs_of(*traffic("office weekdays", 21)), logs_of(*traffic("flat", 21))
    morning = {"start": at(14, 6), "end": at(14, 12)}
    comparison = office.overview(**morning).comparison
    assert comparison.describe() == "against the same time 3 days earlier"
    assert comparison.spend_change[0].change == 0
    assert flat.overview(**morning).comparison.describe() == "against the 6 hours before"


def test_a_day_that_is_always_busy_is_set_against_itself():
    logs = logs_of(*traffic("monday batch", 30, "hit_rate", at(21), at(22)))
    [spike] = logs.drivers().spikes
    assert spike.usual == pytest.approx(288 * USUAL_COST)
    comparison = logs.overview(**spike.filters).comparison
    assert comparison.describe() == "against the same time 7 days earlier"


def test_two_working_weeks_are_compared_week_with_week():
    comparison = logs_of(*traffic("office weekdays", 14)).overview().comparison
    assert comparison.describe() == "in the last 7 days, against the 7 days before"
    assert comparison.earlier.run_rate == pytest.approx(comparison.later.run_rate)


@pytest.mark.parametrize(
    ("shape", "start", "days", "a_day"),
    [
        ("office", at(0), 21, 48),
        ("office", at(0), 2, 48),
        ("office", at(0), 3.5, 48),
        ("office", at(0, 15), 3.8, 48),
        ("office weekdays", at(0), 21, 48 * 5 / 7),
        ("flat", at(0, 18), 2.5, 144),
        ("flat", at(0, 23), 1.1, 144),
        ("flat", at(0, 1), 1.95, 144),
        ("daily wave", at(0, 6), 2.5, WAVE_A_DAY),
        ("daily wave", at(0, 18), 2.5, WAVE_A_DAY),
    ],
)
def test_the_run_rate_is_the_true_pace_wherever_the_log_is_cut(shape, start, days, a_day):
    logs = logs_of(*traffic(shape, days, start=start))
    assert monthly(logs) == pytest.approx(a_day * DAYS_A_MONTH, rel=0.002)


def test_the_logs_first_and_last_office_days_are_whole_days():
    logs = logs_of(*traffic("office", 5))
    for day in (0, 4):
        assert monthly(logs, start=at(day), end=at(day + 1)) == pytest.approx(48 * DAYS_A_MONTH)


def test_a_change_in_the_last_week_comes_with_that_weeks_value():
    overview = logs_of(*traffic("office", 21, "volume", at(14), at(21))).overview()
    requests = overview.figures()[1]
    assert (requests.value, requests.part_value, requests.change) == ("2,352", "1,680", "+400.0%")
    assert overview.figures()[-1].detail == "730 hours at the pace of these 21 days"
