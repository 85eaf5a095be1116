"""A period against the one before it."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from cachemeter.estimates.request import HOURS_PER_MONTH
from cachemeter.logs.queries.clock import DAY, HOUR, WEEK, in_words
from cachemeter.logs.queries.selection import Selection
from cachemeter.logs.queries.spend_change import SpendChange, split_change
from cachemeter.logs.queries.totals import Money, Totals, total_up
from cachemeter.logs.queries.window import Window

_MINUTE = timedelta(minutes=1)
_SHORTEST_PACE = 30 * _MINUTE


@dataclass(frozen=True)
class Period:
    window: Window
    totals: Totals
    run_rate: Money
    """Spend over a month of 730 hours at this period's pace; empty if it is too short to say."""

    def to_dict(self) -> dict[str, Any]:
        return self.window.echo() | self.totals.to_dict() | {"run_rate": self.run_rate}


@dataclass(frozen=True)
class Comparison:
    earlier: Period
    later: Period
    whole_window: bool
    """False where the log has no previous period, so that `later` is the window's last part."""
    spend_change: list[SpendChange]

    @property
    def part(self) -> str | None:
        """Which part of the window is compared, unless it all is."""
        return None if self.whole_window else f"last {in_words(self.later.window.length)}"

    def describe(self) -> str:
        before = f"against the {in_words(self.later.window.length)} before"
        return f"in the {self.part}, {before}" if self.part else before

    def to_dict(self) -> dict[str, Any]:
        return {
            "whole_window": self.whole_window,
            "earlier": self.earlier.to_dict(),
            "later": self.later.to_dict(),
            "spend_change": {change.currency: change.to_dict() for change in self.spend_change},
        }


def months_in(window: Window) -> float | None:
    """None for a window too short to stand for a month."""
    return window.length / (HOURS_PER_MONTH * HOUR) if window.length >= _SHORTEST_PACE else None


def measure_period(selection: Selection) -> Period:
    totals = total_up(selection)
    covered = selection.covered
    months = months_in(covered)
    if months is None:
        return Period(selection.window, totals, {})
    dated = total_up(selection.during(covered)) if totals.undated_rows else totals
    run_rate = {currency: cost / months for currency, cost in dated.cost.items()}
    return Period(selection.window, totals, run_rate)


def compare(selection: Selection, current: Period) -> Comparison | None:
    """Only periods that the log covers are compared, or a short export would look like growth."""
    window, extent = selection.window, selection.profile.extent
    covered = selection.covered
    if extent is None or covered.end is None:
        return None
    whole = window.time_range != "all" and all(
        part.is_covered(extent) for part in (window, window.previous())
    )
    if not whole:
        # The allowance lets a fortnight's log that lacks a few minutes compare week with week.
        room = min(covered.length, (covered.end - extent.oldest) / 2) * 1.005
        step = next((step for step in (WEEK, DAY, HOUR, _MINUTE) if step <= room), None)
        if step is None or step < extent.longest_bucket:
            return None
        window = window.between(covered.end - room // step * step, covered.end)
    earlier, later = selection.during(window.previous()), selection.during(window)
    return Comparison(
        measure_period(earlier),
        current if whole else measure_period(later),
        whole,
        split_change(earlier, later),
    )
