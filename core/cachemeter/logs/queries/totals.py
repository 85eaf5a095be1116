"""The totals of a set of requests, with what they leave out."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from cachemeter.common.formatting import UNKNOWN, counted, money
from cachemeter.logs.queries.metrics import (
    METRICS,
    NET_SAVING_USD,
    currency_parameters,
    requests_if,
    sum_if,
)
from cachemeter.logs.queries.profile import Profile
from cachemeter.logs.queries.selection import Selection

Money = dict[str, float]
"""Amounts by currency, which are never added together."""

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
_USED_CACHE = "(cache_read_tokens > 0 OR cache_write_tokens > 0 OR cache_write_long_tokens > 0)"
_COUNTS = {
    "rows": "count(*)",
    "undated_rows": "count(*) - count(timestamp)",
    "rows_without_request_count": "count(*) - count(requests)",
    "rows_without_input_tokens": "count(*) - count(input_tokens)",
    "unpriced_requests": requests_if("cost IS NULL"),
    "estimated_token_requests": requests_if("tokens_estimated"),
    "requests_without_cache_rates": requests_if(
        f"(input_rate + cache_read_rate + cache_write_rate + cache_write_long_rate) IS NULL "
        f"AND {_USED_CACHE} AND ({NET_SAVING_USD}) IS NULL"
    ),
}
_BYOK_SQL = {
    "requests": requests_if(_BYOK),
    "provider_cost_estimate_usd": sum_if(_BYOK, "catalogue_cost_usd"),
    "unestimated_requests": requests_if(f"{_BYOK} AND catalogue_cost_usd IS NULL"),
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


def cost_sql(profile: Profile, name: str = "cost", cost: str = "cost") -> str:
    """A column for each currency, which `read_cost` reads."""
    sums = METRICS["cost"].by_currency(profile, cost).values()
    return ", ".join(f"{sql} AS {name}_{index}" for index, sql in enumerate(sums))


def read_cost(row: Mapping[str, Any], profile: Profile, name: str = "cost") -> Money:
    found = {currency: row[f"{name}_{index}"] for index, currency in enumerate(profile.currencies)}
    return {currency: amount for currency, amount in found.items() if amount is not None}


def totals_sql(profile: Profile) -> str:
    """The select list that `read_totals` reads."""
    columns = {field: METRICS[name].sql for field, name in _METRIC_FIELDS.items()} | _COUNTS
    columns |= {f"byok_{field}": sql for field, sql in _BYOK_SQL.items()}
    costs = [cost_sql(profile), cost_sql(profile, "byok_cost", f"if({_BYOK}, cost, NULL)")]
    return ",\n".join([*(f'{sql} AS "{name}"' for name, sql in columns.items()), *costs])


def read_totals(row: Mapping[str, Any], profile: Profile) -> Totals:
    fields = {name: row[name] for name in (*_METRIC_FIELDS, *_COUNTS)}
    if not row["rows"]:
        fields |= dict.fromkeys(_ZERO_WHEN_EMPTY, 0)
    byok = Byok(
        gateway_cost=read_cost(row, profile, "byok_cost"),
        **{name: row[f"byok_{name}"] for name in _BYOK_SQL},
    )
    return Totals(**fields, cost=read_cost(row, profile), byok=byok if byok.requests else None)


def total_up(selection: Selection) -> Totals:
    profile = selection.profile
    sql = f"SELECT {totals_sql(profile)} FROM requests WHERE {selection.where}"
    [row] = selection.records(sql, currency_parameters(profile))
    return read_totals(row, profile)
