"""The workbook's forecast: its inputs, a row of formulas a month, and a chart."""

from collections.abc import Sequence
from decimal import Decimal

from cachemeter.estimates.bill import ratio
from cachemeter.estimates.forecast import Forecast
from cachemeter.reports.estimate.formulas import (
    ONE,
    Formula,
    is_number,
    power,
    smaller,
    tidied,
    total,
    when,
)
from cachemeter.reports.estimate.live_bills import LiveWorkload
from cachemeter.reports.estimate.sheet import FIRST_ROW, Column, Sheet
from cachemeter.reports.theme import BLUE, GREY

NOTE = (
    "Live. The two factors were fixed at export: they carry dated price changes, storage fees and "
    "the effect of volume on a derived hit rate."
)


class LiveForecast:
    def __init__(self, forecast: Forecast, inputs: Column, per_usd: Formula) -> None:
        request, code = forecast.request, forecast.scenario.currency.code
        self._forecast, self._per_usd, self._code = forecast, per_usd, code
        inputs.section("Forecast")
        self._growth = inputs.input("Growth a month", request.monthly_growth, "share", lowest=-1)
        self.start_hit_rate = inputs.input("Starting hit rate", request.start_hit_rate, "share")
        self._ramp_months = inputs.input("Months to full hit rate", request.ramp_months, "count")
        budget = "none" if request.monthly_budget is None else request.monthly_budget
        self._budget = inputs.input(f"Budget a month ({code})", budget, "money")
        self._one_off = inputs.input(f"One-off cost ({code})", request.one_off_cost, "money")

    def write(self, sheet: Sheet, workloads: Sequence[LiveWorkload]) -> Formula:
        """Returns the cell that holds the payback month."""
        code, months = self._code, self._forecast.months
        sheet.headings(
            FIRST_ROW,
            [
                *("Month", "Number", "Requests", f"Bill ({code})", f"Baseline ({code})"),
                *(f"Net saving so far ({code})", "Budget", "Last month behind"),
                *("Bill factor", "Baseline factor"),
            ],
        )
        requests = total(w.requests for w in workloads)
        bill = total(w.candidate.monthly_usd for w in workloads)
        baseline = total(w.baseline.monthly_usd for w in workloads)
        ramp_usd = total(w.ramp_usd(self.start_hit_rate) for w in workloads)
        net, behind, bills, baselines = self._one_off * -1, ONE - 1, [], []
        for index, month in enumerate(months):
            row = FIRST_ROW + 1 + index
            sheet.put(row, 0, month.name)
            number = sheet.put(row, 1, index + 1, "count")
            growth = power(ONE + self._growth, number - 1)
            ramp = when(self._ramp_months > 0, smaller(1, (number - 1) / self._ramp_months), 1)
            sheet.put(row, 2, requests * growth, "count")
            ours = (bill + ramp_usd * (ONE - ramp)) * growth
            bills.append(self._amount(sheet, row, 3, ours, month.cost_usd))
            baselines.append(self._amount(sheet, row, 4, baseline * growth, month.baseline_usd))
            net = sheet.put(row, 5, net + baselines[-1] - bills[-1], "money")
            excess = bills[-1] - self._budget
            state = when(tidied(excess) > 0, "over", "within")
            sheet.put(row, 6, when(is_number(self._budget), state, ""))
            behind = sheet.put(row, 7, when(tidied(net * -1) > 0, number, behind), "count")
        row = FIRST_ROW + len(months) + 1
        for column, content in enumerate(("Total", "", "", total(bills), total(baselines))):
            sheet.put(row, column, content, "money", "total")
        self._chart(sheet, row + 4)
        sheet.put(row + 2, 0, "Payback month")
        payback = when(number > behind, behind + 1, "not paid back")
        return sheet.put(row + 2, 1, when(self._one_off > 0, payback, "no one-off cost"), "count")

    def _amount(
        self, sheet: Sheet, row: int, column: int, usd: Formula, actual: Decimal
    ) -> Formula:
        factor = ratio(actual, usd.value)
        cell = sheet.put(row, column + 5, 1 if factor is None else round(factor, 15), "factor")
        return sheet.put(row, column, usd * cell * self._per_usd, "money")

    def _chart(self, sheet: Sheet, row: int) -> None:
        def series(name: str, column: int, **look: object) -> dict[str, object]:
            months, values = (
                sheet.column_range(c, FIRST_ROW + 1, len(self._forecast.months))
                for c in (0, column)
            )
            return {"name": name, "categories": months, "values": values, **look}

        chart, line = (sheet.book.add_chart({"type": kind}) for kind in ("column", "line"))
        chart.add_series(series("Bill", 3, fill={"color": BLUE}, gap=60))
        line.add_series(series("Baseline", 4, line={"color": GREY}))
        chart.combine(line)
        sheet.place_chart(chart, row, "The bill month by month", f"{self._code} a month")
