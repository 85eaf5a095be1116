"""Finding the response in a record, whether it stands alone or is wrapped."""

from cachemeter.logs.formats.base import JSON, NUMBER, TEXT, TIME, Shape

_BODY: dict[str, Shape] = {
    **dict.fromkeys(("id", "responseId", "response_id", "object", "status"), TEXT),
    **dict.fromkeys(("model", "modelVersion", "model_version", "service_tier"), TEXT),
    **dict.fromkeys(("created", "created_at", "createTime", "create_time", "completed_at"), TEXT),
    **dict.fromkeys(("usage", "usageMetadata", "usage_metadata", "error"), JSON),
    "stop_reason": TEXT,
    "choices": [{"finish_reason": TEXT}],
    "candidates": [
        {
            **dict.fromkeys(("finishReason", "finish_reason"), TEXT),
            "groundingMetadata": {"webSearchQueries": [TEXT]},
            "grounding_metadata": {"web_search_queries": [TEXT]},
        }
    ],
    "output": [{"type": TEXT, "action": {"type": TEXT}}],
}
_MESSAGE: dict[str, Shape] = {"id": TEXT, "model": TEXT, "stop_reason": TEXT, "usage": JSON}

SHAPE: dict[str, Shape] = {
    **_BODY,
    **dict.fromkeys(("timestamp", "created_at"), TIME),
    **dict.fromkeys(("type", "request_id", "custom_id", "key", "processed_time"), TEXT),
    "system_fingerprint": TEXT,
    **dict.fromkeys(("modelId", "stopReason", "status_code", "time", "ts", "date"), TEXT),
    "request": {"model": TEXT},
    "usage_info": JSON,
    "x_groq": {"usage": JSON},
    "metrics": {"latencyMs": NUMBER, "tokens_generated": NUMBER},
    "status_detail": {"termination_reason": TEXT},
    "ResponseMetadata": {"RequestId": TEXT},
    "response": {**_BODY, "status_code": TEXT, "body": _BODY},
    "result": {"type": TEXT, "message": _MESSAGE, "error": JSON},
    "message": _MESSAGE,
    "delta": JSON,
    "interaction": {"id": TEXT, "model": TEXT, "created": TEXT, "usage": JSON},
}
_PLACES = ("response.body", "response", "result.message", "message", "interaction", "")


def _found(*names: str, read: str = "{}") -> str:
    """The first of the fields that has a value, looking in the innermost body first."""
    paths = []
    for place in _PLACES:
        shape = SHAPE
        for key in filter(None, place.split(".")):
            shape = shape[key]  # type: ignore[assignment]
        paths += [f"r.{place}.{name}".replace("..", ".") for name in names if name in shape]
    return f"coalesce({', '.join(read.format(path) for path in paths)})"


def _described(error: str) -> str:
    """An error's code, since its message may quote the prompt."""
    return f"""CASE json_type({error})
        WHEN 'OBJECT' THEN coalesce(
            {error} ->> '$.error.type', {error} ->> 'status', {error} ->> 'code',
            {error} ->> 'type', CASE WHEN {error} <> '{{}}' THEN 'error' END)
        WHEN 'VARCHAR' THEN nullif({error} ->> '$', '')
    END"""


def _with_searches(usage: str, model: str) -> str:
    """OpenAI and Gemini charge for searches, but list them in the answer and not in its usage."""
    calls = f"""[
        item.type FOR item IN {_found("output")} IF coalesce(item.action.type, 'search') = 'search'
    ]"""
    queries = _found(
        "candidates",
        read="""len(coalesce({0}[1].groundingMetadata.webSearchQueries,
            {0}[1].grounding_metadata.web_search_queries))""",
    )
    # Before Gemini 3 the fee is for a grounded prompt, however many queries it took.
    fees = f"if(regexp_matches({model}, 'gemini-[12]'), least({queries}, 1), {queries})"
    return f"""if({queries} > 0 OR list_has_any({calls}, ['web_search_call', 'file_search_call']),
        json_merge_patch(json_object(
            'web_searches', if({queries} > 0, {fees},
                len([call FOR call IN {calls} IF call = 'web_search_call'])),
            'file_searches', len([call FOR call IN {calls} IF call = 'file_search_call'])
        ), {usage}), {usage})"""


def unwrapped(records: str, logged: str) -> str:
    """SQL for each record's response, with the struct `logged` of what was noted beside it."""
    # Named once, since DuckDB takes long to plan an expression that is repeated.
    found = f"""(
        SELECT *,
            {_found("created", "created_at", "createTime", "create_time", read="{}::VARCHAR")}
                AS _created,
            {_found("completed_at")} AS _completed,
            coalesce(r.processed_time, r.time, r.ts, r.date) AS _noted,
            nullif(coalesce(
                {_found("model", "modelVersion", "model_version", "modelId")}, r.request.model
            ), '') AS _model,
            coalesce(
                {_found("usage", "usageMetadata", "usage_metadata", "usage_info")}, r.x_groq.usage,
                -- The last event of a Converse stream.
                CASE WHEN contains(r.metadata, '"inputTokens"') THEN r.metadata -> 'usage' END
            ) AS _usage
        FROM {records} AS r
    )"""
    return f"""
        SELECT
            file_id, line, {logged} AS logged, r.type, r.system_fingerprint,
            (r.metrics.tokens_generated IS NOT NULL OR r.status_detail.termination_reason <> '')
                AND _usage IS NULL AS is_gateway_row,
            {_found("candidates")} IS NOT NULL AS has_candidates,
            {_found("object")} AS object,
            nullif(coalesce(
                {_found("id", "responseId", "response_id")},
                r.request_id, r.ResponseMetadata.RequestId
            ), '') AS id,
            coalesce(r.timestamp, utc_time(_created), utc_time(_noted)) AS timestamp,
            _model AS model,
            {_found("service_tier")} AS service_tier,
            {_with_searches("_usage", "_model")} AS usage_json,
            try_cast(coalesce(
                r.response.status_code, r.status_code, if(r.status GLOB '[1-5]*', r.status, NULL)
            ) AS DOUBLE) AS status,
            coalesce(r.result.type, {_found("status", read="if({0} GLOB '[a-zA-Z]*', {0}, NULL)")})
                AS outcome,
            {_described(f"coalesce({_found('error')}, r.result.error)")} AS error,
            lower(coalesce(
                {_found("stop_reason", "stopReason")},
                {_found("choices", read="{}[1].finish_reason")},
                {_found("candidates", read="coalesce({0}[1].finishReason, {0}[1].finish_reason)")},
                r.delta ->> 'stop_reason'
            )) AS finish,
            coalesce(
                r.metrics.latencyMs,
                epoch_ms(utc_time(_completed)) - epoch_ms(utc_time(_created))
            ) AS total_ms,
            -- A batch's results say that their service tier is the default.
            r.custom_id IS NOT NULL AND coalesce(
                r.response.status_code, r.result.type, r.error::VARCHAR
            ) IS NOT NULL
            OR r.response.usageMetadata IS NOT NULL AND r.timestamp IS NULL
                AND coalesce(r.key, r.processed_time) IS NOT NULL AS is_batch
        FROM {found} AS r
    """
