"""`cachemeter analyze`: files, places, the gate and redaction."""

import base64
import json
import subprocess
import sys

import pytest

from cachemeter import analyze
from cachemeter.common.files import DATA_DIR
from tests.prompts.making import LONG, MARK, SHORT, TIMES, claude, text

PROMPT = f"Café rules.\nCurrent time: {TIMES[0]}\n{SHORT}\n"


@pytest.fixture
def save(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(name, content, encoding="utf-8"):
        (tmp_path / name).write_bytes(content.encode(encoding))
        return name

    return write


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_gives_the_librarys_figures_and_its_place(cli, save, encoding):
    name = save("p.txt", PROMPT, encoding)
    result = cli("analyze", name, "--json", "--requests-per-month", "1M").json()
    assert result["summary"] == analyze(prompt=PROMPT, requests_per_month=1e6).to_dict()["summary"]
    assert cli("analyze", name).out.startswith("p.txt:2:15: critical: ")


@pytest.mark.parametrize("form", ["indented", "lines", "list"])
def test_a_place_in_a_body_is_where_the_value_is_in_the_file(cli, save, form):
    bodies = [claude([text(f'Café "rules".\nCurrent time: {t}\n{LONG}', **MARK)]) for t in TIMES]
    content = {
        "indented": json.dumps(bodies[0], indent=2, ensure_ascii=False),
        "lines": "\n".join(map(json.dumps, bodies)),
        "list": json.dumps(bodies, indent=1),
    }[form]
    [finding] = cli("analyze", save("body.json", content), "--json").json()["findings"]
    evidence = finding["evidence"][0]
    assert content.split("\n")[evidence["line"] - 1][evidence["column"] - 1 :].startswith(TIMES[0])
    assert (evidence["file"], evidence["path"]) == ("body.json", "system[0].text")


def test_several_files_are_compared_or_each_is_judged_alone(cli, save):
    names = [save("a.txt", PROMPT), save("b.txt", SHORT)]
    assert cli("analyze", *names, "--json").json()["basis"]["method"] == "measured"
    each = cli("analyze", *names, "--each", "--json").json()["data"]
    assert [(one["file"], len(one["findings"])) for one in each] == [("a.txt", 1), ("b.txt", 0)]
    assert cli("analyze", *names, "--each", "--fail-on", "high").code == 1


def test_the_gate(cli, save):
    late = save("late.txt", f"{LONG}\nCurrent time: {TIMES[0]}\n{SHORT}")
    codes = [cli("analyze", late, "--fail-on", level).code for level in ("low", "medium")]
    assert (codes, cli("analyze", late).code) == ([1, 0], 0)
    assert cli("analyze", late, "--fail-on", "low", "--accept", TIMES[0]).code == 0
    known = save("known.txt", f"other\r\n\r\n{TIMES[0]}\r\n")
    assert cli("analyze", late, "--fail-on", "low", "--accept-file", known).code == 0


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_redact_prints_no_prompt_text(cli, flags):
    printed = cli("analyze", "-", "--redact", *flags, stdin=PROMPT).out
    assert "cache_hostile_ordering" in printed
    assert not any(word in printed for word in ("2027-03", "parcel", "Caf"))


def test_a_request_body_for_the_endpoint_with_flags_on_top(cli):
    body = json.dumps({"prompt": PROMPT, "requestsPerMonth": 5, "model": "gpt-4o"})
    result = cli("analyze", "--request", "-", "--json", "--model", "gpt-5", stdin=body).json()
    assert result == analyze(prompt=PROMPT, requests_per_month=5, model="gpt-5").to_dict()


def test_the_examples_rewrite_passes_the_gate(cli, save):
    examples = [DATA_DIR / "prompts" / name for name in ("agent-1.json", "agent-2.json")]
    assert cli("analyze", *examples, "--rewrite", "fixed.json", "--fail-on", "high").code == 1
    assert cli("analyze", "fixed.json", "--fail-on", "low").code == 0


def test_a_vocabulary_of_single_bytes_counts_bytes(cli, save):
    lines = (f"{base64.b64encode(bytes([byte])).decode()} {byte}" for byte in range(256))
    vocabulary = save("bytes.tiktoken", "\n".join(lines))
    result = cli("analyze", "-", "--json", "--vocabulary", vocabulary, stdin=PROMPT).json()
    assert result["prompt"]["totalTokens"] == len(PROMPT.encode())
    assert result["tokenizer"] == {"encoding": "bytes.tiktoken", "standIn": False, "scale": 1}


@pytest.mark.parametrize(
    ("arguments", "content", "message"),
    [
        ([], "", "Give prompt files"),
        (["missing.txt"], "", "Cannot read"),
        (["f.json"], " \n", "“f.json” is empty"),
        (["f.json"], "PK\0\0\3", "not a text file"),
        (["f.json"], '{"model": "a",\n "messages": [,]}', "not valid JSON at line 2"),
        (["f.json", "--json"], '{"max_tokens": NaN, "messages": [{"role": "user"}]}', "NaN"),
        (["f.json", "--json"], '{"max_tokens": 1e999, "messages": [{"role": "user"}]}', "NaN"),
        (["f.json"], '{"prompt": "a"}', "Give it with --request"),
        (["f.json"] * 17, "a", "At most 16"),
        (["f.json", "--requests-per-month", "lots"], "a", "--requests-per-month"),
        (["f.json", "--input-per-million", "-1"], "a", "--input-per-million"),
        (["f.json", "--vocabulary", "f.json"], "a", "not a tiktoken vocabulary"),
        (["--request", "f.json"], '{"promt": "a"}', "Did you mean `prompt`"),
    ],
)
def test_bad_input_is_one_message(cli, save, arguments, content, message):
    save("f.json", content)
    finished = cli("analyze", *arguments)
    assert (finished.code, finished.out) == (2, "")
    assert message in finished.err


def test_json_output_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "cachemeter", "analyze", "-", "--json"]
    finished = subprocess.run(command, input=PROMPT.encode(), capture_output=True, check=True)
    imported = {line.split("|")[-1].strip() for line in finished.stderr.decode().splitlines()}
    assert "toktok" in imported
    assert not imported & {"pandas", "streamlit", "altair", "duckdb"}
