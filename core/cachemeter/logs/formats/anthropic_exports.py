"""Anthropic's usage and cost exports: the Admin API's reports, and the Console's CSV files."""

from cachemeter.logs.formats import buckets
from cachemeter.logs.formats.base import COUNT, NUMBER, TEXT, TIME, Format, Shape
from cachemeter.logs.formats.usage import anthropic
from cachemeter.logs.formats.usage.dialect import quantities

# The export states the tier, as "200k-1M" or "> 200k". A sum of tokens never implies one.
_TIER_SIZE = r"""CASE WHEN regexp_matches(context_window, '^\s*(>|\d+k *[-–+])')
    THEN 1000 * try_cast(regexp_extract(context_window, '\d{1,6}') AS BIGINT) + 1 END"""
_PRICE_GROUPS = ("context_window", "inference_geo", "speed")
_SHARED = f"""
    'anthropic' AS provider,
    {anthropic.region("inference_geo")} AS region,
    {_TIER_SIZE} AS tier_input_tokens"""

_PERIOD = {"starting_at": TIME, "ending_at": TIME}
_REPORT_GROUPS = (
    *_PRICE_GROUPS,
    *("model", "api_key_id", "workspace_id", "account_id", "service_tier"),
    *("description", "cost_type", "token_type"),
)
_RESULT: dict[str, Shape] = {
    **dict.fromkeys((*_REPORT_GROUPS, "currency"), TEXT),
    **dict.fromkeys(("uncached_input_tokens", "cache_read_input_tokens", "output_tokens"), COUNT),
    "cache_creation": anthropic.CACHE_CREATION,
    "server_tool_use": {"web_search_requests": COUNT},
    "amount": NUMBER,
}
_REPORT_IDENTITY = buckets.identity(
    group=["'anthropic'", *_PERIOD, *_REPORT_GROUPS],
    owner="coalesce(api_key_id, workspace_id, account_id)",
    amounts=["uncached_input_tokens", "cache_read_input_tokens", "output_tokens", "amount"],
)

REPORT = Format(
    name="anthropic-report",
    recognises=lambda record: (
        record.has("starting_at") and record.has_any("results", "uncached_input_tokens", "amount")
    ),
    envelopes=("data",),
    columns=buckets.listed_or_flat(_PERIOD, _RESULT),
    sql=f"""
        SELECT
            file_id, line, {_REPORT_IDENTITY}, {_SHARED},
            if(amount IS NULL, 'anthropic-usage', 'anthropic-costs') AS format,
            CASE
                WHEN amount IS NOT NULL THEN 'billed'
                WHEN coalesce(uncached_input_tokens, output_tokens) IS NULL THEN 'other'
            END AS kind,
            starting_at AS timestamp,
            coalesce(date_diff('second', starting_at, ending_at), {buckets.DAY_SECONDS})
                AS bucket_seconds,
            model,
            {anthropic.tier("service_tier", "speed")} AS service_tier,
            api_key_id AS key_id,
            workspace_id AS project_id,
            account_id AS user_id,
            uncached_input_tokens AS uncached_tokens,
            cache_read_input_tokens AS cache_read_tokens,
            cache_creation.ephemeral_5m_input_tokens AS cache_write_tokens,
            cache_creation.ephemeral_1h_input_tokens AS cache_write_long_tokens,
            output_tokens,
            {quantities({"web_searches": "server_tool_use.web_search_requests"})} AS units,
            coalesce(token_type, description, nullif(cost_type, 'tokens')) AS line_item,
            -- The report's amounts are in cents.
            amount / 100 AS reported_cost,
            upper(currency) AS currency,
            CASE WHEN starting_at IS NULL THEN 'It has no starting_at.' END AS rejection
        FROM {buckets.results(_PERIOD, _RESULT)}
    """,
)

_CONSOLE_GROUPS = (
    *_PRICE_GROUPS,
    *("model", "model_version", "api_key", "workspace", "usage_type", "token_type", "cost_type"),
)
_CONSOLE_COUNTS = {
    "uncached_tokens": "usage_input_tokens_no_cache",
    "cache_read_tokens": "usage_input_tokens_cache_read",
    "cache_write_tokens": "usage_input_tokens_cache_write_5m",
    "cache_write_long_tokens": "usage_input_tokens_cache_write_1h",
    "output_tokens": "usage_output_tokens",
}
_CONSOLE_IDENTITY = buckets.identity(
    group=["'console'", "usage_date_utc", "seconds", *_CONSOLE_GROUPS],
    owner="api_key",
    amounts=[*_CONSOLE_COUNTS.values(), "cost_usd"],
)
# The cost file says "Claude Opus 4.5" and "Claude Haiku 3.5", for claude-opus-4-5 and
# claude-3-5-haiku.
_MODEL_ID = r"""
    lower(model).regexp_replace('[\pZ.]+', '-', 'g').nullif('--')
        .regexp_replace('^claude-([a-z]+)-(3(?:-\d\b)?)', 'claude-\2-\1')"""

CONSOLE = Format(
    name="anthropic-console",
    recognises=lambda record: (
        record.has("usage_date_utc") and record.has_any("usage_input_tokens_no_cache", "cost_usd")
    ),
    columns={
        "usage_date_utc": TIME,
        **dict.fromkeys(_CONSOLE_GROUPS, TEXT),
        **dict.fromkeys((*_CONSOLE_COUNTS.values(), "web_search_count"), COUNT),
        "cost_usd": NUMBER,
    },
    sql=f"""
        SELECT
            file_id, line, {_CONSOLE_IDENTITY}, {_SHARED},
            if(is_cost, 'anthropic-costs', 'anthropic-usage') AS format,
            CASE WHEN is_cost THEN 'billed' END AS kind,
            usage_date_utc AS timestamp,
            seconds AS bucket_seconds,
            coalesce(model_version, {_MODEL_ID}) AS model,
            {anthropic.tier("nullif(lower(usage_type), 'message')", "speed")} AS service_tier,
            api_key AS key_id, api_key AS key_name,
            workspace AS project_id, workspace AS project_name,
            {", ".join(f"{column} AS {name}" for name, column in _CONSOLE_COUNTS.items())},
            {quantities({"web_searches": "web_search_count"})} AS units,
            if(cost_type LIKE 'token%', token_type, coalesce(cost_type, token_type)) AS line_item,
            cost_usd AS reported_cost,
            CASE
                WHEN usage_date_utc IS NULL THEN 'It has no usage_date_utc.'
                WHEN is_cost AND cost_usd IS NULL THEN 'It has neither tokens nor a cost.'
            END AS rejection
        FROM (
            SELECT *, coalesce({", ".join(_CONSOLE_COUNTS.values())}) IS NULL AS is_cost,
                -- The file does not say whether it is by day, hour or minute.
                CASE
                    WHEN bool_or(minute(usage_date_utc) > 0) OVER (PARTITION BY file_id) THEN 60
                    WHEN bool_or(hour(usage_date_utc) > 0) OVER (PARTITION BY file_id) THEN 3600
                    ELSE {buckets.DAY_SECONDS}
                END AS seconds
            FROM records
        )
    """,
)

FORMATS = [REPORT, CONSOLE]
