"""Input to repaint on each page in Chromium, against a Streamlit page with one widget."""

import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from statistics import median
from typing import NamedTuple

from playwright.sync_api import Browser, Page, expect, sync_playwright

from benchmarks.harness.bench import BENCHMARKS, Bench, Run
from benchmarks.harness.installing import program
from benchmarks.harness.results import Limit, Row, Versus
from cachemeter.common.files import APP_DIR, DATA_DIR
from tests.servers import Server, running_server

_WARMUPS, _INPUTS = 1, 7
_PROMPT = (DATA_DIR / "prompts/support.txt").read_text("utf-8")
_WATCH = Path(__file__).with_suffix(".js").read_text("utf-8")
_SEARCHES = ("sonnet", "gpt-5", "gemini", "haiku", "mistral", "deepseek", "opus", "grok")
_PERIODS = ("Last 7 days", "Last 14 days")


class Input(NamedTuple):
    label: str
    value: Callable[[int], str]
    keys: str = "Enter"
    has_curve: bool = False


_ONE_WIDGET = Input("Value", str)
_PAGES = {
    "Prompt": Input(
        "Prompt or request body", lambda n: _PROMPT + "\nBe kind." * (n + 1), "Control+Enter"
    ),
    "Estimate": Input("Cache hit rate", lambda n: f"{30 + n}%", has_curve=True),
    "Logs": Input("Period", lambda n: _PERIODS[n % 2]),
    "Replay": Input("Warm-up", lambda n: f"{10 + 5 * n}%", has_curve=True),
    "Prices": Input("Search models", _SEARCHES.__getitem__),
}


def run(_: Bench) -> Iterator[Row]:
    chromium = program("chromium", "chromium-browser", "google-chrome")
    with (
        running_server(DATA_DIR / "demo/gateway.jsonl.gz") as app,
        _serving("one_widget.py") as bare,
        _serving("one_widget_and_more.py") as floors,
        sync_playwright() as playwright,
    ):
        browser = playwright.chromium.launch(executable_path=chromium)
        peer, _sent = _open(browser, bare.url)
        for name, typed in _PAGES.items():
            page, sent = _open(browser, f"{app.url}/{'' if name == 'Prompt' else name.lower()}")
            box = page.get_by_label(typed.label, exact=True)
            box.wait_for(state="attached")
            if page.locator("details:not([open])", has=box).count():
                page.locator("details", has=box).locator("summary").click()
            ours, theirs = _in_turns(page, typed, peer)
            yield Versus(f"Repaint the {name} page", ours, "One widget", theirs, speedup=0.5)
            if typed.has_curve:
                yield _read_along_the_curve(name, page, sent)
            page.context.close()
        for extra in ("chart", "table"):
            page, _sent = _open(browser, f"{floors.url}/?with={extra}")
            floor, theirs = _in_turns(page, _ONE_WIDGET, peer)
            work = f"Repaint bare Streamlit with one widget and one {extra}"
            yield Versus(work, floor, "One widget", theirs, speedup=None)
            page.context.close()


def _serving(peer: str) -> AbstractContextManager[Server]:
    # From the app's folder, the peer gets the same Streamlit settings.
    command = [sys.executable, "-m", "streamlit", "run", BENCHMARKS / "peers" / peer]
    return running_server(command=command, port_flag="--server.port", cwd=APP_DIR)


def _in_turns(page: Page, typed: Input, peer: Page) -> list[Run]:
    pairs = [
        (_repaint(page, typed, turn), _repaint(peer, _ONE_WIDGET, turn))
        for turn in range(_WARMUPS + _INPUTS)
    ]
    return [Run(median(side)) for side in zip(*pairs[_WARMUPS:], strict=True)]


def _open(browser: Browser, url: str) -> tuple[Page, list[object]]:
    """The page, and a list that grows with each message that it sends to the server."""
    page = browser.new_context(viewport={"width": 1366, "height": 900}).new_page()
    page.set_default_timeout(60_000)
    sent: list[object] = []
    page.on("websocket", lambda socket: socket.on("framesent", lambda frame: sent.append(frame)))
    page.goto(url)
    page.wait_for_selector("[data-testid=stApp][data-test-script-state=notRunning] h3")
    return page, sent


def _repaint(page: Page, typed: Input, turn: int) -> float:
    page.get_by_label(typed.label, exact=True).fill(typed.value(turn))
    page.wait_for_timeout(150)
    page.evaluate(_WATCH)
    page.keyboard.press(typed.keys)
    return float(page.evaluate("window.repainted")) / 1000


def _read_along_the_curve(name: str, page: Page, sent: list[object]) -> Limit:
    chart, tooltip = page.get_by_test_id("stVegaLiteChart").first, page.locator(".vg-tooltip")
    sent.clear()
    readings = set()
    for x in range(150, 400, 50):
        chart.hover(position={"x": x, "y": 120})
        expect(tooltip).to_be_visible(timeout=20_000)
        page.wait_for_timeout(100)
        readings.add(tooltip.inner_text())
    measured = f"{len(readings)} readings, {len(sent)} messages to the server"
    is_met = len(readings) > 1 and not sent
    return Limit(f"Read along the {name} page's curve", measured, "no messages", is_met)
