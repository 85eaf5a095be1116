"""Exports with only a few of their fields, which must not be taken for a plain table."""

import json

import pytest

from cachemeter import InputError
from cachemeter.pricing.rate_card import RateCard
from tests.logs.formats.records import (
    DAY,
    MIDNIGHT,
    SONNET,
    TIME,
    chat,
    chat_usage,
    claude_usage,
    codex_row,
    codex_start,
    codex_usage,
    generation,
    opened,
    store_of,
    token_count,
)
from tests.logs.loading.rows import gateway_row, values

COUNTS = {"model": "gpt-4o", "prompt_tokens": 1000, "completion_tokens": 100}
DETAILS = {"input": 600, "input_cached_tokens": 400, "output": 100}
CLAUDE = claude_usage(600, read=400, output=100)
BEDROCK_ID = f"global.anthropic.{SONNET}-v1:0"
SPARSE = {
    "OpenRouter's day": ([COUNTS | {"date": "2026-09-01", "requests": 7, "usage": 0.5}], 0.5),
    "LiteLLM's payload": ([COUNTS | {"startTime": TIME, "response_cost": 0.3}], 0.3),
    "LiteLLM's unknown cost": (
        [COUNTS | {"request_id": "a", "call_type": "completion", "spend": 0}],
        0.0035,
    ),
    "a table like LiteLLM's": (
        [COUNTS | {"start_time": TIME, "spend": None, "cached_tokens": 400}],
        0.003,
    ),
    "Langfuse": ([{"id": "a", "model": "gpt-4o", "usageDetails": DETAILS}], 0.003),
    "Bedrock": (
        [{"modelId": BEDROCK_ID, "output": {"outputBodyJson": {"usage": CLAUDE}}}],
        0.00342,
    ),
    "a model in the request": (
        [{"request": {"model": SONNET}, "response": {"usage": CLAUDE}}],
        0.00342,
    ),
    "OpenAI's bucket": (
        "start_time,end_time,model,input_tokens,output_tokens,input_cached_tokens\n"
        f"{MIDNIGHT},{MIDNIGHT + DAY},gpt-5.4,1000000,0,0\n",
        2.5,
    ),
}


@pytest.mark.parametrize("name", SPARSE)
def test_a_sparse_row_is_read_by_its_own_rules(tmp_path, name):
    file, dollars = SPARSE[name]
    assert values(store_of(tmp_path, file), "cost") == [pytest.approx(dollars)]


def test_a_sparse_cost_export_does_not_double_the_bill(tmp_path):
    usage = (
        "usage_date_utc,model_version,usage_input_tokens_no_cache,usage_output_tokens\n"
        f"2026-09-01,{SONNET},1000000,0\n"
    )
    cost = "usage_date_utc,model,cost_usd\n2026-09-01,Claude Sonnet 4.5,3.00\n"
    assert opened(tmp_path, usage, cost).summary().cost == {"USD": 3}


def test_langfuse_latency_stands_in_for_an_end_time(tmp_path):
    row = {"id": "a", "usageDetails": DETAILS, "latency": 1.5, "timeToFirstToken": 0.25}
    assert values(store_of(tmp_path, [row]), "total_ms, ttft_ms") == [(1500, 250)]


def test_a_parent_span_with_no_trace_id_is_not_counted(tmp_path):
    usage = [{"key": "gen_ai.usage.input_tokens", "value": {"intValue": "10"}}]
    spans = [
        {"spanId": "parent", "attributes": usage},
        {"spanId": "call", "parentSpanId": "parent", "attributes": usage},
    ]
    store = store_of(tmp_path, {"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]})
    assert values(store, "input_tokens") == [10]


def test_a_fork_with_only_totals_goes_on_from_its_parents(tmp_path):
    parent = [*codex_start(0, "a"), token_count(5, 1000, 1000), token_count(10, 1000, 2000)]
    total = codex_row(30, "event_msg", info={"total_token_usage": codex_usage(2500)})
    fork = [*codex_start(20, "b", forked_from_id="a"), total]
    assert sorted(values(store_of(tmp_path, parent, fork), "input_tokens")) == [500, 1000, 1000]


def test_gemini_chunks_with_no_id_are_one_request(tmp_path):
    def chunk(output, **candidate):
        usage = {"promptTokenCount": 9, "candidatesTokenCount": output}
        return {"candidates": [{"content": {}, **candidate}], "usageMetadata": usage}

    stream = [chunk(2), chunk(5), chunk(7, finishReason="STOP")]
    store = store_of(tmp_path, [*stream, *stream, chunk(1), chunk(1)])
    assert values(store, "input_tokens, output_tokens") == [(9, 7), (9, 7), (9, 1), (9, 1)]


@pytest.mark.parametrize("units", [{"images": 2}, {"image_units": 2}, {"units": {"images": 2}}])
def test_a_unit_is_unpriced_until_a_rate_card_prices_it(tmp_path, units):
    rows = [chat(model="gpt-4o", usage=chat_usage() | units)]
    assert values(store_of(tmp_path, rows), "cost, unpriced_reason") == [
        (None, "No rate or no quantity for images.")
    ]
    card = RateCard.check({"rates": [{"model": "gpt-4o", "unit": "images", "per_unit": 0.04}]})
    assert values(store_of(tmp_path, rows, rate_card=card), "cost") == [pytest.approx(0.083)]


def test_a_units_line_needs_both_its_name_and_its_price():
    with pytest.raises(InputError, match="takes `unit` and `per_unit`"):
        RateCard.check({"rates": [{"model": "gpt-4o", "per_unit": 0.04}]})


@pytest.mark.parametrize("as_array", [False, True])
@pytest.mark.parametrize("order", [1, -1])
def test_gateway_rows_and_responses_share_a_file(tmp_path, order, as_array):
    failed = gateway_row(4, status=500, financials={}) | {"metrics": {"total_ms": 9}}
    rows = [
        chat("a", status="completed"),
        chat("b", usage=chat_usage(cost=-1)),
        gateway_row(3, financials={"cost_pkr": -5}),
        failed,
        gateway_row(5),
    ][::order]
    logs = opened(tmp_path, json.dumps(rows, indent=1) if as_array else rows)
    assert logs.summary().cost == {"PKR": 0.5, "USD": pytest.approx(0.003)}
    report = logs.store.report
    assert report.sentence == "Read 5 rows from 1 file: 3 kept, 2 rejected."
    assert sorted((r.line, r.reason) for r in report.rejections) == [
        (line, "Its cost is negative.") for line in ((2, 3) if order == 1 else (3, 4))
    ]


def test_a_broken_trace_names_its_fault(tmp_path):
    trace = {"trace": {"id": "t"}, "scores": [{"a": 1}], "observations": [generation(DETAILS)]}
    with pytest.raises(InputError, match="not valid JSON at line"):
        store_of(tmp_path, json.dumps(trace, indent=1).removesuffix("}").rstrip() + ",}")
