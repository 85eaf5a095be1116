"""A selection's volume, sizes, hit rate and prices, as the inputs of an estimate."""

from decimal import Decimal
from math import isclose
from typing import Any

from cachemeter.common.errors import InputError, UnpricedError
from cachemeter.estimates.measured import MeasuredWorkload
from cachemeter.logs.queries.comparison import months_in
from cachemeter.logs.queries.metrics import METRICS, mean_rate, measured, ratio
from cachemeter.logs.queries.selection import Selection
from cachemeter.pricing.model import Model
from cachemeter.pricing.own_rates import OwnRates

_WRITE_COST = """(
    if(cache_write_tokens > 0, cache_write_tokens * cache_write_rate, 0)
    + if(cache_write_long_tokens > 0, cache_write_long_tokens * cache_write_long_rate, 0)
)"""


def _paid(rate: str, tokens: str, cost: str = "") -> str:
    """The mean rate paid for a class of token, or what it would have been had any been used."""
    used = ratio(cost, tokens).sql if cost else mean_rate(rate, tokens)
    return f"coalesce({used}, {mean_rate(rate, 'input_tokens')})"


_RATES = {
    "input": _paid("input_rate", "uncached_tokens"),
    "output": _paid("output_rate", "output_tokens"),
    "cache_read": _paid("cache_read_rate", "cache_read_tokens"),
    "cache_write": _paid("cache_write_rate", "written_tokens", _WRITE_COST),
}


def workloads(selection: Selection) -> list[MeasuredWorkload]:
    """The requests that report cache use, then any others, which no hit rate describes.

    Together they reproduce the selection's monthly bill at catalogue rates.
    """
    rows = selection.records(
        f"""
        SELECT cache_read_tokens IS NOT NULL AS caches,
               sum(requests) FILTER (timestamp IS NOT NULL) AS dated_requests,
               {ratio("input_tokens", "requests").sql} AS input_size,
               {ratio("output_tokens", "requests").sql} AS output_size,
               {METRICS["hit_rate"].sums.sql} AS hit_rate,
               {ratio("coalesce(written_tokens, 0)", "input_tokens").sql} AS written_share,
               sum(cache_write_long_tokens) > coalesce(sum(cache_write_tokens), 0) AS writes_long,
               min(priced_as) AS model,
               min(priced_as) = max(priced_as) AND count(priced_as) = count(*) AS is_one_model,
               {", ".join(f"{sql} AS {name}" for name, sql in _RATES.items())}
        FROM {measured(selection, "total_tokens > 0")}
        GROUP BY 1 HAVING input_size > 0 ORDER BY 1 DESC
        """
    )
    if not rows:
        raise InputError(
            "An estimate needs the size of a request, and no row here has both its input tokens "
            "and a request count."
        )
    return [_workload(selection, row, is_alone=len(rows) == 1) for row in rows]


def estimate_body(workload: MeasuredWorkload) -> dict[str, Any]:
    """As POST /v1/cost/estimate takes it, with whole tokens. What is unknown is left out."""
    output = workload.output_tokens_per_request
    rates = workload.pricing.model_dump(by_alias=True) if workload.pricing else {}
    body = {
        "model": workload.model,
        "requestsPerMonth": workload.requests_per_month,
        "inputTokensPerRequest": round(workload.input_tokens_per_request),
        "outputTokensPerRequest": output and round(output),
        "cacheHitRate": workload.cache_hit_rate,
        "cacheWriteRate": workload.cache_write_rate,
        "cacheTtlSeconds": workload.cache_ttl_seconds,
        "pricing": {name: float(rate) for name, rate in rates.items() if rate is not None} or None,
    }
    return {name: value for name, value in body.items() if value is not None}


def _workload(selection: Selection, row: dict[str, Any], is_alone: bool) -> MeasuredWorkload:
    months = months_in(selection.covered)
    model = selection.store.book.find(row["model"]) if row["is_one_model"] else None
    lifetime = model.rules.long_lifetime_seconds if model and row["writes_long"] else None
    paid = {name: row[name] for name in _RATES if row[name] is not None}
    own = {f"{name}_per_million": Decimal(f"{rate:.10g}") for name, rate in paid.items()}
    is_listed = model and _lists(model, paid, row["input_size"], is_long=bool(lifetime))
    name = "Logged requests" if is_alone else "Logged requests that use a cache"
    return MeasuredWorkload(
        name=name if row["caches"] else "Logged requests that report no cache",
        model=model.id if model else None,
        requests_per_month=row["dated_requests"] / months
        if months and row["dated_requests"]
        else None,
        input_tokens_per_request=row["input_size"],
        output_tokens_per_request=row["output_size"],
        cache_hit_rate=row["hit_rate"] or 0,
        cache_write_rate=row["written_share"] or 0,
        cache_ttl_seconds=lifetime,
        pricing=None if is_listed or not own else OwnRates.check(own),
    )


def _lists(model: Model, paid: dict[str, float], input_tokens: float, is_long: bool) -> bool:
    """Whether the model's name alone gives these rates today."""
    try:
        listed = model.quote(input_tokens=round(input_tokens)).rates.known()
    except UnpricedError:
        return False
    if is_long and "cache_write_long" in listed:
        listed["cache_write"] = listed["cache_write_long"]
    return all(name in listed and isclose(listed[name], rate) for name, rate in paid.items())
