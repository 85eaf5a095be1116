"""Claude Sonnet 4.5 lists $3 in, $15 out, $0.30 a read and $3.75 or $6 a write, per million."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from cachemeter import InputError, estimate, replay
from cachemeter.estimates.handed_over import measured_inputs
from cachemeter.pricing.book import PriceBook
from tests.replays import simulator
from tests.replays.rows import block_row, chat_row, in_memory, words

SONNET = "claude-sonnet-4-5"
MINUTE = 60_000
FOUR_BLOCKS = [1, 2, 3, 4]


def card(tmp_path, *lines):
    path = tmp_path / "rates.toml"
    path.write_text("version = 1\n" + "".join(f"[[rates]]\n{line}\n" for line in lines))
    return path


def micro(bill):
    return [option.cost and approx(option.cost * 1e6) for option in bill.options]


def test_each_lifetime_pays_its_own_write_premium(write):
    rows = [block_row(m * MINUTE, FOUR_BLOCKS, output_length=100) for m in (0, 1, 20, 40, 60)]
    [bill] = replay(write(rows), model=SONNET).bills
    output = 500 * 15
    assert micro(bill) == [
        5 * 2048 * 3 + output,
        2048 * (4 * 3.75 + 0.3) + output,
        2048 * (6 + 4 * 0.3) + output,
    ]
    assert bill.best.label == "Cache for 1 hour"
    assert bill.options[1].cost_with_ideal_markers * 1e6 == approx(2048 * (3.75 + 0.3 + 9) + output)


def test_no_cache_wins_when_nothing_is_read_back(write):
    [bill] = replay(write([block_row(0, FOUR_BLOCKS)]), model=SONNET).bills
    assert bill.verdict.endswith("saves nothing on a bill of $0.0061. Output is not included.")
    assert bill.output_cost is None
    assert "for input alone" in bill.notes[0]


@settings(max_examples=40)
@given(
    st.lists(
        st.tuples(
            st.integers(0, 9),
            st.lists(st.integers(0, 1), min_size=1, max_size=5),
            st.integers(0, 511),
        ),
        min_size=1,
        max_size=12,
    )
)
def test_the_minimum_and_the_steps_equal_a_plain_simulation(requests):
    rows = [block_row(2 * MINUTE * t, ids, 512 * len(ids) - cut) for t, ids, cut in requests]
    simulated = simulator.hits_by_request(rows, 512, ttl_ms=5 * MINUTE)
    read = sum(hit // 128 * 128 for _, hit in simulated if hit >= 1024)
    total = sum(row["input_length"] for row in rows)
    [bill] = replay(in_memory(rows), model="gpt-4o").bills
    assert bill.options[1].cache_read_tokens == read
    assert bill.options[1].cost * 1e6 == approx((total - read) * 2.5 + read * 1.25)


def test_each_request_pays_the_rates_for_its_own_size_and_date(write, tmp_path):
    rates = card(
        tmp_path,
        'model = "own"\ninput_per_million = 1',
        'model = "own"\ninput_per_million = 10\nabove_input_tokens = 1024',
        'model = "own"\ninput_per_million = 2\neffective_from = 2026-06-01',
    )
    rows = [
        block_row("2026-05-31T23:59:59Z", [1, 2], model="own"),
        block_row("2026-05-31T23:59:59Z", [1, 2, 3], 1025, model="own"),
        block_row("2026-06-01T00:00:00Z", [1], model="own"),
    ]
    [bill] = replay(write(rows), rate_card=rates).bills
    assert bill.no_cache.cost * 1e6 == approx(1024 * 1 + 1025 * 10 + 512 * 2)
    assert [option.cost for option in bill.options[1:]] == [None, None]
    assert bill.best is None
    assert "No “cache read” or “cache write” price is known" in bill.verdict


def test_a_model_with_no_stated_lifetime_is_priced_as_cases(write):
    rows = [block_row(m * MINUTE, [*range(8)]) for m in (0, 1, 30)]
    [bill] = replay(write(rows), model="gemini-2.5-flash", ttl=["2m", "2h"]).bills
    assert [option.cache_read_tokens for option in bill.options] == [0, 4096, 8192]
    assert "if entries last 2 minutes" in bill.verdict


def test_each_logged_model_has_its_own_bill_and_the_rest_are_unpriced(write):
    rows = [block_row(0, FOUR_BLOCKS, model=name) for name in ("gpt-4o", SONNET, "mystery", None)]
    result = replay(write(rows))
    assert [bill.model for bill in result.bills] == [f"anthropic/{SONNET}", "openai/gpt-4o"]
    assert [(entry.model, entry.requests) for entry in result.money.unpriced] == [
        ("mystery", 1),
        (None, 1),
    ]


def test_warm_up_requests_are_not_billed(write):
    [bill] = replay(write([block_row(0, FOUR_BLOCKS)] * 2), model=SONNET, warmup=0.5).bills
    assert micro(bill) == [2048 * 3, 2048 * 0.3, 2048 * 0.3]


def test_observed_reads_stand_beside_the_prediction_for_the_same_rows(write):
    rows = [block_row(0, FOUR_BLOCKS, model="gpt-4o", cached_tokens=n) for n in (0, 1024, None)]
    [observed] = replay(write(rows), model=SONNET).money.observed
    assert (observed.requests, observed.hit_rate) == (2, 0.25)
    assert [(point.ttl_seconds, point.hit_rate) for point in observed.predicted] == [(300, 0.5)]


def test_a_marker_provider_hits_only_whole_blocks(write):
    rows = [chat_row(n, words(2000) + f" {end}", "Hi") for n, end in enumerate(["apple", "river"])]
    read = {
        model: replay(write(rows), model=model).bills[0].options[1].cache_read_tokens
        for model in (SONNET, "gpt-4o")
    }
    assert read == {SONNET: 0, "gpt-4o": 1920}


def test_nothing_after_the_last_marker_is_written(write):
    system = [{"type": "text", "text": words(2000), "cache_control": {"type": "ephemeral"}}]
    rows = [chat_row(n, system, words(5000, seed=n + 1), model=SONNET) for n in range(2)]
    option = replay(write(rows)).bills[0].options[1]
    tokens = (option.cache_write_tokens, option.cache_read_tokens, option.uncached_tokens)
    assert tokens == (2000, 2000, 10_000)


def test_the_providers_own_counts_scale_the_bill(write):
    usage = {"input_tokens": 100, "cache_read_input_tokens": 1100, "output_tokens": 0}
    rows = [chat_row(n, words(999), " apple", model=SONNET, usage=usage) for n in range(2)]
    [bill] = replay(write(rows)).bills
    assert (bill.input_tokens, bill.options[1].cache_read_tokens) == (2400, 1200)


@pytest.mark.parametrize(
    ("model", "sizes", "start"),
    [
        (SONNET, [4, 4, 6, 4], 0),
        (SONNET, [500, 1, 500, 4, 4], 0),
        (SONNET, [1] * 12 + [3, 3], 0),
        ("gpt-4o", [4, 5, 6], 0),
        ("o3", [4, 5, 6], 1_746_000_000_000),
        ("gemini-2.5-pro", [500, 500, 1, 8], 0),
        ("Qwen/Qwen2.5-7B-Instruct", [2, 3], 0),
    ],
    ids=["plain", "tiers", "small mean", "steps", "old prices", "no lifetime", "sample"],
)
def test_estimate_reproduces_every_option(write, model, sizes, start):
    rows = [
        block_row(start + n * n * MINUTE, [*range(size)], 512 * size - 7, output_length=50 + n)
        for n, size in enumerate(sizes)
    ]
    result = replay(write(rows), model=model)
    [bill] = result.bills
    logs_a_month = 730 * 60 / (len(sizes) - 1) ** 2
    for option in bill.options[1:]:
        workload = result.workload(bill, option)
        projected = estimate(
            model=workload.model,
            requests_per_month=workload.requests_per_month,
            input_tokens_per_request=workload.input_tokens_per_request,
            output_tokens_per_request=workload.output_tokens_per_request,
            cache_hit_rate=workload.cache_hit_rate,
            cache_write_rate=workload.cache_write_rate,
            cache_ttl_seconds=workload.cache_ttl_seconds,
            pricing=workload.pricing and workload.pricing.model_dump(),
            minimum_prefix_tokens=measured_inputs(workload, PriceBook()).get("minimumPrefixTokens"),
        )
        assert float(projected.candidate.monthly_usd) == approx(option.cost * logs_a_month)
        assert float(projected.baseline.monthly_usd) == approx(bill.no_cache.cost * logs_a_month)


def test_several_models_reach_estimate_as_the_parts_of_one_bill(write):
    rows = [
        block_row(m * MINUTE, FOUR_BLOCKS, model=name) for m in (0, 1) for name in (SONNET, "o3")
    ]
    parts = replay(write(rows)).workloads()
    assert [(part.scenario, part.name, part.pricing) for part in parts] == [
        ("Replay", f"anthropic/{SONNET}", None),
        ("Replay", "openai/o3", None),
    ]
    assert [part.requests_per_month for part in parts] == [approx(2 * 60 * 730)] * 2


def test_a_workload_needs_a_model(write):
    with pytest.raises(InputError, match="names no model"):
        replay(write([block_row(0, [1])])).workload()
