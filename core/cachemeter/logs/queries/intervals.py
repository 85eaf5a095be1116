"""Cutting a window into buckets of time, on the clock of the reporting zone."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from cachemeter.common.errors import errors_in
from cachemeter.common.formatting import duration
from cachemeter.logs.queries.clock import (
    DAY,
    HOUR,
    WEEK,
    in_words,
    in_zone,
    offset_sql,
    parse_length,
    to_wall,
)
from cachemeter.logs.queries.selection import Selection
from cachemeter.logs.queries.window import DAY_BUCKET

LADDER = ("1s", "10s", "30s", "1m", "5m", "15m", "1h", "3h", "6h", "1d", "1w", "1mo")
PERIODS = {"hour": "1h", "day": "1d", "week": "1w", "month": "1mo"}
_SUITABLE_BUCKETS = 100
_UNITS = {timedelta(minutes=1): "minute", HOUR: "hour", DAY: "day", WEEK: "week"}
# Where DuckDB's time_bucket counts from: a Monday.
_ORIGIN = datetime.fromisoformat("2000-01-03")


@dataclass(frozen=True)
class Interval:
    """A bucket is known by its `key`, its start on the zone's clock, or in UTC if `is_fine`."""

    name: str
    width: timedelta

    @property
    def is_month(self) -> bool:
        return self.name == "1mo"

    @property
    def is_fine(self) -> bool:
        """Short enough that the hour which repeats when clocks go back must stay two hours."""
        return not HOUR % self.width

    def describe(self) -> str:
        names = {name: period for period, name in PERIODS.items()}
        return names.get(self.name) or in_words(self.width)

    def key_sql(self, selection: Selection) -> str:
        extent, zone = selection.profile.extent, selection.window.zone
        if extent is None or zone.key == "UTC":
            return self._floor_sql("timestamp")
        offset = offset_sql(zone, extent.oldest, extent.newest)
        wall = f"timestamp + {offset}"
        if extent.longest_bucket >= DAY:
            wall = f"if({DAY_BUCKET}, timestamp, {wall})"
        return self._floor_sql(wall) + (f" - {offset}" if self.is_fine else "")

    def _floor_sql(self, time: str) -> str:
        # date_trunc is the quicker, where it has a unit of this width.
        if unit := "month" if self.is_month else _UNITS.get(self.width):
            return f"date_trunc('{unit}', {time})"
        return f"time_bucket(to_seconds({self.width.total_seconds():.0f}), {time})"

    def key_at(self, moment: datetime, zone: ZoneInfo) -> datetime:
        wall = to_wall(moment, zone)
        if self.is_month:
            return wall.replace(day=1, hour=0, minute=0, second=0, microsecond=0)
        return (moment if self.is_fine else wall) - (wall - _ORIGIN) % self.width

    def after(self, start: datetime) -> datetime:
        return (start + 31 * DAY).replace(day=1) if self.is_month else start + self.width

    def keys(self, first: datetime, last: datetime) -> Iterator[datetime]:
        while first <= last:
            yield first
            first = self.after(first)

    def start(self, key: datetime, zone: ZoneInfo) -> datetime:
        return in_zone(key, zone) if self.is_fine else key.replace(tzinfo=zone)


def find_interval(text: str) -> Interval:
    spelt = text.strip().lower()
    name = PERIODS.get(spelt, spelt)
    with errors_in("`interval`"):
        return Interval(name, 30 * DAY if name == "1mo" else parse_length(name))


def choose_interval(
    selection: Selection, wanted: str | None, most_buckets: int | None = None
) -> tuple[Interval, list[str]]:
    """One that suits the window, or the one wanted, coarsened with a note only given a limit."""
    extent, length = selection.profile.extent, selection.covered.length
    finest = extent.longest_bucket if extent else timedelta()

    def first_within(buckets: int) -> Interval:
        ladder = list(map(find_interval, LADDER))
        narrowest = max(finest, length / buckets)
        return next((step for step in ladder if step.width >= narrowest), ladder[-1])

    if not (wanted or "").strip() or wanted == "auto":
        return first_within(_SUITABLE_BUCKETS), []
    interval = find_interval(wanted or "")
    reason = ""
    if interval.width < finest and not interval.is_month:
        reason = f"This log has rows that each sum {duration(finest.total_seconds())}"
    elif most_buckets and length / interval.width > most_buckets:
        points = length // interval.width
        reason = f"One point for each {interval.describe()} would make {points:,} points"
    if not reason:
        return interval, []
    if most_buckets is None:
        return interval, [f"{reason}. Each is placed whole at its start."]
    coarser = first_within(most_buckets)
    return coarser, [f"{reason}, so this shows one for each {coarser.describe()} instead."]
