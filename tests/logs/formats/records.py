"""Records in each format's own shape. The rates that the tests use, in dollars per million:

claude-sonnet-4-5  3 in, 15 out, 0.30 read, 3.75 and 6 write; over 200k: 6, 22.50, 0.60, 7.50, 12
claude-haiku-4-5   1 in, 5 out, 0.10 read
gpt-4o             2.50 in, 10 out, 1.25 read
gpt-5              1.25 in, 10 out, 0.125 read
gemini-2.5-flash   0.30 in, 2.50 out, 0.03 read; audio 1 in, 0.10 read
"""

import json

from cachemeter import load_logs
from tests.logs.loading.rows import json_lines, saved

SONNET, HAIKU = "claude-sonnet-4-5-20250929", "claude-haiku-4-5-20251001"
TIME, EPOCH = "2026-09-01T10:00:00.000Z", 1788256800
MIDNIGHT, DAY = 1788220800, 86_400
CLASSES = (
    "uncached_tokens, cache_read_tokens, cache_write_tokens, cache_write_long_tokens, output_tokens"
)


def opened(folder, *files, **options):
    """Each file is text, a list of records (JSON Lines) or one pretty-printed document."""
    for number, file in enumerate(files):
        text = json.dumps(file, indent=2) if isinstance(file, dict) else file
        saved(folder, json_lines(*text) if isinstance(text, list) else text, f"{number}.json")
    return load_logs(folder, **options)


def store_of(folder, *files, **options):
    return opened(folder, *files, **options).store


def claude_usage(uncached=100, read=0, short=0, long=0, output=10, **more):
    return {
        "input_tokens": uncached,
        "cache_read_input_tokens": read,
        "cache_creation_input_tokens": short + long,
        "cache_creation": {"ephemeral_5m_input_tokens": short, "ephemeral_1h_input_tokens": long},
        "output_tokens": output,
        **more,
    }


def chat_usage(prompt=1000, cached=400, completion=100, **more):
    return {
        "prompt_tokens": prompt,
        "completion_tokens": completion,
        "total_tokens": prompt + completion,
        "prompt_tokens_details": {"cached_tokens": cached},
        **more,
    }


def chat(name="chatcmpl-1", **changes):
    return {
        "id": name,
        "object": "chat.completion",
        "created": EPOCH,
        "model": "gpt-4o",
        "choices": [{"message": {"content": "Hello"}, "finish_reason": "stop"}],
        "usage": chat_usage(),
        **changes,
    }


def message(usage, name="msg_1", model=SONNET):
    return {
        "id": name,
        "type": "message",
        "model": model,
        "stop_reason": "end_turn",
        "usage": usage,
    }


def transcript_row(usage, name="msg_1", model=SONNET, **changes):
    return {
        "parentUuid": None,
        "sessionId": "session-1",
        "type": "assistant",
        "timestamp": TIME,
        "requestId": f"req_{name}",
        "message": message(usage, name, model),
        **changes,
    }


def codex_row(second, kind, **payload):
    stamp = f"2026-09-01T10:{int(second // 60):02}:{second % 60:06.3f}Z"
    return {"timestamp": stamp, "type": kind, "payload": payload}


def codex_start(second, session, **more):
    return [
        codex_row(second, "session_meta", id=session, model_provider="openai", **more),
        codex_row(second, "turn_context", model="gpt-5"),
    ]


def codex_usage(tokens):
    """Half of the input is cached, and the output is a tenth of it."""
    return {
        "input_tokens": tokens,
        "cached_input_tokens": tokens // 2,
        "output_tokens": tokens // 10,
        "reasoning_output_tokens": tokens // 20,
    }


def token_count(second, last, total):
    info = {"total_token_usage": codex_usage(total)}
    info |= {} if last is None else {"last_token_usage": codex_usage(last)}
    return codex_row(second, "event_msg", type="token_count", info=info)


def spend_log(name="chatcmpl-1", **changes):
    return {
        "request_id": name,
        "call_type": "acompletion",
        "api_key": "hash-1",
        "spend": 0.5,
        "prompt_tokens": 1000,
        "completion_tokens": 100,
        "startTime": TIME,
        "endTime": "2026-09-01T10:00:02.000Z",
        "completionStartTime": "2026-09-01T10:00:02.000Z",
        "model": "gpt-4o",
        "custom_llm_provider": "openai",
        "cache_hit": "None",
        "status": "success",
        "metadata": {"usage_object": chat_usage()},
        **changes,
    }


def generation(details, name="obs-1", **changes):
    return {
        "id": name,
        "traceId": "trace-1",
        "type": "GENERATION",
        "startTime": TIME,
        "endTime": "2026-09-01T10:00:01.707Z",
        "model": "gpt-4o",
        "level": "DEFAULT",
        "usageDetails": details,
        **changes,
    }


def openai_page(*days):
    """Each day, from 1 September, is a list of results."""
    data = [
        {
            "object": "bucket",
            "start_time": MIDNIGHT + number * DAY,
            "end_time": MIDNIGHT + (number + 1) * DAY,
            "results": results,
        }
        for number, results in enumerate(days)
    ]
    return {"object": "page", "data": data, "has_more": False, "next_page": None}


def openai_usage(tokens, model="gpt-4o", **more):
    return {
        "input_tokens": tokens,
        "output_tokens": 0,
        "num_model_requests": 1000,
        "model": model,
        "project_id": None,
        **more,
    }


def openai_cost(dollars, item="gpt-4o-2024-08-06, input"):
    return {"amount": {"value": dollars, "currency": "usd"}, "line_item": item}


def anthropic_page(*results):
    period = {"starting_at": "2026-09-01T00:00:00Z", "ending_at": "2026-09-02T00:00:00Z"}
    return {"data": [{**period, "results": list(results)}], "has_more": False}


CONSOLE_USAGE = (
    "usage_date_utc,model_version,api_key,workspace,usage_type,context_window,"
    "usage_input_tokens_no_cache,usage_input_tokens_cache_write_5m,"
    "usage_input_tokens_cache_write_1h,usage_input_tokens_cache_read,usage_output_tokens,"
    "web_search_count\n"
)
CONSOLE_COST = (
    "usage_date_utc,model,workspace,api_key,usage_type,context_window,token_type,cost_usd,"
    "cost_type\n"
)
