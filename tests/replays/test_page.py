import json
from xml.etree.ElementTree import fromstring

import pytest

from tests.replays.rows import block_row, chat_row, words

TRACE = "\n".join(json.dumps(block_row(60_000 * n, [1, 2, 3, 4], output_length=9)) for n in (0, 1))


def upload(app, text, name="trace.jsonl"):
    return app.file_uploader[0].set_value([(name, text.encode(), "text/plain")]).run()


def shown(elements):
    return " ".join(element.value for element in elements).replace("\\", "").replace("\u2060", "")


def column(app, header):
    """Its cells, in each table on the page."""
    for html in app.get("html"):
        if "<table" in html.proto.body:
            head, *rows = (
                [cell.text for cell in r] for r in fromstring(html.proto.body).iter("tr")
            )
            yield [row[head.index(header)] for row in rows]


def press(app, label, tab):
    app.session_state["replay_tab"] = tab
    app.run()
    app.session_state["replay_tab"] = tab
    return next(button for button in app.button if button.label == label).click().run()


@pytest.fixture
def app(open_page):
    app = open_page("replay")
    yield app
    assert not app.exception


def test_it_opens_on_the_labelled_demo_whose_fix_can_be_replayed(app):
    assert "synthetic demo" in shown(app.caption)
    press(app, "Replay with this fixed", "What to fix")
    assert "requests rewritten, the hit rate" in shown(app.markdown)


def test_an_upload_is_replayed_with_the_typed_points(app):
    upload(app, TRACE)
    app.text_input(key="replay_ttl").set_value("30s, 1m")
    app.text_input(key="replay_capacity").set_value("1,024,2k; 1,000,000").run()
    assert shown(app.subheader).startswith("At most 50% of the 4,096 input tokens in 2 requests")
    lifetimes, capacities = column(app, "Hit tokens")
    assert (lifetimes, capacities) == (
        ["0", "2,048", "2,048"],
        ["1,024", "1,536", "2,048", "2,048"],
    )


def test_bad_input_is_named_by_its_label_and_nothing_is_lost(app):
    upload(upload(app, TRACE), "", "empty.jsonl")
    assert "“empty.jsonl” is empty" in shown(app.error)
    assert not app.run().subheader
    app.button(key="way_back").click().run()
    assert "in 2 requests" in shown(app.subheader)
    app.text_input(key="replay_block_size").set_value("0").run()
    assert "Block size must be 1 or more" in shown(app.error)
    app.text_input(key="replay_block_size").set_value("").run()
    assert "in 2 requests" in shown(app.subheader)


def test_a_lone_surrogate_in_a_log_is_shown_as_a_replacement_character(app):
    rows = [chat_row(n, f"\ud800 {n}\n{words(500)}", "Hi", model="\ud800") for n in range(2)]
    upload(app, "\n".join(map(json.dumps, rows)))
    app.session_state["replay_tab"] = "What to fix"
    assert app.run().code[0].value == "\ufffd 0\n\ufffd 1"


def test_a_trace_asks_for_a_model_before_it_shows_a_bill(app):
    upload(app, TRACE)
    app.session_state["replay_tab"] = "Bill"
    assert "The log names no model" in shown(app.run().info)
    app.selectbox(key="replay_model").set_value("openai/gpt-4o")
    app.session_state["replay_tab"] = "Bill"
    assert next(column(app.run(), "Bill")) == ["$0.01", "$0.0079"]
