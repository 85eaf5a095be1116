import json
from datetime import timedelta
from random import Random

import pytest

from cachemeter.logs.misses.analysis import find_misses
from tests.logs.misses.turns import START, causes_in, lone, misses_in, turn
from tests.logs.tables import RATES, logs_of

NO_RATES = dict.fromkeys(RATES)


def traffic(*phases, every=60, **columns):
    """Each phase is (requests, tokens read of a 9,000-token prefix). 1,000 more are uncached."""
    reads = [read for requests, read in phases for _ in range(requests)]
    return [lone(i * every, read, 9_000 - read, 1_000, **columns) for i, read in enumerate(reads)]


def minutes(moment):
    return moment and (moment.replace(tzinfo=None) - START) / timedelta(minutes=1)


def drops_in(rows, **filters):
    findings = misses_in(rows, **filters).findings
    return [(minutes(f.since), minutes(f.until)) for f in findings if f.since]


def test_a_drop_is_dated_and_priced_once():
    rows = traffic((700, 9_000), (300, 0))
    # Its 300 × 9,000 tokens are also writes never read, which must not count again.
    assert causes_in(rows) == {"hit_rate_dropped": (300, 2_700_000, 6.21)}
    [finding] = misses_in(rows, zone="Asia/Karachi").findings
    assert finding.title == "Deleted key (k): hit rate fell from 90% to 0% on 1 Sep at 16:40 PKT"


@pytest.mark.parametrize(
    ("phases", "expected"),
    [
        ([(20, 9_000), (12, 0)], [(20, None)]),
        ([(1_501, 9_000), (30, 0)], [(1_501, None)]),
        ([(33, 9_000), (1_500, 0)], [(33, None)]),
        ([(500, 9_000), (500, 6_000)], [(500, None)]),
        ([(401, 9_000), (102, 0), (600, 9_000)], [(401, 503)]),
        ([(300, 9_000), (50, 0), (300, 9_000), (200, 0)], [(650, None), (300, 350)]),
        ([(300, 9_000), (300, 6_000), (300, 0)], [(300, None)]),
        ([(300, 0), (300, 9_000), (300, 0)], [(600, None)]),
        ([(300, 0), (300, 9_000)], []),
        ([(500, 9_000), (500, 8_200)], []),
        ([(500, 9_000), (4, 0)], []),
        ([(100, 9_000), (20, 0)] * 6, []),
        ([(100, 9_000), (20, 0)] * 6 + [(100, 9_000), (400, 0)], [(820, None)]),
    ],
)
def test_the_moments_of_drops(phases, expected):
    assert drops_in(traffic(*phases)) == expected


def test_the_usual_rate_is_the_one_after_caching_began():
    rows = traffic((300, 0), (300, 9_000), (300, 0))
    assert causes_in(rows)["hit_rate_dropped"] == (300, 2_700_000, 6.21)


def test_a_drop_from_before_the_window_is_priced_within_it():
    rows = traffic((700, 9_000), (300, 0))
    assert drops_in(rows, time_range="1h") == [(700, None)]
    assert causes_in(rows, time_range="1h") == {"hit_rate_dropped": (60, 540_000, 1.242)}
    assert causes_in(rows, end="2026-09-01T05:00") == {}


def test_longer_prompts_with_the_same_reads_are_no_drop():
    rows = [lone(i * 60, 9_000, 0, 1_000 if i < 200 else 20_000) for i in range(400)]
    assert causes_in(rows) == {}


@pytest.mark.parametrize("seed", range(4))
def test_traffic_that_only_thins_out_is_no_drop(seed):
    random, at, rows = Random(seed), 0, []
    for mean_pause in [60] * 800 + [500] * 200:
        pause = random.expovariate(1 / mean_pause)
        at += pause
        read = 9_000 if pause < 300 else 0
        rows.append(lone(at, read, 9_000 - read, 1_000))
    assert causes_in(rows) == {}


@pytest.mark.parametrize("seed", range(4))
def test_a_drop_is_found_in_noisy_sparse_traffic(seed):
    random = Random(seed)
    phases = [(1, 9_000 * (random.random() < (0.8 if i < 400 else 0.2))) for i in range(600)]
    [(since, until)] = drops_in(traffic(*phases, every=1_800))
    assert (since / 30, until) == (pytest.approx(400, abs=10), None)


def test_daily_buckets_show_the_day_of_a_drop():
    bucket = {"bucket_seconds": 86_400, "requests": None}
    rows = traffic((20, 9_000), (10, 0), every=86_400, **bucket)
    assert drops_in(rows) == [(20 * 1_440, None)]
    assert causes_in(rows) == {"hit_rate_dropped": (None, 90_000, 0.207)}


def test_a_label_that_changed_at_the_drop_is_named_unless_it_could_be_a_prompt():
    rows = traffic((50, 9_000), (50, 0))
    for i, entry in enumerate(rows):
        release = "v1" if i < 50 else "v2"
        entry["metadata"] = f'{{"release": "{release}", "n": {i}, "text": "{release * 30}"}}'
    [finding] = misses_in(rows).findings
    assert finding.detail.endswith("since then. At that moment release changed from v1 to v2.")


def test_a_drop_within_conversations_keeps_their_causes_and_their_exact_cost():
    rows = []
    for conversation in range(40):
        for step in range(5):
            read = 9_000 if conversation < 30 else 0
            at = (conversation * 5 + step) * 60
            rows.append(turn(at, read, 9_000 - read, 1_000, conversation_id=str(conversation)))
    assert causes_in(rows) == {"prefix_changed": (40, 360_000, 0.828)}
    [finding] = misses_in(rows).findings
    assert (minutes(finding.since), finding.loss.usd) == (150, pytest.approx(0.828))


def test_conversations_that_get_shorter_are_no_drop():
    rows = []
    for conversation, turns in enumerate([20] * 15 + [2] * 100):
        for step in range(turns):
            read = 9_000 if step else 0
            name = str(conversation)
            rows.append(turn(len(rows) * 60, read, 9_000 - read, 1_000, conversation_id=name))
    assert causes_in(rows) == {}


def test_a_deploy_that_removes_the_markers_from_conversations_is_a_drop():
    marked = [turn(i * 60, 9_000, 0, 1_000, conversation_id=str(i // 10)) for i in range(100)]
    bare = [turn(i * 60, 0, 0, 10_000, conversation_id=str(i // 10)) for i in range(100, 200)]
    assert causes_in(marked + bare) == {"hit_rate_dropped": (100, 900_000, 1.62)}


def test_writes_never_read_cost_their_premium():
    assert causes_in(traffic((20, 0))) == {"writes_never_read": (20, 180_000, 0.09)}
    assert causes_in(traffic((20, 0), **NO_RATES)) == {"writes_never_read": (20, 180_000, None)}
    assert causes_in(traffic((3, 0))) == {}


def test_a_hit_rate_under_break_even_costs_the_difference_from_no_cache():
    # 810,000 written × $0.50 − 90,000 read × $1.80. Break-even is 0.5 / 2.3 of the cacheable 90%.
    rows = traffic(*[(9, 0), (1, 9_000)] * 10)
    assert causes_in(rows) == {"below_break_even": (90, 720_000, 0.243)}
    [finding] = misses_in(rows).findings
    assert finding.figures["break_even_hit_rate"] == pytest.approx(0.9 * 0.5 / 2.3)
    assert causes_in(traffic(*[(3, 0), (1, 9_000)] * 25)) == {}


def test_long_prompts_that_never_hit_are_a_ceiling_and_stay_out_of_the_total():
    long = [lone(i * 60, 0, 0, 50_000, key_id="long") for i in range(20)]
    misses = misses_in(long + traffic((20, 0)))
    assert [finding.amount for finding in misses.findings] == ["$0.09", "up to $1.80"]
    assert misses.headline() == "Cache misses cost $0.09."


@pytest.mark.parametrize(
    "columns",
    [
        {"cache_read_tokens": None},
        {"input_tokens": 900},
        {"input_tokens": 3_000, "model": "claude-haiku-4-5"},
        {"cache_read_rate": None},
        {"succeeded": False},
    ],
)
def test_prompts_that_could_not_have_hit_raise_nothing(columns):
    assert causes_in([lone(i * 60, 0, None, 50_000, **columns) for i in range(20)]) == {}


def test_a_large_unpriced_loss_outranks_a_small_priced_one():
    unpriced = traffic((200, 9_000), (200, 0), key_id="b", **NO_RATES)
    findings = misses_in(traffic((20, 0)) + unpriced).findings
    assert [finding.amount for finding in findings] == ["1,800,000 tokens", "$0.09"]


def test_each_finding_leads_to_its_rows_and_the_findings_add_up_to_the_causes():
    rows = [
        *traffic((60, 9_000), (40, 0)),
        *traffic((20, 0), key_id=None),
        turn(0, 0, 10_000, key_id="agent"),
        turn(900, 0, 11_000, key_id="agent"),
    ]
    logs = logs_of(*rows)
    misses = find_misses(logs.select())
    counts = []
    for finding in misses.findings:
        selection = logs.select(**finding.filters)
        counts += selection.records(f"SELECT count(*) AS n FROM requests WHERE {selection.where}")
    assert counts == [{"n": 40}, {"n": 20}, {"n": 1}]
    assert sum(f.loss.usd for f in misses.findings) == pytest.approx(0.828 + 0.09 + 0.023)
    assert misses.total.usd == pytest.approx(0.828 + 0.09 + 0.023)


def test_a_log_with_no_cache_counts_is_not_called_healthy():
    for rows in ([], [lone(0, None, None, 5_000)]):
        assert "cannot be measured" in misses_in(rows).headline()


def ragged_log(random):
    rows = []
    for _ in range(random.randrange(2, 7)):
        phase = {
            "key_id": random.choice(["a", "a", None]),
            "model": random.choice(["claude-sonnet-4-6", "claude-sonnet-4-6", "gpt-4o", None]),
            "bucket_seconds": random.choice([None] * 5 + [60]),
        } | random.choice([{}, {}, NO_RATES, {"cache_read_rate": None}, {"requests": None}])
        hit_share, threads = random.choice([0, 0.1, 0.9, 1]), random.choice([0, 3, 50])
        for _ in range(random.randrange(80)):
            read = random.randrange(20_000) * (random.random() < hit_share)
            rows.append(
                turn(
                    None if random.random() < 0.02 else len(rows) // 2 * 100,
                    None if random.random() < 0.05 else read,
                    random.choice([None, 0, 9_000]),
                    random.choice([0, 10, 8_000]),
                    conversation_id=str(random.randrange(threads)) if threads else None,
                    succeeded=random.random() < 0.95,
                    **phase,
                )
            )
    return rows


@pytest.mark.parametrize("seed", range(12))
def test_on_any_log_no_token_counts_twice(seed):
    rows = ragged_log(Random(seed))
    misses = misses_in(rows)
    json.dumps(misses.to_dict(), allow_nan=False)
    by_cause, by_finding = misses.causes.values(), [f.loss for f in misses.findings]
    tokens = sum(loss.missed_tokens for loss in by_cause)
    assert tokens == sum(loss.missed_tokens for loss in by_finding)
    assert tokens <= sum(r["input_tokens"] - (r["cache_read_tokens"] or 0) for r in rows)
    assert sum(x.usd for x in by_cause) == pytest.approx(sum(x.usd for x in by_finding))
    assert all(x.usd >= 0 and 0 <= x.unpriced_tokens <= x.missed_tokens for x in by_finding)
