"""The likeliest reason for each gap, inferred from its shape."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import date
from statistics import median_low

from cachemeter.common.formatting import percent
from cachemeter.logs.reconciliation.cells import Cell
from cachemeter.logs.reconciliation.result import ROUNDING, Cause, total

LABELS = {
    ROUNDING: "Rounding",
    "other_charges": "Not model usage",
    "outside_logs": "Days outside the logs",
    "missing_usage": "Not in the logs",
    "not_billed": "Not on the bill",
    "unpriced": "Unpriced usage",
    "reported_cost": "The log's own costs",
    "rate_difference": "A different rate",
    "token_class": "One token class",
    "day_boundary": "Billed on another day",
    "partial_day": "Part of a day",
    "unexplained": "Unexplained",
}
_EXPLANATIONS = {
    ROUNDING: "The bill rounds to the cent.",
    "other_charges": "The bill has charges or credits that no request accounts for: {}.",
    "outside_logs": "The bill covers days before or after the logs.",
    "missing_usage": "The logs have no request to {} on some billed days. Another key or "
    "application may have made them.",
    "not_billed": "The logs have usage of {} that the bill lacks. It may be on another account, "
    "or free.",
    "unpriced": "Some usage of {} has no price, so the computed cost leaves it out. Add its rate "
    "to a rate card.",
    "reported_cost": "The costs that the log reports for {} differ from list prices, and the bill "
    "agrees with list prices.",
    "rate_difference": "The bill for {} is a steady {detail} the computed cost, as with a "
    "negotiated rate, a service tier or a regional price. Put your rates in a rate card.",
    "token_class": "For {}, only {detail} differ. Check that rate and, for writes, the lifetime.",
    "day_boundary": "Some usage of {} was billed on the day before or after. Check the log's "
    "time zone.",
    "partial_day": "The logs may cover only part of their first or last day.",
    "unexplained": "The logs do not account for this gap in the cost of {}. Look for traffic "
    "that was not logged, retries, tax, credits and discounts.",
}
_STEADY_WITHIN = 0.002
_MOST_NAMED = 3

# A cause's code, and what sets it apart from others with that code.
Reason = tuple[str, str]


def explain(cells: list[Cell]) -> list[Reason | None]:
    """One for each cell, or None where it has no gap."""
    days = sorted({cell.day for cell in cells if cell.usage and cell.day})
    by_name = defaultdict(list)
    for cell in cells:
        by_name[cell.name].append(cell)
    ratios = {name: _steady_ratio(alike) for name, alike in by_name.items()}
    reasons: list[Reason | None] = []
    for cell in cells:
        reason = _plain_reason(cell) or _price_reason(cell, ratios[cell.name])
        if reason in (None, ("missing_usage", ""), ("not_billed", "")):
            reason = _time_reason(cell, by_name[cell.name], days) or reason
        reasons.append(reason or ("unexplained", "") if abs(cell.gap) > 1e-9 else None)
    return reasons


def gather(found: Iterable[tuple[Reason, str, float]]) -> tuple[Cause, ...]:
    """Causes, from each gap's reason, model and amount."""
    groups = defaultdict(list)
    for reason, name, amount in found:
        groups[reason].append((name, amount))
    causes = []
    for (code, detail), gaps in groups.items():
        names = list(dict.fromkeys(name for name, _ in sorted(gaps, key=lambda g: -abs(g[1]))))
        more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
        text = _EXPLANATIONS[code].format(", ".join(names[:_MOST_NAMED]) + more, detail=detail)
        causes.append(Cause(code, round(sum(amount for _, amount in gaps), 10), text))
    return tuple(sorted(causes, key=lambda cause: -abs(cause.amount)))


def _plain_reason(cell: Cell) -> Reason | None:
    if cell.gap > 0 and any(part.unpriced_rows for part in cell.usage):
        return "unpriced", ""
    if not cell.usage:
        is_model = any(c.model or c.token_class or not c.item for c in cell.charges)
        return "missing_usage" if is_model else "other_charges", ""
    if abs(cell.gap) <= cell.tolerance:
        return ROUNDING, ""
    return None if cell.charges else ("not_billed", "")


def _price_reason(cell: Cell, ratio: float | None) -> Reason | None:
    if abs(cell.billed - (total(part.list_cost for part in cell.usage) or 0)) <= cell.tolerance:
        return "reported_cost", ""
    if ratio is not None and _fits(cell.computed or 0, cell.billed, ratio, cell.tolerance):
        return (
            "rate_difference",
            f"{percent(round(abs(ratio - 1), 3))} {'above' if ratio > 1 else 'below'}",
        )
    used = {name: sides for name, sides in cell.by_class().items() if max(sides) > cell.tolerance}
    differing = [name for name, (a, b) in used.items() if abs(a - b) > cell.tolerance]
    if len(differing) == 1 < len(used):
        return "token_class", differing[0] + ("" if differing[0].endswith("s") else " tokens")
    return None


def _time_reason(cell: Cell, alike: list[Cell], days: list[date]) -> Reason | None:
    if cell.day is None:
        return None
    for other in alike:
        is_adjacent = other.day and abs((other.day - cell.day).days) == 1
        if is_adjacent and abs(cell.gap + other.gap) <= cell.tolerance + other.tolerance:
            return "day_boundary", ""
    # A log in local time moves a little of every day into the next.
    if len(alike) > 1 and abs(sum(c.gap for c in alike)) <= sum(c.tolerance for c in alike):
        return "day_boundary", ""
    if not days or not days[0] <= cell.day <= days[-1]:
        return "outside_logs", ""
    is_edge = cell.day in (days[0], days[-1]) and len(days) > 1
    if is_edge and cell.gap > 0 and not all(part.is_whole_day for part in cell.usage):
        return "partial_day", ""
    return None


def _steady_ratio(cells: list[Cell]) -> float | None:
    """Billed ÷ computed, where most of a model's days or token classes show the same one."""
    pairs = [
        (ours, theirs, cell.tolerance)
        for cell in cells
        if cell.charges
        for ours, theirs in cell.by_class().values() or [(cell.computed or 0, cell.billed)]
        if ours > 4 * cell.tolerance
    ]
    if len(pairs) < 2:
        return None
    # Rounding blurs the ratio of a small amount.
    larger = sorted(pairs, reverse=True)[: (len(pairs) + 1) // 2]
    ratio = median_low(theirs / ours for ours, theirs, _ in larger)
    fitting = sum(_fits(ours, theirs, ratio, tolerance) for ours, theirs, tolerance in pairs)
    return ratio if fitting >= max(2, len(pairs) / 2) and abs(ratio - 1) >= 0.005 else None


def _fits(computed: float, billed: float, ratio: float, tolerance: float) -> bool:
    return abs(billed - computed * ratio) <= tolerance + _STEADY_WITHIN * computed
