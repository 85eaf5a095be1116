"""A fix delivers what it claims: on the next request, and by a reckoning that is not its own."""

import json

import pytest

from cachemeter import analyze
from cachemeter.prompts import scanner
from cachemeter.prompts.values import find_live_values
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

NOW = f"Current time: {TIMES[0]}"
IMAGE = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AAAA"}}


def blocks(body):
    contents = [body["system"], *(message["content"] for message in body["messages"])]
    return [
        b for content in contents for b in ([text(content)] if type(content) is str else content)
    ]


def read_by_claude(earlier, later):
    """Tokens up to the last block that the earlier request marked and the later one repeats."""
    read = total = 0
    for sent, resent in zip(blocks(earlier), blocks(later), strict=False):
        if sent["text"] != resent["text"]:
            break
        total += tokens(sent["text"])
        read = total if "cache_control" in sent else read
    return read


def fixed_alone(body):
    return analyze(requests=[body]).rewrite.requests[0]


def user(*content):
    return {"role": "user", "content": list(content)}


def test_a_marked_question_is_not_claimed_once_text_is_moved_behind_it():
    bodies = [
        claude(f"Current time: {time}\n{LONG}", [user(text(rules(40, topic), **MARK))])
        for time, topic in zip(TIMES, ("crate", "letter"), strict=False)
    ]
    assert analyze(requests=bodies[:1]).fixed.cached == tokens(LONG)
    assert read_by_claude(*map(fixed_alone, bodies)) == tokens(LONG)


def test_the_newest_tool_result_is_not_claimed_once_a_turn_is_added_behind_it():
    call = {"id": "a", "type": "function", "function": {"name": "look", "arguments": "{}"}}
    history = [
        {"role": "user", "content": "Look."},
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "a", "content": rules(100, "crate")},
    ]
    analysis = analyze(requests=[chat(f"{NOW}\n{LONG}", history)])
    assert tokens(LONG) - 128 < analysis.fixed.cached < tokens(LONG) + 40


@pytest.mark.parametrize("ending", ["", " ", "\n"])
def test_markers_put_on_one_request_let_the_next_read_all_of_it(ending):
    history = [turn | {"content": turn["content"] + ending} for turn in turns(5)]
    earlier, later = claude(LONG + ending, history[:3]), claude(LONG + ending, history)
    everything = sum(tokens(block["text"]) for block in blocks(earlier))
    assert read_by_claude(fixed_alone(earlier), fixed_alone(later)) == everything


def test_a_moved_value_is_not_claimed_where_it_lands_among_examples():
    stable = f"{SHORT}\n\n## Examples\n" + "Q: Where is it?\nA: On its way.\n" * 3
    analysis = analyze(prompt=f"{NOW}\n{stable}", model="gpt-oss-120b")
    assert analysis.rewrite.reuse.shared <= tokens(f"{stable}\nCurrent time: ")


def test_a_passing_note_is_left_after_the_marker_in_the_newest_request_too():
    def request(count):
        *past, last = turns(count)
        note = f"{last['content']}\n\n<editor>\nOpen tab: {count}.py\n</editor>"
        return claude([text(LONG, **MARK)], [*past, user(text(note, **MARK))])

    newest = proven(requests=[request(5), request(7)]).rewrite.requests[1]["messages"][-1]
    assert newest["content"] == [
        text(turns(7)[-1]["content"], **MARK),
        text("\n\n<editor>\nOpen tab: 7.py\n</editor>"),
    ]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (f"[Current time: {TIMES[0]}]", f"[Current time: {TIMES[1]}]"),
        ("<recall>\n- Likes tea\n</recall>", "<recall>\n- Owns a van\n- Works nights\n</recall>"),
    ],
)
def test_what_an_edit_brought_in_goes_last_with_its_label(before, after):
    bodies = [
        chat(LONG, [{"role": "user", "content": opening}, *turns(count, 1)])
        for opening, count in ((before, 7), (after, 9))
    ]
    assert proven(requests=bodies).rewrite.requests[1]["messages"][-1]["content"].endswith(after)


@pytest.mark.parametrize("name", in_every_format("", ""))
def test_a_value_from_a_tool_is_moved_as_words(name):
    def body(folder):
        shell = tool("shell")
        description = f"Where to run. It defaults to {folder} for this user."
        shell["input_schema"]["properties"]["query"]["description"] = description
        return in_every_format(LONG, "Why?", [shell])[name][0]

    fixed = proven(requests=[body("/home/ada/shop"), body("/srv/li")]).rewrite.text
    assert "For the tool shell, parameter query: It defaults to /home/ada/shop for this" in fixed


def test_a_first_image_costs_claude_its_messages():
    def request(*last):
        return claude([text(LONG, **MARK)], [*turns(2 + 2 * len(last)), user(*last)])

    earlier = request(text(turns(5)[-1]["content"], **MARK))
    analysis = proven(requests=[earlier, request(IMAGE, text("And this?", **MARK))])
    assert ids(analysis) == ["images_changed"]
    assert (analysis.now.cached, analysis.fixed.cached) == (tokens(LONG), tokens(LONG))
    assert ids(analyze(requests=[earlier, request(text("Look."), text("This?", **MARK))])) == []


def test_a_marker_on_too_short_a_prefix_is_a_finding_and_no_marker_is_a_note():
    analysis = analyze(requests=[claude([text(SHORT, **MARK)])])
    [finding] = analysis.findings
    assert (finding.id, finding.evidence[0].path) == ("prefix_below_minimum", "system[0].text")
    assert f"{1_024 - tokens(SHORT)} tokens short" in finding.detail
    assert not analysis.has_fix
    unmarked = analyze(requests=[claude(SHORT)])
    assert (ids(unmarked), unmarked.tokens_short) == ([], 1_024 - tokens(SHORT))


@pytest.mark.parametrize("order", [(2, 1, 0), (1, 0, 2), (1, 2, 0)])
def test_a_conversation_may_be_given_in_any_order(order):
    bodies = [
        chat(f"Current time: {time}\n{LONG}", turns(3 + 2 * n)) for n, time in enumerate(TIMES)
    ]
    expected, shuffled = proven(requests=bodies), proven(requests=[bodies[n] for n in order])
    assert (shuffled.now, shuffled.fixed) == (expected.now, expected.fixed)
    assert shuffled.rewrite.requests == [expected.rewrite.requests[n] for n in order]
    evidence = shuffled.findings[0].evidence[0]
    assert evidence.text in json.dumps(bodies[order[evidence.request]])


@pytest.mark.parametrize("role", ["system", "user", "assistant", "tool"])
def test_a_live_value_in_any_turn_of_messages_but_the_last_is_found(role):
    contents = ["Café rules.", f"Noted. {NOW}", "Thanks.", "Why?"]
    roles = ["system", role, "assistant", "user"]
    messages = [{"role": r, "content": c} for r, c in zip(roles, contents, strict=True)]
    [evidence] = analyze(messages=messages).findings[0].evidence
    assert "\n".join(contents).encode()[evidence.start : evidence.end].decode() == TIMES[0]


@pytest.mark.parametrize("place", [0, 300, 599])
def test_a_long_rewrite_is_read_again_only_around_its_seams(place, monkeypatch):
    lines, read = rules(600).split("\n"), []
    prompt = "\n".join([*lines[:place], NOW, *lines[place:]])
    proven(prompt=prompt)
    monkeypatch.setattr(
        scanner, "find_live_values", lambda t: read.append(t) or find_live_values(t)
    )
    assert analyze(prompt=prompt).rewrite.text == f"{rules(600)}\n\n{NOW}"
    assert sum(map(len, read)) < 1.2 * len(prompt)


@pytest.mark.parametrize(
    ("requests", "warm"),
    # 1 − e^(−λT), with five minutes' lifetime and 730 hours in a month.
    [(300, "3%"), (8_760, "63%"), (1_000_000, None)],
)
def test_a_saving_on_thin_traffic_is_given_as_a_ceiling(requests, warm):
    analysis = analyze(prompt=f"{NOW}\n{LONG}", model=CLAUDE, requests_per_month=requests)
    cautions = [note for note in analysis.notes if "warm cache" in note]
    assert ("saves at most" in analysis.headline) == bool(warm) == bool(cautions)
    assert all(f"only {warm} of" in note for note in cautions)


@pytest.mark.parametrize(
    ("order", "is_noted"), [("Use the time above.", True), ("Refer orders above $50.", False)]
)
def test_a_reference_that_the_move_may_break_is_noted(order, is_noted):
    notes = analyze(prompt=f"{NOW}\n{order}\n{SHORT}").notes
    assert any("“above”" in note for note in notes) == is_noted
