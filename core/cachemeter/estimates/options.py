"""Which way of caching is cheapest for a workload, and at what traffic that changes."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from itertools import pairwise
from typing import Any

from cachemeter.common.errors import InputError, require
from cachemeter.common.formatting import count, duration, rounded
from cachemeter.estimates.bill import Bill
from cachemeter.estimates.break_even import saving
from cachemeter.estimates.estimate import Estimate
from cachemeter.estimates.json_values import cents, number
from cachemeter.estimates.request import EstimateRequest
from cachemeter.estimates.sides import NO_CACHE, candidate_bill, candidate_prices, uncached_bill

# From one request a month to a million million, twelve steps to each power of ten.
_VOLUMES = [Decimal(10 ** (step / 12)) for step in range(12 * 12 + 1)]
# The chance of a warm prefix is a float, so smaller differences than this mean nothing.
_TIE = Decimal("1e-12")


@dataclass(frozen=True)
class Option:
    name: str
    bill: Bill
    bill_at: Callable[[Decimal], Bill]
    """The bill at another number of requests a month."""


@dataclass(frozen=True)
class Stretch:
    """The volumes, in requests a month, over which one option is the cheapest."""

    option: str
    start: Decimal
    end: Decimal | None

    def __str__(self) -> str:
        if self.end is None:
            span = f"above {count(self.start)} requests a month" if self.start else "at any volume"
        elif self.start:
            span = f"from {count(self.start)} to {count(self.end)} requests a month"
        else:
            span = f"up to {count(self.end)} requests a month"
        return f"{self.option} is cheapest {span}."


@dataclass(frozen=True)
class CacheOptions:
    estimate: Estimate
    options: tuple[Option, ...]
    """No cache comes first."""
    unpriced: dict[str, str]
    stretches: tuple[Stretch, ...]

    @property
    def winner(self) -> Option:
        volume = self.estimate.request.monthly_requests
        name = [stretch.option for stretch in self.stretches if stretch.start <= volume][-1]
        return next(option for option in self.options if option.name == name)

    def saving_usd(self, option: Option) -> Decimal:
        return saving(self.options[0].bill.monthly_usd, option.bill.monthly_usd)

    @property
    def verdict(self) -> str:
        best, show = self.winner, self.estimate.currency.show
        cost = best.bill.monthly_usd
        others = [option for option in self.options if option is not best]
        if not others:
            return f"Only the bill with no cache can be priced: {show(cost)} a month."
        second = min(others, key=lambda option: option.bill.monthly_usd)
        lead = second.bill.monthly_usd - cost
        if not rounded(lead, 2) and lead <= cost / 1000:
            return f"{best.name} and {second.name.lower()} cost the same: {show(cost)} a month."
        margin = f"{show(lead)} less than {second.name.lower()}"
        return f"{best.name} wins at {show(cost)} a month, {margin}."

    @property
    def left_out(self) -> list[str]:
        return [f"{name} is left out. {reason}" for name, reason in self.unpriced.items()]

    @property
    def remarks(self) -> list[str]:
        return [*map(str, self.stretches), *self.left_out]

    def to_dict(self) -> dict[str, Any]:
        return {
            "winner": self.winner.name,
            "verdict": self.verdict,
            "options": [
                {
                    "option": option.name,
                    "cacheHitRate": number(option.bill.hit_rate, 6),
                    "monthlyUsd": cents(option.bill.monthly_usd),
                    "savingsUsd": cents(self.saving_usd(option)),
                }
                for option in self.options
            ],
            "unpriced": [{"option": name, "reason": why} for name, why in self.unpriced.items()],
            "cheapestByVolume": [
                {
                    "option": stretch.option,
                    "fromRequestsPerMonth": number(stretch.start, 0),
                    "toRequestsPerMonth": number(stretch.end, 0),
                }
                for stretch in self.stretches
            ],
        }


def cache_options(estimate: Estimate) -> CacheOptions:
    """No cache, each lifetime that the model sells and its explicit cache, on the same traffic."""
    require(Estimate, "an estimate", estimate=estimate)
    if estimate.request.traffic is None:
        raise InputError(
            "Each cache option gets its own hit rate, so comparing them needs "
            "`traffic.prefixTokens` in place of `cacheHitRate`."
        )
    options, unpriced = [], {}
    for name, request in _choices(estimate):
        try:
            options.append(_priced(name, request, estimate))
        except InputError as error:
            unpriced[name] = str(error)
    return CacheOptions(estimate, tuple(options), unpriced, tuple(_stretches(options)))


def _choices(estimate: Estimate) -> Iterator[tuple[str, EstimateRequest]]:
    request, rules = estimate.request, estimate.model.rules
    implicit = request.with_traffic(explicit_cache=False)
    yield NO_CACHE, implicit.with_lifetime(None)
    sold = list(map(Decimal, rules.lifetimes))
    stated = request.stated_ttl_seconds
    if len(sold) == 2 and not estimate.candidate.prices.has_own_write_price:
        lifetimes: list[Decimal | None] = [*sold]
    else:
        lifetimes = [stated or (sold[0] if sold else None)]
    for seconds in lifetimes:
        name = f"Caching for {duration(seconds)}" if seconds else "Automatic caching"
        yield name, implicit.with_lifetime(seconds)
    traffic = request.traffic
    if rules.explicit_cache or (traffic and traffic.storage_per_million_hour is not None):
        yield "An explicit cache", request.with_traffic(explicit_cache=True)


def _priced(name: str, request: EstimateRequest, estimate: Estimate) -> Option:
    prices = candidate_prices(request, estimate.model, estimate.priced_on)

    def bill_at(requests_per_month: Decimal) -> Bill:
        resized = request.changed(requests_per_month=requests_per_month)
        if name == NO_CACHE:
            return uncached_bill(resized, prices)
        return candidate_bill(resized, prices, estimate.model)

    # The quietest traffic writes and the busiest reads, so these two need every rate there is.
    _ = bill_at(_VOLUMES[0]).monthly_usd, bill_at(_VOLUMES[-1]).monthly_usd
    return Option(name, bill_at(request.monthly_requests), bill_at)


def _stretches(options: list[Option]) -> Iterator[Stretch]:
    def cheapest(volume: Decimal, holder: str) -> str:
        costs = {option.name: option.bill_at(volume).monthly_usd for option in options}
        best = min(costs, key=costs.__getitem__)
        return best if costs[best] < costs[holder] * (1 - _TIE) else holder

    holder, start = cheapest(_VOLUMES[0], NO_CACHE), Decimal(0)
    for low, step_end in pairwise(_VOLUMES):
        while cheapest(step_end, holder) != holder:
            high = step_end
            for _ in range(32):
                middle = (low + high) / 2
                low, high = (middle, high) if cheapest(middle, holder) == holder else (low, middle)
            yield Stretch(holder, start, high)
            holder, start, low = cheapest(high, holder), high, high
    yield Stretch(holder, start, None)
