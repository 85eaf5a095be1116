import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.servers import running_server

VERSION_1 = Path(__file__).with_name("scenarios_v1.json")
SIZES = [
    "estimate",
    "--requests-per-month",
    "1M",
    "--input-tokens",
    "2,000",
    "--output-tokens",
    "300",
]
EXAMPLE = [*SIZES, "--hit-rate", "60%"]
BODY = {
    "requestsPerMonth": 1_000_000,
    "inputTokensPerRequest": 2000,
    "outputTokensPerRequest": 300,
    "cacheHitRate": 0.6,
}


def test_flags_and_a_request_give_the_same_document(cli):
    by_flags = cli(*EXAMPLE, "--json").json()
    assert by_flags == cli("estimate", "--request", "-", "--json", stdin=json.dumps(BODY)).json()
    assert by_flags["mortar"]["breakdown"]["monthlyUsd"] == 106.25


def test_the_text_leads_with_the_answer(cli):
    lines = cli(*EXAMPLE, "--math").out.splitlines()
    assert lines[:2] == [
        "Caching saves $27.54 a month (20.6%) compared with no cache.",
        "The bills are equal at a hit rate of 21.74%.",
    ]
    assert "Saving a month = $133.79 − $106.25 = $27.54" in lines


def test_flags_override_a_file(cli):
    flags = ["--requests-per-second", "1", "--hit-rate", "0", "--json"]
    echo = cli("estimate", "--request", "-", *flags, stdin=json.dumps(BODY)).json()["assumptions"]
    assert (echo["requestsPerMonth"], echo["cacheHitRate"]) == (2_628_000, 0)


def test_every_view_is_in_the_text_and_the_json(cli):
    flags = [*SIZES, "--prefix-tokens", "1.5k", "--ttl", "5m", "--options", "--sensitivity"]
    flags += [
        "--compare",
        "gpt-4o",
        "--heat-map",
        "price",
        "--months",
        "2",
        "--link",
        "http://localhost:1",
    ]
    keys = {"cacheOptions", "ranking", "sensitivity", "heatMap", "forecast", "link"}
    assert keys <= cli(*flags, "--json").json().keys()
    text = cli(*flags).out
    for heading in ("Saving on no cache", "Write/M", "20% lower", "Change in price", "Net saving"):
        assert heading in text


def test_a_scenario_file_is_exported_in_each_format(cli, tmp_path):
    outputs = [tmp_path / f"out.{suffix}" for suffix in ("xlsx", "csv", "json")]
    finished = cli("estimate", "--scenarios", VERSION_1, *(x for o in outputs for x in ("-o", o)))
    assert "Fees is cheapest, at €6.10 a month" in finished.out
    assert outputs[0].read_bytes().startswith(b"PK")
    assert outputs[1].read_text(encoding="utf-8-sig").startswith("Scenario,Workload")
    assert cli("estimate", "--scenarios", outputs[2]).out == finished.out


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (SIZES, "`--cache-hit-rate` is required"),
        ([*SIZES, "--hit-rate", "60"], "`--cache-hit-rate`: “60” is more than 1"),
        (
            [*EXAMPLE, "--baseline-hit-rate", "30%"],
            "`--baseline-cache-read-multiplier` is required",
        ),
        ([*EXAMPLE, "--currency", "EUR"], "`--per-usd` is required"),
        ([*EXAMPLE, "--options"], "`--prefix-tokens`"),
        ([*EXAMPLE, "--heat-map", "size"], "`--heat-map` must be"),
        ([*EXAMPLE, "--monthly-growth", "5"], "`--monthly-growth`"),
        ([*EXAMPLE, "--compare", "nope"], "`--compare` “nope” is not in the catalogue"),
        ([*EXAMPLE, "-o", "out.pdf"], "must end in one of"),
        (["estimate", "--request", VERSION_1], "`--scenarios`"),
        (["estimate", "--request", "missing.json"], "Cannot read"),
    ],
)
def test_bad_input_exits_2_and_names_the_flag(cli, flags, message):
    finished = cli(*flags)
    assert (finished.code, finished.out) == (2, "")
    assert message in finished.err


def test_the_sample_model_needs_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "cachemeter", *EXAMPLE]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert not loaded & {"pandas", "numpy", "altair", "streamlit", "duckdb", "genai_prices"}


def test_http_takes_plain_numbers_only():
    with running_server() as server:
        status, document = server.request("/v1/cost/estimate", BODY)
        assert (status, document["breakEven"]["cacheHitRate"]) == (200, 0.2174)
        for field, value in (
            ("cacheHitRate", "60%"),
            ("cacheHitRate", None),
            ("inputTokensPerRequest", 1.5),
        ):
            status, document = server.request("/v1/cost/estimate", BODY | {field: value})
            assert status == 400
            assert document["error"]["message"].startswith(f"`{field}`")
        status, document = server.request("/v1/cost/estimate", BODY | {"model": "nope"})
        assert (status, document["error"]["code"]) == (404, "model_not_found")
