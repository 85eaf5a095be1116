"""A pasted curl command is read as the body that it posts."""

import json
import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cachemeter import analyze
from cachemeter.common.errors import InputError
from cachemeter.prompts.reading import read_requests
from tests.prompts.making import LONG, TIMES, claude, in_every_format

BODY = claude(f'Current time: {TIMES[0]}\nIt\'s "free", $0 or `less`.\n{LONG}')
JSON = json.dumps(BODY, indent=1)
CURL = "curl https://llm.example/v1/messages \\\n  -H 'x-api-key: secret' \\\n  "


def escaped(characters):
    return "".join("\\" * (character in characters) + character for character in JSON)


@pytest.mark.parametrize(
    "data",
    [
        f"-d {shlex.quote(JSON)}",
        f"--data \\\n{shlex.quote(JSON)} | jq .",
        '--json "' + escaped('"\\$`') + '"',
        "--data-raw $'" + escaped("'\\").replace("\n", "\\n") + "'",
        f"-d @- <<'EOF'\n{JSON}\nEOF",
    ],
    ids=["single quotes", "piped", "double quotes", "from a browser", "here-document"],
)
def test_the_body_is_read_and_the_key_is_not(data):
    result = analyze(prompt=CURL + data).to_dict()
    assert result == analyze(requests=[BODY]).to_dict()
    assert "secret" not in json.dumps(result)


def test_two_commands_are_compared_and_the_address_names_the_model():
    url = "https://llm.example/v1beta/models/gemini-2.5-flash:generateContent"
    bodies = [in_every_format(f"Now: {time}\n{LONG}", "Why?")["gemini"][0] for time in TIMES[:2]]
    pasted = "\n".join(f"curl {url} -d {shlex.quote(json.dumps(body))}" for body in bodies)
    analysis = analyze(prompt=pasted)
    assert (analysis.method, analysis.model.id) == ("measured", "google/gemini-2.5-flash")


def test_evidence_is_placed_in_the_command(cli, tmp_path):
    (path := tmp_path / "call.sh").write_text(f"{CURL}-d @- <<EOF\n{JSON}\nEOF")
    assert "call.sh:7:27: critical" in cli("analyze", str(path)).out


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("-d @body.json", "posts a file"),
        ("""-d '{"model": "x", "messages": [""", "no closing quote"),
        ("""-d '{"model": "x", "messages": [}'""", "not valid JSON"),
    ],
)
def test_a_command_without_a_whole_body_is_refused(data, message):
    with pytest.raises(InputError, match=message):
        analyze(prompt=CURL + data)


@pytest.mark.parametrize("prompt", ["curl is the tool to teach.", f"""{CURL}-d '{{"a": 1}}'"""])
def test_other_text_that_starts_with_curl_is_a_prompt(prompt):
    assert analyze(prompt=prompt).rewrite.text == prompt


@given(st.lists(st.sampled_from([*" '\"\\\n$@{}", " -d ", "@-<<E\n", "\nE", '{"messages":[]'])))
def test_any_command_is_read_or_refused(pieces):
    try:
        assert read_requests("curl " + "".join(pieces), "This")
    except InputError as error:
        assert str(error)
