"""Responses as providers return them, in any mix: whole, batched, streamed or usage alone."""

from collections.abc import Callable

from cachemeter.logs.formats.base import JSON, Format, Record, unless_row_number
from cachemeter.logs.formats.responses import bodies, context, streams
from cachemeter.logs.formats.usage.anthropic import per_call
from cachemeter.logs.formats.usage.any_provider import GARBLED, SHAPE, USAGE_COLUMNS, with_usage
from cachemeter.logs.sql import identifier, select_list

_INPUT_NAMES = ("prompt_tokens", "input_tokens", "total_input_tokens", "units", "seconds")
_USAGE_PATHS = ("usage", "response.usage", "response.body.usage", "result.message.usage")
_MARKS = (
    *(f"{path}.{name}" for path in _USAGE_PATHS for name in _INPUT_NAMES),
    "usageMetadata.promptTokenCount",
    "response.usageMetadata",
    "usage_info.pages_processed",
)
# What a flat table of counts does not have.
_BARE_MARKS = (
    "prompt_tokens_details.cached_tokens",
    "input_tokens_details.cached_tokens",
    "completion_tokens_details.reasoning_tokens",
    "cache_creation.ephemeral_5m_input_tokens",
    "cost_details.currency",
    "thoughtsTokenCount",
    "candidatesTokenCount",
)

_FAILED = """(error IS NOT NULL OR cut_short OR status >= 400 OR lower(coalesce(outcome, finish))
    IN ('failed', 'failure', 'error', 'errored', 'cancelled', 'canceled', 'expired', 'timeout'))"""
_COST = f"coalesce({USAGE_COLUMNS['reported_cost']}, {context.COST})"
_TELLING_FACT = """coalesce(timestamp::VARCHAR,
    concat(used.input_tokens, used.uncached_tokens))"""
_COLUMNS = {
    **USAGE_COLUMNS,
    **context.COLUMNS,
    "format": "CASE WHEN is_batch THEN 'batch' ELSE coalesce(used.dialect, 'responses') END",
    # Ollama has only a thousand ids.
    "request_id": f"""if(system_fingerprint = 'fp_ollama', id || '/' || {_TELLING_FACT},
        {unless_row_number("id", _TELLING_FACT)})""",
    "timestamp": "timestamp",
    "model": "model",
    "provider": "coalesce(logged.provider, logged.attempts[-1].provider)",
    "service_tier": "if(is_batch, 'batch', coalesce(used.service_tier, service_tier))",
    "region": "coalesce(used.region, logged.region)",
    "status": "status",
    "error": "error",
    "termination_reason": f"""coalesce(logged.termination_reason, CASE
        WHEN cut_short THEN 'stream_cut_short'
        WHEN {_FAILED} THEN coalesce(outcome, nullif(finish, 'stop'))
        ELSE finish
    END)""",
    # Left open, the row's own status and termination reason decide.
    "succeeded": f"""CASE
        WHEN {_FAILED} THEN false WHEN logged.termination_reason IS NULL THEN true END""",
    "streamed": "coalesce(nullif(is_event, false), logged.stream)",
    "total_ms": "coalesce(logged.total_ms, logged.latency_ms, logged.duration_ms, total_ms)",
    "max_output_tokens": "coalesce(logged.max_output_tokens, logged.max_tokens)",
    "reported_cost": _COST,
    "currency": f"coalesce({USAGE_COLUMNS['currency']}, upper(logged.currency))",
    "preference": "coalesce(used.output_tokens, if(logged.event = 'access', -2, -1))",
    "kind": f"""CASE
        WHEN passed_over OR outcome IN ('queued', 'in_progress') AND NOT is_event THEN 'other'
        WHEN logged.event = 'access' AND NOT coalesce({_FAILED}, false)
            AND coalesce(logged.termination_reason, 'success') = 'success' THEN 'other'
        WHEN coalesce(usage_json::VARCHAR, id, model, error, outcome, status::VARCHAR) IS NULL
            THEN 'other'
    END""",
    "rejection": f"""coalesce({GARBLED}, misplaced, CASE
        WHEN {_COST} < 0 THEN 'Its cost is negative.'
        WHEN is_gateway_row THEN 'It is a row of the gateway log, among responses.'
    END)""",
}


def _sql(records: str, arranged: Callable[[str], str] = streams.in_any_order) -> str:
    rows = with_usage(arranged(bodies.unwrapped(records, context.LOGGED)))
    return f"SELECT file_id, line, {select_list(per_call(_COLUMNS))} FROM ({rows})"


def _nests_any(record: Record, paths: tuple[str, ...]) -> bool:
    """A column that is merely named usage_prompt_tokens is a table's."""
    return any(record.has(path.partition(".")[0], path) for path in paths)


def _is_response(record: Record) -> bool:
    return (
        _nests_any(record, _MARKS)
        or record.get("object") in ("chat.completion", "response")
        or (record.has("custom_id") and record.has_any("response", "result"))
        or record.get("event") == "access"
    )


def _is_bare_usage(record: Record) -> bool:
    names = record.fields.keys() - {"model"}
    is_nothing_else = names <= SHAPE.keys() and bool(
        names & {"cache_read_input_tokens", "inputTokens"}
    )
    # In a table, where every cell is text, these names do not say whose counts they are.
    is_json = any(isinstance(value, int) for value in record.fields.values())
    return _nests_any(record, _BARE_MARKS) or (is_nothing_else and is_json)


_SHAPE = {**bodies.SHAPE, **context.SHAPE}
_BODIES = ("request", "request_body", "messages")
_AS_USAGE = ", ".join(f"'{name}', {identifier(name)}" for name in SHAPE)
_BARE = f"""(
    SELECT * REPLACE (coalesce(
        usage, nullif(json_merge_patch('{{}}', json_object({_AS_USAGE})), '{{}}')
    ) AS usage) FROM records
)"""
_FOLDED = _sql("records", streams.folded)

FORMATS = [
    Format(
        "streams",
        streams.is_event,
        _SHAPE,
        _FOLDED,
        ordered=True,
        fails_without_usage=True,
        priority=-1,
    ),
    Format(
        "responses",
        _is_response,
        _SHAPE,
        _sql("records"),
        ("data", "responses"),
        careful_sql=_FOLDED,
        bodies=_BODIES,
        fails_without_usage=True,
        priority=-2,
    ),
    Format(
        "usage",
        _is_bare_usage,
        {**dict.fromkeys(SHAPE, JSON), **_SHAPE},
        _sql(_BARE),
        careful_sql=_sql(_BARE, streams.folded),
        fails_without_usage=True,
        priority=-3,
    ),
]
