import json
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cachemeter import InputError
from cachemeter.common.errors import ModelNotFoundError, UnpricedError
from cachemeter.estimates.break_even import cache_break_even

SONNET = "anthropic/claude-sonnet-4-5"  # $3 in, $15 out, $0.30 read, $3.75 or $6 write
TODAY = {
    "label": "Current provider",
    "inputPerMillion": 2.5,
    "outputPerMillion": 10,
    "cacheHitRate": 0.3,
    "cacheReadMultiplier": 0.5,
}


def test_the_published_example_reproduces_to_the_cent(estimate):
    document = estimate(baseline=TODAY, priced_on=None).to_dict()
    assert document["assumptions"] == {
        "requestsPerMonth": 1_000_000,
        "requestsPerSecond": 0.3805,
        "inputTokensPerRequest": 2000,
        "outputTokensPerRequest": 300,
        "cacheHitRate": 0.6,
        "hoursPerMonth": 730,
        "inputTokensPerMonth": 2_000_000_000,
        "outputTokensPerMonth": 300_000_000,
    }
    ours, theirs = document["mortar"], document["baseline"]
    assert ours["breakdown"] == {
        "uncachedInputTokens": 800_000_000,
        "cachedInputTokens": 1_200_000_000,
        "outputTokens": 300_000_000,
        "uncachedInputUsd": 31.3,
        "cachedInputUsd": 3.76,
        "outputUsd": 71.19,
        "monthlyUsd": 106.25,
        "perRequestUsd": 0.000106,
        "blendedPerMillionTokensUsd": 0.0462,
    }
    assert (ours["cacheReadMultiplier"], ours["cacheWriteMultiplier"]) == (0.1, 1.25)
    assert (theirs["cacheReadMultiplier"], theirs["cacheWriteMultiplier"]) == (0.5, 1)
    assert theirs["pricing"] == {"inputPerMillion": 2.5, "outputPerMillion": 10}
    savings = document["savings"]
    assert (savings["monthlyUsd"], savings["annualUsd"]) == (7143.75, 85725.05)
    assert (savings["percent"], savings["cheaper"]) == (98.53, True)
    assert (document["breakEven"]["cacheHitRate"], document["breakEven"]["reachable"]) == (0, True)
    assert "Sample pricing" in document["disclaimer"]
    assert any("800,000,000 tokens × $0.039125/M = $31.30" in line for line in document["math"])


def test_it_says_so_when_caching_costs_more(estimate):
    document = estimate(cache_hit_rate=0).to_dict()
    assert (document["savings"]["monthlyUsd"], document["savings"]["cheaper"]) == (-15.65, False)
    assert (
        document["savings"]["verdict"] == "Caching costs $15.65 a month more (11.7%) than no cache."
    )


def test_a_second_is_converted_at_730_hours(estimate):
    document = estimate(requests_per_month=None, requests_per_second=2).to_dict()
    assert document["assumptions"]["requestsPerMonth"] == 5_256_000


FREE = {"inputPerMillion": 0, "outputPerMillion": 0}
PLAIN = {"inputPerMillion": 1, "outputPerMillion": 1}


@pytest.mark.parametrize(
    ("prices", "changes", "expected"),
    [
        pytest.param(None, {}, 0.2174, id="write premium over read discount"),
        pytest.param(None, {"model": SONNET, "cache_ttl_seconds": "1h"}, 0.5263, id="one hour"),
        pytest.param(
            None, {"cache_hit_rate": 0.4, "cache_write_rate": 0.1}, 0.1087, id="half cacheable"
        ),
        pytest.param((1, 1, 0.5, 1), {}, 0, id="no premium"),
        pytest.param((1, 1, 1.25, 1.25), {}, None, id="read equals write, both dearer"),
        pytest.param((1, 1, 1, 1), {}, 0, id="read equals write equals input"),
        pytest.param((1, 1, 1, 2), {}, 1, id="only at 100%"),
        pytest.param(
            (1, 5, 0, 1), {"baseline": PLAIN | {"inputPerMillion": 0.5}}, None, id="dear output"
        ),
        pytest.param(None, {"input_tokens_per_request": 0}, 0, id="no input, same model"),
        pytest.param(
            (1, 2, 0, 1),
            {"input_tokens_per_request": 0, "baseline": PLAIN},
            None,
            id="no input, dearer",
        ),
        pytest.param(None, {"baseline": FREE}, None, id="free baseline"),
        pytest.param((1, 0, 0, 1), {"baseline": FREE}, 1, id="free baseline, free reads"),
    ],
)
def test_break_even(estimate, rates, prices, changes, expected):
    point = estimate(pricing=prices and rates(*prices), **changes).to_dict()["breakEven"]
    assert (point["cacheHitRate"], point["reachable"]) == (expected, expected is not None)


def test_the_plain_break_even_formula():
    assert cache_break_even(Decimal(4), Decimal(1), Decimal(5)) == Decimal("0.25")
    assert cache_break_even(Decimal(4), Decimal(1), Decimal(4)) == 0
    assert cache_break_even(Decimal(4), Decimal(5), Decimal(5)) is None


def test_reads_dearer_than_writes_are_called_out(estimate, rates):
    assert "a high hit rate loses money" in estimate(pricing=rates(1, 1, 2, 1)).break_even_verdict


def test_a_baseline_with_no_prices_is_the_same_model(estimate):
    assert estimate(baseline={"label": None}).baseline.monthly_usd == Decimal("133.79")


def test_a_free_baseline_has_no_percentage(estimate):
    assert estimate(baseline=FREE).to_dict()["savings"]["percent"] is None


def test_a_small_cost_is_not_rounded_to_zero(estimate):
    document = estimate(
        requests_per_month=1, input_tokens_per_request=2, output_tokens_per_request=0
    ).to_dict()
    breakdown = document["mortar"]["breakdown"]
    assert breakdown["monthlyUsd"] == breakdown["perRequestUsd"] == 3.5e-08
    assert "$0.00 " not in document["savings"]["verdict"]


@pytest.mark.parametrize(
    ("changes", "monthly_usd"),
    [
        pytest.param({}, 360 + 3000 + 4500, id="five minutes"),
        pytest.param({"cache_ttl_seconds": 3600}, 360 + 4800 + 4500, id="one hour"),
        pytest.param({"cache_ttl_seconds": "10m"}, 360 + 4800 + 4500, id="needs the hour"),
        pytest.param({"cache_write_rate": 0.1}, 360 + 750 + 1800 + 4500, id="some plain input"),
        pytest.param({"input_tokens_per_request": 1023}, 3069 + 4500, id="under the minimum"),
        pytest.param({"input_tokens_per_request": 1024}, 184.32 + 1536 + 4500, id="at the minimum"),
        pytest.param(
            {"input_tokens_per_request": 1000, "minimum_prefix_tokens": 0},
            180 + 1500 + 4500,
            id="own minimum",
        ),
        pytest.param(
            {"input_tokens_per_request": 200_000}, 36_000 + 300_000 + 4500, id="at the tier"
        ),
        pytest.param(
            {"input_tokens_per_request": 250_000}, 90_000 + 750_000 + 6750, id="long context"
        ),
        pytest.param({"batch_share": "50%"}, 7860 * 0.75, id="batch"),
        pytest.param({"batch_share": 1, "batch_discount": "20%"}, 7860 * 0.8, id="own batch"),
        pytest.param({"batch_share": "50%", "discount": "10%"}, 7860 * 0.75 * 0.9, id="discount"),
        pytest.param({"pricing": {"outputPerMillion": 10}}, 360 + 3000 + 3000, id="one own rate"),
        pytest.param({"pricing": PLAIN}, 0 + 800 + 300, id="own rates, default cache prices"),
    ],
)
def test_a_catalogue_model_is_billed_by_its_rules(estimate, changes, monthly_usd):
    assert float(estimate(model=SONNET, **changes).candidate.monthly_usd) == pytest.approx(
        monthly_usd
    )


def test_under_the_minimum_the_result_says_nothing_is_cached(estimate):
    document = estimate(model=SONNET, input_tokens_per_request=1000).to_dict()
    assert (document["mortar"]["cacheHitRate"], document["savings"]["monthlyUsd"]) == (0, 0)
    assert "caches only from 1,024 tokens" in document["notes"][0]


def test_a_fee_for_each_request_is_on_both_bills(estimate):
    document = estimate(model="perplexity/sonar", cache_hit_rate=0, cache_write_rate=0).to_dict()
    assert document["mortar"]["breakdown"]["requestFeesUsd"] == 12_000
    assert document["baseline"]["breakdown"]["monthlyUsd"] == 14_300


def test_the_default_baseline_shares_the_discount_and_a_named_one_does_not(estimate):
    assert estimate(model=SONNET, discount="10%").baseline.monthly_usd == 9450
    assert estimate(discount="10%", baseline={"model": SONNET}).baseline.monthly_usd == 10_500


def test_a_catalogue_baseline_pays_its_real_write_premium(estimate):
    theirs = estimate(baseline={"model": SONNET, "cacheHitRate": 0.6}).to_dict()["baseline"]
    assert (theirs["breakdown"]["monthlyUsd"], theirs["cacheWriteMultiplier"]) == (7860, 1.25)


def test_prices_are_those_of_the_day(estimate, price_rise):
    before = estimate(model="house", rate_card=price_rise, priced_on="2027-04-15")
    after = estimate(model="house", rate_card=price_rise, priced_on="2027-04-16")
    assert (before.candidate.monthly_usd, after.candidate.monthly_usd) == (1720, 3440)
    assert any("changes on 2027-04-16" in note for note in before.warnings)


def test_a_display_currency_leaves_the_dollar_fields_in_dollars(estimate):
    document = estimate(model=SONNET, currency={"code": "eur", "perUsd": 0.5}).to_dict()
    assert (document["savings"]["monthlyUsd"], document["display"]["monthlySavings"]) == (
        2640,
        1320,
    )
    assert "€1,320.00" in document["savings"]["verdict"]


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"model": "openai/gpt-4"}, "pricing.cache_write_per_million"),
        ({"model": "openai/gpt-4", "cache_write_rate": 0}, "pricing.cache_read_per_million"),
        ({"pricing": {"inputPerMillion": 1}}, "pricing.output_per_million"),
        ({"baseline": {"inputPerMillion": 1}}, "baseline.output_per_million"),
        ({"baseline": {"outputPerMillion": 1}}, "baseline.input_per_million"),
        ({"batch_share": 0.5}, "batch_discount"),
    ],
)
def test_a_rate_that_is_needed_and_unknown_is_asked_for(estimate, changes, named):
    with pytest.raises(UnpricedError, match=f"`{named}`"):
        estimate(**changes)


@pytest.mark.parametrize("model", ["openai/gpt-4", "openai/o1-pro"])
def test_a_model_with_no_cache_pays_its_plain_price_at_no_hits(estimate, model):
    plain = {"openai/gpt-4": 2000 * 30 + 300 * 60, "openai/o1-pro": 2000 * 150 + 300 * 600}[model]
    result = estimate(model=model, cache_hit_rate=0)
    assert (result.candidate.monthly_usd, result.monthly_saving_usd) == (plain, 0)
    assert "plain price" in result.warnings[0]
    assert estimate(baseline={"model": model, "cacheHitRate": 0}).baseline.monthly_usd == plain


@pytest.mark.parametrize("volume", ["requests_per_month", "requests_per_second"])
def test_no_requests_cost_nothing_and_have_no_mean(estimate, volume):
    ours = estimate(**{"requests_per_month": None, volume: 0}).to_dict()["mortar"]
    assert (ours["breakdown"]["monthlyUsd"], ours["breakdown"]["perRequestUsd"]) == (0, None)
    assert ours["cacheHitRate"] == 0.6


def test_a_model_with_no_price_yet_is_not_free(estimate, price_rise):
    with pytest.raises(UnpricedError, match="No token price"):
        estimate(model="house", rate_card=price_rise, priced_on="2025-01-01")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"cache_hit_rate": None}, "`cache_hit_rate` is required"),
        ({"cache_hit_rate": 60}, "`cache_hit_rate` must be at most 1"),
        ({"cache_hit_rate": "60"}, "percentage with its sign"),
        ({"cache_hit_rate": float("nan")}, "finite"),
        ({"cache_hit_rate": True}, "not a number"),
        ({"cache_write_rate": 0.5}, "at most 100%"),
        ({"requests_per_second": 1}, "not both"),
        ({"requests_per_month": None}, "`requests_per_month` or `requests_per_second`"),
        ({"requests_per_month": 1e-300}, "too small"),
        ({"requests_per_month": "1.000"}, "could mean"),
        ({"input_tokens_per_request": -1}, "`input_tokens_per_request` must be 0 or more"),
        ({"output_tokens_per_request": None}, "`output_tokens_per_request` is required"),
        ({"discount": 1}, "`discount` must be less than 1"),
        ({"baseline": {"cacheHitRate": 0.3}}, "`baseline.cache_read_multiplier` is required"),
        ({"baseline": {"inputPerMilion": 1}}, "Did you mean"),
        ({"model": SONNET, "cache_ttl_seconds": "2h"}, "5 minutes or 1 hour"),
        ({"currency": {"code": "EUR"}}, "`currency.per_usd` is required"),
        ({"currency": {"code": "=1+1", "perUsd": 1}}, "three-letter"),
        ({"traffic": {"prefixTokens": 2001, "ttlSeconds": 1}}, "part of the input"),
        ({"traffic": {"prefixTokens": 10}}, "`traffic.ttl_seconds`"),
        ({"traffic": {"prefixTokens": 10}, "cache_hit_rate": 0.5}, "not both"),
    ],
)
def test_bad_input_is_named(estimate, changes, message):
    with pytest.raises(InputError, match=message):
        estimate(**changes)


def test_an_unknown_baseline_model_is_named_as_the_baseline(estimate):
    with pytest.raises(ModelNotFoundError, match=r"`baseline\.model`"):
        estimate(baseline={"model": "no-such-model"})


prices = st.integers(0, 5000).map(lambda cents: cents / 100)


@given(st.tuples(prices, prices, prices, prices), prices, st.integers(0, 100), st.integers(0, 9999))
def test_at_break_even_the_bills_are_equal(estimate, rates, own, today, hit_percent, tokens):
    inputs = {
        "pricing": rates(*own),
        "baseline": {"inputPerMillion": today, "outputPerMillion": own[1]},
        "input_tokens_per_request": tokens,
    }
    result = estimate(cache_hit_rate=hit_percent / 100, **inputs)
    by_hand = tokens * (own[2] * hit_percent + own[3] * (100 - hit_percent)) / 100 + 300 * own[1]
    assert float(result.candidate.monthly_usd) == pytest.approx(by_hand)
    point = result.break_even_hit_rate
    if point is None:
        assert all(estimate(cache_hit_rate=end, **inputs).monthly_saving_usd < 0 for end in (0, 1))
    else:
        there = float(estimate(cache_hit_rate=point, **inputs).monthly_saving_usd)
        assert there == pytest.approx(0, abs=1e-9) if point else there >= 0
    json.dumps(result.to_dict(), allow_nan=False)
