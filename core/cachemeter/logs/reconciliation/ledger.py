"""The logs' side and the bill's side of a reconciliation, each summed by day and model."""

import re
from dataclasses import dataclass
from datetime import date

from cachemeter.common.errors import InputError
from cachemeter.common.formatting import counted
from cachemeter.logs.queries.selection import Selection
from cachemeter.logs.rate_bands import Matcher
from cachemeter.logs.sql import literal
from cachemeter.logs.store import LogStore

WEB_SEARCH = "Web search"

_READS, _WRITES, _OUTPUT, _INPUT = "cache reads", "cache writes", "output", "uncached input"
_CLASS_COSTS = {
    _INPUT: "uncached_tokens * input_rate",
    _READS: "cache_read_tokens * cache_read_rate",
    _WRITES: """coalesce(cache_write_tokens * cache_write_rate, 0)
        + coalesce(cache_write_long_tokens * cache_write_long_rate, 0)""",
    _OUTPUT: "output_tokens * output_rate",
}
# The first that matches a bill's line names its class.
_CLASS_WORDS = {
    _WRITES: "cache.?(write|creation)",
    _READS: r"cache.?(read|hit)|(?<!un)cached",
    _OUTPUT: "output",
    _INPUT: "input",
}
_TOKEN_COST = " + ".join(f"coalesce({cost}, 0)" for cost in _CLASS_COSTS.values())


@dataclass(frozen=True)
class Usage:
    day: date | None
    model: str | None
    priced_as: str | None
    provider: str | None
    is_resold: bool
    """Bought from a marketplace, so it is not on the provider's own bill."""
    cost: float | None
    list_cost: float | None
    """The same, with list prices in place of reported costs."""
    search_cost: float
    by_class: dict[str, float | None]
    unpriced_rows: int
    is_whole_day: bool

    @property
    def vendor(self) -> str | None:
        listed, slash, _ = (self.priced_as or "").partition("/")
        return listed if slash else self.provider


@dataclass(frozen=True)
class Charge:
    day: date | None
    model: str | None
    priced_as: str | None
    provider: str | None
    item: str | None
    amount: float
    lines: int
    in_whole_cents: bool

    @property
    def token_class(self) -> str | None:
        item = (self.item or "").lower().rpartition(", ")[2]
        return next((name for name, words in _CLASS_WORDS.items() if re.search(words, item)), None)

    @property
    def is_search(self) -> bool:
        return bool(re.search("web.?search", self.item or "", re.I))


def read_usage(selection: Selection, currency: str, *, direct: bool) -> list[Usage]:
    """`direct` takes the provider's share of a request on the user's own key, not the gateway's."""
    at_list = "catalogue_cost_usd" if currency == "USD" else "NULL::DOUBLE"
    # A rate turns other costs into dollars, but a bill in another currency is met in its own.
    cost, paid_in = selection.cost_sql, selection.currency_sql
    if currency != "USD":
        cost, paid_in = "cost", "currency"
    classes = ", ".join(f"{literal(name)}: sum({c}) / 1e6" for name, c in _CLASS_COSTS.items())
    rows = selection.records(f"""
        SELECT
            timestamp::DATE AS day, coalesce(upstream_model, model) AS model, priced_as,
            lower(provider) AS provider,
            starts_with(format, 'openrouter') AND is_byok IS NOT TRUE AS is_resold,
            sum(computed) AS cost,
            sum(coalesce({at_list}, computed)) AS list_cost,
            coalesce(sum(catalogue_cost_usd - ({_TOKEN_COST}) / 1e6) FILTER (
                cost_source = 'catalogue' AND units['web_searches'] > 0
            ), 0) AS search_cost,
            {{{classes}}} AS by_class,
            count(*) - count(computed) AS unpriced_rows,
            coalesce(min(bucket_seconds) >= 86400, false) AS is_whole_day
        FROM (
            SELECT *, CASE
                WHEN {paid_in} = {literal(currency)} AND NOT ({direct} AND is_byok IS TRUE)
                    THEN {cost}
                ELSE {at_list}
            END AS computed
            FROM requests
            -- With no usage beside it, a cost export stands in for the requests.
            WHERE {selection.where} AND format NOT IN (SELECT format FROM billed)
                AND ({currency == "USD"} OR cost IS NULL OR currency = {literal(currency)})
        )
        GROUP BY ALL ORDER BY ALL
    """)
    if not rows:
        raise InputError(
            "There is no usage to compare with the bill. Load the usage export or the request logs "
            "too, or widen the filters."
        )
    return [Usage(**row) for row in rows]


def gaps_in(store: LogStore, usage: list[Usage]) -> list[str]:
    missing = {
        "with no price": sum(part.unpriced_rows for part in usage),
        "that could not be read": store.report.rejected_rows,
    }
    return [
        f"The computed cost leaves out {counted(rows, 'row')} {why}."
        for why, rows in missing.items()
        if rows
    ]


def has_bill(store: LogStore) -> bool:
    return bool(store.records("SELECT 1 FROM billed LIMIT 1"))


def request_log_in(bill: LogStore, logs: LogStore) -> str | None:
    """A file whose costs are some logger's own sums, and so cannot check the logs' costs."""
    own = {file.path for file in logs.found.files}
    # OpenRouter's activity is what it charged.
    rows = bill.records("""
        SELECT min(file) AS file FROM requests WHERE format <> 'openrouter' AND if(format = 'table',
            coalesce(status, total_ms, ttft_ms) IS NOT NULL, bucket_seconds IS NULL)
    """)
    return next((f.name for f in bill.found.files if f.path in own), rows[0]["file"])


def bill_lines(store: LogStore) -> str:
    """SQL for a load's cost export, or else for whatever costs its rows report."""
    columns = "timestamp, model, reported_cost, coalesce(currency, 'USD') AS currency"
    if has_bill(store):
        return f"SELECT {columns}, provider, line_item FROM billed"
    return f"""
        SELECT {columns}, NULL::VARCHAR AS provider, NULL::VARCHAR AS line_item
        FROM requests WHERE reported_cost IS NOT NULL"""


def choose_currency(store: LogStore, lines: str, wanted: str | None) -> str:
    rows = store.records(f"SELECT DISTINCT currency FROM ({lines}) ORDER BY ALL")
    found = [str(row["currency"]) for row in rows]
    if not found:
        raise InputError("`bill` has no costs in it. Give the provider's cost export.")
    if wanted in found or (wanted is None and len(found) == 1):
        return wanted or found[0]
    raise InputError(f"The bill is in {' and '.join(found)}. Set `currency` to the one to compare.")


def read_charges(bill: LogStore, currency: str, priced_by: LogStore) -> list[Charge]:
    rows = bill.records(f"""
        SELECT
            timestamp::DATE AS day, model, provider, line_item AS item,
            sum(reported_cost) AS amount, count(*) AS lines,
            bool_and(abs(reported_cost - round(reported_cost, 2)) < 1e-9) AS in_whole_cents
        FROM ({bill_lines(bill)}) WHERE currency = {literal(currency)}
        GROUP BY ALL ORDER BY ALL
    """)
    names = {(row["model"], row["provider"]) for row in rows if row["model"]}
    matcher = Matcher(priced_by.book, priced_by.options)
    ids = {name: found.id for name in names if (found := matcher.find(name[0], None, name[1]))}
    return [Charge(**row, priced_as=ids.get((row["model"], row["provider"]))) for row in rows]
