"""The `logs` commands that go beyond totals: misses, sql, reprice and report."""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cachemeter.cli.console import JsonFlag, option, print_json, read_argument, say
from cachemeter.cli.logs.delivery import OutputOption, deliver, note, print_load_notes
from cachemeter.cli.logs.filter_options import among_paths, with_selection
from cachemeter.cli.logs.insights_text import (
    print_missed,
    print_misses,
    print_repricing,
    print_sql,
    print_timeline,
    print_why,
)
from cachemeter.common.errors import InputError, fields_named, quoted_path
from cachemeter.common.files import MIB, write_file

if TYPE_CHECKING:
    from cachemeter.logs.queries.selection import Selection

commands = typer.Typer()

# Statements that will be refused are here too, so that the refusal gives the real reason.
_OPENS_A_STATEMENT = re.compile(
    r"\s*(\(|/\*|(select|from|with|values|table|describe|summarize|show|explain|pivot|unpivot|call"
    r"|insert|update|delete|truncate|create|drop|alter|copy|export|attach|install|load|set|pragma)"
    r"[\s(*])",
    re.IGNORECASE,
)


def _is_a_query(argument: str) -> bool:
    return bool(_OPENS_A_STATEMENT.match(argument)) and not os.path.lexists(argument)


def _is_html(path: str) -> bool:
    return path.lower().endswith((".html", ".htm"))


@commands.command()
@with_selection
def misses(
    selection: "Selection",
    requests: Annotated[
        int | None, option("N", "List the N costliest misses within conversations.")
    ] = None,
    conversation: Annotated[str | None, option("ID", "Show one conversation turn by turn.")] = None,
    why: Annotated[
        str | None, option("REQUEST_ID", "Analyse its body against the one before it.")
    ] = None,
    json: JsonFlag = False,
    output: OutputOption = None,
) -> None:
    """Why the cache missed, what that cost, and what to do first."""
    from cachemeter.logs.misses.analysis import find_misses
    from cachemeter.logs.misses.conversations import missed_list, timeline

    if sum(choice is not None for choice in (requests, conversation, why)) > 1:
        raise InputError("Give only one of `requests`, `conversation` and `why`.")
    if why is not None:
        if output:
            raise InputError("`why` gives no table for `output`. Use `json`.")
        print_why(selection, why, json)
        print_load_notes(selection)
    elif conversation is not None:
        deliver(selection, timeline(selection, conversation), print_timeline, json, output)
    elif requests is not None:
        with fields_named(lambda _: "requests"):
            missed = missed_list(selection, requests)
        deliver(selection, missed, print_missed, json, output)
    else:
        deliver(selection, find_misses(selection), print_misses, json, output)


@commands.command()
@among_paths("query", _is_a_query)
@with_selection
def sql(
    selection: "Selection",
    query: Annotated[
        str | None, option("SQL", "A SELECT over the table `requests`.", "--query", "--sql", "-q")
    ] = None,
    query_file: Annotated[
        str | None, option("FILE", "The query in a file; - is standard input.")
    ] = None,
    max_rows: Annotated[int, option("N", "The most rows to give.")] = 100_000,
    max_seconds: Annotated[float, option("N", "The time limit.")] = 30,
    max_memory_mib: Annotated[int, option("N", "The memory limit.")] = 2_048,
    json: JsonFlag = False,
    output: OutputOption = None,
) -> None:
    """Run your own read-only SQL.

    The query may also stand before or after the paths. With none, list the table's columns.
    """
    from cachemeter.logs.user_sql.query import column_list, run_sql
    from cachemeter.logs.user_sql.shapes import Limits

    if query_file is not None:
        if query is not None:
            raise InputError("Give `query` or `query_file`, not both.")
        query = read_argument(query_file, MIB)
    limits = Limits(max_rows, max_seconds, max_memory_mib)
    result = column_list() if query is None else run_sql(selection, query, limits)
    if result.truncated and output:
        raise limits.out_of_rows()
    deliver(selection, result, print_sql, json, output)
    if result.truncated:
        note(f"These are the first {max_rows:,} rows. --max-rows gives more.")


@commands.command()
@with_selection
def reprice(
    selection: "Selection",
    to: Annotated[str | None, option("MODEL", "The model to bill the requests on.")] = None,
    to_rate_card: Annotated[Path | None, option("FILE", "The rate card to bill them on.")] = None,
    json: JsonFlag = False,
    output: OutputOption = None,
) -> None:
    """Bill the same requests on another model or rate card."""
    from cachemeter.logs.repricing.reprice import reprice

    own_names = {"model": "to", "rate_card": "to_rate_card"}
    with fields_named(lambda field: own_names.get(field, field)):
        repricing = reprice(selection, to, to_rate_card)
    deliver(selection, repricing, print_repricing, json, output)


@commands.command()
@among_paths("output", _is_html)
@with_selection
def report(
    selection: "Selection",
    output: Annotated[
        str | None, option("FILE", "Or cachemeter-report.html.", "--output", "--out", "-o")
    ] = None,
    json: JsonFlag = False,
) -> None:
    """Write the overview and findings as one HTML file, with no prompt text in it."""
    from cachemeter.reports.logs.report import selection_report

    output = output or "cachemeter-report.html"
    # A slip such as `-o logs.jsonl` must not replace a log.
    if not _is_html(output):
        raise InputError(f"`output` must end in .html, and {quoted_path(output)} does not.")
    write_file(output, selection_report(selection).encode())
    if json:
        print_json(selection.echo() | {"report": output})
    else:
        say(f"Wrote {output}")
    print_load_notes(selection)
