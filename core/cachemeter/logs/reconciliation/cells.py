"""Pairing usage with the bill's lines: one cell for each day and model."""

from dataclasses import dataclass, field, replace
from datetime import date

from cachemeter.logs.reconciliation.ledger import WEB_SEARCH, Charge, Usage
from cachemeter.logs.reconciliation.result import total

ALL_MODELS = "All models"
_HALF_A_CENT = 0.005
_NEGLIGIBLE = 1e-6


@dataclass
class Cell:
    day: date | None
    name: str
    usage: list[Usage] = field(default_factory=list)
    charges: list[Charge] = field(default_factory=list)
    is_rounded: bool = False
    """The bill gives each line to the cent."""

    @property
    def computed(self) -> float | None:
        return total(part.cost for part in self.usage) if self.usage else 0

    @property
    def billed(self) -> float:
        return sum(charge.amount for charge in self.charges)

    @property
    def gap(self) -> float:
        return self.billed - (self.computed or 0)

    @property
    def tolerance(self) -> float:
        lines = max(1, sum(charge.lines for charge in self.charges))
        return _NEGLIGIBLE + _HALF_A_CENT * lines * self.is_rounded

    def by_class(self) -> dict[str, tuple[float, float]]:
        """Computed and billed for each token class, where the bill names them all."""
        if not self.usage or not all(charge.token_class for charge in self.charges):
            return {}
        return {
            name: (
                sum(part.by_class[name] or 0 for part in self.usage),
                sum(charge.amount for charge in self.charges if charge.token_class == name),
            )
            for name in self.usage[0].by_class
        }


def pair(usage: list[Usage], charges: list[Charge]) -> list[Cell]:
    # An export that was not grouped by model can be compared only by day.
    ungrouped = {c.provider for c in charges if not c.model and (not c.item or c.token_class)}
    if any(part.model is None and part.is_whole_day for part in usage):
        ungrouped |= {part.vendor for part in usage if part.model is None}
    searches_apart = any(charge.is_search for charge in charges)
    by_day = all(charge.day for charge in charges)
    is_rounded = all(charge.in_whole_cents for charge in charges)
    cells: dict[tuple[date | None, str], Cell] = {}

    def cell(day: date | None, name: str) -> Cell:
        day = day if by_day else None
        return cells.setdefault((day, name), Cell(day, name, is_rounded=is_rounded))

    def name_of(side: Usage | Charge, vendor: str | None) -> str:
        if ungrouped & {vendor, None}:
            return ALL_MODELS
        return (side.priced_as or "").partition("/")[2] or side.model or "Unnamed model"

    for part in usage:
        if searches_apart and part.search_cost:
            searches, tokens = _split_searches(part)
            cell(part.day, WEB_SEARCH).usage.append(searches)
            cell(part.day, name_of(part, part.vendor)).usage.append(tokens)
        else:
            cell(part.day, name_of(part, part.vendor)).usage.append(part)
    for charge in charges:
        name = name_of(charge, charge.provider)
        if charge.is_search:
            name = WEB_SEARCH
        elif charge.item and not charge.model and not charge.token_class:
            name = charge.item.replace("_", " ").capitalize()
        cell(charge.day, name).charges.append(charge)
    return sorted(cells.values(), key=lambda cell: (cell.day or date.max, cell.name))


def _split_searches(part: Usage) -> tuple[Usage, Usage]:
    fee = part.search_cost
    return (
        replace(part, cost=fee, list_cost=fee, unpriced_rows=0),
        replace(part, cost=(part.cost or 0) - fee, list_cost=(part.list_cost or 0) - fee),
    )
