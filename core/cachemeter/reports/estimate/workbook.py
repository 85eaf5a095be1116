"""A study as an Excel workbook whose bills follow its inputs sheet."""

import io
from collections.abc import Iterator

from xlsxwriter import Workbook

from cachemeter.estimates.fields import LABELS, labelled, typed_inputs
from cachemeter.estimates.sensitivity import sensitivity
from cachemeter.estimates.study import Study
from cachemeter.reports.estimate import live_forecast, tables
from cachemeter.reports.estimate.formulas import Formula, total
from cachemeter.reports.estimate.live_bills import Extras, LiveWorkload
from cachemeter.reports.estimate.live_summary import write_summary
from cachemeter.reports.estimate.sheet import FIRST_ROW, LINE_CHARACTERS, Column, Sheet, height_for

_FIXED = "As worked out at export. This sheet does not follow the inputs."


def study_workbook(study: Study) -> bytes:
    buffer = io.BytesIO()
    with Workbook(buffer, {"in_memory": True}) as book:
        summary = Sheet(book, "Summary", "Live: change the yellow cells of the Inputs sheet.", 34)
        inputs = Sheet(book, "Inputs", "Change the yellow cells. The other live sheets follow.", 44)
        bills = Sheet(book, "Bills", "Live: tokens times prices, for each workload.", 46)
        live, first_column = _workloads(study, inputs, bills)
        currency = study.subject.currency
        first_column.section("Currency")
        per_usd = first_column.input(f"{currency.code} to the US dollar", currency.per_usd, "rate")
        subject = live[study.subject_position]
        book.define_name("HitRate", f"={subject[0].candidate.hit_rate_input.text}")
        book.define_name("RequestsPerMonth", f"={subject[0].requests.text}")
        forecast = live_forecast.LiveForecast(study.forecast, first_column, per_usd)
        payback = forecast.write(Sheet(book, "Forecast", live_forecast.NOTE, 16), subject)
        write_summary(summary, study, subject, per_usd, payback)
        if study.scenarios:
            _scenarios(Sheet(book, "Scenarios", "Live.", 34), study, live, per_usd)
        for name, table, remarks in _fixed_tables(study):
            sheet = Sheet(book, name, _FIXED, 40)
            for row, remark in enumerate(remarks, sheet.table(table)):
                sheet.put(row, 0, labelled(remark), look="note")
        notes = Sheet(book, "Notes", _FIXED, LINE_CHARACTERS)
        notes.cells.set_landscape()
        for row, (line, look) in enumerate(_notes(study), FIRST_ROW):
            notes.put(row, 0, line, look=look)
            notes.cells.set_row(row, height_for(line))
    return buffer.getvalue()


def _workloads(
    study: Study, inputs: Sheet, bills: Sheet
) -> tuple[list[list[LiveWorkload]], Column]:
    """A column for each workload, by scenario. The inputs that they share go under the first."""
    extras = Extras.needed_by([w for scenario in study.everything for w in scenario.workloads])
    columns: list[Column] = []
    live: list[list[LiveWorkload]] = []
    for scenario in study.everything:
        live.append([])
        for heading, workload in scenario.titled_workloads:
            index = len(columns) + 1
            columns.append(Column(inputs, index, heading))
            live[-1].append(
                LiveWorkload(workload, columns[-1], Column(bills, index, heading), extras)
            )
    for sheet in (inputs, bills):
        sheet.cells.freeze_panes(FIRST_ROW + 1, 1)
        sheet.cells.set_column(1, len(columns), 30)
    return live, columns[0]


def _scenarios(
    sheet: Sheet, study: Study, live: list[list[LiveWorkload]], per_usd: Formula
) -> None:
    code, skipped = study.subject.currency.code, int(study.estimate is not None)
    amounts = ("A month", "A year", "Against the first", "Baseline", "Saving on it")
    sheet.headings(FIRST_ROW, ["Scenario", "Requests", *(f"{name} ({code})" for name in amounts)])
    pairs = zip(study.everything[skipped:], live[skipped:], strict=True)
    first = None
    for row, (scenario, workloads) in enumerate(pairs, FIRST_ROW + 1):
        sheet.put(row, 0, scenario.name)
        sheet.put(row, 1, total(w.requests for w in workloads), "count")
        bill = sheet.put(
            row, 2, total(w.candidate.monthly_usd for w in workloads) * per_usd, "money"
        )
        first = first or bill
        sheet.put(row, 3, bill * 12, "money")
        sheet.put(row, 4, bill - first, "money")
        baseline = total(w.baseline.monthly_usd for w in workloads) * per_usd
        sheet.put(row, 6, sheet.put(row, 5, baseline, "money") - bill, "money")


def _fixed_tables(study: Study) -> Iterator[tuple[str, tables.EstimateTable, list[str]]]:
    if options := study.options:
        yield "Cache options", tables.options_table(options), [options.verdict, *options.remarks]
    if ranking := study.ranking:
        yield "Models", tables.ranking_table(ranking), [ranking.verdict, *ranking.remarks]
    drivers = sensitivity(study.subject)
    yield "Sensitivity", tables.sensitivity_table(drivers), [drivers.verdict]


def _notes(study: Study) -> Iterator[tuple[str, str]]:
    for scenario in study.everything:
        for heading, workload in scenario.titled_workloads:
            yield heading, "section"
            lines = [workload.price_source, *workload.notes]
            if traffic := workload.request.traffic:
                typed = typed_inputs(traffic, "traffic.")
                shape = "; ".join(
                    f"{LABELS[path].lower()}: {value}" for path, value in typed.items()
                )
                lines.append(
                    f"The hit rate on the Inputs sheet was derived at export, from {shape}."
                )
            yield from ((line, "wrapped") for line in [*lines, *workload.math, ""])
