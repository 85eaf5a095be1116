"""Comparing several prompts: every cause, and no chance match."""

import json
import random

import pytest

from tests.prompts.making import LONG, SHORT, TIMES, ids, proven, rules, tokens

HOSTILE, ORDER = "cache_hostile_ordering", "nondeterministic_ordering"


def prose(seed, words):
    choose = random.Random(seed).choice
    common = [
        "the",
        "of",
        "and",
        "to",
        "a",
        "in",
        "is",
        "that",
        "for",
        "it",
        "as",
        "with",
        "was",
        "on",
        "be",
        "by",
        "at",
        "this",
        "have",
        "from",
        "or",
    ]
    return " ".join(choose(common) + "." * (n % 11 == 10) for n in range(words)) + "."


def kinds(analysis):
    return [evidence.kind for finding in analysis.findings for evidence in finding.evidence]


def test_the_fixed_part_of_a_timestamp_is_not_stable():
    analysis = proven(variants=[f"Time: {time}\n{SHORT}" for time in TIMES[:2]])
    assert analysis.now.cached == tokens("Time: ", "qwen3.5")
    assert [evidence.text for evidence in analysis.findings[0].evidence] == [TIMES[0]]


@pytest.mark.parametrize("sizes", [(5, 3_000), (3_000, 5), (400, 900, 40), (0, 200)])
def test_passages_of_any_length_move_with_their_tags(sizes):
    blocks = [f"<notes>\n{prose(size, size)}\n</notes>" for size in sizes]
    analysis = proven(variants=[f"{SHORT}\n\n{block}\n\n{rules(9, 'crate')}" for block in blocks])
    assert analysis.rewrite.requests == [f"{SHORT}\n\n{rules(9, 'crate')}\n\n{b}" for b in blocks]


def test_long_final_questions_that_share_words_are_healthy():
    questions = [f"Question: {prose(seed, 600)} Thank you." for seed in range(4)]
    analysis = proven(variants=[f"{SHORT}\n\n{question}\nAnswer:" for question in questions])
    assert ids(analysis) == []


def test_unrelated_prompts_share_nothing():
    analysis = proven(variants=[prose(seed, 2_000) for seed in range(16)])
    assert (ids(analysis), analysis.fixed.cached) == ([], 0)


def test_moved_text_goes_ahead_of_the_final_question():
    pairs = list(zip(TIMES, ["Why so late?", "Who signed for it?"], strict=False))
    analysis = proven(variants=[f"Time: {t}\n{SHORT}\n\nUser: {q}\nAgent:" for t, q in pairs])
    assert analysis.rewrite.requests == [
        f"{SHORT}\n\nTime: {t}\n\nUser: {q}\nAgent:" for t, q in pairs
    ]


def test_a_line_that_only_some_requests_have():
    extra = "- Offer the winter discount."
    analysis = proven(
        variants=[f"- Be kind.\n{line}- Be brief.\n{SHORT}" for line in ("", f"{extra}\n")]
    )
    assert analysis.rewrite.requests[1] == f"- Be kind.\n- Be brief.\n{SHORT}\n\n{extra}"


def test_values_in_repetitive_text():
    same = "Keep calm and carry on. " * 300
    analysis = proven(variants=[f"{same}It is {a}. {same}Ask {b}. {same}" for a, b in ("xy", "pq")])
    assert [evidence.text for evidence in analysis.findings[0].evidence] == ["x", "y"]


def test_findings_come_in_prefix_order_each_with_the_text_up_to_the_next():
    first, second, third = rules(4), rules(8, "crate"), rules(16, "sack")
    analysis = proven(
        variants=[
            f'{{"a": 1, "b": 2}}\n{first}\nTime: {TIMES[0]}\n{second}\nA note.\n{third}',
            f'{{"b": 2, "a": 1}}\n{first}\nTime: {TIMES[1]}\n{second}\nA note. \n{third}',
        ]
    )
    assert ids(analysis) == [ORDER, HOSTILE, HOSTILE]
    for finding, stable in zip(analysis.findings, (first, second, third), strict=True):
        assert finding.wasted_tokens_per_request == pytest.approx(tokens(stable, "qwen3.5"), abs=16)


@pytest.mark.parametrize(
    ("one", "other", "kind"),
    [
        ("Café rules\nfollow", "Café rules\r\nfollow", "line_ending"),
        ("Café rules", "Café rules\t ", "trailing_space"),
        ("Café rules", "Cafe\u0301 rules", "unicode_form"),
        ("Café rules", "\ufeffCafé\u200b rules", "zero_width"),
        ("Café rules", "Café\u00a0rules", "spacing"),
        ("Café rules\nfollow", "Café rules\n\n\nfollow", "blank_lines"),
    ],
)
@pytest.mark.parametrize("step", [1, -1])
def test_invisible_differences_are_named(one, other, kind, step):
    analysis = proven(variants=[f"{start}\n{SHORT}" for start in (one, other)[::step]])
    assert (ids(analysis), kinds(analysis)) == ([HOSTILE], [kind])
    assert len(set(analysis.rewrite.requests)) == 1


def records(names):
    return "".join(
        f"<skill>\n<name>{n}</name>\n<use>To {n} things.</use>\n</skill>\n" for n in names
    )


@pytest.mark.parametrize(
    ("one", "other", "kind"),
    [
        ("{'a': True, 'b': None}", "{'b': None, 'a': True}", "json_key_order"),
        ('{"tags": ["x", "y", "z"]}', '{"tags": ["z", "x", "y"]}', "json_list_order"),
        ('{"a": 1, "b": [2]}', '{\n  "a": 1,\n  "b": [2]\n}', "json_spacing"),
        ("1. Draw it\n2. Sum it\n3. Cite it", "1. Cite it\n2. Draw it\n3. Sum it", "line_order"),
        (records(["draw", "sum", "cite"]), records(["cite", "draw", "sum"]), "line_order"),
        ("Skills: draw, sum, cite.", "Skills: cite, draw, sum.", "word_order"),
        (
            f"{rules(3, 'a')}\n\n{rules(2, 'b')}",
            f"{rules(2, 'b')}\n\n{rules(3, 'a')}",
            "line_order",
        ),
    ],
)
def test_the_same_things_in_another_order(one, other, kind):
    analysis = proven(variants=[f"{start}\n\n{SHORT}" for start in (one, other)])
    assert (ids(analysis), kinds(analysis)) == ([ORDER], [kind])
    assert len(set(analysis.rewrite.requests)) == 1


def test_reordered_keys_in_the_final_question_are_healthy():
    questions = ['Check {"a": 1, "b": 2} for me', 'Is {"b": 7, "a": 9} right?']
    assert ids(proven(variants=[f"{SHORT}\n\n{question}" for question in questions])) == []


def test_a_last_line_end_in_only_one_file_is_healthy():
    assert ids(proven(variants=[SHORT, f"{SHORT} \n"])) == []


def test_a_prompt_that_is_all_json_stays_json():
    documents = [{"now": time, "task": {"user": time[-3:], "rules": LONG}} for time in TIMES]
    analysis = proven(variants=[json.dumps(document, indent=1) for document in documents])
    fixed = json.loads(analysis.rewrite.text)
    assert list(fixed.items()) == [
        ("task", {"rules": LONG}),
        ("now", TIMES[0]),
        ("task.user", "12Z"),
    ]


def test_a_sentence_leaves_a_long_json_string():
    analysis = proven(
        prompt=json.dumps({"system": f'Say "hi".\nCurrent time: {TIMES[0]}\n{SHORT}'})
    )
    assert json.loads(analysis.rewrite.text) == {
        "system": f'Say "hi".\n{SHORT}',
        "system (continued)": f"Current time: {TIMES[0]}\n",
    }


@pytest.mark.parametrize(
    "block",
    [
        "Today is {}.",
        "Session details\nTime: {}",
        "The caller's details are below.\nTime: {}",
        "Context:\n- time: {}\n- region: north",
        "## Context\n\nTime: {}\nRegion: north",
        "<env>\nRegion: north\n<now>{}</now>\n</env>",
        "| Field | Value |\n|---|---|\n| Time | {} |",
        'State:\n```json\n{{"time": "{}", "region": "north"}}\n```',
        "---\ntime: {}\nregion: north\n---",
        "This request reached the depot's front desk, on the night line, at\nexactly {} or so.",
    ],
)
def test_a_value_moves_with_all_that_labels_it(block):
    stable = f"## Rules\n{SHORT}"
    analysis = proven(variants=[f"{block.format(time)}\n\n{stable}" for time in TIMES])
    assert analysis.rewrite.text == f"{stable}\n\n{block.format(TIMES[0])}"


def test_a_value_leaves_the_tag_that_holds_the_instructions():
    analysis = proven(prompt=f"<system>Today is {TIMES[0]}. {SHORT}</system>")
    assert analysis.rewrite.text == f"<system>{SHORT}</system>\n\nToday is {TIMES[0]}."


def test_text_with_no_sentences_gives_up_only_the_value():
    analysis = proven(variants=[f"session {name} " + "word " * 500 for name in ("ab12", "cd34")])
    assert analysis.rewrite.text.endswith("word\n\nsession ab12")


@pytest.mark.parametrize("start", ["Request {}:", "id={}", "You are helping {},"])
def test_a_very_long_sentence_is_cut_after_its_value(start):
    rest = "and you weigh each parcel with care " * 5
    rest = f"You are kind {rest}" if start.endswith(":") else rest
    analysis = proven(variants=[f"{start.format(name)} {rest}" for name in ("ab12", "cd34")])
    assert analysis.rewrite.text == f"{rest.strip()}\n\n{start.format('ab12')}"


def test_log_lines_that_agree_by_chance_are_not_stable():
    line = "09:{:02} INFO the request to the inventory service completed, and missed the cache\n"
    logs = ["".join(line.format(n * step % 60) for n in range(1, 25)) for step in (7, 11)]
    assert ids(proven(variants=[f"{SHORT}\n\nLogs:\n{log}" for log in logs])) == []


def test_json_beside_a_value_is_not_split():
    document = '{"note": "Prices include tax. Say so.", "currency": "EUR"}'
    analysis = proven(variants=[f"Time: {time} {document}\n{SHORT}" for time in TIMES])
    assert document in analysis.rewrite.text


@pytest.mark.parametrize("head", ["", "Time: {}\n"])
def test_a_sliding_transcript_is_restored_not_shuffled(head):
    def talk(start, end):
        return "".join(
            f"User: {prose(n, 20)}\nAgent: {prose(-n - 1, 30)}\n" for n in range(start, end)
        )

    analysis = proven(
        variants=[f"{head.format(TIMES[n])}{SHORT}\n{talk(n, n + 5)}" for n in range(3)]
    )
    assert ids(analysis) == [HOSTILE] * bool(head) + ["sliding_history"]
    assert analysis.rewrite.requests[2].startswith(f"{SHORT}\n{talk(0, 7)}")
    assert analysis.fixed.cached == pytest.approx(tokens(SHORT + talk(1, 5), "qwen3.5"), abs=6)


def test_text_with_no_spaces_keeps_its_stable_middle():
    analysis = proven(variants=[f"{mark}{'語' * 3_000}{mark}" for mark in "甲乙"])
    assert analysis.rewrite.text.startswith("語" * 3_000)


@pytest.mark.parametrize(("opening", "closing"), [("[", "]"), ('{"a":', "}")])
def test_json_too_deep_to_parse_is_just_text(opening, closing):
    deep = f"{opening * 5_000}1{closing * 5_000}"
    analysis = proven(variants=[f"Time: {time}\n{deep}" for time in TIMES])
    assert analysis.rewrite.text == f"{deep}\n\nTime: {TIMES[0]}"
