"""A study as an Excel workbook whose bills follow its inputs sheet."""

import io
from collections.abc import Iterator, Sequence
from decimal import Decimal

from xlsxwriter import Workbook

from cachemeter.estimates.fields import LABELS, labelled, typed_inputs
from cachemeter.estimates.sensitivity import sensitivity
from cachemeter.estimates.study import Study
from cachemeter.reports.estimate import live_forecast, tables
from cachemeter.reports.estimate.formulas import (
    Formula,
    smaller,
    tidied,
    total,
    when,
)
from cachemeter.reports.estimate.live_bills import Extras, LiveWorkload
from cachemeter.reports.estimate.sheet import FIRST_ROW, Column, Sheet
from cachemeter.reports.theme import BLUE, GREY

_FIXED = "As worked out at export. This sheet does not follow the inputs."
_CURVE_STEPS = 10
_LINE_CHARACTERS = 85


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
        _summary(summary, study, subject, per_usd, payback)
        if study.scenarios:
            _scenarios(Sheet(book, "Scenarios", "Live.", 34), study, live, per_usd)
        for name, table, remarks in _fixed_tables(study):
            sheet = Sheet(book, name, _FIXED, 40)
            for row, remark in enumerate(remarks, sheet.table(table)):
                sheet.put(row, 0, labelled(remark), look="note")
        notes = Sheet(book, "Notes", _FIXED, _LINE_CHARACTERS)
        notes.cells.set_landscape()
        for row, (line, look) in enumerate(_notes(study), FIRST_ROW):
            notes.put(row, 0, line, look=look)
            notes.cells.set_row(row, _height_for(line))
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
        for name, workload in scenario.named_workloads:
            heading = scenario.name if len(scenario.workloads) == 1 else f"{scenario.name}: {name}"
            index = len(columns) + 1
            columns.append(Column(inputs, index, heading))
            live[-1].append(
                LiveWorkload(workload, columns[-1], Column(bills, index, heading), extras)
            )
    for sheet in (inputs, bills):
        sheet.cells.freeze_panes(FIRST_ROW + 1, 1)
        sheet.cells.set_column(1, len(columns), 30)
    return live, columns[0]


def _summary(
    sheet: Sheet,
    study: Study,
    workloads: Sequence[LiveWorkload],
    per_usd: Formula,
    payback: Formula,
) -> None:
    code, column = study.subject.currency.code, Column(sheet, 1, study.subject.name)
    tokens = total(w.input_tokens for w in workloads)

    def share_of_input(shares: list[Formula]) -> Formula:
        weighted = total(s * w.input_tokens for s, w in zip(shares, workloads, strict=True))
        return when(tokens > 0, weighted / tokens, 0)

    column.add("Requests a month", total(w.requests for w in workloads), "count")
    column.add("Cache hit rate", share_of_input([w.candidate.hit_rate for w in workloads]), "share")
    usd = total(w.candidate.monthly_usd for w in workloads)
    baseline_usd = total(w.baseline.monthly_usd for w in workloads)
    baseline = column.add(f"Baseline a month ({code})", baseline_usd * per_usd, "money")
    bill = column.add(f"Bill a month ({code})", usd * per_usd, "money")
    saved = column.add(f"Saving a month ({code})", baseline - bill, "money", "total")
    column.add(f"Saving a year ({code})", saved * 12, "money")
    share = when(baseline > 0, saved / baseline, "no baseline cost")
    column.add("Saving as a share of the baseline", share, "share")
    column.add("Payback month", payback, "count")
    for offset, source in enumerate(sources := _sources(study), 2):
        sheet.cells.merge_range(column.row + offset, 0, column.row + offset, 3, "")
        sheet.cells.set_row(column.row + offset, _height_for(source))
        sheet.put(column.row + offset, 0, source, look="wrapped")
    verdict = when(
        tidied(saved) > 0,
        "At these inputs the bill is lower than the baseline.",
        when(
            tidied(bill - baseline) > 0,
            "At these inputs the bill is higher than the baseline.",
            "The two bills are equal.",
        ),
    )
    stale = "An input size has moved to another price tier, so its prices need updating."
    in_tier = smaller(1, *(w.in_price_tier for w in workloads))
    sheet.put(2, 0, when(in_tier > 0, verdict, stale), look="lead")
    if study.subject.curve:
        cacheable = share_of_input([w.candidate.cacheable_share for w in workloads])
        cells = (bill, baseline, per_usd)
        _break_even(column, workloads, cacheable, cells, code, column.row + len(sources) + 3)


def _height_for(wrapped_text: str) -> int:
    """In points. Not every spreadsheet program fits a row to its text on opening."""
    return 16 * (1 + len(wrapped_text) // _LINE_CHARACTERS)


def _sources(study: Study) -> list[str]:
    return list(dict.fromkeys(w.price_source for w in study.subject.workloads))


def _break_even(
    column: Column,
    workloads: Sequence[LiveWorkload],
    cacheable: Formula,
    cells: tuple[Formula, Formula, Formula],
    code: str,
    chart_row: int,
) -> None:
    """The bill is a straight line from no hits to a hit on everything cacheable."""
    bill, baseline, per_usd = cells
    sheet, top = column.sheet, chart_row + 19
    gained = total(w.candidate.hit_rate * w.usd_per_hit_rate for w in workloads)
    possible = total(w.candidate.cacheable_share * w.usd_per_hit_rate for w in workloads)
    sheet.headings(top, ["Cache hit rate", f"Bill ({code})", f"Baseline ({code})"])
    points = []
    for step in range(_CURVE_STEPS + 1):
        progress, row = Decimal(step) / _CURVE_STEPS, top + 1 + step
        hit_rate = sheet.put(row, 0, cacheable * progress, "share")
        cost = sheet.put(row, 1, bill + (possible * progress - gained) * per_usd, "money")
        sheet.put(row, 2, baseline, "money")
        points.append((hit_rate, cost))
    (_, no_hits), (highest, all_hits) = points[0], points[-1]
    crossing = highest * (no_hits - baseline) / (no_hits - all_hits)
    reached = when(tidied(all_hits - baseline) > 0, "never", crossing)
    column.add("Break-even hit rate", when(tidied(no_hits - baseline) > 0, reached, 0), "share")
    chart = sheet.book.add_chart({"type": "scatter", "subtype": "straight"})
    for name, index, colour in (("Bill", 1, BLUE), ("Baseline", 2, GREY)):
        rates, costs = (sheet.column_range(c, top + 1, len(points)) for c in (0, index))
        chart.add_series(
            {"name": name, "categories": rates, "values": costs, "line": {"color": colour}}
        )
    hit_rate_now, bill_now = (sheet.column_range(1, FIRST_ROW + offset, 1) for offset in (2, 4))
    dot = {"type": "circle", "size": 9, "fill": {"color": BLUE}, "border": {"color": BLUE}}
    chart.add_series(
        {
            "name": "Now",
            "categories": hit_rate_now,
            "values": bill_now,
            "marker": dot,
            "line": {"none": True},
        }
    )
    chart.set_x_axis({"name": "Cache hit rate", "num_format": "0%", "min": 0, "max": 1})
    sheet.place_chart(chart, chart_row, "Both bills against the hit rate", f"{code} a month")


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
        for name, workload in scenario.named_workloads:
            yield (
                f"{scenario.name}: {name}" if len(scenario.workloads) > 1 else scenario.name,
                "section",
            )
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
