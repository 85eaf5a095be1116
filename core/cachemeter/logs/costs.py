"""Pricing request rows in SQL: one join to the rate bands, then tokens × rates."""

from cachemeter.logs.rate_bands import KEYS
from cachemeter.logs.sql import select_list
from cachemeter.logs.table import PRICED_COLUMNS, TYPES
from cachemeter.pricing.model import MINUTES_PER_WEEK

SAME_KEYS = " AND ".join(f"r.{key} IS NOT DISTINCT FROM b.{key}" for key in KEYS)

# A sum of many requests is never priced as one long request.
_IS_SUM = "(r.bucket_seconds IS NOT NULL OR r.requests IS DISTINCT FROM 1)"
_SIZE = f"coalesce(r.tier_input_tokens, if({_IS_SUM}, 0, r.input_tokens), 0)"
_MINUTE = "coalesce((epoch_ms(r.timestamp) // 60000 + 3 * 1440) % 10080, 0)"

# Tokens of another kind, such as audio, lie within a token class, so they add only the
# difference between the two rates. Cached audio lies within the audio too.
_UNIT_COST = """
    CASE
        WHEN NOT coalesce(unit.value BETWEEN 0 AND 1e15, false) THEN NULL
        WHEN unit.value = 0 THEN 0
        -- Audio and generated pictures cost many times what text does, Gemini's audio input apart.
        WHEN per_unit[unit.key] IS NULL AND CASE unit.key
            WHEN 'input_audio_tokens' THEN NOT contains(priced_as, 'gemini')
            WHEN 'output_audio_tokens' THEN NOT contains(priced_as, 'tts')
            WHEN 'output_image_tokens' THEN NOT contains(priced_as, 'image')
            WHEN 'output_video_tokens' THEN true
        END THEN NULL
        WHEN unit.key LIKE 'cache_%_read_tokens' THEN unit.value * (
            coalesce(per_unit[unit.key], cache_read_rate / 1e6) - cache_read_rate / 1e6
            - coalesce(per_unit['input_' || split_part(unit.key, '_', 2) || '_tokens']
                - input_rate / 1e6, 0))
        WHEN unit.key LIKE 'input_%_tokens'
            THEN unit.value * coalesce(per_unit[unit.key] - coalesce(input_rate, 0) / 1e6, 0)
        WHEN unit.key LIKE 'output_%_tokens'
            THEN unit.value * coalesce(per_unit[unit.key] - coalesce(output_rate, 0) / 1e6, 0)
        WHEN unit.key = 'requests' AND per_request IS NOT NULL
            THEN (unit.value - coalesce(requests, 0)) * per_request
        ELSE unit.value * coalesce(per_unit[unit.key], per_unit[replace(unit.key, 'input_', '')])
    END
"""
_UNIT_COSTS = f"""
    list_transform(map_entries(units), lambda unit: {_UNIT_COST}) AS unit_costs,
    list_sum(unit_costs) AS units_usd,
    map_keys(units)[list_position(unit_costs, NULL)] AS unknown_unit
"""
COST_SOURCE = """CASE
    WHEN reported_cost IS NOT NULL THEN 'reported'
    WHEN catalogue_cost_usd IS NOT NULL THEN 'catalogue'
END"""


def priced(rows: str, bands: str, *, with_units: bool = True) -> str:
    """SQL for `rows`, which have the request table's columns, with those of pricing made afresh."""
    return f"""
        WITH joined AS (
            SELECT r.* EXCLUDE ({", ".join(PRICED_COLUMNS)}),
                b.band, b.priced_as, b.per_request, b.per_reasoning_token,
                {"b.per_unit," if with_units else ""}
                b.input AS input_rate,
                b.cache_read AS cache_read_rate,
                b.cache_write AS cache_write_rate,
                b.cache_write_long AS cache_write_long_rate,
                b.output AS output_rate,
                b.until_minute - b.from_minute < {MINUTES_PER_WEEK} AND (
                    r.timestamp IS NULL OR {_MINUTE} + r.bucket_seconds // 60 > b.until_minute
                ) AS hour_unknown
            FROM ({rows}) AS r
            JOIN {bands} AS b ON {SAME_KEYS}
                AND coalesce(r.timestamp::DATE, current_date) >= b.from_day
                AND coalesce(r.timestamp::DATE, current_date) < b.until_day
                AND {_MINUTE} >= b.from_minute AND {_MINUTE} < b.until_minute
                AND {_SIZE} BETWEEN b.min_input AND b.max_input
        ), measured AS (
            SELECT *,
                {_UNIT_COSTS if with_units else "NULL::DOUBLE AS units_usd, NULL AS unknown_unit"},
                usage_fault IS NULL AND NOT succeeded AND units IS NULL
                    AND coalesce(total_tokens, 0) = 0 AS used_nothing,
                -- Speech and documents may be sold by the second or the page alone.
                units IS NOT NULL AND input_rate IS NULL AND output_rate IS NULL AS by_unit
            FROM joined
        ), judged AS (
            SELECT *, CASE
                WHEN used_nothing THEN NULL
                WHEN usage_fault IS NOT NULL THEN usage_fault
                WHEN priced_as IS NULL AND coalesce(upstream_model, model) IS NULL
                    THEN 'It names no model.'
                WHEN priced_as IS NULL THEN 'The model is in no price list.'
                WHEN hour_unknown THEN 'The price depends on the hour, which the row does not give.'
                WHEN unknown_unit IS NOT NULL
                    THEN 'No rate or no quantity for ' || unknown_unit || '.'
                WHEN by_unit AND units_usd > 0 THEN NULL
                WHEN input_rate IS NULL AND service_tier <> 'standard'
                    THEN 'No rate for the ' || service_tier || ' service tier.'
                WHEN input_rate IS NULL THEN 'No rate for input tokens.'
                WHEN input_tokens IS NULL THEN 'Its input tokens were not recorded.'
                WHEN output_tokens IS NULL AND output_rate > 0 AND succeeded
                    THEN 'Its output tokens were not recorded.'
                WHEN output_tokens > 0 AND output_rate IS NULL THEN 'No rate for output tokens.'
                WHEN cache_read_tokens > 0 AND cache_read_rate IS NULL
                    THEN 'No rate for cache reads.'
                WHEN cache_write_tokens > 0 AND cache_write_rate IS NULL
                    THEN 'No rate for cache writes.'
                WHEN cache_write_long_tokens > 0 AND cache_write_long_rate IS NULL
                    THEN 'No rate for long-lifetime cache writes.'
                WHEN per_request > 0 AND requests IS NULL THEN 'Its requests were not counted.'
            END AS unpriced_reason
            FROM measured
        ), costed AS (
            SELECT *, CASE WHEN used_nothing THEN 0 WHEN unpriced_reason IS NULL THEN
                (
                    coalesce(uncached_tokens * input_rate, 0)
                    + coalesce(cache_read_tokens * cache_read_rate, 0)
                    + coalesce(cache_write_tokens * cache_write_rate, 0)
                    + coalesce(cache_write_long_tokens * cache_write_long_rate, 0)
                    + coalesce(output_tokens * output_rate, 0)
                ) / 1e6
                + coalesce(reasoning_tokens * (per_reasoning_token - output_rate / 1e6), 0)
                + coalesce(requests * per_request, 0)
                + coalesce(units_usd, 0)
            END AS catalogue_cost_usd
            FROM judged
        )
        SELECT * REPLACE (
            CASE
                WHEN reported_cost IS NOT NULL OR used_nothing THEN coalesce(currency, 'USD')
                WHEN catalogue_cost_usd IS NOT NULL THEN 'USD'
            END AS currency,
            coalesce(
                conservative_cost_usd,
                (input_tokens * input_rate + max_output_tokens * output_rate) / 1e6
            ) AS conservative_cost_usd
        ),
            coalesce(reported_cost, catalogue_cost_usd) AS cost,
            {COST_SOURCE} AS cost_source
        FROM costed
    """


def attempt_rows(rows: str) -> str:
    """SQL for each provider attempt in `rows`, as if it were a request of its own."""
    own = {
        "row_id": "row_id",
        "timestamp": "timestamp",
        "service_tier": "service_tier",
        "requests": "1",
        "model": "coalesce(attempt.model, upstream_model, model)",
        "provider": "attempt.provider",
        "succeeded": "coalesce(attempt.succeeded, attempt.error IS NULL)",
        "input_tokens": "attempt.input_tokens",
        "uncached_tokens": "attempt.input_tokens - coalesce(attempt.cache_read_tokens, 0)",
        "cache_read_tokens": "attempt.cache_read_tokens",
        "output_tokens": "attempt.output_tokens",
        "total_tokens": "coalesce(attempt.input_tokens, 0) + coalesce(attempt.output_tokens, 0)",
        "reported_cost": "attempt.cost_usd",
        "usage_fault": "if(attempt.cache_read_tokens > attempt.input_tokens, 'overcounted', NULL)",
    }
    values = {name: own.get(name, f"NULL::{kind}") for name, kind in TYPES.items()}
    return f"""
        SELECT attempt, place, {select_list(values)}
        FROM (
            SELECT *, unnest(attempts) AS attempt, generate_subscripts(attempts, 1) AS place
            FROM ({rows})
        )
    """


def with_priced_attempts(rows: str, bands: str) -> str:
    """SQL for `rows`, in which an attempt with no cost has its own provider's."""
    return f"""
        SELECT r.* REPLACE (coalesce(a.attempts, r.attempts) AS attempts)
        FROM ({rows}) AS r LEFT JOIN (
            SELECT row_id, list(struct_update(attempt, cost_usd := cost) ORDER BY place) AS attempts
            FROM ({priced(attempt_rows(rows), bands, with_units=False)}) GROUP BY row_id
        ) AS a USING (row_id)
    """
