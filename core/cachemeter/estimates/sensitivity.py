"""What moves a bill: one input at a time, and hit rate together with volume or price."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from typing import Annotated, Any, Literal

from pydantic import Field

from cachemeter.common.errors import InputError, UnpricedError
from cachemeter.common.formatting import percent
from cachemeter.common.validation import Checked, Share, Typed
from cachemeter.estimates.bill import ZERO
from cachemeter.estimates.break_even import break_even, saving
from cachemeter.estimates.estimate import Estimate
from cachemeter.estimates.json_values import cents, number
from cachemeter.estimates.scenarios import Scenario, Subject

Axis = Literal["volume", "price"]
_Change = Callable[[Estimate, Decimal], Decimal]
_FACTORS = {
    "volume": ("0.1", "0.25", "0.5", "1", "2", "4", "10"),
    "price": ("0.5", "0.75", "0.9", "1", "1.1", "1.25", "1.5"),
}
_GRID_STEPS = 10


class _Settings(Checked):
    swing: Annotated[Share, Field(gt=0, lt=1)] = Decimal("0.2")
    by: Axis = "volume"


@dataclass(frozen=True)
class Driver:
    name: str
    low_usd: Decimal
    """The monthly bill with this input lowered by the swing."""
    high_usd: Decimal


@dataclass(frozen=True)
class Sensitivity:
    scenario: Scenario
    swing: Decimal
    drivers: tuple[Driver, ...]
    """Widest first. Inputs that change nothing are left out."""

    @property
    def verdict(self) -> str:
        if not self.drivers:
            return "No single input moves this bill."
        # Volume scales everything, so it is rarely news.
        top = next((d for d in self.drivers if d.name != "Requests"), self.drivers[0])
        lead = "After volume, the" if top is not self.drivers[0] else "The"
        low, high = map(self.scenario.currency.show, sorted((top.low_usd, top.high_usd)))
        return (
            f"{lead} bill depends most on {top.name.lower()}: {percent(self.swing)} either way "
            f"gives {low} to {high} a month."
        )

    def to_dict(self) -> dict[str, Any]:
        return {
            "swing": number(self.swing),
            "monthlyUsd": cents(self.scenario.monthly_usd),
            "verdict": self.verdict,
            "drivers": [
                {"input": d.name, "lowUsd": cents(d.low_usd), "highUsd": cents(d.high_usd)}
                for d in self.drivers
            ],
        }


@dataclass(frozen=True)
class GridRow:
    factor: Decimal
    savings_usd: tuple[Decimal, ...]
    break_even_hit_rate: Decimal | None


@dataclass(frozen=True)
class SavingsGrid:
    scenario: Scenario
    by: Axis
    hit_rates: tuple[Decimal, ...]
    rows: tuple[GridRow, ...]

    def to_dict(self) -> dict[str, Any]:
        return {
            "by": self.by,
            "hitRates": [number(rate, 6) for rate in self.hit_rates],
            "rows": [
                {
                    "factor": number(row.factor),
                    "savingsUsd": [*map(cents, row.savings_usd)],
                    "breakEvenHitRate": number(row.break_even_hit_rate, 4),
                }
                for row in self.rows
            ],
        }


def sensitivity(subject: Subject, *, swing: Typed = "20%") -> Sensitivity:
    """The monthly bill with each input, in turn, lowered and raised by `swing` of its value."""
    scenario, step = Scenario.of(subject), _Settings.check({"swing": swing}, typed=True).swing
    drivers = []
    for name, change in _changes():
        # An input is left out if moving it would need a price that is not known.
        with suppress(UnpricedError):
            low, high = (
                sum((change(workload, factor) for workload in scenario.workloads), ZERO)
                for factor in (1 - step, 1 + step)
            )
            if saving(low, high):
                drivers.append(Driver(name, low, high))
    drivers.sort(key=lambda driver: -abs(driver.high_usd - driver.low_usd))
    return Sensitivity(scenario, step, tuple(drivers))


def savings_grid(subject: Subject, *, by: Axis = "volume") -> SavingsGrid:
    """Monthly savings by hit rate and by a multiple of the volume, or of this model's prices."""
    scenario, by = Scenario.of(subject), _Settings.check({"by": by}).by
    if not scenario.cacheable_share:
        raise InputError("Nothing is cached here, so the hit rate does not change the saving.")
    progress = [Decimal(step) / _GRID_STEPS for step in range(_GRID_STEPS + 1)]
    rows = []
    for factor in map(Decimal, _FACTORS[by]):
        varied, price = scenario, factor
        if by == "volume":
            varied = Scenario.of([_resized(workload, factor) for workload in scenario.workloads])
            price = Decimal(1)
        savings = tuple(saving(varied.baseline_usd, varied.cost_at(p) * price) for p in progress)
        curve = [(hit_rate, cost * price) for hit_rate, cost in varied.curve]
        rows.append(GridRow(factor, savings, break_even(curve, varied.baseline_usd)))
    hit_rates = tuple(p * scenario.cacheable_share for p in progress)
    return SavingsGrid(scenario, by, hit_rates, tuple(rows))


def _resized(workload: Estimate, factor: Decimal) -> Estimate:
    request = workload.request
    return workload.rerun(request.changed(requests_per_month=request.monthly_requests * factor))


def _changes() -> Iterator[tuple[str, _Change]]:
    yield "Requests", lambda workload, factor: _resized(workload, factor).candidate.monthly_usd
    yield "Input tokens", _input_tokens
    yield "Output tokens", partial(_prices, ("output",))
    yield "Hit rate", _hit_rate
    yield "Shared prefix tokens", partial(_traffic, "prefix_tokens")
    yield "Distinct prefixes", partial(_traffic, "distinct_prefixes")
    yield "Input and cache prices", partial(_prices, ("input", "cache_read", "cache_write"))
    yield "Cache read price", partial(_prices, ("cache_read",))
    yield "Cache write price", partial(_prices, ("cache_write",))
    yield "Output price", partial(_prices, ("output",))


def _input_tokens(workload: Estimate, factor: Decimal) -> Decimal:
    """Every part of the input changes in proportion."""
    request, talk = workload.request, workload.request.conversation
    varied = request.changed(input_tokens_per_request=request.input_tokens_per_request * factor)
    if request.traffic:
        varied = varied.with_traffic(prefix_tokens=request.traffic.prefix_tokens * factor)
    if talk:
        longer = talk.model_copy(update={"tokens_per_turn": talk.tokens_per_turn * factor})
        varied = varied.with_traffic(conversation=longer)
    return workload.rerun(varied).candidate.monthly_usd


def _hit_rate(workload: Estimate, factor: Decimal) -> Decimal:
    """A derived hit rate is no input: what it is derived from is varied instead."""
    bill = workload.candidate
    if workload.request.traffic:
        return bill.monthly_usd
    return bill.at_hit_rate(bill.hit_rate * factor).monthly_usd


def _traffic(field: str, workload: Estimate, factor: Decimal) -> Decimal:
    request = workload.request
    if request.traffic is None:
        return workload.candidate.monthly_usd
    value = getattr(request.traffic, field) * factor
    value = (
        min(value, request.input_tokens_per_request) if field == "prefix_tokens" else max(value, 1)
    )
    return workload.rerun(request.with_traffic(**{field: value})).candidate.monthly_usd


def _prices(items: tuple[str, ...], workload: Estimate, factor: Decimal) -> Decimal:
    bill = workload.candidate
    return bill.monthly_usd + (factor - 1) * sum(bill.usd[item] for item in items)
