"""What the analysis of misses returns."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING, Any, Self

from cachemeter.common.formatting import count, counted, money, percent
from cachemeter.logs.misses.causes import Cause
from cachemeter.logs.queries.filters import FilterOptions

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Loss:
    requests: int | None = 0
    """None for buckets that do not count their requests."""
    missed_tokens: int = 0
    usd: float = 0
    """Of the tokens that have rates."""
    unpriced_tokens: int = 0

    @classmethod
    def of(cls, row: Mapping[str, Any]) -> Self:
        tokens, unpriced = (round(row[name] or 0) for name in ("missed_tokens", "unpriced_tokens"))
        return cls(row["requests"], tokens, row["usd"] or 0.0, unpriced)

    @classmethod
    def total(cls, losses: Iterable["Loss"]) -> Self:
        parts = list(losses)
        counts = [part.requests for part in parts if part.requests is not None]
        return cls(
            sum(counts) if len(counts) == len(parts) else None,
            sum(part.missed_tokens for part in parts),
            sum(part.usd for part in parts),
            sum(part.unpriced_tokens for part in parts),
        )

    def less(self, part: "Loss") -> "Loss":
        return Loss(
            self.requests and max(0, self.requests - (part.requests or 0)),
            max(0, self.missed_tokens - part.missed_tokens),
            max(0, self.usd - part.usd),
            max(0, self.unpriced_tokens - part.unpriced_tokens),
        )

    @property
    def cost_usd(self) -> float | None:
        return self.usd if self.unpriced_tokens < self.missed_tokens else None

    def amount(self, *, at_most: bool = False) -> str:
        """In dollars, or in tokens where there are no rates."""
        size = f"{count(self.missed_tokens)} tokens" if self.cost_usd is None else money(self.usd)
        if self.cost_usd is not None and self.unpriced_tokens:
            size += f" + {count(self.unpriced_tokens)} unpriced tokens"
        return f"up to {size}" if at_most else size

    def to_dict(self) -> dict[str, Any]:
        return {
            "requests": self.requests,
            "missed_tokens": self.missed_tokens,
            "cost": {} if self.cost_usd is None else {"USD": self.usd},
            "unpriced_tokens": self.unpriced_tokens,
        }


@dataclass(frozen=True)
class Route:
    """One key's traffic on one model."""

    key_id: str | None
    model: str | None


@dataclass(frozen=True)
class Finding:
    cause: Cause
    route: Route
    loss: Loss
    title: str
    detail: str
    filters: FilterOptions
    """Selects its rows, when added to the filters that it was found under."""
    since: datetime | None = None
    until: datetime | None = None
    figures: Mapping[str, float | None] = field(default_factory=dict)

    @property
    def amount(self) -> str:
        return self.loss.amount(at_most=self.cause.at_most)

    def to_dict(self) -> dict[str, Any]:
        return {
            **_cause_fields(self.cause, self.loss),
            "title": self.title,
            "detail": self.detail,
            "advice": self.cause.advice,
            "key_id": self.route.key_id,
            "model": self.route.model,
            "since": self.since and self.since.isoformat(),
            "until": self.until and self.until.isoformat(),
            **self.figures,
        }


@dataclass(frozen=True)
class Misses:
    causes: Mapping[Cause, Loss]
    """Worth most first. No token is under two causes."""
    findings: tuple[Finding, ...]
    """The same losses by key and model, worth most first."""
    cache_rows: int
    """The rows that say what they read from the cache."""
    bill_usd: float | None
    """The whole selection at the same prices, where every row has one."""
    notes: tuple[str, ...]
    echo: Mapping[str, Any]

    @property
    def total(self) -> Loss:
        """Ceilings are left out."""
        return Loss.total(loss for cause, loss in self.causes.items() if not cause.at_most)

    def headline(self) -> str:
        total = self.total
        if not self.cache_rows:
            return "No request here reports cache reads, so misses cannot be measured."
        if not self.causes:
            return "No avoidable cache misses were found."
        if not total.missed_tokens:
            ceiling = self.causes[Cause.NEVER_HIT].amount(at_most=True)
            return f"Long prompts that never hit the cache may have cost {ceiling}."
        if total.cost_usd is None:
            return f"{counted(total.missed_tokens, 'token')} missed the cache, at unknown prices."
        if self.bill_usd and not total.unpriced_tokens:
            share = percent(total.usd / self.bill_usd, 0)
            return f"Cache misses cost {total.amount()}, {share} of the bill at catalogue rates."
        return f"Cache misses cost {total.amount()}."

    def to_dict(self) -> dict[str, Any]:
        return {
            **self.echo,
            "causes": [_cause_fields(cause, loss) for cause, loss in self.causes.items()],
            "total": self.total.to_dict(),
            "findings": [finding.to_dict() for finding in self.findings],
            "notes": list(self.notes),
        }

    def frame(self) -> "pd.DataFrame":
        """The causes, with a blank cost where there are no rates."""
        import pandas as pd

        rows = [
            _cause_fields(cause, loss) | {"cost_usd": loss.cost_usd}
            for cause, loss in self.causes.items()
        ]
        names = "cause requests missed_tokens cost_usd unpriced_tokens inferred at_most"
        table = pd.DataFrame(rows, columns=names.split())
        return table.astype({"requests": "Int64", "cost_usd": "float64"})


def _cause_fields(cause: Cause, loss: Loss) -> dict[str, Any]:
    return {
        "cause": cause.value,
        **loss.to_dict(),
        "inferred": cause.inferred,
        "at_most": cause.at_most,
    }
