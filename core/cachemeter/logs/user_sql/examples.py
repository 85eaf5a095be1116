"""Queries to start from. Each runs on any log."""

EXAMPLES = {
    "Spend and hit rate by model": """\
SELECT model, currency, sum(requests) AS requests, round(sum(cost), 4) AS cost,
       round(sum(cache_read_tokens)
             / sum(input_tokens) FILTER (cache_read_tokens IS NOT NULL), 3) AS hit_rate
FROM requests
GROUP BY ALL
ORDER BY cost DESC""",
    "The dearest requests": """\
SELECT timestamp, key_name, model, input_tokens, cache_read_tokens, output_tokens, cost, currency
FROM requests
ORDER BY catalogue_cost_usd DESC
LIMIT 20""",
    "Hit rate by hour of the day": """\
SELECT hour(timestamp) AS hour_utc, sum(requests) AS requests,
       round(sum(cache_read_tokens) / sum(input_tokens), 3) AS hit_rate
FROM requests
WHERE cache_read_tokens IS NOT NULL
GROUP BY ALL
ORDER BY hour_utc""",
    "Spend by a metadata tag": """\
SELECT metadata ->> 'feature_tag' AS feature, currency, round(sum(cost), 4) AS cost
FROM requests
GROUP BY ALL
ORDER BY cost DESC""",
    "Failures by day": """\
SELECT timestamp::DATE AS day, status, error, count(*) AS failures
FROM requests
WHERE NOT succeeded
GROUP BY ALL
ORDER BY day, failures DESC""",
}
