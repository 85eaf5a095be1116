import json
import zipfile
from pathlib import Path

from playwright.sync_api import expect

from tests.browser.steps import download, settle, text_file, type_in, upload

VERSION_1 = Path(__file__).parent.parent / "estimates" / "scenarios_v1.json"


def open_tab(page, name):
    page.get_by_role("tab", name=name).click()


def test_a_budget_is_built_and_handed_on(page):
    page.goto("/estimate")
    expect(page.get_by_text("Caching saves $27.54 a month")).to_be_visible()
    expect(page.get_by_text("Break-even 21.7%")).to_be_visible()
    chart = page.get_by_test_id("stVegaLiteChart").first
    chart.hover(position={"x": 200, "y": 150})
    expect(page.locator("#vg-tooltip-element")).to_contain_text("$133.79")

    open_tab(page, "Forecast")
    type_in(page, "One-off cost", "100")
    expect(page.get_by_text("paid back in month 4")).to_be_visible()
    type_in(page, "Cache hit rate", "10")
    expect(page.get_by_text("is more than 1")).to_be_visible()
    type_in(page, "Cache hit rate", "10%")
    expect(page.get_by_text("Caching costs $8.45 a month more")).to_be_visible()
    expect(page.get_by_text("is not paid back")).to_be_visible()

    open_tab(page, "Share")
    assert "xl/charts/chart1.xml" in zipfile.ZipFile(download(page, "Excel workbook")).namelist()
    page.get_by_role("button", name="Make a link").click()
    link = page.get_by_test_id("stCode").inner_text()
    assert "inputs=" not in page.url
    colleague = page.context.new_page()
    colleague.goto(link)
    expect(colleague.get_by_text("Caching costs $8.45 a month more")).to_be_visible()


def test_an_edit_in_the_scenario_table_survives_leaving_it(page):
    page.goto("/estimate")
    open_tab(page, "Scenarios")
    page.get_by_role("button", name="Add these inputs as a scenario").click()
    expect(page.get_by_text("Scenario 1 costs $106.25 a month")).to_be_visible()
    page.get_by_test_id("stDataFrame").first.dblclick(position={"x": 80, "y": 50})
    editor = page.locator("#portal textarea")
    editor.fill("![x](x.png) $a$ **b** <b>b</b>")
    editor.press("Enter")
    renamed = page.get_by_text("![x](x.png) $a$ **b** <b>b</b> costs $106.25 a month")
    expect(renamed).to_be_visible()
    expect(page.locator(".cm-table td").first).to_have_text("![x](x.png) $a$ **b** <b>b</b>")
    page.get_by_role("link", name="Prices").click()
    expect(page).to_have_title("Prices · Cachemeter")
    page.get_by_role("link", name="Estimate").click()
    expect(renamed).to_be_visible()


def test_a_scenario_file_opens_and_saves_again(page):
    page.goto("/estimate")
    page.get_by_role("button", name="Open a scenario file").click()
    upload(page, text_file("bad.json", "{"))
    expect(page.get_by_text("is not valid JSON")).to_be_visible()
    upload(page, VERSION_1)
    expect(page.get_by_text("costs €305.00 a month more (8.4%) than =2+2")).to_be_visible()
    page.keyboard.press("Escape")
    open_tab(page, "Share")
    expect(page.get_by_text("Every input, to open here again")).to_be_visible()
    saved = json.loads(download(page, "Scenario file").read_text(encoding="utf-8"))
    assert [scenario["name"] for scenario in saved["scenarios"]] == ["=1+1", "Own rates", "Fees"]


def test_a_button_among_the_results_opens_its_section_of_the_inputs(page):
    page.goto("/estimate")
    open_tab(page, "Cache options")
    page.get_by_role("button", name="Describe my traffic").click()
    expect(page.get_by_role("textbox", name="Shared prefix tokens", exact=True)).to_be_visible()
    expect(page.get_by_text("Caching for 5 minutes wins")).to_be_visible()


def test_a_typed_hit_rate_survives_a_click_before_the_repaint(page):
    page.goto("/estimate")
    expect(page.get_by_text("Caching saves $27.54 a month")).to_be_visible()
    page.get_by_role("textbox", name="Cache hit rate", exact=True).fill("40%")
    page.get_by_role("tab", name="Share").evaluate(
        """async tab => {
            document.activeElement.blur();
            await new Promise(resume => setTimeout(resume, 20));
            tab.click();
        }"""
    )
    expect(page.get_by_text("Every input, to open here again")).to_be_visible()
    expect(page.get_by_text("Caching saves $13.15 a month")).to_be_visible()


def test_a_chart_that_is_updated_in_place_keeps_its_rows_in_order(page):
    page.goto("/estimate")
    open_tab(page, "Forecast")
    months = page.locator("[aria-label^=X-axis] .role-axis-label text")
    type_in(page, "Months", "3")
    type_in(page, "First month", "2031-06")
    expect(months).to_have_count(3)
    expect(months.filter(has_text="Aug 2031")).to_be_visible()
    type_in(page, "First month", "2031-05")
    expect(months.filter(has_text="May 2031")).to_be_visible()
    from_the_left = sorted(months.all(), key=lambda month: month.bounding_box()["x"])
    assert [month.text_content() for month in from_the_left] == ["May 2031", "Jun 2031", "Jul 2031"]


def test_enter_picks_the_makers_own_listing(page):
    page.goto("/estimate")
    box = settle(page).get_by_role("combobox", name="Model", exact=True)
    box.click()
    box.fill("claude-sonnet-4-5")
    expect(page.get_by_role("option").first).to_have_text("anthropic/claude-sonnet-4-5")
    box.press("Enter")
    expect(page.get_by_text("Anthropic's list prices")).to_be_visible()
