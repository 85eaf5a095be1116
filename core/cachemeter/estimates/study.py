"""A plan's results, each worked out when it is first read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from cachemeter.common.errors import InputError, quoted_path, require
from cachemeter.common.files import StrPath, read_text
from cachemeter.estimates.estimate import Estimate, run_estimate
from cachemeter.estimates.forecast import Forecast, ForecastRequest, run_forecast
from cachemeter.estimates.json_values import given
from cachemeter.estimates.options import CacheOptions, cache_options
from cachemeter.estimates.plan import MAX_FILE_BYTES, VERSION, Plan, ScenarioInputs, in_workload
from cachemeter.estimates.ranking import Ranking, compare_models
from cachemeter.estimates.request import EstimateRequest
from cachemeter.estimates.scenarios import Scenario, SideBySide, Subject
from cachemeter.pricing.book import PriceBook
from cachemeter.pricing.rate_card import RateCard


@dataclass(frozen=True)
class Study:
    plan: Plan
    book: PriceBook

    @cached_property
    def estimate(self) -> Estimate | None:
        return self._run(self.plan.estimate) if self.plan.estimate else None

    @cached_property
    def scenarios(self) -> SideBySide | None:
        named = tuple(map(self._scenario, self.plan.scenarios))
        return SideBySide(named) if named else None

    @property
    def everything(self) -> list[Scenario]:
        """The estimate, as a scenario of one workload, then the named scenarios."""
        own = [Scenario.of(self.estimate)] if self.estimate else []
        return [*own, *(self.scenarios.scenarios if self.scenarios else ())]

    @property
    def subject_position(self) -> int:
        """Of the subject in `everything`."""
        names = [scenario.name for scenario in self.plan.scenarios]
        return names.index(self.plan.focus) + bool(self.plan.estimate) if self.plan.focus else 0

    @cached_property
    def subject(self) -> Scenario:
        """What the sensitivity and the forecast are of: the focus, the estimate or the first."""
        if self.plan.focus is None and self.estimate:
            return Scenario.of(self.estimate)
        scenarios = self.plan.scenarios
        return self._scenario(next(s for s in scenarios if self.plan.focus in (None, s.name)))

    @cached_property
    def options(self) -> CacheOptions | None:
        estimate = self.estimate
        return cache_options(estimate) if estimate and estimate.request.traffic else None

    @cached_property
    def ranking(self) -> Ranking | None:
        if not self.plan.compare_models:
            return None
        return compare_models(self.single_workload("compareModels"), self.plan.compare_models)

    @cached_property
    def forecast(self) -> Forecast:
        return run_forecast(self.subject, self.plan.forecast or ForecastRequest())

    def single_workload(self, needed_by: str) -> Estimate:
        if self.estimate is None:
            raise InputError(f"`{needed_by}` needs one workload, under `estimate` in the file.")
        return self.estimate

    def check(self) -> None:
        """Raise now whatever reading a result later would."""
        _ = self.estimate, self.scenarios, self.ranking, self.forecast

    def to_dict(self) -> dict[str, Any]:
        """The estimate's document, with a key for each further part that the plan asks for."""
        document: dict[str, Any] = {"object": "cost.scenarios"}
        if self.estimate:
            document = self.estimate.to_dict()
        if self.scenarios:
            document["sideBySide"] = self.scenarios.to_dict()
        if self.ranking:
            document["ranking"] = self.ranking.to_dict()
        if self.plan.forecast:
            document["forecast"] = self.forecast.to_dict()
        return document

    def _run(self, request: EstimateRequest) -> Estimate:
        return run_estimate(request.changed(currency=self.plan.display_currency), self.book)

    def _scenario(self, inputs: ScenarioInputs) -> Scenario:
        workloads = []
        for position, workload in enumerate(inputs.workloads, 1):
            with in_workload(inputs.name, position):
                workloads.append(self._run(workload))
        return Scenario(inputs.name, tuple(workloads))


def study(
    estimate: Estimate | None = None,
    *,
    scenarios: Mapping[str, Subject] | None = None,
    focus: str | None = None,
    compare_models: Sequence[str] = (),
    forecast: Mapping[str, Any] | None = None,
) -> Study:
    """Estimates gathered to be saved, linked to or exported together."""
    require(Estimate | None, "an estimate", estimate=estimate)
    require(Mapping | None, "estimates by name", scenarios=scenarios)
    named = [Scenario.of(subject, name) for name, subject in (scenarios or {}).items()]
    estimates = [*filter(None, [estimate]), *(w for scenario in named for w in scenario.workloads)]
    if any(other.book != estimates[0].book for other in estimates):
        raise InputError("Estimates that are saved together need the same `rate_card`.")
    fields = {
        "estimate": estimate and given(estimate.request),
        "scenarios": [
            {"name": s.name, "workloads": [given(w.request) for w in s.workloads]} for s in named
        ],
        "focus": focus,
        "compareModels": compare_models,
        "forecast": forecast,
    }
    plan = Plan.check(
        {name: value for name, value in fields.items() if value} | {"version": VERSION}, typed=True
    )
    return Study(plan, estimates[0].book)


def open_study(path: StrPath, *, rate_card: RateCard | StrPath | None = None) -> Study:
    """A saved scenario file, priced afresh."""
    plan = Plan.from_json(read_text(path, MAX_FILE_BYTES), quoted_path(path))
    return Study(plan, PriceBook.open(rate_card))
