"""The explorer's tables as people read them, on the page and on a terminal alike."""

import json
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING

from cachemeter.common.formatting import bare_amount, count, money, percent
from cachemeter.logs.queries.clock import DAY
from cachemeter.logs.queries.latency import MEASURES, PERCENTILES, Latency
from cachemeter.logs.queries.metrics import show
from cachemeter.logs.queries.overview import Overview
from cachemeter.logs.queries.reliability import Reliability
from cachemeter.logs.queries.series import Series
from cachemeter.logs.queries.summary import Summary
from cachemeter.logs.queries.totals import Money, amounts
from cachemeter.reports.table import Column, Show, Table

if TYPE_CHECKING:
    import pandas as pd

_MS = partial(show, unit="ms")
_TOTALS: dict[str, tuple[str, Show]] = {
    "total_requests": ("Requests", count),
    "cache_hit_rate": ("Hit rate", percent),
    "net_saving_usd": ("Net saving", money),
    "total_token_usage": ("Tokens", count),
    "input_tokens": ("Input", count),
    "cache_read_tokens": ("Cache read", count),
    "cache_write_tokens": ("Cache write", count),
    "output_tokens": ("Output", count),
    "success_rate": ("Success", percent),
    "avg_e2e_latency_ms": ("Mean time", _MS),
    "avg_ttft_ms": ("Mean TTFT", _MS),
    "avg_tokens_per_sec": ("Speed", partial(show, unit="tokens a second")),
}


def summary_lines(summary: Summary) -> list[tuple[str, str]]:
    figures = ((label, write(getattr(summary, field))) for field, (label, write) in _TOTALS.items())
    return [("Spend", amounts(summary.cost) if summary.rows else "nothing"), *figures]


def figure_table(overview: Overview) -> Table:
    """A change stands beside the value that it is about."""
    figures, comparison = overview.figures(), overview.comparison
    columns = [
        Column("Figure", [figure.label for figure in figures]),
        Column("Whole period", [figure.value for figure in figures]),
    ]
    if comparison and comparison.part:
        columns.append(Column(comparison.part.capitalize(), [f.part_value for f in figures]))
    if comparison:
        columns.append(Column("Change", [figure.change for figure in figures]))
    return Table([*columns, Column("Detail", [figure.detail for figure in figures])], blank="–")


def summary_table(summary: Summary) -> Table:
    """The groups, or else the whole. A figure that no group reports is left out."""
    totals = [group.totals for group in summary.groups] if summary.by else [summary]
    labels = [group.label for group in summary.groups] if summary.by else ["All"]
    figures = [
        Column(label, [getattr(part, field) for part in totals], write)
        for field, (label, write) in _TOTALS.items()
        if getattr(summary, field) is not None
    ]
    if summary.unpriced_requests:
        figures.insert(0, Column("Unpriced", [part.unpriced_requests for part in totals], count))
    name = (summary.by or "selection").replace("_", " ")
    spend = _cost_columns("Spend", [part.cost for part in totals])
    return Table([Column(name[0].upper() + name[1:], labels), *spend, *figures], blank="–")


def series_table(series: Series) -> Table:
    points, metric = series.points, series.metric
    columns = [
        Column(dimension.label, [point.members[index].label for point in points])
        for index, dimension in enumerate(series.dimensions)
    ]
    if series.interval:
        times = [bucket_label(point.bucket, series) for point in points if point.bucket]
        columns.insert(0, Column(f"Time ({series.window.zone.key})", times))
    currencies = {point.currency for point in points}
    if len(currencies) > 1:
        columns.append(Column("Currency", [point.currency for point in points]))
        figure = Column(metric.label, [point.value for point in points], bare_amount)
    else:
        currency = next(iter(currencies), None)
        header = f"{metric.label} ({currency})" if currency else metric.label
        figure = Column(header, [p.value for p in points], partial(metric.show, currency=currency))
    return Table([*columns, figure])


def bucket_label(start: datetime, series: Series) -> str:
    if series.interval and not series.interval.width % DAY:
        return f"{start:%Y-%m}" if series.interval.is_month else f"{start:%Y-%m-%d}"
    has_seconds = series.interval and series.interval.width.total_seconds() % 60
    zone = "" if series.window.zone.key == "UTC" else f" {start:%Z}"
    return f"{start:%Y-%m-%d %H:%M}{f':{start:%S}' if has_seconds else ''}{zone}"


def latency_table(latency: Latency, measure: str) -> Table:
    unit = MEASURES[measure][1]
    groups = [group for group in latency.groups if group.measures[measure].observations]
    found = [group.measures[measure] for group in groups]
    names = [
        Column(dimension.label, [group.members[index].label for group in groups])
        for index, dimension in enumerate(latency.dimensions)
        if any(group.members[index].value is not None for group in groups)
    ]
    figures = (
        Column(name, [getattr(entry, name) for entry in found], partial(show, unit=unit))
        for name in PERCENTILES
    )
    observations = Column("Observations", [entry.observations for entry in found], count)
    return Table([*names, observations, *figures], blank="too few")


def error_table(reliability: Reliability) -> Table:
    errors = reliability.errors
    return Table(
        [
            Column("Cause", [error.cause for error in errors]),
            Column("Status", [error.status and str(error.status) for error in errors]),
            Column("Example", [error.example and error.example[:100] for error in errors]),
            Column("Requests", [error.requests for error in errors], count),
            Column("Share of all", [error.share for error in errors], partial(percent, places=2)),
            *_cost_columns("Cost", [error.cost for error in errors]),
        ],
        blank="–",
    )


def attempt_table(reliability: Reliability) -> Table:
    layout: dict[str, tuple[str, Show | None]] = {
        "provider": ("Provider", None),
        "attempts": ("Attempts", count),
        "failed": ("Failed", count),
        "cost_usd": ("Cost (USD)", money),
        "failed_cost_usd": ("Cost of failures (USD)", money),
        "unpriced_attempts": ("Unpriced", count),
        "input_tokens": ("Input", count),
        "output_tokens": ("Output", count),
        "avg_latency_ms": ("Mean time", _MS),
    }
    return Table(
        [
            Column(header, [getattr(entry, field) for entry in reliability.attempts], write)
            for field, (header, write) in layout.items()
        ]
    )


def for_download(table: "pd.DataFrame") -> "pd.DataFrame":
    """A cell cannot hold a list or a mapping, so those become JSON."""

    def flat(value: object) -> object:
        return json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else value

    nested = [str(name) for name, kind in table.dtypes.items() if kind == "object"]
    return table.assign(**{name: table[name].map(flat) for name in nested})


def _cost_columns(label: str, costs: list[Money]) -> list[Column]:
    currencies = dict.fromkeys(currency for cost in costs for currency in cost)
    return [
        Column(
            f"{label} ({name})", [cost.get(name) for cost in costs], partial(money, currency=name)
        )
        for name in currencies
    ]
