"""Saved streams, in which many events are one response."""

from cachemeter.logs.formats.base import Record

_EVENT_TYPES = ("message_start", "message_delta", "content_block_", "response.")

# The quick reading numbers no lines. A rejection sends the file to the one that does.
NEEDS_LINES = "CASE WHEN is_event AND line IS NULL THEN 'Its place in the stream is unknown.' END"


def is_event(record: Record) -> bool:
    return (
        str(record.fields.get("type")).startswith(_EVENT_TYPES)
        or record.fields.get("object") == "chat.completion.chunk"
        or record.has_any("messageStart.role", "metadata.usage.inputTokens")
    )


def folded(responses: str) -> str:
    """SQL for the same rows, with each stream's facts on one event and the rest `passed_over`."""
    return f"""
        WITH responses AS MATERIALIZED (
            SELECT *, coalesce(
                object = 'chat.completion.chunk'
                OR regexp_matches(type, '^(message_|content_block_|response[.]|ping$)'), false
            ) AS is_event
            FROM ({responses})
        ), events AS (
            -- Anthropic gives the id, model and input once, at the start.
            SELECT *, if(object = 'chat.completion.chunk', id, coalesce(
                last_value(if(type = 'message_start', 'line ' || line, id) IGNORE NULLS)
                OVER (PARTITION BY file_id ORDER BY line), ''
            )) AS stream
            FROM responses WHERE is_event
        )
        SELECT *, false AS passed_over, false AS cut_short FROM responses WHERE NOT is_event
        UNION ALL BY NAME
        SELECT * EXCLUDE (stream) REPLACE (
            max(id) OVER whole AS id,
            min(timestamp) OVER whole AS timestamp,
            arg_max(model, line) OVER whole AS model,
            arg_max(service_tier, line) OVER whole AS service_tier,
            arg_max(outcome, line) OVER whole AS outcome,
            arg_max(finish, line) OVER whole AS finish,
            max(error) OVER whole AS error,
            -- Later counts are running totals, which replace earlier ones. A null does not.
            json_merge_patch(
                arg_min(usage_json, line) OVER whole,
                json_merge_patch('{{}}', arg_max(usage_json, line) OVER whole)
            ) AS usage_json
        ),
            line < max(line) OVER whole OR stream = '' AS passed_over,
            arg_max(finish, line) OVER whole IS NULL AND (
                bool_or(type = 'message_start') OVER whole
                    AND NOT bool_or(type = 'message_delta') OVER whole
                OR count(usage_json) OVER whole = 0
                    AND coalesce(arg_max(outcome, line) OVER whole, '') <> 'completed'
            ) AS cut_short
        FROM events
        WINDOW whole AS (PARTITION BY file_id, stream)
    """
