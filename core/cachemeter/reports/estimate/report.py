"""A study as one HTML page for people who will not open the app."""

from collections.abc import Iterator

import pandas as pd

from cachemeter.estimates.estimate import Estimate
from cachemeter.estimates.fields import LABELS, labelled, typed_inputs
from cachemeter.estimates.scenarios import Scenario
from cachemeter.estimates.sensitivity import savings_grid, sensitivity
from cachemeter.estimates.study import Study
from cachemeter.reports.estimate import bill_charts, decision_charts, tables
from cachemeter.reports.estimate.drawing import Drawing
from cachemeter.reports.html import Block, Figures, Heading, Picture, html_report


def study_report(study: Study) -> str:
    return html_report("Prompt caching estimate", _blocks(study))


def text_frame(table: tables.Table) -> pd.DataFrame:
    return pd.DataFrame(table.shown(), columns=list(table.columns))


def _blocks(study: Study) -> Iterator[Block]:
    if estimate := study.estimate:
        yield f"{estimate.verdict} {estimate.break_even_verdict}"
        yield Figures(tables.headline_figures(estimate))
        yield from _picture(bill_charts.hit_rate_chart(Scenario.of(estimate)))
        yield from (f"{estimate.model.id}. {estimate.disclaimer}", *estimate.warnings)
        yield Heading("Inputs")
        yield _inputs({"Value": estimate})
        yield Heading("The two bills")
        yield from _picture(bill_charts.bills_chart(estimate))
        yield text_frame(tables.bills_table(estimate))
    yield from _comparisons(study)
    yield from _outlook(study)
    if estimate:
        yield from (Heading("Assumptions"), estimate.notes)
        yield from (Heading("The arithmetic"), estimate.math)


def _comparisons(study: Study) -> Iterator[Block]:
    if options := study.options:
        yield from (Heading("Cache options"), options.verdict)
        yield from _picture(decision_charts.options_chart(options))
        yield text_frame(tables.options_table(options))
        yield [*map(labelled, options.remarks)]
    if ranking := study.ranking:
        yield from (Heading("Models"), ranking.verdict)
        yield from _picture(bill_charts.ranking_chart(ranking))
        yield text_frame(tables.ranking_table(ranking))
        yield [*map(labelled, ranking.remarks)]
    if side_by_side := study.scenarios:
        yield from (Heading("Scenarios"), side_by_side.verdict)
        yield from _picture(bill_charts.scenarios_chart(side_by_side))
        yield text_frame(tables.scenarios_table(side_by_side))
        yield side_by_side.remarks
        yield _inputs(
            {
                f"{scenario.name}: {position}. {name}": workload
                for scenario in side_by_side.scenarios
                for position, (name, workload) in enumerate(scenario.named_workloads, 1)
            }
        )


def _outlook(study: Study) -> Iterator[Block]:
    subject, forecast = study.subject, study.forecast
    of = f": {subject.name}" if study.scenarios else ""
    moved = sensitivity(subject)
    yield from (Heading(f"What moves the bill{of}"), moved.verdict)
    if moved.drivers:
        yield from _picture(decision_charts.tornado_chart(moved))
    if subject.cacheable_share and subject.curve:
        yield f"Saving a month in {subject.currency.code}. The line is break-even."
        yield from _picture(decision_charts.heat_map(savings_grid(subject)))
    yield from (Heading(f"Forecast{of}"), " ".join([forecast.verdict, *forecast.findings]))
    yield from _picture(decision_charts.forecast_chart(forecast))
    yield text_frame(tables.forecast_table(forecast))


def _inputs(workloads: dict[str, Estimate]) -> pd.DataFrame:
    typed = {
        name: typed_inputs(workload.request) | {"model": workload.model.id}
        for name, workload in workloads.items()
    }
    paths = [path for path in LABELS if any(path in inputs for inputs in typed.values())]
    columns = {name: [inputs.get(path, "") for path in paths] for name, inputs in typed.items()}
    return pd.DataFrame({"Input": [LABELS[path] for path in paths], **columns})


def _picture(drawing: Drawing | None) -> Iterator[Picture]:
    if drawing:
        yield Picture(drawing.chart(), drawing.description)
