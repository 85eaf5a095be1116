"""Model-labelled prompts, written without sight of the analyser. Never train or tune on them."""

import json
from collections import Counter
from pathlib import Path

import cachemeter


def held_out():
    lines = Path(__file__).with_name("held_out.jsonl").read_text(encoding="utf-8").splitlines()
    return map(json.loads, lines)


def test_accuracy_is_at_least_what_the_manual_says():
    tally = Counter()
    for case in held_out():
        findings = cachemeter.analyze(prompt=case["prompt"]).to_dict()["findings"]
        tally[case["group"]] += bool(findings)
        if findings and (value := case["first_value"]):
            start = case["prompt"].encode().index(value.encode())
            first = findings[0]["evidence"][0]
            tally["located"] += (
                first["start"] < start + len(value.encode()) and first["end"] > start
            )
    assert tally["live"] >= 142
    assert tally["located"] >= 137
    assert tally["lookalike"] <= 6
    assert tally["static"] == 0


def test_none_of_them_is_among_the_networks_examples():
    training = Path(__file__).parents[2] / "core/training"
    files = list(training.glob("*/*.txt"))
    seen = "\n".join(file.read_text(encoding="utf-8") for file in files)
    seen = seen.translate({ord("⟦"): None, ord("⟧"): None, ord("¶"): "\n"})
    assert files
    assert [case["prompt"] for case in held_out() if case["prompt"][-120:] in seen] == []
