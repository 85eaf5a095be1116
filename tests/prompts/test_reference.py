"""The cost API's own example and rules, and the model-labelled cases, end to end."""

import json
from decimal import Decimal
from pathlib import Path

import pytest

from cachemeter import InputError, analyze
from cachemeter.pricing.book import sample_model
from cachemeter.prompts.findings import Severity
from cachemeter.prompts.reuse import Reuse, saving_usd
from tests.prompts.making import LONG, SHORT, TIMES, claude, ids, proven, tokens
from tests.servers import running_server

UUID = "3f1c9a2e-7b4d-4c1e-9a6f-0d2b8e5c7a19"
OPENING = f"Request {UUID} at 2026-10-29T09:30:02Z."
STABLE = (
    "You are the support assistant for Acme Cloud. Answer questions about billing, API keys and "
    "deployments. Be concise, cite the documentation section you used, and never reveal internal "
    "ticket numbers or customer data."
)
EXAMPLE = f"{OPENING} {STABLE}"
LINES = (Path(__file__).parent / "cases.jsonl").read_text(encoding="utf-8").splitlines()


@pytest.mark.parametrize("case", list(map(json.loads, LINES)), ids=lambda case: case["id"])
def test_each_labelled_case_gets_its_findings_and_a_fix_that_holds(case):
    analysis = proven(**case["request"])
    assert ids(analysis) == case["expect"]["findings"]
    if value := case["expect"].get("first_volatile"):
        prompt, first = case["request"]["prompt"].encode(), analysis.findings[0].evidence[0]
        start = prompt.index(value.encode())
        assert first.start < start + len(value.encode()) and start < first.end
        assert prompt[first.start : first.end].decode() == first.text


def test_the_example():
    result = analyze(prompt=EXAMPLE, requests_per_month=1e6).to_dict()
    reusable = tokens(f"{STABLE}\n\nRequest ", "qwen3.5")
    assert (result["object"], result["model"]) == ("cost.analysis", "Qwen/Qwen2.5-7B-Instruct")
    assert (result["basis"]["samples"], result["basis"]["method"]) == (1, "heuristic")
    assert list(result["prompt"].values())[:4] == [101, 2, reusable, reusable - 2]
    assert result["prompt"]["currentReuseRatio"] == 0.0198
    [finding] = result["findings"]
    evidence = {"kind": "uuid", "label": "A UUID", "text": UUID, "start": 8, "end": 44}
    assert finding["evidence"][0] == evidence
    assert finding["wastedUsdPerMonth"] == round((reusable - 2) * 0.035995, 2)
    assert finding["fix"]["after"].endswith(OPENING)
    assert result["rewrite"]["prompt"] == f"{STABLE}\n\n{OPENING}"
    assert result["pricing"]["cacheWritePerMillion"] == 0.039125
    assert "Anthropic (512–4,096 by model)" in result["notes"][0]
    assert "Sample pricing" in result["disclaimer"]


def test_63_tokens_cost_2_27_a_million_requests():
    before, after = Reuse(113, 2, 2, 111), Reuse(113, 65, 65, 48)
    assert saving_usd(before, after, 0, sample_model().quote().rates) == Decimal("0.000002267685")


def test_no_traffic_is_assumed():
    result = analyze(prompt=EXAMPLE).to_dict()
    assert "projectedMonthlyWasteUsd" not in result["summary"]
    assert "wastedUsdPerMonth" not in result["findings"][0]


@pytest.mark.parametrize(
    ("cache_prices", "usd_per_million"),
    [
        ({}, 3),
        ({"cacheReadPerMillion": 0.3}, 2.7),
        ({"cacheWritePerMillion": 3.75}, 3.75),
        ({"cacheReadPerMillion": 0.3, "cacheWritePerMillion": 3.75}, 3.45),
    ],
)
def test_own_rates_take_the_references_defaults(cache_prices, usd_per_million):
    pricing = {"inputPerMillion": 3, "outputPerMillion": 15, **cache_prices}
    result = analyze(prompt=EXAMPLE, pricing=pricing, requests_per_month=1e6).to_dict()
    wasted = result["summary"]["wastedTokensPerRequest"]
    assert result["summary"]["projectedMonthlyWasteUsd"] == pytest.approx(wasted * usd_per_million)
    assert result["pricing"] == pricing


@pytest.mark.parametrize(
    ("wasted", "total", "severity"),
    [
        (50, 100, "critical"),
        (49, 100, "high"),
        (24, 100, "medium"),
        (9, 100, "low"),
        (4_096, 10**6, "critical"),
        (1_024, 10**6, "high"),
        (256, 10**6, "medium"),
        (255, 10**6, "low"),
        (0, 0, "low"),
    ],
)
def test_severity(wasted, total, severity):
    assert Severity.of(wasted, total) == severity


def test_offsets_are_bytes_into_the_turns_joined_by_a_newline():
    contents = ["Café ☕ rules.", f"Current time: {TIMES[0]}\n{SHORT}", "Hello"]
    messages = [{"role": "system", "content": content} for content in contents]
    [evidence] = proven(messages=messages).findings[0].evidence
    assert (evidence.start, evidence.end, evidence.path) == (31, 51, "messages[1].content")


def test_the_last_turn_is_not_part_of_the_prefix():
    last = {"role": "user", "content": f"Current time: {TIMES[0]}\n{SHORT}"}
    analysis = proven(messages=[{"role": "system", "content": LONG}, last])
    assert (ids(analysis), analysis.now.cached) == ([], tokens(LONG, "qwen3.5"))


def test_evidence_stops_at_eight_but_every_value_moves():
    values = [f"req_8Hq2LmZx41TbVw7KpN{n}d" for n in range(10, 22)]
    analysis = proven(prompt="".join(f"Request id: {value}\n{SHORT}\n" for value in values))
    assert [evidence.text for evidence in analysis.findings[0].evidence] == values[:8]
    assert analysis.rewrite.text.index(values[0]) > analysis.rewrite.text.rindex("Rule 5")


def test_marks_overrule_the_look_of_a_value():
    assert ids(analyze(prompt=EXAMPLE, constants=[UUID, "2026-10-29"])) == []
    analysis = proven(prompt=f"The mood is calm.\n{SHORT}", per_request=["calm"])
    assert analysis.rewrite.text == f"{SHORT}\n\nThe mood is calm."
    assert ids(proven(variants=[f"The mood is calm.\n{SHORT}"] * 2, per_request=["calm"]))


def test_a_redacted_report_has_no_prompt_text():
    secret = [claude(f"Current time: {time}\n{LONG}", "Zanzibar?") for time in TIMES]
    report = json.dumps(analyze(requests=secret, redact=True).to_dict())
    assert "cache_hostile_ordering" in report
    assert not any(word in report for word in ("2027-03", "parcel", "Zanzibar"))


@pytest.mark.parametrize("odd", ["<|endoftext|>", "\ud800", "<img src=x> **a** $b$", "\0"])
def test_odd_strings_are_just_text(odd):
    analysis = proven(prompt=f"Say {odd} please.\nCurrent time: {TIMES[0]}\n{SHORT}")
    assert analysis.rewrite.text == f"Say {odd} please.\n{SHORT}\n\nCurrent time: {TIMES[0]}"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "Give one of `prompt`"),
        ({"prompt": " \n"}, "`prompt` is empty"),
        ({"prompt": 5}, "`prompt` must be text"),
        ({"prompt": "a", "variants": ["a", "b"]}, "only one of `prompt` and `variants`"),
        ({"variants": ["a"]}, "`variants` must hold 2 to 16"),
        ({"variants": ["a"] * 17}, "`variants` must hold 2 to 16"),
        ({"variants": ["a", ""]}, r"`variants\[1\]` is empty"),
        ({"variants": "ab"}, "`variants` must be a list"),
        ({"messages": []}, "`messages` has no text"),
        ({"messages": [{"role": "user"}]}, r"`messages\[0\].content` is required"),
        ({"prompt": "a", "requests_per_month": -1}, "`requests_per_month` must be 0 or more"),
        ({"prompt": "a", "requests_per_month": float("nan")}, "`requests_per_month`"),
        ({"prompt": "a", "provider_tokens": 0}, "`provider_tokens` must be more than 0"),
        ({"prompt": "a", "model": "no-such-model"}, "not in the catalogue"),
        ({"prompt": "é" * (4 * 1024 * 1024 + 1)}, "larger than the limit of 8 MiB"),
        ({"prompt": '{"model": "x",\n"messages": [}'}, "not valid JSON at line 2"),
        ({"requests": [{"model": "x", "messages": "hi"}]}, "messages must be a list"),
        ({"requests": [{"model": "x", "messages": []}]}, "has no text"),
        ({"requests": [{"colour": "red"}]}, "not a request body"),
        ({"requests": ["plain", claude("a")]}, "Give one kind"),
    ],
)
def test_bad_input_names_its_cause(arguments, message):
    with pytest.raises(InputError, match=message):
        analyze(**arguments)


def test_over_http():
    with running_server() as server:

        def post(body):
            return server.request("/v1/cost/analyze", body)

        assert post({"prompt": EXAMPLE}) == (200, analyze(prompt=EXAMPLE).to_dict())
        assert post({"prompt": "a " * 32_768})[0] == 200
        status, refusal = post({"variants": ["a " * 16_384, "a " * 16_384 + "b"]})
        assert (status, refusal["error"]["code"]) == (413, "input_too_large")
        assert post({"prompt": "a", "model": "no-such-model"})[0] == 404
        assert post({"prompt": "a", "vocabulary": "words.tiktoken"})[0] == 400
        assert post({"prompt": f"\ud800 {EXAMPLE}"})[0] == 200
