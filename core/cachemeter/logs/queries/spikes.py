"""A spike in spend, found and explained against like periods."""

from dataclasses import dataclass
from functools import cached_property
from math import sqrt
from statistics import median, quantiles
from typing import Any

from cachemeter.common.formatting import counted, money
from cachemeter.logs.queries.baselines import (
    ENOUGH_PERIODS,
    Like,
    OtherDays,
    middle,
    nearest,
    ordinary,
)
from cachemeter.logs.queries.clock import DAY
from cachemeter.logs.queries.dimensions import TAG_PREFIX
from cachemeter.logs.queries.drill import span_of
from cachemeter.logs.queries.filters import FilterOptions, Filters
from cachemeter.logs.queries.movers import OWNERS, Mover, describe_movers, find_movers
from cachemeter.logs.queries.overview import main_cause
from cachemeter.logs.queries.rhythm import days_off
from cachemeter.logs.queries.selection import Selection
from cachemeter.logs.queries.series import timeseries
from cachemeter.logs.queries.spend_change import SpendChange, split_change
from cachemeter.logs.queries.window import Window

_FEWEST_BARS = 5
_MOST_TAGS = 4
_TIMES_USUAL = 2
_LEAST_RISE_IN_BUSY_BARS = 0.75
# Thin traffic doubles by chance, so a rise must also dwarf the other bars' ups and downs.
_TIMES_THE_SCATTER = 9
_MOST_OF_THE_RISE = 0.8


@dataclass(frozen=True)
class Spike:
    window: Window
    filters: FilterOptions
    """Selects its rows, when added to the filters that it was found under."""
    baselines: list[Window]
    against: str
    """The baselines in words."""
    change: SpendChange
    """From the mean of the baselines."""
    movers: list[Mover]

    @property
    def usual(self) -> float:
        return self.change.before

    @property
    def title(self) -> str:
        cost, usual = (
            money(each, self.change.currency) for each in (self.change.after, self.usual)
        )
        return f"Spend spiked to {cost}, from a usual {usual}: {self.window.describe()}."

    @property
    def detail(self) -> str:
        cause = f"Against {self.against}, the main cause is {main_cause(self.change)}."
        return f"{describe_movers(self.movers)} {cause}".strip()

    def to_dict(self) -> dict[str, Any]:
        currency = self.change.currency
        return {
            "window": self.window.echo()["window"],
            "cost": {currency: self.change.after},
            "usual_cost": {currency: self.usual},
            "baselines": [window.echo()["window"] for window in self.baselines],
            "spend_change": {currency: self.change.to_dict()},
            "movers": [mover.to_dict() for mover in self.movers],
        }


def highest_spike(selection: Selection, currency: str) -> Spike | None:
    bars = _Bars(selection, currency)
    run = bars.highest_run()
    if run is None:
        return None
    window = bars.window(run)
    baselines, against = bars.baselines(run)
    if not baselines:
        return None
    changes = split_change(
        selection.during_any(baselines), selection.during(window), len(baselines)
    )
    change = next(change for change in changes if change.currency == currency)
    if change.change <= 0:
        return None
    # A spike has few enough rows to look at conversations and tags too.
    tags = [TAG_PREFIX + tag for tag in selection.profile.tags if tag.isprintable()][:_MOST_TAGS]
    movers = find_movers(selection, baselines, window, currency, ("conversation", *OWNERS, *tags))
    return Spike(window, bars.filters(run), baselines, against, change, movers)


class _Bars:
    """The overview's chart of spend. A run is a range of its bars."""

    def __init__(self, selection: Selection, currency: str) -> None:
        self.selection, self.currency = selection, currency
        self.series = timeseries(selection, "cost", fill=True, currency=currency)
        self.costs = [point.value or 0 for point in self.series.points]
        self.busy = [cost for cost in self.costs if cost > 0]

    def highest_run(self) -> range | None:
        if len(self.busy) < _FEWEST_BARS:
            return None
        everything = range(len(self.costs))
        bars = (range(index, index + 1) for index in everything)
        rises = {bar: self._rise(bar) for bar in bars if self._cost(bar) > 0}
        least = _TIMES_THE_SCATTER * median(map(abs, rises.values()))
        peaks = filter(self._stands_out, sorted(rises, key=rises.__getitem__, reverse=True))
        runs = map(self._widened, peaks)
        run = next((run for run in runs if self._rise(run) >= least * sqrt(len(run))), None)
        # The window may itself be the spike, as it is after a closer look.
        if self._like_days(everything) and self._stands_out(everything):
            is_narrower = run and self._rise(run) >= _MOST_OF_THE_RISE * self._rise(everything)
            return run if is_narrower else everything
        return run

    def filters(self, run: range) -> FilterOptions:
        points = self.series.points
        return span_of(self.selection, self.series, points[run[0]], points[run[-1]])

    def window(self, run: range) -> Window:
        filters = Filters.check(self.filters(run) | {"zone": self.selection.filters.zone})
        return Window.of(filters, self.selection.profile.extent)

    def baselines(self, run: range) -> tuple[list[Window], str]:
        """In order of time, and in words."""
        likes = nearest(self._likes(run))
        offsets = sorted(like.offset for like in ordinary(likes)) if likes else []
        which = "earlier" if all(offset < 0 for offset in offsets) else "other"
        if not self._like_days(run):
            windows = [self.window(range(run.start + by, run.stop + by)) for by in offsets]
            return windows, f"{counted(len(windows), f'{which} period')} of the same length"
        window = self.window(run)
        kinds = days_off(*window.walls)
        day = "weekend day" if kinds[0] else "weekday"
        if all(offset % 7 == 0 for offset in offsets):
            words = f"the same time in {counted(len(offsets), f'{which} week')}"
        elif len(kinds) > 1:
            words = f"the same hours of {counted(len(offsets), f'{which} run')} of like days"
        else:
            hours = "the same hours on " if window.length < DAY * 0.95 else ""
            words = hours + counted(len(offsets), f"{which} {day}")
        return [window.shifted(days) for days in offsets], words

    @cached_property
    def _busy_bar(self) -> float:
        return quantiles(self.busy, method="inclusive")[-1]

    @cached_property
    def _other_days(self) -> OtherDays | None:
        return OtherDays.of(self.selection, self.series, self.currency)

    def _cost(self, run: range) -> float:
        return sum(self.costs[run.start : run.stop])

    def _like_days(self, run: range) -> list[Like]:
        return self._other_days.like(run) if self._other_days else []

    def _likes(self, run: range) -> list[Like]:
        """With no like days to go by, the chart's other runs that have traffic throughout."""
        size = len(run)
        return self._like_days(run) or [
            Like(start - run.start, sum(costs))
            for start in range(run.start % size, len(self.costs) - size + 1, size)
            if start != run.start and all(costs := self.costs[start : start + size])
        ]

    def _rise(self, run: range) -> float:
        likes = nearest(self._likes(run))
        return self._cost(run) - middle(likes) if likes else 0

    def _stands_out(self, run: range) -> bool:
        half, likes = self._cost(run) / _TIMES_USUAL, self._like_days(run)
        if self._rise(run) < self._busy_bar * _LEAST_RISE_IN_BUSY_BARS:
            return False
        near, later = nearest(likes), [like for like in likes if like.offset > 0]
        # With little to say what is usual, only a bar that towers over the chart will do.
        if (len(near) < ENOUGH_PERIODS or not middle(near)) and half < self._busy_bar * len(run):
            return False
        has_lasted = len(later) >= ENOUGH_PERIODS and middle(nearest(later)) > half
        return not has_lasted and (not near or half >= middle(near))

    def _widened(self, peak: range) -> range:
        def is_high(index: int) -> bool:
            bar = range(index, index + 1)
            if not 0 <= index < len(self.costs):
                return False
            if not self._like_days(bar):
                return self.costs[index] >= _TIMES_USUAL * self._busy_bar
            return self._rise(bar) >= max(self.costs[index] / _TIMES_USUAL, self._busy_bar / 10)

        start, stop = peak.start, peak.stop
        while is_high(start - 1):
            start -= 1
        while is_high(stop):
            stop += 1
        return range(start, stop) if self._likes(range(start, stop)) else peak
