"""The network's sums, and what it adds to the rules. None of these texts was trained on."""

import numpy as np
import pytest

from cachemeter import analyze
from cachemeter.prompts.values import find_known_forms, find_live_values, network
from tests.prompts.making import LONG, SHORT

TEXT = "Be kind. The kiln has been cooling since noon.\nNever open it above 200°C. Ask first."
FACTS = [
    "The dishwasher stopped mid-cycle a few minutes ago and is showing a drain fault.",
    "This shopper abandoned a basket with two duvet covers in it yesterday.",
    "Sein Paket wurde gestern beschädigt zugestellt, und er hat schon zweimal angerufen.",
]


def scores_by_hand(tokens):
    """One token and one sum at a time, in double precision."""
    w = network.weights()

    def layer(name, inputs):
        return np.asarray(inputs, float) @ w[f"{name}.weight"] + w[f"{name}.bias"]

    states = [
        w["rows"][w["row_of"][token]] * w["row_step"] + w["shapes"][w["shape_of"][token]]
        for token in tokens
    ]
    for gap in (1, 2, 4, 8):
        scaled = {at: s / np.sqrt(np.mean(s**2) + 1e-5) for at, s in enumerate(states)}
        for at, state in enumerate(states):
            around = [scaled.get(near, 0 * state) for near in (at - gap, at, at + gap)]
            states[at] = state + layer(f"mix_{gap}", np.concatenate(around)).clip(0)
    return [layer("token", state)[0] for state in states]


def sentences(text):
    tokens = network.tokens_of(text)
    starts = network.sentence_starts(tokens, network.weights())
    return tokens, starts, np.append(starts[1:], len(tokens))


def test_sentences_end_at_stops_and_line_ends_and_a_long_one_is_cut():
    tokens, starts, ends = sentences(TEXT + " a" * 60)
    texts = [
        network.tokenizer().decode(tokens[a:b].tolist()) for a, b in zip(starts, ends, strict=True)
    ]
    assert texts == [
        "Be kind.",
        " The kiln has been cooling since noon.\n",
        "Never open it above 200°C.",
        " Ask first.",
        " a" * 48,
        " a" * 12,
    ]


def test_the_quick_sums_equal_plain_ones():
    tokens, starts, ends = sentences(f"{TEXT}\n{SHORT}")
    assert network.score(tokens, starts, ends)[2] == pytest.approx(scores_by_hand(tokens), abs=1e-3)


@pytest.mark.parametrize("chosen", [[0], [1, 2], [1, 9], [3, 5, 40, 123]])
def test_a_sentence_scores_the_same_whichever_others_are_read(chosen):
    tokens, starts, ends = sentences(f"{TEXT}\n{LONG}")
    every = network.score(tokens, starts, ends)[0]
    some = network.score(tokens, starts[chosen], ends[chosen])[0]
    assert some == pytest.approx(every[chosen], abs=1e-3)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("fact", FACTS)
def test_a_fact_in_no_known_form_is_found_and_moved_whole(fact, line_end):
    opening = "Be kind. 😀\n\nBe brief.\n\n".replace("\n", line_end)
    prompt = opening + f"{fact}\n\n{SHORT}".replace("\n", line_end)
    assert not find_known_forms(prompt)
    [value] = find_live_values(prompt)
    assert len(opening) <= value.start < value.end <= len(opening + fact)
    assert analyze(prompt=prompt).rewrite.text.endswith(line_end + fact)


@pytest.mark.parametrize("fact", FACTS)
def test_what_was_said_earlier_in_a_conversation_is_no_finding(fact):
    said = [("system", SHORT), ("user", fact), ("assistant", SHORT), ("user", "And now?")]
    messages = [{"role": role, "content": content} for role, content in said]
    assert not analyze(messages=messages).findings


def test_the_network_overrules_a_weak_rule():
    text = "You lend out tools. Late returns cost £1 a day, and annual membership is £30."
    assert find_known_forms(text)
    assert not find_live_values(text)
