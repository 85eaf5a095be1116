"""Request bodies: their layout, their history, and each provider's rules and dollars."""

import json

import pytest

from cachemeter import analyze
from cachemeter.prompts.bodies import lay_out
from cachemeter.prompts.repair import fix_requests
from tests.prompts.making import (
    CLAUDE,
    LONG,
    MARK,
    SHORT,
    TIMES,
    chat,
    claude,
    ids,
    in_every_format,
    proven,
    rules,
    text,
    tokens,
    tool,
    turns,
)

HOSTILE, ORDER = "cache_hostile_ordering", "nondeterministic_ordering"
MISSING, MISPLACED = "missing_cache_marker", "misplaced_cache_marker"
FORMATS = list(in_every_format("", ""))
NOW = f"Current time: {TIMES[0]}"
SYSTEM = [text(LONG, **MARK)]


def usd_per_million_requests(analysis):
    return float(analysis.wasted_usd_per_request * 1_000_000)


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("count", [1, 3])
def test_each_format_is_read_in_prefix_order_and_fixed(name, count):
    made = [
        in_every_format(f"Current time: {t}\n{LONG}", f"Why {t[-3:]}?", [tool("a")]) for t in TIMES
    ]
    body, path = made[0][name]
    assert [segment.role for segment in lay_out(body).segments] == ["tools", "system", "user"]
    analysis = proven(requests=[one[name][0] for one in made[:count]])
    assert (ids(analysis), analysis.to_dict()["basis"]["format"]) == ([HOSTILE], name)
    assert analysis.findings[0].evidence[0].path == path
    assert analysis.fixed.cached >= tokens(LONG) - 128
    assert lay_out(analysis.rewrite.requests[0]).segments[-1].text.endswith(NOW)


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize(
    ("tools", "cause"),
    [
        ([tool("b"), tool("a")], ORDER),
        ([tool("a", properties=("limit", "query")), tool("b")], ORDER),
        ([tool("a")], "tool_set_changed"),
        ([], "tool_set_changed"),
        (
            [json.loads(json.dumps(tool(n)).replace("string", "number")) for n in "ab"],
            "tool_set_changed",
        ),
        ([tool("a", properties=("query",)), tool("b")], "tool_set_changed"),
    ],
)
def test_tools_that_differ(name, tools, cause):
    bodies = [
        in_every_format(LONG, "Why?", own)[name][0] for own in ([tool("a"), tool("b")], tools)
    ]
    analysis = proven(requests=bodies)
    assert ids(analysis) == [cause]
    assert "tools[" in analysis.findings[0].evidence[0].path
    assert analysis.recoverable_tokens >= tokens(LONG) - 128


def test_a_value_in_a_tools_description_moves_and_the_schema_stays():
    def body(folder):
        return claude(
            SYSTEM, tools=[tool("run", f"Runs a command. It starts in {folder}. Be safe.")]
        )

    fixed = proven(requests=[body("/home/a/shop"), body("/srv/blog")]).rewrite.requests[0]
    assert fixed["tools"] == [tool("run", "Runs a command. Be safe.")]
    assert "It starts in /home/a/shop." in fixed["messages"][0]["content"][-1]["text"]


def test_a_pasted_body_a_list_and_json_lines_are_known_for_what_they_are():
    bodies = [claude(f"Current time: {time}\n{LONG}") for time in TIMES]
    expected = analyze(requests=bodies).to_dict()
    assert analyze(variants=list(map(json.dumps, bodies))).to_dict() == expected
    assert analyze(prompt=json.dumps(bodies, indent=2)).to_dict() == expected
    batch = "\r\n".join(json.dumps({"custom_id": "a", "params": body}) for body in bodies)
    assert analyze(prompt=batch).to_dict() == expected
    assert analyze(prompt=f"```json\n// three calls\n{batch}\n```\n").to_dict() == expected
    assert (
        analyze(prompt='{"messages": 3} is what you return.').to_dict()["basis"]["format"] == "text"
    )


def test_media_is_compared_but_not_counted():
    def body(picture):
        image = {"type": "image", "source": {"type": "base64", "data": picture * 9_000}}
        return claude("Look.", [{"role": "user", "content": [image, text(LONG, **MARK)]}])

    assert ids(proven(requests=[body("AAAA"), body("AAAA")])) == []
    analysis = proven(requests=[body("AAAA"), body("BBBB")])
    assert (ids(analysis), analysis.now.total) == ([HOSTILE], tokens("Look.") + tokens(LONG))
    assert analysis.rewrite.requests[1]["messages"][0]["content"][1]["source"]["data"][0] == "B"
    assert any("not counted" in note for note in analysis.notes)


def test_a_conversation_that_only_grows_is_healthy():
    bodies = [chat(LONG, turns(count)) for count in (1, 3, 5)]
    assert ids(proven(requests=bodies)) == []
    assert ids(proven(requests=[claude(LONG, turns(n), **MARK) for n in (1, 3, 5)])) == []


def test_separate_conversations_are_healthy():
    def body(topic):
        said = [rules(2, topic), "Shall I go on and check that for you now?", "yes"]
        return chat(LONG, [m | {"content": c} for m, c in zip(turns(3), said, strict=True)])

    assert ids(proven(requests=[body("crate"), chat(LONG, turns(5, start=2))])) == []


def test_ids_and_times_in_answered_turns_are_left_alone():
    history = [turn | {"content": f"{NOW}\n{SHORT}"} for turn in turns(5)]
    assert ids(proven(requests=[chat(LONG, history)])) == []


def test_sliding_history_is_charged_for_what_it_puts_back():
    bodies = [chat(SHORT, turns(count, count - 9), model=None) for count in (9, 11, 13)]
    analysis = proven(
        requests=bodies[:2], pricing={"inputPerMillion": 1, "cacheReadPerMillion": 0.1}
    )
    size = [tokens(turn["content"], "qwen3.5") for turn in turns(9)]
    assert ids(analysis) == ["sliding_history"]
    assert analysis.recoverable_tokens == pytest.approx(sum(size[2:]), abs=12)
    saved = analysis.recoverable_tokens * 0.9 - sum(size[:2]) * 0.1
    assert usd_per_million_requests(analysis) == pytest.approx(saved)
    assert proven(requests=bodies).rewrite.requests[2]["messages"][1:] == turns(13)


@pytest.mark.parametrize("count", [5, 7])
@pytest.mark.parametrize("index", [0, 1, 2])
def test_edited_history_is_restored_and_the_edit_is_kept(index, count):
    later = turns(count)
    later[index] = later[index] | {"content": "Please forget the boxes."}
    analysis = proven(requests=[chat(LONG, turns(5)), chat(LONG, later)])
    assert ids(analysis) == ["edited_history"]
    assert analysis.findings[0].evidence[0].path == f"messages[{index + 1}].content"
    assert analysis.rewrite.requests[1]["messages"][-1]["content"].endswith("forget the boxes.")


def test_a_fresh_value_in_the_first_turn():
    bodies = [chat(LONG, turns(count)) for count in (1, 3, 5)]
    for body, time in zip(bodies, TIMES, strict=True):
        body["messages"][1]["content"] = f"Current time: {time}\n{SHORT}"
    assert ids(proven(requests=bodies)) == [HOSTILE]


def test_dropped_reasoning():
    thought = {"type": "thinking", "thinking": rules(5, "idea"), "signature": "abc"}
    earlier, later = turns(3), turns(5)
    earlier[1] = earlier[1] | {"content": [thought, text(earlier[1]["content"])]}
    analysis = proven(requests=[claude(SYSTEM, history, **MARK) for history in (earlier, later)])
    assert ids(analysis) == ["dropped_reasoning"]
    assert analysis.findings[0].evidence[0].path == "messages[1].content[0].thinking"
    assert analysis.rewrite.requests[1]["messages"][1]["content"][0] == thought


def test_dropped_reasoning_items():
    sealed = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "xyz"}
    inputs = [[*turns(1), sealed, *turns(3, 1)], turns(5)]
    bodies = [{"model": "gpt-5", "instructions": LONG, "input": items} for items in inputs]
    assert ids(proven(requests=bodies)) == ["dropped_reasoning"]


@pytest.mark.parametrize(
    ("change", "causes", "system_is_kept"),
    [
        ({"model": "claude-opus-4-8"}, ["model_changed"], False),
        ({"tool_choice": {"type": "any"}}, ["parameter_changed"], True),
        ({"thinking": {"type": "adaptive"}}, ["parameter_changed"], True),
        ({"speed": "fast"}, ["parameter_changed"], False),
        ({"temperature": 0.2, "max_tokens": 7}, [], True),
    ],
)
def test_settings_lose_only_what_they_invalidate(change, causes, system_is_kept):
    bodies = [claude(SYSTEM, turns(3), **MARK), claude(SYSTEM, turns(5), **MARK) | change]
    analysis = proven(requests=bodies)
    assert ids(analysis) == causes
    assert (analysis.now.cached >= tokens(LONG)) == system_is_kept


def test_a_missing_marker_saves_input_less_read_since_nothing_was_written():
    analysis = proven(requests=[claude(LONG)])
    assert (ids(analysis), analysis.now.cached, analysis.fixed.cached) == (
        [MISSING],
        0,
        tokens(LONG),
    )
    assert usd_per_million_requests(analysis) == pytest.approx(tokens(LONG) * (3 - 0.3))
    assert analysis.rewrite.requests[0]["system"] == SYSTEM


@pytest.mark.parametrize(("ttl", "write"), [({}, 3.75), ({"ttl": "1h"}, 6)])
def test_a_value_at_the_end_of_a_marked_block_needs_the_block_split(ttl, write):
    marker = {"cache_control": {"type": "ephemeral", **ttl}}
    analysis = proven(requests=[claude([text(f"{LONG}\n\n{NOW}", **marker)])])
    assert (ids(analysis), analysis.now.cached) == ([MISPLACED], 0)
    assert analysis.rewrite.requests[0]["system"] == [text(LONG, **marker), text(f"\n\n{NOW}")]
    assert usd_per_million_requests(analysis) == pytest.approx(tokens(LONG) * (write - 0.3))


def test_automatic_caching_alone_never_reads_a_system_prompt():
    analysis = proven(requests=[claude(LONG, question, **MARK) for question in ("Why?", "When?")])
    assert (ids(analysis), analysis.now.cached) == ([MISPLACED], 0)


@pytest.mark.parametrize("count", [1, 2])
def test_a_value_at_the_end_of_the_system_prompt_breaks_the_history(count):
    bodies = [
        claude([*SYSTEM, text(f"Current time: {time}")], turns(size), **MARK)
        for time, size in zip(TIMES, (5, 7), strict=False)
    ]
    analysis = proven(requests=bodies[:count])
    assert (ids(analysis), analysis.now.cached) == ([HOSTILE], tokens(LONG))
    assert analysis.recoverable_tokens >= sum(tokens(turn["content"]) for turn in turns(4))
    assert analysis.rewrite.requests[0]["system"] == SYSTEM


def test_a_marker_on_a_passing_note():
    def body(count, time):
        note = {"role": "user", "content": [text(f"Status at {time}", **MARK)]}
        return claude(SYSTEM, [*turns(count), note])

    assert ids(proven(requests=[body(3, TIMES[0]), body(5, TIMES[1])])) == [MISPLACED]


def test_a_marker_that_looks_back_too_far():
    analysis = proven(requests=[claude(LONG, turns(count), **MARK) for count in (3, 25)])
    assert (ids(analysis), analysis.now.cached) == ([MISPLACED], 0)


def test_too_many_markers():
    analysis = proven(requests=[claude([text(rules(30, f"kind {n}"), **MARK) for n in range(6)])])
    assert ids(analysis) == ["too_many_cache_markers"]
    assert ["cache_control" in b for b in analysis.rewrite.requests[0]["system"]] == [
        0,
        0,
        1,
        1,
        1,
        1,
    ]


def test_recent_openai_models_get_a_breakpoint_and_instructions_become_a_message():
    body = {"model": "gpt-5.6", "instructions": f"{LONG}\n{NOW}", "input": "Why?"}
    developer, user = proven(requests=[body]).rewrite.requests[0]["input"]
    assert developer["content"][0] == {
        "type": "input_text",
        "text": LONG,
        "prompt_cache_breakpoint": {"mode": "explicit"},
    }
    assert user == {"role": "user", "content": "Why?"}


def test_bedrock_gets_a_cache_point():
    body = in_every_format(LONG, "Why?")["bedrock-converse"][0]
    analysis = proven(requests=[body | {"system": [{"text": LONG}]}])
    assert (ids(analysis), analysis.rewrite.requests) == ([MISSING], [body])


def test_plain_text_for_a_model_with_markers_comes_with_a_marked_body():
    rewrite = analyze(prompt=f"{NOW}\n{LONG}", model=CLAUDE).to_dict()["rewrite"]
    assert rewrite["withMarker"] == {"system": [text(LONG, **MARK), text(f"\n\n{NOW}")]}


def test_under_the_minimum_nothing_is_saved():
    analysis = proven(requests=[claude([text(f"{NOW}\n{SHORT}", **MARK)])])
    assert (ids(analysis), analysis.wasted_usd_per_request) == (
        [HOSTILE, "prefix_below_minimum"],
        0,
    )
    assert analysis.to_dict()["provider"]["tokensShort"] == 1_024 - tokens(SHORT)
    assert f"{1_024 - tokens(SHORT)} tokens short" in analysis.headline


def test_the_providers_count_settles_a_prefix_near_the_minimum():
    body = claude([text(f"{NOW}\n{rules(52)}", **MARK)])
    unsure = analyze(requests=[body])
    assert unsure.is_near_minimum and unsure.recoverable_tokens == 0
    scaled = proven(requests=[body], provider_tokens=1_300)
    assert (scaled.now.total, scaled.is_near_minimum) == (1_300, False)
    assert scaled.recoverable_tokens == round(tokens(rules(52)) * 1_300 / unsure.now.total)


def test_hits_come_in_the_providers_steps():
    analysis = proven(prompt=f"{NOW}\n{LONG}", model="gpt-4o")
    assert analysis.fixed.cached == tokens(LONG) // 128 * 128
    assert usd_per_million_requests(analysis) == analysis.fixed.cached * (2.5 - 1.25)
    assert analysis.to_dict()["tokenizer"] == {
        "encoding": "o200k_base",
        "standIn": False,
        "scale": 1,
    }


def test_a_model_that_no_list_has_gets_tokens_and_no_dollars():
    body = chat(f"{NOW}\n{LONG}", turns(1), model="in-house-7")
    result = analyze(requests=[body], requests_per_month=5).to_dict()
    assert (result["model"], result["pricing"]["inputPerMillion"]) == ("in-house-7", None)
    assert result["prompt"]["potentialCachedTokens"] == tokens(LONG)
    assert result["summary"]["projectedMonthlyWasteUsd"] is None
    assert result["findings"][0]["wastedUsdPer1kRequests"] is None
    assert analyze(requests=[body], model="gpt-4o").model.id == "openai/gpt-4o"


def test_the_sample_model_ignores_markers_and_minimums():
    analysis = proven(requests=[claude(f"{NOW}\n{SHORT}")], model="Qwen/Qwen2.5-7B-Instruct")
    recovered = tokens(SHORT, "qwen3.5") - tokens("Current time: ", "qwen3.5")
    assert usd_per_million_requests(analysis) == pytest.approx(recovered * 0.035995)


def test_the_fix_applies_to_any_number_of_requests():
    fixed = fix_requests([f"Ticket {number * 7919}\n{SHORT}" for number in range(100)])
    assert fixed == [f"{SHORT}\n\nTicket {number * 7919}" for number in range(100)]


@pytest.mark.parametrize("model", ["gpt-4o", CLAUDE])
def test_a_body_with_one_message_has_its_instructions_there(model):
    message = {"role": "user", "content": [text(f"{NOW}\n{LONG}", **MARK)]}
    analysis = proven(requests=[{"model": model, "messages": [message]}])
    assert ids(analysis) == [HOSTILE]
    assert analysis.rewrite.requests[0]["messages"][0]["content"] == [text(LONG, **MARK), text(NOW)]


def test_a_missing_marker_is_as_severe_as_all_that_it_holds_up():
    analysis = proven(requests=[claude(f"{NOW}\n{LONG}")])
    assert [(f.id, f.severity) for f in analysis.findings] == [
        (MISSING, "critical"),
        (HOSTILE, "critical"),
    ]


def test_each_of_several_conversations_has_its_newest_turn_marked():
    histories = [turns(start + size, start) for start in (0, 20) for size in (1, 3)]
    fixed = proven(requests=[claude(LONG, history) for history in histories]).rewrite.requests
    assert [body["messages"][-1]["content"] for body in fixed] == [
        [text(history[-1]["content"], **MARK)] for history in histories
    ]


def test_content_that_is_an_object_is_one_segment():
    [segment] = lay_out([{"role": "tool", "content": {"name": "a"}}]).segments
    assert (segment.text, segment.path) == ('{"name":"a"}', "messages[0].content")
