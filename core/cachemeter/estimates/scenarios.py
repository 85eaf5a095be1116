"""Named scenarios side by side, each the sum of its workloads."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any, Self

from cachemeter.common.errors import InputError, UnpricedError, require
from cachemeter.estimates.bill import ZERO, ratio
from cachemeter.estimates.break_even import break_even, saving
from cachemeter.estimates.currency import Currency
from cachemeter.estimates.estimate import Estimate
from cachemeter.estimates.json_values import cents, number

UNNAMED = "This estimate"


@dataclass(frozen=True)
class Scenario:
    name: str
    workloads: tuple[Estimate, ...]

    @classmethod
    def of(cls, subject: "Subject", name: str = UNNAMED) -> Self:
        if isinstance(subject, Scenario):
            return cls(subject.name if name == UNNAMED else name, subject.workloads)
        workloads = tuple(subject) if isinstance(subject, Iterable) else (subject,)
        for workload in workloads:
            require(Estimate, "one or more estimates", subject=workload)
        if not workloads:
            raise InputError("A scenario needs at least one workload.")
        one_currency(workloads)
        return cls(name, workloads)

    @property
    def currency(self) -> Currency:
        return self.workloads[0].currency

    @property
    def named_workloads(self) -> list[tuple[str, Estimate]]:
        return [
            (getattr(workload.request, "name", None) or f"Workload {position}", workload)
            for position, workload in enumerate(self.workloads, 1)
        ]

    @property
    def titled_workloads(self) -> list[tuple[str, Estimate]]:
        """Named so as to be told from those of other scenarios."""
        if len(self.workloads) == 1:
            return [(self.name, self.workloads[0])]
        return [(f"{self.name}: {name}", workload) for name, workload in self.named_workloads]

    @property
    def requests(self) -> Decimal:
        return sum((workload.request.monthly_requests for workload in self.workloads), ZERO)

    @property
    def monthly_usd(self) -> Decimal:
        return sum((workload.candidate.monthly_usd for workload in self.workloads), ZERO)

    @property
    def baseline_usd(self) -> Decimal:
        return sum((workload.baseline.monthly_usd for workload in self.workloads), ZERO)

    @property
    def monthly_saving_usd(self) -> Decimal:
        return saving(self.baseline_usd, self.monthly_usd)

    @property
    def hit_rate(self) -> Decimal:
        return self._share_of_input("cache_read")

    @property
    def cacheable_share(self) -> Decimal:
        return self._share_of_input("cache_read") + self._share_of_input("cache_write")

    def cost_at(self, progress: Decimal) -> Decimal:
        """The bill when every workload reads this share of what it can cache."""
        bills = (workload.candidate for workload in self.workloads)
        return sum((b.at_hit_rate(progress * b.cacheable_share).monthly_usd for b in bills), ZERO)

    @cached_property
    def curve(self) -> list[tuple[Decimal, Decimal]]:
        """The corners of (hit rate, monthly cost). Empty where they need an unknown price."""
        bills = (workload.candidate for workload in self.workloads)
        corners = {ZERO, Decimal(1), *(ratio(b.hit_rate, b.cacheable_share) or ZERO for b in bills)}
        try:
            return [(p * self.cacheable_share, self.cost_at(p)) for p in sorted(corners)]
        except UnpricedError:
            return []

    @property
    def break_even_hit_rate(self) -> Decimal | None:
        return break_even(self.curve, self.baseline_usd) if self.curve else None

    def _share_of_input(self, item: str) -> Decimal:
        bills = [workload.candidate for workload in self.workloads]
        tokens = sum((bill.tokens[item] for bill in bills), ZERO)
        return ratio(tokens, sum((bill.input_tokens for bill in bills), ZERO)) or ZERO


Subject = Scenario | Estimate | Sequence[Estimate]
"""One workload, or several that are billed together."""


@dataclass(frozen=True)
class SideBySide:
    scenarios: tuple[Scenario, ...]

    def against_first_usd(self, scenario: Scenario) -> Decimal:
        return -saving(self.scenarios[0].monthly_usd, scenario.monthly_usd)

    @property
    def verdict(self) -> str:
        best, *others = sorted(self.scenarios, key=lambda scenario: scenario.monthly_usd)
        show = best.currency.show
        if not others:
            return f"{best.name} costs {show(best.monthly_usd)} a month."
        if lead := saving(others[0].monthly_usd, best.monthly_usd):
            return (
                f"{best.name} is cheapest, at {show(best.monthly_usd)} a month: "
                f"{show(lead)} less than {others[0].name}."
            )
        return f"{best.name} and {others[0].name} cost the same: {show(best.monthly_usd)} a month."

    @property
    def remarks(self) -> list[str]:
        """Each workload's warnings, then where the prices came from."""
        named = [(s.name, workload) for s in self.scenarios for workload in s.workloads]
        warnings = (f"{name}: {line}" for name, workload in named for line in workload.warnings)
        sources = (workload.price_source for _, workload in named)
        return list(dict.fromkeys([*warnings, *sources]))

    def to_dict(self) -> dict[str, Any]:
        return {"verdict": self.verdict, "scenarios": [*map(self._entry, self.scenarios)]}

    def _entry(self, scenario: Scenario) -> dict[str, Any]:
        named = scenario.named_workloads
        return {
            "name": scenario.name,
            "cacheHitRate": number(scenario.hit_rate, 6),
            "monthlyUsd": cents(scenario.monthly_usd),
            "annualUsd": cents(12 * scenario.monthly_usd),
            "baselineUsd": cents(scenario.baseline_usd),
            "savingsUsd": cents(scenario.monthly_saving_usd),
            "againstFirstUsd": cents(self.against_first_usd(scenario)),
            "workloads": [{"name": name, **workload.to_dict()} for name, workload in named],
        }


def compare_scenarios(scenarios: Mapping[str, Subject]) -> SideBySide:
    """Each name holds an estimate, or several that are billed together."""
    require(Mapping, "estimates by name", scenarios=scenarios)
    if not scenarios:
        raise InputError("There are no scenarios to compare.")
    named = tuple(Scenario.of(subject, name) for name, subject in scenarios.items())
    one_currency([scenario.workloads[0] for scenario in named])
    return SideBySide(named)


def one_currency(workloads: Sequence[Estimate]) -> None:
    if len({(w.currency.code, w.currency.per_usd) for w in workloads}) > 1:
        raise InputError("Estimates that are shown together need the same `currency`.")
