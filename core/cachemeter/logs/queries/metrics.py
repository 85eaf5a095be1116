"""What can be measured. Each metric's SQL is written here, once.

Every metric is a sum or a ratio of two sums, so groups combine without a second look at the rows.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from cachemeter.common.errors import InputError, quoted
from cachemeter.common.formatting import UNKNOWN, count, money, percent, rounded
from cachemeter.logs.queries.selection import Selection

Unit = Literal["requests", "tokens", "ms", "tokens a second", "share", "money"]

ONE_REQUEST = "bucket_seconds IS NULL"
CURRENT_VERSION = "coalesce(measurement_version, 2) = 2"
TIMED = f"succeeded AND {CURRENT_VERSION} AND {ONE_REQUEST}"


def microusd(tokens: str, rate: str) -> str:
    """NULL when the rate is unknown, unless no token needs it."""
    return f"if({tokens} > 0, ({tokens}) * ({rate}), 0)"


WRITE_MICROUSD = f"""(
    {microusd("cache_write_tokens", "cache_write_rate")}
    + {microusd("cache_write_long_tokens", "cache_write_long_rate")}
)"""


def measured(selection: Selection, only: str = "true") -> str:
    """The selected rows, with the values that metrics are made of. NULL does not count."""

    def saved(tokens: str, rate: str) -> str:
        # NULL where a rate is lacking, so that reads are never counted without their writes.
        return microusd(tokens, f"input_rate - {rate}")

    return f"""(
        SELECT *, timed_ms - coalesce(timed_ttft_ms, 0) AS generation_ms
        FROM (
            SELECT *,
                if({TIMED}, total_ms, NULL) AS timed_ms,
                if({TIMED} AND streamed IS NOT false, ttft_ms, NULL) AS timed_ttft_ms,
                if({ONE_REQUEST}, succeeded::TINYINT, NULL) AS success,
                if(
                    cache_write_long_tokens IS NULL,
                    cache_write_tokens,
                    cache_write_long_tokens + coalesce(cache_write_tokens, 0)
                ) AS written_tokens,
                CASE WHEN input_rate IS NOT NULL
                    AND (cache_read_tokens IS NOT NULL OR written_tokens IS NOT NULL)
                THEN {saved("cache_read_tokens", "cache_read_rate")}
                    + {saved("cache_write_tokens", "cache_write_rate")}
                    + {saved("cache_write_long_tokens", "cache_write_long_rate")}
                END AS saving_microusd
            FROM requests WHERE {selection.where} AND {only}
        )
    )"""


class Sums(NamedTuple):
    """Aggregates that add up across groups."""

    top: str
    bottom: str | None = None

    @property
    def sql(self) -> str:
        return f"{self.top} / nullif({self.bottom}, 0)" if self.bottom else self.top


def sum_if(condition: str, value: str) -> str:
    # Faster than FILTER, where a query has many of them.
    return f"sum(if({condition}, {value}, NULL))"


def ratio(top: str, bottom: str) -> Sums:
    """Over the rows that report both."""
    return Sums(sum_if(f"{bottom} IS NOT NULL", top), sum_if(f"{top} IS NOT NULL", bottom))


def mean(value: str) -> Sums:
    return Sums(f"sum({value})", f"count({value})")


def mean_rate(rate: str, tokens: str) -> str:
    """The rate that these tokens paid on average, where it is known."""
    return Sums(f"sum({tokens} * {rate})", sum_if(f"{rate} IS NOT NULL", tokens)).sql


@dataclass(frozen=True)
class Metric:
    name: str
    label: str
    unit: Unit
    column: str
    """The column of the request table without which this is unknown."""
    sums: Sums
    """Over `measured` rows. `{cost}` stands for a row's cost in one currency."""

    @property
    def additive(self) -> bool:
        """Groups add up to the whole, and no traffic means zero."""
        return self.sums.bottom is None

    def by_currency(self, selection: Selection) -> dict[str | None, Sums]:
        """For each currency of the result, or under None where it is not money."""
        top, bottom = self.sums
        if "{cost}" not in top:
            return {"USD" if self.unit == "money" else None: self.sums}
        return {
            currency: Sums(top.format(cost=cost), bottom and bottom.format(cost=cost))
            for currency, cost in selection.costs.items()
        }

    def show(self, value: float | None, currency: str | None = None) -> str:
        return show(value, self.unit, currency)


def show(value: float | None, unit: Unit, currency: str | None = None) -> str:
    if value is None:
        return UNKNOWN
    if unit == "money":
        return money(value, currency or "USD")
    if unit == "share":
        return percent(value)
    if unit in ("requests", "tokens"):
        return count(value)
    figure = rounded(value, 0 if value >= 100 else 1).normalize()
    return f"{figure:,f} {'ms' if unit == 'ms' else 'tok/s'}"


def _total(name: str, label: str, unit: Unit, column: str, value: str = "") -> Metric:
    return Metric(name, label, unit, column, Sums(f"sum({value or column})"))


_HIT_RATE = ratio("cache_read_tokens", "input_tokens")
_GENERATED = "generation_ms >= 0 AND output_tokens IS NOT NULL"
_SPEED = Sums(f"1000 * {sum_if(_GENERATED, 'output_tokens')}", sum_if(_GENERATED, "generation_ms"))
_SAVING = Sums("sum(saving_microusd) / 1e6")

METRICS = {
    metric.name: metric
    for metric in (
        _total("cost", "Spend", "money", "cost", "{cost}"),
        _total("volume", "Requests", "requests", "requests"),
        Metric("hit_rate", "Cache hit rate", "share", "cache_read_tokens", _HIT_RATE),
        Metric("net_saving", "Net saving from the cache", "money", "cache_read_rate", _SAVING),
        _total("token_usage", "Tokens", "tokens", "total_tokens"),
        _total("input_tokens", "Input tokens", "tokens", "input_tokens"),
        _total("cache_read_tokens", "Cache reads", "tokens", "cache_read_tokens"),
        _total(
            "cache_write_tokens", "Cache writes", "tokens", "cache_write_tokens", "written_tokens"
        ),
        _total("output_tokens", "Output tokens", "tokens", "output_tokens"),
        _total("reasoning_tokens", "Reasoning tokens", "tokens", "reasoning_tokens"),
        Metric(
            "cost_per_request", "Cost per request", "money", "cost", ratio("{cost}", "requests")
        ),
        _total("catalogue_cost", "Spend at catalogue rates", "money", "catalogue_cost_usd"),
        Metric("latency", "Mean completion time", "ms", "total_ms", mean("timed_ms")),
        Metric("ttft", "Mean time to first token", "ms", "ttft_ms", mean("timed_ttft_ms")),
        Metric("tok_s", "Speed", "tokens a second", "total_ms", _SPEED),
        Metric("success_rate", "Success rate", "share", "succeeded", mean("success")),
        _total("errors", "Failed requests", "requests", "succeeded", "1 - success"),
    )
}
_OTHER_NAMES = {
    "spend": "cost",
    "requests": "volume",
    "tokens": "token_usage",
    "cache_hit_rate": "hit_rate",
}


def find_metric(name: str) -> Metric:
    spelt = str(name).strip().lower().replace("-", "_") or "volume"
    if metric := METRICS.get(_OTHER_NAMES.get(spelt, spelt)):
        return metric
    raise InputError(f"`metric`: {quoted(name)} is not a metric. Use {', '.join(METRICS)}.")
