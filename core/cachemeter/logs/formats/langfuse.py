"""Langfuse's observations: trace downloads, table and API exports, and blob exports.

Its usage keys are meant to be disjoint, but integrations often send an input that includes the
cache. The total shows which parts lie within others.
"""

from dataclasses import replace

from cachemeter.logs.formats.base import COUNT, JSON, NUMBER, TEXT, TIME, Format, Shape
from cachemeter.logs.formats.usage.dialect import decoded, quantities, writes_by_lifetime
from cachemeter.logs.loading.values import sql_type
from cachemeter.logs.sql import literals, select_list, struct

# Each part's names, which say the same thing.
_PARTS = {
    "input": "input input_tokens prompt_tokens",
    "output": "output output_tokens completion_tokens",
    "total": "total total_tokens",
    "read": """input_cached_tokens input_cache_read cache_read_input_tokens cached_tokens
        prompt_details.cache_read cached_input_tokens input_cached cache_read cache_read_tokens
        cached_content_token_count""",
    "written": """cache_creation_input_tokens input_cache_creation input_cache_write_tokens
        prompt_details.cache_write cache_write_input_tokens cache_write_tokens""",
    "written_short": "input_cache_creation_5m input_ephemeral_5m_input_tokens",
    "written_long": "input_cache_creation_1h input_ephemeral_1h_input_tokens",
    "reasoning_apart": """output_reasoning output_reasoning_tokens reasoning_output_tokens
        reasoning_tokens reasoning thoughts_token_count""",
    "reasoning_within": "completion_details.reasoning",
    "input_audio": "input_audio input_audio_tokens",
    "output_audio": "output_audio output_audio_tokens",
    "predicted": "output_accepted_prediction_tokens output_rejected_prediction_tokens",
}
_NAMED_PARTS = {
    part: f"list_max([try_cast(details[key] AS DOUBLE) FOR key IN {literals(names.split())}])"
    for part, names in _PARTS.items()
}
_WRITES = writes_by_lifetime("part.written", "part.written_short", "part.written_long")
_UNITS = {
    "input_audio_tokens": "part.input_audio",
    "output_audio_tokens": "part.output_audio",
    "input_characters": "if(unit = 'CHARACTERS', coalesce(input, total), NULL)",
    "input_audio_seconds": "if(unit = 'SECONDS', coalesce(input, total), NULL)",
    "images": "if(unit = 'IMAGES', coalesce(total, input), NULL)",
}
# camelCase and snake_case, where the two differ.
_SPELLINGS = {
    ("startTime", "start_time"): TIME,
    ("endTime", "end_time"): TIME,
    ("completionStartTime", "completion_start_time"): TIME,
    ("model", "providedModelName", "provided_model_name"): TEXT,
    ("usageDetails", "usage_details"): JSON,
    ("costDetails", "cost_details"): JSON,
    ("totalCost", "total_cost", "calculatedTotalCost"): NUMBER,
    ("statusMessage", "status_message"): TEXT,
    ("projectId", "project_id"): TEXT,
    ("traceId", "trace_id"): TEXT,
    ("userId", "user_id"): TEXT,
    ("sessionId", "session_id"): TEXT,
}
_SHAPE: dict[str, Shape] = {
    **{name: kind for names, kind in _SPELLINGS.items() for name in names},
    **dict.fromkeys(("id", "type", "name", "level", "environment", "unit"), TEXT),
    **dict.fromkeys(("promptTokens", "completionTokens", "inputUsage", "outputUsage"), COUNT),
    **dict.fromkeys(("latency", "timeToFirstToken"), NUMBER),
    "usage": JSON,
}
_ONE_SPELLING = ", ".join(f"coalesce({', '.join(names)}) AS {names[0]}" for names in _SPELLINGS)

OBSERVATIONS = Format(
    name="langfuse",
    recognises=lambda record: (
        record.has_any("usageDetails", "providedModelName")
        or (record.get("type") == "GENERATION" and record.has_any("startTime", "usage"))
        or record.has("startTime", "traceId", "type", "level")
    ),
    envelopes=("observations", "data"),
    envelope_columns={"trace": {"userId": TEXT, "sessionId": TEXT}},
    bodies=("input",),
    columns=_SHAPE,
    sql=f"""
        WITH observations AS (
            SELECT * REPLACE ({_ONE_SPELLING}, coalesce(unit, usage ->> 'unit') AS unit)
            FROM records
        ), detailed AS (
            SELECT *, from_json(
                coalesce(nullif({decoded("usageDetails")}, '{{}}'), usage),
                '"MAP(VARCHAR, VARCHAR)"'
            ) AS details
            FROM observations
        ), parted AS (
            SELECT *, {struct(_NAMED_PARTS)} AS part, list_sum([
                try_cast(entry.value AS DOUBLE) FOR entry IN map_entries(details)
                IF entry.key NOT IN {literals(" ".join(_PARTS.values()).split())}
            ]) AS unknown
            FROM detailed
        ), counted AS (
            SELECT *, {select_list(_WRITES)},
                coalesce(part.input, promptTokens, inputUsage) AS input,
                coalesce(part.output, completionTokens, outputUsage) AS output,
                nullif(part.total, 0) AS total,
                coalesce(part.read, 0) AS reads,
                coalesce(cache_write_tokens, 0) + coalesce(cache_write_long_tokens, 0) AS writes,
                coalesce(part.input_audio, 0) AS heard,
                coalesce(part.reasoning_apart, 0) + coalesce(part.output_audio, 0)
                    + coalesce(part.predicted, 0) AS more_output,
                coalesce(unit, 'TOKENS') = 'TOKENS'
                    AND greatest(input, output, total, reads, writes) > 0 AS has_tokens
            FROM parted
        ), settled AS (
            -- The first reading that gives the total: what to add to the input and to the output.
            SELECT *, [
                reading FOR reading IN [
                    {{input: reads + writes + heard, output: more_output}},
                    {{input: 0, output: more_output}},
                    {{input: reads + writes + heard, output: 0}},
                    {{input: 0, output: 0}},
                    {{input: reads + heard, output: more_output}},
                    {{input: reads + heard, output: 0}}
                ] IF input + reading.input >= reads + writes AND coalesce(
                    input + reading.input + coalesce(output, 0) + reading.output
                        IN (total, total - part.reasoning_within),
                    false)
            ][1] AS added
            FROM counted
        )
        SELECT
            file_id, line,
            id AS request_id,
            -- Agents and chains repeat the usage of the generations within them.
            CASE WHEN upper(type) NOT IN ('GENERATION', 'EMBEDDING') THEN 'other' END AS kind,
            startTime AS timestamp,
            nullif(model, '') AS model,
            projectId AS project_id,
            coalesce(nullif(userId, ''), trace.userId) AS user_id,
            coalesce(nullif(sessionId, ''), trace.sessionId) AS conversation_id,
            coalesce(level <> 'ERROR', true) AS succeeded,
            CASE WHEN level = 'ERROR' THEN coalesce(left(statusMessage, 200), 'error') END AS error,
            -- The times come first, since older blob exports give `latency` in milliseconds.
            coalesce(date_diff('millisecond', startTime, endTime), latency * 1e3) AS total_ms,
            coalesce(
                date_diff('millisecond', startTime, completionStartTime), timeToFirstToken * 1e3
            ) AS ttft_ms,
            nullif(ttft_ms IS NOT NULL, false) AS streamed,
            CASE WHEN has_tokens THEN input + coalesce(added.input, reads + writes + heard) END
                AS input_tokens,
            part.read AS cache_read_tokens,
            cache_write_tokens, cache_write_long_tokens,
            CASE WHEN has_tokens THEN output + coalesce(added.output, more_output) END
                AS output_tokens,
            CASE WHEN has_tokens THEN total END AS total_tokens,
            coalesce(part.reasoning_apart, part.reasoning_within) AS reasoning_tokens,
            {quantities(_UNITS)} AS units,
            CASE WHEN has_tokens AND added IS NULL AND (unknown > 0
                OR total > input + reads + writes + heard + coalesce(output, 0) + more_output)
                THEN 'It holds tokens of no known class.' END AS usage_fault,
            nullif(coalesce(
                totalCost, try_cast({decoded("costDetails")} ->> 'total' AS DOUBLE)
            ), 0) AS reported_cost,
            output AS preference,
            json_merge_patch('{{}}', json_object(
                'name', name, 'environment', environment, 'trace', traceId
            )) AS metadata,
            CASE WHEN startTime IS NULL AND coalesce(id, type) IS NULL
                THEN 'It has no start time, id or type.' END AS rejection
        FROM settled
    """,
)


def _unquoted(name: str, kind: Shape) -> str:
    text = f"nullif(nullif(trim({name}, '\"'), 'null'), '')"
    return f"utc_time({text})" if kind == TIME else f"try_cast({text} AS {sql_type(kind)})"


_CELLS = {name: _unquoted(name, kind) for name, kind in _SHAPE.items() if kind != JSON}
# Some versions write each cell of a CSV file as JSON, quotation marks and all.
QUOTED_CSV = replace(
    OBSERVATIONS,
    recognises=lambda record: (
        str(record.fields.get("startTime")).startswith('"') and OBSERVATIONS.recognises(record)
    ),
    columns={**_SHAPE, **dict.fromkeys(_CELLS, TEXT)},
    sql=f"""
        WITH records AS (SELECT * REPLACE ({select_list(_CELLS)}) FROM records)
        FROM ({OBSERVATIONS.sql})
    """,
    priority=1,
)

FORMATS = [OBSERVATIONS, QUOTED_CSV]
