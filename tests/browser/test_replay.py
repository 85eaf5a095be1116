import json
import re

from playwright.sync_api import expect

from tests.replays.rows import block_row, chat_row, words

MARKUP = "![x](http://example.invalid/x.png) <b>bold</b> ${a}_${b}"


def settled(page):
    """A widget that is used while a run still draws the page can be replaced under the pointer."""
    expect(page.get_by_role("tab", name="Bill")).to_be_visible()
    expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")
    return page


def press(page, role, name):
    settled(page).get_by_role(role, name=name).first.click()


def upload(page, name, rows):
    data = "\n".join(row if isinstance(row, str) else json.dumps(row) for row in rows).encode()
    file = {"name": name, "mimeType": "text/plain", "buffer": data}
    settled(page).locator("input[type=file]").set_input_files(file)


def test_the_demo_is_fixed_and_opened_in_the_analyser(page):
    page.goto("/replay")
    press(page, "tab", "What to fix")
    expect(page.get_by_text("Current time").first).to_be_visible()
    press(page, "button", "Replay with all fixed")
    expect(page.get_by_text(re.compile(r"goes from 1\d\.\d% to [89]\d"))).to_be_visible()
    press(page, "button", "Open in the prompt analyser")
    expect(page).to_have_title("Prompt · Cachemeter")
    expect(page.get_by_text("Current time").locator("visible=true").first).to_be_visible()


def test_a_traces_bill_reaches_estimate_and_the_trace_is_still_there_after(page):
    page.goto("/replay")
    model = {"model": "claude-sonnet-4-5", "output_length": 0}
    upload(page, "trace.jsonl", [block_row(ms, [1, 2, 3, 4], **model) for ms in (0, 60_000)])
    expect(page.get_by_text("At most 50% of the 4,096 input tokens")).to_be_visible()
    press(page, "button", "Send to Estimate")
    # One write and one read of 2,048 tokens, at $3.75 and $0.30, every minute of 730 hours.
    expect(page.get_by_text("$363.29").first).to_be_visible()
    page.get_by_role("link", name="Replay").first.click()
    expect(page.get_by_text("At most 50% of the 4,096 input tokens")).to_be_visible()


def test_markup_in_a_log_stays_text(page):
    page.goto("/replay")
    rows = [chat_row(n, f"{MARKUP} {n}\n{words(1500)}", "Hi", model=MARKUP) for n in range(3)]
    upload(page, "*log* ${a}_${b}.jsonl", [*rows, chat_row(MARKUP, "", "")])
    expect(page.get_by_text("1 row could not be read").first).to_be_visible()
    for tab, text in {"Bill": "is not in the catalogue", "What to fix": "${a}_${b} 1"}.items():
        press(page, "tab", tab)
        expect(page.get_by_role("tabpanel").get_by_text(text)).to_be_visible()
        expect(page.locator(".katex, .stMain b, .stMain img[alt=x]")).to_have_count(0)
