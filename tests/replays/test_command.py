import json
import subprocess
import sys

import pytest

from benchmarks.inputs.prompt_log import DEMO_PATH
from cachemeter import replay
from tests.replays.rows import block_row, chat_row

ROWS = [block_row(0, [1, 2]), block_row(60_000, [1, 2, 3, 4], 1976)]
LINES = "\n".join(map(json.dumps, ROWS))


def test_json_has_the_promised_fields(cli):
    flags = ["--ttl", "30s", "--ttl", "5m", "--capacity", "1k", "--json"]
    document = cli("replay", "-", *flags, stdin=LINES).json()
    assert (document["input_tokens"], document["reusable_tokens"]) == (3000, 1024)
    assert document["by_ttl"] == [
        {"ttl_seconds": 30, "hit_tokens": 0, "hit_rate": 0},
        {"ttl_seconds": 300, "hit_tokens": 1024, "hit_rate": 1024 / 3000},
    ]
    assert document["by_capacity"] == [
        {"capacity_tokens": 1000, "hit_tokens": 512, "hit_rate": 512 / 3000}
    ]


def test_the_command_and_the_library_agree(cli, write):
    path = write(ROWS)
    document = cli("replay", path, "--model", "gpt-4o", "--json").json()
    assert document == replay(path, model="gpt-4o").to_dict()


def test_text_leads_with_the_answer_and_says_what_is_not_modelled(cli):
    out = cli("replay", DEMO_PATH, "--fix", "1", "--bytes-per-token", "128k").out
    assert out.startswith("At most ")
    for part in ("GiB", "No cache (cheapest)", "1. system, line 2", "rewritten", "routing"):
        assert part in out


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--ttl", "soon"], "`--ttl`: “soon” is not a duration"),
        (["--block-size", "0"], "`--block-size` must be 1 or more"),
        (["--capacity-gib", "1"], "`--capacity-gib` needs `--bytes-per-token`"),
        (["--fix", "first"], "`--fix` takes a rank"),
        (["missing.jsonl"], "There is no file or folder"),
    ],
)
def test_bad_input_exits_with_one_message_that_names_the_flag(cli, flags, message):
    finished = cli("replay", "-", *flags, "--json", stdin=LINES)
    assert (finished.code, finished.out) == (2, "")
    assert message in finished.err


def test_fixing_all_of_a_sound_log_is_no_error(cli, write):
    finished = cli("replay", write([chat_row(0, "Be brief.", "Hi")]), "--fix", "all")
    assert finished.code == 0
    assert "Nothing to fix" in finished.out


def test_a_long_run_reports_its_steps():
    steps = []
    replay(DEMO_PATH, progress=lambda share, step: steps.append((step, share)))
    assert list(dict(steps)) == ["Reading", "Counting tokens", "Finding where prompts differ"]
    assert all(0 <= share <= 1 for _, share in steps)


def test_a_trace_waits_for_no_heavy_library(write):
    command = [sys.executable, "-X", "importtime", "-m", "cachemeter", "replay", write(ROWS)]
    finished = subprocess.run([*command, "--json"], capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in finished.stderr.splitlines()}
    assert "numpy" in imported
    assert not imported & {"pandas", "duckdb", "pyarrow", "genai_prices", "toktok", "streamlit"}
