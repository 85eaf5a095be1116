from datetime import datetime, timedelta
from math import fsum

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cachemeter
from cachemeter.logs.queries.spend_change import split_change
from tests.logs.tables import RATES, logs_of, row

SECOND_DAY = {"start": "2026-09-02", "end": "2026-09-03"}


def priced(day, model="m", tokens=1000, read=0, written=0, scale=1, **columns):
    """Input at $2, reads at $0.20 and writes at $2.50 for a million tokens, times `scale`."""
    cost = ((tokens - read - written) * 2 + read * 0.2 + written * 2.5) * scale / 1e6
    rates = {name: rate * scale for name, rate in RATES.items()}
    usage = {"input_tokens": tokens, "cache_read_tokens": read, "cache_write_tokens": written}
    return row(f"2026-09-0{day}T12:00", model=model, **({"cost": cost} | usage | rates | columns))


def steady(days, **columns):
    first = datetime(2026, 9, 1)
    return logs_of(*(row(first + timedelta(hours=h), **columns) for h in range(days * 24)))


def change_of(*rows):
    logs = logs_of(*rows)
    [change] = split_change(logs.select(end="2026-09-02"), logs.select(**SECOND_DAY))
    return change


@pytest.mark.parametrize(
    ("later", "cause", "amount"),
    [
        ([priced(2)] * 3, "volume", 0.004),
        ([priced(2, tokens=1500)], "request_size", 0.001),
        ([priced(2, model="dear", scale=5, tokens=2000, read=100)], "model_mix", 0.0171),
        ([priced(2, read=1000)], "hit_rate", -0.0018),
        ([priced(2, written=1000)], "hit_rate", 0.0005),
        ([priced(2, scale=2)], "price", 0.002),
        ([priced(2, cost=0.001)], "price", -0.001),
    ],
)
def test_a_single_cause_gets_the_whole_change(later, cause, amount):
    parts = change_of(priced(1), *later).parts
    assert {name: part for name, part in parts.items() if part} == {cause: pytest.approx(amount)}


def test_two_causes_share_their_joint_effect():
    parts = change_of(priced(1), *[priced(2, tokens=3000)] * 2).parts
    # 1 × $0.002 became 2 × $0.006. Volume: 1 × mean(0.002, 0.006). Size: 0.004 × mean(1, 2).
    assert (parts["volume"], parts["request_size"]) == pytest.approx((0.004, 0.006))


def test_a_hit_rate_explains_a_bill_in_another_currency():
    before, after = priced(1, read=1000, cost=0.056), priced(2, cost=0.56)
    change = change_of(before | {"currency": "PKR"}, after | {"currency": "PKR"})
    assert (change.currency, change.parts["price"]) == ("PKR", 0)
    assert change.parts["hit_rate"] == pytest.approx(0.504)


def odd_rows(day):
    tokens = st.none() | st.integers(0, 10**6)
    return st.lists(
        st.builds(
            lambda input_tokens, share, rates, **columns: row(
                f"2026-09-0{day}T12:00",
                input_tokens=input_tokens,
                cache_read_tokens=input_tokens and int(input_tokens * share),
                **rates,
                **columns,
            ),
            input_tokens=tokens,
            output_tokens=tokens,
            share=st.floats(0, 1),
            rates=st.sampled_from([{}, RATES, {"input_rate": 0.0}]),
            model=st.sampled_from(["a", "b", None]),
            requests=st.sampled_from([1, 1, 1, 0, 7, None]),
            cost=st.integers(0, 10**7).map(lambda units: units / 1e4),
        ),
        min_size=1,
        max_size=5,
    )


@settings(max_examples=40)
@given(odd_rows(1), odd_rows(2))
def test_the_split_adds_up_to_the_change(earlier, later):
    change = change_of(*earlier, *later)
    expected = fsum(r["cost"] for r in later) - fsum(r["cost"] for r in earlier)
    assert fsum(change.parts.values()) == pytest.approx(expected, abs=1e-9)
    assert float(sum(change.shown_parts().values())) == pytest.approx(expected, abs=0.0051)


def test_a_window_is_compared_with_the_one_before():
    overview = logs_of(priced(1), *[priced(2, read=500)] * 2).overview(**SECOND_DAY)
    assert [(figure.label, figure.value, figure.change) for figure in overview.figures()] == [
        ("Spend", "$0.0022", "+10.0%"),
        ("Requests", "2", "+100.0%"),
        ("Tokens", "2,000", "+100.0%"),
        ("Cache hit rate", "50%", "+50.0 points"),
        ("Net saving from the cache", "$0.0018", "+$0.0018"),
        ("Monthly run rate", "$0.067", "+10.0%"),
    ]
    assert overview.comparison.describe() == "against the day before"


@pytest.mark.parametrize("time_range", [None, "28d", "90d"])
def test_a_period_that_the_log_does_not_cover_is_never_compared(time_range):
    overview = steady(30, cost=1).overview(time_range=time_range)
    comparison = overview.comparison
    assert comparison.describe() == "in the last 14 days, against the 14 days before"
    assert (comparison.earlier.totals.rows, comparison.later.totals.rows) == (336, 336)
    assert overview.current.run_rate["USD"] == pytest.approx(730, rel=0.002)


def test_the_run_rate_counts_a_bucket_as_its_whole_day():
    logs = logs_of(*(row(f"2026-09-0{d}", bucket_seconds=86_400, cost=24) for d in range(1, 5)))
    typed = {"start": "2026-09-03", "end": "2026-10-01", "zone": "America/Denver"}
    for filters in ({}, {"time_range": "2d"}, {"time_range": "36h"}, typed):
        assert logs.overview(**filters).current.run_rate == {"USD": pytest.approx(730)}


def test_an_instant_has_no_run_rate_and_nothing_to_compare():
    overview = logs_of(row(cost=1), row(None, cost=5), row()).overview()
    assert (overview.current.run_rate, overview.comparison) == ({}, None)
    assert overview.headline() == "3 requests cost at least $6.00."
    assert overview.figures()[0].detail == "66.7% of requests priced"


def test_the_workloads_reproduce_the_bill_and_the_saving_in_an_estimate():
    rows = [
        priced(1, tokens=10_000, read=6000, written=1000, output_tokens=100, priced_as="a"),
        priced(2, tokens=2000, read=1000, scale=3, output_tokens=300, priced_as="b"),
        priced(2, tokens=500, output_tokens=0, cache_read_tokens=None, priced_as="a"),
        row("2026-09-02T13:00", input_tokens=10**6, model="in no price list"),
        row("2026-09-02T13:00", succeeded=False),
    ]
    parts = logs_of(*rows * 1000, row("2026-09-01"), row("2026-09-02T23:59:59.999999")).workloads()
    assert [(part.name, part.cache_hit_rate, part.input_tokens_per_request) for part in parts] == [
        ("a", 0.6, 10_000),
        ("a (no cache reported)", 0, 500),
        ("b", 0.5, 2000),
    ]
    assert parts[0].scenario == "Logged requests of known size and price"
    estimates = [
        cachemeter.estimate(
            **{
                name: value
                for name, value in vars(part).items()
                if name not in ("name", "scenario")
            }
        )
        for part in parts
    ]
    # Two days' bills and savings, in dollars for the thousand copies of each row.
    bills = [float(estimate.candidate.monthly_usd) * 48 / 730 for estimate in estimates]
    assert bills == pytest.approx([10.7, 1, 15.6])
    uncached = sum(float(estimate.baseline.monthly_usd) for estimate in estimates) * 48 / 730
    assert uncached - sum(bills) == pytest.approx(10.3 + 5.4)


def test_one_catalogue_model_is_handed_over_by_name():
    usage = {"input_tokens": 2000, "cache_read_tokens": 1024, "output_tokens": 10}
    rates = {"input_rate": 2.5, "cache_read_rate": 1.25, "output_rate": 10}
    [part] = logs_of(row(priced_as="openai/gpt-4o", **usage, **rates)).workloads()
    assert (part.model, part.pricing, part.requests_per_month) == ("openai/gpt-4o", None, None)


def test_a_day_with_no_request_count_still_reproduces_its_bill():
    usage = {"input_tokens": 3_000_000, "cache_read_tokens": 2_000_000, "output_tokens": 100_000}
    day = row("2026-09-01", bucket_seconds=86_400, requests=None, priced_as="a", **usage, **RATES)
    [part] = logs_of(day).workloads()
    assert part.name == "a (request size assumed)"
    given = {name: value for name, value in vars(part).items() if name not in ("name", "scenario")}
    # $2 of plain input, $0.40 of reads and $1 of output a day.
    assert float(cachemeter.estimate(**given).candidate.monthly_usd) == pytest.approx(
        3.4 * 730 / 24
    )


def test_a_workloads_means_leave_out_the_rows_that_lack_the_figure():
    shared = {"priced_as": "a", "cache_read_tokens": 0, **RATES}
    [part] = logs_of(
        row(input_tokens=1000, output_tokens=50, **shared),
        row(input_tokens=3000, **shared),
        row(output_tokens=10, total_tokens=10, **shared),
        row(input_tokens=0, output_tokens=0, **shared),
    ).workloads()
    assert (part.input_tokens_per_request, part.output_tokens_per_request) == (2000, 30)
