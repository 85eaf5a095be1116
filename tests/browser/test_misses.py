from playwright.sync_api import expect

from tests.browser.steps import download, upload
from tests.logs.misses.chats import HOSTILE, chat_log


def test_from_the_demos_top_finding_to_its_rows_a_query_and_the_report(page):
    page.goto("/logs")
    page.locator(".st-key-log_demo button").click()
    expect(page.get_by_text("hit rate fell from 89% to 0%")).to_be_visible()
    assert "$159.01" in download(page, "Download a report").read_text(encoding="utf-8")

    page.get_by_role("button", name="All misses").click()
    page.get_by_text("Conversations", exact=True).click()
    expect(page.get_by_text("45 min pause")).to_be_visible()
    page.get_by_text("Findings", exact=True).click()
    page.locator(".st-key-finding_rows_1 button").click()
    expect(page.get_by_text("of 147")).to_be_visible()

    page.get_by_role("tab", name="SQL").click()
    box = page.get_by_role("textbox", name="A DuckDB query")
    box.fill("DELETE FROM requests")
    page.get_by_role("button", name="Run").click()
    expect(page.get_by_text("Only a SELECT can run here")).to_be_visible()
    page.get_by_role("tab", name="Reprice").click()
    expect(page.get_by_text("would cost the same")).to_be_visible()
    page.get_by_role("tab", name="SQL").click()
    expect(box).to_have_value("DELETE FROM requests")
    box.fill("SELECT row_id FROM requests")
    page.get_by_role("button", name="Run").click()
    expect(page.get_by_text("147 rows", exact=True)).to_be_visible()


def test_names_stay_text_and_a_miss_opens_in_the_analyser(page, tmp_path):
    page.goto("/logs")
    upload(page, chat_log(tmp_path))
    expect(page.get_by_text("**$a_$b**").first).to_be_visible()
    page.get_by_role("tab", name="Misses").click()
    page.get_by_text("Conversations", exact=True).click()
    expect(page.get_by_text("A triangle marks a miss")).to_be_visible()
    assert HOSTILE in page.locator(".st-key-misses_conversation input").input_value()
    page.locator(".st-key-conversation_why button").first.click()
    expect(page.get_by_text("Sent from another page")).to_be_visible()
