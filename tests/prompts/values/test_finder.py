import json
from itertools import pairwise
from typing import get_args

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from cachemeter.prompts.values import find_live_values
from cachemeter.prompts.values.vocabulary import Sense, entries, senses_in
from cachemeter.prompts.values.weights import SIGNS

RULES = "Answer questions about orders. Be brief, and hand over to a person when asked.\n\n"


def found(text):
    return [text[value.start : value.end] for value in find_live_values(text)]


@pytest.mark.parametrize(
    ("text", "kind", "value"),
    [
        (
            "Run 3f1c9a2e-7b4d-4c1e-9a6f-0d2b8e5c7a19.",
            "uuid",
            "3f1c9a2e-7b4d-4c1e-9a6f-0d2b8e5c7a19",
        ),
        ("Now: 2027-03-05T14:22:09Z", "timestamp", "2027-03-05T14:22:09Z"),
        ("Handle ticket CLM-582017 first.", "id", "CLM-582017"),
        ("User: kim@example.org", "email", "kim@example.org"),
        ("Client IP 203.0.113.87.", "ip_address", "203.0.113.87"),
        ("Work in /home/kim/app.", "path", "/home/kim/app"),
        ("You are speaking with Ana Lobo.", "user_detail", "Ana Lobo"),
        ("You are on step 7 of 25.", "counter", "7 of 25"),
        ("Battery: 43%", "state", "43%"),
        (
            "Memories:\n- Likes tea\n- Has a dog\n\nBe kind.",
            "retrieved",
            "- Likes tea\n- Has a dog",
        ),
        ("It is {{ now }}.", "placeholder", "{{ now }}"),
    ],
)
def test_each_kind_spans_the_value_without_its_label(text, kind, value):
    assert [live.kind for live in find_live_values(text)] == [kind]
    assert found(text) == [value]


def test_the_references_example():
    text = "Request 3f1c9a2e-7b4d-4c1e-9a6f-0d2b8e5c7a19 at 2026-10-29T09:30:02Z. You are a guide."
    values = [(live.kind, live.start, live.end) for live in find_live_values(text)]
    assert values == [("uuid", 8, 44), ("timestamp", 48, 68)]
    assert find_live_values(text)[0].label == "A UUID"


@pytest.mark.parametrize(
    ("block", "values"),
    [
        ("User: Ana\nMood: calm\nFavourite: tea", ["Ana", "calm", "tea"]),
        ("<ctx>\n<cwd>/srv/a</cwd>\n<colour>teal</colour>\n</ctx>", ["/srv/a", "teal"]),
        ('{"user":"ana","seats":3,"prefs":{"units":"metric"}}', ["ana", "3", "metric"]),
        ("Turn: 4\n\n## Device\nColour: teal", ["4", "teal"]),
        ("Search results:\n[1] Five days.\n\nQuestion: How long?", ["[1] Five days.", "How long?"]),
    ],
)
def test_every_field_of_a_closing_block_is_found(block, values):
    assert found(RULES + block) == values


@pytest.mark.parametrize(
    ("text", "passage"),
    [
        ("Memories:\n1. Likes tea\n2. Cycles\n\n1. Brevity matters.", "1. Likes tea\n2. Cycles"),
        ("Memories:\n- Likes tea\n\n- Cycles\n\n- Never guess.", "- Likes tea\n\n- Cycles"),
        ("BEGIN SEARCH RESULTS\nBins go out.\nEND SEARCH RESULTS\n\nBrevity wins.", "Bins go out."),
    ],
)
def test_the_instructions_after_a_passage_are_no_part_of_it(text, passage):
    assert found(text) == [passage]


def test_a_tool_is_live_only_inside_its_description():
    tool = {
        "name": "get_balance",
        "description": "Reads the balance.\nToday's date: 2027-03-05",
        "parameters": {
            "type": "object",
            "properties": {"user_id": {"type": "string", "title": "Id"}},
        },
    }
    assert found(json.dumps(tool)) == found(json.dumps(tool, indent=2)) == ["2027-03-05"]


def test_a_bedrock_tool_is_read_like_any_other():
    folder = {"type": "string", "description": "Where to run. Defaults to /home/ada/shop."}
    tool = {"toolSpec": {"inputSchema": {"json": {"properties": {"workdir": folder}}}}}
    assert found(json.dumps(tool, separators=(",", ":"))) == ["/home/ada/shop"]


def test_a_parameter_s_description_states_no_fact():
    field = {"type": "string", "description": "The current user's account identifier"}
    assert found(json.dumps({"properties": {"id": field}}, separators=(",", ":"))) == []


def test_a_json_escape_is_no_id():
    assert (
        found(json.dumps([["返品は商品の到着から三十日以内に限り受け付けます。"], "Be kind."]))
        == []
    )


def test_a_remark_deep_in_the_instructions_is_about_anyone():
    assert found(f"{RULES * 20}They care about their balance.\n\n{RULES * 20}") == []


def test_offsets_count_characters_whatever_comes_before():
    assert found("İ 😀 \ud800 ß\r\nYou are speaking with Ana.") == ["Ana"]


@pytest.mark.parametrize(
    "unit", ["1", " ", "\n", ":", '{"user":', "[", "<user>", "|", "\ud800", "用户", "## Examples\n"]
)
def test_a_value_is_still_found_before_a_long_run(unit):
    assert found("Battery: 43%\n\nBe kind.\n\n" + unit * (60_000 // len(unit)))[0] == "43%"


def test_wall_to_wall_values_are_covered_from_first_to_last():
    text = "".join(f"Now: 2027-03-05T14:22:{n % 50 + 1:02}Z\n" for n in range(40_000))
    values = find_live_values(text)
    assert (values[0].start, values[-1].end) == (5, len(text) - 1)
    assert max(later.start - earlier.end for earlier, later in pairwise(values)) <= len("\nNow: ")


def test_prose_is_read_in_full_even_after_bulk():
    prose = RULES * 3000
    text = f"{'1, ' * 100_000}\n\n{prose}You are speaking with Ana.\n\n{prose}"
    assert found(text) == ["Ana"]


def test_a_listed_word_is_known_in_its_other_forms():
    assert "plural" in senses_in("policyholders")
    assert "fixed" in senses_in("deadlines") & senses_in("expiring")


def test_every_weighed_word_has_a_known_sense():
    places = ("opens", "earlier", "near", "last", "next", "after")
    weighed = {sign.split(" ", 1)[1] for sign in SIGNS if sign.startswith(places)}
    assert weighed - set(get_args(Sense)) == {"the text"}


PIECES = [
    *"\n\n\r :=|\"'{}[]<>/.,#*`$%@-()\ud800İ。：٣",
    *["user", "Current time", "Memories", "Example", "```", "2027-03-05", "14:22", "Ana", "7"],
    *["<user>", "</user>", "The user is ", "step ", "様", "用户是", "Monday", "/home/kim", "---"],
    *["--- Document 1", "Context:", "END", "Mr Lobo", "«", '" + '],
]


@seed(3)
@settings(max_examples=600, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join) | st.text())
def test_values_are_in_order_apart_and_inside_the_text(text):
    previous_end = 0
    for value in find_live_values(text):
        assert previous_end <= value.start < value.end <= len(text)
        previous_end = value.end


def test_the_vocabulary_uses_only_known_senses_and_every_entry_is_read_whole():
    assert {sense for meaning in entries().values() for sense in meaning} <= set(get_args(Sense))
    misread = [
        entry
        for entry, meaning in entries().items()
        if not meaning <= senses_in(entry.replace("*", "q"))
    ]
    assert misread == []
