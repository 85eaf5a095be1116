"""Figures as people read them. Unknown is never shown as zero, nor a small cost as $0.00."""

from decimal import ROUND_HALF_UP, Context, Decimal

Number = float | Decimal
UNKNOWN = "unknown"

_SYMBOLS = {"USD": "$", "EUR": "€", "GBP": "£"}
_WIDE = Context(prec=80, rounding=ROUND_HALF_UP)


def rounded(value: Number, places: int) -> Decimal:
    """Round halves away from zero, as invoices and spreadsheets do."""
    result = Decimal(str(value)).quantize(Decimal(1).scaleb(-places), context=_WIDE)
    return result if result else abs(result)


def money(amount: Number | None, currency: str = "USD") -> str:
    """To the cent, or to two significant digits where cents would hide them."""
    if amount is None:
        return UNKNOWN
    return _with_currency(amount, max(2, _places_for(amount, digits=2)), currency)


def signed(change: Number, currency: str = "USD") -> str:
    return f"{'+' if change > 0 else ''}{money(change, currency)}"


def bare_amount(amount: Number) -> str:
    """Money whose currency is named beside it."""
    return money(amount).replace("$", "")


def rate(per_million: Number | None) -> str:
    """A unit price, which keeps its digits so that readers can redo the sum."""
    if per_million is None:
        return UNKNOWN
    return _with_currency(per_million, max(2, _places_for(per_million, digits=6)), "USD")


def brief_rate(per_million: Number | None) -> str:
    """A unit price for a table: a listed one in full, and a mean to three significant digits."""
    if per_million and float(per_million) != float(f"{per_million:.5g}"):
        per_million = rounded(per_million, max(2, _places_for(per_million, digits=3)))
    return rate(per_million)


def count(value: Number | None) -> str:
    return UNKNOWN if value is None else f"{rounded(value, 0):,f}"


def compact(value: float | None) -> str:
    """A count, shortened from a million up: 1.5M."""
    for size, suffix in ((1e12, "T"), (1e9, "B"), (1e6, "M")):
        if value is not None and value >= size:
            return f"{value / size:,.1f}{suffix}"
    return count(value)


def figure(value: Number, digits: int = 6) -> str:
    """A number with at least `digits` significant digits, and no trailing zeros."""
    places = min(20, max(0, _places_for(value, digits)))
    return f"{rounded(value, places).normalize():,f}"


def counted(value: int, noun: str) -> str:
    """A count with its noun: 1 request, 2 requests."""
    return f"{value:,} {noun}{'' if value == 1 else 's'}"


def percent(share: Number | None, places: int = 1) -> str:
    """A share as a percentage that reads 0% or 100% only when it is."""
    if share is None:
        return UNKNOWN
    shown = rounded(share * 100, places)
    step = Decimal(1).scaleb(-places)
    if shown == 0 and share > 0:
        return f"<{step}%"
    if shown == 100 and share < 1:
        return f">{100 - step}%"
    return f"{shown.normalize():,f}%"


def duration(seconds: Number) -> str:
    units = (("day", 86_400), ("hour", 3_600), ("minute", 60))
    unit, size = next((pair for pair in units if seconds >= pair[1]), ("second", 1))
    amount = rounded(float(seconds) / size, 1).normalize()
    return f"{amount:,f} {unit}{'' if amount == 1 else 's'}"


def _places_for(value: Number, digits: int) -> int:
    return digits - 1 - Decimal(str(value)).adjusted() if value else 0


def _with_currency(amount: Number, places: int, currency: str) -> str:
    whole, fraction = f"{abs(rounded(amount, places)):,f}".split(".")
    symbol = _SYMBOLS.get(currency, f"{currency} ")
    return f"{'-' if amount < 0 else ''}{symbol}{whole}.{fraction.rstrip('0'):0<2}"
