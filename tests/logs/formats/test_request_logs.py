"""Gateways' and tracing tools' logs, with a row for each request."""

import csv
import io
import json

import pytest
from pytest import approx

from tests.logs.formats.records import (
    CLASSES,
    EPOCH,
    SONNET,
    TIME,
    chat_usage,
    claude_usage,
    generation,
    spend_log,
    store_of,
)
from tests.logs.loading.rows import fates, values


def as_csv(*records):
    """Objects become JSON in a cell, as in a database's dump."""
    text = io.StringIO()
    writer = csv.DictWriter(text, list(records[0]))
    writer.writeheader()
    for record in records:
        writer.writerow({k: json.dumps(v) if isinstance(v, dict) else v for k, v in record.items()})
    return text.getvalue()


def test_openrouter_requests(tmp_path):
    text = (
        "generation_id,created_at,cost_total,cost_cache,byok_usage_inference,tokens_prompt,"
        "tokens_completion,tokens_cached,model_permaslug,cancelled,finish_reason_normalized\n"
        "gen-1,2026-09-01 10:00:00.5,0.002,-0.0005,0,1000,100,400,openai/gpt-4o,false,stop\n"
        "gen-2,2026-09-01 10:00:01.5,0,,0.003,1000,100,400,openai/gpt-4o,true,\n"
        "gen-3,2026-09-01 10:00:02.5,0,,0,10,1,400,openai/gpt-4o,false,content_filter\n"
        "```,,,,,,,,,,\n"
    )
    assert values(store_of(tmp_path, text), "cost, uncached_tokens, is_byok, succeeded") == [
        (0.002, 600, False, True),
        (0, 600, True, False),
        (0, 10, False, True),
    ]


@pytest.mark.parametrize("saved_as", ["lines", "page", "string", "csv"])
def test_litellm_spend_logs(tmp_path, saved_as):
    split = {"ephemeral_5m_input_tokens": 100, "ephemeral_1h_input_tokens": 200}
    details = {"cached_tokens": 400, "cache_creation_tokens": 300}
    noted = {
        "user_api_key_alias": "shop",
        "usage_object": chat_usage(
            prompt_tokens_details=details | {"cache_creation_token_details": split}
        ),
    }
    row = spend_log(model=f"anthropic/{SONNET}", custom_llm_provider="anthropic", metadata=noted)
    file = {
        "lines": [row],
        "page": {"data": [row], "total": 1},
        "string": [row | {"metadata": json.dumps(noted)}],
        "csv": as_csv(row),
    }[saved_as]
    assert values(store_of(tmp_path, file), f"{CLASSES}, key_name, cost, total_ms, ttft_ms") == [
        (300, 400, 100, 200, 100, "shop", 0.5, 2000, None)
    ]


def test_litellms_own_cache_and_failures_cost_nothing(tmp_path):
    fault = {"error_information": {"error_code": "429", "error_class": "RateLimitError"}}
    rows = [
        spend_log("c1_cache_hit17.5", cache_hit="True", spend=0),
        spend_log("c2", status="failure", spend=0, completion_tokens=0, metadata=fault),
    ]
    assert values(store_of(tmp_path, rows), "cost, cache_read_tokens, succeeded, status") == [
        (0, 0, True, None),
        (0, None, False, 429),
    ]


def test_litellms_standard_payload(tmp_path):
    payload = spend_log(request_id=None, spend=None, cache_hit=None) | {
        "id": "c1",
        "response_cost": 0.25,
        "stream": True,
        "startTime": EPOCH + 0.25,
        "completionStartTime": EPOCH + 0.75,
        "endTime": EPOCH + 2.25,
    }
    assert values(store_of(tmp_path, [payload]), "request_id, cost, ttft_ms, total_ms") == [
        ("c1", 0.25, 500, 2000)
    ]


def test_helicone_prefers_the_providers_usage(tmp_path):
    row = {
        "request_created_at": TIME,
        "response_status": 200,
        "response_model": SONNET,
        "provider": "ANTHROPIC",
        "prompt_tokens": "100",
        "prompt_cache_read_tokens": "900",
        "completion_tokens": "10",
        "cache_reference_id": "00000000-0000-0000-0000-000000000000",
        "request_properties": {"Helicone-Session-Id": "s1"},
    }
    rows = [
        row | {"request_id": "1", "response_body": {"usage": claude_usage(100, 900, long=50)}},
        row | {"request_id": "2", "costUSD": 0.5},
        row | {"request_id": "3", "costUSD": 0.5, "cache_reference_id": "7f3a"},
        row | {"request_id": "4", "response_status": -3},
    ]
    store = store_of(tmp_path, {"data": rows, "error": None})
    assert values(store, "input_tokens, cost, succeeded, conversation_id") == [
        (1050, approx(0.00102), True, "s1"),
        (1000, 0.5, True, "s1"),
        (0, 0, True, "s1"),
        (1000, approx(0.00072), False, "s1"),
    ]


def test_a_langfuse_trace_counts_generations_only(tmp_path):
    details = {"input": 600, "input_cache_read": 400, "output": 100, "total": 1100}
    trace = {
        "trace": {"id": "trace-1", "sessionId": "s1", "userId": "u1"},
        "observations": [generation(details, "agent", type="AGENT"), generation(details)],
    }
    store = store_of(tmp_path, trace)
    assert values(store, "cost, conversation_id, user_id") == [(approx(0.003), "s1", "u1")]
    assert fates(store) == (1, 0, 0, 1)


@pytest.mark.parametrize("in_csv", [True, False])
def test_langfuse_blob_exports(tmp_path, in_csv):
    row = {
        "id": "obs-1",
        "type": "GENERATION",
        "start_time": "2026-09-01 10:00:00.000000",
        "end_time": "2026-09-01 10:00:01.707000",
        "completion_start_time": "2026-09-01 10:00:00.300000",
        "latency": 1707,
        "provided_model_name": SONNET,
        "usage_details": {"input": "5", "input_cache_creation_1h": "1000", "output": "10"},
        "total_cost": "0.25",
    }
    store = store_of(tmp_path, as_csv(row) if in_csv else [row])
    assert values(store, f"{CLASSES}, total_ms, ttft_ms, cost") == [
        (5, None, None, 1000, 10, 1707, 300, 0.25)
    ]


def test_langfuse_tokens_of_no_known_class_are_never_free(tmp_path):
    rows = [
        generation({"input": 5, "output": 845, "total": 2023}),
        generation({"input": 5, "output": 845, "input_novel": 900}, "obs-2"),
        generation({}, "obs-3", totalCost=0),
    ]
    assert values(store_of(tmp_path, rows), "cost") == [None] * 3


def test_bedrock_invocation_logs(tmp_path):
    common = {
        "schemaType": "ModelInvocationLog",
        "timestamp": TIME,
        "modelId": "global.anthropic.claude-sonnet-4-5-20250929-v1:0",
        "input": {"inputTokenCount": 1000, "cacheReadInputTokenCount": 900},
    }
    usage = {"inputTokens": 100, "cacheReadInputTokens": 900, "outputTokens": 10}
    metrics = {"invocationLatency": 800, "firstByteLatency": 200}
    events = [
        {"type": "message_start", "message": {"usage": claude_usage(100, 900, output=1)}},
        {"type": "message_delta", "usage": {"output_tokens": 10}},
        {"type": "message_stop", "amazon-bedrock-invocationMetrics": metrics},
    ]
    rows = [
        {"output": {"outputBodyJson": {"usage": usage, "metrics": {"latencyMs": 700}}}},
        {"operation": "InvokeModelWithResponseStream", "output": {"outputBodyJson": events}},
        {"output": {"outputTokenCount": 10}},
        {"input": None, "errorCode": "ThrottlingException"},
    ]
    store = store_of(tmp_path, [common | row for row in rows])
    assert values(store, "input_tokens, cost, total_ms, ttft_ms, succeeded") == [
        (1000, approx(0.00072), 700, None, True),
        (1000, approx(0.00072), 800, 200, True),
        (1900, approx(0.00342), None, None, True),
        (None, 0, None, None, False),
    ]


CALL = {
    "gen_ai.operation.name": "chat",
    "gen_ai.provider.name": "openai",
    "gen_ai.request.model": "gpt-4o",
    "gen_ai.usage.input_tokens": 1000,
    "gen_ai.usage.cache_read.input_tokens": 400,
    "gen_ai.usage.output_tokens": 100,
}


def span(name, parent, attributes, **more):
    return {
        "traceId": "t1",
        "spanId": name,
        "parentSpanId": parent,
        "startTimeUnixNano": f"{EPOCH}000000000",
        "endTimeUnixNano": f"{EPOCH + 2}000000000",
        "attributes": [
            {"key": key, "value": {"intValue" if isinstance(v, int) else "stringValue": str(v)}}
            for key, v in attributes.items()
        ],
        **more,
    }


def test_otlp_counts_the_innermost_spans_that_have_usage(tmp_path):
    batches = [
        [span("call", "step", CALL), span("http", "call", {})],
        [
            span("step", "agent", {}),
            span("agent", "", CALL | {"gen_ai.operation.name": "invoke_agent"}),
            span("refused", "agent", {"gen_ai.operation.name": "chat"}, status={"code": 2}),
        ],
    ]
    lines = [{"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]} for spans in batches]
    store = store_of(tmp_path, lines)
    assert sorted(values(store, "request_id, cost, total_ms, succeeded")) == [
        ("t1/call", approx(0.003), 2000, True),
        ("t1/refused", 0, 2000, False),
    ]
    assert fates(store) == (2, 0, 0, 3)


@pytest.mark.parametrize("saved_as", ["console", "csv"])
def test_spans_one_at_a_time(tmp_path, saved_as):
    spans = [{"context": {"span_id": n}, "start_time": TIME, "attributes": CALL} for n in "ab"]
    text = "\n".join(json.dumps(one, indent=4) for one in spans)
    if saved_as == "csv":
        text = as_csv(*({"span_id": n, "start_time": TIME, **CALL} for n in "ab"))
    assert values(store_of(tmp_path, text), "cost") == [approx(0.003)] * 2


def test_a_langfuse_csv_whose_cells_are_json(tmp_path):
    row = generation({"input": 1000, "output": 100}, totalCost=None, sessionId=None)
    store = store_of(tmp_path, as_csv({name: json.dumps(value) for name, value in row.items()}))
    assert values(store, "model, total_ms, cost, conversation_id") == [
        ("gpt-4o", 1707, approx(0.0035), None)
    ]


def test_litellm_metadata_that_was_cut_short_is_not_priced_as_uncached(tmp_path):
    store = store_of(tmp_path, as_csv(spend_log(spend=0, metadata='{"usage_object": {"pro')))
    assert values(store, "cost, input_tokens") == [(None, 1000)]
