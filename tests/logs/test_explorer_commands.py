import csv
import subprocess
import sys

import pytest

TABLE = """\
timestamp,model,user,input_tokens,cached_tokens,output_tokens,latency_ms,status,cost
2026-09-01T23:30:00Z,gpt-4o,=ann,2000,1500,100,400,200,1.5
2026-09-02T10:00:00Z,gpt-4o,bo,2000,0,100,800,200,2.5
2026-09-02T11:00:00Z,gpt-4o-mini,,1000,,50,100,500,0.25
"""


@pytest.fixture
def log(tmp_path):
    (tmp_path / "log.csv").write_text(TABLE)
    return tmp_path / "log.csv"


def test_the_summary_by_day_in_a_zone(cli, log):
    found = cli("logs", "summary", log, "--by", "day", "--zone", "America/Denver", "--json").json()
    assert (found["cost"], found["cache_hit_rate"]) == ({"USD": 4.25}, 0.375)
    assert (found["rejected_rows"], found["duplicate_rows"], found["unpriced_requests"]) == (
        0,
        0,
        0,
    )
    days = {group["group"]: group["input_tokens"] for group in found["groups"]}
    assert days == {"2026-09-01": 2000, "2026-09-02": 3000}
    assert found.keys() - found["groups"][0].keys() == {"time_range", "window", "by", "groups"}


def test_filters_combine_and_blank_is_omitted(cli, log):
    filters = ["--model", "", "--status", "2xx", "--where", "user=bo", "--where", "user=null"]
    assert cli("logs", "summary", log, *filters, "--json").json()["cost"] == {"USD": 2.5}


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("summary --by model", "$4.00"),
        ("overview", "3 requests cost $4.25, at a cache hit rate of 37.5%."),
        ("timeseries --metric cost --interval 1d", "$2.75"),
        ("breakdown --metric hit_rate --by user", "75%"),
        ("breakdown --by region", "This log does not record region."),
        ("requests --limit 2", "Rows 1 to 2 of 3."),
        ("latency --by all --min-observations 2", "800 ms"),
        ("latency", "too few"),
        ("reliability", "66.67% of 3 requests succeeded, and 1 failed."),
    ],
)
def test_each_view_as_text_and_as_json(cli, log, arguments, expected):
    assert expected in cli("logs", *arguments.split(), log).out
    assert cli("logs", *arguments.split(), log, "--json").json()
    assert cli("logs", *arguments.split(), log, "--status", "418").code == 0


@pytest.mark.parametrize(
    "arguments", ["workload", "requests --json --full", "report -o {}/report.html", "summary"]
)
def test_every_command_notes_the_unreadable_rows(cli, log, arguments):
    log.write_text(TABLE + "2026-09-02T12:00:00Z,gpt-4o,bo,many,0,100,800,200,2.5\n")
    result = cli("logs", *arguments.format(log.parent).split(), log)
    assert (result.code, result.err.count("1 row could not be read")) == (0, 1)


def test_a_table_is_written_with_text_kept_as_text(cli, log, tmp_path):
    assert cli("logs", "requests", log, "-o", tmp_path / "out.xlsx").code == 0
    cli("logs", "breakdown", log, "--by", "user", "-o", tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as file:
        rows = [(row["group"], row["value"]) for row in csv.DictReader(file)]
    assert rows == [("bo", "2.5"), ("'=ann", "1.5"), ("", "0.25")]


def test_the_log_itself_is_never_overwritten(cli, log):
    assert cli("logs", "summary", log, "-o", log).code == 2
    assert log.read_text() == TABLE


def test_the_workload_opens_as_an_estimate(cli, log):
    scenarios = cli("logs", "workload", log, "--model", "gpt-4o").out
    estimated = cli("estimate", "--scenarios", "-", stdin=scenarios)
    assert "37.5%" in estimated.out


@pytest.mark.parametrize(
    ("arguments", "blamed"),
    [
        ("summary --time-range soon", "--time-range"),
        ("summary --by colour", "--by"),
        ("summary --where user", "--where"),
        ("summary -o out.txt", "--output"),
        ("timeseries --interval 0s", "--interval"),
        ("requests --limit 0", "--limit"),
        ("requests --id nothing", "“nothing”"),
        ("latency --min-observations 0", "--min-observations"),
    ],
)
def test_bad_input_names_its_flag(cli, log, arguments, blamed):
    finished = cli("logs", *arguments.split(), log)
    assert (finished.code, finished.out, blamed in finished.err) == (2, "", True)


def test_json_does_not_wait_for_pandas(log):
    script = """
import contextlib, sys
from cachemeter.cli.main import run
for view in "summary overview timeseries breakdown requests latency reliability workload".split():
    with contextlib.suppress(SystemExit):
        run(["logs", view, sys.argv[1], "--json", "--time-range", "7d", "--model", "gpt-4o"])
print({"pandas", "altair", "streamlit"} & sys.modules.keys())
"""
    finished = subprocess.run([sys.executable, "-c", script, log], capture_output=True, text=True)
    assert finished.stdout.splitlines()[-1] == "set()"


@pytest.mark.parametrize("spelling", ["{log}|{query}", "{query}|{log}", "{log}|--sql|{query}"])
def test_a_query_stands_before_or_after_the_paths(cli, log, spelling):
    arguments = spelling.format(log=log, query="select sum(cost) n from requests").split("|")
    assert cli("logs", "sql", *arguments, "--json").json()["rows"] == [{"n": 4.25}]


def test_the_report_takes_a_bare_file_name(cli, log, tmp_path):
    cli("logs", "report", log, tmp_path / "out.html")
    assert "$4.25" in (tmp_path / "out.html").read_text()


def test_a_request_in_dollars_keeps_its_cost_in_the_gateways_shape(cli, log):
    newest = cli("logs", "requests", log, "--json").json()["requests"][0]
    assert newest["financials"] == {"cost_pkr": None, "is_byok": 0, "cost": 0.25, "currency": "USD"}


def test_a_day_is_named_alike_in_a_summary_and_a_series(cli, log):
    series = cli("logs", "timeseries", log, "--by", "day", "--json").json()["data"]
    groups = cli("logs", "summary", log, "--group-by", "date", "--json").json()["groups"]
    assert [point["value"] for point in series] == [g["total_requests"] for g in groups] == [1, 2]
