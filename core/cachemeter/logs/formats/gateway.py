"""The gateway's request log: rows of GET /analytics/requests, one a line or as saved pages."""

from cachemeter.logs.formats.base import COUNT, FLAG, JSON, NUMBER, TEXT, TIME, Format

FORMAT = Format(
    name="gateway",
    recognises=lambda record: (
        (record.has("req_id") and record.has_any("metrics", "financials", "status_detail"))
        or record.has("metrics.tokens_generated")
    ),
    priority=10,
    envelopes=("requests",),
    envelope_columns={"total": COUNT},
    bodies=("request", "messages"),
    columns={
        "req_id": TEXT,
        "timestamp": TIME,
        "model": TEXT,
        "status": COUNT,
        "stream": FLAG,
        "key": {"id": TEXT, "name": TEXT},
        "project": {"id": TEXT, "name": TEXT},
        "metrics": {
            "total_ms": NUMBER,
            "ttft_ms": NUMBER,
            "tpot_ms": NUMBER,
            "pre_dispatch_ms": NUMBER,
            "prompt_tokens": COUNT,
            "tokens_generated": COUNT,
            "cache_creation_input_tokens": COUNT,
            "cache_read_input_tokens": COUNT,
            "total_tokens": COUNT,
            "tokens_estimated": FLAG,
        },
        "financials": {"cost_pkr": NUMBER, "is_byok": FLAG},
        "status_detail": {"termination_reason": TEXT, "upstream_error": TEXT},
        "upstream": {"model": TEXT},
        "user_agent": TEXT,
        "metadata": JSON,
    },
    sql="""
        SELECT
            file_id, line,
            req_id AS request_id,
            timestamp,
            model,
            upstream.model AS upstream_model,
            status,
            stream AS streamed,
            key.id AS key_id,
            key.name AS key_name,
            project.id AS project_id,
            project.name AS project_name,
            metrics.total_ms,
            metrics.ttft_ms,
            metrics.tpot_ms,
            metrics.pre_dispatch_ms,
            metrics.prompt_tokens,
            metrics.cache_read_input_tokens AS cache_read_tokens,
            metrics.cache_creation_input_tokens AS cache_write_tokens,
            metrics.tokens_generated AS output_tokens,
            metrics.total_tokens,
            metrics.tokens_estimated,
            financials.cost_pkr AS reported_cost,
            'PKR' AS currency,
            financials.is_byok,
            status_detail.termination_reason,
            status_detail.upstream_error AS error,
            user_agent AS client,
            metadata,
            CASE WHEN contains(metadata, '"user_') THEN
                coalesce(metadata ->> 'user_tag', metadata ->> 'user_id')
            END AS user_id,
            CASE WHEN contains(metadata, '_id"') THEN
                coalesce(metadata ->> 'conversation_id', metadata ->> 'session_id')
            END AS conversation_id,
            CASE WHEN contains(metadata, '"thread_id"') THEN
                metadata ->> 'thread_id'
            END AS thread_id,
            total AS expected_rows,
            -- A page saved later may have the first-token time that an earlier one lacked.
            (metrics.ttft_ms IS NOT NULL)::INTEGER AS preference,
            CASE
                WHEN req_id IS NULL AND metrics.tokens_generated IS NULL
                    AND metrics.total_tokens IS NULL AND financials.cost_pkr IS NULL
                    THEN 'It is not a gateway request.'
                WHEN timestamp IS NULL THEN 'It has no timestamp.'
                WHEN financials.cost_pkr < 0 THEN 'Its cost is negative.'
            END AS rejection
        FROM records
    """,
)
