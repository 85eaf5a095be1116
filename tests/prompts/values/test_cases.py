"""Model-labelled cases, one a line in cases/: ⟦ ⟧ marks a live value and ¶ a line break."""

import json
import re
from pathlib import Path

import pytest

from cachemeter.prompts.values import find_live_values

HERE = Path(__file__).parent
INSTRUCTIONS = "\n\nYou help people with their questions. Be brief and never invent facts."


def cases(name):
    return (HERE / "cases" / f"{name}.txt").read_text(encoding="utf-8").splitlines()


def is_judged_right(case, line_end="\n"):
    """Every marked value is found, the first one first, and the instructions are left alone."""
    marked = case.replace("¶", line_end)
    marks = [
        range(mark.start() - 2 * index, mark.end() - 2 * index - 2)
        for index, mark in enumerate(re.finditer("⟦[^⟧]*⟧", marked))
    ]
    text = re.sub("[⟦⟧]", "", marked)
    values = find_live_values(text + INSTRUCTIONS.replace("\n", line_end))
    found = [set(range(value.start, value.end)) for value in values]
    if not marks or not found:
        return not marks and not found
    return (
        bool(found[0].intersection(marks[0]))
        and all(any(span.intersection(mark) for span in found) for mark in marks)
        and values[-1].end <= len(text)
    )


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("name", ["live", "constant"])
def test_values_are_told_apart(name, line_end):
    assert [case for case in cases(name) if not is_judged_right(case, line_end)] == []


def test_a_gap_that_closes_moves_to_the_other_cases():
    assert [case for case in cases("known_gaps") if is_judged_right(case)] == []


def whole_prompts():
    lines = (HERE.parent / "cases.jsonl").read_text(encoding="utf-8").splitlines()
    return [
        pytest.param(case, id=case["id"])
        for case in map(json.loads, lines)
        if "prompt" in case["request"] and not case["id"].startswith("neg-tail")
    ]


@pytest.mark.parametrize("case", whole_prompts())
def test_the_first_live_value_of_a_whole_prompt(case):
    prompt, expected = case["request"]["prompt"], case["expect"].get("first_volatile")
    found = [prompt[value.start : value.end] for value in find_live_values(prompt)]
    if expected:
        # A time's zone or unit may follow it.
        assert found[0] in (expected, f"{expected} UTC", f"{expected} Uhr")
    else:
        assert found == []
