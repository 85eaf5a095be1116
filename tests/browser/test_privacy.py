import json
import os
import time

from playwright.sync_api import expect

from tests.browser.steps import settle, text_file, upload
from tests.servers import running_server

MARKER = "zebra7731marker"
MARKUP = (
    "![i](http://outside.invalid/i.png) <img src=http://outside.invalid/j.png> **b** $a_b$ "
    "www.outside.invalid a@outside.invalid :smile: :red[r] :material/home: -> =1+1"
)
RENDERED = "[href*=outside], [src*=outside], .katex, strong:text-is('b'), span:text-is('r')"


def log_file(name, text, cost):
    rows = [
        {
            "req_id": f"{text}{minute}",
            "timestamp": f"2026-09-01T10:{minute:02}:00Z",
            "model": text,
            "status": 200 if minute % 10 else 500,
            "key": {"id": text, "name": text},
            "project": {"id": text, "name": text},
            "metrics": {
                "prompt_tokens": 5000,
                "cache_read_input_tokens": 0,
                "cache_creation_input_tokens": 5000,
                "tokens_generated": 10,
                "total_ms": 500,
            },
            "financials": {"cost_pkr": cost},
            "status_detail": {}
            if minute % 10
            else {"termination_reason": text, "upstream_error": text},
            "upstream": {"model": text},
            "user_agent": text,
            "metadata": {text: text, "user_tag": text, "conversation_id": text},
        }
        for minute in range(50)
    ]
    content = "\n".join([*map(json.dumps, rows), "{broken"])
    return text_file(name, content)


def test_markup_in_a_file_name_and_every_field_stays_text_on_every_tab(page):
    page.goto("/logs")
    upload(
        page, log_file("**b** $a_b$ :red[r] <img src=outside> www.outside.invalid.jsonl", MARKUP, 1)
    )
    expect(page.get_by_text("**b** $a_b$").first).to_be_visible()
    page.get_by_role("button", name="What was read").click()
    settle(page)
    names = page.get_by_role("tab").all_inner_texts()
    assert {"Overview", "Misses", "Reliability"} <= set(names)
    for name in names:
        page.get_by_role("tab", name=name).first.click()
        settle(page)
        assert page.locator(RENDERED).count() == 0, name
        assert "😄" not in page.inner_text("body"), name


def test_a_prompt_reaches_no_file_url_or_log_line(browser, tmp_path):
    prompt = f"Time: 2027-03-05T14:22:09Z\nThe code word is {MARKER}. " + "Answer briefly. " * 40
    private = os.environ | {"HOME": str(tmp_path), "TMPDIR": str(tmp_path)}

    def files_with_marker():
        files = (path for path in tmp_path.rglob("*") if path.is_file())
        return [path for path in files if MARKER.encode() in path.read_bytes()]

    with running_server(env=private, cwd=tmp_path) as server:
        page = browser.new_page(base_url=server.url)
        urls = []
        page.on("request", lambda request: urls.append(request.url))
        page.goto("/")
        box = page.get_by_label("Prompt or request body", exact=True)
        box.fill(prompt)
        box.blur()
        expect(page.locator(".cm-box")).to_contain_text(MARKER)
        bodies = [{"prompt": prompt}, {"prompt": prompt, "messages": prompt}, prompt.encode()]
        assert [server.request("/v1/cost/analyze", body)[0] for body in bodies] == [200, 400, 400]
        assert MARKER not in " ".join([page.url, *urls, server.log.read_text()])
        assert files_with_marker() == []
        page.close()
    assert files_with_marker() == []


def test_twenty_visitors_see_only_their_own_logs_and_leave_nothing(browser, tmp_path):
    with running_server(env=os.environ | {"TMPDIR": str(tmp_path)}) as server:
        context = browser.new_context(base_url=server.url)
        context.set_default_timeout(180_000)
        pages = {number: context.new_page() for number in range(1, 21)}
        for page in pages.values():
            page.goto("/logs")
        for number, page in pages.items():
            upload(page, log_file("log.jsonl", f"team-{number:02}", number))
        for number, page in pages.items():
            expect(page.get_by_text(f"PKR {50 * number:,}.00").first).to_be_visible(timeout=180_000)
            shown = page.inner_text("body")
            assert [
                other for other in pages if other != number and f"team-{other:02}" in shown
            ] == []
        assert len(list(tmp_path.glob("cachemeter-*"))) == 20
        context.close()
        deadline = time.monotonic() + 60
        while list(tmp_path.glob("cachemeter-*")) and time.monotonic() < deadline:
            time.sleep(0.2)
        assert list(tmp_path.glob("cachemeter-*")) == []
