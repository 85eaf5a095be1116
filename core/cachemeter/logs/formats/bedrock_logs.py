"""Amazon Bedrock's model invocation logs.

The log's own input count may or may not include the cache, so the response's usage is preferred.
"""

from cachemeter.logs.formats.base import COUNT, JSON, TEXT, TIME, Format
from cachemeter.logs.formats.usage.anthropic import per_call
from cachemeter.logs.formats.usage.any_provider import USAGE_COLUMNS, with_usage
from cachemeter.logs.sql import select_list


def _in_events(path: str) -> str:
    """From the last event that has it. A response that was not streamed is its only event."""
    return f"list_filter(json_extract(events, '$[*].{path}'), lambda j: j <> 'null')[-1]"


_METRICS = _in_events('"amazon-bedrock-invocationMetrics"')
_CALLS = with_usage(f"""
    SELECT * EXCLUDE (events, output), output.outputTokenCount, modelId AS model,
        json_merge_patch(
            coalesce({_in_events("message.usage")}, '{{}}'),
            json_merge_patch('{{}}', coalesce(
                {_in_events("usage")}, {_in_events("metadata.usage")}, '{{}}'
            ))
        ) AS usage_json,
        coalesce({_METRICS}, {_in_events("metrics")}, {_in_events("metadata.metrics")}) AS metrics,
        coalesce(
            {_in_events("stopReason")}, {_in_events("stop_reason")},
            {_in_events("delta.stop_reason")}
        ) ->> '$' AS stop_reason
    FROM (
        SELECT *, if(starts_with(output.outputBodyJson, '['),
            output.outputBodyJson, json_array(output.outputBodyJson)) AS events
        FROM records
    )
""")


def _measured(*names: str) -> str:
    return f"try_cast(coalesce({', '.join(f'metrics ->> {name!r}' for name in names)}) AS DOUBLE)"


_OWN_COUNTS = {
    "uncached_tokens": "input.inputTokenCount",
    "cache_read_tokens": f"""coalesce(
        input.cacheReadInputTokenCount, {_measured("cacheReadInputTokenCount")})""",
    "cache_write_tokens": f"""coalesce(
        input.cacheWriteInputTokenCount, {_measured("cacheWriteInputTokenCount")})""",
    "output_tokens": "outputTokenCount",
}
_COLUMNS = {
    **{
        name: f"""if(coalesce(used.input_tokens, used.uncached_tokens) IS NULL,
            {_OWN_COUNTS.get(name, "NULL")}, {value})"""
        for name, value in USAGE_COLUMNS.items()
        if name.endswith("_tokens")
    },
    "units": USAGE_COLUMNS["units"],
    "request_id": "requestId",
    "timestamp": "timestamp",
    "model": "model",
    "provider": "'aws'",
    "region": "region",
    "service_tier": "coalesce(serviceTier ->> 'type', serviceTier ->> '$')",
    "project_id": "accountId",
    "key_id": "identity.arn",
    "conversation_id": """coalesce(
        requestMetadata ->> 'conversation_id', requestMetadata ->> 'session_id')""",
    "error": "errorCode",
    "succeeded": "errorCode IS NULL",
    "termination_reason": "coalesce(errorCode, stop_reason)",
    "streamed": "contains(operation, 'Stream')",
    "total_ms": _measured("invocationLatency", "latencyMs"),
    "ttft_ms": _measured("firstByteLatency"),
    "metadata": "requestMetadata",
    "rejection": "if(coalesce(modelId, requestId) IS NULL, 'It is not an invocation.', NULL)",
}

FORMAT = Format(
    name="bedrock-log",
    recognises=lambda record: (
        record.get("schemaType") == "ModelInvocationLog"
        or (
            record.has("modelId")
            and record.has_any("input.inputTokenCount", "output.outputBodyJson", "errorCode")
        )
    ),
    bodies=("input.inputBodyJson",),
    columns={
        **dict.fromkeys(("requestId", "modelId", "operation", "errorCode"), TEXT),
        **dict.fromkeys(("accountId", "region"), TEXT),
        **dict.fromkeys(("requestMetadata", "serviceTier"), JSON),
        "timestamp": TIME,
        "identity": {"arn": TEXT},
        "input": dict.fromkeys(
            ("inputTokenCount", "cacheReadInputTokenCount", "cacheWriteInputTokenCount"), COUNT
        ),
        "output": {"outputTokenCount": COUNT, "outputBodyJson": JSON},
    },
    sql=f"SELECT file_id, line, {select_list(per_call(_COLUMNS))} FROM ({_CALLS})",
)
