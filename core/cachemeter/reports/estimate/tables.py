"""An estimate's tables, laid out once for the terminal, the page, the report and spreadsheets."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Literal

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


@dataclass(frozen=True)
class Table:
    """The first column names the row. Text in a column of figures, such as "never", stays."""

    columns: dict[str, Kind]
    rows: Sequence[Sequence[Value]]
    currency: Currency

    def shown(self) -> list[list[str]]:
        formats: dict[Kind, Callable[[Any], str]] = {
            "count": formatting.count,
            "share": formatting.percent,
            "money": self.currency.show,
            "rate": formatting.rate,
        }

        def show(value: Value, kind: Kind) -> str:
            if value is None:
                return formatting.UNKNOWN
            return value if isinstance(value, str) else formats[kind](value)

        return [list(map(show, row, self.columns.values())) for row in self.rows]

    def plain(self) -> dict[str, list[str | float | None]]:
        """Columns of bare numbers for a spreadsheet, with the currency in the heading."""
        columns: dict[str, list[str | float | None]] = {}
        for index, (name, kind) in enumerate(self.columns.items()):
            unit = {"money": f" ({self.currency.code})", "rate": " (USD)"}.get(kind, "")
            scale = self.currency.per_usd if kind == "money" else 1
            cells = (row[index] for row in self.rows)
            columns[name + unit] = [
                float(formatting.rounded(cell * scale, 10)) if isinstance(cell, Decimal) else cell
                for cell in cells
            ]
        return columns


def charges(bill: Bill) -> list[tuple[str, Decimal | None, Decimal | None, Decimal]]:
    """Each line of a bill that has anything on it: its name, tokens, rate and dollars."""
    names: dict[str, str] = dict(ITEM_CLASSES)
    if bill.tariffs[0].is_long_write:
        names["cache_write"] = TokenClass.CACHE_WRITE_LONG
    extras = {FEES: bill.fees_usd, STORAGE: bill.storage_usd}
    return [
        *(
            (str(name), bill.tokens[item], bill.rate(item), bill.usd[item])
            for item, name in names.items()
            if bill.tokens[item]
        ),
        *((name, None, None, usd) for name, usd in extras.items() if usd),
    ]


def bills_table(estimate: Estimate) -> Table:
    rows: list[list[Value]] = []
    for bill in (estimate.baseline, estimate.candidate):
        for name, tokens, rate, usd in charges(bill):
            rows.append([bill.label, name, tokens or "", "" if rate is None else rate, usd])
        rows.append(
            [bill.label, "Total", bill.input_tokens + bill.tokens["output"], "", bill.monthly_usd]
        )
    columns: dict[str, Kind] = {
        "Bill": "text",
        "Item": "text",
        "Tokens a month": "count",
        "Price a million": "rate",
        "A month": "money",
    }
    return Table(columns, rows, estimate.currency)


def options_table(options: CacheOptions) -> Table:
    rows: list[list[Value]] = [
        [option.name, option.bill.hit_rate, option.bill.monthly_usd, options.saving_usd(option)]
        for option in options.options
    ]
    columns: dict[str, Kind] = {
        "Option": "text",
        "Hit rate": "share",
        "A month": "money",
        "Saving on no cache": "money",
    }
    return Table(columns, rows, options.estimate.currency)


def ranking_table(ranking: Ranking) -> Table:
    rows: list[list[Value]] = []
    for entry in ranking.ranked:
        result, bill = entry.result, entry.result.candidate
        point = result.break_even_hit_rate
        rows.append(
            [
                entry.model,
                bill.monthly_usd,
                result.monthly_saving_usd,
                "never" if point is None and result.curve else point,
                bill.hit_rate,
                *map(bill.rate, ("input", "cache_read", "cache_write", "output")),
            ]
        )
    columns: dict[str, Kind] = {
        "Model": "text",
        "A month": "money",
        "Saving": "money",
        "Break-even": "share",
        "Hit rate": "share",
        "Input/M": "rate",
        "Read/M": "rate",
        "Write/M": "rate",
        "Output/M": "rate",
    }
    return Table(columns, rows, ranking.estimate.currency)


def scenarios_table(side_by_side: SideBySide) -> Table:
    rows: list[list[Value]] = [
        [
            scenario.name,
            scenario.requests,
            scenario.hit_rate,
            scenario.monthly_usd,
            12 * scenario.monthly_usd,
            side_by_side.against_first_usd(scenario),
            scenario.monthly_saving_usd,
        ]
        for scenario in side_by_side.scenarios
    ]
    columns: dict[str, Kind] = {
        "Scenario": "text",
        "Requests": "count",
        "Hit rate": "share",
        "A month": "money",
        "A year": "money",
        "Against the first": "money",
        "Saving on its baseline": "money",
    }
    return Table(columns, rows, side_by_side.scenarios[0].currency)


def sensitivity_table(result: Sensitivity) -> Table:
    swing = formatting.percent(result.swing)
    columns: dict[str, Kind] = {
        "Input": "text",
        f"{swing} lower": "money",
        f"{swing} higher": "money",
    }
    rows: list[list[Value]] = [[d.name, d.low_usd, d.high_usd] for d in result.drivers]
    return Table(columns, rows, result.scenario.currency)


def hit_rate_name(hit_rate: Decimal) -> str:
    """Three significant digits keep neighbouring columns apart, however little can be cached."""
    return f"{float(hit_rate) * 100:.3g}%"


def grid_row_names(grid: SavingsGrid) -> list[str]:
    if grid.by == "volume":
        return [formatting.count(grid.scenario.requests * row.factor) for row in grid.rows]
    return [f"{row.factor - 1:+.0%}" if row.factor != 1 else "As now" for row in grid.rows]


def grid_axis_name(grid: SavingsGrid) -> str:
    return "Requests a month" if grid.by == "volume" else "Change in price"


def grid_table(grid: SavingsGrid) -> Table:
    # Every other hit rate, so that the table fits a terminal.
    headings: dict[str, Kind] = {
        f"At {hit_rate_name(rate)}": "money" for rate in grid.hit_rates[::2]
    }
    rows: list[list[Value]] = [
        [name, *row.savings_usd[::2], "never" if (p := row.break_even_hit_rate) is None else p]
        for name, row in zip(grid_row_names(grid), grid.rows, strict=True)
    ]
    columns: dict[str, Kind] = {grid_axis_name(grid): "text", **headings, "Break-even": "share"}
    return Table(columns, rows, grid.scenario.currency)


def forecast_table(forecast: Forecast) -> Table:
    columns: dict[str, Kind] = {
        "Month": "text",
        "Requests": "count",
        "Hit rate": "share",
        "Bill": "money",
        "Baseline": "money",
        "Net saving so far": "money",
    }
    has_budget = forecast.request.monthly_budget is not None
    rows: list[list[Value]] = [
        [m.name, m.requests, m.hit_rate, m.cost_usd, m.baseline_usd, m.net_saving_usd]
        for m in forecast.months
    ]
    if has_budget:
        columns["Budget"] = "text"
        for row, month in zip(rows, forecast.months, strict=True):
            row.append("over" if month.over_budget else "within")
    return Table(columns, rows, forecast.scenario.currency)


def headline_figures(estimate: Estimate) -> dict[str, str]:
    show, point = estimate.currency.show, estimate.break_even_hit_rate
    yearly = estimate.annual_saving_usd
    never = point is None and estimate.curve
    return {
        "Bill a month": show(estimate.candidate.monthly_usd),
        "Baseline a month": show(estimate.baseline.monthly_usd),
        "Saving a year" if yearly >= 0 else "Extra cost a year": show(abs(yearly)),
        "Break-even hit rate": "Never" if never else formatting.percent(point, 2),
    }
