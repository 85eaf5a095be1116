"""The SQL terms that every kind of miss shares, over the request table's column names."""

from cachemeter.logs.misses.results import Route
from cachemeter.logs.queries.metrics import microusd

WRITTEN = "(coalesce(cache_write_tokens, 0) + coalesce(cache_write_long_tokens, 0))"
RULE_NAME = "coalesce(priced_as, upstream_model, model, '')"

# A stream that was cut off still used the cache; a refused request did not. Where a gateway had
# to estimate the counts, a zero for the cache is no evidence of a miss.
SERVED = f"""
    (input_tokens > 0 AND (
        cache_read_tokens > 0 OR {WRITTEN} > 0
        OR ((succeeded OR output_tokens > 0) AND tokens_estimated IS NOT TRUE)
    ))
"""
REPORTS_CACHE = f"(cache_read_tokens IS NOT NULL AND {SERVED})"
IN_CONVERSATION = f"(conversation_id IS NOT NULL AND bucket_seconds IS NULL AND {SERVED})"
REQUESTS = "CASE WHEN count(requests) = count(*) THEN coalesce(sum(requests), 0) END"


def billed(tokens: str, rate: str) -> str:
    return f"{microusd(tokens, rate)} / 1e6"


def _miss_cost() -> str:
    # A prompt runs: read, written for long, written, uncached. The miss starts where reads end.
    long = "least(missed_tokens, coalesce(cache_write_long_tokens, 0))"
    written = f"least(missed_tokens, {WRITTEN})"
    paid = (
        (long, "cache_write_long_rate"),
        (f"{written} - {long}", "cache_write_rate"),
        (f"missed_tokens - {written}", "input_rate"),
    )
    return " + ".join(billed(tokens, f"{rate} - cache_read_rate") for tokens, rate in paid)


MISS_COST = _miss_cost()
"""What was paid for a row's `missed_tokens`, less their read price, in US dollars."""

LOSS = """
    sum(missed_tokens) AS missed_tokens, sum(cost_usd) AS usd,
    sum(missed_tokens) FILTER (cost_usd IS NULL) AS unpriced_tokens
"""


def on_route(route: Route) -> tuple[str, dict[str, object]]:
    """A condition and its parameters."""
    values: dict[str, object] = {"key_id": route.key_id, "model": route.model}
    tests = (f"{c} IS NULL" if value is None else f"{c} = ${c}" for c, value in values.items())
    return " AND ".join(tests), values
