import json

import pytest

from tests.logs.formats.records import EPOCH, chat, chat_usage, claude_usage, message, store_of
from tests.logs.formats.test_responses import RESPONSES_USAGE
from tests.logs.loading.rows import values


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


def test_streams_among_whole_responses_count_once_or_are_refused(tmp_path):
    store = store_of(tmp_path, [chat("whole"), *chunks("c1", chat_usage()), *claude_events("m")])
    assert values(store, "request_id, input_tokens") == [("whole", 1000), ("c1", 1000)]
    assert [rejection.line for rejection in store.report.rejections] == [5, 7]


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
