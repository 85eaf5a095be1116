from datetime import date

import pytest

from cachemeter import InputError
from tests.logs.tables import RATES, logs_of, row


def test_the_hit_rate_is_a_ratio_of_sums_over_rows_that_report_both():
    summary = logs_of(
        row(input_tokens=1000, cache_read_tokens=900),
        row(input_tokens=9000, cache_read_tokens=0),
        row(input_tokens=50_000),
        row(input_tokens=None, cache_read_tokens=700),
    ).summary()
    assert summary.cache_hit_rate == 0.09
    assert (summary.input_tokens, summary.cache_read_tokens) == (60_000, 1600)
    assert summary.notes[-1] == "Input tokens are not recorded for 1 request."


def test_no_cache_is_not_the_same_as_no_hits():
    logs = logs_of(
        row(model="none", input_tokens=10), row(model="cold", input_tokens=10, cache_read_tokens=0)
    )
    groups = {group["group"]: group for group in logs.summary("model").to_dict()["groups"]}
    assert (groups["none"]["cache_hit_rate"], groups["none"]["cache_read_tokens"]) == (None, None)
    assert (groups["cold"]["cache_hit_rate"], groups["cold"]["cache_read_tokens"]) == (0, 0)


def test_an_empty_window_has_zero_totals_and_null_averages():
    found = logs_of(row(total_ms=5, cost=1)).summary(status=429).to_dict()
    assert (found["total_requests"], found["total_token_usage"], found["cost"]) == (0, 0, {})
    nulls = ("avg_e2e_latency_ms", "avg_ttft_ms", "avg_tokens_per_sec", "cache_hit_rate")
    assert [found[name] for name in nulls] == [None] * 4


def test_timings_come_from_successful_version_2_requests():
    summary = logs_of(
        row(total_ms=1200, ttft_ms=200, streamed=True, output_tokens=100, measurement_version=2),
        row(total_ms=3000, ttft_ms=999, streamed=False, output_tokens=60),
        row(total_ms=600),
        row(total_ms=9e6, ttft_ms=9e5, streamed=True, output_tokens=1, succeeded=False, status=200),
        row(total_ms=9e6, ttft_ms=9e5, streamed=True, output_tokens=1, measurement_version=1),
    ).summary()
    assert (summary.avg_e2e_latency_ms, summary.avg_ttft_ms) == (1600, 200)
    assert summary.avg_tokens_per_sec == 40  # 160 tokens in 1 s + 3 s
    assert summary.success_rate == 0.8


def test_currencies_stay_apart_and_unpriced_requests_are_counted():
    summary = logs_of(row(cost=2.5), row(cost=60, currency="PKR"), row(cost=1), row()).summary()
    assert (summary.cost, summary.unpriced_requests) == ({"USD": 3.5, "PKR": 60}, 1)
    assert summary.priced_share == 0.75


def test_the_total_in_pkr_appears_only_for_a_key():
    logs = logs_of(row(key_id="a", cost=61.05, currency="PKR"), row(key_id="b", cost=1))
    assert "total_cost_pkr" not in logs.summary(key_id=" ").to_dict()
    totals = [logs.summary(key_id=key).to_dict()["total_cost_pkr"] for key in "ab"]
    assert totals == [61.05, None]


def test_byok_is_shown_apart_with_the_providers_share():
    summary = logs_of(
        row(cost=10, currency="PKR", catalogue_cost_usd=0.03, is_byok=False),
        row(cost=0.002, currency="PKR", catalogue_cost_usd=0.5, is_byok=True),
        row(cost=0.001, currency="PKR", is_byok=True),
    ).summary()
    assert summary.cost == {"PKR": pytest.approx(10.003)}
    assert summary.to_dict()["byok"] == {
        "requests": 2,
        "gateway_cost": {"PKR": pytest.approx(0.003)},
        "provider_cost_estimate_usd": 0.5,
        "unestimated_requests": 1,
    }


def test_net_saving_is_reads_less_write_premiums_and_can_be_negative():
    logs = logs_of(
        row(model="a", input_tokens=10**6, cache_read_tokens=10**6, **RATES),
        row(model="b", input_tokens=10**6, cache_write_tokens=10**6, **RATES),
        row(model="b", input_tokens=10**6, cache_write_long_tokens=10**6, **RATES),
        row(model="c", input_tokens=10**6, cache_read_tokens=10**6),
        row(model="d", input_tokens=10**6, **RATES),
    )
    summary = logs.summary("model")
    savings = {group.value: group.totals.net_saving_usd for group in summary.groups}
    assert savings == {"a": 1.8, "b": -2.5, "c": None, "d": None}
    assert summary.requests_without_cache_rates == 1


def test_buckets_give_no_request_count_or_statistics_of_their_own():
    bucket = row("2026-09-01", bucket_seconds=86_400, requests=None, input_tokens=5, total_ms=9)
    summary = logs_of(bucket).summary()
    assert (summary.total_requests, summary.success_rate, summary.avg_e2e_latency_ms) == (None,) * 3


def test_rows_with_no_time_stay_in_the_totals():
    logs = logs_of(row(cost=1), row(None, cost=2))
    summary = logs.summary("day")
    assert summary.cost == {"USD": 3}
    assert [(g.value, g.totals.cost["USD"]) for g in summary.groups] == [
        ("2026-09-01", 1),
        (None, 2),
    ]
    assert logs.summary(time_range="24h").cost == {"USD": 1}
    assert logs_of(row(None, cost=2)).summary().cost == {"USD": 2}


def test_a_range_counts_back_from_the_newest_row_and_includes_it():
    logs = logs_of(row("2026-09-01T12:00"), row("2026-09-01T12:00:00.001"), row("2026-09-02T12:00"))
    found = logs.summary(time_range="24h").to_dict()
    assert (found["time_range"], found["total_requests"]) == ("24h", 2)
    assert logs.summary(time_range="").to_dict()["time_range"] == "all"


def test_typed_ranges_are_half_open_in_the_zone():
    logs = logs_of(row("2026-08-31T18:59:59"), row("2026-08-31T19:00"), row("2026-09-01T19:00"))
    day = {"start": date(2026, 9, 1), "end": "2026-09-02", "zone": "asia/karachi"}
    assert logs.requests(**day)["row_id"].tolist() == [1]
    assert logs.summary(start="2026-09-01T00:00+05:00").total_requests == 2
    assert logs.summary(**day).window.describe() == "1 Sep 2026 (Asia/Karachi)"


@pytest.mark.parametrize("zone", ["UTC", "America/Los_Angeles", "Asia/Tokyo"])
def test_a_days_bucket_keeps_its_date_in_every_zone(zone):
    logs = logs_of(*(row(f"2026-09-0{d}", bucket_seconds=86_400, cost=d) for d in range(1, 6)))
    summary = logs.summary("day", start="2026-09-02", end="2026-09-04", zone=zone)
    days = {group.value: group.totals.cost["USD"] for group in summary.groups}
    assert days == {"2026-09-02": 2, "2026-09-03": 3}
    assert logs.summary(start="2026-09-02", zone=zone).cost == {"USD": 14}
    assert logs.summary(end="2026-09-02", zone=zone).cost == {"USD": 1}
    assert logs.summary(zone=zone).window.describe() == "1 Sep 2026 to 5 Sep 2026 (UTC)"
    assert logs.summary(time_range="2d", zone=zone).cost == {"USD": 9}
    assert logs.summary(time_range="30m", zone=zone).cost == {"USD": 5}


def test_keys_keep_their_meaning():
    logs = logs_of(
        row(key_id="k1", key_name="prod"),
        row(key_id="e02dcba3-0000-0000-0000-000000000000"),
        row(key_id="sk-unnamed", format="litellm"),
        row(),
    )
    labels = {group.label for group in logs.summary("key").groups}
    assert labels == {"prod", "Deleted key (e02dcba3)", "sk-unnamed", "No key"}
    assert logs.summary(key_id="prod").total_requests == 1
    assert logs.summary(where={"key": [None, "k1"]}).total_requests == 2


@pytest.mark.parametrize(
    ("status", "expected"),
    [(200, 2), ("429", 1), ("5XX", 1), ("success", 1), ("error", 3), (["4xx", "5xx"], 2), ("", 4)],
)
def test_status_filters(status, expected):
    failures = (row(status=code, succeeded=False) for code in (200, 429, 503))
    assert logs_of(row(status=200), *failures).summary(status=status).total_requests == expected


@pytest.mark.parametrize("text", ["a.b", "it's", '"', "$match_0_0", "a/b~", "{cost}", "*", "0"])
def test_any_text_works_as_a_tag_a_model_or_a_currency(text):
    logs = logs_of(row(model=text, metadata={text: text}, cost=1, currency=text), row(cost=2))
    summary = logs.summary(f"tag:{text}", model=text, where={f"tag:{text}": text})
    assert [(group.value, group.totals.cost) for group in summary.groups] == [(text, {text: 1})]


@pytest.mark.parametrize(
    ("filters", "message"),
    [
        ({"time_range": "yesterday"}, "`time_range`: “yesterday” is not a duration"),
        ({"time_range": "0h"}, "`time_range`"),
        ({"time_range": "999999999999d"}, "`time_range`"),
        ({"start": "03/04/2026"}, "`start`: “03/04/2026” is not a time"),
        ({"end": "0001-01-01"}, "`end`"),
        ({"start": "2026-09-02", "end": "2026-09-02"}, "`start` must be before `end`"),
        ({"start": "2026-09-02", "time_range": "1d"}, "not both"),
        ({"zone": "Karachi"}, "Write it like Asia/Karachi"),
        ({"status": "fine"}, "`status`"),
        ({"modle": "m"}, "Did you mean `model`"),
        ({"model": 1.5}, "`model`"),
        ({"model": "\ud800"}, "`model`"),
        ({"where": {"usr": "x"}}, "Did you mean user"),
        ({"where": {"cache": "warm"}}, "one of “miss”, “hit”"),
        ({"where": "user=x"}, "`where`"),
        ({"by": "colour"}, "`by`: “colour” is not a dimension"),
    ],
)
def test_bad_filters_name_their_field(filters, message):
    with pytest.raises(InputError, match=message):
        logs_of(row()).summary(**filters)
