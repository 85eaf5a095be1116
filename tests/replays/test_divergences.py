import gzip
import json
from unittest.mock import Mock

import pytest
from pytest import approx

from benchmarks.inputs.prompt_log import DEMO_CONVERSATIONS, DEMO_PATH, write_prompt_log
from cachemeter import InputError, replay
from cachemeter.replays.reading import prompt_logs
from cachemeter.replays.reading.opening import open_log
from tests.replays.rows import WORDS, block_row, chat_row, words

RULES = "\n".join(f"Rule:{words(38, seed)}" for seed in range(60))


def stamped(n, rules=RULES):
    return f"You help.\nCurrent time: 2026-10-01T09:{n % 60:02}:00Z\n{rules}"


def conversation(system, turns, seed, start=0, window=None):
    history = [words(300, seed=1000 * seed + n) for n in range(2 * turns)]
    for turn in range(turns):
        sent = history[: 2 * turn + 1]
        yield chat_row(start + 20 * turn, system, *(sent[-window:] if window else sent))


def test_a_timestamp_is_found_priced_and_fixed(write):
    result = replay(write([chat_row(n, stamped(n), f"Question {n}") for n in range(11)]))
    [found] = result.divergences
    assert (found.place, found.requests) == ("messages[0].content, line 2", 10)
    # The rules are 60 lines of 41 tokens, of which gpt-4o keeps 19 steps of 128, at $1.25 less.
    assert found.lost_tokens == 10 * 2432
    assert found.cost == approx(10 * 2432 * 1.25e-6)
    assert all(example.excerpt.startswith("Current time: 2026") for example in found.examples)
    assert json.loads(found.examples[0].request)["messages"][0]["content"].endswith(RULES)
    before, after = result.with_fix(1).outcomes
    assert before.hit_rate == 0
    assert after.hit_rate > 0.85
    assert before.cost - after.cost == approx(found.cost, rel=0.05)


def test_places_are_ranked_by_dollars_and_not_by_tokens(write):
    other = "\n".join(f"Note:{words(38, seed + 100)}" for seed in range(60))
    rows = [chat_row(n, stamped(n), "Hi", model="gpt-4o-mini") for n in range(20)]
    rows += [chat_row(n, stamped(n, other), "Hi") for n in range(4)]
    found = replay(write(rows)).divergences
    assert [(d.model, d.requests) for d in found] == [
        ("openai/gpt-4o", 3),
        ("openai/gpt-4o-mini", 19),
    ]


def test_two_prompts_with_the_same_fault_are_two_places_and_are_fixed_apart(write):
    other = "\n".join(f"Note:{words(38, seed + 100)}" for seed in range(40))
    rows = [chat_row(n, stamped(n, other if n % 2 else RULES), "Hi") for n in range(12)]
    result = replay(write(rows))
    assert [found.requests for found in result.divergences] == [5, 5]
    assert [d.lost_tokens for d in result.with_fix(1).after.divergences] == [5 * 1536]
    assert result.with_fix().after.divergences == ()


@pytest.mark.parametrize("shared_first", [True, False])
def test_two_prompts_that_share_a_long_passage_are_both_fixed(write, shared_first):
    own = ["\n".join(f"Note:{words(38, 100 * app + n)}" for n in range(40)) for app in (1, 2)]
    parts = [(RULES, own[n % 2]) if shared_first else (own[n % 2], RULES) for n in range(12)]
    systems = [stamped(n, "\n".join(parts[n])) for n in range(12)]
    result = replay(write([chat_row(n, system, "Hi") for n, system in enumerate(systems)]))
    # Ten of the twelve can read all but their last lines.
    assert result.with_fix().outcomes[1].hit_rate > 0.8


def test_a_value_in_one_long_line_is_found_and_is_unpriced_without_a_model(write):
    rows = [{"timestamp": n, "prompt": f"Request {n}{words(2000)}"} for n in range(5)]
    [found] = replay(write(rows)).divergences
    assert (found.place, found.cost) == ("The prompt, line 1", None)
    assert found.lost_tokens == approx(4 * 2000, abs=20)


def test_a_sliding_window_is_found(write):
    [found] = replay(write(conversation(RULES, 10, seed=1, window=7))).divergences
    assert (found.path, found.requests) == ("messages[1].content", 6)
    assert found.lost_tokens == approx(6 * 5 * 300, rel=0.1)


def test_conversations_that_overlap_in_time_are_each_fixed(write):
    rows = [r for seed in range(3) for r in conversation(RULES, 8, seed + 1, 3 * seed, window=7)]
    fix = replay(write(rows)).with_fix()
    # With its history restored, each turn reads all of the one before it.
    sizes = [2459 + 300 * (2 * turn + 1) for turn in range(8)]
    assert fix.after.input_tokens == 3 * sum(sizes)
    assert fix.after.reusable_tokens == approx(3 * sum(sizes[:-1]) + 2 * 2459, abs=5)


def test_a_changed_parameter_is_named(write):
    rows = [chat_row(n, RULES, "Hi", prompt_cache_key=WORDS[n]) for n in range(3)]
    assert [found.place for found in replay(write(rows)).divergences] == ["prompt_cache_key"]


def test_requests_too_sparse_for_the_default_lifetime_are_judged_at_the_long_one(write):
    rows = [chat_row(1200 * n, stamped(n), "Hi", model="claude-sonnet-4-5") for n in range(3)]
    [found] = replay(write(rows)).divergences
    assert found.ttl_seconds == 3600
    assert found.cost == approx(found.lost_tokens * (6 - 0.3) / 1e6)


@pytest.mark.parametrize("model", ["gpt-4o", "claude-sonnet-4-5"])
@pytest.mark.parametrize(
    "rows",
    [
        [row for seed in range(5) for row in conversation(RULES, 5, seed + 1, start=7 * seed)],
        [chat_row(n, RULES, f"Please answer this question:{words(80, n + 99)}") for n in range(9)],
        [chat_row(n, words(1500, seed=n), "Hi") for n in range(5)],
        [chat_row(86_400 * n, stamped(n), "Hi") for n in range(3)],
        [chat_row(n, stamped(n, words(500)), "Hi") for n in range(3)],
    ],
    ids=["conversations", "new questions", "unrelated", "expired anyway", "under the minimum"],
)
def test_traffic_that_no_fix_would_help_raises_nothing(write, rows, model):
    assert replay(write(rows), model=model).divergences == ()


def test_the_demo_is_what_its_generator_writes_and_its_fix_raises_the_hit_rate(tmp_path):
    write_prompt_log(path := tmp_path / "demo.jsonl", DEMO_CONVERSATIONS)
    assert gzip.decompress(DEMO_PATH.read_bytes()) == path.read_bytes()
    result = replay(DEMO_PATH)
    assert [found.place for found in result.divergences] == ["system, line 2", "tools"]
    before, after = result.with_fix().outcomes
    assert before.hit_rate < 0.25 < 0.8 < after.hit_rate
    assert before.cost - after.cost == approx(sum(d.cost for d in result.divergences), rel=0.15)


def test_a_fix_needs_prompts_and_a_rank_that_exists(write):
    with pytest.raises(InputError, match="holds prompts"):
        replay(write([block_row(0, [1])])).with_fix()
    with pytest.raises(InputError, match="nothing to fix"):
        replay(write([chat_row(0, RULES, "Hi")])).with_fix()
    with pytest.raises(InputError, match="from 1 to 1"):
        replay(write([chat_row(n, stamped(n), "Hi") for n in range(2)])).with_fix(2)


@pytest.mark.parametrize(
    ("options", "searches"),
    [
        ({"ttl": "1h", "warmup": "20%", "capacity": 1000, "model": "gpt-4o-mini"}, 0),
        ({"separate_by": "key"}, 1),
        ({"block_size": 16}, 1),
        ({"time_unit": "ms"}, 1),
        ({"model": "gpt-4"}, 1),
    ],
)
def test_an_open_log_looks_for_partners_again_only_if_they_can_differ(
    write, monkeypatch, options, searches
):
    path = write([chat_row(n, stamped(n), f"Q{n}") | {"key_id": f"k{n % 2}"} for n in range(11)])
    afresh, log = replay(path, **options).to_dict(), open_log(path)
    replay(log)
    search = Mock(wraps=prompt_logs.find_partners)
    monkeypatch.setattr(prompt_logs, "find_partners", search)
    assert replay(log, **options).to_dict() == afresh
    assert search.call_count == searches
