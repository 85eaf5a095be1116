"""LiteLLM's spend logs and its standard logging payloads.

Its prompt tokens include the cache for every provider, and it writes 0 for a cost it cannot work
out. `cache_hit` is its own cache of whole responses, not the provider's prompt cache.
"""

from cachemeter.logs.formats.base import COUNT, FLAG, JSON, NUMBER, TEXT, TIME, Format, Shape
from cachemeter.logs.formats.usage.any_provider import USAGE_COLUMNS, with_usage
from cachemeter.logs.formats.usage.dialect import decoded, parsed
from cachemeter.logs.sql import select_list

_MARKS = ("custom_llm_provider", "model_group", "request_id")
_NOTED: dict[str, Shape] = {
    **dict.fromkeys(("usage_object", "additional_usage_values"), JSON),
    **dict.fromkeys(("spend_logs_metadata", "requester_metadata"), JSON),
    **{f"user_api_key_{name}": TEXT for name in ("hash", "alias", "team_id", "team_alias")},
    "user_api_key_user_id": TEXT,
    "error_information": {"error_code": TEXT, "error_class": TEXT},
    "cost_breakdown": {"service_tier": TEXT},
}
# The columns hold the totals, and whichever usage object was kept holds the details.
_CALLS = with_usage(f"""
    SELECT *,
        json_merge_patch(
            coalesce(noted.usage_object, hidden_params.usage_object, noted.additional_usage_values,
                '{{}}'),
            json_object('prompt_tokens', prompt_tokens, 'completion_tokens', completion_tokens,
                'total_tokens', prompt_tokens + completion_tokens, 'iterations', NULL)
        ) AS usage_json,
        coalesce(lower(cache_hit) IN ('true', 't', '1'), false) AS replayed,
        coalesce(lower(status) = 'failure', false) AS failed,
        coalesce(response_cost, spend) AS charged
    FROM (
        SELECT *, metadata <> '' AND NOT json_valid(metadata) AS garbled,
            {parsed("if(json_valid(metadata), metadata, NULL)", _NOTED)} AS noted
        FROM records
    )
""")
_TOKENS = {
    name: f"CASE WHEN replayed THEN 0 * {value} WHEN has_usage THEN {value} END"
    for name, value in USAGE_COLUMNS.items()
    if name.endswith("_tokens")
}

FORMAT = Format(
    name="litellm",
    recognises=lambda record: (
        record.has_any("spend", "response_cost")
        and not record.has("api_requests")
        and (
            # Exactly so, since many tables have a start time and a spend.
            {"startTime", "prompt_tokens"} <= record.fields.keys()
            or record.has("call_type")
            or (record.has("startTime") and record.has_any(*_MARKS))
        )
    ),
    envelopes=("data",),
    bodies=("proxy_server_request", "messages"),
    columns={
        **dict.fromkeys(("request_id", "id", "session_id", "status", "cache_hit"), TEXT),
        **dict.fromkeys(("model", "model_group", "model_id", "custom_llm_provider"), TEXT),
        **dict.fromkeys(("api_key", "team_id", "user", "end_user", "user_agent"), TEXT),
        **dict.fromkeys(("startTime", "endTime", "completionStartTime"), TIME),
        **dict.fromkeys(("prompt_tokens", "completion_tokens", "request_duration_ms"), COUNT),
        **dict.fromkeys(("spend", "response_cost"), NUMBER),
        "request_tags": JSON,
        # An object, or a string that holds one, which a spreadsheet may have cut short.
        "metadata": TEXT,
        "call_type": TEXT,
        "stream": FLAG,
        "error_information": _NOTED["error_information"],
        "hidden_params": {"usage_object": JSON},
    },
    sql=f"""
        SELECT
            file_id, line,
            coalesce(request_id, id) AS request_id,
            startTime AS timestamp,
            coalesce(nullif(model, ''), nullif(model_group, '')) AS model,
            nullif(custom_llm_provider, '') AS provider,
            nullif(model_id, '') AS deployment,
            if(contains(call_type, 'batch'), 'batch',
                coalesce(used.service_tier, noted.cost_breakdown.service_tier)) AS service_tier,
            coalesce(nullif(api_key, ''), noted.user_api_key_hash, noted.user_api_key_alias)
                AS key_id,
            noted.user_api_key_alias AS key_name,
            coalesce(nullif(team_id, ''), noted.user_api_key_team_id) AS project_id,
            noted.user_api_key_team_alias AS project_name,
            coalesce(nullif(end_user, ''), nullif("user", ''), noted.user_api_key_user_id)
                AS user_id,
            nullif(session_id, '') AS conversation_id,
            user_agent AS client,
            NOT failed AS succeeded,
            CASE WHEN failed THEN try_cast(fault.error_code AS USMALLINT) END AS status,
            CASE WHEN failed THEN nullif(fault.error_class, '') END AS error,
            CASE WHEN failed THEN 'failure' END AS termination_reason,
            -- Without a stream, the completion is said to start when it ends.
            coalesce(stream, completionStartTime < endTime) AS streamed,
            coalesce(request_duration_ms, date_diff('microsecond', startTime, endTime) / 1e3)
                AS total_ms,
            CASE WHEN streamed THEN date_diff('microsecond', startTime, completionStartTime) / 1e3
                END AS ttft_ms,
            {select_list(_TOKENS)},
            CASE WHEN NOT replayed THEN {USAGE_COLUMNS["units"]} END AS units,
            if(replayed OR failed, coalesce(charged, 0), nullif(charged, 0)) AS reported_cost,
            CASE WHEN garbled THEN 'Its metadata, with its cache counts, is not valid JSON.' END
                AS usage_fault,
            completion_tokens + 0.5 AS preference,
            json_merge_patch(
                '{{}}',
                coalesce(noted.spend_logs_metadata, noted.requester_metadata, '{{}}'),
                json_object(
                    'model_group', nullif(model_group, ''),
                    'response_cache', CASE WHEN replayed THEN 'hit' END,
                    'tags', nullif(array_to_string([
                        tag FOR tag IN {parsed(decoded("request_tags"), [TEXT])}
                        IF NOT starts_with(tag, 'User-Agent:')
                    ], ', '), '')
                )
            ) AS metadata,
            CASE WHEN startTime IS NULL AND coalesce(request_id, id) IS NULL
                THEN 'It has no startTime and no id.' END AS rejection
        FROM (
            SELECT *, prompt_tokens <> 0 OR completion_tokens <> 0 OR charged > 0 AS has_usage,
                if(error_information.error_class IS NULL, noted.error_information,
                    error_information) AS fault
            FROM ({_CALLS})
        )
    """,
)
