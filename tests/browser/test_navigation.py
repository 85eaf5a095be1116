import pytest
from playwright.sync_api import expect


@pytest.mark.parametrize("name", ["Estimate", "Logs", "Replay", "Prices"])
def test_a_deep_link_opens_its_page_with_the_navigation(page, name):
    page.goto(f"/{name.lower()}")
    expect(page).to_have_title(f"{name} · Cachemeter")
    page.get_by_role("link", name="Prompt").first.click()
    expect(page).to_have_title("Prompt · Cachemeter")
