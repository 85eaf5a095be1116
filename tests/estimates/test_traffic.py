"""Each closed form against a seeded simulation that follows requests one at a time."""

import json
import random
from decimal import Decimal
from math import exp

import pytest
from hypothesis import given
from hypothesis import strategies as st

import cachemeter
from cachemeter import InputError
from cachemeter.estimates.estimate import run_estimate
from cachemeter.estimates.request import EstimateRequest
from cachemeter.pricing.book import PriceBook

SONNET = "anthropic/claude-sonnet-4-5"
MONTH = 730 * 3600
DAY = 86_400


def simulate(per_month, size, prefix, prefixes, ttl, hours=24, talk=(1, 0, 0), minimum=0):
    """The shares of input that are read and written."""
    turns, step, pause = talk
    chance, requests, clock = random.Random(1), [], 0.0
    starts_per_active_second = per_month / turns / (MONTH * hours / 24)
    for conversation in range(60_000 // turns):
        clock += chance.expovariate(starts_per_active_second)
        day, second = divmod(clock, hours * 3600)
        which = chance.randrange(prefixes)
        requests += [(day * DAY + second + n * pause, which, conversation, n) for n in range(turns)]
    prefix_used, history = {}, {}
    read = written = total = 0
    for time, which, conversation, turn in sorted(requests):
        tokens = size + turn * step
        cached = tokens if turns > 1 else prefix
        then, held = history.get(conversation, (-1e18, 0))
        found = held if time - then <= ttl and held >= minimum else 0
        if not found and time - prefix_used.get(which, -1e18) <= ttl and prefix >= minimum:
            found = prefix
        prefix_used[which], history[conversation] = time, (time, tokens)
        read, total = read + found, total + tokens
        written += cached - found if cached >= minimum else 0
    return read / total, written / total


@pytest.mark.parametrize(
    ("per_month", "prefix", "prefixes", "ttl", "hours", "talk", "minimum"),
    [
        pytest.param(100_000, 1500, 20, 300, 24, (1, 0, 0), 0, id="steady"),
        pytest.param(5_000, 2000, 3, 3600, 24, (1, 0, 0), 0, id="quiet, one hour"),
        pytest.param(30_000, 1500, 20, 300, 8, (1, 0, 0), 0, id="office hours"),
        pytest.param(300, 2000, 2, 3600, 2, (1, 0, 0), 0, id="cold every morning"),
        pytest.param(90, 2000, 2, 72_000, 8, (1, 0, 0), 0, id="lasts the night"),
        pytest.param(30, 2000, 2, 130_000, 8, (1, 0, 0), 0, id="lasts over a day"),
        pytest.param(50_000, 1800, 10, 300, 24, (4, 200, 120), 0, id="brisk conversations"),
        pytest.param(50_000, 1800, 10, 300, 24, (4, 200, 400), 0, id="slow conversations"),
        pytest.param(20_000, 1800, 10, 300, 8, (3, 200, 120), 0, id="brisk, office hours"),
        pytest.param(20_000, 1800, 10, 300, 8, (3, 200, 400), 0, id="slow, office hours"),
        pytest.param(50_000, 1800, 10, 300, 24, (8, 700, 60), 4096, id="grows past the minimum"),
    ],
)
def test_the_closed_form_matches_a_simulation(
    estimate, per_month, prefix, prefixes, ttl, hours, talk, minimum
):
    traffic = {
        "prefixTokens": prefix,
        "distinctPrefixes": prefixes,
        "ttlSeconds": ttl,
        "activeHoursPerDay": hours,
        "conversation": dict(zip(("turns", "tokensPerTurn", "pauseSeconds"), talk, strict=True)),
    }
    bill = estimate(
        requests_per_month=per_month, traffic=traffic, minimum_prefix_tokens=minimum
    ).candidate
    expected = simulate(per_month, 2000, prefix, prefixes, ttl, hours, talk, minimum)
    assert (float(bill.hit_rate), float(bill.write_rate)) == pytest.approx(expected, abs=0.006)


@pytest.mark.parametrize("ttl", [300, 3600])
def test_the_derived_rates_typed_back_give_the_same_bill(estimate, ttl):
    traffic = {"prefixTokens": 1500, "distinctPrefixes": 1000, "ttlSeconds": ttl}
    derived = estimate(model=SONNET, traffic=traffic).to_dict()
    echo = derived["assumptions"]
    assert echo["cacheHitRate"] == pytest.approx(0.75 * (1 - exp(-1e6 / 1000 / MONTH * ttl)))
    assert any("1 − e^(−λT)" in line for line in derived["math"])
    typed = estimate(
        model=SONNET,
        cache_hit_rate=echo["cacheHitRate"],
        cache_write_rate=echo["cacheWriteRate"],
        cache_ttl_seconds=echo["cacheTtlSeconds"],
    ).to_dict()
    assert typed["mortar"]["breakdown"] == derived["mortar"]["breakdown"]
    assert typed["breakEven"] == derived["breakEven"]


def over_http(body):
    return run_estimate(EstimateRequest.check(json.loads(json.dumps(body))), PriceBook()).to_dict()


def test_a_conversations_echo_can_be_sent_back_over_http(estimate):
    talk = {"turns": 4, "tokensPerTurn": 333, "pauseSeconds": 30}
    derived = estimate(model=SONNET, traffic={"prefixTokens": 1500, "conversation": talk}).to_dict()
    echo = derived["assumptions"]
    assert (echo["inputTokensPerRequest"], echo["cacheTtlSeconds"]) == (2499.5, 300)
    names = ["requestsPerMonth", "inputTokensPerRequest", "outputTokensPerRequest", "cacheHitRate"]
    body = {"model": SONNET, **{name: echo[name] for name in names}}
    typed = over_http(body | {"cacheWriteRate": echo["cacheWriteRate"]})
    assert typed["mortar"]["breakdown"] == derived["mortar"]["breakdown"]
    with pytest.raises(InputError, match="not a whole number"):
        over_http(body)


@given(
    model=st.sampled_from([SONNET, "claude-haiku-4-5", "gpt-5", "gemini-2.5-pro"]),
    turns=st.integers(1, 120),
    step=st.sampled_from([0, 333, 4001]),
    pause=st.sampled_from([30, 900]),
    ttl=st.sampled_from([300, 3600]),
    terms=st.sampled_from([{}, {"discount": 0.1, "batch_share": 0.3, "batch_discount": 0.5}]),
    baseline=st.sampled_from([None, {"model": SONNET, "cacheHitRate": 0.4}]),
)
def test_the_equivalent_request_gives_both_bills(
    estimate, model, turns, step, pause, ttl, terms, baseline
):
    talk = {"turns": turns, "tokensPerTurn": step, "pauseSeconds": pause}
    traffic = {
        "prefixTokens": 1500,
        "distinctPrefixes": 99,
        "ttlSeconds": ttl,
        "conversation": talk,
    }
    derived = estimate(model=model, traffic=traffic, baseline=baseline, **terms).to_dict()
    typed = over_http(derived["equivalentRequest"])
    for side in ("mortar", "baseline"):
        bill = derived[side]["breakdown"]["monthlyUsd"]
        assert typed[side]["breakdown"]["monthlyUsd"] == pytest.approx(bill, abs=0.011)


def test_a_prefix_under_the_minimum_caches_nothing_however_long_the_input(estimate):
    result = estimate(model=SONNET, traffic={"prefixTokens": 1000})
    assert (result.candidate.hit_rate, result.monthly_saving_usd) == (0, 0)
    assert "nothing is cached" in result.warnings[0]


def test_a_conversation_pays_long_context_rates_only_on_the_turns_past_the_threshold(estimate):
    talk = {"turns": 3, "tokensPerTurn": 50_000, "pauseSeconds": 10}
    result = estimate(
        model=SONNET,
        requests_per_month=3,
        input_tokens_per_request=150_000,
        output_tokens_per_request=1000,
        traffic={"prefixTokens": 0, "conversation": talk},
    )
    # Turns of 150k, 200k and 250k tokens: only the last is over 200k.
    assert round(result.baseline.monthly_usd, 9) == Decimal("0.45") + Decimal("0.6") + Decimal(
        "1.5"
    ) + Decimal("0.0525")
    by_turn = (0.5625 + 0.015) + (0.045 + 0.1875 + 0.015) + (0.12 + 0.375 + 0.0225)
    assert float(result.candidate.monthly_usd) == pytest.approx(by_turn)


def test_an_explicit_cache_pays_for_storage_and_for_being_made(estimate):
    traffic = {"prefixTokens": 100_000, "distinctPrefixes": 2, "explicitCache": True}
    inputs = {"model": "gemini-3.8-flash", "input_tokens_per_request": 100_000}
    # $0.50 a million tokens an hour, and $1.50 a million to make.
    always = estimate(traffic=traffic, **inputs).candidate
    assert (always.hit_rate, always.storage_usd) == (1, Decimal("73.3"))
    by_day = estimate(traffic=traffic | {"activeHoursPerDay": 12}, **inputs).candidate
    assert float(by_day.storage_usd) == pytest.approx(36.5 + 0.3 * 730 / 24)


def options_for(estimate, model, per_month, **traffic):
    return cachemeter.cache_options(
        estimate(
            model=model,
            requests_per_month=per_month,
            input_tokens_per_request=10_000,
            traffic={"prefixTokens": 10_000, **traffic},
        )
    )


def test_the_hour_wins_once_it_is_warm_often_enough_to_repay_its_premium(estimate):
    options = options_for(estimate, SONNET, 1000)
    assert [o.name for o in options.options] == [
        "No cache",
        "Caching for 5 minutes",
        "Caching for 1 hour",
    ]
    assert options.winner.name == "Caching for 1 hour"
    # Warm 1/1.9 of the time: λT = −ln(0.9/1.9) = 0.747214, over 730 lifetimes a month.
    assert [(s.option, round(s.start, 1)) for s in options.stretches] == [
        ("No cache", 0),
        ("Caching for 1 hour", Decimal("545.5")),
    ]
    assert options_for(estimate, SONNET, 500).winner.name == "No cache"


def test_five_minutes_wins_brisk_conversations_and_an_hour_slow_ones(estimate):
    def winner(pause):
        talk = {"turns": 10, "tokensPerTurn": 2000, "pauseSeconds": pause}
        return options_for(estimate, SONNET, 100, conversation=talk).winner.name

    assert (winner("1m"), winner("10m")) == ("Caching for 5 minutes", "Caching for 1 hour")


def test_an_explicit_cache_wins_once_its_reads_cover_the_storage(estimate):
    options = options_for(estimate, "gemini-3.8-flash", 1000, explicitCache=True)
    assert options.winner.name == "An explicit cache"
    # (730 × $0.50 + $1.50) ÷ ($1.50 − $0.15)
    assert float(options.stretches[1].start) == pytest.approx(271.48, abs=0.01)
    assert "No cache lifetime is known" in options.unpriced["Automatic caching"]


def test_an_unknown_storage_price_is_not_zero(estimate):
    options = options_for(estimate, "gemini-2.5-flash", 1000, ttlSeconds=300)
    assert "No cache storage price" in options.unpriced["An explicit cache"]


def test_options_need_traffic(estimate):
    with pytest.raises(InputError, match="prefixTokens"):
        cachemeter.cache_options(estimate())
