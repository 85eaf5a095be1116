import json
from datetime import datetime

import pytest
from pytest import approx

from tests.logs.formats.records import (
    CLASSES,
    EPOCH,
    HAIKU,
    SONNET,
    TIME,
    chat,
    chat_usage,
    claude_usage,
    message,
    opened,
    store_of,
)
from tests.logs.loading.rows import fates, values

PLAIN = {"prompt_tokens": 1000, "completion_tokens": 100}
RESPONSES_USAGE = {"input_tokens": 1000, "output_tokens": 100, "total_tokens": 1100}
USAGES = {
    "chat": (chat_usage(), (600, 400, None, None, 100)),
    "no cache": (PLAIN, (1000, None, None, None, 100)),
    "null details": (PLAIN | {"prompt_tokens_details": None}, (1000, None, None, None, 100)),
    "strings": (
        {"prompt_tokens": "1000", "completion_tokens": "100", "cached_tokens": "400"},
        (600, 400, None, None, 100),
    ),
    "mistral": (PLAIN | {"num_cached_tokens": 400}, (600, 400, None, None, 100)),
    "deepseek": (PLAIN | {"prompt_cache_hit_tokens": 400}, (600, 400, None, None, 100)),
    "xai": (
        PLAIN | {"total_tokens": 1150, "completion_tokens_details": {"reasoning_tokens": 50}},
        (1000, None, None, None, 150),
    ),
    "reasoning within": (
        PLAIN | {"total_tokens": 1100, "completion_tokens_details": {"reasoning_tokens": 50}},
        (1000, None, None, None, 100),
    ),
    "responses": (
        RESPONSES_USAGE
        | {
            "input_tokens_details": {
                "cached_tokens": 400,
                "cache_write_tokens": 300,
                "cache_write_tokens_details": {"ttl_30m_tokens": 100, "ttl_12h_tokens": 200},
            }
        },
        (300, 400, 100, 200, 100),
    ),
    "anthropic": (claude_usage(1000, 400, 100, 200, 100), (1000, 400, 100, 200, 100)),
    "anthropic with no split": (
        {"input_tokens": 10, "cache_creation_input_tokens": 300, "output_tokens": 1},
        (10, None, 300, None, 1),
    ),
    "converse": (
        {
            "inputTokens": 1000,
            "outputTokens": 100,
            "cacheReadInputTokens": 400,
            "cacheWriteInputTokens": 300,
            "cacheDetails": [{"ttl": "1h", "inputTokens": 200}, {"ttl": "5m", "inputTokens": 100}],
        },
        (1000, 400, 100, 200, 100),
    ),
    "gemini": (
        {
            "promptTokenCount": 1000,
            "toolUsePromptTokenCount": 30,
            "candidatesTokenCount": 100,
            "thoughtsTokenCount": 50,
        },
        (1030, 0, None, None, 150),
    ),
    "gemini dump": (
        {
            "prompt_token_count": 1000,
            "cached_content_token_count": 400,
            "candidates_token_count": 100,
            "thoughts_token_count": None,
            "prompt_tokens_details": [{"modality": "TEXT", "token_count": 1000}],
        },
        (600, 400, None, None, 100),
    ),
    "interactions": (
        {"total_input_tokens": 1000, "total_output_tokens": 100, "total_thought_tokens": 50},
        (1000, 0, None, None, 150),
    ),
}
HOLDERS = {"gemini": "usageMetadata", "gemini dump": "usage_metadata"}


def test_every_usage_object_in_one_file_with_no_time_id_or_model(tmp_path):
    store = store_of(
        tmp_path, [{HOLDERS.get(n, "usage"): usage} for n, (usage, _) in USAGES.items()]
    )
    found = dict(zip(USAGES, values(store, CLASSES), strict=True))
    assert found == {name: classes for name, (_, classes) in USAGES.items()}
    assert set(values(store, "unpriced_reason")) == {"It names no model."}


@pytest.mark.parametrize("name", ["converse", "gemini", "gemini dump", "interactions"])
def test_a_file_is_recognised_by_any_providers_usage(tmp_path, name):
    usage, classes = USAGES[name]
    assert values(store_of(tmp_path, {HOLDERS.get(name, "usage"): usage}), CLASSES) == [classes]


def test_usage_objects_with_nothing_around_them(tmp_path):
    anthropic = {"input_tokens": 1000, "cache_read_input_tokens": 400, "output_tokens": 100}
    charged = chat_usage(cost=0.25, cost_details={"currency": "EUR"})
    store = store_of(tmp_path, [anthropic, charged, USAGES["gemini"][0]])
    assert values(store, "input_tokens, cost, currency") == [
        (1400, None, None),
        (1000, 0.25, "EUR"),
        (1030, None, None),
    ]


def test_a_late_field_and_a_cut_off_last_line(tmp_path):
    rows = [chat(f"c{n}", usage=PLAIN) for n in range(3000)] + [chat("late")]
    store = store_of(tmp_path, "".join(json.dumps(row) + "\n" for row in rows) + '{"id": "cu')
    assert fates(store) == (3001, 0, 1, 0)
    assert values(store, "cache_read_tokens")[-2:] == [None, 400]


def test_a_word_for_a_count_is_rejected(tmp_path):
    store = store_of(tmp_path, [chat(), chat("c2", usage=chat_usage(cached="lots"))])
    assert [(r.line, r.reason) for r in store.report.rejections] == [
        (2, "Its usage has a count or a cost that is not a plain number.")
    ]


def test_a_flattened_table_of_responses(tmp_path):
    text = (
        "id,created,model,usage.prompt_tokens,usage.completion_tokens,"
        f"usage.prompt_tokens_details.cached_tokens\nc1,{EPOCH},gpt-4o,1000,100,400\n"
    )
    assert values(store_of(tmp_path, text), "cost") == [approx(0.003)]


def test_reported_costs_win_and_keep_the_list_price_beside_them(tmp_path):
    charges = [{"cost": 0.5}, {"cost": 0}, {"cost_in_usd_ticks": 25e8}, {"cost": {"total_cost": 2}}]
    store = store_of(tmp_path, [chat(str(c), usage=chat_usage(**c)) for c in charges])
    assert values(store, "cost") == [0.5, 0, 0.25, 2]
    assert values(store, "catalogue_cost_usd") == [approx(0.003)] * 4


def test_batches_are_half_price_and_their_failures_free(tmp_path):
    body = chat(service_tier="default", usage=PLAIN)
    rows = [
        {
            "id": "b1",
            "custom_id": "1",
            "response": {"status_code": 200, "body": body},
            "error": None,
        },
        {"id": "b2", "custom_id": "2", "response": None, "error": {"code": "batch_expired"}},
        {"custom_id": "3", "result": {"type": "succeeded", "message": message(claude_usage())}},
        {"custom_id": "4", "result": {"type": "expired"}},
    ]
    assert values(store_of(tmp_path, rows), "cost, succeeded") == [
        (approx(0.00175), True),
        (0, False),
        (approx(0.000225), True),
        (0, False),
    ]


def test_a_responses_object_with_searches(tmp_path):
    output = [
        {"type": "web_search_call", "action": {"type": action}}
        for action in ("search", "open_page", "search")
    ]
    response = {
        "id": "resp_1",
        "object": "response",
        "created_at": EPOCH,
        "completed_at": EPOCH + 3,
        "status": "incomplete",
        "model": "gpt-5",
        "output": [*output, {"type": "message"}],
        "usage": RESPONSES_USAGE,
    }
    store = store_of(tmp_path, {"object": "list", "data": [response]})
    assert values(store, "timestamp, total_ms, succeeded, units, cost") == [
        (datetime(2026, 9, 1, 10), 3000, True, {"web_searches": 2}, approx(0.02225))
    ]


def test_geminis_audio_and_grounding(tmp_path):
    usage = {
        "prompt_token_count": 10_000,
        "cached_content_token_count": 2000,
        "prompt_tokens_details": [{"modality": "AUDIO", "token_count": 6000}],
        "cache_tokens_details": [{"modality": "AUDIO", "token_count": 2000}],
        "traffic_type": "ON_DEMAND",
    }
    grounded = {"groundingMetadata": {"webSearchQueries": ["a", "b"]}, "finishReason": "STOP"}
    common = {"modelVersion": "gemini-2.5-flash", "createTime": TIME}
    rows = [
        {**common, "usage_metadata": usage},
        {**common, "candidates": [grounded], "usageMetadata": {"promptTokenCount": 1000}},
    ]
    assert values(store_of(tmp_path, rows), "cost") == approx([0.0012 + 0.004 + 0.0002, 0.0353])


@pytest.mark.parametrize(
    ("model", "more", "cost"),
    [
        (SONNET, {"service_tier": "batch"}, 0.15),
        (SONNET, {"server_tool_use": {"web_search_requests": 3}}, 0.33),
        ("claude-opus-4-8", {"inference_geo": "us"}, 0.55),
        ("claude-opus-4-8", {"speed": "fast", "service_tier": "standard"}, 1),
        (SONNET, {"service_tier": "priority"}, None),
    ],
)
def test_what_changes_anthropics_price(tmp_path, model, more, cost):
    row = message(claude_usage(100_000, output=0, **more), model=model) | {"timestamp": TIME}
    assert values(store_of(tmp_path, [row]), "cost") == [approx(cost)]


def test_a_compaction_is_added_without_raising_the_tier(tmp_path):
    steps = [
        claude_usage(180_000, output=3000, type="compaction"),
        claude_usage(30_000, output=1000, type="message"),
    ]
    row = message(claude_usage(30_000, output=1000, iterations=steps)) | {"timestamp": TIME}
    assert values(store_of(tmp_path, [row]), "input_tokens, cost") == [(210_000, approx(0.69))]


@pytest.mark.parametrize(
    ("side", "last", "costs"),
    [
        ({"type": "advisor_message", "output": 200}, "message", [0.0015, 0.009]),
        ({"type": "message", "output": 200}, "fallback_message", [0.0015, 0.009]),
        ({"type": "message", "output": 0}, "fallback_message", [0.0015]),
    ],
)
def test_a_call_to_another_model_is_billed_at_its_rates(tmp_path, side, last, costs):
    steps = [
        claude_usage(2000, model=SONNET, **side),
        claude_usage(1000, output=100, type=last, model=HAIKU),
    ]
    row = message(claude_usage(1000, output=100, iterations=steps), model=HAIKU)
    assert values(store_of(tmp_path, [row]), "cost") == approx(costs)


def test_a_success_with_no_usage_is_flagged_and_unpriced(tmp_path):
    refused = {"error": {"type": "requests", "code": "rate_limit_exceeded", "message": "Secret"}}
    store = store_of(tmp_path, [chat(usage=None), refused])
    assert values(store, "termination_reason, error, cost") == [
        ("provider_response_error", None, None),
        (None, "rate_limit_exceeded", 0),
    ]


@pytest.mark.parametrize(
    ("model", "usage", "cost"),
    [
        ("whisper-1", {"type": "duration", "seconds": 600}, 0.06),
        ("whisper-1", {"units": {"audio_seconds": 600}}, 0.06),
        ("tts-1", {"units": {"characters": 2000}}, 0.03),
        ("mistral-ocr-latest", {"units": {"pages": 10}}, 0.04),
        ("gpt-4o", chat_usage(units={"web_searches": 2, "images": 0}), 0.023),
        ("gpt-4o", chat_usage(units={"megapixels": 1.5}), None),
        ("gpt-4o", chat_usage(units={"web_searches": None}), None),
        ("gpt-4o", chat_usage(units=[{"type": "image"}]), None),
        ("whisper-1", {"seconds": 600, "units": {"audio_seconds": 10}}, None),
    ],
)
def test_units_are_priced_or_fail_closed(tmp_path, model, usage, cost):
    store = store_of(tmp_path, [{"model": model, "timestamp": TIME, "usage": usage}])
    assert values(store, "cost, unpriced_reason IS NULL") == [(approx(cost), cost is not None)]


def test_what_a_gateway_notes_beside_a_response(tmp_path):
    first = {"provider": "anthropic", "model": HAIKU, "status": 529, "latency_ms": 300}
    served = chat(
        measurement_version=2,
        deployment="eu-primary",
        exclusion_reasons=["context_too_small"],
        stream=True,
        total_ms=1200,
        ttft_ms=500,
        first_event_ms=350,
        max_output_tokens=2000,
        attempts=[
            first | {"usage": {"prompt_tokens": 1000, "completion_tokens": 0}},
            {"provider": "openai", "status": 200, "latency_ms": 800, "usage": chat_usage()},
        ],
    )
    access = {"event": "access", "timestamp": TIME}
    logs = opened(
        tmp_path,
        [
            access | {"request_id": "r0", "status": 401},
            served,
            access | {"request_id": "chatcmpl-1", "status": 200},
        ],
    )
    assert fates(logs.store) == (2, 0, 0, 1)
    kept = "deployment, exclusion_reasons, first_event_ms, measurement_version, provider"
    assert values(logs.store, kept)[1] == ("eu-primary", ["context_too_small"], 350, 2, "openai")
    assert values(logs.store, "cost, conservative_cost_usd") == [
        (0, None),
        (approx(0.003), approx(0.0225)),
    ]
    tried = values(logs.store, "attempts")[1]
    assert [(a["provider"], a["succeeded"], a["total_ms"], a["cost_usd"]) for a in tried] == [
        ("anthropic", False, 300, approx(0.001)),
        ("openai", True, 800, approx(0.003)),
    ]
    summary = logs.summary().to_dict()
    assert (summary["success_rate"], summary["unpriced_requests"]) == (0.5, 0)


def test_ids_that_are_not_unique_do_not_merge_requests(tmp_path):
    local = [chat("chatcmpl-7", created=EPOCH + n, system_fingerprint="fp_ollama") for n in (0, 9)]
    numbered = [[chat(1, created=0, usage=chat_usage(size))] for size in (900, 800, 800)]
    assert fates(store_of(tmp_path, local, *numbered)) == (4, 1, 0, 0)
