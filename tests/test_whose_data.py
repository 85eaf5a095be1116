"""A page says when its results are made up, and shows none under a refusal."""

import json

import pytest

USAGE = json.dumps({"model": "gpt-4o", "prompt_tokens": 9, "completion_tokens": 1})


def headline(app):
    assert not app.exception
    return "".join(h.value for h in app.subheader).replace("\\", "").replace("\u2060", "")


def press(app, label):
    return next(button for button in app.button if button.label == label).click().run()


def upload(app, text):
    return app.file_uploader[0].set_value([("mine.jsonl", text.encode(), "text/plain")]).run()


@pytest.mark.parametrize(
    ("page", "label"),
    [("prompt", "Example: "), ("logs", "Synthetic demo: "), ("replay", "Synthetic demo: ")],
)
def test_a_refused_upload_hides_the_labelled_demo_until_it_is_asked_for(open_page, page, label):
    app = open_page(page)
    if page == "logs":
        press(app, "Try the synthetic demo log")
    demo = headline(app)
    assert demo.startswith(label)
    assert (headline(upload(app, "")), len(app.error), len(app.metric)) == ("", 1, 0)
    assert headline(app.button(key="way_back").click().run()) == demo
    assert headline(app.switch_page("../pages/prices.py").run()).startswith("Prices come")


def test_logs_that_cannot_be_replayed_leave_no_demo_to_send_on(open_page):
    app = upload(open_page("logs"), USAGE)
    assert headline(app)
    assert "demo" not in headline(app)
    press(app.switch_page("../pages/replay.py").run(), "Use the logs from the Logs page")
    assert (headline(app), len(app.error)) == ("", 1)
    assert "Send to Estimate" not in [button.label for button in app.button]


def test_the_label_follows_the_demo_to_estimate(open_page):
    app = press(open_page("replay"), "Send to Estimate")
    assert headline(app).startswith("Synthetic demo: Caching")
