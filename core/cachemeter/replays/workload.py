"""A replayed bill as a workload, from which Estimate arrives at the same bill."""

from dataclasses import replace
from math import isclose

from cachemeter.common.errors import InputError, UnpricedError
from cachemeter.estimates.measured import MeasuredWorkload
from cachemeter.estimates.request import SECONDS_PER_MONTH
from cachemeter.pricing.book import PriceBook
from cachemeter.pricing.model import Model
from cachemeter.pricing.own_rates import OwnRates
from cachemeter.pricing.rates import MILLION
from cachemeter.replays.bills import Bill, CacheOption
from cachemeter.replays.result import Replay


def workload_of(replay: Replay, bill: Bill | None, option: CacheOption | None) -> MeasuredWorkload:
    if not replay.bills:
        raise InputError(replay.money.unpriced[0].reason)
    bill = bill or replay.bills[0]
    option = option or bill.best_with_cache
    model = PriceBook.open(replay.rate_card).get(bill.model)
    span_seconds = replay.span_seconds
    tokens = bill.input_tokens or 1
    output = None if bill.output_tokens is None else bill.output_tokens / bill.requests
    ttl_seconds = None if bill.lifetime_is_assumed else option.ttl_seconds
    workload = MeasuredWorkload(
        name=f"Replay, {option.label.lower()}",
        model=model.id,
        requests_per_month=bill.requests * SECONDS_PER_MONTH / span_seconds
        if span_seconds
        else None,
        input_tokens_per_request=bill.input_tokens / bill.requests,
        output_tokens_per_request=output,
        cache_hit_rate=option.cache_read_tokens / tokens,
        cache_write_rate=option.cache_write_tokens / tokens,
        cache_ttl_seconds=int(ttl_seconds) if ttl_seconds else None,
    )
    paid = _mean_rates(bill, option)
    if _are_listed_today(paid, model, workload.input_tokens_per_request, option.is_long_lifetime):
        return workload
    return replace(workload, pricing=_own_rates(paid))


def _mean_rates(bill: Bill, option: CacheOption) -> dict[str, float]:
    """Dollars per million tokens, for each class that the bill has."""
    plain_cost = bill.no_cache.uncached_cost or 0
    # One input rate must serve both of Estimate's bills. Where the requests too short to cache
    # paid another, the writes carry the difference.
    at_mean = plain_cost * option.uncached_tokens / (bill.input_tokens or 1)
    write_cost = max(0, (option.cache_write_cost or 0) + (option.uncached_cost or 0) - at_mean)
    classes = {
        "input": (plain_cost, bill.input_tokens),
        "output": (bill.output_cost, bill.output_tokens),
        "cache_read": (option.cache_read_cost, option.cache_read_tokens),
        "cache_write": (write_cost, option.cache_write_tokens),
    }
    return {
        name: cost / tokens * float(MILLION)
        for name, (cost, tokens) in classes.items()
        if tokens and cost is not None
    }


def _are_listed_today(paid: dict[str, float], model: Model, size: float, is_long: bool) -> bool:
    try:
        rates = model.quote(input_tokens=round(size)).rates
    except UnpricedError:
        return False
    listed = (replace(rates, cache_write=rates.cache_write_long) if is_long else rates).known()
    return all(name in listed and isclose(listed[name], rate) for name, rate in paid.items())


def _own_rates(paid: dict[str, float]) -> OwnRates:
    return OwnRates.check({f"{name}_per_million": round(rate, 10) for name, rate in paid.items()})
