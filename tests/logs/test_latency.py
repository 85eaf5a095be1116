from math import ceil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cachemeter import InputError
from cachemeter.logs.queries.latency import latency, ttft_by_cache_use
from cachemeter.logs.store import LogStore
from tests.logs.tables import logs_of, row


@settings(max_examples=25)
@given(st.integers(1, 400) | st.sampled_from([20, 100, 200, 300]))
def test_percentiles_are_nearest_rank(size):
    logs = logs_of(*(row(total_ms=rank) for rank in range(size, 0, -1)))
    [found] = logs.latency(by=None, min_observations=1).to_dict("records")
    ranks = [found[f"completion_ms_p{p}"] for p in (50, 95, 99)]
    assert ranks == [ceil(p * size / 100) for p in (50, 95, 99)]


def test_a_small_group_shows_its_count_and_no_percentile():
    timed = {"total_ms": 600, "output_tokens": 50, "input_tokens": 4000, "streamed": True}
    logs = logs_of(
        *[row(region="eu", ttft_ms=100, **timed)] * 99,
        row(region="eu", **timed),
        *[row(region="us", ttft_ms=100, **timed)] * 99,
        row(region="us", succeeded=False, **timed),
        row(region="us", measurement_version=1, **timed),
    )
    eu, us = latency(logs.select()).to_dict()["groups"]
    assert eu["group"] == {
        "region": "eu",
        "streaming": "streamed",
        "input_size": "4,000 to 15,999",
        "cache": None,
        "reasoning": None,
    }
    assert eu["completion_ms"] == {"observations": 100, "p50": 600, "p95": 600, "p99": 600}
    assert eu["tokens_per_sec"]["p50"] == 100
    few = {"observations": 99, "p50": None, "p95": None, "p99": None}
    assert eu["ttft_ms"] == us["completion_ms"] == few
    assert logs.latency("region", min_observations=99)["ttft_ms_p99"].tolist() == [100, 100]


def test_ttft_with_and_without_a_hit():
    logs = logs_of(
        row(ttft_ms=90, cache_read_tokens=5), row(ttft_ms=400, cache_read_tokens=0), row(ttft_ms=7)
    )
    groups = ttft_by_cache_use(logs.select(), 1).groups
    medians = {group.members[0].label: group.measures["ttft_ms"].p50 for group in groups}
    assert medians == {"hit": 90, "miss": 400, "Not reported": 7}


def test_failures_without_usage_count_and_buckets_do_not():
    found = logs_of(
        *[row(status=200)] * 5,
        *[row(status=429, succeeded=False, error="slow down")] * 2,
        row(status=200, succeeded=False, termination_reason="client_abort", cost=0.5),
        row(bucket_seconds=3600, requests=1000),
    ).reliability()
    assert (found.requests, found.failed, found.success_rate) == (8, 3, 0.625)
    assert [(e.cause, e.requests, e.share, e.cost, e.example) for e in found.errors] == [
        ("HTTP 429", 2, 0.25, {}, "slow down"),
        ("client_abort", 1, 0.125, {"USD": 0.5}, None),
    ]


def test_each_attempt_goes_to_its_own_provider():
    def attempt(provider, succeeded, cost_usd, total_ms):
        usage = {"input_tokens": 10, "cost_usd": cost_usd, "total_ms": total_ms}
        return {"provider": provider, "succeeded": succeeded, **usage}

    found = logs_of(
        row(provider="b", attempts=[attempt("a", False, 0.25, 9e4), attempt("b", True, 2, 300)]),
        row(provider="a", attempts=[attempt("a", True, None, 100)]),
        row(),
    ).reliability()
    table = found.attempts_frame().set_index("provider")
    assert table.loc["a"].dropna().to_dict() == pytest.approx(
        {
            "attempts": 2,
            "failed": 1,
            "input_tokens": 20,
            "avg_latency_ms": 100,
            "cost_usd": 0.25,
            "failed_cost_usd": 0.25,
            "unpriced_attempts": 1,
        }
    )
    assert (table.loc["b", "cost_usd"], found.requests_with_attempts) == (2, 2)


def test_a_huge_log_gives_the_same_percentiles_a_measure_at_a_time(monkeypatch):
    monkeypatch.setattr("cachemeter.logs.queries.latency._MOST_ROWS_IN_ONE_PASS", 1)
    logs = logs_of(
        row(region="eu", total_ms=500, output_tokens=10),
        row(region="us", total_ms=300, ttft_ms=100, output_tokens=10),
    )
    found = logs.latency("region", min_observations=1).fillna(0)
    medians = found[["region", "completion_ms_p50", "ttft_ms_p50", "tokens_per_sec_p50"]]
    assert medians.to_numpy().tolist() == [["eu", 500, 0, 20], ["us", 300, 100, 50]]


def test_running_out_of_memory_is_a_message():
    store = LogStore(memory_limit="20MB")
    with pytest.raises(InputError, match="not enough memory"):
        store.records("SELECT quantile_disc(range, 0.5) FROM range(20_000_000)")
