"""Each explorer view, against hand-written DuckDB over the same table."""

from collections.abc import Callable, Iterator
from contextlib import closing
from typing import Any

import pandas as pd

from benchmarks.harness.agreement import agree
from benchmarks.harness.bench import Bench, race
from benchmarks.harness.results import Row, Versus
from benchmarks.peers import duckdb_views as sql
from cachemeter.logs.explorer import Logs
from cachemeter.logs.load import load_logs
from cachemeter.logs.queries.latency import PERCENTILES
from cachemeter.logs.queries.totals import Totals

Query = Callable[[str], list[tuple[Any, ...]]]
Sides = tuple[Callable[[], object], Callable[[], object]]


def run(bench: Bench) -> Iterator[Row]:
    rows = bench.inputs.scaled(10_000_000)
    logs = load_logs(bench.inputs.gateway_log(rows, "parquet"))
    with closing(logs.store) as store:

        def query(text: str) -> list[tuple[Any, ...]]:
            return store.connection.execute(text).fetchall()

        views = _totals(logs, query) | _series(logs, query) | _pages(logs, query, rows)
        for name, sides in (views | _others(logs, query)).items():
            ours, theirs = race(*map(bench.call, sides))
            agree(ours.answer, theirs.answer, name)
            yield Versus(f"{name}, {rows:,} rows", ours, "DuckDB by hand", theirs, 1 / 1.5)


def _totals(logs: Logs, query: Query) -> dict[str, Sides]:
    def overview() -> list[object]:
        compared = logs.overview().comparison
        assert compared
        return [_figures(period.totals) for period in (compared.earlier, compared.later)]

    compared = logs.overview().comparison
    assert compared
    starts = {"earlier": compared.earlier.window.start, "later": compared.later.window.start}

    def overview_by_hand() -> object:
        query(sql.SPEND_CHANGE.format(**starts))
        return query(sql.OVERVIEW.format(**starts))[-2:]

    return {
        "Summary": (lambda: [_figures(logs.summary())], lambda: query(sql.SUMMARY)),
        "Summary by model": (
            lambda: [[g.value, *_figures(g.totals)] for g in logs.summary("model").groups],
            lambda: query(sql.SUMMARY_BY_MODEL),
        ),
        "Overview": (overview, overview_by_hand),
    }


def _series(logs: Logs, query: Query) -> dict[str, Sides]:
    return {
        "Daily cost": (
            lambda: _cells(logs.timeseries("cost", "1d"), "value"),
            lambda: query(sql.DAILY_COST),
        ),
        "Hourly latency by model": (
            lambda: _cells(logs.timeseries("latency", "1h", "model"), "group", "value"),
            lambda: query(sql.HOURLY_LATENCY),
        ),
        "Hit rate by key": (
            lambda: dict(_cells(logs.breakdown("hit_rate", "key"), "group", "value")),
            lambda: dict(query(sql.HIT_RATE_BY_KEY)),
        ),
        "Cost by tag": (
            lambda: dict(_cells(logs.breakdown("cost", "tag:feature_tag"), "group", "value")),
            lambda: dict(query(sql.COST_BY_TAG)),
        ),
    }


def _pages(logs: Logs, query: Query, rows: int) -> dict[str, Sides]:
    def page(by_hand: str, offset: int = 0, order: str = "newest") -> Sides:
        def ours() -> object:
            found = logs.requests(50, offset, order)
            return found.attrs["total"], found["row_id"].tolist()

        def theirs() -> object:
            found = logs.store.connection.execute(by_hand).df()
            return query(sql.COUNT)[0][0], found["row_id"].tolist()

        return ours, theirs

    return {
        "First page of requests": page(sql.FIRST_PAGE),
        "Middle page of requests": page(sql.DEEP_PAGE.format(offset=rows // 2), rows // 2),
        "Costliest requests": page(sql.COSTLIEST, order="costliest"),
    }


def _others(logs: Logs, query: Query) -> dict[str, Sides]:
    def latency() -> object:
        figures = [f"completion_ms_{name}" for name in ("observations", *PERCENTILES)]
        return sorted(_cells(logs.latency(min_observations=1), *figures))

    def reliability() -> object:
        found = logs.reliability()
        errors = [(e.cause, e.status, e.requests, e.example, e.cost["PKR"]) for e in found.errors]
        return [(found.requests, found.success_rate)], errors

    def workloads() -> object:
        return [
            (w.model, w.input_tokens_per_request, w.output_tokens_per_request, w.cache_hit_rate)
            for w in logs.workloads()
        ]

    return {
        "Latency": (latency, lambda: sorted((row[0], *row[1]) for row in query(sql.LATENCY))),
        "Reliability": (reliability, lambda: (query(sql.SUCCESS_RATE), query(sql.ERRORS))),
        "Workloads": (workloads, lambda: [row[:4] for row in query(sql.WORKLOADS)]),
    }


def _figures(totals: Totals) -> list[object]:
    """In the order of the hand-written totals."""
    byok = totals.byok
    return [
        *(totals.total_requests, totals.cost["PKR"], totals.input_tokens, totals.output_tokens),
        *(totals.total_token_usage, totals.cache_read_tokens, totals.cache_write_tokens),
        *(totals.cache_hit_rate, totals.success_rate, totals.avg_e2e_latency_ms),
        *(totals.avg_ttft_ms, totals.avg_tokens_per_sec, totals.net_saving_usd),
        *(totals.unpriced_requests, totals.estimated_token_requests, byok.requests if byok else 0),
        *((byok.gateway_cost["PKR"], byok.provider_cost_estimate_usd) if byok else (None, None)),
    ]


def _cells(table: pd.DataFrame, *columns: str) -> list[Any]:
    values = table[list(columns)].astype(object)
    return list(map(tuple, values.where(values.notna(), None).to_numpy()))
