"""Loading, pricing and summarising a gateway's log, against pandas and Polars."""

import json
import sys
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path

from benchmarks.harness.agreement import agree
from benchmarks.harness.bench import BENCHMARKS, CACHEMETER, Bench, Contender, Run, race
from benchmarks.harness.installing import pinned, python_peer
from benchmarks.harness.results import Row, Versus
from benchmarks.inputs.gateway_traffic import WORKLOADS

_RATES = json.dumps({load.route.upstream: load.route.usd_per_million for load in WORKLOADS})
_FIELDS = (
    *("total_requests", "success_rate", "avg_e2e_latency_ms", "avg_ttft_ms", "avg_tokens_per_sec"),
    *("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens"),
    *("cache_hit_rate", "net_saving_usd"),
)


def run(bench: Bench) -> Iterator[Row]:
    rows = bench.inputs.scaled(2_000_000)
    log, tenth = (bench.inputs.gateway_log(size) for size in (rows, rows // 10))
    work = f"Load, price and summarise {rows:,} gateway rows"

    # pandas gets a tenth of the rows. Its start-up is counted once, and the rest ten times.
    script = (sys.executable, BENCHMARKS / "peers/pandas_summary.py")
    [start] = race(bench.process(sys.executable, "-c", "import pandas"), repeats=2)
    part = bench.process(*script, tenth, _RATES)()
    _check(_summary(bench, tenth)(), part, "pandas")
    pandas = Run(start.seconds + 10 * (part.seconds - start.seconds))
    [ours] = race(_summary(bench, log), repeats=2)
    yield Versus(work, ours, f"pandas {version('pandas')}, from a tenth", pandas, speedup=20)

    polars = python_peer("polars", "polars_summary.py")
    ours, theirs = race(_summary(bench, log), bench.process(*polars, log, _RATES), repeats=2)
    _check(ours, theirs, "Polars")
    yield Versus(work, ours, pinned("polars"), theirs, speedup=2)


def _summary(bench: Bench, log: Path) -> Contender:
    return bench.process(CACHEMETER, "logs", "summary", log, "--json")


def _check(ours: Run, theirs: Run, peer: str) -> None:
    summary = ours.answer
    found = {name: summary[name] for name in _FIELDS} | {
        "cost_pkr": summary["cost"]["PKR"],
        "byok_provider_usd": summary["byok"]["provider_cost_estimate_usd"],
    }
    agree(found, theirs.answer, peer)
