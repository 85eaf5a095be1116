"""What can be measured. Each metric's SQL is written here, once."""

from dataclasses import dataclass
from typing import Literal

from cachemeter.common.errors import InputError, quoted
from cachemeter.common.formatting import UNKNOWN, count, money, percent, rounded
from cachemeter.logs.queries.profile import Profile

Unit = Literal["requests", "tokens", "ms", "tokens a second", "share", "money"]

ONE_REQUEST = "bucket_seconds IS NULL"
CURRENT_VERSION = "coalesce(measurement_version, 2) = 2"
TIMED = f"succeeded AND {CURRENT_VERSION} AND {ONE_REQUEST}"
_TTFT = "if(streamed IS NOT false, ttft_ms, NULL)"
_GENERATION_MS = f"(total_ms - coalesce({_TTFT}, 0))"
_GENERATED = f"{TIMED} AND output_tokens IS NOT NULL AND {_GENERATION_MS} >= 0"

# One request's timings; NULL where it does not count towards a timing figure.
COMPLETION_MS = f"CASE WHEN {TIMED} THEN total_ms END"
TTFT_MS = f"CASE WHEN {TIMED} THEN {_TTFT} END"
SPEED = f"CASE WHEN {_GENERATED} THEN 1000 * output_tokens / nullif({_GENERATION_MS}, 0) END"


def _saved(tokens: str, rate: str) -> str:
    return f"CASE WHEN {tokens} > 0 THEN {tokens} * (input_rate - {rate}) ELSE 0 END"


REPORTS_CACHE = "coalesce(cache_read_tokens, cache_write_tokens, cache_write_long_tokens) NOT NULL"
# NULL for a row that lacks a rate it needs, so that reads are never counted without their writes.
NET_SAVING_USD = f"""
    CASE WHEN {REPORTS_CACHE} AND input_rate IS NOT NULL THEN (
        {_saved("cache_read_tokens", "cache_read_rate")}
        + {_saved("cache_write_tokens", "cache_write_rate")}
        + {_saved("cache_write_long_tokens", "cache_write_long_rate")}
    ) / 1e6 END
"""


def sum_if(condition: str, value: str) -> str:
    # Faster than FILTER when there are groups.
    return f"sum(CASE WHEN {condition} THEN {value} END)"


def requests_if(condition: str) -> str:
    """A bucket with no request count stands as one."""
    return f"coalesce({sum_if(condition, 'coalesce(requests, 1)')}, 0)"


def ratio(top: str, bottom: str, condition: str = "") -> str:
    """A ratio of sums, over the rows that report both."""
    both = condition or f"{top} IS NOT NULL AND {bottom} IS NOT NULL"
    return f"{sum_if(both, top)} / nullif({sum_if(both, bottom)}, 0)"


def mean_rate(rate: str, tokens: str) -> str:
    """The rate that these tokens paid on average, where it is known."""
    return f"sum({tokens} * {rate}) / nullif({sum_if(f'{rate} IS NOT NULL', tokens)}, 0)"


@dataclass(frozen=True)
class Metric:
    name: str
    label: str
    unit: Unit
    sql: str
    """An aggregate. `{cost}` stands for a row's cost in one currency."""
    column: str
    """The column of the request table without which this is unknown."""
    additive: bool = False
    """Groups add up to the whole, and no traffic means zero."""

    def by_currency(self, profile: Profile, cost: str = "cost") -> dict[str | None, str]:
        """The SQL for each currency of the result, or under None where it is not money."""
        if "{cost}" not in self.sql:
            return {"USD" if self.unit == "money" else None: self.sql}
        if len(profile.currencies) <= 1:
            return {next(iter(profile.currencies), None): self.sql.format(cost=cost)}
        return {
            currency: self.sql.format(cost=f"if(currency = $currency_{index}, {cost}, NULL)")
            for index, currency in enumerate(profile.currencies)
        }

    def show(self, value: float | None, currency: str | None = None) -> str:
        return show(value, self.unit, currency)


def currency_parameters(profile: Profile) -> dict[str, object]:
    return {f"currency_{index}": currency for index, currency in enumerate(profile.currencies)}


def show(value: float | None, unit: Unit, currency: str | None = None) -> str:
    if value is None:
        return UNKNOWN
    if unit == "money":
        return money(value, currency or "USD")
    if unit == "share":
        return percent(value)
    if unit in ("requests", "tokens"):
        return count(value)
    return f"{rounded(value, 0 if value >= 100 else 1):,f} {'ms' if unit == 'ms' else 'tok/s'}"


def _total(name: str, label: str, unit: Unit, column: str) -> Metric:
    return Metric(name, label, unit, f"sum({column})", column, additive=True)


_WRITTEN = """
    coalesce(sum(cache_write_tokens) + sum(cache_write_long_tokens),
             sum(cache_write_tokens), sum(cache_write_long_tokens))
"""
_HIT_RATE = ratio("cache_read_tokens", "input_tokens")
_SPEED = "1000 * " + ratio("output_tokens", _GENERATION_MS, _GENERATED)
_SUCCESS_RATE = f"avg(CASE WHEN {ONE_REQUEST} THEN succeeded::TINYINT END)"
_ERRORS = sum_if(ONE_REQUEST, "(NOT succeeded)::TINYINT")

METRICS = {
    metric.name: metric
    for metric in (
        Metric("cost", "Spend", "money", "sum({cost})", "cost", additive=True),
        _total("volume", "Requests", "requests", "requests"),
        Metric("hit_rate", "Cache hit rate", "share", _HIT_RATE, "cache_read_tokens"),
        Metric(
            "net_saving",
            "Net saving from the cache",
            "money",
            f"sum({NET_SAVING_USD})",
            "cache_read_rate",
            additive=True,
        ),
        _total("token_usage", "Tokens", "tokens", "total_tokens"),
        _total("input_tokens", "Input tokens", "tokens", "input_tokens"),
        _total("cache_read_tokens", "Tokens read from the cache", "tokens", "cache_read_tokens"),
        Metric(
            "cache_write_tokens",
            "Tokens written to the cache",
            "tokens",
            _WRITTEN,
            "cache_write_tokens",
            additive=True,
        ),
        _total("output_tokens", "Output tokens", "tokens", "output_tokens"),
        _total("reasoning_tokens", "Reasoning tokens", "tokens", "reasoning_tokens"),
        Metric(
            "cost_per_request", "Cost per request", "money", ratio("{cost}", "requests"), "cost"
        ),
        _total("catalogue_cost", "Spend at catalogue rates", "money", "catalogue_cost_usd"),
        Metric("latency", "Mean completion time", "ms", f"avg({COMPLETION_MS})", "total_ms"),
        Metric("ttft", "Mean time to first token", "ms", f"avg({TTFT_MS})", "ttft_ms"),
        Metric("tok_s", "Speed", "tokens a second", _SPEED, "total_ms"),
        Metric("success_rate", "Success rate", "share", _SUCCESS_RATE, "succeeded"),
        Metric("errors", "Failed requests", "requests", _ERRORS, "succeeded", additive=True),
    )
}
_OTHER_NAMES = {
    "spend": "cost",
    "requests": "volume",
    "tokens": "token_usage",
    "cache_hit_rate": "hit_rate",
}


def find_metric(name: str) -> Metric:
    spelt = name.strip().lower().replace("-", "_")
    if metric := METRICS.get(_OTHER_NAMES.get(spelt, spelt)):
        return metric
    raise InputError(f"`metric`: {quoted(name)} is not a metric. Use {', '.join(METRICS)}.")
