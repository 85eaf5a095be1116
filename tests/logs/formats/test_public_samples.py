"""Other people's real files, against answers that were worked out elsewhere."""

import json

import pytest
from pytest import approx

from cachemeter import load_logs
from tests.logs.loading.rows import fates, values

# Rows, input, cache reads, output and cost.
ANSWERS = {
    "anthropic-console-tokens.csv": (2, 3_621_007, 3_301_672, 34_378, approx(4.384, abs=5e-5)),
    "openrouter-activity-excerpt.csv": (14, 1_303_931, 491_958, 3_172, approx(0.189462)),
    "claude-code-fixture.jsonl": (3, 745, 70, 250, approx(1.02)),
    "codex-rollout-basic-main.jsonl": (2, 250, 50, 50, approx(0.0012625)),
    "codex-rollout-two-turns-main.jsonl": (2, 52, None, 16, approx(0.00037)),
    "langfuse-claude-agent-2025-12-22.json": (4, 34, None, 232, approx(0.003582)),
    "langfuse-google-gemini-2025-08-01.json": (1, 6, None, 2_055, approx(0.0051393)),
    "langfuse-langgraph-python-2025-08-22.json": (2, 168, 0, 66, approx(0.000234)),
    "azure-code-trace.csv": (8_819, 18_059_974, None, 245_896, None),
    "mooncake-conversation.jsonl": (12_031, 144_793_823, None, 4_122_048, None),
}
USAGES, BILL = "provider-usage.jsonl", "anthropic-console-cost.csv"


def totals(store):
    rows = store.records("""
        SELECT parse_filename(file), count(*), sum(input_tokens), sum(cache_read_tokens),
            sum(output_tokens), sum(cost)
        FROM requests GROUP BY ALL
    """)
    return {name: tuple(sums) for name, *sums in map(dict.values, rows)}


@pytest.fixture(scope="module")
def mixed(public_samples):
    return load_logs([public_samples / name for name in (*ANSWERS, USAGES, BILL)])


@pytest.mark.parametrize("name", ANSWERS)
def test_each_alone(public_samples, name):
    store = load_logs(public_samples / name).store
    assert totals(store) == {name: ANSWERS[name]}
    assert fates(store)[1:3] == (0, 0)


def test_all_in_one_load(mixed):
    found = totals(mixed.store)
    del found[USAGES]
    assert found == ANSWERS


def test_usage_objects_line_by_line(public_samples, mixed):
    lines = (public_samples / "provider-usage.expected.jsonl").read_text().splitlines()
    expected = [(USAGES, *json.loads(line).values()) for line in lines]
    columns = """parse_filename(file), input_tokens, coalesce(cache_read_tokens, 0),
        coalesce(cache_write_tokens, 0) + coalesce(cache_write_long_tokens, 0), output_tokens"""
    for store in (load_logs(public_samples / USAGES).store, mixed.store):
        assert [row for row in values(store, columns) if row[0] == USAGES] == expected


def test_the_real_bill(public_samples, mixed):
    assert load_logs(public_samples / BILL).summary().to_dict()["cost"] == {"USD": approx(4.39)}
    found = mixed.reconcile()
    assert (found.billed, found.computed) == approx((4.39, 4.384), abs=5e-5)
    assert [(line.model, line.computed, line.cause) for line in found.lines] == [
        ("claude-haiku-4-5", approx(0.0253, abs=5e-5), "rounding"),
        ("claude-opus-4-5", approx(4.3587, abs=5e-5), "rounding"),
    ]
