"""The explorer's results on a terminal."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from cachemeter.cli.console import print_table, say
from cachemeter.cli.logs.delivery import print_notes
from cachemeter.common.formatting import counted, signed

if TYPE_CHECKING:
    from cachemeter.logs.queries.drivers import Drivers
    from cachemeter.logs.queries.latency import Latency
    from cachemeter.logs.queries.overview import Overview
    from cachemeter.logs.queries.reliability import Reliability
    from cachemeter.logs.queries.request_log import RequestPage
    from cachemeter.logs.queries.selection import Selection
    from cachemeter.logs.queries.series import Series
    from cachemeter.logs.queries.summary import Summary


def print_summary(summary: "Summary", _: "Selection") -> None:
    from cachemeter.reports.logs import tables

    _print_pairs(tables.summary_lines(summary))
    if summary.by:
        print_table(tables.summary_table(summary))
    duplicates = counted(summary.duplicate_rows, "duplicate row")
    print_notes(summary.notes + [f"Left out: {duplicates}."] * bool(summary.duplicate_rows))


def print_overview(overview: "Overview", drivers: "Drivers", selection: "Selection") -> None:
    from cachemeter.logs.queries.movers import describe_movers
    from cachemeter.logs.queries.spend_change import CAUSES
    from cachemeter.reports.logs.tables import figure_table

    say(f"Period: {selection.window.describe()}", "", overview.headline(), "")
    for spike in drivers.spikes:
        say(spike.title, spike.detail, "")
    print_table(figure_table(overview), gap=False)
    if comparison := overview.comparison:
        say("", f"Changes are {comparison.describe()}.")
        for change in comparison.spend_change:
            say("", overview.explain(change))
            parts = change.shown_parts().items()
            _print_pairs((CAUSES[cause], signed(part, change.currency)) for cause, part in parts)
            whose = describe_movers(drivers.movers[change.currency])
            print_notes([*filter(None, [whose]), *change.notes])
    print_notes(overview.notes)


def print_series(series: "Series", selection: "Selection") -> None:
    from cachemeter.reports.logs import tables

    columns = [series.metric.column, *(dimension.column for dimension in series.dimensions)]
    print_table(tables.series_table(series), gap=False)
    print_notes([*series.notes, *selection.profile.lacks(*columns)])


def print_requests(page: "RequestPage", selection: "Selection") -> None:
    from cachemeter.reports.logs.requests import request_table

    print_table(request_table(page, selection), gap=False)
    say("", page.describe())


def print_request(page: "RequestPage", selection: "Selection") -> None:
    from cachemeter.reports.logs.requests import describe_request

    for heading, lines in describe_request(page.rows[0], selection).items():
        say(heading)
        _print_pairs((f"  {label}", value) for label, value in lines.items())


def print_latency(latency: "Latency", selection: "Selection") -> None:
    from cachemeter.logs.queries.latency import MEASURES
    from cachemeter.reports.logs import tables

    if not latency.groups:
        say(*selection.profile.lacks("total_ms", "ttft_ms") or ["No timed requests match."])
        return
    for name in latency.measures:
        table = tables.latency_table(latency, name)
        if table.rows:
            say(MEASURES[name][0])
            print_table(table, gap=False)
            say("")
    say(latency.method)


def print_reliability(found: "Reliability", selection: "Selection") -> None:
    from cachemeter.reports.logs import tables

    say(found.headline())
    if found.errors:
        print_table(tables.error_table(found))
    if found.attempts:
        print_table(tables.attempt_table(found))
    print_notes([*found.notes, *selection.profile.lacks("attempts")])


def _print_pairs(pairs: Iterable[tuple[str, str]]) -> None:
    listed = list(pairs)
    width = max((len(label) for label, _ in listed), default=0)
    say(*(f"{label:{width}}  {value}" for label, value in listed))
