"""The `logs` commands for the explorer's views, as tables or JSON."""

from typing import TYPE_CHECKING, Annotated

import typer

from cachemeter.cli.console import JsonFlag, option, print_json
from cachemeter.cli.logs.delivery import OutputOption, deliver, print_load_notes
from cachemeter.cli.logs.explore_text import (
    print_latency,
    print_overview,
    print_reliability,
    print_request,
    print_requests,
    print_series,
    print_summary,
)
from cachemeter.cli.logs.filter_options import with_selection

if TYPE_CHECKING:
    from cachemeter.logs.queries.selection import Selection

commands = typer.Typer()

_DIMENSIONS = "model, provider, key, project, user, conversation, client, status or tag:NAME"
MetricOption = Annotated[
    str, option("NAME", "Such as cost, volume, hit_rate, token_usage, latency, ttft or tok_s.")
]
TopOption = Annotated[int | None, option("N", "Keep the N largest groups and fold the others.")]
CurrencyOption = Annotated[
    str | None, option("CODE", "Only this currency, where there are several.")
]


@commands.command()
@with_selection
def summary(
    selection: "Selection",
    by: Annotated[
        str | None, option("NAME", f"hour, day, week, month, {_DIMENSIONS}.", "--by", "--group-by")
    ] = None,
    json: JsonFlag = False,
    output: OutputOption = None,
) -> None:
    """Requests, tokens, hit rate, cost and timings."""
    from cachemeter.logs.queries.summary import summarise

    deliver(selection, summarise(selection, by), print_summary, json, output)


@commands.command()
@with_selection
def overview(selection: "Selection", json: JsonFlag = False) -> None:
    """The totals against the previous period, any spike, and why spend changed."""
    from cachemeter.logs.queries.drivers import find_drivers
    from cachemeter.logs.queries.overview import overview

    found, drivers = overview(selection), find_drivers(selection)
    if json:
        print_json(found.to_dict() | drivers.to_dict())
    else:
        print_overview(found, drivers, selection)
    print_load_notes(selection)


@commands.command()
@with_selection
def timeseries(
    selection: "Selection",
    metric: MetricOption = "volume",
    interval: Annotated[
        str | None, option("LENGTH", "Such as 30s, 5m, 1h, 1d or 1mo; else one that suits.")
    ] = None,
    group_by: Annotated[
        list[str] | None, option("NAME", f"One or two of {_DIMENSIONS}.", "--group-by", "--by")
    ] = None,
    top: TopOption = None,
    fill: Annotated[bool, typer.Option("--fill", help="Add the buckets with no traffic.")] = False,
    currency: CurrencyOption = None,
    json: JsonFlag = False,
    output: OutputOption = None,
) -> None:
    """One metric over time."""
    from cachemeter.logs.queries.intervals import PERIODS
    from cachemeter.logs.queries.series import timeseries

    names = list(group_by or ())
    # `--by day` means here what it means in a summary.
    if not interval and (interval := next((name for name in names if name in PERIODS), None)):
        names.remove(interval)
    series = timeseries(selection, metric, interval, ",".join(names), top, fill, currency)
    deliver(selection, series, print_series, json, output)


@commands.command()
@with_selection
def breakdown(
    selection: "Selection",
    metric: MetricOption = "cost",
    by: Annotated[
        list[str] | None, option("NAME", f"One or two of {_DIMENSIONS}; model by default.")
    ] = None,
    top: TopOption = None,
    currency: CurrencyOption = None,
    json: JsonFlag = False,
    output: OutputOption = None,
) -> None:
    """One metric by one or two dimensions."""
    from cachemeter.logs.queries.series import breakdown

    series = breakdown(selection, metric, ",".join(by or ["model"]), top, currency)
    deliver(selection, series, print_series, json, output)


@commands.command()
@with_selection
def requests(
    selection: "Selection",
    limit: Annotated[int, option("N", "The rows on a page.")] = 50,
    offset: Annotated[int, option("N", "The rows to skip.")] = 0,
    order: Annotated[
        str, option("NAME", "newest, oldest, costliest, largest or slowest.")
    ] = "newest",
    request_id: Annotated[str | None, option("ID", "Show one request in full.", "--id")] = None,
    full: Annotated[
        bool, typer.Option("--full", help="With --json: every column, not the gateway's shape.")
    ] = False,
    json: JsonFlag = False,
    output: OutputOption = None,
) -> None:
    """The request log, a page at a time."""
    from cachemeter.logs.queries.request_log import RequestPage, find_request, request_page

    if request_id:
        page = RequestPage(1, 1, 0, [find_request(selection, request_id)], selection.window)
    else:
        page = request_page(selection, limit, offset, order)
    if json and full and not output:
        print_json(page.to_dict(full=True))
        print_load_notes(selection)
    else:
        deliver(selection, page, print_request if request_id else print_requests, json, output)


@commands.command()
@with_selection
def latency(
    selection: "Selection",
    by: Annotated[
        list[str] | None,
        option(
            "NAME",
            "Any dimensions, or all for no groups. By default region, streaming, "
            "input_size, cache and reasoning.",
        ),
    ] = None,
    min_observations: Annotated[
        int, option("N", "The fewest observations that get a percentile.")
    ] = 100,
    json: JsonFlag = False,
    output: OutputOption = None,
) -> None:
    """p50, p95 and p99 of completion time, time to first token and speed."""
    from cachemeter.logs.queries.latency import WORKLOAD, latency

    names = None if by == ["all"] else ",".join(by or WORKLOAD)
    deliver(selection, latency(selection, names, min_observations), print_latency, json, output)


@commands.command()
@with_selection
def reliability(selection: "Selection", json: JsonFlag = False) -> None:
    """The success rate, errors by cause, and cost by provider attempt."""
    from cachemeter.logs.queries.reliability import reliability

    deliver(selection, reliability(selection), print_reliability, json)


@commands.command()
@with_selection
def workload(selection: "Selection", json: JsonFlag = True) -> None:
    """The measured traffic, as a file for `cachemeter estimate --scenarios`."""
    from cachemeter.estimates.handed_over import scenario_file
    from cachemeter.logs.queries.workload import workloads

    print_json(scenario_file(workloads(selection)))
    print_load_notes(selection)
