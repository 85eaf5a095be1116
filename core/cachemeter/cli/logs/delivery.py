"""Handing over a result: as text, as JSON or in a file, with the notes on the load."""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

from cachemeter.cli.console import option, print_json, printable, say
from cachemeter.common.errors import InputError, quoted
from cachemeter.common.files import write_file
from cachemeter.common.formatting import counted

if TYPE_CHECKING:
    import pandas as pd

    from cachemeter.logs.queries.selection import Selection

Result = TypeVar("Result", bound=Any)
OutputOption = Annotated[
    Path | None, option("FILE", "Write the table as .csv or .xlsx.", "--output", "--out", "-o")
]


def deliver(
    selection: "Selection",
    result: Result,
    print_text: Callable[[Result, "Selection"], None],
    json: bool,
    output: Path | None = None,
) -> None:
    if output:
        from cachemeter.logs.export import refuse_to_replace_a_log

        refuse_to_replace_a_log(selection.store, output)
        _write(result.frame(), output)
    if json:
        print_json(result.to_dict())
    elif not output:
        say(f"Period: {selection.window.describe()}", "")
        print_text(result, selection)
    print_load_notes(selection)


def print_load_notes(selection: "Selection") -> None:
    loaded = selection.store.report
    if loaded.rejected_rows:
        rejected = counted(loaded.rejected_rows, "row")
        note(f"{rejected} could not be read. `cachemeter logs check` says why.")
    if selection.match_parameters and selection.is_empty():
        note("No request matches all of these filters.")
    for line in (*selection.notes, *loaded.notes):
        note(line)


def note(line: str) -> None:
    print(printable(f"Note: {line}"), file=sys.stderr)


def print_notes(notes: Sequence[str]) -> None:
    if notes:
        say("", *notes)


def _write(table: "pd.DataFrame", path: Path) -> None:
    from cachemeter.reports.logs.tables import for_download
    from cachemeter.reports.spreadsheets import csv_bytes, xlsx_bytes

    kind = path.suffix.lower()
    if kind not in (".csv", ".xlsx"):
        raise InputError(f"`output` must end in .csv or .xlsx, unlike {quoted(path.name)}.")
    flat = for_download(table)
    write_file(path, csv_bytes(flat) if kind == ".csv" else xlsx_bytes({"logs": flat}))
    print(f"Wrote {counted(len(table), 'row')} to {printable(path)}.", file=sys.stderr)
