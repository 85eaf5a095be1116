"""The selection's misses within conversations: in total, one by one, and along one thread."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from cachemeter.common.errors import InputError, quoted
from cachemeter.common.formatting import count, money
from cachemeter.logs.misses.causes import Cause
from cachemeter.logs.misses.misses_table import ensure_misses
from cachemeter.logs.misses.results import Loss, Route
from cachemeter.logs.misses.spans import Span, with_spans
from cachemeter.logs.misses.terms import IN_CONVERSATION, LOSS
from cachemeter.logs.queries.clock import in_zone
from cachemeter.logs.queries.filters import whole_number
from cachemeter.logs.queries.selection import MAX_RESULT_ROWS, Selection
from cachemeter.logs.queries.window import Window

if TYPE_CHECKING:
    import pandas as pd

MOST_TURNS = 5_000
_WHICH = ("row_id", "request_id", "timestamp", "conversation_id", "thread_id", "model")
_MISS = ("pause_seconds", "cause", "missed_tokens", "miss_cost_usd")
_TOKENS = ("cache_read_tokens", "cache_write_tokens", "cache_write_long_tokens", "uncached_tokens")
_MISS_COLUMNS = (*_WHICH, *_MISS, "previous_row_id")
_TURN_COLUMNS = (*_WHICH, "turn", *_TOKENS, *_MISS)
_WORST_FIRST = "cost_usd DESC NULLS LAST, missed_tokens DESC, row_id"


@dataclass(frozen=True)
class MissGroup:
    cause: Cause
    route: Route
    drop: Span | None
    """The drop that these misses fall in."""
    loss: Loss
    median_pause_seconds: float | None
    lifetime_seconds: float
    lifetime_assumed: bool
    within_long_lifetime: int


def miss_groups(selection: Selection, drops: Sequence[Span]) -> list[MissGroup]:
    source, parameters = with_spans(drops)
    rows = selection.records(
        f"""
        SELECT cause, key_id, model, span, count(*) AS requests, {LOSS},
               quantile_disc(pause_seconds, 0.5) AS pause, mode(lifetime_seconds) AS lifetime,
               bool_or(lifetime_assumed) AS assumed,
               count(*) FILTER (within_long_lifetime) AS within
        FROM {_selected(selection, source)} GROUP BY ALL
        """,
        parameters,
    )
    return [
        MissGroup(
            Cause(row["cause"]),
            Route(row["key_id"], row["model"]),
            None if row["span"] is None else drops[row["span"]],
            Loss.of(row),
            row["pause"],
            row["lifetime"],
            row["assumed"],
            row["within"],
        )
        for row in rows
    ]


@dataclass(frozen=True)
class Rows:
    """Requests in order, up to a limit. Times are naive UTC."""

    rows: list[dict[str, Any]]
    columns: tuple[str, ...]
    total: int
    window: Window

    def to_dict(self) -> dict[str, Any]:
        rows = [
            row | {"timestamp": row["timestamp"] and self.window.stamp(row["timestamp"])}
            for row in self._zoned()
        ]
        return self.window.echo() | {"total": self.total, "requests": rows}

    def frame(self) -> "pd.DataFrame":
        import pandas as pd

        table = pd.DataFrame(self._zoned(), columns=self.columns)
        counts = [name for name in self.columns if name.endswith("_tokens")]
        table = table.astype(dict.fromkeys(counts, "Int64") | {"miss_cost_usd": "float64"})
        table.attrs["total"] = self.total
        return table

    def _zoned(self) -> list[dict[str, Any]]:
        zone = self.window.zone
        return [
            r | {"timestamp": r["timestamp"] and in_zone(r["timestamp"], zone)} for r in self.rows
        ]


def missed_list(selection: Selection, limit: int = 1_000) -> Rows:
    """The costliest first."""
    whole_number(limit, "limit", 1, MAX_RESULT_ROWS)
    ensure_misses(selection.profile)
    rows = selection.records(
        f"""
        WITH chosen AS (SELECT misses.* FROM {_selected(selection)})
        SELECT {", ".join(_MISS_COLUMNS)}, (SELECT count(*) FROM chosen) AS total
        FROM (SELECT *, cost_usd AS miss_cost_usd FROM chosen ORDER BY {_WORST_FIRST} LIMIT $limit)
        JOIN requests USING (row_id) ORDER BY {_WORST_FIRST}
        """,
        {"limit": limit},
    )
    return _rows(rows, _MISS_COLUMNS, selection)


def worst_conversations(selection: Selection, limit: int = 200) -> dict[str, Loss]:
    """Those whose misses cost most or, where none has a miss, the longest."""
    ensure_misses(selection.profile)
    worst = f"""
        SELECT conversation_id, count(*) AS requests, {LOSS}
        FROM {_selected(selection)} GROUP BY conversation_id
        ORDER BY usd DESC NULLS LAST, missed_tokens DESC, conversation_id LIMIT {limit:d}
    """
    longest = f"""
        SELECT conversation_id FROM requests WHERE {selection.where} AND {IN_CONVERSATION}
        GROUP BY conversation_id ORDER BY count(*) DESC, conversation_id LIMIT {limit:d}
    """
    losses = {row["conversation_id"]: Loss.of(row) for row in selection.records(worst)}
    return losses or {row["conversation_id"]: Loss() for row in selection.records(longest)}


def describe_miss(selection: Selection, row_id: int) -> str | None:
    ensure_misses(selection.profile)
    found = selection.records(f"SELECT * FROM misses WHERE row_id = {row_id:d}")
    if not found:
        return None
    [miss] = found
    cost = "" if miss["cost_usd"] is None else f", which cost {money(miss['cost_usd'])}"
    cause = Cause(miss["cause"]).tagged.lower()
    return f"It missed {count(miss['missed_tokens'])} cached tokens{cost}. Cause: {cause}."


def timeline(selection: Selection, conversation_id: str) -> Rows:
    """The whole conversation, whatever the filters, since its turns explain each other."""
    ensure_misses(selection.profile)
    turns = selection.records(
        f"""
        SELECT {", ".join(_TURN_COLUMNS)}, count(*) OVER () AS total
        FROM (
            SELECT *, row_number() OVER thread AS turn,
                   epoch(timestamp - lag(timestamp) OVER thread) AS pause_seconds
            FROM requests
            WHERE conversation_id = $conversation AND {IN_CONVERSATION}
            WINDOW thread AS (PARTITION BY thread_id ORDER BY timestamp, row_id)
        )
        LEFT JOIN (
            SELECT row_id, cause, missed_tokens, cost_usd AS miss_cost_usd FROM misses
        ) USING (row_id)
        ORDER BY timestamp, row_id LIMIT {MOST_TURNS}
        """,
        {"conversation": str(conversation_id).encode(errors="replace").decode()},
    )
    if not turns:
        raise InputError(f"`conversation` {quoted(conversation_id)} has no requests in this log.")
    return _rows(turns, _TURN_COLUMNS, selection)


def _rows(rows: list[dict[str, Any]], columns: tuple[str, ...], selection: Selection) -> Rows:
    totals = [row.pop("total") for row in rows]
    return Rows(rows, columns, max(totals, default=0), selection.window)


def _selected(selection: Selection, source: str = "requests") -> str:
    return f"misses JOIN (FROM {source} WHERE {selection.where}) USING (row_id)"
