"""A replayed bill as a workload, from which Estimate arrives at the same bill."""

from dataclasses import replace

from cachemeter.common.errors import InputError
from cachemeter.estimates.measured import MeasuredWorkload
from cachemeter.estimates.request import SECONDS_PER_MONTH
from cachemeter.pricing.book import PriceBook
from cachemeter.pricing.own_rates import rates_unless_listed
from cachemeter.pricing.rates import MILLION
from cachemeter.replays.billing.bills import Bill, CacheOption
from cachemeter.replays.result import Replay

# Each with and without a cache, that is the 20 workloads that a scenario holds.
_MOST_MODELS = 10


def workloads_of(replay: Replay) -> list[MeasuredWorkload]:
    priced = [bill for bill in replay.bills if bill.best_with_cache.cost is not None]
    parts = [workload_of(replay, bill, None) for bill in priced[:_MOST_MODELS]]
    if len(replay.bills) < 2:
        return parts
    scenario = "Replay" if len(parts) == len(replay.bills) else "Replay, some of its models"
    return [replace(part, name=str(part.model), scenario=scenario) for part in parts]


def workload_of(replay: Replay, bill: Bill | None, option: CacheOption | None) -> MeasuredWorkload:
    if not replay.bills:
        raise InputError(replay.money.unpriced[0].reason)
    bill = bill or replay.bills[0]
    option = option or bill.best_with_cache
    model = PriceBook.open(replay.rate_card).get(bill.model)
    months = (replay.span_seconds or 0) / SECONDS_PER_MONTH
    size = bill.input_tokens / bill.requests
    output = None if bill.output_tokens is None else bill.output_tokens / bill.requests
    ttl_seconds = None if bill.lifetime_is_assumed else option.ttl_seconds
    paid = _mean_rates(bill, option)
    return MeasuredWorkload(
        name=f"Replay, {option.label.lower()}",
        model=model.id,
        requests_per_month=bill.requests / months if months else None,
        input_tokens_per_request=size,
        output_tokens_per_request=output,
        cache_hit_rate=option.hit_rate or 0,
        cache_write_rate=option.cache_write_tokens / (bill.input_tokens or 1),
        cache_ttl_seconds=int(ttl_seconds) if ttl_seconds else None,
        pricing=rates_unless_listed(paid, model, size, writes_long=option.is_long_lifetime),
    )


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
