"""A study as one HTML page for people who will not open the app."""

from collections.abc import Iterator

from cachemeter.estimates.estimate import Estimate
from cachemeter.estimates.fields import LABELS, brief, labelled, typed_inputs
from cachemeter.estimates.scenarios import Scenario, SideBySide
from cachemeter.estimates.sensitivity import savings_grid, sensitivity
from cachemeter.estimates.study import Study
from cachemeter.reports.estimate import bill_charts, decision_charts, tables
from cachemeter.reports.html import Block, Figures, Heading, html_report
from cachemeter.reports.table import Column, Table


def study_report(study: Study) -> str:
    return html_report("Prompt caching estimate", _blocks(study))


def _blocks(study: Study) -> Iterator[Block]:
    if estimate := study.estimate:
        yield f"{estimate.verdict} {estimate.break_even_verdict}"
        yield Figures(tables.headline_figures(estimate))
        if curve := bill_charts.hit_rate_chart(Scenario.of(estimate)):
            yield curve
        yield from (estimate.price_source, *estimate.warnings)
        yield Heading("Inputs")
        typed = _typed(estimate)
        yield Table([Column("Input", list(typed)), Column("Value", list(typed.values()))])
        yield Heading("The two bills")
        yield bill_charts.bills_chart(estimate)
        yield tables.bills_table(estimate).shown()
    yield from _comparisons(study)
    yield from _outlook(study)
    if estimate:
        yield from (Heading("The estimate's assumptions"), estimate.notes)
        yield from (Heading("The estimate's arithmetic"), estimate.math)


def _comparisons(study: Study) -> Iterator[Block]:
    if options := study.options:
        yield from (Heading("Cache options"), options.verdict)
        yield decision_charts.options_chart(options)
        yield tables.options_table(options).shown()
        yield [*map(labelled, options.remarks)]
    if ranking := study.ranking:
        yield from (Heading("Models"), ranking.verdict)
        yield bill_charts.ranking_chart(ranking)
        yield tables.ranking_table(ranking).shown()
        yield [*map(labelled, ranking.remarks)]
    if side_by_side := study.scenarios:
        yield from (Heading("Scenarios"), side_by_side.verdict)
        yield bill_charts.scenarios_chart(side_by_side)
        yield tables.scenarios_table(side_by_side).shown()
        yield side_by_side.remarks
        yield _inputs_table(side_by_side)


def _outlook(study: Study) -> Iterator[Block]:
    subject, forecast = study.subject, study.forecast
    of = f": {subject.name}" if study.scenarios else ""
    moved = sensitivity(subject)
    yield from (Heading(f"What moves the bill{of}"), moved.verdict)
    if moved.drivers:
        yield decision_charts.tornado_chart(moved)
    if subject.cacheable_share and subject.curve:
        yield f"Saving a month in {subject.currency.code}. The line is break-even."
        yield decision_charts.heat_map(savings_grid(subject))
    yield from (Heading(f"Forecast{of}"), " ".join([forecast.verdict, *forecast.findings]))
    yield [f"{LABELS[p]}: {v}" for p, v in typed_inputs(forecast.request, "forecast.").items()]
    yield decision_charts.forecast_chart(forecast)
    yield tables.forecast_table(forecast).shown()


def _typed(workload: Estimate) -> dict[str, object]:
    typed = typed_inputs(workload.request) | {"model": workload.model.id}
    return {label: brief(str(typed[path])) for path, label in LABELS.items() if path in typed}


def _inputs_table(side_by_side: SideBySide) -> Table:
    rows = [
        {"Scenario": scenario.name, "Workload": name, **_typed(workload)}
        for scenario in side_by_side.scenarios
        for name, workload in scenario.named_workloads
    ]
    headers = dict.fromkeys(header for row in rows for header in row)
    return Table([Column(header, [row.get(header) for row in rows]) for header in headers], "")
