"""The moment that a key's hit rate on a model dropped, and what that has cost."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from cachemeter.logs.misses.misses_table import SHORTEST_LIFETIME_SECONDS
from cachemeter.logs.misses.results import Loss, Route
from cachemeter.logs.misses.spans import Span, with_spans
from cachemeter.logs.misses.stretches import LEAST_FALL, Block, low_stretches
from cachemeter.logs.misses.terms import LOSS, MISS_COST, REPORTS_CACHE, REQUESTS
from cachemeter.logs.queries.clock import TICK
from cachemeter.logs.queries.selection import Selection

MOST_ROUTES = 300
_BLOCKS = 360
# A bucket that does not count its requests is enough evidence to stand alone.
_UNCOUNTED_BUCKET = 10


class Drop(NamedTuple):
    span: Span
    """Its rate is the usual one from before."""
    loss: Loss
    hit_rate: float
    """Like the loss, within the window."""


def find_drops(selection: Selection) -> list[Drop]:
    """Searches outside the window too, since a drop from before it still costs money in it."""
    spans = _low_spans(selection)
    if not spans:
        return []
    source, parameters = with_spans(spans)
    rows = selection.records(
        f"""
        WITH by_price AS (
            SELECT span, span_rate, input_rate, cache_read_rate, cache_write_rate,
                   cache_write_long_rate, {REQUESTS} AS requests,
                   sum(input_tokens) AS input, sum(cache_read_tokens) AS read,
                   sum(cache_write_tokens) AS cache_write_tokens,
                   sum(cache_write_long_tokens) AS cache_write_long_tokens
            FROM {source} WHERE {selection.where} AND span IS NOT NULL AND {REPORTS_CACHE}
            GROUP BY ALL
        )
        SELECT span, {REQUESTS} AS requests, {LOSS}, sum(read) / sum(input) AS hit_rate
        FROM (
            SELECT *, greatest(0, round(span_rate * input - read)) AS missed_tokens,
                   {MISS_COST} AS cost_usd
            FROM by_price
        )
        GROUP BY span, span_rate HAVING hit_rate < span_rate - {LEAST_FALL / 2} ORDER BY span
        """,
        parameters,
    )
    return [Drop(spans[row["span"]], Loss.of(row), row["hit_rate"]) for row in rows]


def in_working_conversations(selection: Selection, spans: Sequence[Span]) -> set[Span]:
    """The spans whose rows are conversations that do hit, and may only be short."""
    if not (spans and selection.profile.has("conversation_id")):
        return set()
    source, parameters = with_spans(spans)
    rows = selection.records(
        f"""
        WITH threads AS (
            SELECT span, count(*) AS rows, count_if(cache_read_tokens > 0) AS hits,
                   greatest(0, count(conversation_id) - 1) AS follow_ups
            FROM {source} WHERE {selection.matches} AND span IS NOT NULL AND {REPORTS_CACHE}
            GROUP BY span, conversation_id, thread_id
        )
        SELECT span FROM threads GROUP BY span
        HAVING sum(follow_ups) BETWEEN sum(rows) / 3 AND sum(hits) * 2
        """,
        parameters,
    )
    return {spans[row["span"]] for row in rows}


def _low_spans(selection: Selection) -> list[Span]:
    found = [
        (route, blocks, stretch)
        for route, blocks in _series(selection).items()
        for stretch in low_stretches(blocks, SHORTEST_LIFETIME_SECONDS)
    ]
    # The blocks on both sides of each end of a stretch hold the request at which it turned.
    edges = {
        (route, at): Span(
            route,
            blocks[at - 1].first + TICK,
            blocks[at].last + TICK,
            (low.usual_rate + rate) / 2,
        )
        for route, blocks, low in found
        for at, rate in ((low.start, low.first_rate), (low.end, low.last_rate))
        if at < len(blocks)
    }
    turns = dict(zip(edges, _turning_points(selection, list(edges.values())), strict=True))
    return [
        Span(
            route,
            turns[route, low.start].falls,
            turns[route, low.end].rises if low.end < len(blocks) else None,
            low.usual_rate,
        )
        for route, blocks, low in found
    ]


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


class _Turn(NamedTuple):
    falls: datetime
    rises: datetime


def _turning_points(selection: Selection, spans: Sequence[Span]) -> list[_Turn]:
    """The moments from which each span's rows lie furthest below its rate, and above it."""
    if not spans:
        return []
    source, parameters = with_spans(spans)
    rows = selection.records(
        f"""
        WITH moments AS (
            SELECT span, timestamp, sum(sum(span_rate * input_tokens - cache_read_tokens))
                       OVER (PARTITION BY span ORDER BY timestamp DESC) AS shortfall_from_here
            FROM {source}
            WHERE {selection.matches} AND span IS NOT NULL AND {REPORTS_CACHE}
              AND timestamp >= $earliest
            GROUP BY span, timestamp
        )
        SELECT arg_max(timestamp, shortfall_from_here) AS falls,
               arg_min(timestamp, shortfall_from_here) AS rises
        FROM moments GROUP BY span ORDER BY span
        """,
        parameters | {"earliest": min(span.since for span in spans)},
    )
    return [_Turn(**row) for row in rows]
