"""Model-labelled prompts, written without sight of the analyser. Never tune a rule to them."""

import json
from collections import Counter
from pathlib import Path

import cachemeter


def test_accuracy_is_at_least_what_the_manual_says():
    tally = Counter()
    lines = Path(__file__).with_name("held_out.jsonl").read_text(encoding="utf-8").splitlines()
    for case in map(json.loads, lines):
        findings = cachemeter.analyze(prompt=case["prompt"]).to_dict()["findings"]
        tally[case["group"]] += bool(findings)
        if findings and (value := case["first_value"]):
            start = case["prompt"].encode().index(value.encode())
            first = findings[0]["evidence"][0]
            tally["located"] += (
                first["start"] < start + len(value.encode()) and first["end"] > start
            )
    assert tally["live"] >= 59
    assert tally["located"] >= 57
    assert tally["lookalike"] <= 2
    assert tally["static"] == 0
