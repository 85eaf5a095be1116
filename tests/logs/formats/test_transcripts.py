from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from benchmarks.inputs.claude_code import write_transcripts
from cachemeter import load_logs
from tests.logs.formats.records import (
    TIME,
    claude_usage,
    codex_row,
    codex_start,
    codex_usage,
    message,
    store_of,
    token_count,
    transcript_row,
)
from tests.logs.loading.rows import fates, values


def test_only_a_models_responses_are_requests(tmp_path):
    result = {"usage": claude_usage(5000), "totalTokens": 5010}
    rows = [
        {"type": "summary", "summary": "A title", "leafUuid": "u0"},
        transcript_row(None, type="user", message={"content": "Hi"}, toolUseResult=result),
        transcript_row(claude_usage(), cwd="/home/dev/shop", version="2.1.0"),
        transcript_row(claude_usage(0, output=0), "u1", "<synthetic>", isApiErrorMessage=True),
    ]
    store = store_of(tmp_path, rows, [{"type": "ai-title", "sessionId": "s"}], {"agentType": "a"})
    assert fates(store) == (1, 0, 0, 5)
    assert store.report.notes == []
    assert values(store, "project_id, client, cost") == [
        ("/home/dev/shop", "claude-code/2.1.0", approx(0.00045))
    ]


def test_a_resumed_session_counts_its_copies_once(tmp_path):
    first = [transcript_row(claude_usage(), "m1")]
    resumed = [transcript_row(claude_usage(), name, sessionId="session-2") for name in ("m1", "m2")]
    assert values(store_of(tmp_path, first, resumed), "request_id, conversation_id") == [
        ("m1", "session-1"),
        ("m2", "session-2"),
    ]


def test_each_subagent_is_a_thread_and_its_echo_counts_once(tmp_path):
    def echo(name):
        data = {"agentId": "a1", "message": {"message": message(claude_usage(), name)}}
        return transcript_row(None, type="progress", message=None, data=data)

    main = [
        transcript_row(claude_usage(), "main"),
        transcript_row(claude_usage(), "old-style", isSidechain=True),
        echo("sub"),
        echo("only-echoed"),
    ]
    subagent = [
        transcript_row(claude_usage(), name, isSidechain=True, agentId="a1")
        for name in ("main", "sub")
    ]
    assert dict(values(store_of(tmp_path, subagent, main), "request_id, thread_id")) == {
        "main": None,
        "old-style": "sidechain-1",
        "sub": "a1",
        "only-echoed": "a1",
    }


def test_generated_transcripts_account_for_every_row(tmp_path):
    write_transcripts(tmp_path, rows=3000)
    store = load_logs(tmp_path).store
    assert sum(fates(store)) == 3000
    assert (store.report.rejected_rows, store.report.unpriced_rows) == (0, 0)


def test_codex_repeats_models_and_tiers(tmp_path):
    rows = [
        *codex_start(0, "a"),
        codex_row(1, "event_msg", type="token_count", info=None),
        token_count(5, 1000, 1000),
        codex_row(6, "turn_context", model="gpt-4o"),
        token_count(7, 1000, 1000),
        codex_row(8, "event_msg", thread_settings={"service_tier": "flex"}),
        token_count(9, 1000, 2000),
    ]
    store = store_of(tmp_path, rows, rows)
    assert sorted(values(store, "model, service_tier, uncached_tokens, output_tokens")) == [
        ("gpt-4o", "flex", 500, 100),
        ("gpt-5", "standard", 500, 100),
    ]


def test_codex_totals_alone_give_differences_and_may_restart(tmp_path):
    totals = [token_count(n, None, total) for n, total in enumerate((1000, 1000, 3000, 400), 1)]
    store = store_of(tmp_path, [*codex_start(0, "a"), *totals])
    assert sorted(values(store, "input_tokens")) == [400, 1000, 2000]


def test_a_replay_is_dropped_without_the_parents_file(tmp_path):
    fork = [
        *codex_start(60, "b", forked_from_id="a"),
        codex_row(60.001, "session_meta", id="a"),
        token_count(60.002, 1000, 1000),
        token_count(60.003, 2000, 3000),
        token_count(65, 2000, 3000),
        token_count(70, 400, 3400),
    ]
    assert values(store_of(tmp_path, fork), "input_tokens, conversation_id") == [(400, "b")]


def test_forks_that_happen_to_match_each_other_or_their_parent_all_count(tmp_path):
    parent = [*codex_start(0, "a"), token_count(5, 1000, 1000), token_count(99, 1000, 2000)]
    forks = [
        [*codex_start(60, name, forked_from_id="a"), token_count(70, 1000, 2000)] for name in "bc"
    ]
    assert sorted(values(store_of(tmp_path, parent, *forks), "conversation_id")) == list("aabc")


def test_a_usage_record_counts_only_where_no_event_repeats_it(tmp_path):
    records = [
        codex_row(4, "token_usage_record", response_id=f"resp_{n}", usage=codex_usage(n))
        for n in (1000, 7000)
    ]
    store = store_of(tmp_path, [*codex_start(0, "a"), *records, token_count(5, 1000, 1000)])
    assert sorted(values(store, "input_tokens")) == [1000, 7000]


@settings(max_examples=8)
@given(st.lists(st.tuples(st.integers(0, 5), st.integers(1, 999)), min_size=1), st.integers(1, 3))
def test_snapshots_in_any_order_and_files_give_each_messages_largest(
    tmp_path_factory, snapshots, files
):
    rows = [transcript_row(claude_usage(output=n), f"m{m}", timestamp=TIME) for m, n in snapshots]
    store = store_of(tmp_path_factory.mktemp("log"), *(rows[i::files] for i in range(files)))
    largest = {f"m{m}": n for m, n in sorted(snapshots)}
    assert dict(values(store, "request_id, output_tokens")) == largest
