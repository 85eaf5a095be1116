import json

from playwright.sync_api import expect

from tests.browser.steps import text_file, upload
from tests.logs.formats.records import openai_cost, openai_page, openai_usage


def test_a_cost_export_and_then_a_typed_total(page):
    usage = openai_page(*([openai_usage(n * 4_000_000)] for n in (1, 2, 3)))
    hostile = "![x](http://example.invalid/x.png)"
    costs = openai_page(
        [openai_cost(8), openai_cost(2, hostile)], *([openai_cost(n)] for n in (16, 24))
    )
    page.goto("/logs")
    upload(page, text_file("usage.json", json.dumps(usage)))
    page.get_by_role("tab", name="Reconcile").click()
    page.get_by_role("button", name="Add a cost export").click()
    upload(page.get_by_test_id("stPopoverBody"), text_file("costs.json", json.dumps(costs)))
    expect(
        page.get_by_role("heading", name="is $10.00 (16.7%) less than the $60.00")
    ).to_be_visible()
    expect(page.get_by_text("a steady 20% below")).to_be_visible()
    expect(page.get_by_text("example.invalid/x.png").first).to_be_visible()

    total = page.get_by_label("Or an invoice's total")
    total.fill("sixty")
    total.press("Enter")
    expect(page.get_by_text("is not a number")).to_be_visible()
    total.fill("$60")
    total.press("Enter")
    expect(page.get_by_role("heading", name="agrees with the $60.00 computed")).to_be_visible()
