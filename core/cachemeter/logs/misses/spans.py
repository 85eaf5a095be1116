"""Stretches of one route's time, and how a query finds the rows that lie in them."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime

from cachemeter.logs.misses.results import Route
from cachemeter.logs.sql import json_rows

_SPAN = {
    "span": "INTEGER",
    "span_key": "VARCHAR",
    "span_model": "VARCHAR",
    "span_since": "TIMESTAMP",
    "span_until": "TIMESTAMP",
    "span_rate": "DOUBLE",
}


@dataclass(frozen=True)
class Span:
    route: Route
    since: datetime
    until: datetime | None
    """Exclusive. None is to the end of the log."""
    rate: float
    """The hit rate that its rows are measured against."""


def with_spans(spans: Sequence[Span]) -> tuple[str, dict[str, object]]:
    """The request table with `span`, a position in `spans` or NULL, and `span_rate`."""
    if not spans:
        return "(SELECT *, NULL::INTEGER AS span, NULL::DOUBLE AS span_rate FROM requests)", {}
    rows = [
        (
            position,
            each.route.key_id,
            each.route.model,
            each.since,
            each.until or "infinity",
            each.rate,
        )
        for position, each in enumerate(spans)
    ]
    listed = json.dumps([dict(zip(_SPAN, row, strict=True)) for row in rows], default=str)
    sql = f"""(
        SELECT * FROM requests LEFT JOIN ({json_rows("spans", _SPAN)})
          ON hash(key_id, model) = hash(span_key, span_model)
         AND timestamp >= span_since AND timestamp < span_until
    )"""
    return sql, {"spans": listed}


def outside(spans: Iterable[Span]) -> list[str]:
    """Conditions on time alone, for the spans of one route."""
    return [
        f"(timestamp >= '{each.since}' AND timestamp < '{each.until or 'infinity'}') IS NOT TRUE"
        for each in spans
    ]
