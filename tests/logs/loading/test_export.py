import csv
import json

import pyarrow.parquet as pq
import pytest

from cachemeter import InputError, load_logs
from cachemeter.logs.export import export_logs
from cachemeter.logs.loading import accounting
from cachemeter.logs.loading.bodies import has_bodies, request_body
from tests.logs.loading.rows import fates, gateway_row, json_lines, load, saved, values

TABLE = (
    "request_id,time,model,user,input_tokens,output_tokens,web_searches\n"
    "a,2026-03-01,prod,=1+1,1000,100,2\n"
    "b,2026-03-02,house,'-x,1000,100,0\n"
    "c,2026-03-03,prod,u,many,100,0\n"
)
SAME = "* EXCLUDE (row_id, file)"


@pytest.fixture
def store(tmp_path):
    paths = [saved(tmp_path, TABLE, "a.csv"), saved(tmp_path, json_lines(gateway_row()), "b.jsonl")]
    return load_logs(paths, aliases={"prod": "claude-sonnet-4-5"}).store


@pytest.mark.parametrize("name", ["out.parquet", "out.csv"])
def test_an_export_reopens_as_it_was_with_its_prices(tmp_path, store, name):
    export_logs(store, tmp_path / name)
    reopened = load_logs(tmp_path / name).store
    assert values(reopened, SAME) == values(store, SAME)
    assert values(reopened, "cost") == [pytest.approx(0.0245), None, 0.5]
    assert reopened.report.unpriced == store.report.unpriced


@pytest.mark.parametrize("name", ["out.parquet", "out.csv"])
def test_an_export_takes_filters(tmp_path, cli, name):
    path, target = saved(tmp_path, TABLE, "a.csv"), tmp_path / name
    assert "Wrote 1 row" in cli("logs", "export", path, "-o", target, "--start=2026-03-02").out
    reopened = load_logs(target).store
    assert values(reopened, "request_id") == ["b"]
    assert [(entry.name, entry.tokens) for entry in reopened.report.unpriced] == [("house", 1100)]
    logs = load_logs(path)
    with pytest.raises(InputError, match="nothing to export"):
        logs.export(target, model="prod", start="2026-03-02")
    assert logs.export(target, model="prod") == 1
    assert values(load_logs(target).store, "request_id") == ["a"]
    assert logs.summary().total_requests == 2


def test_a_reopened_export_says_what_it_left_out(tmp_path, store):
    export_logs(store, tmp_path / "out.parquet")
    assert "1 rejected row" in load_logs(tmp_path / "out.parquet").store.report.notes[-1]


def test_an_export_merges_with_an_overlapping_log(tmp_path, store):
    export_logs(store, tmp_path / "out.parquet")
    later = saved(tmp_path, json_lines(gateway_row(1), gateway_row(2)))
    merged = load_logs([tmp_path / "out.parquet", later]).store
    assert fates(merged) == (4, 1, 0, 0)
    assert values(merged, "cost") == [pytest.approx(0.0245), None, 0.5, 0.5]


def test_a_new_alias_prices_its_own_rows_and_leaves_the_rest(tmp_path, store):
    export_logs(store, tmp_path / "out.parquet")
    reopened = load_logs(tmp_path / "out.parquet", aliases={"house": "gpt-4o-mini"}).store
    assert values(reopened, "cost")[0] == pytest.approx(0.0245)
    assert values(reopened, "cost")[1] == pytest.approx(0.00021)


def test_rows_that_were_not_duplicates_stay_so(tmp_path):
    paths = [saved(tmp_path, f"id,tokens\n1,{n}\n", f"{n}.csv") for n in (5, 6)]
    export_logs(load_logs(paths).store, tmp_path / "out.csv")
    assert fates(load_logs(tmp_path / "out.csv").store) == (2, 0, 0, 0)


def test_csv_text_cannot_run_as_a_formula(tmp_path, store):
    export_logs(store, tmp_path / "out.csv")
    rows = csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines())
    assert "'=1+1" in [row["user_id"] for row in rows]


def test_a_later_version_is_refused(tmp_path, store):
    path = tmp_path / "out.parquet"
    export_logs(store, path)
    later = pq.read_table(path).replace_schema_metadata({"cachemeter": '{"version": 2}'})
    pq.write_table(later, path)
    with pytest.raises(InputError, match="Upgrade Cachemeter"):
        load_logs(path)


def test_an_export_never_replaces_a_log(tmp_path, cli):
    path = saved(tmp_path, TABLE, "a.csv")
    assert "is one of the logs" in cli("logs", "export", path, "-o", path).err
    assert path.read_text() == TABLE


def test_prompts_are_fetched_on_demand_and_never_loaded(tmp_path):
    def said(text):
        return [{"role": "user", "content": f"MARKER {text}"}]

    rows = [
        gateway_row(1, request={"messages": said("one")}),
        gateway_row(2, timestamp="never"),
        gateway_row(req_id=None, messages=said("three")),
        gateway_row(4),
    ]
    store = load(tmp_path, "\n" + json_lines(*rows))
    assert "MARKER" not in str(values(store, "*"))
    assert has_bodies(store)
    assert [json.loads(request_body(store, row) or "null") for row in values(store, "row_id")] == [
        {"messages": said("one")},
        {"messages": said("three")},
        None,
    ]
    assert not has_bodies(load(tmp_path, json_lines(gateway_row())))


def test_a_tables_prompt_column_is_its_body(tmp_path):
    store = load(tmp_path, 'tokens,prompt\n1,first\n2,"second,\nin full"\n')
    assert [request_body(store, row) for row in values(store, "row_id")] == [
        "first",
        "second,\nin full",
    ]


def test_a_new_file_among_the_paths_is_the_output(tmp_path, cli):
    path, target = saved(tmp_path, TABLE, "a.csv"), tmp_path / "out.parquet"
    assert cli("logs", "export", path, target).code == 0
    assert values(load_logs(target).store, "request_id") == ["a", "b"]
    assert "--output" in cli("logs", "export", path, target).err


def test_a_large_load_is_the_same_once_its_spent_columns_are_freed(tmp_path, store, monkeypatch):
    monkeypatch.setattr(accounting, "_MANY_ROWS", 0)
    again = load_logs(store.found, aliases={"prod": "claude-sonnet-4-5"}).store
    assert values(again, "*") == values(store, "*")
