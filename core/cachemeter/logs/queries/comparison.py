"""A period against the one before it."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from cachemeter.logs.queries.clock import DAY, HOUR, WEEK, in_words
from cachemeter.logs.queries.metrics import measured
from cachemeter.logs.queries.rhythm import months_in, period_before, with_idle_time
from cachemeter.logs.queries.selection import Selection
from cachemeter.logs.queries.spend_change import SpendChange, split_change
from cachemeter.logs.queries.totals import Money, Totals, sums_sql, totals_of
from cachemeter.logs.queries.window import Window, around

_MINUTE = timedelta(minutes=1)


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
        earlier, later = self.earlier.window, self.later.window
        before = f"against the {in_words(later.length)} before"
        if earlier.end != later.start:
            days = round((later.walls[0] - earlier.walls[0]) / DAY)
            before = f"against the same time {'a day' if days == 1 else f'{days} days'} earlier"
        return f"in the {self.part}, {before}" if self.part else before

    def to_dict(self) -> dict[str, Any]:
        return {
            "whole_window": self.whole_window,
            "earlier": self.earlier.to_dict(),
            "later": self.later.to_dict(),
            "spend_change": {change.currency: change.to_dict() for change in self.spend_change},
        }


def compare(selection: Selection) -> tuple[Period, Comparison | None]:
    """The selection's own period, and a comparison if the log is long enough for one."""
    windows = comparable_windows(selection)
    if windows is None:
        return _measure(selection, [selection.window])[0], None
    current, earlier, later = _measure(selection, [selection.window, *windows])
    if not current.totals.rows:
        return current, None
    changes = split_change(selection.during(earlier.window), selection.during(later.window))
    return current, Comparison(earlier, later, later.window == selection.window, changes)


def comparable_windows(selection: Selection) -> tuple[Window, Window] | None:
    """Only periods that the log covers are compared, or a short export would look like growth."""
    window, covered, profile = selection.window, selection.covered, selection.profile
    extent = profile.extent
    if extent is None or covered.end is None:
        return None

    def is_known(period: Window) -> bool:
        """Whether the log lacks none of it but time that is usually idle."""
        part = period.covered(extent)
        return period.is_covered(extent) or with_idle_time(profile, part) >= period.length

    if window.time_range != "all" and is_known(window):
        earlier = period_before(profile, window)
        if earlier and is_known(earlier):
            return earlier, window
    logged = with_idle_time(profile, window.between(extent.oldest, covered.end))
    # The allowance lets a fortnight's log that lacks a few minutes compare week with week.
    room = min(covered.length, logged / 2) * 1.005
    step = next((step for step in (WEEK, DAY, HOUR, _MINUTE) if step <= room), None)
    if step is None or step < extent.longest_bucket:
        return None
    later = window.between(covered.end - room // step * step, covered.end)
    earlier = period_before(profile, later)
    return (
        (earlier, later) if earlier and (earlier == later.previous() or is_known(earlier)) else None
    )


def _measure(selection: Selection, windows: list[Window]) -> list[Period]:
    """In one pass, though the windows may overlap."""
    extent = selection.profile.extent
    parameters: dict[str, object] = {}
    flags = ["timestamp IS NOT NULL AS dated"]
    for index, window in enumerate(windows):
        condition, bounds = window.condition(extent, f"period_{index}")
        flags.append(f"{condition} AS inside_{index}")
        parameters |= bounds
    nearby = selection.during(around(windows))
    parts = nearby.records(
        f"""
        SELECT {", ".join(flags)}, {sums_sql(selection)}
        FROM {measured(nearby)} GROUP BY ALL
        """,
        parameters,
    )
    periods = []
    for index, window in enumerate(windows):
        inside = [part for part in parts if part[f"inside_{index}"]]
        dated = totals_of([part for part in inside if part["dated"]], selection)
        months = months_in(selection.profile, window)
        run_rate = {name: cost / months for name, cost in dated.cost.items()} if months else {}
        periods.append(Period(window, totals_of(inside, selection), run_rate))
    return periods
