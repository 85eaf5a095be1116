"""The selection's misses within conversations: in total, one by one, and along one thread."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from cachemeter.common.errors import InputError, quoted
from cachemeter.logs.misses.causes import Cause
from cachemeter.logs.misses.drops import Drop, which_drop
from cachemeter.logs.misses.results import Loss, Route
from cachemeter.logs.misses.tables import ensure_tables
from cachemeter.logs.misses.terms import LOSS, SERVED
from cachemeter.logs.queries.selection import Selection

if TYPE_CHECKING:
    import pandas as pd

MOST_TURNS = 2_000
_WORST_FIRST = "cost_usd DESC NULLS LAST, missed_tokens DESC"


@dataclass(frozen=True)
class MissGroup:
    cause: Cause
    route: Route
    drop: int | None
    """The position of the drop that these misses fall in."""
    loss: Loss
    median_pause_seconds: float | None
    lifetime_seconds: float
    lifetime_assumed: bool
    within_long_lifetime: int


def miss_groups(selection: Selection, drops: Sequence[Drop]) -> list[MissGroup]:
    in_drop, parameters = which_drop(drops)
    rows = selection.records(
        f"""
        SELECT cause, key_id, model, {in_drop} AS in_drop, count(*) AS requests, {LOSS},
               quantile_disc(pause_seconds, 0.5) AS pause, mode(lifetime_seconds) AS lifetime,
               bool_or(lifetime_assumed) AS assumed,
               count(*) FILTER (within_long_lifetime) AS within
        FROM {_selected(selection)} GROUP BY ALL
        """,
        parameters,
    )
    return [
        MissGroup(
            Cause(row["cause"]),
            Route(row["key_id"], row["model"]),
            row["in_drop"],
            Loss.of(row),
            row["pause"],
            row["lifetime"],
            row["assumed"],
            row["within"],
        )
        for row in rows
    ]


def missed_requests(selection: Selection, limit: int = 1_000) -> "pd.DataFrame":
    """The costliest first. Times are UTC."""
    ensure_tables(selection.profile)
    return selection.frame(
        f"""
        SELECT row_id, request_id, timestamp, conversation_id, thread_id, model, cause,
               pause_seconds, missed_tokens, cost_usd, previous_row_id
        FROM {_selected(selection)} ORDER BY {_WORST_FIRST}, row_id LIMIT $limit
        """,
        {"limit": max(0, limit)},
    )


def worst_conversations(selection: Selection, limit: int = 200) -> dict[str, Loss]:
    ensure_tables(selection.profile)
    rows = selection.records(
        f"""
        SELECT conversation_id, count(*) AS requests, {LOSS}
        FROM {_selected(selection)} GROUP BY conversation_id
        ORDER BY usd DESC NULLS LAST, missed_tokens DESC, conversation_id LIMIT $limit
        """,
        {"limit": limit},
    )
    return {row["conversation_id"]: Loss.of(row) for row in rows}


@dataclass(frozen=True)
class Timeline:
    turns: list[dict[str, object]]
    """Oldest first, up to `MOST_TURNS`. Times are UTC."""
    total_turns: int

    def frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self.turns)


def timeline(selection: Selection, conversation_id: str) -> Timeline:
    """The whole conversation, whatever the filters, since its turns explain each other."""
    ensure_tables(selection.profile)
    turns = selection.records(
        f"""
        SELECT row_id, request_id, thread_id, row_number() OVER thread AS turn, timestamp, model,
               epoch(timestamp) - epoch(lag(timestamp) OVER thread) AS pause_seconds,
               input_tokens, cache_read_tokens, cache_write_tokens, cache_write_long_tokens,
               uncached_tokens, cause, missed_tokens, cost_usd AS miss_cost_usd,
               count(*) OVER () AS total_turns
        FROM requests LEFT JOIN misses USING (row_id)
        WHERE conversation_id = $conversation AND bucket_seconds IS NULL AND {SERVED}
        WINDOW thread AS (PARTITION BY thread_id ORDER BY timestamp, row_id)
        ORDER BY timestamp, row_id LIMIT {MOST_TURNS}
        """,
        {"conversation": str(conversation_id).encode(errors="replace").decode()},
    )
    if not turns:
        raise InputError(f"`conversation` {quoted(conversation_id)} has no requests in this log.")
    totals = [turn.pop("total_turns") for turn in turns]
    return Timeline(turns, totals[0])


def _selected(selection: Selection) -> str:
    return f"misses JOIN (FROM requests WHERE {selection.where}) USING (row_id)"
