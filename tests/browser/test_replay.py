import json
import re

from playwright.sync_api import expect

from tests.browser.steps import download, press, settle, text_file, upload
from tests.replays.rows import block_row, chat_row, words

MARKUP = "![x](http://example.invalid/x.png) <b>bold</b> ${a}_${b}"


def replay(page, name, rows):
    expect(page.get_by_role("tab", name="Bill")).to_be_visible()
    upload(settle(page), text_file(name, "\n".join(map(json.dumps, rows))))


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
    replay(page, "trace.jsonl", [block_row(ms, [1, 2, 3, 4], **model) for ms in (0, 60_000)])
    expect(page.get_by_text("At most 50% of the 4,096 input tokens")).to_be_visible()
    press(page, "tab", "Bill")
    expect(page.get_by_role("columnheader", name="Saving")).to_be_visible()
    # 4,096 tokens at $3 a million.
    assert "No cache,0%,0%,$0.01" in download(settle(page), "CSV").read_text(encoding="utf-8")
    press(page, "button", "Send to Estimate")
    # One write and one read of 2,048 tokens, at $3.75 and $0.30, every minute of 730 hours.
    expect(page.get_by_text("$363.29").first).to_be_visible()
    page.get_by_role("link", name="Replay").first.click()
    expect(page.get_by_text("At most 50% of the 4,096 input tokens")).to_be_visible()


def test_markup_in_a_log_stays_text(page):
    page.goto("/replay")
    rows = [chat_row(n, f"{MARKUP} {n}\n{words(1500)}", "Hi", model=MARKUP) for n in range(3)]
    replay(page, "*log* ${a}_${b}.jsonl", [*rows, chat_row(MARKUP, "", "")])
    expect(page.get_by_text("1 row could not be read").first).to_be_visible()
    for tab, text in {"Bill": "is not in the catalogue", "What to fix": "${a}_${b} 1"}.items():
        press(page, "tab", tab)
        expect(page.get_by_role("tabpanel").get_by_text(text)).to_be_visible()
        expect(page.locator(".katex, .stMain b, .stMain img[alt=x]")).to_have_count(0)
