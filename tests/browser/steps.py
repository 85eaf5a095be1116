"""What a visitor does, on any page."""

from playwright.sync_api import expect


def settle(page):
    """A widget that is used while a run still draws the page can be replaced under the pointer."""
    page.wait_for_timeout(300)
    expect(page.get_by_test_id("stElementContainer").first).to_be_attached()
    expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")
    return page


def press(page, role, name):
    settle(page).get_by_role(role, name=name).first.click()


def type_in(page, label, text):
    box = page.get_by_role("textbox", name=label, exact=True)
    box.fill(text)
    box.blur()


def choose(page, label, option):
    box = page.get_by_role("combobox", name=label, exact=True).locator("visible=true")
    box.click()
    box.fill(option)
    page.get_by_role("option", name=option, exact=True).click()


def upload(page, *files):
    page.locator("input[type=file]").first.set_input_files(files)


def text_file(name, text):
    return {"name": name, "mimeType": "text/plain", "buffer": text.encode()}


def download(page, label):
    with page.expect_download() as started:
        buttons = page.get_by_test_id("stDownloadButton").filter(has_text=label)
        buttons.locator("button").first.click()
    return started.value.path()
