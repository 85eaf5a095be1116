"""Spans that follow OpenTelemetry's GenAI conventions: OTLP JSON, or one span a record."""

from cachemeter.logs.formats.base import JSON, TEXT, TIME, Format, Record, Shape
from cachemeter.logs.sql import identifier, literal, literals, struct

# The current name of each attribute comes first.
_ATTRIBUTES = {
    "input": ("usage.input_tokens", "usage.prompt_tokens"),
    "output": ("usage.output_tokens", "usage.completion_tokens"),
    "total": ("usage.total_tokens",),
    "read": (
        "usage.cache_read.input_tokens",
        "usage.cache_read_input_tokens",
        "usage.input_tokens.cached",
        "usage.details.cache_read_tokens",
        "usage.cached_prompt_text_tokens",
    ),
    "written": (
        "usage.cache_write.input_tokens",
        "usage.cache_creation.input_tokens",
        "usage.cache_creation_input_tokens",
        "usage.details.cache_write_tokens",
    ),
    "reasoning": ("usage.reasoning.output_tokens", "usage.reasoning_tokens"),
    "cost": ("usage.cost",),
    "first_chunk": ("response.time_to_first_chunk",),
    "max_tokens": ("request.max_tokens",),
    "stream": ("request.stream",),
    "model": ("response.model", "request.model"),
    "provider": ("provider.name", "system"),
    "operation": ("operation.name",),
    "conversation": ("conversation.id",),
    "agent": ("agent.id", "agent.name"),
}
_NAMES = {
    **{field: tuple(f"gen_ai.{name}" for name in names) for field, names in _ATTRIBUTES.items()},
    "error": ("error.type",),
    "session": ("session.id",),
    "user": ("user.id", "enduser.id"),
    "tier": ("openai.response.service_tier", "gen_ai.openai.response.service_tier"),
}
_ALL_NAMES = [name for names in _NAMES.values() for name in names]
_MODEL_CALLS = ("chat", "text_completion", "generate_content", "embeddings")


def _number(field: str) -> str:
    return f"try_cast(a.{field} AS DOUBLE)"


def _requests(spans: str) -> str:
    """SQL from `spans`, whose attributes are the struct `a`."""
    counts = ("input", "output", "read", "written")
    return f"""
        WITH RECURSIVE spans AS MATERIALIZED (
            SELECT *, coalesce(a.input, a.output) IS NOT NULL AS has_usage FROM ({spans})
        ), above_usage AS (
            -- An agent's or a wrapper's span repeats the usage of the calls beneath it.
            SELECT trace_id, parent_id AS span_id FROM spans WHERE has_usage AND parent_id <> ''
            UNION
            SELECT trace_id, spans.parent_id FROM above_usage JOIN spans USING (trace_id, span_id)
        )
        SELECT
            file_id, line,
            coalesce(trace_id || '/', '') || nullif(span_id, '') AS request_id,
            CASE
                WHEN (trace_id, span_id) IN (FROM above_usage) THEN 'other'
                WHEN has_usage THEN 'request'
                WHEN NOT coalesce(a.operation IN {_MODEL_CALLS}, a.model IS NOT NULL) THEN 'other'
                WHEN NOT failed AND (trace_id, parent_id) IN (
                    SELECT trace_id, span_id FROM spans WHERE has_usage
                ) THEN 'other'
            END AS kind,
            started AS timestamp,
            a.model,
            CASE WHEN a.provider ILIKE 'az%' THEN 'azure' ELSE lower(a.provider) END AS provider,
            a.tier AS service_tier,
            service AS client,
            a."user" AS user_id,
            coalesce(a.conversation, a.session) AS conversation_id,
            a.agent AS thread_id,
            NOT failed AS succeeded,
            try_cast(a.error AS USMALLINT) AS status,
            CASE WHEN failed THEN coalesce(a.error, 'error') END AS error,
            coalesce(try_cast(a.stream AS BOOLEAN), nullif(a.first_chunk IS NOT NULL, false))
                AS streamed,
            date_diff('microsecond', started, ended) / 1e3 AS total_ms,
            {_number("first_chunk")} * 1e3 AS ttft_ms,
            -- The conventions say that it includes the cache, but not every library follows them.
            {_number("input")} AS prompt_tokens,
            {_number("total")} AS total_tokens,
            {_number("read")} AS cache_read_tokens,
            {_number("written")} AS cache_write_tokens,
            {_number("output")} + if(
                {_number("reasoning")} > {_number("output")} OR {_number("total")}
                    = {_number("input")} + {_number("output")} + {_number("reasoning")},
                {_number("reasoning")}, 0) AS output_tokens,
            {_number("reasoning")} AS reasoning_tokens,
            {_number("max_tokens")} AS max_output_tokens,
            {_number("cost")} AS reported_cost,
            CASE WHEN {" OR ".join(f"a.{n} IS NOT NULL AND {_number(n)} IS NULL" for n in counts)}
                THEN 'One of its token counts is not a number.' END AS rejection
        FROM (
            SELECT *, a.error IS NOT NULL OR coalesce(code = '2' OR code ILIKE '%error', false)
                AS failed
            FROM spans
        )
    """


def _attributes(*lookups: str) -> str:
    def first(names: tuple[str, ...]) -> str:
        values = (
            lookup.format(text=literal(name), column=identifier(name))
            for name in names
            for lookup in lookups
        )
        return f"coalesce({', '.join(values)})"

    return struct({field: first(names) for field, names in _NAMES.items()})


_VALUE_KINDS = ("stringValue", "intValue", "doubleValue", "boolValue")
_PAIRS: Shape = [{"key": TEXT, "value": dict.fromkeys(_VALUE_KINDS, TEXT)}]
_SPAN: Shape = {
    **dict.fromkeys(("traceId", "spanId", "parentSpanId"), TEXT),
    **dict.fromkeys(("startTimeUnixNano", "endTimeUnixNano"), TEXT),
    "status": {"code": TEXT},
    "attributes": _PAIRS,
}

OTLP = Format(
    name="opentelemetry",
    recognises=lambda record: record.has("scopeSpans"),
    envelopes=("resourceSpans", "batches"),
    columns={"resource": {"attributes": _PAIRS}, "scopeSpans": [{"spans": [_SPAN]}]},
    sql=_requests(f"""
        SELECT
            file_id, line, service,
            coalesce(span.traceId, '') AS trace_id,
            span.spanId AS span_id, span.parentSpanId AS parent_id,
            utc_time(span.startTimeUnixNano) AS started, utc_time(span.endTimeUnixNano) AS ended,
            span.status.code,
            {_attributes("texts[list_position(keys, {text})]")} AS a
        FROM (
            SELECT *, [pair.key FOR pair IN known] AS keys, [
                coalesce({", ".join(f"pair.value.{kind}" for kind in _VALUE_KINDS)})
                FOR pair IN known
            ] AS texts
            FROM (
                SELECT *, [p FOR p IN span.attributes IF p.key IN {literals(_ALL_NAMES)}] AS known
                FROM (
                    SELECT file_id, line, unnest(flatten([s.spans FOR s IN scopeSpans])) AS span, [
                        p.value.stringValue FOR p IN resource.attributes IF p.key = 'service.name'
                    ][1] AS service
                    FROM records
                )
            )
        )
    """),
)


def _is_span(record: Record) -> bool:
    nested = record.fields.get("attributes")
    names = [*record.fields, *(nested if isinstance(nested, dict) else ())]
    return (
        any("gen_ai." in name for name in names)
        or record.has("attributes.gen_ai.request.model")
        or record.has("context.span_id", "attributes")
    )


_FLAT = dict.fromkeys(_ALL_NAMES, TEXT)

SPANS = Format(
    name="opentelemetry",
    recognises=_is_span,
    envelopes=("spans", "data"),
    columns={
        **_FLAT,
        "attributes": _FLAT,
        **dict.fromkeys(("trace_id", "span_id", "parent_id", "parent_span_id"), TEXT),
        **dict.fromkeys(("traceId", "spanId", "parentSpanId"), TEXT),
        **dict.fromkeys(("start_time", "end_time", "timestamp"), TIME),
        **dict.fromkeys(("startTimeUnixNano", "endTimeUnixNano"), TIME),
        "context": {"trace_id": TEXT, "span_id": TEXT},
        "status": JSON,
        "resource": {"attributes": {"service.name": TEXT}},
    },
    sql=_requests(f"""
        SELECT
            file_id, line, resource.attributes."service.name" AS service,
            coalesce(context.trace_id, trace_id, traceId, '') AS trace_id,
            coalesce(context.span_id, span_id, spanId) AS span_id,
            coalesce(parent_id, parent_span_id, parentSpanId) AS parent_id,
            coalesce(start_time, startTimeUnixNano, timestamp) AS started,
            coalesce(end_time, endTimeUnixNano) AS ended,
            coalesce(status ->> 'status_code', status ->> 'code', status ->> '$') AS code,
            {_attributes("attributes.{column}", "{column}")} AS a
        FROM records
    """),
)

FORMATS = [OTLP, SPANS]
