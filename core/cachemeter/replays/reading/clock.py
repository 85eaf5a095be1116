"""Requests' times, from dates, epoch numbers or numbers counted from the start of a log."""

import re
from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cachemeter.common.errors import InputError, quoted
from cachemeter.common.formatting import duration
from cachemeter.replays.options import TimeUnit
from cachemeter.replays.traffic import MICROSECONDS, Integers, Mask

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
_SPREADSHEET_DAYS = (43_000, 50_000)
_DAY_ALONE = re.compile(r"\d{4}[-/.]\d\d?[-/.]\d\d?")
_UNAMBIGUOUS_DATE = re.compile(r"\d{4}[-/.]\d\d?[-/.]\d|(?=.*\b\d{4}\b).*\b[A-Z][a-z]{2,8}\b")


class Clock(NamedTuple):
    microseconds: Integers | None
    dated: bool = False
    notes: tuple[str, ...] = ()


def stamp(value: object) -> float:
    """A number as it is, a date as microseconds since 1970, and a missing time as NaN."""
    if value is None or value == "":
        return np.nan
    try:
        number = float(str(value))
    except ValueError:
        number = round(_moment(str(value).strip()) * MICROSECONDS)
    if not 0 <= number <= LARGEST_STAMP:
        raise InputError(f"Its time, {quoted(value)}, is out of range.")
    return number


def read_clock(stamps: Stamps, unit: TimeUnit | None, usual_unit: TimeUnit) -> Clock:
    """`usual_unit` is the format's own, for numbers that count from the start of the log."""
    if np.isnan(stamps).all():
        return Clock(None, notes=("The log has no times, so it is replayed in the order given.",))
    small = stamps < _FIRST_EPOCH
    if not small.any():
        scale = np.select([stamps < 1e11, stamps < 1e14, stamps < 1e17], [1e6, 1e3, 1], 1e-3)
        if unit is not None:
            scale[stamps < 1e14] = _UNITS[unit][1]
        times = _whole(stamps * scale)
        return Clock(times, dated=bool(times.min() >= _FIRST_EPOCH * MICROSECONDS))
    if _mixes_dates(stamps, small, unit):
        raise InputError(
            f"The log mixes dates with times counted from its start, such as {stamps[small][0]:g}."
        )
    if unit is None and (stamps % 1).any():
        _refuse_doubtful_fractions(stamps, usual_unit)
    name, per_unit = _UNITS[unit or usual_unit]
    times = _whole(stamps * per_unit)
    seconds = int(np.ptp(times)) / MICROSECONDS
    span = "under a second" if seconds < 1 else duration(seconds)
    return Clock(times, notes=(f"Times are read as {name}, so the log covers {span}.",))


def _mixes_dates(stamps: Stamps, small: Mask, unit: TimeUnit | None) -> bool:
    """A long log's own count gets as large as epoch numbers, but does not leap to today's."""
    if small.all() or (first := stamps[~small].min()) < 1.5 * _FIRST_EPOCH:
        return False
    if unit is not None:
        return unit in ("s", "ms") and bool(first >= 1e14)
    return bool(first > 100 * _FIRST_EPOCH or first < 2.2 * _FIRST_EPOCH)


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
