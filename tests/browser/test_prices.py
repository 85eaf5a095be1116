import tomllib

from playwright.sync_api import expect

from tests.browser.steps import download, text_file, upload


def test_browse_a_model_then_bring_a_rate_card_and_keep_it(page):
    page.goto("/prices")
    page.get_by_label("Search models").fill("google/gemini-2.5-pro")
    page.keyboard.press("Enter")
    expect(page.get_by_text("2,048 tokens")).to_be_visible()
    expect(page.get_by_text("Price history")).to_be_visible()

    page.get_by_role("tab", name="Your rate card").click()
    upload(page, text_file("card.csv", "Model;Input\nin-house;0,25\n"))
    expect(page.get_by_text("In use: 1 line.")).to_be_visible()

    page.get_by_role("link", name="Estimate").first.click()
    expect(page).to_have_title("Estimate · Cachemeter")
    page.get_by_role("link", name="Prices").first.click()
    saved = tomllib.loads(download(page, "Rate card (TOML)").read_text())
    assert saved == {"version": 1, "rates": [{"model": "in-house", "input_per_million": 0.25}]}
