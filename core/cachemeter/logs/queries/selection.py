"""The rows that the filters choose, as a WHERE clause with bound parameters."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import Any, Self

from cachemeter.common.errors import InputError, quoted
from cachemeter.logs.queries.dimensions import DIMENSIONS, Dimension, Member, find_dimension
from cachemeter.logs.queries.filters import OUTCOMES, Filters, Value
from cachemeter.logs.queries.profile import Named, Profile
from cachemeter.logs.queries.window import Window, around
from cachemeter.logs.sql import literal
from cachemeter.logs.store import LogStore

MAX_RESULT_ROWS = 500_000
_MOST_CANDIDATES = 2_000


@dataclass(frozen=True)
class Selection:
    profile: Profile
    filters: Filters
    window: Window
    matches: str
    """The conditions other than time."""
    match_parameters: Mapping[str, object]

    @classmethod
    def of(cls, profile: Profile, filters: Filters) -> Self:
        for currency, _ in filters.exchange_rate:
            if currency not in profile.currencies:
                raise InputError(f"`exchange_rate`: this log has no costs in {quoted(currency)}.")
        conditions = []
        parameters: dict[str, object] = {}
        for position, (_, dimension, values) in enumerate(_wanted(filters)):
            stored = [dimension.stored(value) for value in _ids(profile, dimension, values)]
            bound = {f"match_{position}_{i}": v for i, v in enumerate(stored) if v is not None}
            tests = [f"({dimension.sql}) IN (${', $'.join(bound)})"] if bound else []
            tests += [f"({dimension.sql}) IS NULL"] if None in stored else []
            conditions.append(" OR ".join(tests) or "true")
            parameters |= bound | dict(dimension.parameters)
        if filters.status:
            conditions.append(" OR ".join(map(_status_sql, filters.status)))
        if filters.subset:
            conditions.append(filters.subset.sql)
            parameters |= dict(filters.subset.parameters)
        matches = " AND ".join(f"({condition})" for condition in conditions) or "true"
        return cls(profile, filters, Window.of(filters, profile.extent), matches, parameters)

    def spelt_right(self) -> Self:
        """Refuse a name that no row of the load has, since its zero would pass for an answer."""
        for field, dimension, values in _wanted(self.filters):
            if dimension.levels or dimension.name == "status":
                continue
            for value in (value for value in values if value is not None):
                alone = self.of(self.profile, Filters.check({"where": {dimension.name: value}}))
                if alone.is_empty():
                    hint = _did_you_mean(self.profile, dimension, str(value))
                    raise InputError(f"`{field}`: no row in these logs has {quoted(value)}. {hint}")
        return self

    @property
    def store(self) -> LogStore:
        return self.profile.store

    @property
    def where(self) -> str:
        """A condition on the unqualified columns of `requests`."""
        return f"{self.window.condition(self.profile.extent, 'window')[0]} AND {self.matches}"

    @property
    def parameters(self) -> dict[str, object]:
        return {**self.match_parameters, **self.window.condition(self.profile.extent, "window")[1]}

    @property
    def is_narrowed(self) -> bool:
        return self.matches != "true" or self.window.time_range != "all"

    @property
    def covered(self) -> Window:
        return self.window.covered(self.profile.extent)

    @property
    def currencies(self) -> list[str]:
        """Those that totals are given in, the most used first."""
        rates = dict(self.filters.exchange_rate)
        return list(dict.fromkeys("USD" if c in rates else c for c in self.profile.currencies))

    @property
    def cost_sql(self) -> str:
        """A row's cost, in the currency that `currency_sql` gives."""
        rates = (f"WHEN {literal(c)} THEN {rate:.17e}" for c, rate in self.filters.exchange_rate)
        cases = " ".join(rates)
        return f"cost / CASE currency {cases} ELSE 1 END" if cases else "cost"

    @property
    def currency_sql(self) -> str:
        converted = ", ".join(literal(currency) for currency, _ in self.filters.exchange_rate)
        return f"if(currency IN ({converted}), 'USD', currency)" if converted else "currency"

    @property
    def costs(self) -> dict[str | None, str]:
        """SQL for a row's cost in each currency, which is NULL in all but its own."""
        if len(self.currencies) <= 1:
            return {next(iter(self.currencies), None): self.cost_sql}
        return {
            currency: f"if({self.currency_sql} = {literal(currency)}, {self.cost_sql}, NULL)"
            for currency in self.currencies
        }

    @property
    def notes(self) -> list[str]:
        return [
            f"Totals are in US dollars, at {rate:,.10g} {currency} to the dollar."
            for currency, rate in self.filters.exchange_rate
        ]

    def is_empty(self) -> bool:
        return not self.records(f"SELECT 1 FROM requests WHERE {self.where} LIMIT 1")

    def during(self, window: Window) -> Self:
        return replace(self, window=window)

    def during_any(self, windows: Sequence[Window]) -> Self:
        conditions, parameters = [], dict(self.match_parameters)
        for index, window in enumerate(windows):
            condition, bounds = window.condition(self.profile.extent, f"any_{index}")
            conditions.append(condition)
            parameters |= bounds
        matches = f"{self.matches} AND ({' OR '.join(conditions)})"
        return replace(self, window=around(windows), matches=matches, match_parameters=parameters)

    def commonest(self, name: str, most: int) -> list[Member]:
        """The groups of a dimension that a filter can offer."""
        dimension = DIMENSIONS[name]
        return [dimension.member(v, self.profile) for v in _commonest(self, dimension, most)]

    def named(self, kind: str) -> list[Named]:
        """The keys or the projects that these rows use."""
        rows = self.records(f"SELECT DISTINCT {kind}_id AS id FROM requests WHERE {self.where}")
        used = {row["id"] for row in rows}
        return [entry for entry in self.profile.named(kind).values() if entry.id in used]

    def echo(self) -> dict[str, Any]:
        """The window that was applied, for a result's JSON."""
        return self.window.echo()

    def records(self, sql: str, parameters: Mapping[str, object] = {}) -> list[dict[str, Any]]:
        """Run SQL that holds `where`, with any parameters of its own."""
        # DuckDB refuses a parameter that the statement does not use.
        used = set(re.findall(r"\$(\w+)", sql))
        given = {**self.parameters, **parameters}
        return self.store.records(sql, {name: given[name] for name in used & given.keys()})

    def limited(
        self, sql: str, parameters: Mapping[str, object], advice: str
    ) -> list[dict[str, Any]]:
        """As `records`, for a result whose size the user's choices decide."""
        rows = self.records(f"{sql} LIMIT {MAX_RESULT_ROWS + 1}", parameters)
        refuse_too_many(len(rows), advice)
        return rows


def refuse_too_many(rows: int, advice: str) -> None:
    if rows > MAX_RESULT_ROWS:
        raise InputError(f"The result would have more than {MAX_RESULT_ROWS:,} rows. {advice}")


def _wanted(filters: Filters) -> list[tuple[str, Dimension, Sequence[Value]]]:
    """Each filter on a dimension, under the name that the user gave it by."""
    own = [
        (field, find_dimension(field, field), values)
        for field in ("model", "key_id", "project_id")
        if (values := getattr(filters, field))
    ]
    return own + [("where", find_dimension(name, "where"), v) for name, v in filters.where]


def _commonest(selection: Selection, dimension: Dimension, most: int) -> list[Any]:
    rows = selection.records(
        f"""
        SELECT {dimension.sql} AS value FROM requests WHERE {selection.where} AND value IS NOT NULL
        GROUP BY 1 ORDER BY count(*) DESC, value LIMIT {most}
        """,
        dict(dimension.parameters),
    )
    return [row["value"] for row in rows]


def _did_you_mean(profile: Profile, dimension: Dimension, value: str) -> str:
    names = _commonest(Selection.of(profile, Filters()), dimension, _MOST_CANDIDATES)
    if dimension.name in ("key", "project"):
        names = [profile.named(dimension.name)[id_].name or id_ for id_ in names]
    by_spelling = {name.casefold(): name for name in names}
    typed = value.casefold()[:200]
    close = get_close_matches(typed, by_spelling, n=1) or [n for n in by_spelling if typed in n]
    if close:
        return f"Did you mean {quoted(by_spelling[close[0]])}?"
    if not names:
        return f"They record no {dimension.name}."
    return f"The commonest: {', '.join(map(quoted, names[:5]))}."


def _ids(profile: Profile, dimension: Dimension, values: Sequence[Value]) -> list[Value]:
    """A key or project may be given by its name, where that is no other's id."""
    if dimension.name not in ("key", "project"):
        return list(values)
    known = profile.named(dimension.name)
    names = {value for value in values if value is not None and value not in known}
    return [*values, *(entry.id for entry in known.values() if entry.name in names)]


def _status_sql(status: str) -> str:
    if status in OUTCOMES:
        return OUTCOMES[status]
    return f"status // 100 = {int(status[0])}" if "x" in status else f"status = {int(status)}"
