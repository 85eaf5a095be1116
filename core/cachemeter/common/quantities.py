"""Numbers as people type them: 60%, 1.5M, 1,000,000, $2.50, 5m."""

import re
from datetime import UTC, date, datetime
from decimal import Decimal

from cachemeter.common.errors import InputError, quoted

_NUMBER = re.compile(
    r"(?P<sign>[-+]?)\$?(?P<digits>[.,]?\d[\d.,]{0,40})(?P<exponent>e[-+]?\d{1,2})?(?P<scale>k|mm?|bn?)?"
)
_GROUP_GAP = re.compile(r"(?<=\d)[\s_'’](?=\d{3}(?!\d))|(?<=\d)\s(?=[kmb])|(?<=\$)\s")
_SCALES = {"k": 10**3, "m": 10**6, "b": 10**9}
_DURATION = re.compile(r"(\d{1,12}(?:\.\d{1,6})?)\s*([a-z]*)")
_UNIT_SECONDS = {
    name: seconds
    for seconds, names in {
        1: ("", "s", "sec", "secs", "second", "seconds"),
        60: ("m", "min", "mins", "minute", "minutes"),
        3_600: ("h", "hr", "hrs", "hour", "hours"),
        86_400: ("d", "day", "days"),
        604_800: ("w", "week", "weeks"),
    }.items()
    for name in names
}


def parse_count(text: str) -> Decimal:
    """A quantity that is often large, so 2,000 is two thousand and 2.000 is ambiguous."""
    return _parse_number(text, doubtful_mark=".")


def parse_price(text: str) -> Decimal:
    """A quantity that is often small, so 1.250 is one and a quarter and 1,250 is ambiguous."""
    return _parse_number(text, doubtful_mark=",")


def parse_share(text: str) -> Decimal:
    """A share written as 0.6 or 60%. A bare 60 could mean two things, so it is refused."""
    bare = text.strip()
    if bare.endswith("%"):
        return parse_price(bare[:-1]) / 100
    share = parse_price(bare)
    if share > 1:
        raise InputError(
            f"{quoted(text)} is more than 1. Write a share such as 0.6, or a percentage "
            "with its sign, such as 60%."
        )
    return share


def parse_seconds(text: str) -> Decimal:
    """A duration such as 30s, 5m, 1h or 7d. A bare number is seconds."""
    match = _DURATION.fullmatch(text.strip().lower())
    if not match or match[2] not in _UNIT_SECONDS:
        raise InputError(f"{quoted(text)} is not a duration. Write it like 30s, 5m, 1h or 7d.")
    return Decimal(match[1]) * _UNIT_SECONDS[match[2]]


def parse_day(text: str) -> date:
    """A date in any common spelling, unless its day and month could be swapped."""
    from dateutil.parser import parse

    year_first = re.match(r"\s*\d{4}", text)
    # The defaults differ, so that a missing year, month or day also gives two readings.
    ways = [(datetime(2000, 1, 1, tzinfo=UTC), False), (datetime(2004, 3, 3, tzinfo=UTC), True)]
    try:
        readings = {
            parse(text, default=default, dayfirst=swap and not year_first, ignoretz=True).date()
            for default, swap in ways
        }
    except (ValueError, OverflowError):
        raise InputError(f"{quoted(text)} is not a date. Write it like 2027-01-31.") from None
    if len(readings) > 1:
        raise InputError(f"{quoted(text)} could be more than one date. Write it like 2027-01-31.")
    return readings.pop()


def _parse_number(text: str, doubtful_mark: str) -> Decimal:
    match = _NUMBER.fullmatch(_GROUP_GAP.sub("", text.strip().lower().replace("−", "-")))
    readings = _readings(match["digits"]) if match else {}
    if not match or not readings:
        raise InputError(f"{quoted(text)} is not a number.")
    values = set(readings.values())
    # 1.250M is a decimal, whatever is being counted.
    if len(values) > 1 and ("," if match["scale"] else doubtful_mark) in match["digits"]:
        raise InputError(
            f"{quoted(text)} could mean {min(values).normalize():f} or {max(values):f}. "
            "Write the one you mean."
        )
    value = readings.get(".", max(values))
    scale = _SCALES[match["scale"][0]] if match["scale"] else 1
    return Decimal(f"{match['sign']}{value:f}{match['exponent'] or ''}") * scale


def _readings(digits: str) -> dict[str, Decimal]:
    """The value under each decimal mark with which the digits are well formed."""
    readings = {}
    for mark, group in (".,", ",."):
        grouped = rf"[1-9]\d{{0,2}}(?:[{group}]\d{{2,3}})*[{group}]\d{{3}}"
        if re.fullmatch(rf"(?:\d*|{grouped})(?:[{mark}]\d*)?", digits):
            readings[mark] = Decimal(digits.replace(group, "").replace(mark, "."))
    return readings
