"""The moment that a key's hit rate on a model dropped, and what that has cost."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from cachemeter.logs.misses.results import Loss, Route
from cachemeter.logs.misses.stretches import LEAST_FALL, Block, Stretch, low_stretches
from cachemeter.logs.misses.tables import SHORTEST_LIFETIME_SECONDS
from cachemeter.logs.misses.terms import LOSS, MISS_COST, REPORTS_CACHE, REQUESTS, on_route
from cachemeter.logs.queries.selection import Selection

MOST_ROUTES = 300
_BLOCKS = 360
# A bucket that does not count its requests is enough evidence to stand alone.
_UNCOUNTED_BUCKET = 10
_NEIGHBOURS = 20
# Longer values are no release's name, and could be a prompt.
_LONGEST_LABEL = 40


@dataclass(frozen=True)
class Drop:
    route: Route
    since: datetime
    until: datetime | None
    """None when the rate has not recovered."""
    usual_rate: float
    rate: float

    def condition(self, name: str) -> tuple[str, dict[str, object]]:
        sql, parameters = on_route(self.route, name)
        sql += f" AND timestamp >= ${name}_since"
        if self.until:
            sql += f" AND timestamp < ${name}_until"
        return sql, parameters | {f"{name}_since": self.since, f"{name}_until": self.until}


class Shortfall(NamedTuple):
    drop: Drop
    loss: Loss
    hit_rate: float


def which_drop(drops: Sequence[Drop]) -> tuple[str, dict[str, object]]:
    """SQL for the position of the drop that a row falls in, or NULL."""
    cases = [drop.condition(f"drop_{position}") for position, drop in enumerate(drops)]
    whens = " ".join(f"WHEN {sql} THEN {position}" for position, (sql, _) in enumerate(cases))
    parameters = {name: value for _, bound in cases for name, value in bound.items()}
    return f"(CASE {whens} END)" if cases else "NULL::INTEGER", parameters


def find_drops(selection: Selection) -> Iterator[Drop]:
    """Searches outside the window too, since a drop from before it still costs money in it."""
    for route, blocks in _series(selection).items():
        for stretch in low_stretches(blocks, SHORTEST_LIFETIME_SECONDS):
            since = _edge(selection, route, blocks, stretch, falling=True)
            recovered = stretch.end < len(blocks)
            until = _edge(selection, route, blocks, stretch, falling=False) if recovered else None
            yield Drop(route, since, until, stretch.usual_rate, stretch.rate)


def shortfall_in(selection: Selection, drop: Drop) -> Shortfall | None:
    """The reads short of the usual rate within the window, unless the rate is sound there."""
    inside, parameters = drop.condition("drop")
    [row] = selection.records(
        f"""
        WITH by_price AS (
            SELECT input_rate, cache_read_rate, cache_write_rate, cache_write_long_rate,
                   {REQUESTS} AS requests,
                   sum(input_tokens) AS input, sum(cache_read_tokens) AS read,
                   sum(cache_write_tokens) AS cache_write_tokens,
                   sum(cache_write_long_tokens) AS cache_write_long_tokens
            FROM requests WHERE {selection.where} AND {inside} AND {REPORTS_CACHE} GROUP BY ALL
        )
        SELECT {REQUESTS} AS requests, {LOSS}, sum(read) / sum(input) AS hit_rate
        FROM (
            SELECT *, greatest(0, round($usual_rate * input - read)) AS missed_tokens,
                   {MISS_COST} AS cost_usd
            FROM by_price
        )
        """,
        parameters | {"usual_rate": drop.usual_rate},
    )
    is_low = row["hit_rate"] is not None and row["hit_rate"] < drop.usual_rate - LEAST_FALL / 2
    return Shortfall(drop, Loss.of(row), row["hit_rate"]) if is_low else None


def conversations_hit(selection: Selection, drop: Drop) -> bool:
    """Whether its rows are conversations that do hit, whose rate is low because they are short."""
    inside, parameters = drop.condition("drop")
    [row] = selection.records(
        f"""
        SELECT count(*) AS rows, count(*) FILTER (cache_read_tokens > 0) AS hits,
               count(conversation_id) - count(DISTINCT hash(conversation_id, thread_id))
                   FILTER (conversation_id IS NOT NULL) AS follow_ups
        FROM requests WHERE {selection.matches} AND {inside} AND {REPORTS_CACHE}
        """,
        parameters,
    )
    return bool(row["rows"] / 3 <= row["follow_ups"] <= row["hits"] * 2)


def changes_at(selection: Selection, drop: Drop) -> list[tuple[str, str, str]]:
    """Each label that had one value just before the drop and another just after it."""
    route, parameters = on_route(drop.route)
    side = f"""
        SELECT timestamp >= $since AS is_after, client, upstream_model, provider, region, metadata
        FROM requests WHERE {selection.matches} AND {route} AND timestamp
    """
    rows = selection.records(
        f"""
        WITH near AS (
            ({side} < $since ORDER BY timestamp DESC LIMIT {_NEIGHBOURS})
            UNION ALL ({side} >= $since ORDER BY timestamp LIMIT {_NEIGHBOURS})
        ),
        labels AS (
            SELECT is_after, key AS name, value ->> '$' AS value
            FROM near, json_each(json_merge_patch(coalesce(metadata, '{{}}'), json_object(
                'client', client, 'upstream model', upstream_model,
                'provider', provider, 'region', region
            )))
        ),
        commonest AS (
            SELECT * FROM labels WHERE greatest(length(name), length(value)) <= {_LONGEST_LABEL}
            GROUP BY ALL HAVING count(*) >= {_NEIGHBOURS} * 0.8
        )
        SELECT name, before.value AS before, after.value AS after
        FROM commonest AS before JOIN commonest AS after USING (name)
        WHERE after.is_after AND NOT before.is_after AND before.value <> after.value
        ORDER BY name LIMIT 3
        """,
        parameters | {"since": drop.since},
    )
    return [(row["name"], row["before"], row["after"]) for row in rows]


def _series(selection: Selection) -> dict[Route, list[Block]]:
    """The busiest routes that have ever hit, each cut into equal lengths of its own time."""
    rows = selection.records(
        f"""
        WITH used AS NOT MATERIALIZED (
            SELECT key_id, model, hash(key_id, model) AS route, timestamp, requests,
                   input_tokens, cache_read_tokens
            FROM requests WHERE {selection.matches} AND {REPORTS_CACHE} AND timestamp IS NOT NULL
        ),
        routes AS (
            SELECT key_id, model, hash(key_id, model) AS route, epoch_us(min(timestamp)) AS origin,
                   (epoch_us(max(timestamp)) - origin) // {_BLOCKS} + 1 AS width
            FROM used GROUP BY key_id, model HAVING max(cache_read_tokens) > 0
            ORDER BY sum(input_tokens) DESC, key_id, model LIMIT {MOST_ROUTES}
        ),
        blocks AS (
            SELECT route, min(timestamp) AS first, max(timestamp) AS last,
                   sum(coalesce(nullif(requests, 0), {_UNCOUNTED_BUCKET})) AS requests,
                   sum(input_tokens) AS input_tokens, sum(cache_read_tokens) AS read_tokens
            FROM used JOIN routes USING (route)
            GROUP BY route, (epoch_us(timestamp) - origin) // width
        )
        SELECT key_id, model, blocks.* EXCLUDE (route)
        FROM blocks JOIN routes USING (route) ORDER BY route, first
        """
    )
    series = defaultdict(list)
    for row in rows:
        series[Route(row.pop("key_id"), row.pop("model"))].append(Block(**row))
    return series


def _edge(
    selection: Selection, route: Route, blocks: list[Block], stretch: Stretch, *, falling: bool
) -> datetime:
    """The first request at the new level, looked for in the blocks around one end of a stretch."""
    boundary = stretch.start if falling else stretch.end
    middle = (stretch.start + stretch.end) // 2
    first = blocks[boundary - 1 if falling else max(boundary - 1, middle)].first
    last = blocks[boundary].last
    sql, parameters = on_route(route)
    [row] = selection.records(
        f"""
        SELECT timestamp, sum(sum($threshold * input_tokens - cache_read_tokens))
                          OVER (ORDER BY timestamp DESC) AS shortfall_from_here
        FROM requests
        WHERE {selection.matches} AND {sql} AND {REPORTS_CACHE}
          AND timestamp > $first AND timestamp <= $last
        GROUP BY timestamp
        ORDER BY shortfall_from_here {"DESC" if falling else "ASC"}, timestamp LIMIT 1
        """,
        parameters
        | {"threshold": (stretch.usual_rate + stretch.rate) / 2, "first": first, "last": last},
    )
    moment: datetime = row["timestamp"]
    return moment
