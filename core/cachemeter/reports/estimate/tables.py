"""An estimate's tables, laid out once for the terminal, the page, the report and spreadsheets."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal, NamedTuple

from cachemeter.common import formatting
from cachemeter.estimates.bill import Bill
from cachemeter.estimates.currency import Currency
from cachemeter.estimates.estimate import Estimate
from cachemeter.estimates.forecast import Forecast
from cachemeter.estimates.options import CacheOptions
from cachemeter.estimates.ranking import Ranking
from cachemeter.estimates.scenarios import SideBySide
from cachemeter.estimates.sensitivity import SavingsGrid, Sensitivity
from cachemeter.pricing.rates import TokenClass
from cachemeter.reports.table import Column, Show, Table

Kind = Literal["text", "count", "share", "money", "rate"]
"""Money is held in dollars and shown in the display currency. A rate stays in dollars."""
Value = str | Decimal | None

ITEM_CLASSES = {
    "input": TokenClass.UNCACHED,
    "cache_write": TokenClass.CACHE_WRITE,
    "cache_read": TokenClass.CACHE_READ,
    "output": TokenClass.OUTPUT,
}
FEES = "Request fees"
STORAGE = "Cache storage"
_NEVER = "never"


class TypedColumn(NamedTuple):
    """Text among its figures, such as "never", stays as it is."""

    header: str
    values: Sequence[Value]
    kind: Kind = "text"


@dataclass(frozen=True)
class EstimateTable:
    """Knows what kind of figure each column holds, as a spreadsheet needs to."""

    columns: list[TypedColumn]
    currency: Currency

    def shown(self) -> Table:
        return Table(
            [Column(name, values, self._show(kind)) for name, values, kind in self.columns]
        )

    def plain(self) -> dict[str, list[str | float | None]]:
        """Columns of bare numbers for a spreadsheet, with the currency in the heading."""
        columns: dict[str, list[str | float | None]] = {}
        for header, values, kind in self.columns:
            unit = {"money": f" ({self.currency.code})", "rate": " (USD)"}.get(kind, "")
            scale = self.currency.per_usd if kind == "money" else 1
            columns[header + unit] = [
                float(formatting.rounded(cell * scale, 10)) if isinstance(cell, Decimal) else cell
                for cell in values
            ]
        return columns

    def _show(self, kind: Kind) -> Show | None:
        if kind == "text":
            return None
        formats: dict[Kind, Show] = {
            "count": formatting.count,
            "share": formatting.percent,
            "money": self.currency.show,
            "rate": formatting.brief_rate,
        }
        return lambda value: value if isinstance(value, str) else formats[kind](value)


class Charge(NamedTuple):
    name: str
    tokens: Decimal | None
    rate: Decimal | None
    usd: Decimal


def charges(bill: Bill) -> list[Charge]:
    """Each line of a bill that has anything on it."""
    names: dict[str, str] = dict(ITEM_CLASSES)
    if bill.tariffs[0].is_long_write:
        names["cache_write"] = TokenClass.CACHE_WRITE_LONG
    by_token = [
        Charge(str(name), bill.tokens[item], bill.rate(item), bill.usd[item])
        for item, name in names.items()
        if bill.tokens[item]
    ]
    extras = {FEES: bill.fees_usd, STORAGE: bill.storage_usd}
    return by_token + [Charge(name, None, None, usd) for name, usd in extras.items() if usd]


def bills_table(estimate: Estimate) -> EstimateTable:
    labels: list[str] = []
    lines: list[Charge] = []
    for bill in (estimate.baseline, estimate.candidate):
        total = Charge("Total", bill.input_tokens + bill.tokens["output"], None, bill.monthly_usd)
        own = [*charges(bill), total]
        labels += [bill.label] * len(own)
        lines += own
    columns = [
        TypedColumn("Bill", labels),
        TypedColumn("Item", [line.name for line in lines]),
        TypedColumn(
            "Tokens a month", ["" if n.tokens is None else n.tokens for n in lines], "count"
        ),
        TypedColumn("Price a million", ["" if n.rate is None else n.rate for n in lines], "rate"),
        TypedColumn("A month", [line.usd for line in lines], "money"),
    ]
    return EstimateTable(columns, estimate.currency)


def options_table(compared: CacheOptions) -> EstimateTable:
    options = compared.options
    columns = [
        TypedColumn("Option", [option.name for option in options]),
        TypedColumn("Hit rate", [option.bill.hit_rate for option in options], "share"),
        TypedColumn("A month", [option.bill.monthly_usd for option in options], "money"),
        TypedColumn("Saving on no cache", list(map(compared.saving_usd, options)), "money"),
    ]
    return EstimateTable(columns, compared.estimate.currency)


def ranking_table(ranking: Ranking) -> EstimateTable:
    results = [entry.result for entry in ranking.ranked]
    bills = [result.candidate for result in results]
    points = [_NEVER if r.never_breaks_even else r.break_even_hit_rate for r in results]
    columns = [
        TypedColumn("Model", [entry.model for entry in ranking.ranked]),
        TypedColumn("A month", [bill.monthly_usd for bill in bills], "money"),
        TypedColumn("Saving", [result.monthly_saving_usd for result in results], "money"),
        TypedColumn("Break-even", points, "share"),
        TypedColumn("Hit rate", [bill.hit_rate for bill in bills], "share"),
        TypedColumn("Input/M", [bill.rate("input") for bill in bills], "rate"),
        TypedColumn("Read/M", [bill.rate("cache_read") for bill in bills], "rate"),
        TypedColumn("Write/M", [bill.rate("cache_write") for bill in bills], "rate"),
        TypedColumn("Output/M", [bill.rate("output") for bill in bills], "rate"),
    ]
    return EstimateTable(columns, ranking.estimate.currency)


def scenarios_table(side_by_side: SideBySide) -> EstimateTable:
    scenarios = side_by_side.scenarios
    columns = [
        TypedColumn("Scenario", [each.name for each in scenarios]),
        TypedColumn("Requests", [each.requests for each in scenarios], "count"),
        TypedColumn("Hit rate", [each.hit_rate for each in scenarios], "share"),
        TypedColumn("A month", [each.monthly_usd for each in scenarios], "money"),
        TypedColumn("A year", [12 * each.monthly_usd for each in scenarios], "money"),
        TypedColumn(
            "Against the first", list(map(side_by_side.against_first_usd, scenarios)), "money"
        ),
        TypedColumn(
            "Saving on its baseline", [each.monthly_saving_usd for each in scenarios], "money"
        ),
    ]
    return EstimateTable(columns, scenarios[0].currency)


def sensitivity_table(result: Sensitivity) -> EstimateTable:
    swing, drivers = formatting.percent(result.swing), result.drivers
    columns = [
        TypedColumn("Input", [driver.name for driver in drivers]),
        TypedColumn(f"{swing} lower", [driver.low_usd for driver in drivers], "money"),
        TypedColumn(f"{swing} higher", [driver.high_usd for driver in drivers], "money"),
    ]
    return EstimateTable(columns, result.scenario.currency)


def hit_rate_name(hit_rate: Decimal) -> str:
    """Three significant digits keep neighbouring columns apart, however little can be cached."""
    return f"{float(hit_rate) * 100:.3g}%"


def grid_row_names(grid: SavingsGrid) -> list[str]:
    if grid.by == "volume":
        return [formatting.count(grid.scenario.requests * row.factor) for row in grid.rows]
    return [f"{row.factor - 1:+.0%}" if row.factor != 1 else "As now" for row in grid.rows]


def grid_axis_name(grid: SavingsGrid) -> str:
    return "Requests a month" if grid.by == "volume" else "Change in price"


def grid_table(grid: SavingsGrid) -> EstimateTable:
    savings = [
        TypedColumn(
            f"At {hit_rate_name(rate)}", [row.savings_usd[step] for row in grid.rows], "money"
        )
        for step, rate in enumerate(grid.hit_rates)
    ]
    points = [row.break_even_hit_rate for row in grid.rows]
    columns = [
        TypedColumn(grid_axis_name(grid), grid_row_names(grid)),
        # Every other hit rate, so that the table fits a terminal.
        *savings[::2],
        TypedColumn(
            "Break-even", [_NEVER if point is None else point for point in points], "share"
        ),
    ]
    return EstimateTable(columns, grid.scenario.currency)


def forecast_table(forecast: Forecast) -> EstimateTable:
    months = forecast.months
    columns = [
        TypedColumn("Month", [month.name for month in months]),
        TypedColumn("Requests", [month.requests for month in months], "count"),
        TypedColumn("Hit rate", [month.hit_rate for month in months], "share"),
        TypedColumn("Bill", [month.cost_usd for month in months], "money"),
        TypedColumn("Baseline", [month.baseline_usd for month in months], "money"),
        TypedColumn("Net saving so far", [month.net_saving_usd for month in months], "money"),
    ]
    if forecast.request.monthly_budget is not None:
        columns.append(
            TypedColumn("Budget", ["over" if m.over_budget else "within" for m in months])
        )
    return EstimateTable(columns, forecast.scenario.currency)


def headline_figures(estimate: Estimate) -> dict[str, str]:
    show, point = estimate.currency.show, formatting.percent(estimate.break_even_hit_rate, 2)
    yearly = estimate.annual_saving_usd
    return {
        "Bill a month": show(estimate.candidate.monthly_usd),
        "Baseline a month": show(estimate.baseline.monthly_usd),
        "Saving a year" if yearly >= 0 else "Extra cost a year": show(abs(yearly)),
        "Break-even hit rate": "Never" if estimate.never_breaks_even else point,
    }
