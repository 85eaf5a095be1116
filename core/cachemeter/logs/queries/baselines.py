"""The periods that a stretch of spend is judged against: the same hours on days of its kind."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from statistics import median_low
from typing import NamedTuple, Self

from cachemeter.logs.queries.clock import DAY, TICK, offset_sql, to_wall
from cachemeter.logs.queries.rhythm import days_off
from cachemeter.logs.queries.selection import Selection
from cachemeter.logs.queries.series import Series, timeseries

ENOUGH_PERIODS = 3
MOST_PERIODS = 10
_REACH_DAYS = 28
_MOST_USUAL_RATIO = 1.5


class Like(NamedTuple):
    """A period like the one in question."""

    offset: int
    """How many days, or else bars, later it is."""
    cost: float


def middle(likes: Sequence[Like]) -> float:
    return median_low(like.cost for like in likes)


def nearest(likes: Sequence[Like]) -> list[Like]:
    """Earlier ones, and later ones too only where those are too few."""
    ordered = sorted(likes, key=lambda like: abs(like.offset))
    earlier = [like for like in ordered if like.offset < 0]
    return (earlier if len(earlier) >= ENOUGH_PERIODS else ordered)[:MOST_PERIODS]


def ordinary(likes: Sequence[Like]) -> list[Like]:
    """Without the holidays and the other spikes."""
    low, high = middle(likes) / _MOST_USUAL_RATIO, middle(likes) * _MOST_USUAL_RATIO
    return [like for like in likes if min(low, high) <= like.cost <= max(low, high)]


@dataclass(frozen=True)
class OtherDays:
    """What a series' bars cost on the days around, inside the selection's window or not."""

    bars: list[tuple[datetime, datetime]]
    """Each one's start and end. All times here are on the zone's clock."""
    costs: dict[datetime, float]
    known: tuple[datetime, datetime]

    @classmethod
    def of(cls, selection: Selection, series: Series, currency: str) -> Self | None:
        """None where the bars are longer than a day."""
        interval, extent, zone = series.interval, selection.profile.extent, selection.window.zone
        if interval is None or extent is None or interval.width > DAY:
            return None
        starts = [point.bucket.replace(tzinfo=None) for point in series.points if point.bucket]
        bars = [(start, interval.after(start)) for start in starts]
        if selection.window.time_range != "all":
            around = _at_these_hours(selection, bars[0][0], bars[-1][1])
            series = timeseries(around, "cost", interval.name, currency=currency)
        costs: defaultdict[datetime, float] = defaultdict(float)
        for point in series.points:
            if point.bucket:
                costs[point.bucket.replace(tzinfo=None)] += point.value or 0
        known = (extent.oldest, extent.end)
        if extent.longest_bucket < DAY:
            known = (to_wall(extent.oldest, zone), to_wall(extent.end, zone))
        return cls(bars, costs, known)

    def like(self, run: range) -> list[Like]:
        """Weekdays for weekdays, or the same day of the week where that is always a busy one."""
        start, end = self.bars[run[0]][0], self.bars[run[-1]][1]
        kind, starts = days_off(start, end), {self.bars[index][0] for index in run}
        # A log does not begin and end on the dot.
        first, last = self.known[0] - (end - start) / 10, self.known[1] + (end - start) / 10
        likes = [
            Like(days, sum(self.costs.get(bar + shift, 0) for bar in starts))
            for days in range(-_REACH_DAYS, _REACH_DAYS + 1)
            if abs(shift := days * DAY) >= end - start
            and first <= start + shift
            and end + shift <= last
            and days_off(start + shift, end + shift) == kind
        ]
        weekly = [like for like in likes if like.offset % 7 == 0]
        return weekly if weekly and middle(weekly) > _MOST_USUAL_RATIO * middle(likes) else likes


def _at_these_hours(selection: Selection, start: datetime, end: datetime) -> Selection:
    """The same filters over the weeks around, at the times of day between two wall times."""
    reach = (_REACH_DAYS + 2) * DAY
    window = selection.window.between(start - reach, end + reach)
    if end - start >= DAY:
        return selection.during(window)
    wall = f"timestamp + {offset_sql(window.zone, start - reach, end + reach)}"
    since = f"epoch_us({wall}) - epoch_us(TIMESTAMP '{start - 2 * reach}')"
    hours = f"({since}) % {DAY // TICK} < {(end - start) // TICK}"
    return replace(selection, window=window, matches=f"{selection.matches} AND {hours}")
