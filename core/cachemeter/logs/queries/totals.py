"""The totals of a set of requests, with what they leave out."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from cachemeter.common.formatting import UNKNOWN, counted, money
from cachemeter.logs.queries.metrics import METRICS, measured, sum_if
from cachemeter.logs.queries.selection import Selection

Money = dict[str, float]
"""Amounts by currency, which are added together only at a rate that the user states."""

_METRIC_FIELDS = {
    "total_requests": "volume",
    "avg_e2e_latency_ms": "latency",
    "avg_ttft_ms": "ttft",
    "avg_tokens_per_sec": "tok_s",
    "total_token_usage": "token_usage",
    "input_tokens": "input_tokens",
    "cache_read_tokens": "cache_read_tokens",
    "cache_write_tokens": "cache_write_tokens",
    "cache_hit_rate": "hit_rate",
    "output_tokens": "output_tokens",
    "net_saving_usd": "net_saving",
    "success_rate": "success_rate",
}
# With no reported cost, a BYOK row is already priced at the provider's rates.
_BYOK = "is_byok AND reported_cost IS NOT NULL"
_LACKS_RATES = "saving_microusd IS NULL AND (cache_read_tokens > 0 OR written_tokens > 0)"


def _requests_if(condition: str) -> str:
    """A bucket with no request count stands as one."""
    return sum_if(condition, "coalesce(requests, 1)")


_COUNTS = {
    "rows": "count(*)",
    "undated_rows": "count(*) - count(timestamp)",
    "rows_without_request_count": "count(*) - count(requests)",
    "rows_without_input_tokens": "count(*) - count(input_tokens)",
    "unpriced_requests": _requests_if("cost IS NULL"),
    "estimated_token_requests": _requests_if("tokens_estimated"),
    "requests_without_cache_rates": _requests_if(_LACKS_RATES),
}
_BYOK_SUMS = {
    "byok_requests": _requests_if(_BYOK),
    "byok_provider_cost": sum_if(_BYOK, "catalogue_cost_usd"),
    "byok_unestimated": _requests_if(f"{_BYOK} AND catalogue_cost_usd IS NULL"),
}
_ZERO_WHEN_EMPTY = ("total_requests", "total_token_usage", "input_tokens", "output_tokens")


@dataclass(frozen=True)
class Byok:
    """Requests on the user's own provider key, whose cost in the log is the gateway's share."""

    requests: int
    gateway_cost: Money
    """Included in the total cost."""
    provider_cost_estimate_usd: float | None
    """At catalogue rates, and not included."""
    unestimated_requests: int

    def describe(self) -> str:
        estimate = self.provider_cost_estimate_usd
        provider = "an unknown amount" if estimate is None else f"about {money(estimate)}"
        if estimate is not None and self.unestimated_requests:
            provider += f", and more for {self.unestimated_requests:,} with no known rate"
        return (
            f"BYOK, {counted(self.requests, 'request')}: spend holds only the gateway's share, "
            f"{amounts(self.gateway_cost)}. The provider bills you directly for {provider}."
        )


@dataclass(frozen=True)
class Totals:
    """None is unknown: no row reports it."""

    total_requests: int | None
    avg_e2e_latency_ms: float | None
    avg_ttft_ms: float | None
    avg_tokens_per_sec: float | None
    total_token_usage: int | None
    input_tokens: int | None
    cache_read_tokens: int | None
    cache_write_tokens: int | None
    cache_hit_rate: float | None
    output_tokens: int | None
    cost: Money
    net_saving_usd: float | None
    """Reads saved less write premiums, at catalogue or rate card prices."""
    success_rate: float | None
    byok: Byok | None
    unpriced_requests: int
    estimated_token_requests: int
    requests_without_cache_rates: int
    rows: int
    undated_rows: int
    rows_without_request_count: int
    rows_without_input_tokens: int

    @property
    def priced_share(self) -> float | None:
        whole = (self.total_requests or 0) + self.rows_without_request_count
        return 1 - self.unpriced_requests / whole if whole else None

    @property
    def notes(self) -> list[str]:
        noun = "row" if self.rows_without_request_count else "request"
        gaps = (
            (self.unpriced_requests, noun, "Spend leaves out {} with no price."),
            (self.requests_without_cache_rates, noun, "Net saving leaves out {} with no rates."),
            (self.estimated_token_requests, noun, "Token counts are estimates for {}."),
            (self.rows_without_input_tokens, noun, "Input tokens are not recorded for {}."),
            (self.rows_without_request_count, "row", "The request count is not given for {}."),
            (self.undated_rows, noun, "The totals include {} with no time."),
        )
        byok = [self.byok.describe()] if self.byok else []
        return byok + [text.format(counted(size, noun)) for size, noun, text in gaps if size]

    def to_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in Totals.__dataclass_fields__} | {
            "byok": self.byok and asdict(self.byok)
        }


def amounts(cost: Mapping[str, float]) -> str:
    return " + ".join(money(amount, currency) for currency, amount in cost.items()) or UNKNOWN


def cost_sums(selection: Selection, name: str = "cost", only: str = "") -> str:
    """A column for each currency, which `read_cost` reads."""
    costs = selection.costs.values()
    sums = (sum_if(only, cost) if only else f"sum({cost})" for cost in costs)
    return ", ".join(f"{sql} AS {name}_{index}" for index, sql in enumerate(sums))


def read_cost(row: Mapping[str, Any], selection: Selection, name: str = "cost") -> Money:
    found = {key: row.get(f"{name}_{index}") for index, key in enumerate(selection.currencies)}
    return {currency: amount for currency, amount in found.items() if amount is not None}


def sums_sql(selection: Selection) -> str:
    """The select list, over `measured` rows, that `totals_of` reads."""
    columns = _COUNTS | _BYOK_SUMS
    for field, name in _METRIC_FIELDS.items():
        top, bottom = METRICS[name].sums
        columns |= {f"{field}_top": top} | ({f"{field}_bottom": bottom} if bottom else {})
    costs = [cost_sums(selection), cost_sums(selection, "byok_cost", _BYOK)]
    return ",\n".join([*(f'{sql} AS "{name}"' for name, sql in columns.items()), *costs])


def totals_of(parts: Sequence[Mapping[str, Any]], selection: Selection) -> Totals:
    """The totals of one row of sums, or of several together."""
    sums: dict[str, Any] = {}
    for part in parts:
        for name, value in part.items():
            if value is not None:
                sums[name] = sums.get(name, 0) + value
    fields = {name: sums.get(name, 0) for name in _COUNTS}
    for field, name in _METRIC_FIELDS.items():
        top, bottom = sums.get(f"{field}_top"), sums.get(f"{field}_bottom")
        fields[field] = top if METRICS[name].additive else top / bottom if bottom else None
    if not fields["rows"]:
        fields |= dict.fromkeys(_ZERO_WHEN_EMPTY, 0)
    byok = Byok(
        sums.get("byok_requests", 0),
        read_cost(sums, selection, "byok_cost"),
        sums.get("byok_provider_cost"),
        sums.get("byok_unestimated", 0),
    )
    return Totals(**fields, cost=read_cost(sums, selection), byok=byok if byok.requests else None)


def total_up(selection: Selection) -> Totals:
    sql = f"SELECT {sums_sql(selection)} FROM {measured(selection)}"
    return totals_of(selection.records(sql), selection)
