"""Charts of bills: against the hit rate, and split by what is paid for."""

from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import Any

import altair as alt

from cachemeter.common.formatting import percent
from cachemeter.estimates.bill import Bill
from cachemeter.estimates.break_even import break_even, saving
from cachemeter.estimates.currency import Currency
from cachemeter.estimates.estimate import Estimate
from cachemeter.estimates.ranking import Ranking
from cachemeter.estimates.scenarios import Scenario, SideBySide
from cachemeter.reports.drawing import (
    LEGEND,
    Drawing,
    Rows,
    as_listed,
    layout,
    rows_named,
    tooltips,
)
from cachemeter.reports.estimate.tables import FEES, STORAGE, charges
from cachemeter.reports.theme import BLUE, GREY, LOSS_COLOUR, PURPLE, SKY, TOKEN_COLOURS

_CHARGE_COLOURS = {
    **{str(name): colour for name, colour in TOKEN_COLOURS.items()},
    FEES: SKY,
    STORAGE: PURPLE,
}


def hit_rate_chart(scenario: Scenario) -> Drawing | None:
    """None where the hit rate changes nothing, or other hit rates cannot be priced."""
    curve, currency, baseline = scenario.curve, scenario.currency, scenario.baseline_usd
    if not curve or not scenario.cacheable_share:
        return None
    first, top = scenario.workloads[0], curve[-1][0]
    names = (first.candidate.label, first.baseline.label)
    ours, theirs = names if len(scenario.workloads) == 1 else ("With caching", "Baseline")

    def point(hit_rate: Decimal, usd: Decimal, **more: object) -> dict[str, object]:
        return {"hit_rate": float(hit_rate), "cost": float(currency.amount(usd)), **more}

    def marker(name: str, hit_rate: Decimal, usd: Decimal) -> dict[str, object]:
        is_low = usd < max(baseline, curve[0][1]) / 6
        return point(hit_rate, usd, label=name, across=float(hit_rate / top), low=is_low)

    baseline_shown = currency.show(baseline)
    readings = [
        point(
            hit_rate,
            usd,
            at=percent(hit_rate),
            bill=currency.show(usd),
            baseline=baseline_shown,
            saving=currency.show(saving(baseline, usd)),
        )
        for hit_rate, usd in _along(curve)
    ]
    lines = [point(hit_rate, usd, side=ours) for hit_rate, usd in curve]
    lines += [point(end, baseline, side=theirs) for end in (Decimal(0), top)]
    even = scenario.break_even_hit_rate
    datasets: dict[str, Rows] = {
        "lines": lines,
        "readings": readings,
        "losing": [{"start": float(a), "end": float(b)} for a, b in _losing(curve, baseline)],
        "even": [marker(f"Break-even {percent(even)}", even, baseline)] if even else [],
        "now": [
            marker(f"You: {percent(scenario.hit_rate)}", scenario.hit_rate, scenario.monthly_usd)
        ],
    }
    return Drawing(
        _hit_rate_layout(currency.code), datasets, "Both monthly bills against the hit rate"
    )


def bills_chart(estimate: Estimate) -> Drawing:
    bars = [(bill.label, [bill]) for bill in (estimate.baseline, estimate.candidate)]
    return _split(bars, estimate.currency, "Each monthly bill, split by token class")


def ranking_chart(ranking: Ranking) -> Drawing:
    bars = [(entry.model, [entry.result.candidate]) for entry in ranking.ranked]
    bars.append(("Baseline", [ranking.estimate.baseline]))
    return _split(bars, ranking.estimate.currency, "Each model's monthly bill, cheapest first")


def scenarios_chart(side_by_side: SideBySide) -> Drawing:
    scenarios = side_by_side.scenarios
    bars = [(s.name, [workload.candidate for workload in s.workloads]) for s in scenarios]
    return _split(bars, scenarios[0].currency, "Each scenario's monthly bill")


def _along(curve: list[tuple[Decimal, Decimal]]) -> Iterator[tuple[Decimal, Decimal]]:
    """The curve at every whole percentage, or in fifty steps if it is short."""
    top = curve[-1][0]
    step = Decimal("0.01") if top >= Decimal("0.2") else top / 50
    for hit_rate in sorted({top, *(min(top, n * step) for n in range(int(top / step) + 1))}):
        low, high = (
            max(c for c in curve if c[0] <= hit_rate),
            min(c for c in curve if c[0] >= hit_rate),
        )
        progress = (hit_rate - low[0]) / (high[0] - low[0]) if high[0] > low[0] else 0
        yield hit_rate, low[1] + (high[1] - low[1]) * progress


def _losing(
    curve: list[tuple[Decimal, Decimal]], baseline: Decimal
) -> list[tuple[Decimal, Decimal]]:
    top = curve[-1][0]
    first, last = break_even(curve, baseline), break_even(curve[::-1], baseline)
    spans = (
        [(Decimal(0), top)] if first is None or last is None else [(Decimal(0), first), (last, top)]
    )
    return [(start, end) for start, end in spans if end > start]


@layout
def _hit_rate_layout(code: str) -> Any:
    x = alt.X(
        "hit_rate:Q",
        title="Cache hit rate",
        axis=alt.Axis(format="%", tickCount=6),
        scale=alt.Scale(nice=False),
    )
    y = alt.Y("cost:Q", title=f"{code} a month")
    hover = alt.selection_point(
        name="hover",
        nearest=True,
        on="pointerover",
        clear="pointerout",
        fields=["hit_rate"],
        empty=False,
    )
    losing = rows_named("losing").encode(x=alt.X("start:Q", title="Cache hit rate"))
    align = alt.expr("datum.across > 0.8 ? 'right' : datum.across < 0.12 ? 'left' : 'center'")
    even, now = rows_named("even").encode(x, y), rows_named("now").encode(x, y)
    sides = alt.Scale(domain=as_listed("lines", "side"), range=[BLUE, GREY])
    side = alt.Color("side:N", scale=sides, legend=LEGEND)
    readings = tooltips(at="Hit rate", bill="Bill", baseline="Baseline", saving="Saving")
    return alt.layer(
        losing.mark_rect(color=LOSS_COLOUR, opacity=0.12).encode(x2="end:Q"),
        losing.mark_text(
            text="Costs more", color=LOSS_COLOUR, align="left", dx=6, dy=-10, y="height"
        ),
        rows_named("lines").mark_line(strokeWidth=2.5).encode(x, y, side),
        even.mark_point(color=LOSS_COLOUR, filled=True, size=110, shape="diamond", opacity=1),
        even.mark_text(
            color=LOSS_COLOUR,
            align=alt.expr("datum.across > 0.7 ? 'right' : 'left'"),
            dy=-14,
            fontSize=13,
        ).encode(text="label:N"),
        now.mark_point(color=BLUE, filled=True, size=130, opacity=1),
        now.mark_text(
            color=BLUE,
            align=align,
            dy=alt.expr("datum.low ? -16 : 20"),
            fontSize=13,
            fontWeight="bold",
        ).encode(text="label:N"),
        rows_named("readings")
        .mark_rule(color=GREY)
        .encode(
            x, opacity=alt.when(hover).then(alt.value(1)).otherwise(alt.value(0)), tooltip=readings
        )
        .add_params(hover),
    ).properties(height=320)


def _split(bars: Iterable[tuple[str, list[Bill]]], currency: Currency, description: str) -> Drawing:
    pieces, totals, order = [], [], list(_CHARGE_COLOURS)
    for name, bills in bars:
        amounts: dict[str, Decimal] = {}
        for item, _, _, usd in (line for bill in bills for line in charges(bill)):
            amounts[item] = amounts.get(item, Decimal(0)) + usd
        total = sum(amounts.values(), Decimal(0))
        totals.append(
            {"bar": name, "cost": float(currency.amount(total)), "shown": currency.show(total)}
        )
        pieces += [
            {
                "bar": name,
                "item": item,
                "order": order.index(item),
                "cost": float(currency.amount(usd)),
                "shown": currency.show(usd),
            }
            for item, usd in amounts.items()
        ]
    items = tuple(item for item in order if any(piece["item"] == item for piece in pieces))
    datasets = {"pieces": pieces, "totals": totals}
    return Drawing(_split_layout(currency.code, items, len(totals)), datasets, description)


@layout
def _split_layout(code: str, items: tuple[str, ...], bars: int) -> Any:
    x = alt.X("cost:Q", title=f"{code} a month", axis=alt.Axis(tickCount=5))
    names = alt.Scale(domain=as_listed("totals", "bar"), paddingInner=0.25)
    y = alt.Y("bar:N", title=None, axis=alt.Axis(labelLimit=200), scale=names)
    colours = alt.Scale(domain=items, range=[_CHARGE_COLOURS[item] for item in items])
    return alt.layer(
        rows_named("totals")
        .mark_text(align="left", dx=6, color=GREY, fontSize=13, fontWeight="bold")
        .encode(x, y, text="shown:N"),
        rows_named("pieces")
        .mark_bar()
        .encode(
            x,
            y,
            alt.Color("item:N", scale=colours, legend=LEGEND),
            order="order:Q",
            tooltip=tooltips(bar="Bill", item="Item", shown="A month"),
        ),
    ).properties(height=110 + 36 * bars)
