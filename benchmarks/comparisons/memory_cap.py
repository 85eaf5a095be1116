"""Opening a Parquet export of 100 million rows, and answering each view, in under 4 GB."""

from collections.abc import Iterator

from benchmarks.harness.agreement import agree
from benchmarks.harness.bench import CACHEMETER, Bench, CommandError
from benchmarks.harness.features import LOG_FEATURES
from benchmarks.harness.results import Limit, Row, shown

_CAP_BYTES = 4e9
# The engine's default in a 4 GB container: 80% of it.
_MEMORY_LIMIT = "--memory-limit=3.2GB"
_MONTHS = 50


def run(bench: Bench) -> Iterator[Row]:
    month = bench.inputs.scaled(2_000_000)
    export, rows = bench.inputs.long_export(month, _MONTHS), month * _MONTHS
    # The report is the overview and the misses again.
    views = {name: (name, *view.flags) for name, view in LOG_FEATURES.items() if name != "report"}
    views["requests --offset …"] = ("requests", f"--offset={rows // 2}")
    for name, command in views.items():
        work = f"`logs {name}` on {rows:,} rows"
        try:
            done = bench.process(CACHEMETER, "logs", *command, export, _MEMORY_LIMIT, "--json")()
        except CommandError as error:
            yield Limit(work, str(error)[:200], "4 GB", is_met=False)
            continue
        if name == "summary":
            agree(done.answer["total_requests"], rows, "the rows of the export")
        yield Limit(work, shown(done), "4 GB", (done.peak_bytes or 0) <= _CAP_BYTES)
