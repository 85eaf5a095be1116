"""A measured workload as the inputs that reproduce its bill."""

from contextlib import suppress
from decimal import Decimal
from typing import Any

from pydantic.alias_generators import to_camel

from cachemeter.common.errors import ModelNotFoundError
from cachemeter.estimates.fields import as_typed, typed_inputs
from cachemeter.estimates.measured import MeasuredWorkload
from cachemeter.estimates.plan import VERSION
from cachemeter.estimates.rows import Row, row_of
from cachemeter.pricing.book import PriceBook

# Enough to reproduce a bill of millions to the cent.
_DIGITS = 10


def measured_row(workload: MeasuredWorkload, book: PriceBook) -> Row:
    named = {"name": workload.name} if workload.scenario else {}
    return row_of(workload.scenario or workload.name, measured_inputs(workload, book) | named)


def measured_inputs(workload: MeasuredWorkload, book: PriceBook) -> dict[str, Any]:
    """By path, as typed. What the source could not tell is left out."""
    measured = {
        "requestsPerMonth": workload.requests_per_month,
        "inputTokensPerRequest": workload.input_tokens_per_request,
        "outputTokensPerRequest": workload.output_tokens_per_request,
        "cacheHitRate": workload.cache_hit_rate,
        "cacheWriteRate": workload.cache_write_rate,
        "cacheTtlSeconds": workload.cache_ttl_seconds,
    }
    short = {path: _shortened(value) for path, value in measured.items() if value is not None}
    if workload.cache_write_rate:
        # Rounded apart, two shares that cover the whole input would leave a sliver of it plain.
        cacheable = _shortened(workload.cache_hit_rate + workload.cache_write_rate)
        short["cacheWriteRate"] = max(Decimal(0), cacheable - short["cacheHitRate"])
    typed = {path: as_typed(path, value) for path, value in short.items()}
    model = None
    with suppress(ModelNotFoundError):
        model = book.get(workload.model)
    # Under a name that has no prices, the source's own rates still give its bill.
    if workload.model and (model or not workload.pricing):
        typed["model"] = model.id if model else workload.model
    minimum = (model and model.rules.minimum_prefix_tokens) or 0
    was_cached = workload.cache_hit_rate or workload.cache_write_rate
    if was_cached and workload.input_tokens_per_request < minimum:
        # The mean request is under the minimum, but the ones that were cached were not.
        typed["minimumPrefixTokens"] = "0"
    return typed | (typed_inputs(workload.pricing, "pricing.") if workload.pricing else {})


def scenario_file(parts: list[MeasuredWorkload]) -> dict[str, Any]:
    """As `cachemeter estimate --scenarios` reads it. What is unknown is left out."""

    def written(part: MeasuredWorkload) -> dict[str, Any]:
        rates = part.pricing.model_dump(by_alias=True, exclude_none=True) if part.pricing else {}
        pricing = {name: float(rate) for name, rate in rates.items()} or None
        fields = vars(part) | {"pricing": pricing, "scenario": None}
        return {to_camel(name): value for name, value in fields.items() if value is not None}

    scenario = {"name": parts[0].scenario, "workloads": list(map(written, parts))}
    return {"version": VERSION, "scenarios": [scenario]}


def _shortened(value: float) -> Decimal:
    return Decimal(f"{value:.{_DIGITS}g}")
