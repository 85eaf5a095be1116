"""Bills month by month, with growth, a hit rate that ramps up, and announced price changes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from itertools import pairwise
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from cachemeter.common.errors import InputError, fields_named
from cachemeter.common.formatting import counted, money
from cachemeter.common.validation import Amount, Checked, Count, Growth, Share, Typed, snake_case
from cachemeter.estimates.bill import ZERO, Bill
from cachemeter.estimates.break_even import saving
from cachemeter.estimates.estimate import Estimate
from cachemeter.estimates.json_values import cents, given, number
from cachemeter.estimates.request import Day
from cachemeter.estimates.scenarios import Scenario, Subject


def _first_of_month(start: object) -> object:
    """A month with no day, such as 2027-04 or April 2027, starts on its first."""
    text = str(start).strip()
    if re.fullmatch(r"\d{4}-\d\d?", text):
        return f"{text}-01"
    return f"1 {text}" if re.fullmatch(r"[A-Za-z]+ \d{4}", text) else start


class ForecastRequest(Checked):
    """The budget and the one-off cost are in the display currency."""

    months: Annotated[Count, Field(ge=1, le=60)] = 12
    start: Annotated[Day, BeforeValidator(_first_of_month)] | None = None
    monthly_growth: Growth = ZERO
    start_hit_rate: Share = ZERO
    ramp_months: Annotated[Count, Field(le=60)] = 0
    monthly_budget: Amount | None = None
    one_off_cost: Amount = ZERO

    def growth(self, month_index: int) -> Decimal:
        return (1 + self.monthly_growth) ** month_index

    def ramp(self, month_index: int) -> Decimal:
        """How far the hit rate has come from its start, from 0 in the first month to 1."""
        if month_index >= self.ramp_months:
            return Decimal(1)
        return Decimal(month_index) / self.ramp_months

    @model_validator(mode="after")
    def _ramp_has_a_length(self) -> Self:
        if "start_hit_rate" in self.model_fields_set and not self.ramp_months:
            raise InputError("`forecast.startHitRate` needs `forecast.rampMonths`.")
        return self


@dataclass(frozen=True)
class Month:
    first_day: date
    requests: Decimal
    hit_rate: Decimal
    cost_usd: Decimal
    baseline_usd: Decimal
    net_saving_usd: Decimal
    """All savings so far, less the one-off cost."""
    over_budget: bool

    @property
    def name(self) -> str:
        return f"{self.first_day:%b %Y}"


@dataclass(frozen=True)
class Forecast:
    scenario: Scenario
    request: ForecastRequest
    months: tuple[Month, ...]

    @property
    def total_usd(self) -> Decimal:
        return sum((month.cost_usd for month in self.months), ZERO)

    @property
    def baseline_total_usd(self) -> Decimal:
        return sum((month.baseline_usd for month in self.months), ZERO)

    @property
    def payback_month(self) -> int | None:
        """Counted from 1: the month from which savings cover the one-off cost, and go on to."""
        behind = [n for n, month in enumerate(self.months, 1) if month.net_saving_usd < 0]
        paid_back = max(behind, default=0) + 1
        return paid_back if self.request.one_off_cost and paid_back <= len(self.months) else None

    @property
    def verdict(self) -> str:
        show, span = self.scenario.currency.show, counted(len(self.months), "month")
        baseline = f"a baseline of {show(self.baseline_total_usd)}"
        return f"The bill over {span} is {show(self.total_usd)}, against {baseline}."

    @property
    def findings(self) -> list[str]:
        code, lines = self.scenario.currency.code, []
        if self.request.one_off_cost:
            cost = f"The one-off cost of {money(self.request.one_off_cost, code)}"
            if month := self.payback_month:
                lines.append(
                    f"{cost} is paid back in month {month}, {self.months[month - 1].name}."
                )
            else:
                lines.append(f"{cost} is not paid back by {self.months[-1].name}.")
        if self.request.monthly_budget is not None:
            budget = f"the budget of {money(self.request.monthly_budget, code)}"
            if over := [month for month in self.months if month.over_budget]:
                times = counted(len(over), "month")
                lines.append(f"The bill is over {budget} in {times}, first in {over[0].name}.")
            else:
                lines.append(f"Every month is within {budget}.")
        return lines

    def to_dict(self) -> dict[str, Any]:
        return {
            "assumptions": given(self.request),
            "verdict": " ".join([self.verdict, *self.findings]),
            "totalUsd": cents(self.total_usd),
            "baselineTotalUsd": cents(self.baseline_total_usd),
            "paybackMonth": self.payback_month,
            "months": [
                {
                    "month": f"{month.first_day:%Y-%m}",
                    "requests": number(month.requests, 2),
                    "cacheHitRate": number(month.hit_rate, 6),
                    "monthlyUsd": cents(month.cost_usd),
                    "baselineUsd": cents(month.baseline_usd),
                    "netSavingsUsd": cents(month.net_saving_usd),
                    "overBudget": month.over_budget,
                }
                for month in self.months
            ],
        }


def forecast(
    subject: Subject,
    *,
    months: int | None = None,
    start: date | str | None = None,
    monthly_growth: Typed | None = None,
    start_hit_rate: Typed | None = None,
    ramp_months: int | None = None,
    monthly_budget: Typed | None = None,
    one_off_cost: Typed | None = None,
) -> Forecast:
    """Twelve months by default, from the month of the estimate's prices."""
    fields = {name: value for name, value in locals().items() if value is not None}
    fields.pop("subject", None)
    with fields_named(lambda field: snake_case(field).removeprefix("forecast.")):
        return run_forecast(Scenario.of(subject), ForecastRequest.check(fields, typed=True))


def run_forecast(scenario: Scenario, request: ForecastRequest) -> Forecast:
    start = request.start or scenario.workloads[0].priced_on
    currency, budget = scenario.currency, request.monthly_budget
    saved, months = ZERO, []
    for index in range(request.months):
        bills = [b for w in scenario.workloads for b in _bills(w, request, start, index)]
        cost = sum((bill.monthly_usd * share for bill, _, share in bills), ZERO)
        baseline = sum((other.monthly_usd * share for _, other, share in bills), ZERO)
        read = sum((bill.tokens["cache_read"] * share for bill, _, share in bills), ZERO)
        tokens = sum((bill.input_tokens * share for bill, _, share in bills), ZERO)
        saved += saving(baseline, cost)
        month = Month(
            first_day=_month(start, index),
            requests=scenario.requests * request.growth(index),
            hit_rate=read / tokens if tokens else ZERO,
            cost_usd=cost,
            baseline_usd=baseline,
            net_saving_usd=saving(saved, request.one_off_cost / currency.per_usd),
            over_budget=budget is not None and saving(budget, currency.amount(cost)) < 0,
        )
        months.append(month)
    return Forecast(scenario, request, tuple(months))


def _bills(
    workload: Estimate, request: ForecastRequest, start: date, index: int
) -> Iterator[tuple[Bill, Bill, Decimal]]:
    """A month's bill and baseline under each of its price lists, with the share it covers."""
    volume = workload.request.monthly_requests * request.growth(index)
    # The first month does not go back to prices from before the start.
    first_day = max(_month(start, index), start)
    for day, share in _price_periods(workload, first_day, _month(start, index + 1)):
        month = workload.rerun(workload.request.changed(requests_per_month=volume, priced_on=day))
        full = month.candidate
        gap = min(request.start_hit_rate, full.cacheable_share) - full.hit_rate
        ramped = full.at_hit_rate(full.hit_rate + gap * (1 - request.ramp(index)))
        yield ramped, month.baseline, share


def _month(start: date, offset: int) -> date:
    years, month = divmod(start.month - 1 + offset, 12)
    return date(start.year + years, month + 1, 1)


def _price_periods(workload: Estimate, start: date, end: date) -> list[tuple[date, Decimal]]:
    """Each day on which a price list begins, with the share of the month that it covers."""
    models = (workload.model, workload.baseline.prices.model)
    changes = {
        day for model in models if model for day in model.change_dates() if start < day < end
    }
    days = [start, *sorted(changes), end]
    return [(a, Decimal((b - a).days) / (end - start).days) for a, b in pairwise(days)]
