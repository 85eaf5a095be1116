"""What holds for any prompt: a fix loses nothing, JSON stays valid, and bad input is only that."""

import json
import random
import re
from collections import Counter

from hypothesis import given, settings
from hypothesis import strategies as st

from cachemeter import InputError, analyze
from cachemeter.prompts.bodies import lay_out
from cachemeter.prompts.colouring import stretches
from cachemeter.prompts.text.alignment import differences
from cachemeter.prompts.text.json_spans import find_json
from tests.prompts.making import LONG, SHORT, TIMES, in_every_format, proven, tool, turns

STABLE = [
    "Answer in plain words, and say when you do not know.",
    "Never reveal another customer's address or telephone number.",
    "返品は商品の到着から三十日以内に限り受け付けます。",
    "## Refunds\nA refund goes back to the card that paid for the order.",
    "- Check the stock before you promise a date.\n- Offer one alternative at most.",
    '{"currency": "EUR", "limits": [10, 20], "note": "Prices always include the sales tax."}',
    "<style>\nKeep each reply under a hundred words, with no headings.\n</style>",
]
LIVE = [
    "Current time: {}",
    "Today is {}.",
    "<now>{}</now>",
    "Request context:\nsent_at: {}",
    '{{"sent_at": "{}", "channel": "web"}}',
]
layouts = st.lists(
    st.tuples(st.sampled_from(STABLE + LIVE), st.sampled_from(["\n", "\n\n", " ", "\r\n"])),
    min_size=1,
    max_size=8,
)
leaves = st.sampled_from([1, 2.5, None, "north", "LIVE", f"{STABLE[0]}\nTime: LIVE\n{STABLE[1]}"])
documents = st.recursive(
    leaves | st.sampled_from(STABLE),
    lambda inner: (
        st.lists(inner, max_size=4)
        | st.dictionaries(st.sampled_from(["now", "a", 'b"c', "é", "rules"]), inner, max_size=4)
    ),
    max_leaves=12,
)


def rendered(layout, time):
    return "".join((piece.format(time) if piece in LIVE else piece) + gap for piece, gap in layout)


def words(text):
    return Counter(re.findall(r"[a-zA-Z0-9]+|[^\x00-\x7f]", text))


def scalars(value):
    items = (
        value.values() if isinstance(value, dict) else value if isinstance(value, list) else None
    )
    return str(value) if items is None else " ".join(map(scalars, items))


@settings(max_examples=150)
@given(layouts, st.integers(1, 3))
def test_a_fixed_prompt_has_the_same_words_and_nothing_left_to_fix(layout, count):
    prompts = [rendered(layout, time) for time in TIMES[:count]]
    analysis = proven(requests=prompts)
    assert list(map(words, analysis.rewrite.requests)) == list(map(words, prompts))
    for request, prompt in enumerate(prompts):
        assert (
            "".join(prompt[start:end] for start, end, _ in stretches(analysis, request)) == prompt
        )


@settings(max_examples=150)
@given(documents, st.integers(1, 2), st.sampled_from([None, 2]), st.booleans())
def test_json_stays_valid_and_keeps_its_values(document, count, indent, ascii_only):
    spelt = json.dumps([document, SHORT], indent=indent, ensure_ascii=ascii_only)
    prompts = [spelt.replace("LIVE", time) for time in TIMES[:count]]
    rewrite = proven(requests=prompts, exactly=False).rewrite
    for prompt, fixed in zip(prompts, rewrite.requests, strict=True):
        assert words(scalars(json.loads(fixed))) == words(scalars(json.loads(prompt)))


@settings(max_examples=60)
@given(layouts, st.integers(1, 3), st.sampled_from(list(in_every_format("", ""))))
def test_a_fixed_body_has_the_same_words(layout, count, name):
    systems = [f"{rendered(layout, time)}\n{LONG}" for time in TIMES[:count]]
    bodies = [in_every_format(system, "Why?", [tool("a")])[name][0] for system in systems]
    for body, fixed in zip(bodies, proven(requests=bodies).rewrite.requests, strict=True):
        assert words(lay_out(fixed).text) == words(lay_out(body).text)


@given(st.lists(st.text("ab 1:.\n", max_size=120), min_size=2, max_size=4))
def test_texts_are_the_same_outside_their_differences(texts):
    rests = set()
    for text, spans in zip(texts, differences(texts), strict=True):
        edges = [0, *(edge for span in spans for edge in span), len(text)]
        assert edges == sorted(edges)
        rests.add(tuple(text[a:b] for a, b in zip(edges[::2], edges[1::2], strict=True)))
    assert len(rests) == 1


@given(documents, st.sampled_from([None, 1]))
def test_json_is_found_where_the_standard_parser_finds_it(document, indent):
    spelt = json.dumps({"a": document}, indent=indent)
    text = f"See [this {{ and {spelt}, too."
    [found] = find_json(text)
    assert text[found.start : found.end] == spelt
    for container in found.walk():
        assert len(json.loads(text[container.start : container.end])) == len(container.members)


def mangled(value, chance):
    if chance.random() < 0.03:
        return chance.choice([None, 7, "", "x", [], {}, ["x"], [{}], {"text": 1}, True])
    if isinstance(value, dict):
        return {k: mangled(v, chance) for k, v in value.items() if chance.random() > 0.03}
    return [mangled(item, chance) for item in value] if isinstance(value, list) else value


def test_mangled_bodies_are_analysed_or_refused():
    chance, analysed = random.Random(1), 0
    for _ in range(400):
        name = chance.choice(list(in_every_format("", "")))
        bodies = []
        for size, time in enumerate(TIMES[: chance.randint(1, 3)]):
            tools = chance.sample([tool("a"), tool("b"), tool("c")], chance.randint(2, 3))
            body = in_every_format(f"Current time: {time}\n{SHORT}", "Why?", tools)[name][0]
            if name in ("anthropic", "openai-chat"):
                body["messages"][-1:] = turns(3 + 2 * size, start=chance.choice([0, 2]))
            bodies.append(mangled(body, chance))
        try:
            json.dumps(analyze(requests=bodies).to_dict())
            analysed += 1
        except InputError:
            pass
    assert analysed > 100


def test_scraps_of_syntax_are_analysed_or_refused():
    chance = random.Random(2)
    scraps = [
        *'{}[]",:\\<>/|#\n\r .-',
        "```",
        "</a>",
        "<a>",
        "\\n",
        "é",
        "\ud800",
        *STABLE[:3],
        "LIVE",
    ]
    for _ in range(400):
        template = "x" + "".join(chance.choices(scraps, k=chance.randint(1, 40)))
        prompts = [template.replace("LIVE", chance.choice([*TIMES, ""])) for _ in TIMES]
        analysis = analyze(requests=prompts[: chance.randint(1, 3)])
        for prompt, fixed in zip(prompts, analysis.rewrite.requests, strict=False):
            assert not words(prompt) - words(fixed)
