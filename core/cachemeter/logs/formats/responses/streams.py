"""Saved streams, in which many events are one response.

Both readings give each row `is_event`, `passed_over`, `cut_short` and `misplaced`.
"""

from cachemeter.logs.formats.base import Record

_EVENT_TYPES = ("message_start", "message_delta", "content_block_", "response.")
_IS_EVENT = """coalesce(object = 'chat.completion.chunk'
    OR regexp_matches(type, '^(message_|content_block_|response[.]|ping$)'), false)"""


def is_event(record: Record) -> bool:
    return (
        str(record.fields.get("type")).startswith(_EVENT_TYPES)
        or record.fields.get("object") == "chat.completion.chunk"
        or record.has_any("messageStart.role", "metadata.usage.inputTokens")
        or _is_unnamed_gemini_chunk(record)
    )


def _is_unnamed_gemini_chunk(record: Record) -> bool:
    candidates = record.fields.get("candidates")
    first = candidates[0] if isinstance(candidates, list) and candidates else None
    is_unfinished = isinstance(first, dict) and not Record(first).has("finishReason")
    return is_unfinished and not record.has("responseId")


def in_any_order(responses: str) -> str:
    """For a file of whole responses. The events that end a stream are merged later, by their id."""
    return f"""
        SELECT *, {_IS_EVENT} AS is_event, false AS cut_short,
            is_event AND usage_json IS NULL AND coalesce(finish, error) IS NULL AS passed_over,
            CASE WHEN type IN ('message_start', 'message_delta')
                THEN 'It is part of an Anthropic stream, which needs a file that starts with one.'
            END AS misplaced
        FROM ({responses})
    """


def folded(responses: str) -> str:
    """For a file of streams: each stream's facts go on its last event."""
    return f"""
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
            is_event AND arg_max(finish, line) OVER whole IS NULL AND (
                bool_or(type = 'message_start') OVER whole
                    AND NOT bool_or(type = 'message_delta') OVER whole
                OR count(usage_json) OVER whole = 0
                    AND coalesce(arg_max(outcome, line) OVER whole, '') <> 'completed'
            ) AS cut_short,
            CASE WHEN stream = '' AND usage_json IS NOT NULL
                THEN 'The start of its stream is missing.' END AS misplaced
        FROM (
            SELECT *, CASE
                -- Gemini's chunks repeat the prompt's size, up to one that says why it finished.
                WHEN id IS NULL AND gemini_input IS NOT NULL THEN 'line ' || coalesce(
                    min(line) FILTER (finish IS NOT NULL)
                        OVER (PARTITION BY file_id, gemini_input ORDER BY line DESC),
                    line)
                WHEN NOT is_event THEN 'line ' || line
                WHEN object = 'chat.completion.chunk' THEN coalesce(id, 'line ' || line)
                -- Other streams name themselves only at the start.
                ELSE coalesce(last_value(
                    CASE WHEN type = 'message_start' THEN 'line ' || line WHEN is_event THEN id END
                    IGNORE NULLS
                ) OVER (PARTITION BY file_id ORDER BY line), '')
            END AS stream
            FROM (
                SELECT *, {_IS_EVENT} AS is_event, coalesce(
                    usage_json ->> 'promptTokenCount', usage_json ->> 'prompt_token_count'
                ) AS gemini_input
                FROM ({responses})
            )
        )
        WINDOW whole AS (PARTITION BY file_id, stream)
        ORDER BY file_id, line
    """
