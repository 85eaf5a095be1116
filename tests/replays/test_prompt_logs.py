import json

import pandas as pd
import pytest
import toktok
from hypothesis import given, settings
from hypothesis import strategies as st

from cachemeter import replay
from cachemeter.prompts.bodies import lay_out
from cachemeter.prompts.tokens import TokenCounter, counter_for
from cachemeter.replays.reading.prompt_rows import usage_in
from cachemeter.replays.reading.usage import token_counts
from cachemeter.replays.text.pieces import Pieces, PieceSymbols
from tests.replays import simulator
from tests.replays.rows import WORDS, block_row, chat_row, hits, in_memory, words

SYSTEM = words(100)
QUESTIONS = (" apple river", " stone")


def test_the_words_used_here_are_one_token_each():
    assert toktok.batch_count([f" {word}" for word in WORDS], "o200k_base") == [1] * len(WORDS)
    assert toktok.batch_count([words(3000)], "o200k_base") == [3000]


@settings(max_examples=100)
@given(
    st.lists(
        st.tuples(st.integers(0, 8), st.lists(st.sampled_from(WORDS[:2]), min_size=1, max_size=9)),
        min_size=1,
        max_size=15,
    ),
    st.sampled_from([1, 2, 3]),
)
def test_prompts_equal_a_plain_simulator_of_whole_blocks(requests, size):
    rows = [{"timestamp": t, "prompt": "".join(f" {w}" for w in text)} for t, text in requests]
    blocks = [
        block_row(
            1000 * t,
            [tuple(text[n : n + size]) for n in range(0, len(text) - size + 1, size)],
            len(text),
        )
        for t, text in requests
    ]
    result = replay(in_memory(rows), ttl=range(9), capacity=range(30), block_size=size)
    assert hits(result.by_ttl) == [
        simulator.hit_tokens(blocks, size, ttl_ms=1000 * ttl) for ttl in range(9)
    ]
    assert hits(result.by_capacity) == [
        simulator.hit_tokens(blocks, size, capacity_tokens=tokens) for tokens in range(30)
    ]


@settings(max_examples=100)
@given(
    st.lists(
        st.lists(st.lists(st.sampled_from(WORDS[:2]), max_size=3), min_size=1, max_size=4),
        min_size=1,
        max_size=10,
    )
)
def test_messages_reuse_their_longest_common_start(conversations):
    rows = [chat_row(0, *("".join(f" {w}" for w in turn) for turn in c)) for c in conversations]
    flat = [[symbol for turn in c for symbol in (*turn, "|")] for c in conversations]
    seen, expected = set(), 0
    for symbols in flat:
        starts = [tuple(symbols[: n + 1]) for n in range(len(symbols))]
        expected += sum(start in seen and start[-1] != "|" for start in starts)
        seen.update(starts)
    assert replay(in_memory(rows)).reusable_tokens == expected


@settings(max_examples=150)
@given(
    st.lists(
        st.sampled_from([*"\n\n\n\r /.}'s1é#\t\x1c\x85", "word", "\u0301", "\xa0"]), max_size=40
    ),
    st.sampled_from(["gpt-4o", "gpt-4", "qwen3.5"]),
)
def test_tokenising_line_by_line_changes_no_token(characters, model):
    text, counter, pieces = SYSTEM + "".join(characters), counter_for(model), Pieces()
    [piece] = pieces.outline(lay_out(text)).pieces
    assert PieceSymbols(pieces, counter)[piece][1:-1].tolist() == counter.encode(text)


def test_repeated_content_is_tokenised_once():
    encoded = []
    counter = TokenCounter("spy", True, lambda text: encoded.append(text) or [1], list)
    pieces = Pieces()
    symbols = PieceSymbols(pieces, counter)
    for time in ("09:00", "09:01", "09:01"):
        symbols[pieces.outline(lay_out(f"Time: {time}\nA{SYSTEM}\nB{SYSTEM}")).pieces[0]]
    assert sorted(encoded) == [f"A{SYSTEM}\n", f"B{SYSTEM}", "Time: 09:00\n", "Time: 09:01\n"]


def chat(question):
    return [{"role": "system", "content": SYSTEM}, {"role": "user", "content": question}]


SHAPES = {
    "prompt": lambda q: {"prompt": SYSTEM + q},
    "system and prompt": lambda q: {"system": SYSTEM, "prompt": q},
    "messages": lambda q: {"messages": chat(q)},
    "messages as text": lambda q: {"messages": json.dumps(chat(q))},
    "wrapped": lambda q: {"request": {"messages": chat(q)}},
    "wrapped as text": lambda q: {"request_body": json.dumps({"messages": chat(q)})},
    "proxied": lambda q: {"messages": {}, "proxy_server_request": {"body": {"messages": chat(q)}}},
    "anthropic": lambda q: {"params": {"system": SYSTEM, "messages": chat(q)[1:]}},
    "responses": lambda q: {"body": {"instructions": SYSTEM, "input": q}},
    "traced": lambda q: {"type": "GENERATION", "traceId": "t", "input": chat(q)},
    "gemini": lambda q: {
        "systemInstruction": {"parts": [{"text": SYSTEM}]},
        "contents": [{"role": "user", "parts": [{"text": q}]}],
    },
    "bedrock": lambda q: {
        "input": {
            "inputBodyJson": {
                "system": [{"text": SYSTEM}],
                "messages": [{"role": "user", "content": [{"text": q}]}],
            }
        }
    },
}


@pytest.mark.parametrize("shape", SHAPES)
def test_a_request_is_found_wherever_a_log_keeps_it(write, shape):
    rows = [
        {"created_at": f"2026-10-01T00:0{n}:00Z", **SHAPES[shape](q)}
        for n, q in enumerate(QUESTIONS)
    ]
    result = replay(write(rows), ttl=[59, 60])
    assert (result.input_tokens, hits(result.by_ttl)) == (203, [0, 100])


def test_a_spreadsheet_of_prompts_is_read(tmp_path):
    prompts = [f"{SYSTEM}\n\n{question}" for question in QUESTIONS]
    table = pd.DataFrame(
        {"Date": "2026-10-01", "Time": ["09:00:00", "09:02:00"], "Prompt": prompts}
    )
    table.to_csv(tmp_path / "log.csv", index=False, sep=";", encoding="cp1252")
    table.to_excel(tmp_path / "log.xlsx", index=False, engine="xlsxwriter")
    for name in ("log.csv", "log.xlsx"):
        assert hits(replay(tmp_path / name, ttl=["1m", "2m"]).by_ttl) == [0, 101]


@pytest.mark.parametrize("days", [("12/10/2026", "13/10/2026"), ("10/12/2026", "10/13/2026")])
def test_a_spreadsheets_dates_and_grouped_counts_are_read(tmp_path, days):
    rows = f"{days[0]} 23:59;{SYSTEM};1.200\n{days[1]} 0:01;{SYSTEM};1 200"
    (path := tmp_path / "log.csv").write_text(f"timestamp;prompt;prompt_tokens\n{rows}")
    result = replay(path, model="gpt-4o")
    assert (result.span_seconds, result.is_approximate) == (120, True)
    assert "hold only 8.3% of the tokens" in result.notes[0]


def test_a_field_named_in_milliseconds_is_read_so(write):
    rows = [{"timestamp_ms": ms, "prompt": SYSTEM} for ms in (0, 2000)]
    assert hits(replay(write(rows), ttl=[1, 2]).by_ttl) == [0, 100]


@pytest.mark.parametrize(
    "logged",
    [
        {"usage": {"prompt_tokens": 100, "prompt_tokens_details": {"cached_tokens": 60}}},
        {
            "response": {
                "usage": {"input_tokens": 100, "input_tokens_details": {"cached_tokens": 60}}
            }
        },
        {
            "usage": {
                "input_tokens": 30,
                "cache_read_input_tokens": 60,
                "cache_creation_input_tokens": 10,
            }
        },
        {"usage": {"inputTokens": 40, "cacheReadInputTokens": 60}},
        {"response": {"usageMetadata": {"promptTokenCount": 100, "cachedContentTokenCount": 60}}},
        {
            "usageMetadata": {
                "promptTokenCount": 70,
                "toolUsePromptTokenCount": 30,
                "cachedContentTokenCount": 60,
            }
        },
        {"prompt_tokens": 100, "cached_tokens": 60},
        {"inputUsage": 100, "cached_tokens": 60},
        {"input_tokens": 40, "cache_read_tokens": 60},
    ],
)
def test_observed_reads_are_a_share_of_all_input(write, logged):
    [observed] = replay(write([{"timestamp": 0, "prompt": SYSTEM, **logged}])).money.observed
    assert (observed.input_tokens, observed.hit_rate) == (100, 0.6)


def test_real_usage_objects_are_read_as_published(public_samples):
    responses, answers = (
        map(json.loads, (public_samples / name).read_text().splitlines())
        for name in ("provider-usage.jsonl", "provider-usage.expected.jsonl")
    )
    names = ("input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens")
    counts = token_counts([usage_in({"response": r}) for r in responses], [None] * 505)
    assert counts.clip(min=0).T.tolist() == [[answer[name] for name in names] for answer in answers]


@pytest.mark.parametrize(
    ("model", "usage", "expected"),
    [
        ("grok-4", {"prompt_tokens": 9, "completion_tokens": 2, "reasoning_tokens": 5}, [9, 7]),
        ("gemini-2.5-pro", {"prompt_token_count": 9, "thoughts_token_count": 5}, [9, 5]),
        ("gemini-2.5-pro", {"total_input_tokens": 9, "total_output_tokens": 5}, [9, 5]),
        (None, {"promptTokens": 9, "completionTokens": 5, "note": "\ud800"}, [9, 5]),
    ],
)
def test_usage_is_read_as_the_loader_reads_it(model, usage, expected):
    assert token_counts([usage_in({"usage": usage})], [model])[[0, 3], 0].tolist() == expected


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ({"output_tokens": 5}, [-1, -1, -1, 5]),
        ({"usage": {"input_tokens": 9, "output_tokens": 5}}, [9, -1, -1, 5]),
        ({"usage": {"prompt_tokens": 9, "completion_tokens": 0}}, [9, -1, -1, 0]),
    ],
)
def test_plain_counts_are_the_same_with_or_without_the_providers_rules(row, expected):
    plain, other = usage_in(row), usage_in({"usage": {"promptTokenCount": 1}})
    assert (plain.is_plain, other.is_plain) == (True, False)
    assert token_counts([plain], ["grok-4"])[:, 0].tolist() == expected
    assert token_counts([plain, other], ["grok-4", None])[:, 0].tolist() == expected


def test_the_model_and_time_can_come_from_the_request_and_response(write):
    rows = [
        {"request": {"model": model, "prompt": SYSTEM}, "response": {"created": 1_790_000_000 + n}}
        for n, model in enumerate(["gpt-4o", "gpt-4.1", "gpt-4o"])
    ]
    assert hits(replay(write(rows), ttl=[1, 2]).by_ttl) == [0, 100]


def test_a_changed_parameter_loses_only_the_part_that_it_keys(write):
    body = {"model": "claude-sonnet-4-5", "system": SYSTEM, "messages": chat(words(50))[1:]}
    rows = [body | {"tool_choice": {"type": choice}} for choice in ("auto", "any")]
    assert replay(write(rows)).reusable_tokens == 100


def test_media_is_compared_but_not_counted(write):
    def row(url):
        return chat_row(0, SYSTEM, [{"type": "image_url", "image_url": {"url": url}}, words(50)])

    result = replay(write([row("a"), row("b"), row("a")]))
    assert (result.input_tokens, result.reusable_tokens) == (450, 250)
    assert "count for no tokens" in str(result.notes)


def test_rows_that_are_not_replayed_are_all_accounted_for(write):
    good = chat_row(0, SYSTEM + "\ud800<|endoftext|>", "Hi", id="a")
    rows = [good, good, good | {"id": "b"}, chat_row(1, SYSTEM, "Hi", status=429)]
    rows += [{"timestamp": 2}, {"timestamp": 2, "messages": [3]}, {"prompt": "untimed"}, "{"]
    result = replay(write(rows)).to_dict()
    assert (result["requests"], result["left_out_rows"], result["rejected_rows"]) == (2, 2, 4)
    assert sorted(row["line"] for row in result["rejections"]) == [5, 6, 7, 8]
