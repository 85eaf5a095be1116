import tomllib
from pathlib import Path

from playwright.sync_api import expect


def test_browse_a_model_then_bring_a_rate_card_and_keep_it(page):
    page.goto("/prices")
    page.get_by_label("Search models").fill("google/gemini-2.5-pro")
    page.keyboard.press("Enter")
    expect(page.get_by_text("2,048 tokens")).to_be_visible()
    expect(page.get_by_text("Price history")).to_be_visible()

    page.get_by_role("tab", name="Your rate card").click()
    card = {"name": "card.csv", "mimeType": "text/csv", "buffer": b"Model;Input\nin-house;0,25\n"}
    page.locator("input[type=file]").set_input_files(card)
    expect(page.get_by_text("In use: 1 line.")).to_be_visible()

    page.get_by_role("link", name="Estimate").first.click()
    expect(page).to_have_title("Estimate · Cachemeter")
    page.get_by_role("link", name="Prices").first.click()
    page.get_by_role("tab", name="Your rate card").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Rate card (TOML)").click()
    saved = tomllib.loads(Path(download.value.path()).read_text())
    assert saved == {"version": 1, "rates": [{"model": "in-house", "input_per_million": 0.25}]}
