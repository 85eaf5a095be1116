"""Runs the comparisons, and prints their results as Markdown."""

import os
import sys
import time
import traceback
from argparse import ArgumentParser
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

from benchmarks.harness.bench import WORK, Bench
from benchmarks.harness.installing import UnavailableError
from benchmarks.harness.results import NotRun, Row, hardware, line, tables
from benchmarks.inputs.stock import Stock

COMPARISONS = (
    *("claude_code", "gateway", "pricing", "views", "replay", "prompt", "repaint", "startup"),
    *("growth", "memory_cap", "interfaces"),
)


def main() -> int:
    parser = ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(COMPARISONS)}; default all")
    parser.add_argument("--scale", type=float, default=1, help="shrink the inputs, as with 0.01")
    parser.add_argument("--trace", type=Path, help="replay 20 copies of this Mooncake trace")
    parser.add_argument("--cpu", action="store_true", help="count CPU time, on a busy machine")
    options = parser.parse_args()
    if unknown := set(options.names).difference(COMPARISONS):
        parser.error(f"there is no comparison named {min(unknown)}")
    if not 0 < options.scale <= 1:
        parser.error("--scale is above 0 and at most 1")
    if options.trace and not options.trace.is_file():
        parser.error(f"there is no file {options.trace}")

    # Every tool starts from cached bytecode, as it would once installed.
    os.environ.update(PYTHONDONTWRITEBYTECODE="", PYTHONPYCACHEPREFIX=str(WORK / "bytecode"))
    bench = Bench(Stock(WORK / "inputs", options.scale), options.trace, options.cpu)
    rows = []
    for name in options.names or COMPARISONS:
        start = time.perf_counter()
        for row in _rows(name, bench):
            print(line(row.cells()), file=sys.stderr)
            rows.append(row)
        print(f"{name} took {time.perf_counter() - start:.0f} s", file=sys.stderr)

    caveat = f" Inputs are at {options.scale:g} of full size." if options.scale < 1 else ""
    print(f"{hardware()}. {'CPU' if options.cpu else 'Wall'} time and peak memory.{caveat}\n")
    print(tables(rows))
    return int(any(isinstance(row, NotRun) and row.is_failure for row in rows))


def _rows(name: str, bench: Bench) -> Iterator[Row]:
    """One comparison's failure does not cost the results of the others."""
    try:
        yield from import_module(f"benchmarks.comparisons.{name}").run(bench)
    except UnavailableError as error:
        yield NotRun(name, str(error))
    except Exception as error:
        traceback.print_exc()
        yield NotRun(name, f"{type(error).__name__}: {error}"[:300], is_failure=True)


if __name__ == "__main__":
    sys.exit(main())
