"""Time zones and lengths of time. Naive times are UTC unless they are named as wall times."""

from datetime import UTC, datetime, timedelta
from difflib import get_close_matches
from functools import lru_cache
from zoneinfo import ZoneInfo, available_timezones

from cachemeter.common.errors import InputError, quoted
from cachemeter.common.formatting import duration
from cachemeter.common.quantities import parse_seconds

TICK = timedelta(microseconds=1)
HOUR = timedelta(hours=1)
DAY = timedelta(days=1)
WEEK = timedelta(weeks=1)
_LONGEST = timedelta(days=36_500)


@lru_cache(maxsize=1)
def zone_names() -> list[str]:
    return sorted(available_timezones() - {"localtime", "Factory"})


def find_zone(name: str) -> ZoneInfo:
    wanted = name.strip().lower().replace(" ", "_")
    if wanted == "utc":
        return ZoneInfo("UTC")
    known = {zone.lower(): zone for zone in zone_names()}
    if wanted in known:
        return ZoneInfo(known[wanted])
    cities = {zone.rpartition("/")[2]: spelt for zone, spelt in known.items()}
    close = get_close_matches(wanted[-40:].rpartition("/")[2], cities, n=1)
    example = cities[close[0]] if close else "Asia/Karachi"
    raise InputError(f"{quoted(name)} is not a time zone. Write it like {example}.")


def parse_length(text: str) -> timedelta:
    seconds = parse_seconds(text)
    if not 1 <= seconds <= _LONGEST.total_seconds() or seconds % 1:
        raise InputError(f"{quoted(text)} must be whole seconds, from 1 second to 100 years.")
    return timedelta(seconds=int(seconds))


def in_words(length: timedelta) -> str:
    """To follow "the" or "each": day, 3 hours."""
    return duration(length.total_seconds()).removeprefix("1 ")


def to_utc(moment: datetime, zone: ZoneInfo) -> datetime:
    """A wall time in the zone, or a time with its own offset."""
    aware = moment if moment.tzinfo else moment.replace(tzinfo=zone)
    return aware.astimezone(UTC).replace(tzinfo=None)


def in_zone(moment: datetime, zone: ZoneInfo) -> datetime:
    return moment.replace(tzinfo=UTC).astimezone(zone)


def to_wall(moment: datetime, zone: ZoneInfo) -> datetime:
    return in_zone(moment, zone).replace(tzinfo=None)


def offset_sql(zone: ZoneInfo, first: datetime, last: datetime) -> str:
    """The zone's offset at `timestamp`. DuckDB's own conversion is many times slower."""
    return _choose(_offsets(zone, first, last))


def _offsets(zone: ZoneInfo, first: datetime, last: datetime) -> list[tuple[datetime, timedelta]]:
    """Each offset in force between two times, with when it began."""

    def offset(moment: datetime) -> timedelta:
        return to_wall(moment, zone) - moment

    day = first.replace(year=max(first.year, 1970), day=1, microsecond=0)
    found = [(day, offset(day))]
    while day < last and day.year < 2100:
        before, day = day, day + DAY
        if offset(day) != found[-1][1]:
            after = day
            while after - before > TICK:
                middle = before + (after - before) // 2
                before, after = (
                    (before, middle) if offset(middle) == offset(day) else (middle, after)
                )
            found.append((after, offset(day)))
    return found


def _choose(offsets: list[tuple[datetime, timedelta]]) -> str:
    if len(offsets) == 1:
        return f"to_seconds({offsets[0][1].total_seconds():.0f})"
    half = len(offsets) // 2
    return (
        f"CASE WHEN timestamp < TIMESTAMP '{offsets[half][0]}' "
        f"THEN {_choose(offsets[:half])} ELSE {_choose(offsets[half:])} END"
    )
