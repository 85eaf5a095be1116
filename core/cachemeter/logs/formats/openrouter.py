"""OpenRouter's activity: the CSV with a row for each request, and the daily sums."""

from cachemeter.logs.formats import buckets
from cachemeter.logs.formats.base import COUNT, FLAG, NUMBER, TEXT, TIME, Format

REQUESTS = Format(
    name="openrouter",
    recognises=lambda record: record.has("tokens_prompt", "cost_total"),
    envelopes=("data",),
    columns={
        **dict.fromkeys(("generation_id", "model_permaslug", "model", "provider_name"), TEXT),
        **dict.fromkeys(("user", "app_name", "api_key_name", "session_id"), TEXT),
        **dict.fromkeys(("finish_reason_normalized", "variant"), TEXT),
        **dict.fromkeys(("tokens_prompt", "tokens_cached"), COUNT),
        **dict.fromkeys(("tokens_completion", "tokens_reasoning"), COUNT),
        **dict.fromkeys(("cost_total", "byok_usage_inference"), NUMBER),
        # Whole milliseconds, so that 2,373 cannot be taken for a fraction.
        **dict.fromkeys(("generation_time_ms", "time_to_first_token_ms"), COUNT),
        **dict.fromkeys(("cancelled", "streamed"), FLAG),
        "created_at": TIME,
    },
    sql="""
        SELECT
            file_id, line,
            generation_id AS request_id,
            created_at AS timestamp,
            coalesce(model_permaslug, model) AS model,
            provider_name AS provider,
            api_key_name AS key_id,
            api_key_name AS key_name,
            "user" AS user_id,
            session_id AS conversation_id,
            app_name AS client,
            if(cancelled, 'cancelled', finish_reason_normalized) AS termination_reason,
            coalesce(termination_reason NOT IN ('cancelled', 'error'), true) AS succeeded,
            streamed,
            generation_time_ms AS total_ms,
            time_to_first_token_ms AS ttft_ms,
            tokens_prompt AS input_tokens,
            tokens_cached AS cache_read_tokens,
            tokens_completion AS output_tokens,
            tokens_reasoning AS reasoning_tokens,
            -- The cache's discount and the searches are already in the total.
            cost_total AS reported_cost,
            byok_usage_inference > 0 AS is_byok,
            tokens_completion + 0.5 AS preference,
            CASE WHEN variant <> 'standard' THEN json_object('variant', variant) END AS metadata,
            CASE WHEN created_at IS NULL AND NOT coalesce(starts_with(generation_id, 'gen'), false)
                THEN 'It has neither a generation id nor a time.' END AS rejection
        FROM records
    """,
)

_GROUPS = ("model", "model_permaslug", "provider_name", "endpoint_id", "workspace_id")
_IDENTITY = buckets.identity(
    group=["'openrouter'", "date", *_GROUPS],
    owner="workspace_id",
    amounts=["prompt_tokens", "completion_tokens", "usage"],
)

DAILY = Format(
    name="openrouter-daily",
    recognises=lambda record: (
        record.has("date", "usage")
        and (
            record.has_any("model_permaslug", "byok_usage_inference")
            or record.has("requests", "prompt_tokens")
        )
    ),
    envelopes=("data",),
    columns={
        "date": TIME,
        **dict.fromkeys(_GROUPS, TEXT),
        **dict.fromkeys(("requests", "prompt_tokens", "cached_tokens"), COUNT),
        **dict.fromkeys(("completion_tokens", "reasoning_tokens"), COUNT),
        **dict.fromkeys(("usage", "byok_usage_inference"), NUMBER),
    },
    sql=f"""
        SELECT
            file_id, line, {_IDENTITY},
            date AS timestamp,
            {buckets.DAY_SECONDS} AS bucket_seconds,
            requests,
            coalesce(model, model_permaslug) AS model,
            provider_name AS provider,
            workspace_id AS project_id,
            prompt_tokens AS input_tokens,
            cached_tokens AS cache_read_tokens,
            completion_tokens AS output_tokens,
            reasoning_tokens,
            usage AS reported_cost,
            byok_usage_inference > 0 AS is_byok,
            CASE WHEN date IS NULL THEN 'It has no date.' END AS rejection
        FROM records
    """,
)

FORMATS = [REQUESTS, DAILY]
