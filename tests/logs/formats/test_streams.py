import json

import pytest

from tests.logs.formats.records import EPOCH, chat, chat_usage, claude_usage, message, store_of
from tests.logs.formats.test_responses import RESPONSES_USAGE
from tests.logs.loading.rows import fates, gateway_row, values


def chunks(name, usage):
    common = {"id": name, "object": "chat.completion.chunk", "created": EPOCH, "model": "gpt-4o"}
    return [
        {**common, "choices": [{"delta": {"content": "Hi"}, "finish_reason": None}], "usage": None},
        {**common, "choices": [{"delta": {}, "finish_reason": "stop"}], "usage": None},
        {**common, "choices": [], "usage": usage},
    ]


def claude_events(name):
    start = message(claude_usage(100, read=900, output=1), name) | {"stop_reason": None}
    later = {"output_tokens": 50, "input_tokens": None}
    return [
        {"type": "message_start", "message": start},
        {"type": "content_block_delta", "delta": {"type": "text_delta", "text": "Hi"}},
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": later},
        {"type": "message_stop"},
    ]


@pytest.mark.parametrize("as_sent", [True, False])
def test_each_saved_stream_is_one_request(tmp_path, as_sent):
    done = {"id": "resp_1", "model": "gpt-5", "status": "completed", "usage": RESPONSES_USAGE}
    events = [
        *chunks("c1", chat_usage()),
        chat("whole"),
        *claude_events("msg_1"),
        *chunks("c2", None),
        {"type": "response.created", "response": done | {"status": "in_progress", "usage": None}},
        {"type": "response.output_text.delta", "delta": "Hi"},
        {"type": "response.completed", "response": done},
        *claude_events("msg_2")[:2],
    ]
    sent = "".join(f"event: e\ndata: {json.dumps(e)}\n\n" for e in events) + "data: [DONE]\n"
    store = store_of(tmp_path, sent if as_sent else events)
    rows = values(store, "request_id, input_tokens, output_tokens, termination_reason, succeeded")
    assert sorted(rows) == [
        ("c1", 1000, 100, "stop", True),
        ("c2", None, None, "provider_response_error", False),
        ("msg_1", 1000, 50, "end_turn", True),
        ("msg_2", 1000, 1, "stream_cut_short", False),
        ("resp_1", 1000, 100, None, True),
        ("whole", 1000, 100, "stop", True),
    ]


@pytest.mark.parametrize("first", [chat("whole"), chat_usage(), gateway_row()])
def test_a_stream_counts_once_whatever_comes_before_it(tmp_path, first):
    store = store_of(tmp_path, [first, *chunks("c1", chat_usage()), *claude_events("m")])
    rows = values(store, "request_id, input_tokens, output_tokens")
    assert rows[1:] == [("c1", 1000, 100), ("m", 1000, 50)]
    assert fates(store) == (3, 0, 0, 5)


def part(prompt, output, finish=None):
    """A chunk of a Gemini stream, with no id."""
    counts = {"promptTokenCount": prompt, "candidatesTokenCount": output}
    candidate = {"content": {"parts": [{"text": "Hi"}]}, "finishReason": finish}
    return {"candidates": [candidate], "usageMetadata": counts, "modelVersion": "gemini-2.5-flash"}


@pytest.mark.parametrize("before", [[], [chat(usage=chat_usage(1, 0, 1))]])
@pytest.mark.parametrize(
    ("parts", "requests"),
    [
        ([(9, 2), (9, 5), (9, 7, "STOP")] * 2, [(9, 7), (9, 7)]),
        ([(9, 7, "STOP"), (9, 7, "STOP"), (9, 7), (9, 7, "STOP")], [(9, 7)] * 3),
        ([(11, None), (11, None), (10, 7, "STOP")], [(10, 7)]),
        ([(9, 2), (50, 3), (9, 7, "STOP"), (50, 8, "STOP")], [(9, 7), (50, 8)]),
        ([(9, 2), (9, 5), (50, 30, "STOP")], [(9, 5), (50, 30)]),
        ([(9, 2), (9, 5), (9, 1), (9, 8, "STOP")], [(9, 5), (9, 8)]),
        ([(9, 5), (9, 5)], [(9, 5), (9, 5)]),
    ],
    ids=["twice", "after whole", "recounted", "interleaved", "cut", "retried", "no chunks"],
)
def test_gemini_chunks_with_no_id(tmp_path, before, parts, requests):
    store = store_of(tmp_path, [*before, *(part(*counts) for counts in parts)])
    assert values(store, "input_tokens, output_tokens") == [(1, 1)] * len(before) + requests


def test_gemini_chunks_and_converse_events(tmp_path):
    gemini = [
        {"responseId": "r", "usageMetadata": {"promptTokenCount": 9, "candidatesTokenCount": n}}
        for n in (2, 7)
    ]
    converse = [
        {"messageStart": {"role": "assistant"}},
        {"contentBlockDelta": {"delta": {"text": "Hi"}}},
        {"metadata": {"usage": {"inputTokens": 5, "outputTokens": 3}}},
    ]
    store = store_of(tmp_path, gemini, converse)
    assert sorted(values(store, "input_tokens, output_tokens")) == [(5, 3), (9, 7)]
