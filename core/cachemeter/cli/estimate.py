"""`cachemeter estimate`: its flags, and how they become a plan."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cachemeter.cli.console import (
    JsonFlag,
    RateCardOption,
    flag_for,
    option,
    read_argument,
    source_name,
)
from cachemeter.common.errors import InputError, fields_named, quoted

if TYPE_CHECKING:
    from cachemeter.estimates.plan import Plan

commands = typer.Typer()
Text = str | None


@commands.command()
def estimate(
    context: typer.Context,
    requests_per_month: Annotated[Text, option("N", "Such as 1.5M or 1,000,000.")] = None,
    requests_per_second: Annotated[Text, option("N", "In place of requests a month.")] = None,
    input_tokens_per_request: Annotated[
        Text, option("N", "Prompt tokens.", "--input-tokens-per-request", "--input-tokens")
    ] = None,
    output_tokens_per_request: Annotated[
        Text, option("N", "Output tokens.", "--output-tokens-per-request", "--output-tokens")
    ] = None,
    cache_hit_rate: Annotated[
        Text,
        option("SHARE", "Input read from the cache: 60% or 0.6.", "--cache-hit-rate", "--hit-rate"),
    ] = None,
    cache_write_rate: Annotated[
        Text,
        option("SHARE", "Input written. Default: the rest.", "--cache-write-rate", "--write-rate"),
    ] = None,
    cache_ttl_seconds: Annotated[
        Text, option("TIME", "The cache's lifetime: 5m, 1h.", "--cache-ttl-seconds", "--ttl")
    ] = None,
    prefix_tokens: Annotated[Text, option("N", "Derive the hit rate: tokens shared.")] = None,
    distinct_prefixes: Annotated[Text, option("N", "How many such prefixes. Default: 1.")] = None,
    active_hours_per_day: Annotated[Text, option("N", "Hours with traffic. Default: 24.")] = None,
    turns: Annotated[Text, option("N", "Requests in a conversation.")] = None,
    tokens_per_turn: Annotated[Text, option("N", "What each turn adds to the history.")] = None,
    pause_seconds: Annotated[
        Text, option("TIME", "Between turns.", "--pause-seconds", "--pause")
    ] = None,
    explicit_cache: Annotated[bool, typer.Option("--explicit-cache", help="Use Gemini's.")] = False,
    storage_per_million_hour: Annotated[Text, option("USD", "Its storage price.")] = None,
    model: Annotated[Text, option("NAME", "Default: a sample model.")] = None,
    input_per_million: Annotated[Text, option("USD", "Your own input price.")] = None,
    output_per_million: Annotated[Text, option("USD", "Your own output price.")] = None,
    cache_read_per_million: Annotated[Text, option("USD", "Your own cache-read price.")] = None,
    cache_write_per_million: Annotated[Text, option("USD", "Your own cache-write price.")] = None,
    minimum_prefix_tokens: Annotated[Text, option("N", "In place of the model's minimum.")] = None,
    batch_share: Annotated[Text, option("SHARE", "Requests at batch prices.")] = None,
    batch_discount: Annotated[Text, option("SHARE", "In place of listed batch prices.")] = None,
    discount: Annotated[Text, option("SHARE", "Negotiated, off every price.")] = None,
    priced_on: Annotated[Text, option("DATE", "Use that day's prices. Default: today.")] = None,
    rate_card: RateCardOption = None,
    currency: Annotated[Text, option("CODE", "Show amounts in this currency.")] = None,
    per_usd: Annotated[Text, option("RATE", "How much of it a US dollar buys.")] = None,
    baseline_label: Annotated[Text, option("TEXT", "A name for what you pay today.")] = None,
    baseline_model: Annotated[Text, option("NAME", "Default: the same, with no cache.")] = None,
    baseline_input_per_million: Annotated[Text, option("USD", "Today's input price.")] = None,
    baseline_output_per_million: Annotated[Text, option("USD", "Today's output price.")] = None,
    baseline_cache_hit_rate: Annotated[
        Text,
        option("SHARE", "Today's hit rate.", "--baseline-cache-hit-rate", "--baseline-hit-rate"),
    ] = None,
    baseline_cache_read_multiplier: Annotated[Text, option("SHARE", "Of its input price.")] = None,
    baseline_cache_write_rate: Annotated[Text, option("SHARE", "Today's written share.")] = None,
    baseline_cache_ttl_seconds: Annotated[Text, option("TIME", "Today's cache lifetime.")] = None,
    baseline_batch_share: Annotated[Text, option("SHARE", "Today's batch share.")] = None,
    baseline_batch_discount: Annotated[Text, option("SHARE", "Today's batch discount.")] = None,
    baseline_discount: Annotated[Text, option("SHARE", "Today's negotiated discount.")] = None,
    request: Annotated[Text, option("FILE", "The body of POST /v1/cost/estimate, or -.")] = None,
    scenarios: Annotated[Text, option("FILE", "A scenario file, or -.")] = None,
    focus: Annotated[Text, option("NAME", "The scenario to vary and forecast.")] = None,
    math: Annotated[bool, typer.Option("--math", help="Show each step and assumption.")] = False,
    options: Annotated[bool, typer.Option("--options", help="Compare cache options.")] = False,
    compare: Annotated[
        list[str] | None, option("MODEL", "Rank this model too. Repeatable.")
    ] = None,
    sensitivity: Annotated[
        bool, typer.Option("--sensitivity", help="What moves the bill.")
    ] = False,
    swing: Annotated[Text, option("SHARE", "How far each input moves. Default: 20%.")] = None,
    heat_map: Annotated[Text, option("volume|price", "Savings by hit rate and this.")] = None,
    forecast: Annotated[bool, typer.Option("--forecast", help="Bills month by month.")] = False,
    months: Annotated[Text, option("N", "Months to forecast. Default: 12.")] = None,
    start: Annotated[Text, option("MONTH", "Such as 2027-04. Default: this one.")] = None,
    monthly_growth: Annotated[Text, option("SHARE", "In requests, such as 5% or -2%.")] = None,
    start_hit_rate: Annotated[Text, option("SHARE", "The first month's. Default: 0.")] = None,
    ramp_months: Annotated[Text, option("N", "Months until the full hit rate.")] = None,
    monthly_budget: Annotated[Text, option("AMOUNT", "In the display currency.")] = None,
    one_off_cost: Annotated[Text, option("AMOUNT", "To be paid back by the savings.")] = None,
    output: Annotated[
        list[Path] | None,
        option("FILE", "Write .xlsx, .csv, .html or .json. Repeatable.", "--output", "-o"),
    ] = None,
    link: Annotated[Text, option("APP_URL", "Print a link that opens these inputs.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Project a monthly bill at a cache hit rate, and find break-even."""
    from cachemeter.cli.estimate_output import Printout
    from cachemeter.estimates.study import Study
    from cachemeter.pricing.book import PriceBook
    from cachemeter.reports.estimate.files import save_study, writer_for

    if request and scenarios:
        raise InputError("Give `--request` or `--scenarios`, not both.")
    if link and not link.lower().startswith(("http://", "https://")):
        raise InputError(
            f"`--link` needs an address such as http://127.0.0.1:8501, not {quoted(link)}."
        )
    for path in output or ():
        writer_for(path)
    book = PriceBook.open(rate_card)
    # A file's fields keep their own names in a message.
    rename = str if request or scenarios else _as_flag
    with fields_named(rename):
        study = Study(_plan(context.params), book)
        swing = swing or ("20%" if sensitivity else None)
        printout = Printout(study, math, options, swing, heat_map, link)
        show = printout.as_json() if as_json else printout.as_text(rename)
        for path in output or ():
            save_study(study, path)
    show()


def _parameter_for(path: str) -> str:
    from cachemeter.common.validation import snake_case

    renamed = {
        "currency.code": "currency",
        "traffic": "prefixTokens",
        "traffic.ttlSeconds": "cacheTtlSeconds",
        "compareModels": "compare",
        "by": "heatMap",
    }
    path = renamed.get(path, path).removeprefix("estimate.")
    return snake_case(path.replace("baseline.", "baseline_").rpartition(".")[2])


def _as_flag(path: str) -> str:
    return flag_for(_parameter_for(path))


def _plan(flags: dict[str, Any]) -> "Plan":
    """What the file says, if there is one, with the flags laid over it."""
    from cachemeter.estimates.fields import LABELS, overlaid
    from cachemeter.estimates.plan import VERSION, Plan
    from cachemeter.estimates.request import EstimateRequest

    given = {path: flags[_parameter_for(path)] for path in LABELS if path != "traffic.ttlSeconds"}
    shared = {p: given.pop(p) for p in list(given) if p.startswith(("forecast.", "currency."))}
    document = _saved(flags)
    estimate = overlaid(document.get("estimate", {}), given)
    if estimate or not document.get("scenarios"):
        document["estimate"] = EstimateRequest.check(estimate, typed=True)
    if flags["forecast"]:
        document.setdefault("forecast", {})
    if flags["compare"]:
        document["compareModels"] = flags["compare"]
    document = overlaid(document, {**shared, "focus": flags["focus"], "version": VERSION})
    return Plan.check(document, typed=True)


def _saved(flags: dict[str, Any]) -> dict[str, Any]:
    from cachemeter.common.validation import parse_json
    from cachemeter.estimates.json_values import given
    from cachemeter.estimates.plan import MAX_FILE_BYTES, Plan

    path = flags["request"] or flags["scenarios"]
    if not path:
        return {}
    text = read_argument(path, MAX_FILE_BYTES)
    source = source_name(path)
    if flags["scenarios"]:
        return given(Plan.from_json(text, source))
    body = parse_json(text, source)
    if not isinstance(body, dict):
        raise InputError(f"{source} must hold a JSON object.")
    if "version" in body:
        raise InputError(f"{source} looks like a scenario file. Open it with `--scenarios`.")
    return {"estimate": body}
