"""Faults that last the whole selection, judged from a key's totals on a model."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from cachemeter.estimates.break_even import cache_break_even
from cachemeter.logs.misses.causes import Cause
from cachemeter.logs.misses.results import Loss, Route
from cachemeter.logs.misses.spans import Span, with_spans
from cachemeter.logs.misses.terms import REPORTS_CACHE, REQUESTS, RULE_NAME, WRITTEN, billed
from cachemeter.logs.queries.metrics import WRITE_MICROUSD
from cachemeter.logs.queries.selection import Selection

LEAST_REQUESTS = 10
_NEXT_TO_NOTHING = 0.01
_LONG_TOKENS = 2_048
_LARGEST_KNOWN_MINIMUM = 4_096


@dataclass(frozen=True)
class Fault:
    cause: Cause
    route: Route
    loss: Loss
    figures: Mapping[str, float | None] = field(default_factory=dict)


def standing_faults(selection: Selection, drops: Sequence[Span]) -> Iterator[Fault]:
    """At most one for a route. The rows of a drop are already accounted for."""
    source, parameters = with_spans(drops)
    routes = selection.records(
        f"""
        WITH by_price AS (
            SELECT key_id, model, input_rate, cache_read_rate, cache_write_rate,
                   cache_write_long_rate, {WRITTEN} > 0 AS writes,
                   input_tokens >= coalesce(requests, 1) * greatest(
                       {_LONG_TOKENS}, coalesce(minimum, {_LARGEST_KNOWN_MINIMUM})
                   ) AND requests IS NOT NULL AS is_long,
                   {REQUESTS} AS requests, count(*) AS row_count,
                   sum(input_tokens) AS input_tokens, sum(cache_read_tokens) AS read,
                   sum(cache_write_tokens) AS cache_write_tokens,
                   sum(cache_write_long_tokens) AS cache_write_long_tokens
            FROM {source} JOIN cache_rules ON rule_name = {RULE_NAME}
            WHERE {selection.where} AND {REPORTS_CACHE} AND span IS NULL
            GROUP BY ALL
        ),
        priced AS (
            SELECT *, {WRITTEN} AS written, {WRITE_MICROUSD} / 1e6 AS write_usd,
                   {billed(WRITTEN, "input_rate")} AS write_as_input_usd,
                   {billed("read", "input_rate - cache_read_rate")} AS read_saving_usd,
                   write_usd - write_as_input_usd - read_saving_usd AS net_loss_usd,
                   (input_tokens - read) * (input_rate - cache_read_rate) / 1e6 AS ceiling_usd,
                   -- A model with a price, but none for reads, has no discount to miss.
                   is_long AND (input_rate IS NULL OR ceiling_usd > 0) AS could_hit
            FROM by_price
        )
        SELECT key_id, model, sum(input_tokens) AS input, sum(read) AS read,
               sum(written) AS written, sum(net_loss_usd) AS net_loss_usd,
               sum(requests) FILTER (writes) AS writers,
               sum(coalesce(requests, row_count)) FILTER (writes) AS least_writers,
               sum(greatest(0, written - read)) FILTER (net_loss_usd IS NULL) AS unpriced_writes,
               count(*) FILTER (net_loss_usd IS NULL AND read > 0) > 0 AS has_unpriced_reads,
               sum(write_as_input_usd) / sum(written) FILTER (write_usd > 0) AS input_price,
               sum(write_usd) / sum(written) FILTER (write_usd > 0) AS write_price,
               sum(read * cache_read_rate) / sum(read) / 1e6 AS read_price,
               sum(requests) FILTER (could_hit) AS long_requests,
               sum(input_tokens - read) FILTER (could_hit) AS long_tokens,
               sum(ceiling_usd) FILTER (could_hit) AS ceiling_usd,
               sum(input_tokens - read) FILTER (could_hit AND input_rate IS NULL) AS unpriced_long
        FROM priced GROUP BY key_id, model
        HAVING greatest(least_writers, long_requests) >= {LEAST_REQUESTS} AND (
            sum(net_loss_usd) > 0
            OR sum(read) < {_NEXT_TO_NOTHING} * greatest(sum(written), long_tokens)
        )
        """,
        parameters,
    )
    for totals in routes:
        if fault := _wasted_writes(totals) or _never_hit(totals):
            yield fault


def _wasted_writes(totals: dict[str, Any]) -> Fault | None:
    """The cost is what turning the cache off would save: write premiums less read discounts."""
    read, written = totals["read"], totals["written"]
    usd, unpriced = totals["net_loss_usd"] or 0.0, totals["unpriced_writes"] or 0
    if (totals["least_writers"] or 0) < LEAST_REQUESTS:
        return None
    route = Route(totals["key_id"], totals["model"])
    figures = {"hit_rate": read / totals["input"], "written_tokens": written}
    if read < _NEXT_TO_NOTHING * written and (usd > 0 or unpriced):
        loss = Loss(totals["writers"], written - read, max(0, usd), min(unpriced, written - read))
        return Fault(Cause.WRITES_NEVER_READ, route, loss, figures)
    if usd <= 0 or totals["has_unpriced_reads"]:
        return None
    prices = (Decimal(totals[f"{name}_price"] or 0) for name in ("input", "read", "write"))
    share = cache_break_even(*prices)
    # Of all input, as the hit rate is, with the cacheable share held fixed.
    figures["break_even_hit_rate"] = share and float(share) * (read + written) / totals["input"]
    loss = Loss(totals["writers"], max(1, written - read), usd)
    return Fault(Cause.BELOW_BREAK_EVEN, route, loss, figures)


def _never_hit(totals: dict[str, Any]) -> Fault | None:
    requests, tokens = totals["long_requests"] or 0, totals["long_tokens"]
    if requests < LEAST_REQUESTS or totals["read"] >= _NEXT_TO_NOTHING * tokens:
        return None
    loss = Loss(requests, tokens, totals["ceiling_usd"] or 0.0, totals["unpriced_long"] or 0)
    figures = {"hit_rate": totals["read"] / totals["input"], "mean_input_tokens": tokens / requests}
    return Fault(Cause.NEVER_HIT, Route(totals["key_id"], totals["model"]), loss, figures)
