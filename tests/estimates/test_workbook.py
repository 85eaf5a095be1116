"""The workbook's formulas, recalculated by LibreOffice, against the app's own figures."""

import io
import re
import subprocess
import zipfile
from pathlib import Path

import fastexcel
import pytest

import cachemeter
from cachemeter.estimates.study import Study
from cachemeter.reports.estimate.files import workbook_file

VERSION_1 = Path(__file__).with_name("scenarios_v1.json")
SONNET = "anthropic/claude-sonnet-4-5"


def rows(workbook, sheet):
    """Each row by its label. Where a label repeats, the first."""
    table = fastexcel.read_excel(workbook).load_sheet(sheet, header_row=None, dtypes="string")
    lines = [list(line.values()) for line in table.to_arrow().to_pylist()]
    return {line[0]: line[1:] for line in reversed(lines)}


def edited(workbook, **numbers):
    """With no cached values, so that nothing can be shown without being recalculated."""
    source, buffer = zipfile.ZipFile(io.BytesIO(workbook)), io.BytesIO()
    names = source.read("xl/workbook.xml").decode()
    with zipfile.ZipFile(buffer, "w") as target:
        for part in source.namelist():
            text = re.sub(r"</f><v>[^<]*</v>", "</f>", source.read(part).decode())
            for name, number in numbers.items() if part.endswith("sheet2.xml") else ():
                cell = "".join(re.search(rf'"{name}">Inputs!\$(\w+)\$(\d+)', names).groups())
                text = re.sub(rf'(<c r="{cell}"[^>]*><v>)[^<]*', rf"\g<1>{number}", text)
            target.writestr(part, text)
    return buffer.getvalue()


@pytest.fixture(scope="module")
def studies(estimate, price_rise):
    saved = cachemeter.open_study(VERSION_1)
    outlook = {"monthlyGrowth": "5%", "rampMonths": 3, "oneOffCost": 4000, "monthlyBudget": 9000}
    return {
        "saved": saved,
        "mixed": Study(saved.plan.model_copy(update={"focus": "=1+1"}), saved.book),
        "simple": cachemeter.study(estimate(model=SONNET), forecast=outlook),
        "price_rise": cachemeter.study(estimate(model="house", rate_card=price_rise)),
        "too_short": cachemeter.study(estimate(model=SONNET, input_tokens_per_request=500)),
    }


@pytest.fixture(scope="module")
def recalculated(studies, program, tmp_path_factory):
    office, folder = program("soffice", "libreoffice"), tmp_path_factory.mktemp("workbooks")
    books = {name: edited(workbook_file(study)) for name, study in studies.items()}
    books["changed"] = edited(workbook_file(studies["simple"]), HitRate=0.1, RequestsPerMonth=2e6)
    for name, book in books.items():
        (folder / f"{name}.xlsx").write_bytes(book)
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = [office, profile, "--headless", "--convert-to", "xlsx", "--outdir", "out"]
    files = [f"{name}.xlsx" for name in books]
    subprocess.run([*command, *files], cwd=folder, check=True, capture_output=True, timeout=300)
    return {name: (folder / "out" / f"{name}.xlsx").read_bytes() for name in books}


def assert_figures(workbook, study):
    subject, summary = study.subject, rows(workbook, "Summary")
    code, amount = subject.currency.code, subject.currency.amount

    def assert_money(cell, usd):
        assert float(cell) == pytest.approx(float(amount(usd)), abs=0.001)

    assert_money(summary[f"Bill a month ({code})"][0], subject.monthly_usd)
    assert_money(summary[f"Baseline a month ({code})"][0], subject.baseline_usd)
    assert_money(summary[f"Saving a year ({code})"][0], 12 * subject.monthly_saving_usd)
    point = float(summary["Break-even hit rate"][0])
    assert point == pytest.approx(
        float(subject.break_even_hit_rate), abs=1e-3 if len(subject.workloads) > 1 else 1e-8
    )
    forecast = rows(workbook, "Forecast")
    for month in study.forecast.months:
        assert_money(forecast[month.name][2], month.cost_usd)
        assert_money(forecast[month.name][4], month.net_saving_usd)
        assert (forecast[month.name][5] == "over") == month.over_budget
    payback = summary["Payback month"][0]
    assert (int(payback) if payback.isdigit() else None) == study.forecast.payback_month
    for scenario in study.scenarios.scenarios if study.scenarios else ():
        assert_money(rows(workbook, "Scenarios")[scenario.name][1], scenario.monthly_usd)


NAMES = ["saved", "mixed", "simple", "price_rise", "too_short"]


@pytest.mark.parametrize("name", NAMES)
def test_the_cached_values_are_the_apps(studies, name):
    assert_figures(workbook_file(studies[name]), studies[name])


@pytest.mark.parametrize("name", NAMES)
def test_recalculation_gives_the_apps_figures(studies, recalculated, name):
    assert_figures(recalculated[name], studies[name])


def test_changing_the_hit_rate_and_volume_changes_the_bill(recalculated, studies, estimate):
    summary = rows(recalculated["changed"], "Summary")
    assert float(summary["Bill a month (USD)"][0]) == pytest.approx(2 * (60 + 6750 + 4500))
    assert "At these inputs the bill is higher than the baseline." in summary
    changed = estimate(model=SONNET, cache_hit_rate=0.1, requests_per_month=2e6)
    outlook = studies["simple"].plan.forecast
    assert_figures(recalculated["changed"], cachemeter.study(changed, forecast=outlook))


def test_a_name_that_looks_like_a_formula_stays_text(studies, recalculated):
    archive = zipfile.ZipFile(io.BytesIO(workbook_file(studies["saved"])))
    sheets = "".join(archive.read(n).decode() for n in archive.namelist() if "worksheets/s" in n)
    assert "<f>1+1" not in sheets
    assert "<f>2+2" not in sheets
    assert "=1+1" in rows(recalculated["saved"], "Scenarios")
    assert "xl/charts/chart1.xml" in archive.namelist()
