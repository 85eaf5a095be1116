"""A replay's charts: hit rate by lifetime and by capacity, the bills, and the fix."""

from collections.abc import Iterator, Mapping
from typing import Any

import altair as alt
import numpy as np

from cachemeter.common.formatting import count, duration, money, percent
from cachemeter.pricing.rates import TokenClass
from cachemeter.replays.billing.bills import Bill
from cachemeter.replays.points import GIB
from cachemeter.replays.result import Replay
from cachemeter.replays.traffic import MICROSECONDS
from cachemeter.reports.drawing import (
    LEGEND,
    Drawing,
    Rows,
    as_listed,
    layout,
    rows_named,
    tooltips,
)
from cachemeter.reports.replay_tables import capacity_text
from cachemeter.reports.theme import GREEN, GREY, TOKEN_COLOURS

AS_LOGGED, FIXED = "As logged", "With the fix"

_SAMPLES = 90
_TICKS = {1: "1 s", 10: "10 s", 60: "1 min", 300: "5 min", 3600: "1 h", 86_400: "1 day"} | {
    604_800: "1 week"
}


def lifetime_chart(replay: Replay, fixed: Replay | None = None) -> Drawing:
    sides = {AS_LOGGED: replay, FIXED: fixed} if fixed else {AS_LOGGED: replay}
    reach = replay.lifetime_curve.saturation_microseconds if replay.lifetime_curve else 0
    longest = max(reach / MICROSECONDS, 3600)
    # Rounded, so that the hover reads whole seconds, minutes or hours.
    spread = [_round_duration(ttl) for ttl in np.geomspace(1, longest, _SAMPLES).tolist()]
    lifetimes = sorted({*spread, *(tick for tick in _TICKS if tick <= longest), longest})
    rows = [
        {
            "x": point.ttl_seconds,
            "at": duration(point.ttl_seconds),
            **_reading(point.hit_rate, name),
        }
        for name, side in sides.items()
        for point in side.at_lifetimes(lifetimes)
    ]
    description = "Hit rate against the cache's lifetime"
    return Drawing(_lifetime_layout(bool(fixed)), _curve(rows, fixed or replay), description)


def capacity_chart(replay: Replay) -> Drawing:
    largest = max(replay.capacity_curve.saturation_tokens if replay.capacity_curve else 0, 4096)
    smallest = max(replay.block_size, min(largest / 100, max(1000, largest / 10_000)))
    sizes = {int(float(f"{size:.2g}")) for size in np.geomspace(smallest, 1.1 * largest, _SAMPLES)}
    bytes_per_token = float(replay.options.bytes_per_token or 0)
    unit = bytes_per_token / GIB or 1
    rows = [
        {"x": p.capacity_tokens * unit, "at": capacity_text(p), **_reading(p.hit_rate, AS_LOGGED)}
        for p in replay.at_capacities(sorted(sizes))
    ]
    description = "Hit rate against the capacity of an LRU cache"
    return Drawing(_capacity_layout(bool(bytes_per_token)), _curve(rows, replay), description)


def bill_chart(bill: Bill) -> Drawing:
    rows = list(_bill_parts(bill))
    totals = [
        {"option": option.label, "cost": option.cost, "shown": money(option.cost)}
        for option in bill.options
        if option.cost is not None
    ]
    datasets: dict[str, Rows] = {"parts": rows, "totals": totals}
    return Drawing(_bill_layout(), datasets, "Each option's bill, split by token class")


def _bill_parts(bill: Bill) -> Iterator[Mapping[str, object]]:
    for option in (option for option in bill.options if option.cost is not None):
        write = TokenClass.CACHE_WRITE_LONG if option.is_long_lifetime else TokenClass.CACHE_WRITE
        parts = {
            TokenClass.OUTPUT: (bill.output_cost, bill.output_tokens),
            TokenClass.UNCACHED: (option.uncached_cost, option.uncached_tokens),
            TokenClass.CACHE_READ: (option.cache_read_cost, option.cache_read_tokens),
            write: (option.cache_write_cost, option.cache_write_tokens),
        }
        for order, (name, (cost, tokens)) in enumerate(parts.items()):
            if cost:
                yield {
                    "option": option.label,
                    "part": str(name),
                    "order": order,
                    "cost": cost,
                    "shown": money(cost),
                    "tokens": count(tokens),
                }


def _round_duration(seconds: float) -> float:
    unit = next((size for size in (3600, 60) if seconds >= 4 * size), 1)
    return round(seconds / unit) * unit


def _reading(hit_rate: float | None, side: str) -> dict[str, object]:
    return {"hit_rate": hit_rate, "shown": percent(hit_rate), "side": side}


def _curve(rows: Rows, top: Replay) -> dict[str, Rows]:
    ceiling = [{"hit_rate": top.ceiling, "label": f"Unlimited: {percent(top.ceiling)}"}]
    return {"curve": rows, "ceiling": ceiling}


@layout
def _lifetime_layout(has_fix: bool) -> alt.LayerChart:
    labels = ", ".join(f"'{seconds}': '{label}'" for seconds, label in _TICKS.items())
    axis = alt.Axis(
        title="Lifetime of an unused entry",
        values=list(_TICKS),
        labelExpr=f"{{{labels}}}[datum.value]",
        grid=False,
    )
    sides = alt.Color("side:N", legend=LEGEND).scale(domain=[AS_LOGGED, FIXED], range=[GREY, GREEN])
    return _curve_layout(axis, "Lifetime", sides if has_fix else alt.value(GREEN))


@layout
def _capacity_layout(in_gib: bool) -> alt.LayerChart:
    unit, numbers = ("GiB", ",.6~r") if in_gib else ("tokens", "~s")
    axis = alt.Axis(title=f"LRU capacity ({unit})", format=numbers, tickCount=4, grid=False)
    return _curve_layout(axis, "Tokens", alt.value(GREEN))


def _curve_layout(axis: alt.Axis, x_name: str, colour: Any) -> alt.LayerChart:
    x = alt.X("x:Q", scale=alt.Scale(type="log", nice=False), axis=axis)
    y_axis = alt.Axis(title="Hit rate", format="%", tickCount=5)
    y = alt.Y("hit_rate:Q", axis=y_axis, scale=alt.Scale(domainMin=0))
    hover = alt.selection_point(
        name="hover", nearest=True, on="pointerover", clear="pointerout", empty=False
    )
    curve, ceiling = rows_named("curve").encode(x, y, color=colour), rows_named("ceiling").encode(y)
    layers = alt.layer(
        ceiling.mark_rule(color=GREY, strokeDash=[4, 4]),
        ceiling.mark_text(align="left", dx=4, dy=-8, color=GREY).encode(
            x=alt.value(0), text="label:N"
        ),
        curve.mark_line(strokeWidth=2.5),
        curve.mark_circle(size=70)
        .encode(
            opacity=alt.when(hover).then(alt.value(1)).otherwise(alt.value(0)),
            tooltip=tooltips(at=x_name, shown="Hit rate"),
        )
        .add_params(hover),
    )
    return layers.properties(height=280)  # type: ignore[return-value]


@layout
def _bill_layout() -> alt.LayerChart:
    y = (
        alt.Y("option:N", title=None)
        .scale(domain=as_listed("totals", "option"))
        .axis(labelLimit=200)
    )
    x = alt.X(
        "cost:Q", title="Bill for the log (US dollars)", axis=alt.Axis(format="$,.6~r", tickCount=5)
    )
    colours = alt.Scale(domain=list(map(str, TOKEN_COLOURS)), range=list(TOKEN_COLOURS.values()))
    bars = (
        rows_named("parts")
        .mark_bar()
        .encode(
            x,
            y,
            color=alt.Color("part:N", scale=colours, legend=LEGEND),
            order="order:Q",
            tooltip=tooltips(part="Class", tokens="Tokens", shown="Cost"),
        )
    )
    totals = (
        rows_named("totals").mark_text(align="left", dx=5, color=GREY).encode(x, y, text="shown:N")
    )
    return alt.layer(bars, totals).properties(height=240)  # type: ignore[return-value]
