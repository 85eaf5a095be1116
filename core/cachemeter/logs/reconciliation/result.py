"""What a reconciliation found. A gap is billed less computed."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from datetime import date
from typing import TYPE_CHECKING, Any

from cachemeter.common.errors import InputError, quoted
from cachemeter.common.formatting import money, percent

if TYPE_CHECKING:
    import pandas as pd

ROUNDING = "rounding"
GROUPINGS = {"day": ("day",), "model": ("model",), "both": ("day", "model")}


@dataclass(frozen=True)
class Line:
    day: date | None
    model: str | None
    """Or a charge that belongs to no model, such as web search."""
    computed: float | None
    """None where all of the usage is unpriced."""
    billed: float | None
    """None against an invoice's total, which has no lines."""
    cause: str | None = None

    @property
    def gap(self) -> float | None:
        return None if self.billed is None else round(self.billed - (self.computed or 0), 10)


@dataclass(frozen=True)
class Cause:
    """Inferred from the shape of the gap."""

    cause: str
    amount: float
    explanation: str


@dataclass(frozen=True)
class Reconciliation:
    currency: str
    computed: float | None
    billed: float
    lines: tuple[Line, ...]
    causes: tuple[Cause, ...]
    """The largest first. Their amounts add up to the gap."""
    unpriced_rows: int
    notes: tuple[str, ...]

    @property
    def gap(self) -> float:
        return round(self.billed - (self.computed or 0), 10)

    @property
    def agrees(self) -> bool:
        return all(cause.cause == ROUNDING for cause in self.causes)

    @property
    def is_itemised(self) -> bool:
        return any(line.billed is not None for line in self.lines)

    def headline(self) -> str:
        billed, computed = money(self.billed, self.currency), money(self.computed, self.currency)
        if self.computed is None:
            return f"The bill is {billed}, but none of the usage in the logs has a price."
        if self.agrees:
            to_rounding = ", to within rounding" if self.causes else ""
            return f"The bill of {billed} agrees with the {computed} computed{to_rounding}."
        if not round(self.gap, 2):
            return f"The bill of {billed} matches the total computed, but its lines differ."
        share = f" ({percent(abs(self.gap) / self.computed)})" if self.computed > 0 else ""
        size, side = money(abs(self.gap), self.currency), "more" if self.gap > 0 else "less"
        return f"The bill of {billed} is {size}{share} {side} than the {computed} computed."

    def grouped(self, by: str = "both") -> list[Line]:
        if by not in GROUPINGS:
            raise InputError(f"`by` must be day, model or both, not {quoted(by)}.")
        if by == "both":
            return list(self.lines)
        groups = defaultdict(list)
        for line in self.lines:
            groups[(line.day, None) if by == "day" else (None, line.model)].append(line)
        summed = [
            Line(day, model, total(n.computed for n in lines), total(n.billed for n in lines))
            for (day, model), lines in groups.items()
        ]
        return (
            summed if by == "day" else sorted(summed, key=lambda n: -abs(n.gap or n.computed or 0))
        )

    def records(self, by: str = "both") -> list[dict[str, Any]]:
        lines = self.grouped(by)
        names = (*GROUPINGS[by], "computed", "billed", "gap", *["cause"] * (by == "both"))
        return [
            {name: getattr(line, name) for name in names}
            | ({"day": line.day.isoformat()} if line.day else {})
            for line in lines
        ]

    def frame(self, by: str = "both") -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self.records(by))

    def to_dict(self) -> dict[str, Any]:
        totals = ("currency", "computed", "billed", "gap", "agrees", "unpriced_rows")
        return {
            **{name: getattr(self, name) for name in totals},
            "causes": [asdict(cause) for cause in self.causes],
            "by_day": self.records("day"),
            "by_model": self.records("model"),
            "lines": self.records(),
            "notes": list(self.notes),
        }


def total(amounts: Iterable[float | None]) -> float | None:
    """None when none of them is known."""
    known = [amount for amount in amounts if amount is not None]
    return sum(known) if known else None
