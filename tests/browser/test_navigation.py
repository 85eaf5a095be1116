import pytest
from playwright.sync_api import expect


@pytest.mark.parametrize("name", ["Estimate", "Logs", "Replay", "Prices"])
def test_a_deep_link_opens_its_page_with_the_navigation(page, name):
    page.goto(f"/{name.lower()}")
    expect(page).to_have_title(f"{name} · Cachemeter")
    page.get_by_role("link", name="Prompt").first.click()
    expect(page).to_have_title("Prompt · Cachemeter")


@pytest.mark.parametrize(("path", "label"), [("/estimate", "Model"), ("/replay", "Bill as model")])
def test_the_answer_leads_on_a_phone_and_stands_beside_the_inputs_on_a_laptop(page, path, label):
    page.goto(path)
    parts = [
        page.get_by_role("heading").first,
        page.get_by_role("combobox", name=label, exact=True),
        page.get_by_role("tablist"),
    ]
    expect(page.locator("svg.marks").first).to_be_visible()
    answer, box, tabs = (part.bounding_box() for part in parts)
    assert box["x"] + box["width"] < answer["x"] == tabs["x"]
    page.set_viewport_size({"width": 390, "height": 800})
    answer, box, tabs = (part.bounding_box() for part in parts)
    assert answer["y"] < box["y"] < tabs["y"]
