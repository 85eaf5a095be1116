import re
import sys

import pytest

from cachemeter import InputError
from cachemeter.common.files import APP_DIR
from cachemeter.logs.table import COLUMNS
from cachemeter.logs.user_sql.examples import EXAMPLES
from cachemeter.logs.user_sql.query import run_sql
from cachemeter.logs.user_sql.shapes import Limits
from tests.logs.tables import logs_of, row


@pytest.fixture(scope="module")
def logs():
    return logs_of(
        row(model="a", input_tokens=10, metadata={"team": "x"}),
        row(model="a", input_tokens=30),
        row(model="b", input_tokens=None),
    )


def test_a_query_sees_the_selected_rows_as_often_as_it_reads_them(logs):
    query = """
        SELECT input_tokens, metadata ->> 'team' AS team, (SELECT count('é;') FROM requests) AS n
        FROM requests WHERE input_tokens < (SELECT avg(input_tokens) FROM requests); -- the small
    """
    assert logs.sql(query, model="a").values.tolist() == [[10, "x", 2]]


def test_every_column_is_there_and_unknown_stays_null(logs):
    table = logs.sql("FROM requests ORDER BY row_id DESC")
    assert list(table.columns) == list(COLUMNS)
    assert table["input_tokens"].isna().tolist() == [True, False, False]
    assert str(table["input_tokens"].dtype) == "Int64"


def test_any_value_becomes_json(logs):
    query = "SELECT 1 / 0 AS a, 1.5 AS a, {'k': [1]} AS s, TIMESTAMPTZ '2026-01-02 05:00+05' AS t"
    assert run_sql(logs.select(), query).to_dict()["rows"] == [
        {"a": None, "a_2": 1.5, "s": {"k": [1]}, "t": "2026-01-02T00:00:00"}
    ]


def test_the_examples_run(logs):
    counts = ", ".join(f"(SELECT count(*) FROM ({query}))" for query in EXAMPLES.values())
    assert logs.sql(f"SELECT {counts}").values.tolist() == [[2, 3, 0, 1, 0]]


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("DROP TABLE requests", "Only a SELECT"),
        ("WITH d AS (DELETE FROM requests RETURNING *) SELECT * FROM d", "Only a SELECT"),
        ("SET enable_external_access = true", "Only a SELECT"),
        ("COPY requests TO '{folder}/out.csv'", "Only a SELECT"),
        ("SELECT 1; DELETE FROM requests", "one statement"),
        ("FROM '{folder}/secret.csv'", "no file"),
        ("SELECT (FROM read_text('{folder}/secret.csv') SELECT content)", "no file"),
        ("FROM enable_logging(storage = 'file', storage_path = '{folder}/log')", "no file"),
        ("-- nothing", "empty"),
        ("SELECT 1,\n2 FORM requests", "line 2"),
        ("SELECT modle FROM requests", '"modle" not found.*"model"'),
        ("SELECT model::INTEGER FROM requests", "Could not convert"),
        ("SELECT '\ud800'", "not valid text"),
        pytest.param("SELECT 1" + " " * 100_000, "100,000 characters", id="long"),
    ],
)
def test_a_refused_query_says_why_and_changes_nothing(logs, tmp_path, query, message):
    (tmp_path / "secret.csv").write_text("a\nhidden\n")
    with pytest.raises(InputError, match=message):
        logs.sql(query.format(folder=tmp_path))
    assert logs.summary().total_requests == 3
    assert [path.name for path in tmp_path.iterdir()] == ["secret.csv"]


def test_the_time_limit_holds_within_one_function_call(logs):
    with pytest.raises(InputError, match="stopped at the limit of 1 second"):
        logs.sql("SELECT sleep_ms(600000)", max_seconds=1)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux caps a process's memory")
@pytest.mark.parametrize(
    "query", ["SELECT length(repeat('x', 1500000000))", "SELECT list(range) FROM range(1000000000)"]
)
def test_the_memory_limit_holds(logs, query):
    with pytest.raises(InputError, match="limit of 64 MiB"):
        logs.sql(query, max_memory_mib=64)


def test_a_result_is_never_cut_in_silence(logs):
    cut = run_sql(logs.select(), "FROM range(10) ORDER BY 1 DESC", Limits(rows=2))
    assert (cut.rows, cut.truncated) == ([(9,), (8,)], True)
    assert len(logs.sql("FROM range(10)", max_rows=10)) == 10
    with pytest.raises(InputError, match="over 9 rows"):
        logs.sql("FROM range(10)", max_rows=9)
    with pytest.raises(InputError, match="max_seconds"):
        logs.sql("SELECT 1", max_seconds=float("nan"))


def test_the_manual_lists_the_tables_columns():
    manual = (APP_DIR / "docs" / "sql.md").read_text(encoding="utf-8")
    listed = re.findall(r"^\| `(\w+)` \| `(.+?)` \| (.+) \|$", manual, re.MULTILINE)
    assert listed == [(name, *column) for name, column in COLUMNS.items()]
