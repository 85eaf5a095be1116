"""Bad input gets one message, and an awkward terminal gets no traceback."""

import json
import os
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

import cachemeter
from cachemeter import InputError
from cachemeter.cli.main import run
from cachemeter.common.files import DATA_DIR

ESTIMATE = ["estimate", "--requests-per-month=1M", "--hit-rate=60%"]
ESTIMATE += ["--input-tokens=2000", "--output-tokens=300"]
ROW = {"timestamp": "2026-08-24T12:00:00Z", "model": "gpt-4o", "input_tokens": 9}
ROW |= {"output_tokens": 2}


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("log.jsonl").write_text(f"{json.dumps(ROW)}\n" * 2)
    Path("log.csv").write_text("model,input_tokens,output_tokens\ngpt-4o,9,2\n")
    Path("paper.pdf").write_text("%PDF-1.4\n1 0 obj\n<< /Type /Catalog >>\nendobj\n%%EOF\n")
    Path("loop").symlink_to("loop")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["analyse", "log.jsonl"], "Did you mean analyze?"),
        (["analyze", "paper.pdf"], "“paper.pdf” is not a text file"),
        (["analyze", "log.jsonl"], "looks like a request log"),
        (["analyze", "log.csv"], "looks like a request log"),
        ([*ESTIMATE, "--link", "zzz"], "`--link` needs an address"),
        ([*ESTIMATE, "--baseline-label", "a\udcff", "-o", "a.csv"], "`--baseline-label`"),
        (["logs", "summary", "loop"], "no file or folder at “loop”"),
        (["logs", "summary", "log.jsonl", "--memory-limit=-1"], "`--memory-limit`"),
        (["logs", "summary", "log.jsonl", "-o", "x" * 300 + ".csv"], "Cannot write"),
        (["logs", "export", "log.jsonl", "x" * 300 + ".csv"], "Cannot write"),
        (["logs", "check", "log.jsonl", "--save-mapping", "loop/a"], "Cannot write"),
        (["logs", "check", "log.jsonl", "--save-mapping", "log.jsonl"], "is one of the logs"),
        (["logs", "check", "log.jsonl", "--alias", "a\udcff=gpt-4o"], "`--alias`"),
        (["replay", DATA_DIR / "demo/prompts.jsonl.gz", "--mapping", "gone"], "“gone”"),
    ],
)
def test_a_command_gives_one_message(cli, arguments, message):
    finished = cli(*arguments, "--json")
    assert (finished.code, finished.out, finished.err.count("\n")) == (2, "", 1)
    assert message in finished.err


def test_a_prompt_may_quote_a_log(cli):
    prompt = f"{json.dumps(ROW)}\nExplain the record above, and this one:\n{json.dumps(ROW)}"
    assert cli("analyze", "-", stdin=prompt).code == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--host", ""], "“” is not a host"),
        (["--host", "a\udcff"], "is not a host"),
        (["--host", "x" * 64], "is not a host"),
        (["--host", "localhost:8501"], "no scheme, port or path"),
        (["--allow-host", "https://example.test/"], "no scheme, port or path"),
        (["--port", "0"], "--port"),
        (["--max-prompt-kib", "8193"], "--max-prompt-kib"),
        (["--analyses-per-minute", "9" * 20], "--analyses-per-minute"),
        (["--rate-card", "paper.pdf"], "not a text file"),
        (["gone.jsonl"], "no file or folder"),
    ],
)
def test_the_app_refuses_a_bad_option_before_it_listens(cli, monkeypatch, options, message):
    monkeypatch.setattr("socket.create_server", lambda *_, **__: pytest.fail("It listened."))
    finished = cli("app", *options)
    assert (finished.code, finished.out, message in finished.err) == (2, "", True)


@pytest.mark.parametrize(
    "command", ["analyze -", "estimate --request -", "logs summary -", "replay -"]
)
def test_closed_standard_input_gets_one_message(capsys, monkeypatch, command):
    monkeypatch.setattr(sys, "stdin", None)
    with pytest.raises(SystemExit, match="2"):
        run(command.split())
    assert "Standard input is closed" in capsys.readouterr().err


def test_closed_standard_error_leaves_the_json_whole(cli, monkeypatch):
    monkeypatch.setattr(sys, "stderr", None)
    assert cli("logs", "summary", "log.csv", "--json").json()["total_requests"] == 1


@pytest.mark.parametrize(
    ("filters", "message"),
    [
        ({"model": "GPT4o"}, "`model`: no row in these logs has “GPT4o”. Did you mean “gpt-4o”"),
        ({"model": ["gpt-4o", "zzz"]}, "“zzz”. The commonest: “gpt-4o”"),
        ({"key_id": "prod"}, "`key_id`.* record no key"),
        ({"where": {"tag:team": "search"}}, "`where`.* record no tag:team"),
    ],
)
def test_a_name_that_no_row_has_is_refused(filters, message):
    logs = cachemeter.load_logs("log.jsonl")
    for view in (logs.summary, logs.timeseries, logs.misses, partial(cachemeter.log_report, logs)):
        with pytest.raises(InputError, match=message):
            view(**filters)


def test_filters_that_are_spelt_right_may_match_nothing(cli):
    assert "`--model`: no row" in cli("logs", "summary", "log.jsonl", "--model", "zzz").err
    found = cli("logs", "summary", "log.jsonl", "--model=gpt-4o", "--status=429", "--json")
    assert (found.json()["total_requests"], "No request matches" in found.err) == (0, True)


@pytest.mark.parametrize("metric", ["volume", "cost"])
def test_a_currency_that_the_log_lacks_is_refused(metric):
    logs = cachemeter.load_logs("log.jsonl")
    assert len(logs.timeseries(metric, currency="usd")) == 1
    for view in (logs.timeseries, logs.breakdown):
        with pytest.raises(InputError, match="in “USD”, not “ZZZ”"):
            view(metric, currency="zzz")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: cachemeter.analyze(prompt="Hi", rate_card=5), "“5” is not a file's path"),
        (lambda: cachemeter.open_study("a\0"), "not a file's path"),
        (lambda: cachemeter.open_study("a\ud800"), "not a file's path"),
        (lambda: cachemeter.load_logs(None), "not a path or an open file"),
        (lambda: cachemeter.replay("log.jsonl", ttl=b"5m"), "`ttl"),
        (lambda: cachemeter.cache_options({}), "`estimate`"),
        (lambda: cachemeter.compare_models({}, ["gpt-4o"]), "`estimate`"),
        (lambda: cachemeter.compare_scenarios([1]), "`scenarios`"),
        (lambda: cachemeter.forecast(None), "`subject`"),
        (lambda: cachemeter.sensitivity("text"), "`subject`"),
        (lambda: cachemeter.study(5), "`estimate`"),
        (lambda: cachemeter.save_study(5, "a.csv"), "`results`"),
        (lambda: cachemeter.log_report("log.jsonl"), "`logs`"),
    ],
)
def test_a_function_refuses_the_wrong_type(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_a_view_refuses_the_wrong_type():
    logs = cachemeter.load_logs("log.jsonl")
    for view, argument in [
        (logs.summary, "by"),
        (logs.timeseries, "interval"),
        (logs.timeseries, "group_by"),
        (logs.breakdown, "currency"),
        (logs.latency, "by"),
        (logs.requests, "order"),
        (logs.request, "request_id"),
        (logs.reprice, "model"),
        (logs.reconcile, "currency"),
    ]:
        with pytest.raises(InputError, match=f"`{argument}` must be"):
            view(**{argument: [5]})


def run_estimate(stdout, **variables):
    command = [sys.executable, "-m", "cachemeter", *ESTIMATE, "--baseline-label=日"]
    environment = os.environ | variables
    return subprocess.run(
        command, stdout=stdout, stderr=subprocess.PIPE, env=environment, check=False
    )


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
def test_a_narrow_encoding_gets_plain_marks(encoding):
    finished = run_estimate(subprocess.PIPE, PYTHONIOENCODING=encoding)
    assert (finished.returncode, finished.stderr) == (0, b"")
    assert b"-----" in finished.stdout
    assert rb"\u65e5" in finished.stdout


@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_a_closed_pipe_is_quiet_and_is_no_failed_gate(unbuffered):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as pipe:
        finished = run_estimate(pipe, PYTHONUNBUFFERED=unbuffered)
    assert (finished.returncode, finished.stderr) == (141, b"")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_gets_one_message():
    with Path("/dev/full").open("wb") as full:
        finished = run_estimate(full)
    assert (finished.returncode, finished.stderr.count(b"\n")) == (2, 1)
    assert b"Cannot write the output" in finished.stderr
