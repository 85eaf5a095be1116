"""`cachemeter logs check` and `logs export`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cachemeter.cli.console import JsonFlag, option, print_json, print_rows, say
from cachemeter.cli.logs.filter_options import among_paths, with_selection
from cachemeter.cli.logs.load_options import loads_logs
from cachemeter.cli.long_runs import progress_bar
from cachemeter.common.errors import InputError
from cachemeter.common.files import write_file
from cachemeter.common.formatting import count, counted

if TYPE_CHECKING:
    from cachemeter.logs.explorer import Logs
    from cachemeter.logs.loading.report import LoadReport
    from cachemeter.logs.queries.selection import Selection

commands = typer.Typer()

_LISTED = 20


@commands.command()
@loads_logs
def check(
    logs: "Logs",
    save_mapping: Annotated[
        Path | None, option("FILE", "Save the mappings and aliases, for --mapping.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Show what was read, what was left out, and how each model was priced."""
    if save_mapping:
        from cachemeter.logs.export import refuse_to_replace_a_log

        refuse_to_replace_a_log(logs.store, save_mapping)
        write_file(save_mapping, logs.store.options.to_toml().encode())
    if as_json:
        print_json(logs.store.report.to_dict())
    else:
        _print_report(logs.store.report)


def _is_new_export(path: str) -> bool:
    is_pattern = any(mark in path for mark in "*?[")
    return path.endswith((".parquet", ".csv")) and not is_pattern and not os.path.lexists(path)


@commands.command()
@among_paths("output", _is_new_export)
@with_selection
def export(
    selection: "Selection",
    output: Annotated[
        Path | None, option("FILE", "A .parquet or .csv file.", "--output", "--out", "-o")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Save the request table as Parquet, which reopens at once, or as CSV."""
    from cachemeter.logs.export import export_logs

    if output is None:
        raise InputError("Name the file to write with --output, such as -o requests.parquet.")
    with progress_bar() as progress:
        rows = export_logs(selection.store, output, progress, selection)
    report = selection.store.report
    if as_json:
        print_json({"output": str(output), "exported_rows": rows, **report.to_dict()})
    else:
        say(f"Wrote {counted(rows, 'row')} to {output}.", report.sentence, *report.notes)


def _print_report(report: "LoadReport") -> None:
    say(report.sentence, *report.overlap_notes, *report.reading_notes, *report.pricing_notes)
    _table(
        ["File", "Format", "Rows", "Rejected"],
        [[f.file, f.format, count(f.rows_read), count(f.rejected_rows)] for f in report.files],
        left=2,
    )
    _table(["Skipped"], [[entry.reason] for entry in report.skipped_files], left=1)
    _table(["Rejected", "Reason"], [[f"{r.file}:{r.line}", r.reason] for r in report.rejections], 2)
    for table in (table for table in report.distinct_tables if table.fields):
        fields = {column: field for field, column in table.fields.items()}
        read_as = [[column, fields.get(column, "not used")] for column in table.columns]
        _table([f"Column of {table.file}", "Read as"], read_as, left=2)
    _table(
        ["Model in the log", "Priced as", "Rows"],
        [[m.name or "(none)", m.priced_as or "no match", count(m.rows)] for m in report.models],
        left=2,
    )
    _table(
        ["Unpriced", "Why", "Rows", "Tokens"],
        [[u.name or "(none)", u.reason, count(u.rows), count(u.tokens)] for u in report.unpriced],
        left=2,
    )
    if report.unpriced:
        say(
            "",
            "To supply a price, use --alias NAME=MODEL, --assume-model MODEL or --rate-card FILE.",
        )


def _table(headers: list[str], rows: list[list[str]], left: int) -> None:
    if rows:
        say("")
        print_rows(headers, rows[:_LISTED], left)
    if more := len(rows[_LISTED:]):
        say(f"… and {more:,} more, which --json lists.")
