"""OpenAI's usage and cost exports: pages of the organisation API, and the dashboard's CSV."""

from cachemeter.logs.formats import buckets
from cachemeter.logs.formats.base import COUNT, FLAG, NUMBER, TEXT, TIME, Format, Shape
from cachemeter.logs.formats.usage.dialect import quantities, writes_by_lifetime
from cachemeter.logs.sql import select_list

_UNITS = {
    # The export's audio and image counts leave out the cached part, and ours include it.
    "input_audio_tokens": "input_audio_tokens + coalesce(input_cached_audio_tokens, 0)",
    "input_image_tokens": "input_image_tokens + coalesce(input_cached_image_tokens, 0)",
    "cache_audio_read_tokens": "input_cached_audio_tokens",
    "cache_image_read_tokens": "input_cached_image_tokens",
    "output_audio_tokens": "output_audio_tokens",
    "output_image_tokens": "output_image_tokens",
    "images": "images",
    "input_characters": "characters",
    "input_audio_seconds": "seconds",
    "code_sessions": "num_sessions",
    "stored_bytes": "usage_bytes",
    "storage_searches": "if(num_model_requests IS NULL, num_requests, NULL)",
    "web_searches": "if(num_model_requests IS NULL, NULL, num_requests)",
}
_COUNTS = """
    num_model_requests input_tokens output_tokens input_cached_tokens input_cache_write_tokens
    input_cache_write_30m_tokens input_cache_write_12h_tokens input_audio_tokens input_image_tokens
    input_cached_audio_tokens input_cached_image_tokens output_audio_tokens output_image_tokens
    images characters num_sessions usage_bytes num_requests
""".split()  # noqa: SIM905
_GROUPS = ("model", "project_id", "api_key_id", "user_id", "service_tier", "line_item")
_PERIOD = {"start_time": TIME, "end_time": TIME}
_RESULT: dict[str, Shape] = {
    **dict.fromkeys((*_GROUPS, "project_name", "token_type"), TEXT),
    **dict.fromkeys(_COUNTS, COUNT),
    "seconds": NUMBER,
    "batch": FLAG,
    "amount": {"value": NUMBER, "currency": TEXT},
}
_WRITES = writes_by_lifetime(
    "input_cache_write_tokens", "input_cache_write_30m_tokens", "input_cache_write_12h_tokens"
)
_IDENTITY = buckets.identity(
    group=["'openai'", "start_time", "end_time", "batch", *_GROUPS, "token_type", "is_tokens"],
    owner="coalesce(project_id, api_key_id, user_id)",
    amounts=["input_tokens", "output_tokens", "num_model_requests", "amount.value"],
)

FORMAT = Format(
    name="openai-export",
    recognises=lambda record: (
        record.has("start_time", "end_time")
        and (
            record.has_any("num_model_requests", "amount.value", "start_time_iso")
            or (record.has("input_cached_tokens") and not record.has_any("id", "request_id"))
            or isinstance(record.fields.get("results"), list)
        )
    ),
    envelopes=("data",),
    columns=buckets.listed_or_flat(_PERIOD, _RESULT),
    sql=rf"""
        SELECT
            file_id, line, {_IDENTITY},
            if(amount.value IS NULL, 'openai-usage', 'openai-costs') AS format,
            CASE
                WHEN amount.value IS NOT NULL THEN 'billed'
                WHEN coalesce(seconds, 0) = 0 AND coalesce(greatest({", ".join(_COUNTS)}), 0) = 0
                    THEN 'other'
            END AS kind,
            start_time AS timestamp,
            coalesce(date_diff('second', start_time, end_time), {buckets.DAY_SECONDS})
                AS bucket_seconds,
            -- A search's requests are counted with their tokens, in the completions export.
            if(num_requests IS NULL, num_model_requests, 0) AS requests,
            -- Such as "batch api | gpt-4o-2024-08-06, cached input".
            coalesce(model, nullif(
                regexp_extract(line_item, '([^\s|,]*[\d-][^\s|,]*)(?: [a-z]+)?, ', 1), ''
            )) AS model,
            'openai' AS provider,
            if(batch, 'batch', regexp_replace(service_tier, '-tier$', '')) AS service_tier,
            api_key_id AS key_id,
            project_id, project_name, user_id,
            if(num_requests IS NULL, input_tokens, 0) AS input_tokens,
            input_cached_tokens AS cache_read_tokens,
            {select_list(_WRITES)},
            if(num_requests IS NULL, output_tokens, 0) AS output_tokens,
            {quantities(_UNITS)} AS units,
            coalesce(line_item, token_type) AS line_item,
            amount.value AS reported_cost,
            upper(amount.currency) AS currency,
            CASE WHEN start_time IS NULL THEN 'It has no start_time.' END AS rejection
        FROM (SELECT *, input_tokens IS NOT NULL AS is_tokens
            FROM {buckets.results(_PERIOD, _RESULT)})
    """,
)
