"""A bill before and after repricing, by the model in the log."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from cachemeter.common.formatting import money, percent

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Line:
    """The requests on one model that have a price both before and after."""

    model: str | None
    requests: int | None
    before_usd: float
    after_usd: float


@dataclass(frozen=True)
class Repricing:
    model: str | None
    """None when only the rate card changed."""
    rows: int
    lines: tuple[Line, ...]
    left_out: dict[str, int]
    """The rows that cannot be compared, by reason."""
    repriced_usd: float | None
    """Of every row that has a new price, whether or not it had one before."""
    notes: tuple[str, ...]
    echo: dict[str, Any]

    @property
    def before_usd(self) -> float | None:
        return sum(line.before_usd for line in self.lines) if self.lines else None

    @property
    def after_usd(self) -> float | None:
        return sum(line.after_usd for line in self.lines) if self.lines else None

    def headline(self) -> str:
        where = f"On {self.model or 'this rate card'}"
        before, after = self.before_usd, self.after_usd
        if self.repriced_usd is None:
            return f"{where}, none of these requests can be priced."
        if before is None or after is None:
            return f"{where}, these requests would cost {money(self.repriced_usd)}."
        which = "these requests"
        if left_out := sum(self.left_out.values()):
            which = f"the {percent(1 - left_out / self.rows, 0)} of rows that can be compared"
        if abs(after - before) <= before * 1e-9:
            return f"{where}, {which} would cost the same: {money(after)}."
        change = (
            f", {percent(abs(after - before) / before)} {'less' if after < before else 'more'}"
            if before
            else ""
        )
        return f"{where}, {which} would cost {money(after)} instead of {money(before)}{change}."

    def to_dict(self) -> dict[str, Any]:
        return {
            **self.echo,
            "model": self.model,
            "before_usd": self.before_usd,
            "after_usd": self.after_usd,
            "repriced_usd": self.repriced_usd,
            "by_model": [asdict(line) for line in self.lines],
            "left_out": [{"reason": why, "rows": rows} for why, rows in self.left_out.items()],
            "notes": list(self.notes),
        }

    def frame(self) -> "pd.DataFrame":
        import pandas as pd

        table = pd.DataFrame(map(asdict, self.lines), columns=list(Line.__annotations__))
        return table.assign(change_usd=table["after_usd"] - table["before_usd"])
