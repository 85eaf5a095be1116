"""A period against the one before it."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from cachemeter.estimates.request import HOURS_PER_MONTH
from cachemeter.logs.queries.clock import DAY, HOUR, WEEK, in_words
from cachemeter.logs.queries.metrics import measured
from cachemeter.logs.queries.selection import Selection
from cachemeter.logs.queries.spend_change import SpendChange, split_change
from cachemeter.logs.queries.totals import Money, Totals, sums_sql, totals_of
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


def compare(selection: Selection) -> tuple[Period, Comparison | None]:
    """The selection's own period, and a comparison if the log is long enough for one."""
    window = comparable_window(selection)
    if window is None:
        return _measure(selection, [selection.window])[0], None
    current, earlier, later = _measure(selection, [selection.window, window.previous(), window])
    if not current.totals.rows:
        return current, None
    changes = split_change(selection.during(earlier.window), selection.during(window))
    return current, Comparison(earlier, later, window == selection.window, changes)


def comparable_window(selection: Selection) -> Window | None:
    """Only periods that the log covers are compared, or a short export would look like growth."""
    window, covered, extent = selection.window, selection.covered, selection.profile.extent
    if extent is None or covered.end is None:
        return None
    if window.time_range != "all" and all(
        w.is_covered(extent) for w in (window, window.previous())
    ):
        return window
    # The allowance lets a fortnight's log that lacks a few minutes compare week with week.
    room = min(covered.length, (covered.end - extent.oldest) / 2) * 1.005
    step = next((step for step in (WEEK, DAY, HOUR, _MINUTE) if step <= room), None)
    if step is None or step < extent.longest_bucket:
        return None
    return window.between(covered.end - room // step * step, covered.end)


def _measure(selection: Selection, windows: list[Window]) -> list[Period]:
    """In one pass, though the windows may overlap."""
    extent = selection.profile.extent
    parameters: dict[str, object] = {}
    flags = ["timestamp IS NOT NULL AS dated"]
    for index, window in enumerate(windows):
        condition, bounds = window.condition(extent, f"period_{index}")
        flags.append(f"{condition} AS inside_{index}")
        parameters |= bounds
    around = selection.during(_around(windows))
    parts = around.records(
        f"""
        SELECT {", ".join(flags)}, {sums_sql(selection)}
        FROM {measured(around)} GROUP BY ALL
        """,
        parameters,
    )
    periods = []
    for index, window in enumerate(windows):
        inside = [part for part in parts if part[f"inside_{index}"]]
        dated = totals_of([part for part in inside if part["dated"]], selection)
        months = months_in(window.covered(extent))
        run_rate = {name: cost / months for name, cost in dated.cost.items()} if months else {}
        periods.append(Period(window, totals_of(inside, selection), run_rate))
    return periods


def _around(windows: list[Window]) -> Window:
    """With a day to spare at each end, for buckets that keep their own dates."""
    ends = [moment for window in windows for moment in (window.start, window.end) if moment]
    first = windows[0]
    return first if first.time_range == "all" else first.between(min(ends) - DAY, max(ends) + DAY)
