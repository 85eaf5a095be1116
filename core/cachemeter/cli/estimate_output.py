"""What `cachemeter estimate` prints. Everything is worked out first, so an error prints alone."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from cachemeter.cli.console import print_json, print_table, say
from cachemeter.common.errors import respelt
from cachemeter.common.formatting import percent
from cachemeter.estimates.options import CacheOptions, cache_options
from cachemeter.estimates.sensitivity import SavingsGrid, Sensitivity, savings_grid, sensitivity
from cachemeter.estimates.study import Study
from cachemeter.reports.estimate import tables

Section = Sequence[str | tables.EstimateTable]


@dataclass(frozen=True)
class Printout:
    """A study, and the further views of it that the flags ask for."""

    study: Study
    with_math: bool
    with_options: bool
    swing: str | None
    heat_map_axis: Any
    app_url: str | None

    @cached_property
    def options(self) -> CacheOptions | None:
        return cache_options(self.study.single_workload("options")) if self.with_options else None

    @cached_property
    def drivers(self) -> Sensitivity | None:
        return None if self.swing is None else sensitivity(self.study.subject, swing=self.swing)

    @cached_property
    def grid(self) -> SavingsGrid | None:
        axis = self.heat_map_axis
        return None if axis is None else savings_grid(self.study.subject, by=axis)

    def as_json(self) -> Callable[[], None]:
        views = {"cacheOptions": self.options, "sensitivity": self.drivers, "heatMap": self.grid}
        document = self.study.to_dict() | {n: view.to_dict() for n, view in views.items() if view}
        if self.app_url:
            document["link"] = self.study.plan.link(self.app_url)
        return lambda: print_json(document)

    def as_text(self, rename: Callable[[str], str]) -> Callable[[], None]:
        """`rename` respells the fields in a reason why something is unpriced."""
        sections = [*self._estimate(), *self._comparisons(rename), *self._outlook()]
        return lambda: _print(sections)

    def _estimate(self) -> Iterator[Section]:
        if estimate := self.study.estimate:
            derived = f"The traffic gives a hit rate of {percent(estimate.candidate.hit_rate, 2)}."
            lead = [derived] if estimate.request.traffic else []
            yield [estimate.verdict, *lead, estimate.break_even_verdict, *estimate.warnings]
            yield [tables.bills_table(estimate)]
            yearly = f"Saving a year: {estimate.currency.show(estimate.annual_saving_usd)}"
            yield [yearly, estimate.price_source]
            if self.with_math:
                yield from (estimate.math, estimate.notes)

    def _comparisons(self, rename: Callable[[str], str]) -> Iterator[Section]:
        if options := self.options:
            remarks = (respelt(remark, rename) for remark in options.remarks)
            yield [options.verdict, tables.options_table(options), *remarks]
        if ranking := self.study.ranking:
            remarks = (respelt(remark, rename) for remark in ranking.remarks)
            yield [ranking.verdict, tables.ranking_table(ranking), *remarks]
        if scenarios := self.study.scenarios:
            yield [scenarios.verdict, tables.scenarios_table(scenarios), *scenarios.remarks]

    def _outlook(self) -> Iterator[Section]:
        if self.drivers:
            yield [self.drivers.verdict, tables.sensitivity_table(self.drivers)]
        if self.grid:
            yield [f"Saving a month by hit rate and {self.grid.by}:", tables.grid_table(self.grid)]
        if self.study.plan.forecast:
            forecast = self.study.forecast
            yield [forecast.verdict, *forecast.findings, tables.forecast_table(forecast)]
        if self.app_url:
            yield [self.study.plan.link(self.app_url)]


def _print(sections: list[Section]) -> None:
    for position, section in enumerate(sections):
        if position:
            say("")
        for entry in section:
            if isinstance(entry, str):
                say(entry)
            else:
                print_table(entry.shown(), gap=False)
