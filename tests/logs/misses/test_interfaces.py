import re

import pytest

import cachemeter
from cachemeter.ui.logs.session import Choice
from tests.logs.misses.chats import HOSTILE, chat_log


@pytest.fixture
def path(tmp_path):
    return chat_log(tmp_path)


def test_misses_as_json_and_as_text(cli, path):
    [cause] = cli("logs", "misses", path, "--json").json()["causes"]
    assert (cause["cause"], cause["requests"], cause["missed_tokens"]) == (
        "prefix_changed",
        2,
        4_000,
    )
    assert cause["cost"] == {"USD": pytest.approx(0.0138)}
    assert "Cost: $0.014 (inferred)" in cli("logs", "misses", path).out


def test_single_misses_and_a_timeline_in_the_reporting_zone(cli, path):
    listed = cli("logs", "misses", path, "--requests", 1, "--json").json()
    assert (listed["total"], listed["requests"][0]["request_id"]) == (2, "k2i-2")
    turns = cli("logs", "misses", path, "--conversation", HOSTILE, "--zone", "Asia/Karachi").out
    assert re.search(r"17:02:00 +Prefix changed \(inferred\) +2 ", turns)


def test_why_compares_a_request_with_the_one_before(cli, path):
    pair = cachemeter.load_logs(path).bodies_to_compare("k2i-3")
    assert ("12:02:00" in pair.previous, "12:03:00" in pair.missed) == (True, True)
    findings = cli("logs", "misses", path, "--why", "k2i-3", "--json").json()["findings"]
    assert "2026-08-24T12:02:00Z" in [finding["evidence"][0]["text"] for finding in findings]


def test_sql_from_a_flag_or_standard_input(cli, path):
    query = "SELECT sum(input_tokens) AS sent FROM requests"
    assert cli("logs", "sql", path, "-q", query, "--json").json()["rows"] == [{"sent": 6_030}]
    assert "6030" in cli("logs", "sql", path, "--query-file", "-", stdin=query).out
    assert "cache_write_long_tokens" in cli("logs", "sql", path).out


def test_reprice_on_a_card(cli, path, tmp_path):
    card = tmp_path / "card.csv"
    card.write_text("model,cache_write_per_million\nclaude-sonnet-4-6,2.75\n")
    found = cli("logs", "reprice", path, "--to-rate-card", card, "--json").json()
    assert found["before_usd"] - found["after_usd"] == pytest.approx(0.006)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["misses", "--why", "k2i-1"], "No earlier request"),
        (["misses", "--why", "nothing"], "No request has the id"),
        (["misses", "--requests", "0"], "`--requests`"),
        (["misses", "--conversation", "x"], "has no requests"),
        (["misses", "--conversation", "x", "--why", "y"], "only one of"),
        (["sql", "-q", "SELECT 1", "--max-rows", "0"], "`--max-rows`"),
        (["reprice"], "`--to`, `--to-rate-card`"),
        (["reprice", "--to", "gpt-4oo"], "`--to`"),
        (["report", "-o", "chat.jsonl"], "must end in .html"),
    ],
)
def test_bad_input_gets_one_message(cli, path, arguments, message):
    finished = cli("logs", *arguments, path)
    assert (finished.code, finished.out) == (2, "")
    assert message in finished.err


def test_the_report_is_self_contained_and_holds_no_prompt(cli, path, tmp_path):
    assert cli("logs", "report", path, "-o", tmp_path / "r.html", "--key", "k1").code == 0
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "Cache misses cost $0.014" in page
    assert "PKR 1.50" in page
    assert "Only key &lt;img src=//x.test/a&gt;" in page
    assert "<h3>1. &lt;img" in page
    assert "SECRET" not in page
    assert set(re.findall(r'<\w+ [^>]*src="?(\w*)', page)) == {"data"}


def test_a_report_on_nothing_says_so(path):
    assert "No requests match." in cachemeter.log_report(cachemeter.load_logs(path), status=500)


@pytest.mark.parametrize("part", ["Findings", "Conversations"])
def test_why_did_this_miss_opens_both_requests_in_the_analyser(open_page, path, part):
    choice = Choice("uploads", (("chat.jsonl", path.read_bytes()),))
    app = open_page("logs", log_choice=choice, logs_view="Misses", misses_part=part)
    [button] = [button for button in app.button if button.label == "Why did this miss?"]
    button.click().run()
    assert not app.exception
    times = [re.search(r"12:0\d", text)[0] for text in app.session_state["prompt_texts"]]
    assert times in (["12:01", "12:02"], ["12:02", "12:03"])


def test_a_log_without_cache_counts_says_what_it_lacks(open_page):
    choice = Choice("uploads", (("a.csv", b"input_tokens,output_tokens\n5,5\n"),))
    app = open_page("logs", log_choice=choice, logs_view="Misses")
    assert "cache_read_tokens" in app.info[0].value
