import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.inputs.block_trace import write_block_trace
from cachemeter import replay
from tests.replays import simulator
from tests.replays.rows import block_row, hits, in_memory

BLOCK = 4


@st.composite
def traces(draw):
    """Unsorted, with equal times, partial blocks, empty prompts and several caches."""
    is_chained = draw(st.booleans())
    spell = draw(st.sampled_from([int, str, lambda n: 2**70 + n, lambda n: -n, lambda n: n << 45]))
    prefixes, rows = {}, []
    for _ in range(draw(st.integers(1, 25))):
        path = draw(st.lists(st.integers(0, 2), max_size=6))
        chained = [
            prefixes.setdefault(tuple(path[: n + 1]), len(prefixes)) for n in range(len(path))
        ]
        length = max(0, BLOCK * len(path) - draw(st.integers(0, BLOCK - 1)))
        ids = [spell(n) for n in (chained if is_chained else path)]
        names = {"model": draw(st.sampled_from([None, "a"])), "key": draw(st.sampled_from("xy"))}
        rows.append(block_row(1000 * draw(st.integers(0, 12)), ids, length, **names))
    return rows


@settings(max_examples=200)
@given(traces(), st.sampled_from([0, 0.25, 0.5]), st.sampled_from([(), ("key",)]))
def test_both_curves_equal_a_plain_simulator(rows, warmup, separate_by):
    lifetimes, capacities = range(13), range(0, 90, 3)
    result = replay(
        in_memory(rows),
        block_size=BLOCK,
        ttl=lifetimes,
        capacity=capacities,
        warmup=warmup,
        separate_by=separate_by,
    )
    same = {"skip": int(len(rows) * warmup), "apart": ("model", *separate_by)}
    assert result.reusable_tokens == simulator.hit_tokens(rows, BLOCK, **same)
    assert hits(result.by_ttl) == [
        simulator.hit_tokens(rows, BLOCK, ttl_ms=1000 * ttl, **same) for ttl in lifetimes
    ]
    assert hits(result.by_capacity) == [
        simulator.hit_tokens(rows, BLOCK, capacity_tokens=size, **same) for size in capacities
    ]


def test_a_generated_trace_equals_the_plain_simulator(tmp_path):
    write_block_trace(path := tmp_path / "trace.jsonl", 700)
    rows = [json.loads(line) for line in path.read_text().splitlines()]
    result = replay(path, ttl="1m", capacity=["300k", "2M"])
    assert hits(result.by_ttl) == [simulator.hit_tokens(rows, 512, ttl_ms=60_000)]
    assert hits(result.by_capacity) == [
        simulator.hit_tokens(rows, 512, capacity_tokens=size) for size in (300_000, 2_000_000)
    ]


def test_the_public_trace_gives_its_known_answers(public_samples):
    path = public_samples / "mooncake-conversation.jsonl"
    capacities = [512 * blocks for blocks in (1_024, 8_192, 65_536)]
    result = replay(path, ttl=[60, "5m", "1h"], capacity=capacities)
    assert (result.requests, result.input_tokens) == (12_031, 144_793_823)
    assert result.reusable_tokens == 54_098_411
    assert hits(result.by_ttl) == [15_257_089, 42_480_677, 54_098_411]
    assert hits(result.by_capacity) == [6_610_787, 26_803_109, 53_069_803]
    warmed = replay(result.log, capacity=capacities, warmup="50%")
    assert [round(100 * p.hit_rate, 2) for p in warmed.by_capacity] == [4.70, 18.82, 38.36]


def test_a_gap_equal_to_the_lifetime_hits_and_use_refreshes(write):
    path = write([block_row(ms, [1]) for ms in (0, 300_000, 600_000, 900_001)])
    assert hits(replay(path, ttl="5m").by_ttl) == [1024]


def test_a_partial_block_fills_a_slot_but_hits_only_for_its_tokens(write):
    result = replay(write([block_row(0, [1, 2], 600)] * 2), capacity=[511, 512, 1023, 1024])
    assert hits(result.by_capacity) == [0, 512, 512, 600]


def test_capacity_is_given_and_shown_in_gib(write):
    path = write([block_row(0, [1, 2, 3])] * 2)
    [point] = replay(path, capacity_gib=1, bytes_per_token=2**20).by_capacity
    assert (point.capacity_tokens, point.capacity_gib, point.hit_tokens) == (1024, 1, 1024)


def test_the_default_points_reach_the_ceiling(write):
    result = replay(write([block_row(1000 * n, [n % 40]) for n in range(80)]))
    assert [point.ttl_seconds for point in result.by_ttl] == [60, 300, 1800, 3600, 86_400]
    assert hits(result.by_capacity)[-2:] == [0, 40 * 512]


@pytest.mark.parametrize(
    ("separate_by", "caches", "reusable"),
    [((), 2, 1024), ("key", 3, 512), (["key", "project"], 4, 0)],
)
def test_models_never_share_a_cache_and_keys_and_projects_need_not(
    write, separate_by, caches, reusable
):
    names = [("m", "k", "p"), ("n", "k", "p"), ("m", "l", "p"), ("m", "k", "q")]
    rows = [block_row(0, [1], model=m, key_id=k, project=p) for m, k, p in names]
    result = replay(write(rows), separate_by=separate_by)
    assert (result.caches, result.reusable_tokens) == (caches, reusable)


def test_a_rate_over_no_tokens_is_unknown(write):
    result = replay(write([block_row(0, [])]), model="gpt-4o").to_dict()
    assert (result["max_hit_rate"], result["by_ttl"][0]["hit_rate"]) == (None, None)
