"""Saved streams, in which many events are one response.

Both readings give each row `is_event`, `passed_over`, `cut_short` and `misplaced`.
"""

from cachemeter.logs.formats.base import Record

_EVENT_TYPES = ("message_", "content_block_", "response.", "ping")
_IS_EVENT = """coalesce(object = 'chat.completion.chunk'
    OR regexp_matches(type, '^(message_|content_block_|response[.]|ping$)'), false)"""
_IS_UNNAMED_GEMINI = """id IS NULL AND (has_candidates
    OR regexp_matches(coalesce(usage_json, '{}'), 'promptTokenCount|prompt_token_count'))"""
_IS_UNNAMED_CHUNK = "id IS NULL AND has_candidates AND finish IS NULL"


def is_event(record: Record) -> bool:
    return (
        str(record.fields.get("type")).startswith(_EVENT_TYPES)
        or record.fields.get("object") == "chat.completion.chunk"
        or record.has_any("messageStart.role", "metadata.usage.inputTokens")
    )


def in_any_order(responses: str) -> str:
    """For a file of whole responses. The events that end a stream are merged later, by their id."""
    return f"""
        SELECT *, {_IS_EVENT} AS is_event, false AS cut_short,
            is_event AND usage_json IS NULL AND coalesce(finish, error) IS NULL AS passed_over,
            -- Only `folded` can place these, and a rejection makes the load turn to it.
            CASE WHEN type IN ('message_start', 'message_delta') OR {_IS_UNNAMED_CHUNK}
                THEN 'It is part of a stream.' END AS misplaced
        FROM ({responses})
    """


def folded(responses: str) -> str:
    """For a file with streams in it. Whole responses are spared the work."""
    is_whole = f"NOT ({_IS_EVENT} OR {_IS_UNNAMED_GEMINI})"
    return f"""
        WITH responses AS MATERIALIZED ({responses})
        {in_any_order(f"FROM responses WHERE {is_whole}")}
        UNION ALL BY NAME {_onto_last_events(f"FROM responses WHERE NOT ({is_whole})")}
        ORDER BY file_id, line
    """


def _onto_last_events(responses: str) -> str:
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
            line < max(line) OVER whole OR stream = '' OR is_superseded AS passed_over,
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
                WHEN NOT is_event THEN 'line ' || line
                WHEN object = 'chat.completion.chunk' THEN coalesce(id, 'line ' || line)
                -- Other streams name themselves only at the start.
                ELSE coalesce(last_value(
                    CASE WHEN type = 'message_start' THEN 'line ' || line WHEN is_event THEN id END
                    IGNORE NULLS
                ) OVER (PARTITION BY file_id ORDER BY line), '')
            END AS stream
            FROM (SELECT *, {_IS_EVENT} AS is_event FROM ({_with_superseded(responses)}))
        )
        WINDOW whole AS (PARTITION BY file_id, stream)
    """


def _with_superseded(responses: str) -> str:
    """Gemini's chunks give running totals. With no id, only their counts tie them to the next."""
    return f"""
        SELECT *, coalesce({_IS_UNNAMED_CHUNK} AND CASE
            -- The first chunks may count no output, and the prompt differently.
            WHEN said = 0 THEN lead(line) OVER gemini IS NOT NULL
            -- Streams that ran at once are interleaved.
            WHEN count(finish) OVER (same_prompt ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING)
                THEN lead(said) OVER same_prompt >= said
            ELSE lead(asked) OVER gemini = asked AND lead(said) OVER gemini > said
        END, false) AS is_superseded
        FROM (
            SELECT *, {_IS_UNNAMED_GEMINI} AS is_unnamed,
                coalesce(usage_json ->> 'promptTokenCount', usage_json ->> 'prompt_token_count')
                    AS asked,
                coalesce(try_cast(coalesce(
                    usage_json ->> 'candidatesTokenCount', usage_json ->> 'candidates_token_count'
                ) AS DOUBLE), 0) AS said
            FROM ({responses})
        )
        WINDOW gemini AS (PARTITION BY file_id, is_unnamed ORDER BY line),
            same_prompt AS (PARTITION BY file_id, is_unnamed, asked ORDER BY line)
    """
