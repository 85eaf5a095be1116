"""The filters that every view takes, as the user gave them. Blank means omitted."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time
from typing import Annotated, Any, Self, TypedDict

from pydantic import BeforeValidator, ConfigDict, InstanceOf, model_validator

from cachemeter.common.errors import InputError, quoted
from cachemeter.common.validation import Checked
from cachemeter.logs.queries.clock import find_zone, parse_length

Value = str | int | None
OUTCOMES = {"success": "succeeded", "error": "NOT succeeded"}
_OTHER_SPELLINGS = {"ok": "success", "succeeded": "success", "failed": "error", "failure": "error"}


@dataclass(frozen=True)
class Subset:
    """Rows that no dimension describes, such as a finding's. The SQL is ours, never a user's."""

    label: str
    sql: str
    parameters: tuple[tuple[str, object], ...] = ()


class FiltersBesidesModel(TypedDict, total=False):
    time_range: str | None
    """Such as 30m, 24h or 7d, counted back from the newest row, or from `end`."""
    start: str | date | None
    end: str | date | None
    """Exclusive. Like `start`, it is read in `zone` unless it carries an offset."""
    zone: str | None
    key_id: str | Sequence[str] | None
    project_id: str | Sequence[str] | None
    status: str | int | Sequence[str | int] | None
    """A code such as 429, a class such as 5xx, success or error."""
    where: Mapping[str, Value | Sequence[Value]] | None
    """Values by dimension. None stands for the rows that have no value."""
    subset: Subset | None
    exchange_rate: Mapping[str, float | str] | None
    """Units to the US dollar, such as {"PKR": 280}. Those costs are then totalled in dollars."""


class FilterOptions(FiltersBesidesModel, total=False):
    model: str | Sequence[str] | None


def whole_number(given: object, field: str, least: int, most: int) -> int:
    """A view's own option, from Python or from a query string."""
    text = str(given).strip()
    if not re.fullmatch(r"[0-9]{1,18}", text) or not least <= int(text) <= most:
        raise InputError(
            f"`{field}` must be a whole number from {least} to {most:,}, not {quoted(given)}."
        )
    return int(text)


def _several(given: object) -> tuple[Any, ...]:
    values = tuple(given) if isinstance(given, list | tuple | set) else (given,)
    for value in values:
        if isinstance(value, bool) or not isinstance(value, str | int | None):
            raise InputError(f"{quoted(value)} is not text or a whole number.")
        if isinstance(value, str) and re.search("[\ud800-\udfff]", value):
            raise InputError(f"{quoted(value)} is not valid Unicode.")
    return values


def _names(given: object) -> tuple[str, ...]:
    return tuple(str(name) for name in _several(given) if name is not None and str(name).strip())


def _statuses(given: object) -> tuple[str, ...]:
    typed = (name.strip().lower() for name in _names(given))
    statuses = tuple(_OTHER_SPELLINGS.get(status, status) for status in typed)
    for status in statuses:
        if status not in OUTCOMES and not re.fullmatch(r"[1-5]xx|[0-9]{1,3}", status):
            raise InputError(
                f"{quoted(status)} is not a status. Write a code such as 429, "
                "a class such as 5xx, success or error."
            )
    return statuses


def _matches(given: object) -> tuple[tuple[str, tuple[Value, ...]], ...]:
    if not isinstance(given, Mapping):
        raise InputError("Give values by dimension, such as {'user': 'emp-4092'}.")
    return tuple((str(name), _several(values)) for name, values in given.items())


def _exchange_rates(given: object) -> tuple[tuple[str, float], ...]:
    if not isinstance(given, Mapping):
        raise InputError("Give each currency's units to the US dollar, such as {'PKR': 280}.")
    rates = {}
    for currency, rate in given.items():
        is_number = re.fullmatch(r"\d*\.?\d+", str(rate).strip())
        if not (is_number and 1e-4 <= float(rate) <= 1e9):
            raise InputError(f"{quoted(rate)} is not an exchange rate. Write it like 280 or 0.92.")
        rates[str(currency).strip().upper()] = float(rate)
    if rates.pop("USD", 1) != 1:
        raise InputError("Name the other currency, and its units to the US dollar.")
    return tuple(rates.items())


def _time_range(given: object) -> str | None:
    text = str(given).strip().lower()
    if text == "all":
        return None
    parse_length(text)
    return text


def _moment(given: object) -> datetime:
    if isinstance(given, date):
        moment = given if isinstance(given, datetime) else datetime.combine(given, time())
    else:
        try:
            moment = datetime.fromisoformat(str(given).strip())
        except ValueError:
            raise InputError(
                f"{quoted(given)} is not a time. Write it like 2026-08-24 or 2026-08-24T09:30."
            ) from None
    if not 1900 <= moment.year <= 3000:
        raise InputError(f"{quoted(given)} is outside the years 1900 to 3000.")
    return moment


Names = Annotated[tuple[str, ...], BeforeValidator(_names)]
Moment = Annotated[datetime | None, BeforeValidator(_moment)]


class Filters(Checked):
    """Hashable, so that a page can tell when nothing has changed."""

    # The analytics API spells its parameters as Python does.
    model_config = ConfigDict(alias_generator=None)

    time_range: Annotated[str | None, BeforeValidator(_time_range)] = None
    start: Moment = None
    end: Moment = None
    zone: Annotated[str, BeforeValidator(lambda name: find_zone(str(name)).key)] = "UTC"
    model: Names = ()
    key_id: Names = ()
    project_id: Names = ()
    status: Annotated[tuple[str, ...], BeforeValidator(_statuses)] = ()
    where: Annotated[tuple[tuple[str, tuple[Value, ...]], ...], BeforeValidator(_matches)] = ()
    subset: InstanceOf[Subset] | None = None
    exchange_rate: Annotated[tuple[tuple[str, float], ...], BeforeValidator(_exchange_rates)] = ()

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, given: Mapping[str, object]) -> dict[str, object]:
        return {
            name: value
            for name, value in given.items()
            if name not in cls.model_fields or (value is not None and str(value).strip())
        }

    @model_validator(mode="after")
    def _one_start(self) -> Self:
        if self.time_range and self.start:
            raise InputError("Give `time_range` or `start`, not both.")
        return self
