"""What the commands share: common options, reading a file or `-`, and printing."""

import json
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, BinaryIO

import typer

from cachemeter.common.errors import InputError, quoted_path
from cachemeter.common.files import decode_text, read_text, refuse_over

if TYPE_CHECKING:
    from cachemeter.reports.table import Table


def option(metavar: str, meaning: str, *flags: str) -> Any:
    """Without `flags`, it is named after its parameter."""
    return typer.Option(*flags, metavar=metavar, help=meaning)


def flag_for(parameter: str) -> str:
    return "--" + parameter.replace("_", "-")


LogPaths = Annotated[
    list[str],
    typer.Argument(metavar="PATH...", help="Files, folders or globs; - is standard input."),
]
JsonFlag = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
RateCardOption = Annotated[Path | None, option("FILE", "Your own prices, as TOML or CSV.")]


def standard_input() -> BinaryIO:
    if sys.stdin is None:
        raise InputError("Standard input is closed. Pipe something to it, or name a file.")
    return sys.stdin.buffer


def sources(paths: Iterable[str]) -> list[str | BinaryIO]:
    return [standard_input() if path == "-" else path for path in paths]


def source_name(path: str) -> str:
    """As a message names it."""
    return "Standard input" if path == "-" else quoted_path(path)


def read_argument(path: str, max_bytes: int) -> str:
    if path != "-":
        return read_text(path, max_bytes)
    data = standard_input().read(max_bytes + 1)
    refuse_over(len(data), max_bytes, source_name(path))
    return decode_text(data, source_name(path))


def print_json(document: object) -> None:
    print(json.dumps(document, indent=2, allow_nan=False))


def printable(text: object) -> str:
    """Users' text without the control codes that a terminal would obey."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in str(text))


def say(*lines: str) -> None:
    for line in lines:
        print(printable(line))


def print_table(table: "Table", gap: bool = True) -> None:
    if gap:
        say("")
    print_rows(table.headers, table.rows, table.text_columns)


def print_rows(headers: Sequence[str], rows: Iterable[Sequence[object]], left: int = 1) -> None:
    """The first `left` columns are text; the rest are figures, aligned right. Nothing is cut."""
    from rich.cells import cell_len

    cells = [[printable(cell).replace("\n", " ") for cell in row] for row in (headers, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    for row in (cells[0], ["─" * width for width in widths], *cells[1:]):
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)]
        padded = (
            c + gap if i < left else gap + c
            for i, (c, gap) in enumerate(zip(row, gaps, strict=True))
        )
        print("  ".join(padded).rstrip())
