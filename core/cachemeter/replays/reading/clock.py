"""Requests' times, from dates, epoch numbers or numbers counted from the start of a log."""

import re
from datetime import UTC, datetime
from math import copysign
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cachemeter.common.errors import InputError, quoted
from cachemeter.common.formatting import duration
from cachemeter.replays.options import TimeUnit
from cachemeter.replays.traffic import MICROSECONDS, Integers

Stamps = NDArray[np.float64]

NO_TIME = "It has no time, while other rows have one."
LARGEST_STAMP = 1e19

_UNITS: dict[TimeUnit, tuple[str, float]] = {
    "s": ("seconds", 1e6),
    "ms": ("milliseconds", 1e3),
    "us": ("microseconds", 1),
    "ns": ("nanoseconds", 1e-3),
}
# September 2001 in seconds. Each finer unit starts a thousand times higher.
_FIRST_EPOCH = 1e9
_YEAR_MICROSECONDS = 365 * 86_400 * MICROSECONDS
_SPREADSHEET_DAYS = (43_000, 50_000)
_DAY_ALONE = re.compile(r"\d{4}[-/.]\d\d?[-/.]\d\d?")
_UNAMBIGUOUS_DATE = re.compile(r"\d{4}[-/.]\d\d?[-/.]\d|(?=.*\b\d{4}\b).*\b[A-Z][a-z]{2,8}\b")


class Clock(NamedTuple):
    microseconds: Integers | None
    dated: bool = False
    notes: tuple[str, ...] = ()


def stamp(value: object) -> float:
    """A number as it is, a missing time as NaN, and a date as microseconds since 1970, negated.

    The sign keeps a date, whose unit is known, apart from a number, whose unit is not.
    """
    if value is None or value == "":
        return np.nan
    try:
        number, sign = float(str(value)), 1
    except ValueError:
        number, sign = round(_moment(str(value).strip()) * MICROSECONDS), -1
    if not 0 <= number <= LARGEST_STAMP:
        raise InputError(f"Its time, {quoted(value)}, is out of range.")
    return copysign(number, sign)


def read_clock(stamps: Stamps, unit: TimeUnit | None, usual_unit: TimeUnit) -> Clock:
    """`usual_unit` is the format's own, for numbers that count from the start of the log."""
    if np.isnan(stamps).all():
        return Clock(None, notes=("No row has a timestamp, so the log is replayed in its order.",))
    is_date, stamps = np.signbit(stamps), np.abs(stamps)
    if (is_date | (stamps >= _FIRST_EPOCH)).all():
        scale = np.select([stamps < 1e11, stamps < 1e14, stamps < 1e17], [1e6, 1e3, 1], 1e-3)
        if unit is not None:
            scale[stamps < 1e14] = _UNITS[unit][1]
        times = _whole(np.where(is_date, stamps, stamps * scale))
        is_recent = times >= _FIRST_EPOCH * MICROSECONDS
        if is_recent.any() and times.min() < _YEAR_MICROSECONDS:
            raise InputError("Some times are in 1970, and others decades later. Remove those rows.")
        return Clock(times, dated=bool(is_recent.all()))
    if is_date.any() or (unit is None and _leaps_to_epoch(stamps)):
        raise InputError(
            f"The log mixes dates with times counted from its start, such as {stamps.min():g}."
        )
    if unit is None and (stamps % 1).any():
        _refuse_doubtful_fractions(stamps, usual_unit)
    name, per_unit = _UNITS[unit or usual_unit]
    times = _whole(stamps * per_unit)
    seconds = int(np.ptp(times)) / MICROSECONDS
    span = "under a second" if seconds < 1 else duration(seconds)
    return Clock(times, notes=(f"Times are read as {name}, so the log covers {span}.",))


def _leaps_to_epoch(stamps: Stamps) -> bool:
    """Weeks of milliseconds get as large as epoch seconds, but seldom leap to this decade's."""
    first_large = stamps[stamps >= _FIRST_EPOCH].min(initial=np.inf)
    return bool(1.5e9 < first_large < 2.2e9 or 1e11 < first_large < np.inf)


def _refuse_doubtful_fractions(stamps: Stamps, usual_unit: TimeUnit) -> None:
    if stamps.min() >= _SPREADSHEET_DAYS[0] and stamps.max() <= _SPREADSHEET_DAYS[1]:
        raise InputError(
            f"Times such as {stamps[0]:f} look like a spreadsheet's day numbers. Save them as "
            "dates, or say what they count with `time_unit`."
        )
    # Some published traces count seconds. Read as milliseconds, they would hit at any lifetime.
    if usual_unit == "ms" and len(stamps) >= 100 and np.ptp(stamps) < 10 * len(stamps):
        raise InputError(
            "The times have fractions, and as milliseconds would mean over 100 requests a second. "
            "Say what they count with `time_unit`: s or ms."
        )


def _whole(microseconds: Stamps) -> Integers:
    if microseconds.max() > 1e18:
        raise InputError("The times are too large for that `time_unit`.")
    return np.rint(microseconds).astype(np.int64)


def _moment(text: str) -> float:
    if _DAY_ALONE.fullmatch(text):
        raise InputError(f"Its time, {quoted(text)}, is only a day, too coarse for a lifetime.")
    try:
        try:
            moment = datetime.fromisoformat(text)
        except ValueError:
            if ":" not in text or not _UNAMBIGUOUS_DATE.match(text[:100]):
                raise
            from dateutil.parser import parse

            moment = parse(text[:100], tzinfos=_known_zone)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        raise InputError(
            f"Its time, {quoted(text)}, is not a number or a date like 2027-01-31T09:30:00Z."
        ) from None


def _known_zone(name: str | None, offset_seconds: int | None) -> int:
    if name and offset_seconds is None:
        raise ValueError("a zone's abbreviation can mean several zones")
    return offset_seconds or 0
