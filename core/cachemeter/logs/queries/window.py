"""The stretch of time that a view covers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, time, timedelta
from typing import Any, Self
from zoneinfo import ZoneInfo

from cachemeter.common.errors import InputError
from cachemeter.logs.queries.clock import DAY, HOUR, TICK, in_zone, parse_length, to_utc, to_wall
from cachemeter.logs.queries.filters import Filters
from cachemeter.logs.queries.profile import Extent

DAY_BUCKET = "bucket_seconds >= 86400"


@dataclass(frozen=True)
class Window:
    """Half open, in naive UTC. Both ends are None when no row of the log has a time."""

    start: datetime | None
    end: datetime | None
    zone: ZoneInfo
    time_range: str
    """As applied: a length such as 24h, `all`, `custom`, or `part` of another window."""
    has_day_buckets: bool = False

    @classmethod
    def of(cls, filters: Filters, extent: Extent | None) -> Self:
        zone = ZoneInfo(filters.zone)
        start = to_utc(filters.start, zone) if filters.start else None
        end = to_utc(filters.end, zone) if filters.end else None
        if start and end and start >= end:
            raise InputError("`start` must be before `end`, which is not itself included.")
        name = "custom" if start or end else filters.time_range or "all"
        if extent is None:
            if name != "all":
                field = "time_range" if filters.time_range else "start" if start else "end"
                raise InputError(f"`{field}` cannot apply, because no row of this log has a time.")
            return cls(None, None, zone, name)
        has_day_buckets = extent.longest_bucket >= DAY
        if filters.time_range:
            length = parse_length(filters.time_range)
            start = end - length if end else min(extent.end - length, extent.newest)
            return cls(start, end or extent.end, zone, name, has_day_buckets)
        # An open end reaches past every row, however a day's bucket is read.
        first, last = extent.oldest, extent.end
        if name == "custom" and has_day_buckets:
            first, last = min(first, to_utc(first, zone)), max(last, to_utc(last, zone))
        start, end = start or min(first, end or first), end or max(last, start or last)
        return cls(start, end, zone, name, has_day_buckets)

    @property
    def length(self) -> timedelta:
        return self.end - self.start if self.start and self.end else timedelta()

    @property
    def walls(self) -> tuple[datetime, datetime]:
        """Both ends on the zone's clock."""
        assert self.start and self.end
        return to_wall(self.start, self.zone), to_wall(self.end, self.zone)

    def between(self, start: datetime, end: datetime) -> Self:
        return replace(self, start=start, end=end, time_range="part")

    def previous(self) -> Self:
        """The period before. Typed dates step back by the calendar, whatever the clocks did."""
        if not (self.start and self.end):
            return self
        if self.time_range != "custom":
            return self.between(self.start - self.length, self.start)
        first, last = self.walls
        return replace(self, start=to_utc(first - (last - first), self.zone), end=self.start)

    def shifted(self, days: int) -> Self:
        """The same hours on the zone's clock, so many days later."""
        if not (self.start and self.end):
            return self
        if self.has_day_buckets and self.time_range != "custom":
            return self.between(self.start + days * DAY, self.end + days * DAY)
        start, end = (to_utc(wall + days * DAY, self.zone) for wall in self.walls)
        moved = self.between(start, end)
        return replace(moved, time_range="custom") if self.time_range == "custom" else moved

    def covered(self, extent: Extent | None) -> Self:
        """The part that the log covers. Beyond it traffic is unknown, which is not zero."""
        if not (self.start and self.end and extent):
            return self
        start, end, step = self.start, self.end, extent.longest_bucket
        slack = timedelta()
        if step:
            if self.time_range == "custom" and step >= DAY:
                start, end = to_wall(start, self.zone), to_wall(end, self.zone)
            start, end = (moment + (extent.oldest - moment) % step for moment in (start, end))
        else:
            # A log does not begin and end on the dot: allow for a lull, or a quiet night.
            lull = (extent.end - extent.oldest) / extent.dated_rows * 3
            night = min(DAY, self.length / 10) if self.time_range == "custom" else slack
            slack = max(lull, night, self.length / 50)
        start = start if extent.oldest - start <= slack else extent.oldest
        end = end if end - extent.end <= slack else extent.end
        return self.between(start, max(start, end))

    def is_covered(self, extent: Extent) -> bool:
        # An hour's grace, because a week of days' buckets has no change of clocks.
        grace = HOUR if extent.longest_bucket >= DAY else timedelta()
        length = self.covered(extent).length
        return bool(length) and abs(length - self.length) <= grace

    def condition(self, extent: Extent | None, name: str) -> tuple[str, dict[str, object]]:
        """SQL for the rows inside, and its parameters, whose names begin with `name`."""
        if self.time_range == "all" or not (self.start and self.end and extent):
            return "true", {}
        inside = "timestamp >= ${0}_start AND timestamp < ${0}_end".format
        bounds: dict[str, object] = {f"{name}_start": self.start, f"{name}_end": self.end}
        if self.time_range != "custom" or extent.longest_bucket < DAY:
            return inside(name), bounds
        # A day's bucket cannot be split, so it keeps its own date in every zone.
        bounds[f"{name}_wall_start"] = to_wall(self.start, self.zone)
        bounds[f"{name}_wall_end"] = to_wall(self.end, self.zone)
        return f"if({DAY_BUCKET}, {inside(f'{name}_wall')}, {inside(name)})", bounds

    def describe(self) -> str:
        """Such as 1 Aug 2026 to 30 Aug 2026 (UTC), naming the last day that is included."""
        if not (self.start and self.end):
            return "no times recorded"
        is_in_utc = self.has_day_buckets and self.time_range != "custom"
        zone = ZoneInfo("UTC") if is_in_utc else self.zone
        first, last = to_wall(self.start, zone), to_wall(self.end, zone)
        whole_days = first.time() == last.time() == time() and first < last
        if whole_days or (self.time_range == "all" and self.length > 3 * DAY):
            ends = [f"{day.day} {day:%b %Y}" for day in (first, last - TICK)]
        else:
            ends = [f"{moment.day} {moment:%b %Y %H:%M}" for moment in (first, last)]
        return f"{' to '.join(dict.fromkeys(ends))} ({zone.key})"

    def stamp(self, moment: datetime) -> str:
        """An aware time as the analytics API writes it: bare in UTC, or else with its offset."""
        return (moment.replace(tzinfo=None) if self.zone.key == "UTC" else moment).isoformat()

    def echo(self) -> dict[str, Any]:
        """For a result's JSON."""
        start, end = (m and in_zone(m, self.zone).isoformat() for m in (self.start, self.end))
        window = {"start": start, "end": end, "zone": self.zone.key}
        return {"time_range": self.time_range, "window": window}


def around(windows: Sequence[Window]) -> Window:
    """With a day to spare at each end, for buckets that keep their own dates."""
    ends = [moment for window in windows for moment in (window.start, window.end) if moment]
    first = windows[0]
    return first if first.time_range == "all" else first.between(min(ends) - DAY, max(ends) + DAY)
