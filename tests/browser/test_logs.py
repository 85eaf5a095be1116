import csv
import json
from datetime import datetime, timedelta

import pytest
from playwright.sync_api import expect

from tests.browser.steps import choose, download, press, settle, upload

MARKUP = "![x](http://outside.invalid/x.png) <img src=http://outside.invalid/y.png> $a_b$ \\\"'"


def gateway_log(path, model="big", extra=None):
    """Ten days of one request an hour. Each costs PKR 1 on `model` and PKR 0.25 on `small`."""
    rows = [
        {
            "req_id": f"{name}-{hour}",
            "timestamp": f"{datetime(2026, 9, 1) + timedelta(hours=hour):%Y-%m-%dT%H:%M}:00Z",
            "model": name,
            "status": 200,
            "metrics": {"prompt_tokens": 2000, "tokens_generated": 10, "total_ms": 500},
            "financials": {"cost_pkr": cost},
            "upstream": {"model": "openai/gpt-4o"},
            **(extra or {}),
        }
        for hour in range(240)
        for name, cost in (("small", 0.25), (model, 1))
    ]
    path.write_text("\n".join(map(json.dumps, rows)))
    return path


def open_log(page, path):
    page.goto("/logs")
    upload(page, path)
    expect(page.get_by_text("480 requests cost PKR 300.00.")).to_be_visible()


def centre(mark):
    mark.scroll_into_view_if_needed()
    box = mark.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def click_first_request(page):
    # The table takes no click until it has measured itself and listed its cells.
    expect(page.get_by_test_id("glide-cell-0-0")).to_be_attached()
    box = page.get_by_test_id("stDataFrame").first.bounding_box()
    page.mouse.click(box["x"] + 80, box["y"] + 52, delay=50)


@pytest.fixture
def log(tmp_path):
    return gateway_log(tmp_path / "log.jsonl")


def test_a_brush_and_a_click_narrow_every_view_down_to_the_requests(page, log):
    open_log(page, log)
    page.get_by_role("tab", name="Explore").click()
    expect(page.get_by_text("Spend: PKR 300.00 in all, led by PKR 240.00 for big.")).to_be_visible()

    def bar(time):
        return page.locator(f'path[aria-label*="{time}"][aria-label*="Group: big"]')

    first, last = centre(bar("2026-09-03 00:00")), centre(bar("2026-09-04 21:00"))
    page.mouse.move(*first)
    page.mouse.down()
    page.mouse.move(*last, steps=5)
    page.mouse.up()
    expect(page.get_by_role("button", name="3 Sep 2026 to 4 Sep 2026 (UTC)")).to_be_visible()
    label = page.locator("svg text", has_text="PKR 12.00")
    expect(label).to_be_visible()
    settle(page)
    page.mouse.click(*centre(label))
    expect(page.get_by_text("Spend: PKR 12.00 for small.")).to_be_visible()

    page.get_by_role("button", name="See these requests").click()
    expect(page.get_by_text("Rows 1 to 48 of 48.")).to_be_visible()
    with download(page, "CSV").open(encoding="utf-8-sig") as file:
        ids = [row["request_id"] for row in csv.DictReader(file)]
    assert ids == [f"small-{hour}" for hour in range(95, 47, -1)]
    click_first_request(page)
    expect(page.get_by_role("definition").first).to_have_text("small-95")

    page.get_by_role("link", name="Prices").first.click()
    expect(page).to_have_title("Prices · Cachemeter")
    page.get_by_role("link", name="Logs").first.click()
    expect(page.get_by_text("Rows 1 to 48 of 48.")).to_be_visible()
    page.get_by_role("button", name="Model: small").click()
    expect(page.get_by_text("Rows 1 to 50 of 96.")).to_be_visible()


def test_a_click_on_a_bar_then_an_estimate_from_it(page, log):
    open_log(page, log)
    bar = page.locator('path[aria-label*="2026-09-05 06:00"]')
    expect(bar).to_be_visible()
    settle(page)
    page.mouse.click(*centre(bar))
    expect(page.get_by_text("6 requests cost PKR 3.75.")).to_be_visible()
    page.get_by_role("button", name="Estimate from this selection").click()
    expect(page).to_have_title("Estimate · Cachemeter")
    # Two an hour for 730 hours, at $2.50 and $10 for a million tokens.
    expect(page.get_by_text("$7.45").first).to_be_visible()


def test_text_from_a_log_stays_text_in_every_view(page, tmp_path):
    named = {"id": MARKUP, "name": MARKUP}
    extra = {"key": named, "project": named, "user_agent": MARKUP, "metadata": {MARKUP: MARKUP}}
    open_log(page, gateway_log(tmp_path / "log.jsonl", MARKUP, extra))
    page.get_by_role("tab", name="Explore").click()
    expect(page.get_by_role("heading", name="led by")).to_contain_text("<img src=http")
    label = page.locator("svg text", has_text="PKR 240.00")
    expect(label).to_be_visible()
    settle(page)
    page.mouse.click(*centre(label))
    expect(page.get_by_role("button", name="Model: ![x]")).to_be_visible()
    page.get_by_role("tab", name="Requests").click()
    expect(page.get_by_text("Rows 1 to 50 of 240.")).to_be_visible()
    settle(page)
    click_first_request(page)
    expect(page.get_by_role("definition").last).to_have_text(MARKUP)
    assert page.locator("img[src*=outside]").count() == 0


def test_a_chart_follows_its_filters_and_keeps_a_name_that_streamlit_would_renumber(page, tmp_path):
    open_log(page, gateway_log(tmp_path / "log.jsonl", "view_7"))
    press(page, "tab", "Explore")
    over_time, by_group = (page.get_by_test_id("stVegaLiteChart").nth(n) for n in (0, 1))
    expect(over_time.locator(".role-legend-label")).to_have_text(["view_7", "small"])
    expect(by_group.get_by_text("view_7")).to_be_visible()
    choose(page, "Interval", "Day")
    expect(over_time.get_by_text("Time (UTC), by day")).to_be_visible()
    choose(page, "Period", "Last 24 hours")
    # Two models, on the two days that those hours touch.
    expect(over_time.locator("path[aria-roledescription=bar]")).to_have_count(4)
