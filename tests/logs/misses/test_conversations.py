import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cachemeter import InputError
from cachemeter.logs.misses.conversations import missed_list, timeline
from tests.logs.misses.turns import causes_in, misses_in, turn
from tests.logs.tables import RATES, logs_of

FIRST = turn(0, 0, 10_000, 5)
NO_RATES = dict.fromkeys(RATES)


@pytest.mark.parametrize(
    ("second", "expected"),
    [
        (turn(60, 10_000, 900, 5), {}),
        (turn(9_000, 10_000, 900, 5), {}),
        (turn(301, 0, 11_000, 5), {"expired": (1, 10_000, 0.023)}),
        (turn(300, 0, 11_000, 5), {"prefix_changed": (1, 10_000, 0.023)}),
        (turn(60, 4_000, 7_000, 5), {"prefix_changed": (1, 6_000, 0.0138)}),
        (turn(60, 0, 0, 11_000), {"prefix_changed": (1, 10_000, 0.018)}),
        (turn(60, 1_000, 2_000), {"context_shrank": (1, 2_000, 0.0046)}),
        (turn(900, 1_000, 2_000), {"expired": (1, 2_000, 0.0046)}),
        (turn(60, 0, 0, 500), {"below_minimum": (1, 500, 0.0009)}),
        (turn(900, 0, 11_000, model="claude-opus-4-6"), {"model_changed": (1, 10_000, 0.023)}),
        # 3,000 × 3.80 + 2,000 × 2.30 + 4,000 × 1.80
        (turn(60, 1_000, 2_000, 6_000, long=3_000), {"prefix_changed": (1, 9_000, 0.0232)}),
        (turn(60, 0, 11_000, **NO_RATES), {"prefix_changed": (1, 10_000, None)}),
        (turn(60, 0, 11_000, cache_read_rate=None), {"prefix_changed": (1, 10_000, None)}),
        (turn(60, 6_000, 0, 5), {}),
        (turn(60, 0, 11_000, thread_id="subagent"), {}),
        (turn(60, 0, 11_000, conversation_id="other"), {}),
        (turn(60, None, None, 11_000, model="no-cache"), {}),
        (turn(60, 0, 0, 11_000, succeeded=False), {}),
        (turn(60, 0, 0, 11_000, tokens_estimated=True), {}),
        (turn(60, 0, 11_000, succeeded=False), {"prefix_changed": (1, 10_000, 0.023)}),
        (turn(60, 0, 11_000, bucket_seconds=60), {}),
    ],
)
def test_a_request_is_compared_with_the_one_before(second, expected):
    assert causes_in([second, FIRST]) == expected


@pytest.mark.parametrize(("pause", "cause"), [(1_800, "prefix_changed"), (3_601, "expired")])
def test_a_read_renews_the_lifetime_that_the_entry_was_written_with(pause, cause):
    rows = [
        turn(0, 0, 0, long=10_000),
        turn(3_000, 10_000, 0, 50),
        turn(3_000 + pause, 0, 0, long=11_000),
    ]
    assert causes_in(rows) == {cause: (1, 10_000, 0.038)}


def test_a_refused_request_does_not_keep_the_cache_warm():
    rows = [FIRST, turn(200, 0, 0, 10_500, succeeded=False), turn(400, 0, 11_000)]
    assert causes_in(rows) == {"expired": (1, 10_000, 0.023)}


def test_a_request_sent_before_the_last_response_began_had_nothing_to_read():
    first = turn(0, 0, 10_000, ttft_ms=2_000.0)
    assert causes_in([first, turn(1, 0, 10_000)]) == {}
    assert causes_in([first, turn(3, 0, 10_000)]) == {"prefix_changed": (1, 10_000, 0.023)}


def test_a_subagent_between_two_turns_hides_nothing():
    rows = [FIRST, turn(250, 0, 3_000, thread_id="a"), turn(400, 0, 11_000)]
    assert causes_in(rows) == {"expired": (1, 10_000, 0.023)}


def test_the_predecessor_may_lie_outside_the_selection():
    rows = [FIRST, turn(7_200, 0, 11_000, model="claude-opus-4-6")]
    expected = {"model_changed": (1, 10_000, 0.023)}
    assert causes_in(rows, time_range="1h") == expected
    assert causes_in(rows, model="claude-opus-4-6") == expected
    assert causes_in(rows, end="2026-09-01T01:00") == {}


def test_rows_with_no_time_are_taken_in_the_order_of_the_file():
    rows = [turn(None, 0, 10_000), turn(None, 0, 11_000)]
    assert causes_in(rows) == {"prefix_changed": (1, 10_000, 0.023)}


@pytest.mark.parametrize("written", [None, 0])
def test_a_cache_that_reports_no_writes_keeps_the_prompt_in_whole_steps(written):
    rows = [turn(0, 0, written, 5_000, model="gpt-4o"), turn(30, 0, written, 6_000, model="gpt-4o")]
    assert causes_in(rows) == {"prefix_changed": (1, 39 * 128, 0.0089856)}


def test_an_unknown_lifetime_is_the_longest_pause_that_the_log_shows_it_surviving():
    def second(pause, read, conversation):
        shared = {"model": "grok-4", "priced_as": "x-ai/grok-4", "conversation_id": conversation}
        return [
            turn(0, 0, None, 10_000, **shared),
            turn(pause, read, None, 11_000 - read, **shared),
        ]

    assert set(causes_in(second(900, 0, "a"))) == {"expired"}
    assert set(causes_in(second(900, 0, "a") + second(7_200, 9_984, "b"))) == {"prefix_changed"}


@settings(max_examples=25)
@given(
    provider=st.sampled_from(
        [
            ("gpt-4o", 1_024, 128),
            ("gemini-2.5-flash", 2_048, 2_038),
            ("gemini-3-pro", 4_096, 4_080),
            ("deepseek-chat", 64, 64),
            ("grok-4", 128, 128),
            ("self-hosted", 528, 528),
        ]
    ),
    additions=st.lists(st.integers(1, 6_000), min_size=2, max_size=9),
    framing=st.integers(0, 8),
)
def test_a_healthy_automatic_cache_shows_no_miss(provider, additions, framing):
    model, minimum, step = provider
    rows, tokens = [], 0
    for position, added in enumerate(additions):
        shared = max(0, tokens - framing)
        read = shared // step * step if tokens >= minimum else 0
        tokens += added
        rows.append(turn(position * 40, read, None, tokens - read, model=model))
    assert causes_in(rows) == {}


def test_prompts_that_stay_under_the_minimum_leave_nothing_to_miss():
    for model, written in (("gpt-4o", None), ("claude-sonnet-4-6", 0)):
        rows = [turn(i * 30, 0, written, 300 + 20 * i, model=model) for i in range(30)]
        assert misses_in(rows).headline() == "No avoidable cache misses were found."


def test_unpriced_tokens_are_counted_beside_the_cost():
    rows = [FIRST, turn(60, 0, 11_000), turn(120, 0, 12_000, **NO_RATES)]
    misses = misses_in(rows)
    assert misses.headline() == "Cache misses cost $0.023 + 11,000 unpriced tokens."
    assert misses.frame()["unpriced_tokens"].tolist() == [11_000]


def test_the_timeline_has_every_turn_of_every_thread():
    rows = [FIRST, turn(250, 0, 3_000, thread_id="a"), turn(400, 0, 11_000)]
    selection = logs_of(*rows).select(time_range="1m")
    turns = timeline(selection, "c").rows
    assert [(t["thread_id"], t["turn"], t["pause_seconds"], t["cause"]) for t in turns] == [
        (None, 1, None, None),
        ("a", 1, None, None),
        (None, 2, 400, "expired"),
    ]
    assert missed_list(selection).frame()[["row_id", "previous_row_id"]].values.tolist() == [[2, 0]]
    with pytest.raises(InputError, match="has no requests"):
        timeline(selection, "nobody")
