"""A log's daily and weekly rhythm: what a stretch of time is worth, and which others are alike."""

from datetime import datetime, timedelta

from cachemeter.estimates.request import HOURS_PER_MONTH
from cachemeter.logs.queries.clock import DAY, HOUR, TICK, WEEK
from cachemeter.logs.queries.profile import Profile
from cachemeter.logs.queries.window import Window

_SHORTEST_PACE = timedelta(minutes=30)
_LONGEST_WEEKEND = 3 * DAY
_SHORTEST_RHYTHM = 3 * DAY
_MOST_IDLE_SHARE = 0.05
_MOST_ALIKE_RATIO = 1.5


def months_in(profile: Profile, window: Window) -> float | None:
    """None for a window too short to stand for a month."""
    length = paced_length(profile, window)
    return length / (HOURS_PER_MONTH * HOUR) if length >= _SHORTEST_PACE else None


def paced_length(profile: Profile, window: Window) -> timedelta:
    """How long the log usually takes to see as much traffic as the part that it covers."""
    covered = window.covered(profile.extent)
    length = with_idle_time(profile, covered)
    days, rest = divmod(length, DAY)
    if covered.start and days and rest:
        share = profile.usual_share(covered.start, rest, DAY)
        return length if share is None else (days + share) * DAY
    return length


def with_idle_time(profile: Profile, window: Window) -> timedelta:
    """The length in whole days, or weeks, if all that it lacks is an idle night, or weekend."""
    length = window.length
    for cycle in (DAY, WEEK):
        lacking = -length % cycle
        if window.start and timedelta() < lacking < _LONGEST_WEEKEND:
            share = profile.usual_share(window.start + length, lacking, cycle)
            if share is not None and share <= min(_MOST_IDLE_SHARE, lacking / cycle / 4):
                length += lacking
    return length


def days_off(start: datetime, end: datetime) -> list[bool]:
    """For each date between two wall times, whether it is a Saturday or a Sunday."""
    dates = ((end - TICK).date() - start.date()).days + 1
    return [(start.weekday() + day) % 7 >= 5 for day in range(dates)]


def period_before(profile: Profile, window: Window) -> Window | None:
    """The one just before, unless that would set a working day against a night or a weekend."""
    previous, extent = window.previous(), profile.extent
    if extent is None or _are_alike(profile, window, previous):
        return previous
    for days in range(1, 8):
        earlier = window.shifted(-days)
        if days * DAY + HOUR >= window.length and _are_alike(profile, window, earlier):
            if earlier.end and earlier.end > extent.oldest:
                return earlier
            return previous if extent.end - extent.oldest < _SHORTEST_RHYTHM else None
    return previous


def _are_alike(profile: Profile, one: Window, other: Window) -> bool:
    """Whether the log is usually about as busy in both."""
    if not (one.start and other.start) or one.length >= WEEK:
        return True
    # Until there are three weeks to go by, one odd Monday would pass for a habit.
    has_weeks = profile.extent and profile.extent.end - profile.extent.oldest >= 3 * WEEK
    by_week = has_weeks or days_off(*one.walls) != days_off(*other.walls)
    for cycle in (WEEK, DAY) if by_week else (DAY,):
        if not (one.start - other.start) % cycle:
            continue
        whole, rest = divmod(one.length, cycle)
        first, second = (
            profile.usual_share(each.start, rest, cycle) for each in (one, other) if each.start
        )
        if first is not None and second is not None:
            low, high = sorted((whole + first, whole + second))
            if high > low * _MOST_ALIKE_RATIO:
                return False
    return True
