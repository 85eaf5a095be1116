"""An estimate's figures as the cost API's JSON, where they are rounded for the first time."""

from decimal import Decimal
from typing import Any

from cachemeter.common.formatting import rounded
from cachemeter.estimates.bill import Bill, ratio
from cachemeter.estimates.comparison import Comparison
from cachemeter.estimates.json_values import cents, given, number
from cachemeter.estimates.request import HOURS_PER_MONTH, SECONDS_PER_MONTH, EstimateRequest
from cachemeter.pricing.rates import MILLION

RATE_NAMES = {
    "input": "inputPerMillion",
    "output": "outputPerMillion",
    "cache_read": "cacheReadPerMillion",
    "cache_write": "cacheWritePerMillion",
}
_ECHOED = {
    "traffic",
    "minimum_prefix_tokens",
    "batch_share",
    "batch_discount",
    "discount",
    "priced_on",
}


def figures(request: EstimateRequest, result: Comparison) -> dict[str, Any]:
    document = {
        "assumptions": _assumptions(request, result.candidate),
        "baseline": _baseline(request, result.baseline),
        "mortar": side(result.candidate),
        **outcome(result),
    }
    # With no input there is no share to measure, so each side keeps the one that it was given.
    for name, terms in (("mortar", request), ("baseline", request.baseline)):
        if terms and terms.cache_hit_rate and not result.candidate.input_tokens:
            document[name]["cacheHitRate"] = number(terms.cache_hit_rate)
    if request.currency:
        amount = request.currency.amount
        document["display"] = {
            "currency": request.currency.code,
            "perUsd": number(request.currency.per_usd),
            "monthly": cents(amount(result.candidate.monthly_usd)),
            "baselineMonthly": cents(amount(result.baseline.monthly_usd)),
            "monthlySavings": cents(amount(result.monthly_saving_usd)),
            "annualSavings": cents(amount(result.annual_saving_usd)),
        }
    return document


def outcome(result: Comparison) -> dict[str, Any]:
    share = result.saving_share
    return {
        "savings": {
            "monthlyUsd": cents(result.monthly_saving_usd),
            "annualUsd": cents(result.annual_saving_usd),
            "percent": number(share and share * 100, 2),
            "cheaper": result.monthly_saving_usd > 0,
            "verdict": result.verdict,
        },
        "breakEven": {
            "cacheHitRate": number(result.break_even_hit_rate, 4),
            "reachable": result.break_even_hit_rate is not None,
            "verdict": result.break_even_verdict,
        },
    }


def side(bill: Bill) -> dict[str, Any]:
    rates = {item: bill.rate(item) for item in RATE_NAMES}
    return {
        "label": bill.label,
        "pricing": {RATE_NAMES[n]: number(r, 12) for n, r in rates.items() if r is not None},
        "cacheHitRate": number(bill.hit_rate),
        "cacheReadMultiplier": number(bill.multiplier("cache_read"), 6),
        "cacheWriteMultiplier": number(bill.multiplier("cache_write"), 6),
        "breakdown": _breakdown(bill),
    }


def _baseline(request: EstimateRequest, bill: Bill) -> dict[str, Any]:
    """A baseline has cache prices of its own only if it is a catalogue model that caches."""
    document, stated = side(bill), request.baseline
    if stated and stated.model and bill.writes_misses:
        return document
    listed = ("inputPerMillion", "outputPerMillion")
    multiplier = stated.cache_read_multiplier if stated else None
    return document | {
        "pricing": {name: rate for name, rate in document["pricing"].items() if name in listed},
        "cacheReadMultiplier": 1 if multiplier is None else number(multiplier),
        "cacheWriteMultiplier": 1,
    }


def _assumptions(request: EstimateRequest, bill: Bill) -> dict[str, Any]:
    requests = request.monthly_requests
    # An explicit cache has a fee besides its hit rate, so there is nothing to type back.
    states_writes = request.cache_write_rate is not None or bill.warmth
    write_rate = bill.write_rate if request.traffic else request.cache_write_rate
    hit_rate = bill.hit_rate if request.cache_hit_rate is None else request.cache_hit_rate
    ttl_seconds = bill.warmth.ttl_seconds if bill.warmth else bill.prices.ttl_seconds
    return {
        "requestsPerMonth": number(requests),
        "requestsPerSecond": number(request.requests_per_second)
        or number(requests / SECONDS_PER_MONTH, 4),
        "inputTokensPerRequest": number(request.mean_input_tokens),
        "outputTokensPerRequest": number(request.output_tokens_per_request),
        "cacheHitRate": number(hit_rate),
        **({"cacheWriteRate": number(write_rate)} if states_writes else {}),
        **({"cacheTtlSeconds": number(ttl_seconds)} if ttl_seconds else {}),
        "hoursPerMonth": HOURS_PER_MONTH,
        "inputTokensPerMonth": _tokens(bill.input_tokens),
        "outputTokensPerMonth": _tokens(bill.tokens["output"]),
        **given(request, _ECHOED),
    }


def _breakdown(bill: Bill) -> dict[str, Any]:
    tokens, usd = bill.tokens, bill.usd
    is_split = tokens["input"] and tokens["cache_write"]
    handled = (bill.input_tokens + tokens["output"]) / MILLION
    return {
        "uncachedInputTokens": _tokens(tokens["input"] + tokens["cache_write"]),
        "cachedInputTokens": _tokens(tokens["cache_read"]),
        "outputTokens": _tokens(tokens["output"]),
        "uncachedInputUsd": cents(usd["input"] + usd["cache_write"]),
        "cachedInputUsd": cents(usd["cache_read"]),
        "outputUsd": cents(usd["output"]),
        **({"cacheWriteTokens": _tokens(tokens["cache_write"])} if is_split else {}),
        **({"cacheWriteUsd": cents(usd["cache_write"])} if is_split else {}),
        **({"requestFeesUsd": cents(bill.fees_usd)} if bill.fees_usd else {}),
        **({"cacheStorageUsd": cents(bill.storage_usd)} if bill.storage_usd else {}),
        "monthlyUsd": cents(bill.monthly_usd),
        "perRequestUsd": number(bill.monthly_usd / bill.requests, 6) if bill.requests else None,
        "blendedPerMillionTokensUsd": number(ratio(bill.monthly_usd, handled), 4),
    }


def _tokens(count: Decimal) -> float | None:
    return number(rounded(count, 2))
