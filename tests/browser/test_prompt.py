from playwright.sync_api import expect

from tests.browser.steps import download, text_file, type_in, upload
from tests.prompts.making import SHORT, TIMES

MARKUP = "![x](http://127.0.0.1:9/x.png) <img src=x onerror=alert(1)> **bold** $a_b$"


def test_a_pasted_prompt_is_fixed_kept_and_carried_to_the_estimate(page):
    prompt = f"{MARKUP}\nCurrent time: {TIMES[0]}\n{SHORT}"
    page.goto("/")
    expect(page.get_by_text("This is an example")).to_be_visible()
    type_in(page, "Prompt or request body", prompt)
    expect(page.locator(".cm-box .cm-value")).to_have_text([TIMES[0]])
    expect(page.locator(".cm-box .cm-reused")).to_contain_text(MARKUP)
    assert page.locator(".cm-box img").count() == 0

    fixed = download(page, "Download").read_text()
    assert fixed == f"{MARKUP}\n{SHORT}\n\nCurrent time: {TIMES[0]}"

    type_in(page, "Requests a month", "lots")
    expect(page.get_by_role("alert")).to_contain_text("Requests a month")
    type_in(page, "Requests a month", "2M")
    expect(page.get_by_text("Saving a month")).to_be_visible()
    page.get_by_role("button", name="Estimate the bill before and after").click()
    expect(page).to_have_title("Estimate · Cachemeter")
    page.get_by_role("link", name="Prompt").first.click()
    expect(page.get_by_text("Saving a month")).to_be_visible()
    expect(page.get_by_label("Prompt or request body", exact=True)).to_have_value(prompt)


def test_uploads_keep_their_line_ends_and_are_shown_side_by_side(page):
    page.goto("/")
    page.get_by_role("button", name="Upload").first.click()
    upload(page, text_file("1.txt", SHORT), text_file("2.txt", SHORT.replace("\n", "\r\n")))
    expect(page.get_by_text("An invisible difference")).to_be_visible()
    page.keyboard.press("Escape")
    page.get_by_text("The requests side by side").click()
    expect(page.locator("td .cm-value").first).to_have_text("␍")
