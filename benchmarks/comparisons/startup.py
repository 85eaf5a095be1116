"""The whole `cachemeter estimate` process, against importing pandas."""

import sys
from collections.abc import Iterator

from benchmarks.harness.agreement import agree
from benchmarks.harness.bench import CACHEMETER, Bench, race
from benchmarks.harness.results import Row, Versus

_ESTIMATE = (
    *("estimate", "--requests-per-month=1M", "--input-tokens=2000", "--output-tokens=300"),
    "--hit-rate=60%",
)


def run(bench: Bench) -> Iterator[Row]:
    named = (CACHEMETER, *_ESTIMATE, "--model=claude-sonnet-4-5")
    plain, as_json, as_text, pandas = race(
        bench.process(CACHEMETER, *_ESTIMATE),
        bench.process(*named, "--json"),
        bench.process(*named),
        bench.process(sys.executable, "-c", "import pandas"),
        repeats=7,
    )
    # 1,200M tokens read at $0.30, 800M written at $3.75 and 300M of output at $15.
    agree(as_json.answer["mortar"]["breakdown"]["monthlyUsd"], 7_860, "the bill")
    for flags, ours in (("", plain), (" --model …", as_text), (" --model … --json", as_json)):
        yield Versus(f"`cachemeter estimate{flags}`", ours, "`import pandas`", pandas, speedup=1)
