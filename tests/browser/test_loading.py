import gzip
import os
import shutil
import time

from playwright.sync_api import expect

from tests.browser.steps import choose, download, upload
from tests.logs.loading.rows import gateway_row, json_lines, saved
from tests.servers import running_server

ODD_TABLE = "Tag,Modell,Ein,Aus\n03/04/2026,prod,1000000,100000\n04/05/2026,prod,1000000,0\n"


def test_an_unknown_table_is_mapped_dated_priced_and_remembered(page, tmp_path):
    table = saved(tmp_path, ODD_TABLE, "usage.csv")
    page.goto("/logs")
    upload(page, table)
    columns = {"Time": "Tag", "Model": "Modell", "Input tokens": "Ein", "Output tokens": "Aus"}
    for label, column in columns.items():
        choose(page, label, column)
    page.get_by_role("button", name="Use these columns").click()
    page.get_by_role("button", name="Day first").click()
    expect(page.get_by_text("2 unpriced").first).to_be_visible()

    page.get_by_role("button", name="What was read").click()
    choose(page, "Price it as", "openai/gpt-4o")
    page.get_by_role("button", name="Apply").click()
    # 2 million tokens at $2.50 and 100,000 at $10.
    expect(page.get_by_text("$6.00").first).to_be_visible()
    shutil.copy(download(page, "Save these choices"), tmp_path / "mapping.toml")

    page.reload()
    upload(page, table, tmp_path / "mapping.toml")
    expect(page.get_by_text("$6.00").first).to_be_visible()


def test_a_visitors_temporary_files_go_when_they_leave(browser, tmp_path):
    log = saved(tmp_path, gzip.compress(json_lines(gateway_row()).encode()), "log.jsonl.gz")
    with running_server(env=os.environ | {"TMPDIR": str(tmp_path)}) as server:
        page = browser.new_page(base_url=server.url)
        page.goto("/logs")
        upload(page, log)
        expect(page.get_by_role("tab", name="Requests")).to_be_visible()
        expect(page.get_by_text("PKR 0.50").first).to_be_visible()
        assert list(tmp_path.glob("cachemeter-*"))
        page.close()
        deadline = time.monotonic() + 30
        while list(tmp_path.glob("cachemeter-*")) and time.monotonic() < deadline:
            time.sleep(0.2)
        assert not list(tmp_path.glob("cachemeter-*"))
