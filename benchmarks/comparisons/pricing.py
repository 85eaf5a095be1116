"""Pricing requests that are already in memory, against genai-prices' `calc_price`."""

from collections.abc import Iterator
from contextlib import closing
from datetime import UTC
from importlib.metadata import version
from typing import Any

from genai_prices import Usage, calc_price

from benchmarks.harness.agreement import agree
from benchmarks.harness.bench import Bench, Run, race
from benchmarks.harness.results import Row, Versus
from cachemeter.logs.load import load_logs
from cachemeter.logs.repricing.rows import priced_rows
from cachemeter.logs.store import LogStore
from cachemeter.pricing.book import PriceBook

_TOKENS = ("input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens")


def run(bench: Bench) -> Iterator[Row]:
    rows, sampled = bench.inputs.scaled(5_000_000), bench.inputs.scaled(20_000)
    usage = bench.inputs.usage(rows)
    loading = bench.call(lambda: load_logs(usage).store)()
    with closing(loading.answer) as store:
        sample = store.records(f"FROM requests ORDER BY row_id LIMIT {sampled}")
        ours, part = race(
            bench.call(lambda: _total_priced_afresh(store)),
            bench.call(lambda: list(map(_their_price, sample))),
        )
        agree([row["cost"] for row in sample], part.answer, "calc_price")
        agree(ours.answer, store.records("SELECT sum(cost) AS usd FROM requests"), "the load")
    peer = f"genai-prices {version('genai-prices')}, from {sampled:,} of them"
    theirs = Run(part.seconds * rows / sampled)
    yield Versus(f"Price {rows:,} requests", ours, peer, theirs, speedup=300)
    yield Versus("The same, with reading and checking the file", loading, peer, theirs, None)


def _total_priced_afresh(store: LogStore) -> list[dict[str, Any]]:
    with priced_rows(store, "FROM requests", PriceBook(), with_units=False) as priced:
        return store.records(f"SELECT sum(cost) AS usd FROM ({priced})")


def _their_price(row: dict[str, Any]) -> float:
    usage = Usage(**{name: row[name] for name in _TOKENS})
    sent = row["timestamp"].replace(tzinfo=UTC)
    return float(calc_price(usage, row["model"], genai_request_timestamp=sent).total_price)
