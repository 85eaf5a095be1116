"""The Prompt page, without a browser."""

import json

import pytest

from cachemeter import analyze, estimate
from cachemeter.prompts.colouring import Fate, stretches
from cachemeter.reports.prompt_html import coloured, side_by_side
from tests.prompts.making import LONG, MARK, SHORT, TIMES, claude, rules, text

PROMPT = f"Hello there.\nCurrent time: {TIMES[0]}\n{SHORT}"


def test_it_opens_on_an_example_with_its_answer(open_page):
    app = open_page("prompt")
    assert not app.exception
    assert app.subheader[0].value.startswith(r"Example\: The fix makes")
    assert app.code[0].value.rstrip().endswith("</session>")


def test_a_value_can_be_marked_as_constant(open_page):
    app = open_page("prompt").text_area[0].set_value(PROMPT).run()
    app.button(key="prompt_accept_0_0").click().run()
    assert app.subheader[0].value.startswith("Nothing to fix")
    assert app.multiselect(key="prompt_constants").value == [TIMES[0]]


@pytest.mark.parametrize(
    ("key", "typed", "message"),
    [
        ("prompt_traffic", "lots", "Requests a month"),
        ("prompt_provider_tokens", "0", "token count"),
    ],
)
def test_bad_input_is_one_message_and_the_prompt_stays(open_page, key, typed, message):
    app = open_page("prompt").text_area[0].set_value(PROMPT).run()
    app.text_input(key=key).set_value(typed).run()
    [error] = app.error
    assert message in error.value
    assert app.text_area[0].value == PROMPT


def test_requests_from_another_page_are_compared(open_page):
    bodies = tuple(json.dumps(claude([text(f"Sent {t}\n{LONG}\ud800", **MARK)])) for t in TIMES)
    app = open_page("prompt", handoff_requests=(bodies, "no-such-model"))
    assert not app.exception
    assert tuple(box.value for box in app.text_area) == bodies
    assert app.subheader[0].value.startswith("The fix makes")


def test_each_stretch_of_the_prompt_has_its_fate():
    shown = [(PROMPT[start:end], fate) for start, end, fate in stretches(analyze(prompt=PROMPT))]
    assert shown == [
        ("Hello there.\nCurrent time: ", Fate.REUSED),
        (TIMES[0], Fate.PER_REQUEST),
        ("\n", Fate.NEW),
        (SHORT, Fate.WASTED),
    ]


def test_the_html_is_escaped_and_stays_small():
    analysis = analyze(prompt=f"<img src=x>\n{PROMPT}\n{rules(5_000)}")
    html = coloured(analysis.repair.given.prompts[0], stretches(analysis))
    assert "<img" not in html and "&lt;img src=x&gt;" in html
    assert len(html) < 10_000


def test_side_by_side_shows_what_is_invisible():
    html = side_by_side(["A", "B"], [f"Rules\n{SHORT}", f"Rules \r\n{SHORT}"])
    assert '<span class="cm-value">·␍</span>' in html


@pytest.mark.parametrize("given", [PROMPT, claude(LONG)])
def test_the_two_workloads_differ_by_the_saving_when_estimated(given):
    analysis = analyze(requests=[given], requests_per_month=1e6)
    before, after = (
        estimate(
            model=workload.model,
            requests_per_month=workload.requests_per_month,
            input_tokens_per_request=workload.input_tokens_per_request,
            output_tokens_per_request=0,
            cache_hit_rate=workload.cache_hit_rate,
            cache_write_rate=workload.cache_write_rate,
        ).to_dict()["mortar"]["breakdown"]["monthlyUsd"]
        for workload in analysis.workloads()
    )
    saving = analysis.to_dict()["summary"]["projectedMonthlyWasteUsd"]
    assert before - after == pytest.approx(saving, abs=0.011)
