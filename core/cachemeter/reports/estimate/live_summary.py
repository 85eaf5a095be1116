"""The workbook's first sheet: the two bills, the saving, and break-even with its chart."""

from collections.abc import Sequence
from decimal import Decimal

from cachemeter.estimates.study import Study
from cachemeter.reports.estimate.formulas import Formula, smaller, tidied, total, when
from cachemeter.reports.estimate.live_bills import LiveWorkload
from cachemeter.reports.estimate.sheet import FIRST_ROW, Column, Sheet, height_for
from cachemeter.reports.theme import BLUE, GREY

_CURVE_STEPS = 10


def write_summary(
    sheet: Sheet,
    study: Study,
    workloads: Sequence[LiveWorkload],
    per_usd: Formula,
    payback: Formula,
) -> None:
    code, column = study.subject.currency.code, Column(sheet, 1, study.subject.name)
    tokens = total(w.input_tokens for w in workloads)

    def share_of_input(shares: list[Formula]) -> Formula:
        weighted = total(s * w.input_tokens for s, w in zip(shares, workloads, strict=True))
        return when(tokens > 0, weighted / tokens, 0)

    column.add("Requests a month", total(w.requests for w in workloads), "count")
    column.add("Cache hit rate", share_of_input([w.candidate.hit_rate for w in workloads]), "share")
    usd = total(w.candidate.monthly_usd for w in workloads)
    baseline_usd = total(w.baseline.monthly_usd for w in workloads)
    baseline = column.add(f"Baseline a month ({code})", baseline_usd * per_usd, "money")
    bill = column.add(f"Bill a month ({code})", usd * per_usd, "money")
    saved = column.add(f"Saving a month ({code})", baseline - bill, "money", "total")
    column.add(f"Saving a year ({code})", saved * 12, "money")
    share = when(baseline > 0, saved / baseline, "no baseline cost")
    column.add("Saving as a share of the baseline", share, "share")
    column.add("Payback month", payback, "count")
    sources = dict.fromkeys(workload.price_source for workload in study.subject.workloads)
    for offset, source in enumerate(sources, 2):
        sheet.cells.merge_range(column.row + offset, 0, column.row + offset, 3, "")
        sheet.cells.set_row(column.row + offset, height_for(source))
        sheet.put(column.row + offset, 0, source, look="wrapped")
    verdict = when(
        tidied(saved) > 0,
        "At these inputs the bill is lower than the baseline.",
        when(
            tidied(bill - baseline) > 0,
            "At these inputs the bill is higher than the baseline.",
            "The two bills are equal.",
        ),
    )
    stale = "An input size has moved to another price tier, so its prices need updating."
    in_tier = smaller(1, *(w.in_price_tier for w in workloads))
    sheet.put(2, 0, when(in_tier > 0, verdict, stale), look="lead")
    if study.subject.curve:
        cacheable = share_of_input([w.candidate.cacheable_share for w in workloads])
        cells = (bill, baseline, per_usd)
        _break_even(column, workloads, cacheable, cells, code, column.row + len(sources) + 3)


def _break_even(
    column: Column,
    workloads: Sequence[LiveWorkload],
    cacheable: Formula,
    cells: tuple[Formula, Formula, Formula],
    code: str,
    chart_row: int,
) -> None:
    """The bill is a straight line from no hits to a hit on everything cacheable."""
    bill, baseline, per_usd = cells
    sheet, top = column.sheet, chart_row + 19
    gained = total(w.candidate.hit_rate * w.usd_per_hit_rate for w in workloads)
    possible = total(w.candidate.cacheable_share * w.usd_per_hit_rate for w in workloads)
    sheet.headings(top, ["Cache hit rate", f"Bill ({code})", f"Baseline ({code})"])
    points = []
    for step in range(_CURVE_STEPS + 1):
        progress, row = Decimal(step) / _CURVE_STEPS, top + 1 + step
        hit_rate = sheet.put(row, 0, cacheable * progress, "share")
        cost = sheet.put(row, 1, bill + (possible * progress - gained) * per_usd, "money")
        sheet.put(row, 2, baseline, "money")
        points.append((hit_rate, cost))
    (_, no_hits), (highest, all_hits) = points[0], points[-1]
    crossing = highest * (no_hits - baseline) / (no_hits - all_hits)
    reached = when(tidied(all_hits - baseline) > 0, "never", crossing)
    column.add("Break-even hit rate", when(tidied(no_hits - baseline) > 0, reached, 0), "share")
    chart = sheet.book.add_chart({"type": "scatter", "subtype": "straight"})
    for name, index, colour in (("Bill", 1, BLUE), ("Baseline", 2, GREY)):
        rates, costs = (sheet.column_range(c, top + 1, len(points)) for c in (0, index))
        chart.add_series(
            {"name": name, "categories": rates, "values": costs, "line": {"color": colour}}
        )
    hit_rate_now, bill_now = (sheet.column_range(1, FIRST_ROW + offset, 1) for offset in (2, 4))
    dot = {"type": "circle", "size": 9, "fill": {"color": BLUE}, "border": {"color": BLUE}}
    chart.add_series(
        {
            "name": "Now",
            "categories": hit_rate_now,
            "values": bill_now,
            "marker": dot,
            "line": {"none": True},
        }
    )
    chart.set_x_axis({"name": "Cache hit rate", "num_format": "0%", "min": 0, "max": 1})
    sheet.place_chart(chart, chart_row, "Both bills against the hit rate", f"{code} a month")
