"""`cachemeter analyze`: findings for prompt files, and a gate for CI."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from cachemeter.cli.console import JsonFlag, RateCardOption, option, print_json, read_argument, say
from cachemeter.common.errors import InputError

commands = typer.Typer()


class Level(StrEnum):
    LOW = "low"
    MEDIUM = "medium"
    HIGH = "high"
    CRITICAL = "critical"


@commands.command()
def analyze(
    files: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="FILE...",
            help="Prompts, request bodies or curl commands, or - for standard input.",
            show_default=False,
        ),
    ] = None,
    request: Annotated[str | None, option("FILE", "The body of POST /v1/cost/analyze.")] = None,
    each: Annotated[bool, typer.Option("--each", help="Analyse each file on its own.")] = False,
    model: Annotated[str | None, option("NAME", "By default a body's own, or the sample.")] = None,
    requests_per_month: Annotated[str | None, option("COUNT", "Adds monthly totals.")] = None,
    input_per_million: Annotated[str | None, option("USD", "Your input price.")] = None,
    output_per_million: Annotated[str | None, option("USD", "Your output price.")] = None,
    cache_read_per_million: Annotated[str | None, option("USD", "Your read price.")] = None,
    cache_write_per_million: Annotated[str | None, option("USD", "Your write price.")] = None,
    rate_card: RateCardOption = None,
    accept: Annotated[list[str] | None, option("TEXT", "A value that is constant.")] = None,
    accept_file: Annotated[str | None, option("FILE", "Constant values, one a line.")] = None,
    per_request: Annotated[list[str] | None, option("TEXT", "Text that changes.")] = None,
    provider_tokens: Annotated[
        str | None, option("COUNT", "The provider's count of the first request, to scale by.")
    ] = None,
    vocabulary: Annotated[Path | None, option("FILE", "A tokenizer in tiktoken's format.")] = None,
    fail_on: Annotated[
        Level | None, typer.Option(help="Exit 1 on a finding this severe.", case_sensitive=False)
    ] = None,
    redact: Annotated[bool, typer.Option("--redact", help="Print no prompt text.")] = False,
    rewrite: Annotated[Path | None, option("FILE", "Write the fixed prompt here.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Find what stops a cache from reusing a prompt. Several files are compared."""
    from cachemeter.cli import analyze_files as jobs
    from cachemeter.common.files import MIB
    from cachemeter.pricing.book import PriceBook
    from cachemeter.prompts.findings import Severity

    if bool(files) == bool(request):
        raise InputError("Give prompt files, or --request with a request body, but not both.")
    if each and (request or rewrite):
        raise InputError("--each takes prompt files, and cannot go with --request or --rewrite.")
    accepted = read_argument(accept_file, MIB).splitlines() if accept_file else []
    prices = {
        "inputPerMillion": input_per_million,
        "outputPerMillion": output_per_million,
        "cacheReadPerMillion": cache_read_per_million,
        "cacheWritePerMillion": cache_write_per_million,
    }
    flags = {
        "model": model,
        "requestsPerMonth": requests_per_month,
        "pricing": {name: price for name, price in prices.items() if price is not None},
        "constants": [*(accept or ()), *filter(None, map(str.strip, accepted))],
        "perRequest": per_request,
        "providerTokens": provider_tokens,
        "redact": redact,
    }
    job = jobs.Job({k: v for k, v in flags.items() if v}, PriceBook.open(rate_card), vocabulary)
    groups = [[name] for name in files or ()] if each else [files or []]
    reports = [job.on_request(request)] if request else [job.on_files(group) for group in groups]

    if rewrite:
        reports[0].write_rewrite(rewrite)
    if as_json and each:
        results = [{"file": g[0], **r.to_dict()} for g, r in zip(groups, reports, strict=True)]
        print_json({"object": "list", "data": results})
    elif as_json:
        print_json(reports[0].to_dict())
    else:
        for report in reports:
            say(*report.lines(brief=each))
    findings = (finding for report in reports for finding in report.analysis.findings)
    if fail_on and any(finding.severity.reaches(Severity(fail_on)) for finding in findings):
        raise typer.Exit(1)
