"""The summary of a selection, whole and by day, model, key or any other dimension."""

from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Any

from cachemeter.logs.queries.dimensions import Member, find_dimension
from cachemeter.logs.queries.filters import Value
from cachemeter.logs.queries.intervals import PERIODS, Interval, find_interval
from cachemeter.logs.queries.metrics import measured
from cachemeter.logs.queries.selection import Selection
from cachemeter.logs.queries.totals import Totals, sums_sql, total_up, totals_of
from cachemeter.logs.queries.window import Window

if TYPE_CHECKING:
    import pandas as pd

_OTHER_NAMES = {
    "date": "day",
    "hourly": "hour",
    "daily": "day",
    "weekly": "week",
    "monthly": "month",
}


@dataclass(frozen=True)
class Group:
    value: Value
    """The raw id, name, status or date."""
    label: str
    totals: Totals


@dataclass(frozen=True)
class Summary(Totals):
    window: Window
    rejected_rows: int
    duplicate_rows: int
    by: str | None
    groups: list[Group]
    names_a_key: bool

    def to_dict(self) -> dict[str, Any]:
        document = self.window.echo() | self._fields(self)
        if self.by:
            document["by"] = self.by
            document["groups"] = [
                {"group": group.value, "label": group.label} | self._fields(group.totals)
                for group in self.groups
            ]
        return document

    def frame(self) -> "pd.DataFrame":
        """One row for each group, or for the whole, with a cost column for each currency."""
        import pandas as pd

        groups = self.groups if self.by else [Group(None, "All", self)]
        rows = [{"group": g.value, "label": g.label} | Totals.to_dict(g.totals) for g in groups]
        return pd.json_normalize(rows, sep="_").drop(columns="byok", errors="ignore")

    def _fields(self, totals: Totals) -> dict[str, Any]:
        # A row that was left out belongs to the load, and not to any one group.
        left_out = {"rejected_rows": self.rejected_rows, "duplicate_rows": self.duplicate_rows}
        fields = Totals.to_dict(totals) | (left_out if totals is self else dict.fromkeys(left_out))
        if self.names_a_key:
            fields["total_cost_pkr"] = totals.cost.get("PKR", None if totals.rows else 0.0)
        return fields


def summarise(selection: Selection, by: str | None = None) -> Summary:
    typed = (by or "").strip()
    by = _OTHER_NAMES.get(typed, typed) or None
    totals, groups = _by_group(selection, by) if by else (total_up(selection), [])
    report = selection.store.report
    return Summary(
        **vars(totals),
        window=selection.window,
        rejected_rows=report.rejected_rows,
        duplicate_rows=report.duplicate_rows,
        by=by,
        groups=groups,
        names_a_key=bool(selection.filters.key_id),
    )


def _by_group(selection: Selection, by: str) -> tuple[Totals, list[Group]]:
    if by.lower() in PERIODS:
        interval = find_interval(by)
        rows = _sums_by(selection, interval.key_sql(selection), "value", {})
        periods = (_period_name(row.pop("value"), interval, selection.window) for row in rows)
        members = [Member(period, period or "No time") for period in periods]
    else:
        dimension = find_dimension(by, "by")
        order = "value" if dimension.levels else 'cost_0 DESC, "rows" DESC, value'
        rows = _sums_by(selection, dimension.sql, order, dict(dimension.parameters))
        members = [dimension.member(row.pop("value"), selection.profile) for row in rows]
    groups = [
        Group(member.value, member.label, totals_of([row], selection))
        for member, row in zip(members, rows, strict=True)
    ]
    return totals_of(rows, selection), groups


def _sums_by(
    selection: Selection, value: str, order: str, parameters: dict[str, object]
) -> list[dict[str, Any]]:
    return selection.limited(
        f"""
        SELECT {value} AS value, {sums_sql(selection)} FROM {measured(selection)}
        GROUP BY 1 ORDER BY {order}
        """,
        parameters,
        "Choose another `by`, or narrow the filters.",
    )


def _period_name(key: datetime | None, interval: Interval, window: Window) -> str | None:
    if key is None:
        return None
    if interval.is_fine:
        return window.stamp(interval.start(key, window.zone))
    return f"{key:%Y-%m}" if interval.is_month else key.date().isoformat()
