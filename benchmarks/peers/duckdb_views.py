"""What an analyst who knows this log would write in DuckDB for each view."""

TOTALS = """
    count(*), sum(cost), sum(input_tokens), sum(output_tokens), sum(total_tokens),
    sum(cache_read_tokens), sum(cache_write_tokens),
    sum(cache_read_tokens) / sum(if(cache_read_tokens IS NULL, NULL, input_tokens)),
    avg(succeeded::INT), avg(if(succeeded, total_ms, NULL)), avg(if(succeeded, ttft_ms, NULL)),
    1000 * sum(if(succeeded, output_tokens, NULL))
        / sum(if(succeeded, total_ms - coalesce(ttft_ms, 0), NULL)),
    sum(cache_read_tokens * (input_rate - cache_read_rate)
        - coalesce(cache_write_tokens * (cache_write_rate - input_rate), 0)) / 1e6,
    count(*) - count(cost), sum(tokens_estimated::INT),
    sum(is_byok::INT), sum(if(is_byok, cost, NULL)), sum(if(is_byok, catalogue_cost_usd, NULL))
"""
SUMMARY = f"SELECT {TOTALS} FROM requests"
SUMMARY_BY_MODEL = f"SELECT model, {TOTALS} FROM requests GROUP BY 1 ORDER BY sum(cost) DESC"

_FORTNIGHT = "(timestamp >= '{earlier}')::INT + (timestamp >= '{later}')::INT"
OVERVIEW = f"SELECT {TOTALS} FROM requests GROUP BY {_FORTNIGHT} ORDER BY min(timestamp)"
SPEND_CHANGE = """
    SELECT timestamp >= '{later}', model, is_byok, count(*), sum(cost),
        sum(uncached_tokens), sum(uncached_tokens * input_rate),
        sum(cache_read_tokens), sum(cache_read_tokens * cache_read_rate),
        sum(cache_write_tokens), sum(cache_write_tokens * cache_write_rate),
        sum(output_tokens), sum(output_tokens * output_rate)
    FROM requests WHERE timestamp >= '{earlier}' GROUP BY ALL
"""

DAILY_COST = "SELECT sum(cost) FROM requests GROUP BY timestamp::DATE ORDER BY timestamp::DATE"
HOURLY_LATENCY = """
    SELECT model, avg(if(succeeded, total_ms, NULL)) FROM requests
    GROUP BY date_trunc('hour', timestamp), model ORDER BY date_trunc('hour', timestamp), model
"""
HIT_RATE_BY_KEY = """
    SELECT key_id, sum(cache_read_tokens) / sum(if(cache_read_tokens IS NULL, NULL, input_tokens))
    FROM requests GROUP BY 1
"""
COST_BY_TAG = "SELECT metadata ->> 'feature_tag', sum(cost) FROM requests GROUP BY 1"

COUNT = "SELECT count(*) FROM requests"
FIRST_PAGE = "FROM requests ORDER BY timestamp DESC, row_id DESC LIMIT 50"
COSTLIEST = "FROM requests ORDER BY cost DESC, row_id DESC LIMIT 50"
DEEP_PAGE = """
    FROM requests WHERE row_id IN (
        SELECT row_id FROM requests ORDER BY timestamp DESC, row_id DESC LIMIT 50 OFFSET {offset}
    ) ORDER BY timestamp DESC, row_id DESC
"""

LATENCY = """
    SELECT count(total_ms), quantile_disc(total_ms, [0.5, 0.95, 0.99]),
        count(ttft_ms), quantile_disc(ttft_ms, [0.5, 0.95, 0.99]),
        quantile_disc(1000 * output_tokens / (total_ms - coalesce(ttft_ms, 0)), [0.5, 0.95, 0.99])
    FROM requests WHERE succeeded
    GROUP BY streamed, cache_read_tokens > 0, CASE
        WHEN input_tokens < 1000 THEN 0 WHEN input_tokens < 4000 THEN 1
        WHEN input_tokens < 16000 THEN 2 WHEN input_tokens < 64000 THEN 3 ELSE 4
    END
"""

SUCCESS_RATE = "SELECT count(*), avg(succeeded::INT) FROM requests"
ERRORS = """
    SELECT termination_reason, status, count(*), min(error), sum(cost)
    FROM requests WHERE NOT succeeded GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2
"""

WORKLOADS = """
    SELECT priced_as, avg(input_tokens), avg(output_tokens),
        coalesce(sum(cache_read_tokens) / sum(input_tokens), 0),
        coalesce(sum(cache_write_tokens) / sum(input_tokens), 0), count(*),
        sum(uncached_tokens * input_rate) / sum(uncached_tokens),
        sum(cache_read_tokens * cache_read_rate) / sum(cache_read_tokens),
        sum(cache_write_tokens * cache_write_rate) / sum(cache_write_tokens),
        sum(output_tokens * output_rate) / sum(output_tokens)
    FROM requests WHERE total_tokens > 0
    GROUP BY priced_as, cache_read_tokens IS NULL ORDER BY sum(catalogue_cost_usd) DESC
"""
