"""The overview and findings of a selection as one HTML file. It holds no prompt text."""

from collections.abc import Iterator
from typing import Unpack

from cachemeter.common.errors import require
from cachemeter.common.formatting import counted
from cachemeter.logs.explorer import Logs
from cachemeter.logs.misses.analysis import find_misses
from cachemeter.logs.misses.evidence import hit_rate_trend
from cachemeter.logs.queries.dimensions import find_dimension
from cachemeter.logs.queries.drivers import find_drivers
from cachemeter.logs.queries.filters import FilterOptions
from cachemeter.logs.queries.movers import describe_movers
from cachemeter.logs.queries.overview import Overview, overview
from cachemeter.logs.queries.selection import Selection
from cachemeter.logs.queries.series import timeseries
from cachemeter.logs.queries.summary import summarise
from cachemeter.reports.html import Block, Figures, Heading, html_report
from cachemeter.reports.logs.chart_parts import COLOURED_GROUPS
from cachemeter.reports.logs.group_charts import spend_change_chart
from cachemeter.reports.logs.miss_charts import trend_chart
from cachemeter.reports.logs.miss_tables import cause_table, finding_text
from cachemeter.reports.logs.tables import figure_table, summary_table
from cachemeter.reports.logs.time_chart import series_chart
from cachemeter.reports.table import Table

_MOST_FINDINGS = 10
_MOST_MODELS = 15
_FIGURES_BY_MODEL = ("Model", "Spend", "Unpriced", "Requests", "Hit rate", "Net saving")


def log_report(logs: Logs, **filters: Unpack[FilterOptions]) -> str:
    """The overview and findings as a self-contained HTML page."""
    require(Logs, "the result of load_logs", logs=logs)
    return selection_report(logs.select(**filters).spelt_right())


def selection_report(selection: Selection) -> str:
    return html_report("LLM spend and cache report", _blocks(selection))


def _blocks(selection: Selection) -> Iterator[Block]:
    result = overview(selection)
    yield _scope(selection)
    yield result.headline()
    if not result.totals.rows:
        return
    figures = result.figures()
    yield Figures({figure.label: figure.value for figure in figures})
    if result.comparison:
        yield f"Changes are {result.comparison.describe()}."
    yield figure_table(result)
    yield from _findings(selection)
    yield from _spend(selection, result)
    loaded = selection.store.report
    left_out = (
        f"Left out when loading: {counted(loaded.rejected_rows, 'unreadable row')} "
        f"and {counted(loaded.duplicate_rows, 'duplicate')}."
    )
    yield from (Heading("Notes"), [*result.notes, *selection.notes, *loaded.notes, left_out])


def _spend(selection: Selection, result: Overview) -> Iterator[Block]:
    yield Heading("Spend")
    drivers = find_drivers(selection)
    yield from (f"{spike.title} {spike.detail}" for spike in drivers.spikes)
    for currency in result.totals.cost if selection.profile.extent else ():
        spend = timeseries(
            selection, "cost", None, "model", COLOURED_GROUPS, fill=True, currency=currency
        )
        yield series_chart(spend)
    models = summary_table(summarise(selection, "model"))
    shown = [column for column in models.columns if column.header.startswith(_FIGURES_BY_MODEL)]
    yield Table([c._replace(values=c.values[:_MOST_MODELS]) for c in shown], models.blank)
    if (others := len(shown[0].values) - _MOST_MODELS) > 0:
        yield f"The table leaves out {counted(others, 'smaller model')}."
    for change in result.comparison.spend_change if result.comparison else ():
        yield f"{result.explain(change)} {describe_movers(drivers.movers[change.currency])}"
        yield spend_change_chart(change)
        yield from change.notes


def _findings(selection: Selection) -> Iterator[Block]:
    misses = find_misses(selection)
    yield from (Heading("Cache misses"), misses.headline())
    if misses.causes:
        yield cause_table(misses)
    yield " ".join(misses.notes)
    for rank, finding in enumerate(misses.findings[:_MOST_FINDINGS], start=1):
        yield Heading(f"{rank}. {finding.title}", level=3)
        yield finding_text(finding)
        yield finding.cause.advice
        if finding.since:
            yield trend_chart(hit_rate_trend(selection, finding), finding)
    if len(misses.findings) > _MOST_FINDINGS:
        yield f"These are the {_MOST_FINDINGS} findings worth most. The table covers them all."


def _scope(selection: Selection) -> str:
    given = selection.filters
    named = {"model": given.model, "key": given.key_id, "project": given.project_id}
    filters = [given.subset.label.lower()] if given.subset else []
    for name, values in (*named.items(), ("status", given.status), *given.where):
        dimension = find_dimension(name, "where")
        if labels := [dimension.describe(value, selection.profile) for value in values]:
            filters.append(f"{name} {' or '.join(labels)}")
    only = f" Only {'; '.join(filters)}." if filters else ""
    return f"Period: {selection.window.describe()}.{only}"
