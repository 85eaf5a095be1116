"""The headline figures of a selection, each against the period before."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from cachemeter.common.formatting import (
    UNKNOWN,
    compact,
    count,
    counted,
    duration,
    money,
    percent,
    signed,
)
from cachemeter.logs.queries.clock import DAY
from cachemeter.logs.queries.comparison import Comparison, Period, compare
from cachemeter.logs.queries.selection import Selection
from cachemeter.logs.queries.spend_change import CAUSES, SpendChange
from cachemeter.logs.queries.totals import Totals, amounts
from cachemeter.logs.queries.window import Window

Better = Literal["up", "down"] | None


@dataclass(frozen=True)
class Figure:
    """Ready to show."""

    label: str
    value: str
    change: str | None
    better: Better
    detail: str


@dataclass(frozen=True)
class Overview:
    current: Period
    covered: Window
    comparison: Comparison | None
    records_outcomes: bool

    @property
    def totals(self) -> Totals:
        return self.current.totals

    @property
    def notes(self) -> list[str]:
        notes = self.totals.notes
        if self.current.run_rate and self.covered.length < DAY * 0.95:
            length = duration(self.covered.length.total_seconds())
            notes.append(f"The run rate rests on only {length} of traffic.")
        return notes

    def headline(self) -> str:
        totals = self.totals
        if not totals.rows:
            return "No requests match."
        uncounted = totals.total_requests is None or totals.rows_without_request_count
        subject = "This usage" if uncounted else counted(totals.total_requests or 0, "request")
        cost = f"cost {amounts(totals.cost)}"
        if totals.unpriced_requests:
            known = any(totals.cost.values())
            cost = f"cost at least {amounts(totals.cost)}" if known else "could not be priced"
        if totals.cache_hit_rate is None:
            return f"{subject} {cost}."
        return f"{subject} {cost}, at a cache hit rate of {percent(totals.cache_hit_rate)}."

    def explain(self, change: SpendChange) -> str:
        when = self.comparison.describe() if self.comparison else ""
        if not change.change:
            return f"Spend in {change.currency} did not change {when}."
        moved = f"{'rose' if change.change > 0 else 'fell'} by"
        size = money(abs(change.change), change.currency)
        return f"Spend {moved} {size} {when}. The main cause is {main_cause(change)}."

    def figures(self) -> list[Figure]:
        totals = self.totals
        tokens = f"{compact(totals.input_tokens)} in, {compact(totals.output_tokens)} out"
        reads = f"{compact(totals.cache_read_tokens)} tokens read"
        has_outcomes = self.records_outcomes and totals.success_rate is not None
        return [
            *self._money("Spend", lambda period: period.totals.cost, _coverage(totals)),
            Figure(
                "Requests",
                count(totals.total_requests),
                self._change(lambda period: period.totals.total_requests, _relative),
                None,
                f"{percent(totals.success_rate)} succeeded" if has_outcomes else "",
            ),
            Figure(
                "Tokens",
                compact(totals.total_token_usage),
                self._change(lambda period: period.totals.total_token_usage, _relative),
                None,
                tokens,
            ),
            Figure(
                "Cache hit rate",
                percent(totals.cache_hit_rate),
                self._change(lambda period: period.totals.cache_hit_rate, _points),
                "up",
                "No cache, or none reported" if totals.cache_read_tokens is None else reads,
            ),
            Figure(
                "Net saving from the cache",
                money(totals.net_saving_usd),
                self._change(lambda p: p.totals.net_saving_usd, lambda a, b: signed(b - a)),
                "up",
                "Reads less write premiums, at catalogue rates",
            ),
            *self._money(
                "Monthly run rate", lambda period: period.run_rate, "730 hours at this pace"
            ),
        ]

    def to_dict(self) -> dict[str, Any]:
        return self.current.to_dict() | {
            "priced_share": self.totals.priced_share,
            "comparison": self.comparison and self.comparison.to_dict(),
            "notes": self.notes,
        }

    def _money(
        self, label: str, pick: Callable[[Period], dict[str, float]], detail: str
    ) -> list[Figure]:
        amounts = pick(self.current)

        def figure(currency: str) -> Figure:
            name = label if len(amounts) == 1 else f"{label} in {currency}"
            change = self._change(lambda period: pick(period).get(currency), _relative)
            return Figure(name, money(amounts[currency], currency), change, "down", detail)

        return list(map(figure, amounts)) or [Figure(label, UNKNOWN, None, None, detail)]

    def _change(
        self, pick: Callable[[Period], float | None], write: Callable[[float, float], str | None]
    ) -> str | None:
        if self.comparison is None:
            return None
        before, after = pick(self.comparison.earlier), pick(self.comparison.later)
        return None if before is None or after is None else write(before, after)


def overview(selection: Selection) -> Overview:
    current, comparison = compare(selection)
    return Overview(current, selection.covered, comparison, selection.profile.records_outcomes)


def main_cause(change: SpendChange) -> str:
    cause = change.main_cause
    return f"{CAUSES[cause].lower()}: {signed(change.shown_parts()[cause], change.currency)}"


def _coverage(totals: Totals) -> str:
    unit = "rows" if totals.rows_without_request_count else "requests"
    return f"{percent(totals.priced_share)} of {unit} priced"


def _relative(before: float, after: float) -> str | None:
    if before <= 0:
        return None
    growth = after / before - 1
    return f"{growth:+,.1%}" if abs(growth) >= 0.0005 else "0%"


def _points(before: float, after: float) -> str:
    points = 100 * (after - before)
    return f"{points:+.1f} points" if abs(points) >= 0.05 else "0 points"
