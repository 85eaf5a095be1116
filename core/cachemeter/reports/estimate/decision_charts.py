"""Charts for a decision: cache options, the tornado, the heat map and the forecast."""

from decimal import Decimal
from math import copysign, log10, sqrt
from typing import Any

import altair as alt

from cachemeter.common.formatting import count, percent
from cachemeter.estimates.forecast import Forecast
from cachemeter.estimates.options import CacheOptions
from cachemeter.estimates.sensitivity import SavingsGrid, Sensitivity
from cachemeter.reports.drawing import (
    LEGEND,
    Drawing,
    Rows,
    as_listed,
    layout,
    rows_named,
    tooltips,
)
from cachemeter.reports.estimate.tables import grid_row_names, hit_rate_name
from cachemeter.reports.theme import BLUE, GREEN, GREY, LOSS_COLOUR, ORANGE, PURPLE

_VOLUME_POINTS = 60
# Pale enough for dark figures on every cell, in a light page or a dark one.
_LOSS_TO_SAVING = ["#E8925A", "#F2F2F2", "#62AEDB"]
_INK = "#1D2733"


def options_chart(options: CacheOptions) -> Drawing:
    currency, now = options.estimate.currency, options.estimate.request.monthly_requests or 1
    marks = [log10(now), *(log10(stretch.start) for stretch in options.stretches[1:])]
    low, high = min(marks) - 1.5, max(marks) + 1.5
    lines = []
    for step in range(_VOLUME_POINTS + 1):
        volume = Decimal(10 ** (low + (high - low) * step / _VOLUME_POINTS))
        costs = [option.bill_at(volume).monthly_usd * 1000 / volume for option in options.options]
        lines += [
            {
                "option": option.name,
                "volume": float(volume),
                # Storage makes quiet traffic so dear that it would flatten the other lines.
                "cost": float(currency.amount(usd)) if usd <= costs[0] * 3 else None,
                "requests": count(volume),
                "shown": currency.show(usd),
            }
            for option, usd in zip(options.options, costs, strict=True)
        ]
    datasets: dict[str, Rows] = {"lines": lines, "now": [{"volume": float(now)}]}
    description = "The cost of 1,000 requests under each cache option, against traffic"
    return Drawing(_options_layout(currency.code), datasets, description)


@layout
def _options_layout(code: str) -> Any:
    powers_of_ten = "abs(log(datum.value) / LN10 - round(log(datum.value) / LN10)) < 0.001"
    short = "replace(format(datum.value, datum.value < 1 ? '~g' : '~s'), 'G', 'B')"
    labels = f"{powers_of_ten} ? {short} : ''"
    x = alt.X(
        "volume:Q",
        title="Requests a month (log scale)",
        scale=alt.Scale(type="log", nice=False),
        axis=alt.Axis(labelExpr=labels, labelOverlap=False, grid=False),
    )
    colours = alt.Scale(domain=as_listed("lines", "option"), range=[GREY, BLUE, ORANGE, PURPLE])
    lines = rows_named("lines").encode(
        x,
        alt.Y("cost:Q", title=f"{code} for 1,000 requests"),
        alt.Color("option:N", scale=colours, legend=LEGEND),
        tooltip=tooltips(option="Option", requests="Requests a month", shown="1,000 requests"),
    )
    now = rows_named("now").encode(x)
    return alt.layer(
        lines.mark_line(strokeWidth=2.5),
        lines.mark_circle(size=200, opacity=0),
        now.mark_rule(color=GREY, strokeDash=[4, 4]),
        now.mark_text(text="Your traffic", color=GREY, align="left", dx=5, dy=-10, y="height"),
    ).properties(height=320)


def tornado_chart(result: Sensitivity) -> Drawing:
    currency, swing = result.scenario.currency, percent(result.swing)
    now = float(currency.amount(result.scenario.monthly_usd))
    bars = [
        {
            "input": driver.name,
            "change": f"{swing} {direction}",
            "now": now,
            "cost": float(currency.amount(usd)),
            "shown": currency.show(usd),
        }
        for driver in result.drivers
        for direction, usd in (("lower", driver.low_usd), ("higher", driver.high_usd))
    ]
    description = "The monthly bill with each input lowered and raised, widest first"
    return Drawing(_tornado_layout(currency.code), {"bars": bars}, description)


@layout
def _tornado_layout(code: str) -> Any:
    title = f"{code} a month"
    bars = rows_named("bars")
    inputs = alt.Scale(domain=as_listed("bars", "input"))
    colours = alt.Scale(domain=as_listed("bars", "change"), range=[BLUE, ORANGE])
    return alt.layer(
        bars.mark_bar().encode(
            alt.X("cost:Q", title=title, scale=alt.Scale(zero=False), axis=alt.Axis(tickCount=6)),
            alt.X2("now:Q"),
            alt.Y("input:N", scale=inputs, title=None, axis=alt.Axis(labelLimit=200)),
            alt.Color("change:N", scale=colours, legend=LEGEND),
            tooltip=tooltips(input="Input", change="Change", shown="Bill"),
        ),
        bars.mark_rule(color=GREY).encode(alt.X("mean(now):Q", title=title)),
    ).properties(height=340)


def heat_map(grid: SavingsGrid) -> Drawing:
    currency, step = grid.scenario.currency, grid.hit_rates[1]
    largest = max(abs(usd) for row in grid.rows for usd in row.savings_usd) or 1
    named = list(zip(grid_row_names(grid), grid.rows, strict=True))[::-1]
    cells = [
        {
            "row": name,
            # The square root keeps the sign of a small saving visible beside a large one.
            "shade": copysign(sqrt(abs(usd) / largest), usd),
            "short": _short(currency.amount(usd)),
            "at": hit_rate_name(hit_rate),
            "shown": currency.show(usd),
        }
        for name, row in named
        for hit_rate, usd in zip(grid.hit_rates, row.savings_usd, strict=True)
    ]
    points = [(name, row.break_even_hit_rate) for name, row in named]
    even = [
        {
            "row": name,
            "across": (float(point / step) + 0.5) / len(grid.hit_rates),
            "order": order,
            "at": percent(point, 2),
        }
        for order, (name, point) in enumerate(points)
        if point
    ]
    axis_name = "Requests a month" if grid.by == "volume" else "Change in price"
    description = f"Monthly savings by hit rate and {grid.by}, with the break-even line"
    return Drawing(
        _map_layout(currency.code, axis_name), {"cells": cells, "even": even}, description
    )


def _short(amount: Decimal) -> str:
    value = float(f"{amount:.3g}")
    size, unit = next(
        ((s, u) for s, u in ((1e9, "B"), (1e6, "M"), (1e3, "k")) if abs(value) >= s), (1, "")
    )
    return f"{value / size:.3g}{unit}"


@layout
def _map_layout(code: str, axis_name: str) -> Any:
    axis = alt.Axis(labelAngle=0, labelOverlap=True)
    x = alt.X("at:N", title="Cache hit rate", axis=axis).scale(domain=as_listed("cells", "at"))
    y = alt.Y("row:N", title=axis_name).scale(type="band", domain=as_listed("cells", "row"))
    shades = alt.Scale(domain=[-1, 0, 1], range=_LOSS_TO_SAVING, interpolate="rgb")
    cells = rows_named("cells").encode(
        x, y, tooltip=tooltips(row=axis_name, at="Hit rate", shown=f"Saving a month ({code})")
    )
    # The line runs between the columns, so it has a scale of its own: 0 to 1 across the map.
    across = alt.X("across:Q", axis=None, scale=alt.Scale(domain=[0, 1]))
    even = rows_named("even").encode(across, y, order="order:Q", tooltip=tooltips(at="Break-even"))
    dots = alt.OverlayMarkDef(color=LOSS_COLOUR, shape="diamond", size=70, yOffset=11)
    return (
        alt.layer(
            alt.layer(
                cells.mark_rect().encode(alt.Color("shade:Q", scale=shades, legend=None)),
                cells.mark_text(color=_INK, opacity=alt.expr("width < 420 ? 0 : 1")).encode(
                    text="short:N"
                ),
            ),
            even.mark_line(color=LOSS_COLOUR, strokeOpacity=0.55, yOffset=11, point=dots),
        )
        .resolve_scale(x="independent")
        .properties(height=340)
    )


def forecast_chart(forecast: Forecast) -> Drawing:
    currency, budget = forecast.scenario.currency, forecast.request.monthly_budget
    months = [
        {
            "month": month.name,
            "state": "Over budget" if month.over_budget else "Bill",
            "cost": float(currency.amount(month.cost_usd)),
            "baseline": float(currency.amount(month.baseline_usd)),
            "bill_shown": currency.show(month.cost_usd),
            "baseline_shown": currency.show(month.baseline_usd),
            "net_shown": currency.show(month.net_saving_usd),
        }
        for month in forecast.months
    ]
    payback = forecast.payback_month
    datasets: dict[str, Rows] = {
        "months": months,
        "budget": [] if budget is None else [{"cost": float(budget)}],
        "payback": [months[payback - 1]] if payback else [],
    }
    description = "The bill month by month, beside the baseline and the budget"
    return Drawing(_forecast_layout(currency.code, budget is not None), datasets, description)


@layout
def _forecast_layout(code: str, has_budget: bool) -> Any:
    title = f"{code} a month"
    x = alt.X(
        "month:N",
        scale=alt.Scale(domain=as_listed("months", "month")),
        title=None,
        axis=alt.Axis(labelAngle=0, labelOverlap=True, labelSeparation=8),
    )
    y, baseline = alt.Y("cost:Q", title=title), alt.Y("baseline:Q", title=title)
    states = {"Bill": BLUE, "Baseline": GREY}
    if has_budget:
        states |= {"Over budget": ORANGE, "Budget": LOSS_COLOUR}
    colours = alt.Scale(domain=list(states), range=list(states.values()))
    readings = tooltips(
        month="Month", bill_shown="Bill", baseline_shown="Baseline", net_shown="Net saving so far"
    )
    months, budget = (
        rows_named("months").encode(x, tooltip=readings),
        rows_named("budget").encode(y),
    )
    return alt.layer(
        months.mark_bar().encode(y, alt.Color("state:N", scale=colours, legend=LEGEND)),
        months.mark_line(point=True).encode(baseline, color=alt.datum("Baseline")),
        budget.mark_rule(strokeDash=[6, 4], strokeWidth=2).encode(color=alt.datum("Budget")),
        rows_named("payback")
        .mark_text(text="Paid back", color=GREEN, dy=-14, fontWeight="bold")
        .encode(x, baseline),
    ).properties(height=320)
