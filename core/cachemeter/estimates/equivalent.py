"""An estimate from traffic, as the request with a typed hit rate that gives the same bill."""

from typing import Any

from cachemeter.estimates.bill import Bill, ratio
from cachemeter.estimates.comparison import Comparison
from cachemeter.estimates.json_values import given, number
from cachemeter.estimates.request import EstimateRequest
from cachemeter.estimates.wire import RATE_NAMES
from cachemeter.pricing.rates import MILLION


def equivalent_request(request: EstimateRequest, result: Comparison) -> dict[str, Any] | None:
    """None if the hit rate was typed, or if an explicit cache adds a fee that no hit rate holds."""
    bill = result.candidate
    if bill.warmth is None:
        return None
    body = given(request.changed(traffic=None)) | {
        "inputTokensPerRequest": number(request.mean_input_tokens),
        "cacheHitRate": number(bill.hit_rate),
        "cacheWriteRate": number(bill.write_rate),
        "cacheTtlSeconds": number(bill.warmth.ttl_seconds),
    }
    # A conversation's mean turn can be under the minimum, or in one price tier of several.
    if request.mean_input_tokens < bill.minimum_tokens:
        body["minimumPrefixTokens"] = 0
    if len(bill.tariffs) > 1:
        body |= {"pricing": _prices_paid(bill), "batchShare": 0, "discount": 0}
    if len(bill.tariffs) > 1 or (request.conversation and request.baseline):
        body["baseline"] = _at_plain_prices(result.baseline)
    return body


def _prices_paid(bill: Bill) -> dict[str, float | None]:
    return {name: number(bill.rate(item)) for item, name in RATE_NAMES.items()}


def _at_plain_prices(bill: Bill) -> dict[str, Any]:
    """Two prices that give this bill, whatever its cache and its tiers."""
    input_usd = bill.monthly_usd - bill.usd["output"]
    return {
        "label": bill.label,
        "inputPerMillion": number(ratio(input_usd * MILLION, bill.input_tokens)),
        "outputPerMillion": number(bill.rate("output")),
    }
