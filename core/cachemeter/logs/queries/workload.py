"""A selection's volume, sizes, hit rate and prices, as the inputs of an estimate."""

from typing import Any

from cachemeter.common.errors import InputError
from cachemeter.estimates.measured import MeasuredWorkload
from cachemeter.logs.queries.metrics import METRICS, WRITE_MICROUSD, mean_rate, ratio
from cachemeter.logs.queries.rhythm import months_in
from cachemeter.logs.queries.selection import Selection
from cachemeter.pricing.own_rates import rates_unless_listed

# With the rest, and each with and without a cache, that is the 20 workloads a scenario holds.
_MOST_MODELS = 9
# For rows that count no requests. Above every minimum prefix and below every long-context tier,
# so the bill does not depend on it.
_ASSUMED_INPUT_TOKENS = 10_000
_REQUESTS = f"coalesce(requests, input_tokens / {_ASSUMED_INPUT_TOKENS})"
_RATE_COLUMNS = "input_rate, output_rate, cache_read_rate, cache_write_rate, cache_write_long_rate"
_SUMMED = (
    *("requests", "input_tokens", "uncached_tokens", "output_tokens", "catalogue_cost_usd"),
    *("cache_read_tokens", "cache_write_tokens", "cache_write_long_tokens"),
)


def _paid(rate: str, tokens: str, cost: str = "") -> str:
    """The mean rate paid for a class of token, or what it would have been had any been used."""
    used = ratio(cost, tokens).sql if cost else mean_rate(rate, tokens)
    return f"coalesce({used}, {mean_rate(rate, 'input_tokens')})"


_RATES = {
    "input": _paid("input_rate", "uncached_tokens"),
    "output": _paid("output_rate", "output_tokens"),
    "cache_read": _paid("cache_read_rate", "cache_read_tokens"),
    "cache_write": _paid("cache_write_rate", "written_tokens", WRITE_MICROUSD),
}


def workloads(selection: Selection) -> list[MeasuredWorkload]:
    """One for each model, the dearest first, with any requests that report no cache apart.

    Together they reproduce the monthly bill at catalogue rates. Models with no rates are left
    out, unless there are no others, since an estimate would price them as the sample model.
    """
    rows = selection.records(
        f"""
        WITH alike AS MATERIALIZED ({_alike_rows(selection)}), dearest AS (
            SELECT priced_as AS named FROM alike
            GROUP BY 1 ORDER BY sum(catalogue_cost_usd) DESC, 1 LIMIT {_MOST_MODELS}
        )
        SELECT input_rate IS NOT NULL AS has_rates,
               if(input_rate IS NULL, NULL, named) AS model_id,
               cache_read_tokens IS NOT NULL AS caches,
               sum({_REQUESTS}) FILTER (is_dated) AS dated_requests,
               count(requests) < count(*) AS size_assumed,
               {ratio("input_tokens", _REQUESTS).sql} AS input_size,
               {ratio("output_tokens", _REQUESTS).sql} AS output_size,
               {METRICS["hit_rate"].sums.sql} AS hit_rate,
               {ratio("written_tokens", "input_tokens").sql} AS written_share,
               sum(cache_write_long_tokens) > coalesce(sum(cache_write_tokens), 0) AS writes_long,
               {", ".join(f"{sql} AS {name}" for name, sql in _RATES.items())}
        FROM alike LEFT JOIN dearest ON priced_as = named WHERE has_tokens
        GROUP BY 1, 2, 3 ORDER BY sum(catalogue_cost_usd) DESC, 2, 3 DESC
        """
    )
    sized = [row for row in rows if row["input_size"]]
    if not sized:
        raise InputError("An estimate needs input tokens, and no row here records any.")
    usable = [row for row in sized if row["has_rates"]] or sized
    scenario = "Logged requests" if usable == rows else "Logged requests of known size and price"
    return [_workload(selection, row, scenario) for row in usable]


def _alike_rows(selection: Selection) -> str:
    """One pass that adds up the rows with the same rates and gaps, to be treated as one row."""
    return f"""
        SELECT priced_as, {_RATE_COLUMNS},
               total_tokens > 0 AS has_tokens, timestamp IS NOT NULL AS is_dated,
               {", ".join(f"sum({name}) AS {name}" for name in _SUMMED)},
               coalesce(sum(cache_write_tokens), 0) + coalesce(sum(cache_write_long_tokens), 0)
                   AS written_tokens
        FROM requests WHERE {selection.where}
        GROUP BY priced_as, {_RATE_COLUMNS}, has_tokens, is_dated,
                 requests IS NULL, input_tokens IS NULL, output_tokens IS NULL,
                 cache_read_tokens IS NULL, cache_write_tokens > 0, cache_write_long_tokens > 0
    """


def _workload(selection: Selection, row: dict[str, Any], scenario: str) -> MeasuredWorkload:
    months, requests = months_in(selection.profile, selection.window), row["dated_requests"]
    model = selection.store.book.find(row["model_id"]) if row["model_id"] else None
    lifetime = model.rules.long_lifetime_seconds if model and row["writes_long"] else None
    paid = {name: row[name] for name in _RATES if row[name] is not None}
    name = row["model_id"] or ("Other models" if row["has_rates"] else "Requests with no price")
    caveats = {"no cache reported": not row["caches"], "request size assumed": row["size_assumed"]}
    caveat = ", ".join(text for text, applies in caveats.items() if applies)
    return MeasuredWorkload(
        name=f"{name} ({caveat})" if caveat else name,
        model=model.id if model else None,
        requests_per_month=requests / months if months and requests else None,
        input_tokens_per_request=row["input_size"],
        output_tokens_per_request=row["output_size"],
        cache_hit_rate=row["hit_rate"] or 0,
        cache_write_rate=row["written_share"] or 0,
        cache_ttl_seconds=lifetime,
        pricing=rates_unless_listed(paid, model, row["input_size"], writes_long=bool(lifetime)),
        scenario=scenario,
    )
