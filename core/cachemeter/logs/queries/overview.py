"""The headline figures of a selection, each against the period before."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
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
from cachemeter.logs.queries.rhythm import paced_length
from cachemeter.logs.queries.selection import Selection
from cachemeter.logs.queries.spend_change import CAUSES, SpendChange
from cachemeter.logs.queries.totals import Totals, amounts

Better = Literal["up", "down"] | None


@dataclass(frozen=True)
class Figure:
    """Ready to show."""

    label: str
    value: str
    change: str | None
    better: Better
    detail: str
    part_value: str | None = None
    """Where only the last part of the window is compared, the value that `change` is about."""


@dataclass(frozen=True)
class Overview:
    current: Period
    paced_length: timedelta
    """The time that the run rate spreads the spend over."""
    comparison: Comparison | None
    records_outcomes: bool

    @property
    def totals(self) -> Totals:
        return self.current.totals

    @property
    def notes(self) -> list[str]:
        notes = self.totals.notes
        if self.current.run_rate and self.paced_length < DAY * 0.95:
            length = duration(self.paced_length.total_seconds())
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
        days = f"{self.paced_length / DAY:,.1f}".removesuffix(".0")
        pace = f"the pace of these {days} days" if self.paced_length > DAY * 1.05 else "this pace"
        return [
            *self._money("Spend", lambda period: period.totals.cost, _coverage(totals)),
            self._figure(
                "Requests",
                lambda period: period.totals.total_requests,
                count,
                f"{percent(totals.success_rate)} succeeded" if has_outcomes else "",
            ),
            self._figure("Tokens", lambda period: period.totals.total_token_usage, compact, tokens),
            self._figure(
                "Cache hit rate",
                lambda period: period.totals.cache_hit_rate,
                percent,
                "No cache, or none reported" if totals.cache_read_tokens is None else reads,
                "up",
                _points,
            ),
            self._figure(
                "Net saving from the cache",
                lambda period: period.totals.net_saving_usd,
                money,
                "Reads less write premiums, at catalogue rates",
                "up",
                lambda before, after: signed(after - before),
            ),
            *self._money("Monthly run rate", lambda p: p.run_rate, f"730 hours at {pace}"),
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
            show = partial(money, currency=currency)
            return self._figure(name, lambda p: pick(p).get(currency), show, detail, "down")

        return list(map(figure, amounts)) or [Figure(label, UNKNOWN, None, None, detail)]

    def _figure(
        self,
        label: str,
        pick: Callable[[Period], float | None],
        show: Callable[[float | None], str],
        detail: str,
        better: Better = None,
        write: Callable[[float, float], str | None] | None = None,
    ) -> Figure:
        change = part_value = None
        if comparison := self.comparison:
            before, after = pick(comparison.earlier), pick(comparison.later)
            if before is not None and after is not None:
                change = (write or _relative)(before, after)
                part_value = show(after) if comparison.part else None
        return Figure(label, show(pick(self.current)), change, better, detail, part_value)


def overview(selection: Selection) -> Overview:
    current, comparison = compare(selection)
    length = paced_length(selection.profile, selection.window)
    return Overview(current, length, comparison, selection.profile.records_outcomes)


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
