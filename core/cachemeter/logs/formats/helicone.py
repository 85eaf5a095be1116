"""Helicone's request exports.

Its own token columns have both included and excluded the cache, so the provider's usage object is
preferred where the export has the response.
"""

from cachemeter.logs.formats.base import COUNT, FLAG, JSON, NUMBER, TEXT, TIME, Format
from cachemeter.logs.formats.usage.anthropic import per_call
from cachemeter.logs.formats.usage.any_provider import USAGE_COLUMNS, with_usage
from cachemeter.logs.formats.usage.dialect import decoded
from cachemeter.logs.sql import select_list

_OWN_COUNTS = {
    "cache_read_tokens": "prompt_cache_read_tokens",
    "cache_write_tokens": "prompt_cache_write_tokens",
    # The total shows whether reasoning was counted apart.
    "output_tokens": """completion_tokens + if(reasoning_tokens > completion_tokens
        OR total_tokens - prompt_tokens - completion_tokens - reasoning_tokens IN (
            0, coalesce(prompt_cache_read_tokens, 0) + coalesce(prompt_cache_write_tokens, 0)
        ), reasoning_tokens, 0)""",
    "reasoning_tokens": "reasoning_tokens",
    "prompt_tokens": "prompt_tokens",
    "total_tokens": "total_tokens",
}
_COUNTS = {
    name: f"""if(replayed, 0, 1) * if(used IS NULL, {_OWN_COUNTS.get(name, "NULL")},
        {USAGE_COLUMNS.get(name, "NULL")})"""
    for name in {**USAGE_COLUMNS, **_OWN_COUNTS}
    if name.endswith("_tokens")
}
_COLUMNS = {
    **_COUNTS,
    "request_id": "request_id",
    "timestamp": "request_created_at",
    "model": "model",
    "provider": "nullif(lower(provider), 'custom')",
    "service_tier": "used.service_tier",
    "region": "used.region",
    "user_id": "nullif(request_user_id, '')",
    "conversation_id": "coalesce(tags ->> 'Helicone-Session-Id', tags ->> 'helicone-session-id')",
    # Helicone's own outcomes are negative.
    "status": "CASE WHEN response_status > 0 THEN response_status END",
    "termination_reason": """CASE response_status
        WHEN -1 THEN 'timeout' WHEN -2 THEN 'pending' WHEN -3 THEN 'cancelled'
        WHEN -4 THEN 'blocked'
    END""",
    "streamed": "coalesce(request_body.stream, nullif(time_to_first_token > 0, false))",
    "max_output_tokens": "request_body.max_tokens",
    "total_ms": "delay_ms",
    "ttft_ms": "nullif(time_to_first_token, 0)",
    "units": f"CASE WHEN NOT replayed THEN {USAGE_COLUMNS['units']} END",
    # It writes 0 for a model that it has no price for.
    "reported_cost": "if(replayed, 0, nullif(coalesce(costUSD, cost), 0))",
    "metadata": "tags",
    "rejection": "CASE WHEN request_created_at IS NULL THEN 'It has no request_created_at.' END",
}
_CALLS = with_usage(f"""
    SELECT * EXCLUDE (body, response_body) REPLACE (coalesce(
        nullif(model_override, ''), nullif(response_model, ''), nullif(model, ''), request_model
    ) AS model),
        coalesce(body ->> 'usage', body ->> 'usageMetadata') AS usage_json,
        coalesce(regexp_matches(cache_reference_id, '[1-9a-f]'), false) AS replayed,
        coalesce({decoded("request_properties")}, {decoded("properties")}) AS tags
    FROM (SELECT *, {decoded("response_body")} AS body FROM records)
""")

FORMAT = Format(
    name="helicone",
    recognises=lambda record: (
        record.has("request_created_at")
        and record.has_any("response_status", "response_model", "delay_ms", "response_body")
    ),
    envelopes=("data",),
    bodies=("request_body",),
    columns={
        **dict.fromkeys(("request_id", "request_user_id", "provider", "cache_reference_id"), TEXT),
        **dict.fromkeys(("model", "request_model", "response_model", "model_override"), TEXT),
        **dict.fromkeys(("prompt_tokens", "completion_tokens", "reasoning_tokens"), COUNT),
        **dict.fromkeys(("prompt_cache_read_tokens", "prompt_cache_write_tokens"), COUNT),
        **dict.fromkeys(("total_tokens", "response_status"), COUNT),
        **dict.fromkeys(("cost", "costUSD", "delay_ms", "time_to_first_token"), NUMBER),
        **dict.fromkeys(("response_body", "request_properties", "properties"), JSON),
        "request_created_at": TIME,
        "request_body": {"stream": FLAG, "max_tokens": COUNT},
    },
    sql=f"SELECT file_id, line, {select_list(per_call(_COLUMNS))} FROM ({_CALLS})",
)
