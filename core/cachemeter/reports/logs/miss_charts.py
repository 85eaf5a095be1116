"""A route's hit rate, a conversation's turns and a repriced bill."""

from functools import partial
from typing import Any
from zoneinfo import ZoneInfo

import altair as alt

from cachemeter.common.formatting import UNKNOWN, count, duration, money, percent
from cachemeter.logs.misses.causes import Cause
from cachemeter.logs.misses.results import Finding
from cachemeter.logs.queries.series import Series
from cachemeter.logs.repricing.result import Repricing
from cachemeter.pricing.rates import TokenClass
from cachemeter.reports import theme
from cachemeter.reports.drawing import (
    LEGEND,
    Drawing,
    as_listed,
    layout,
    rows_named,
    tooltips,
)
from cachemeter.reports.logs.miss_tables import wall_clock
from cachemeter.reports.logs.tables import bucket_label
from cachemeter.reports.logs.time_chart import milliseconds, time_axis

# In the order that they lie in a prompt.
_CLASSES = {
    TokenClass.CACHE_READ: "cache_read_tokens",
    TokenClass.CACHE_WRITE_LONG: "cache_write_long_tokens",
    TokenClass.CACHE_WRITE: "cache_write_tokens",
    TokenClass.UNCACHED: "uncached_tokens",
}
_SHORTEST_PAUSE_SHOWN = 180
_LABELS_ACROSS = 9
_MOST_MODELS = 12
_SIDES = {"As served": theme.GREY, "Repriced": theme.BLUE}


def trend_chart(series: Series, finding: Finding) -> Drawing:
    half_interval = series.interval.width.total_seconds() * 500 if series.interval else 0
    points: list[dict[str, Any]] = [
        {
            # A rate belongs to the middle of its interval.
            "time": milliseconds(point.bucket) + half_interval,
            "rate": point.value,
            "when": bucket_label(point.bucket, series),
            "shown": percent(point.value),
        }
        for point in series.points
        if point.bucket
    ]
    drop = []
    if finding.since and points:
        start = milliseconds(finding.since)
        last = max(start, *(point["time"] for point in points))
        drop = [
            {
                "start": start,
                "end": min(last, milliseconds(finding.until)) if finding.until else last,
            }
        ]
    before = finding.figures["hit_rate_before"]
    level = [{"rate": before, "label": f"Earlier rate: {percent(before, 0)}"}]
    datasets: dict[str, Any] = {"points": points, "drop": drop, "level": level}
    return Drawing(_trend_layout(series.window.zone.key), datasets, f"Hit rate. {finding.title}")


@layout
def _trend_layout(zone: str) -> alt.LayerChart:
    x = partial(time_axis, title=f"Time ({zone})")
    y = alt.Y("rate:Q", title="Cache hit rate").scale(domain=[0, 1]).axis(format="%", tickCount=5)
    drop, level = rows_named("drop").encode(x=x("start")), rows_named("level").encode(y=y)
    line = rows_named("points").mark_line(
        color=theme.GREEN,
        invalid="break-paths-show-domains",
        point={"size": 22, "color": theme.GREEN},
    )
    layers = [
        drop.mark_rect(color=theme.LOSS_COLOUR, opacity=0.12).encode(x2="end:T"),
        drop.mark_rule(color=theme.LOSS_COLOUR, strokeWidth=2),
        level.mark_rule(color=theme.GREY, strokeDash=[4, 4]),
        level.mark_text(
            color=theme.GREY, align="right", x="width", dx=-4, dy=10, fontSize=12
        ).encode(text="label:N"),
        line.encode(x=x("time"), y=y, tooltip=tooltips(when="Time", shown="Hit rate")),
    ]
    return alt.LayerChart(layer=layers, height=240)


def timeline_chart(turns: list[dict[str, Any]], zone: ZoneInfo) -> Drawing:
    """The turns of one thread."""
    bars, misses = [], []
    for turn in turns:
        facts = _turn_facts(turn, zone)
        bottom = 0
        for token_class, column in _CLASSES.items():
            if tokens := turn[column]:
                edges = {"left": turn["turn"] - 0.42, "right": turn["turn"] + 0.42}
                edges |= {"bottom": bottom, "top": bottom + tokens}
                bars.append(facts | edges | {"class": token_class.value, "tokens": count(tokens)})
                bottom += tokens
        if turn["cause"]:
            misses.append(facts | {"top": bottom})
    datasets: dict[str, Any] = {"bars": bars, "misses": misses, "pauses": _pauses(turns)}
    description = f"Tokens read and written at each of {len(turns)} turns, {len(misses)} missed."
    return Drawing(_timeline_layout(), datasets, description)


def _turn_facts(turn: dict[str, Any], zone: ZoneInfo) -> dict[str, Any]:
    miss = "None"
    if turn["cause"]:
        size = f"{count(turn['missed_tokens'])} tokens, cost {money(turn['miss_cost_usd'])}"
        miss = f"{Cause(turn['cause']).tagged}: {size}"
    pause = turn["pause_seconds"]
    return {
        "turn": turn["turn"],
        "when": wall_clock(turn["timestamp"], zone) or UNKNOWN,
        "pause": "–" if pause is None else duration(pause),
        "miss": miss,
    }


def _pauses(turns: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Each long pause, labelled, the longest first, wherever a label has room."""
    long = [turn for turn in turns if (turn["pause_seconds"] or 0) >= _SHORTEST_PAUSE_SHOWN]
    labelled: list[int] = []
    pauses = []
    for turn in sorted(long, key=lambda turn: -turn["pause_seconds"]):
        fits = all(abs(turn["turn"] - other) >= len(turns) / _LABELS_ACROSS for other in labelled)
        labelled += [turn["turn"]] * fits
        label = duration(round(turn["pause_seconds"] / 60) * 60).replace("minutes", "min")
        pauses.append({"at": turn["turn"] - 0.5, "label": f"{label} pause" if fits else ""})
    return pauses


@layout
def _timeline_layout() -> alt.LayerChart:
    def x(field: str) -> alt.X:
        scale = alt.Scale(nice=False, zero=False)
        axis = alt.Axis(tickMinStep=1, format="d", grid=False)
        return alt.X(f"{field}:Q", title="Turn", scale=scale, axis=axis)

    def y(field: str) -> alt.Y:
        return alt.Y(f"{field}:Q", title="Input tokens", axis=alt.Axis(format="~s", tickCount=5))

    colours = alt.Scale(
        domain=[token_class.value for token_class in _CLASSES],
        range=[theme.TOKEN_COLOURS[token_class] for token_class in _CLASSES],
    )
    facts = tooltips(turn="Turn", when="Time", pause="Pause before", miss="Miss")
    pauses = rows_named("pauses").encode(x=x("at"))
    layers = [
        rows_named("bars")
        .mark_rect()
        .encode(
            x=x("left"),
            x2="right:Q",
            y=y("bottom"),
            y2="top:Q",
            color=alt.Color(
                "class:N",
                scale=colours,
                legend=alt.Legend(
                    title=None, orient="bottom", columns=alt.ExprRef("width < 480 ? 2 : 4")
                ),
            ),
            tooltip=[*facts, *tooltips(**{"class": "Class", "tokens": "Tokens"})],
        ),
        pauses.mark_rule(color=theme.GREY, strokeDash=[3, 3]),
        pauses.mark_text(color=theme.GREY, y=-22, fontSize=12).encode(text="label:N"),
        rows_named("misses")
        .mark_point(shape="triangle-down", filled=True, size=110, opacity=1, yOffset=-9)
        .encode(x=x("turn"), y=y("top"), color=alt.value(theme.PURPLE), tooltip=facts),
    ]
    return alt.LayerChart(layer=layers, height=360)


def reprice_chart(repricing: Repricing) -> Drawing:
    bars = [
        {"model": line.model or "Unnamed model", "side": side, "usd": usd, "shown": money(usd)}
        for line in repricing.lines[:_MOST_MODELS]
        for side, usd in zip(_SIDES, (line.before_usd, line.after_usd), strict=True)
    ]
    return Drawing(_reprice_layout(), {"bars": bars}, repricing.headline())


@layout
def _reprice_layout() -> alt.Chart:
    colours = alt.Scale(domain=list(_SIDES), range=list(_SIDES.values()))
    axis = alt.Axis(title=None, labelLimit=260, maxExtent=280, labelOverlap=False)
    chart: alt.Chart = (
        rows_named("bars")
        .mark_bar()
        .encode(
            x=alt.X("usd:Q", title="Cost (USD)", axis=alt.Axis(tickCount=6)),
            y=alt.Y("model:N", axis=axis).scale(domain=as_listed("bars", "model")),
            yOffset=alt.YOffset("side:N", sort=list(_SIDES)),
            color=alt.Color("side:N", scale=colours, legend=LEGEND),
            tooltip=tooltips(model="Model in the log", side="Bill", shown="Cost"),
        )
        .properties(height=alt.Step(16))
    )
    return chart
