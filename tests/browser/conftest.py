from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.servers import running_server

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser(program):
    path = program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-quic"])


@pytest.fixture(scope="module")
def server(browser):
    with running_server() as running:
        yield running


@pytest.fixture
def page(browser, server):
    """A new visitor. The test fails if a page crashes or asks for anything off loopback."""
    context = browser.new_context(base_url=server.url, viewport={"width": 1366, "height": 900})
    context.set_default_timeout(60_000)
    outside = []

    def block(route):
        outside.append(route.request.url)
        route.abort()

    context.route(lambda url: urlsplit(url).hostname not in ("127.0.0.1", None), block)
    yield context.new_page()
    context.close()
    assert outside == []
    assert "Crashed with" not in server.log.read_text()
