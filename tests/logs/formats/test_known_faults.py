"""Twenty ways in which cost tools have got a bill wrong."""

from pytest import approx

from cachemeter.pricing.rate_card import RateCard
from tests.logs.formats.records import (
    CLASSES,
    SONNET,
    TIME,
    chat,
    chat_usage,
    claude_usage,
    codex_start,
    generation,
    message,
    opened,
    spend_log,
    store_of,
    token_count,
    transcript_row,
)
from tests.logs.loading.rows import fates, values


def cost_of(folder, usage):
    return values(store_of(folder, [transcript_row(usage)]), "cost")[0]


def test_geminis_cached_tokens_are_not_also_charged_as_input(tmp_path):
    usage = {"promptTokenCount": 100_000, "cachedContentTokenCount": 90_000}
    record = {"modelVersion": "gemini-2.5-flash", "createTime": TIME, "usageMetadata": usage}
    assert values(store_of(tmp_path, [record]), "cost") == [approx(0.003 + 0.0027)]


def test_an_inclusive_input_is_not_added_to_its_cached_part(tmp_path):
    details = {"input": 17_903, "input_cached_tokens": 17_817, "output": 188, "total": 18_091}
    store = store_of(tmp_path, [generation(details)])
    assert values(store, "input_tokens, uncached_tokens, cache_read_tokens") == [
        (17_903, 86, 17_817)
    ]


def test_writes_are_taken_out_of_the_input_as_well_as_reads(tmp_path):
    usage = {"prompt_tokens_details": {"cached_tokens": 6000, "cache_creation_tokens": 3000}}
    logged = spend_log(prompt_tokens=10_000, metadata={"usage_object": usage})
    details = {"cache_read_input_tokens": 6000, "cache_creation_input_tokens": 3000}
    exported = generation({"input": 4000, **details, "output": 100, "total": 10_100})
    store = store_of(tmp_path, [logged], [exported])
    assert values(store, CLASSES) == [(1000, 6000, 3000, None, 100)] * 2


def test_every_name_for_cached_input_has_the_read_price(tmp_path):
    names = ("input_cached_tokens", "input_cache_read", "cache_read_input_tokens", "input_cached")
    rows = [generation({"input": 200, name: 800, "output": 0}, name) for name in names]
    assert values(store_of(tmp_path, rows), "cost") == [approx(0.0005 + 0.001)] * 4


def test_a_users_own_prices_include_the_read_rate(tmp_path):
    line = {"inputPerMillion": 10, "outputPerMillion": 30, "cacheReadPerMillion": 1}
    card = RateCard.check({"rates": [{"model": "in-house", **line}]})
    store = store_of(tmp_path, [chat(model="in-house")], rate_card=card)
    assert values(store, "cost") == [approx(0.006 + 0.0004 + 0.003)]


def test_an_hours_write_costs_twice_the_input_rate(tmp_path):
    assert cost_of(tmp_path, claude_usage(0, short=40_000, long=60_000, output=0)) == approx(0.51)


def test_an_hours_write_has_a_long_context_rate(tmp_path):
    assert cost_of(tmp_path, claude_usage(0, long=250_000, output=0)) == approx(3)


def test_reads_follow_the_long_context_tier(tmp_path):
    usage = claude_usage(1000, read=300_000, output=1000)
    assert cost_of(tmp_path, usage) == approx(0.006 + 0.18 + 0.0225)


def test_the_tier_is_chosen_by_the_whole_prompt_and_reprices_all_of_it(tmp_path):
    usage = claude_usage(70_000, read=70_000, short=70_000, output=0)
    assert cost_of(tmp_path, usage) == approx(0.42 + 0.042 + 0.525)


def test_the_largest_streamed_snapshot_is_kept(tmp_path):
    store = store_of(tmp_path, [transcript_row(claude_usage(output=n)) for n in (1, 270, 8)])
    assert values(store, "output_tokens") == [270]
    assert fates(store) == (1, 2, 0, 0)


def test_rows_with_no_request_id_are_matched_by_message_id(tmp_path):
    rows = [transcript_row(claude_usage(), requestId=given) for given in (None, None, "req_1")]
    assert values(store_of(tmp_path, rows[:2], rows[2:]), "input_tokens") == [100]


def test_a_codex_subagents_replay_of_its_parent_is_dropped(tmp_path):
    parent = [*codex_start(0, "a"), token_count(5, 1000, 1000), token_count(9, 2000, 3000)]
    spawn = {"subagent": {"thread_spawn": {"parent_thread_id": "a"}}}
    child = [
        *codex_start(60, "b", source=spawn),
        token_count(62, 1000, 1000),
        token_count(64, 2000, 3000),
        token_count(70, 400, 3400),
    ]
    store = store_of(tmp_path, parent, child)
    assert sorted(values(store, "input_tokens, conversation_id, thread_id")) == [
        (400, "a", "b"),
        (1000, "a", None),
        (2000, "a", None),
    ]


def test_a_codex_fork_counts_from_the_total_that_it_inherits(tmp_path):
    fork = [
        *codex_start(60, "b", forked_from_id="elsewhere"),
        token_count(65, None, 90_000_000),
        token_count(70, None, 90_000_600),
        token_count(80, 800, 90_001_400),
    ]
    assert sorted(values(store_of(tmp_path, fork), "input_tokens")) == [600, 800]


def test_a_model_with_no_price_is_unpriced_and_counted(tmp_path):
    logs = opened(tmp_path, [spend_log(model="gpt-99-unheard-of", spend=0), spend_log("other")])
    summary = logs.summary().to_dict()
    assert (summary["cost"], summary["unpriced_requests"]) == ({"USD": 0.5}, 1)
    assert [(u.name, u.tokens) for u in logs.store.report.unpriced] == [("gpt-99-unheard-of", 1100)]


def test_a_logged_zero_beside_tokens_is_recomputed(tmp_path):
    store = store_of(tmp_path, [spend_log(spend=0)])
    assert values(store, "cost, cost_source") == [(approx(0.003), "catalogue")]


def test_a_bedrock_id_is_priced(tmp_path):
    profile = "global.anthropic.claude-sonnet-4-5-20250929-v1:0"
    arn = f"arn:aws:bedrock:us-east-1:111122223333:inference-profile/{profile}"
    row = generation({"input": 1000, "output": 100}, model=arn, totalCost=0)
    assert values(store_of(tmp_path, [row]), "cost") == [approx(0.0045)]


def test_a_local_day_takes_one_daily_bucket(tmp_path):
    days = [
        {"date": f"2026-09-0{day}", "model": "gpt-4o", "spend": 10**day, "api_requests": 1}
        for day in (1, 2, 3)
    ]
    logs = opened(tmp_path, days)
    for zone in ("America/Los_Angeles", "Asia/Tokyo"):
        one = logs.summary(start="2026-09-02", end="2026-09-03", zone=zone).to_dict()
        assert one["cost"] == {"USD": 100}
        groups = logs.summary("day", zone=zone).to_dict()["groups"]
        assert [group["cost"]["USD"] for group in groups] == [10, 100, 1000]


def test_reasoning_that_is_reported_apart_is_billed_once(tmp_path):
    apart = generation({"input": 0, "output": 100, "output_reasoning": 900, "total": 1000})
    within = {"input": 0, "output": 1000, "completion_details.reasoning": 900, "total": 1000}
    store = store_of(tmp_path, [apart, generation(within, "obs-2")])
    assert values(store, "output_tokens, reasoning_tokens, cost") == [(1000, 900, approx(0.01))] * 2


def test_inclusive_and_exclusive_inputs_mix_into_one_hit_rate(tmp_path):
    rows = [message(claude_usage(100, read=900), model=SONNET), chat(usage=chat_usage(1000, 700))]
    assert opened(tmp_path, rows).summary().to_dict()["cache_hit_rate"] == approx(0.8)


def test_the_hit_rate_counts_uncached_input_where_writes_are_not_reported(tmp_path):
    logs = opened(tmp_path, [chat(usage=chat_usage(2000, 1500))])
    assert logs.summary().to_dict()["cache_hit_rate"] == 0.75
