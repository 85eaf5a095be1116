"""Amounts and checked inputs as the plain values that JSON holds."""

from decimal import Decimal
from typing import Any

from pydantic import BaseModel

from cachemeter.common.formatting import rounded


def number(value: Decimal | None, places: int | None = None) -> float | None:
    """A plain number. One that would round to nothing keeps two significant digits."""
    if value is None:
        return None
    if places is not None:
        # A share typed back as a float must not tip a half cent the other way.
        settled = rounded(rounded(value, places + 6), places)
        value = settled or rounded(value, max(places, 1 - value.adjusted()))
    return int(value) if value == value.to_integral_value() else float(value)


def cents(usd: Decimal | None) -> float | None:
    return number(usd, 2)


def given(inputs: BaseModel, only: set[str] | None = None) -> dict[str, Any]:
    """The fields that were given, by their wire names, as plain JSON values."""

    def plain(value: object) -> object:
        if isinstance(value, dict):
            return {name: plain(inner) for name, inner in value.items()}
        if isinstance(value, tuple):
            return [plain(inner) for inner in value]
        if isinstance(value, Decimal):
            return number(value)
        return value if isinstance(value, int) else str(value)

    fields = inputs.model_dump(by_alias=True, exclude_unset=True, exclude_none=True, include=only)
    return {name: plain(value) for name, value in fields.items()}
