"""The request log: one row for each request, newest first, a page at a time."""

import json
from dataclasses import dataclass
from datetime import datetime
from itertools import cycle
from typing import TYPE_CHECKING, Any

from cachemeter.common.errors import InputError, quoted
from cachemeter.logs.queries.clock import DAY, TICK, in_zone
from cachemeter.logs.queries.filters import whole_number
from cachemeter.logs.queries.selection import Selection
from cachemeter.logs.queries.window import Window
from cachemeter.logs.table import COLUMNS

if TYPE_CHECKING:
    import pandas as pd

Row = dict[str, Any]
"""By the request table's column names."""

MAX_PAGE_ROWS = 100_000
ORDERS = {
    "newest": "timestamp DESC",
    "oldest": "timestamp",
    "costliest": "{by_currency}{cost} DESC",
    "largest": "total_tokens DESC",
    "slowest": "total_ms DESC",
}
_DEEP_OFFSET = 4_000
# The gateway's row has a place only for rupees.
_OTHER_COST = ("cost", "currency")
_DTYPES = {"BIGINT": "Int64", "INTEGER": "Int64", "DOUBLE": "float", "BOOLEAN": "boolean"}


@dataclass(frozen=True)
class RequestPage:
    total: int
    limit: int
    offset: int
    rows: list[Row]
    window: Window

    def describe(self) -> str:
        if not self.rows:
            return (
                f"This page is past the last of {self.total:,}."
                if self.total
                else "No requests match."
            )
        return f"Rows {self.offset + 1:,} to {self.offset + len(self.rows):,} of {self.total:,}."

    def to_dict(self, *, full: bool = False) -> dict[str, Any]:
        """Rows as the gateway writes them or, with `full`, with every column of the table."""
        rows = list(map(_full_row if full else _gateway_row, self.rows))
        return {"total": self.total, "limit": self.limit, "offset": self.offset, "requests": rows}

    def frame(self) -> "pd.DataFrame":
        import pandas as pd

        zone = self.window.zone
        rows = [row | {"timestamp": local_time(row, self.window)} for row in self.rows]
        dtypes = {name: _DTYPES[c.type] for name, c in COLUMNS.items() if c.type in _DTYPES}
        table = pd.DataFrame(rows, columns=list(COLUMNS), dtype=object).astype(dtypes)
        table["timestamp"] = pd.to_datetime(table["timestamp"], utc=True).dt.tz_convert(zone)
        table.attrs.update(self.window.echo(), total=self.total, offset=self.offset)
        return table


def is_day_bucket(row: Row) -> bool:
    return (row["bucket_seconds"] or 0) >= DAY.total_seconds()


def local_time(row: Row, window: Window) -> datetime | None:
    """A day's bucket keeps its date in every zone."""
    moment: datetime | None = row["timestamp"]
    if moment and is_day_bucket(row):
        return moment.replace(tzinfo=window.zone)
    return moment and in_zone(moment, window.zone)


def request_page(
    selection: Selection, limit: int | str = 50, offset: int | str = 0, order: str = "newest"
) -> RequestPage:
    size = whole_number(limit, "limit", 1, MAX_PAGE_ROWS)
    skip = whole_number(offset, "offset", 0, 10**15)
    if order not in ORDERS:
        raise InputError(f"`order` is one of {', '.join(ORDERS)}, not {quoted(order)}.")
    total = count_rows(selection)
    if skip >= total:
        return RequestPage(total, size, skip, [], selection.window)
    before, passed = _time_before(selection, skip, total) if order == "newest" else (None, 0)
    older = "timestamp < $before OR timestamp IS NULL" if passed else "true"
    # A needless first key would stop DuckDB from skipping the rows that cannot make the page.
    is_mixed = order == "costliest" and len(selection.currencies) > 1
    by_currency = f"{selection.currency_sql}, " if is_mixed else ""
    first = ORDERS[order].format(by_currency=by_currency, cost=selection.cost_sql)
    ordering = f"{first}, row_id {'' if order == 'oldest' else 'DESC'}"
    # Sort ids alone, and fetch the wide rows of just this page.
    page = f"""
        SELECT * FROM requests WHERE row_id IN (
            SELECT row_id FROM requests WHERE {selection.where} AND ({older})
            ORDER BY {ordering} LIMIT {size} OFFSET {skip - passed}
        )
        ORDER BY {ordering}
    """
    rows = selection.records(page, {"before": before})
    return RequestPage(total, size, skip, rows, selection.window)


def count_rows(selection: Selection) -> int:
    [row] = selection.records(f"SELECT count(*) AS total FROM requests WHERE {selection.where}")
    return int(row["total"])


def find_request(selection: Selection, request_id: str) -> Row:
    sql = f"SELECT * FROM requests WHERE {selection.where} AND request_id = $id LIMIT 1"
    if request_id.isprintable() and (rows := selection.records(sql, {"id": request_id})):
        return rows[0]
    raise InputError(f"No request has the id {quoted(request_id)}.")


def _time_before(selection: Selection, skip: int, total: int) -> tuple[datetime | None, int]:
    """A time just newer than a deep page, and how many rows it passes over.

    Homing in on the time by counting rows is far quicker than sorting everything before the page.
    """
    extent = selection.profile.extent
    if extent is None:
        return None, 0
    low, high, passed = extent.oldest - TICK, extent.end, 0
    between = total
    # Guess as if traffic were even, and halve now and then in case it is far from that.
    halves = cycle((False, False, True))
    while skip - passed >= _DEEP_OFFSET and high - low > TICK:
        share = 0.5 if next(halves) else (skip - passed - _DEEP_OFFSET / 2) / between
        middle = max(low + TICK, high - max(TICK, (high - low) * share))
        [newer] = selection.records(
            f"""
            SELECT count(*) AS size FROM requests
            WHERE {selection.where} AND timestamp >= $middle AND timestamp < $high
            """,
            {"middle": middle, "high": high},
        )
        if passed + newer["size"] <= skip:
            high, passed, between = middle, passed + newer["size"], between - newer["size"]
        else:
            low, between = middle, newer["size"]
    return high, passed


def _full_row(row: Row) -> Row:
    return row | {"timestamp": _stamp(row["timestamp"]), "metadata": tags_of(row)}


def tags_of(row: Row) -> dict[str, Any] | None:
    # JSON that DuckDB accepts may hold NaN, which no client could read back.
    tags = json.loads(row["metadata"] or "null", parse_constant=str)
    return tags if isinstance(tags, dict) else None


def written_tokens(row: Row) -> int | None:
    """Of either lifetime."""
    written = [row["cache_write_tokens"], row["cache_write_long_tokens"]]
    return None if written == [None, None] else sum(filter(None, written))


def _gateway_row(row: Row) -> Row:
    return {
        "req_id": row["request_id"],
        "timestamp": _stamp(row["timestamp"]),
        "model": row["model"],
        "status": row["status"],
        "stream": row["streamed"],
        "key": _attribution(row, "key"),
        "project": _attribution(row, "project"),
        "metrics": {
            **{
                name: _plain_number(row[name])
                for name in ("total_ms", "ttft_ms", "tpot_ms", "pre_dispatch_ms")
            },
            "prompt_tokens": row["input_tokens"],
            "tokens_generated": row["output_tokens"],
            "cache_creation_input_tokens": written_tokens(row),
            "cache_read_input_tokens": row["cache_read_tokens"],
            "total_tokens": row["total_tokens"],
            "tokens_estimated": bool(row["tokens_estimated"]),
        },
        "financials": {
            "cost_pkr": row["cost"] if row["currency"] == "PKR" else None,
            "is_byok": int(bool(row["is_byok"])),
            **({} if row["currency"] == "PKR" else {name: row[name] for name in _OTHER_COST}),
        },
        "status_detail": {
            "termination_reason": row["termination_reason"],
            "upstream_error": row["error"],
        },
        "upstream": row["upstream_model"] and {"model": row["upstream_model"]},
        "user_agent": row["client"],
        "metadata": tags_of(row),
    }


def _attribution(row: Row, kind: str) -> dict[str, str | None] | None:
    found = {"id": row[f"{kind}_id"], "name": row[f"{kind}_name"]}
    return None if found["id"] is None and found["name"] is None else found


def _stamp(moment: datetime | None) -> str | None:
    if moment is None:
        return None
    precision = "microseconds" if moment.microsecond % 1000 else "milliseconds"
    return f"{moment.isoformat(timespec=precision)}Z"


def _plain_number(value: float | None) -> float | None:
    """420, not 420.0, which a client with an integer field would refuse."""
    return int(value) if value is not None and value.is_integer() else value
