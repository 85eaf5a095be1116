import json
from datetime import datetime

import pandas as pd
import pytest

from cachemeter import InputError, load_logs
from cachemeter.logs.loading import staging
from tests.logs.loading.rows import fates, gateway_row, json_lines, load, saved, values

CLASSES = "input_tokens, uncached_tokens, cache_read_tokens, cache_write_tokens"


def cached(number, read, written, total=1040, **changes):
    counts = {"cache_read_input_tokens": read, "cache_creation_input_tokens": written}
    return gateway_row(number, metrics={**counts, "total_tokens": total}, **changes)


def page(numbers, total):
    return {"total": total, "limit": 50, "requests": [gateway_row(n) for n in numbers]}


def test_a_row_keeps_its_fields_and_both_costs(tmp_path):
    store = load(tmp_path, json_lines(gateway_row()))
    assert values(store, "timestamp, key_name, user_id, ttft_ms, cost, currency, cost_source") == [
        (
            datetime(2026, 8, 24, 12, 34, 56, 789000),
            "checkout",
            "emp-1",
            110,
            0.5,
            "PKR",
            "reported",
        )
    ]
    # 1,000 × $2.50 + 40 × $10 a million
    assert values(store, "catalogue_cost_usd") == [pytest.approx(0.0029)]


def test_nulls_keep_their_meaning(tmp_path):
    old = gateway_row(3, metrics={"prompt_tokens": None}, upstream=None, key=None)
    deleted = cached(2, 0, 0, key={"id": "k2", "name": None})
    store = load(tmp_path, json_lines(gateway_row(1), deleted, old))
    assert values(store, "key_id, key_name, cache_read_tokens, input_tokens, total_tokens") == [
        ("k1", "checkout", None, 1000, 1040),
        ("k2", None, 0, 1000, 1040),
        (None, None, None, None, 1040),
    ]
    assert values(store, "catalogue_cost_usd")[2] is None


def test_an_offset_is_applied(tmp_path):
    store = load(tmp_path, json_lines(gateway_row(timestamp="2026-08-24T02:00:00+05:00")))
    assert values(store, "timestamp") == [datetime(2026, 8, 23, 21)]


@pytest.mark.parametrize("indent", [None, 2])
def test_overlapping_pages_count_once_and_a_shortfall_is_noted(tmp_path, indent):
    saved(tmp_path, json.dumps(page([1, 2, 3], 9), indent=indent), "a.json")
    saved(tmp_path, json.dumps(page([3, 4], 9), indent=indent), "b.json")
    store = load_logs(tmp_path).store
    assert fates(store) == (4, 1, 0, 0)
    assert "hold 4 requests of the 9" in store.report.notes[0]


@pytest.mark.parametrize(
    "text",
    [
        json_lines(page([1], 2), page([2], 2)),
        json_lines(page([1], 2), gateway_row(2)),
        json.dumps([page([1], 2), page([2], 2)], indent=1),
        json.dumps(page([1], 2), indent=1) + json.dumps(page([2], 2), indent=1),
        json.dumps([gateway_row(1), gateway_row(2)]),
        "[\n" + json.dumps(gateway_row(1)) + ",\n" + json.dumps(gateway_row(2)) + "\n]",
        json.dumps(gateway_row(1), indent=1) + "\n" + json.dumps(gateway_row(2), indent=1),
        json.dumps({"rows": [gateway_row(1), gateway_row(2)]}),
    ],
    ids=range(8),
)
def test_every_way_of_saving_two_rows(tmp_path, text):
    store = load(tmp_path, text)
    assert values(store, "request_id, format") == [("k2i-1", "gateway"), ("k2i-2", "gateway")]
    assert store.report.notes == []


def test_an_empty_page_is_an_empty_log(tmp_path):
    assert fates(load(tmp_path, json.dumps(page([], 0)))) == (0, 0, 0, 0)


def test_the_copy_with_a_first_token_time_wins(tmp_path):
    store = load(tmp_path, json_lines(gateway_row(metrics={"ttft_ms": None}), gateway_row()))
    assert values(store, "ttft_ms") == [110]


def test_identical_rows_without_an_id_all_count(tmp_path):
    assert fates(load(tmp_path, json_lines(*[gateway_row(req_id=None)] * 3))) == (3, 0, 0, 0)


def test_each_route_shows_whether_its_prompt_tokens_include_the_cache(tmp_path):
    rows = [
        cached(1, 600, 100),
        cached(2, 5000, 0, model="exceeds"),
        cached(3, 200, 0, model="exceeds"),
        cached(4, 200, 50, total=1290, model="adds up"),
    ]
    store = load(tmp_path, json_lines(*rows))
    assert values(store, CLASSES) == [
        (1000, 300, 600, 100),
        (6000, 1000, 5000, 0),
        (1200, 1000, 200, 0),
        (1250, 1000, 200, 50),
    ]
    assert ["“adds up”" in note or "“exceeds”" in note for note in store.report.notes] == [1, 1, 0]


def test_success_follows_status_termination_and_usage(tmp_path):
    nothing = dict.fromkeys(["prompt_tokens", "tokens_generated", "total_tokens"])
    rows = [
        gateway_row(1),
        gateway_row(2, status_detail={"termination_reason": "client_disconnect"}),
        gateway_row(3, status=401, metrics=nothing, financials=None, status_detail=None),
        gateway_row(4, metrics=nothing, financials=None),
    ]
    store = load(tmp_path, json_lines(*rows))
    assert "1 request ended well but gave no usage (provider_response_error)." in store.report.notes
    assert values(store, "succeeded, termination_reason, cost") == [
        (True, "success", 0.5),
        (False, "client_disconnect", 0.5),
        (False, None, 0),
        (True, "success", None),
    ]


def test_bad_lines_are_named_and_lose_nothing_else(tmp_path):
    lines = json_lines(
        gateway_row(1),
        gateway_row(2, metrics={"prompt_tokens": "many"}),
        gateway_row(3, metrics={"tokens_generated": -4}),
        gateway_row(4, metrics={"prompt_tokens": 0.4}),
        gateway_row(5, timestamp="soon"),
        {"level": "info"},
        [1],
        gateway_row(6),
        gateway_row(7),
    )
    saved(tmp_path, json_lines(gateway_row(8))[:-9] + "\n" + json_lines(gateway_row(9)), "a.jsonl")
    saved(tmp_path, "\n" + lines[:-30], "b.jsonl")
    store = load_logs(tmp_path).store
    assert fates(store) == (3, 0, 8, 0)
    assert sorted((r.file[-7:], r.line, r.reason) for r in store.report.rejections) == [
        ("a.jsonl", 1, "It is not valid JSON, or is cut off."),
        ("b.jsonl", 3, "metrics.prompt_tokens is “many”, which is not a number."),
        ("b.jsonl", 4, "output_tokens is -4, which is not a count."),
        ("b.jsonl", 5, "prompt_tokens is 0.4, which is not a count."),
        ("b.jsonl", 6, "timestamp is “soon”, which is not a date or time."),
        ("b.jsonl", 7, "It is not a gateway request."),
        ("b.jsonl", 8, "It is not a JSON object."),
        ("b.jsonl", 10, "It is not valid JSON, or is cut off."),
    ]


def test_a_large_log_that_is_cut_off_loses_only_its_last_line(tmp_path, monkeypatch):
    monkeypatch.setattr(staging, "_LARGE_BATCH_BYTES", 0)
    store = load(tmp_path, "\n" + json_lines(*map(gateway_row, range(3)))[:-30])
    assert fates(store) == (2, 0, 1, 0)
    assert store.report.rejections[0].line == 4


def test_a_broken_document_names_its_line(tmp_path):
    text = json.dumps(page([1, 2], 2), indent=1).replace('"k2i-2"', "k2i-2")
    line = text[: text.index("k2i-2")].count("\n") + 1
    with pytest.raises(InputError, match=f"not valid JSON at line {line},"):
        load(tmp_path, text)


@pytest.mark.parametrize("container", ["csv", "xlsx", "parquet", "nested.parquet"])
def test_a_table_of_gateway_rows_equals_the_json(tmp_path, container):
    rows = [cached(1, 600, 100), gateway_row(2, key=None, stream=False)]
    table = pd.DataFrame(rows) if "nested" in container else pd.json_normalize(rows)
    path = tmp_path / f"log.{container}"
    write = {"csv": table.to_csv, "xlsx": table.to_excel}.get(container, table.to_parquet)
    write(path, index=False)
    everything = "* EXCLUDE (file)"
    expected = values(load(tmp_path, json_lines(*rows)), everything)
    assert values(load_logs(path).store, everything) == expected


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ([], {}),
        (["--by", "day"], {"by": "day"}),
        (["--by", "user"], {"by": "user"}),
        (["--key", "k1"], {"key_id": "k1"}),
        (["--project", "p1"], {"project_id": "p1"}),
        (["--where", "user=emp-1"], {"where": {"user": "emp-1"}}),
    ],
)
def test_a_summary_skips_details_only_where_they_cannot_matter(tmp_path, cli, flags, options):
    path = saved(tmp_path, json_lines(gateway_row(1), gateway_row(1), gateway_row(2, key=None)))
    printed = json.loads(cli("logs", "summary", path, "--json", *flags).out)
    assert printed == load_logs(path).summary(**options).to_dict()
    assert printed["total_requests"] == (1 if "key_id" in options else 2)


def test_many_files_each_keep_their_name(tmp_path):
    paths = [saved(tmp_path, json_lines(gateway_row(n)), f"{n}.jsonl") for n in range(10)]
    assert values(load_logs(paths).store, "file, user_id") == [(str(p), "emp-1") for p in paths]


@pytest.mark.parametrize("layout", ["lines", "array", "page", "many files"])
def test_a_bare_null_is_rejected_like_any_other_value_that_is_no_object(tmp_path, layout):
    usage = {"model": "gpt-4o", "input_tokens": 10, "output_tokens": 1}
    rows = [gateway_row(1), None, gateway_row(2)] if layout == "page" else [usage, None, usage]
    text = {"array": json.dumps(rows), "page": json.dumps({"total": 3, "requests": rows})}
    saved(tmp_path, text.get(layout) or json_lines(*rows), "log.json")
    others = 60 * (layout == "many files")
    for number in range(others):
        saved(tmp_path, json_lines(usage | {"input_tokens": 20 + number}), f"{number}.json")
    store = load_logs(tmp_path).store
    assert fates(store) == (2 + others, 0, 1, 0)
    assert [each.reason for each in store.report.rejections] == ["It is not a JSON object."]


def test_a_bare_null_in_a_transcript_is_rejected_too(tmp_path):
    message = {
        "id": "m",
        "model": "claude-sonnet-4-5",
        "usage": {"input_tokens": 5, "output_tokens": 1},
    }
    turn = {"type": "assistant", "sessionId": "s", "uuid": "u", "message": message}
    store = load(tmp_path, json_lines(turn, None, {"type": "user", "sessionId": "s"}))
    assert fates(store) == (1, 0, 1, 1)
