"""LiteLLM's daily spend: rows of its tables, or pages of its daily activity API."""

from cachemeter.logs.formats import buckets
from cachemeter.logs.formats.base import COUNT, JSON, NUMBER, TEXT, TIME, Format, Shape
from cachemeter.logs.formats.usage.dialect import parsed

_COUNTS = ("prompt_tokens", "completion_tokens", "api_requests", "failed_requests")
_METRICS: dict[str, Shape] = {
    **dict.fromkeys((*_COUNTS, "cache_read_input_tokens", "cache_creation_input_tokens"), COUNT),
    "spend": NUMBER,
}
_GROUPS = ("api_key", "user_id", "team_id", "custom_llm_provider", "model_group", "endpoint")
_IDENTITY = buckets.identity(
    group=["'litellm'", "date", "part.model", *_GROUPS],
    owner="nullif(api_key, '')",
    amounts=["sums.prompt_tokens", "sums.completion_tokens", "sums.spend"],
)


def _sums(value: str) -> str:
    return "{" + ", ".join(f"{name}: {value.format(name)}" for name in _METRICS) + "}"


_REST = _sums("round(whole.{0} - coalesce(list_sum([p.sums.{0} FOR p IN parts]), 0), 9)")

FORMAT = Format(
    name="litellm-daily",
    recognises=lambda record: (
        record.has("date")
        and (record.has("spend", "api_requests") or record.has("metrics.spend", "breakdown"))
    ),
    envelopes=("results",),
    columns={
        "date": TIME,
        **dict.fromkeys(("model", *_GROUPS), TEXT),
        **_METRICS,
        "metrics": _METRICS,
        "breakdown": {"models": JSON},
    },
    sql=f"""
        WITH days AS (
            SELECT *, {_sums("coalesce(metrics.{0}, {0})")} AS whole, [
                {{
                    model: entry.key,
                    sums: {parsed("coalesce(entry.value -> 'metrics', entry.value)", _METRICS)}
                }} FOR entry IN map_entries(from_json(breakdown.models, '"MAP(VARCHAR, JSON)"'))
            ] AS parts
            FROM records
        ), parts AS (
            -- What the API's day holds beyond its models is a row with no model.
            SELECT *, unnest(list_append(coalesce(parts, []), {{model: model, sums: {_REST}}}))
                AS part
            FROM days
        )
        SELECT
            file_id, line, {_IDENTITY},
            CASE WHEN greatest(sums.api_requests, sums.prompt_tokens, sums.spend) <= 0
                THEN 'other' END AS kind,
            date AS timestamp,
            {buckets.DAY_SECONDS} AS bucket_seconds,
            sums.api_requests AS requests,
            sums.failed_requests IS DISTINCT FROM sums.api_requests
                OR sums.api_requests IS NULL AS succeeded,
            nullif(part.model, '') AS model,
            nullif(custom_llm_provider, '') AS provider,
            nullif(api_key, '') AS key_id,
            team_id AS project_id,
            user_id,
            sums.prompt_tokens AS input_tokens,
            sums.cache_read_input_tokens AS cache_read_tokens,
            sums.cache_creation_input_tokens AS cache_write_tokens,
            sums.completion_tokens AS output_tokens,
            nullif(sums.spend, 0) AS reported_cost,
            CASE WHEN date IS NULL THEN 'It has no date.' END AS rejection
        FROM (SELECT *, part.sums AS sums FROM parts)
        WHERE coalesce(len(parts), 0) = 0 OR part.model IS NOT NULL
            OR greatest(sums.api_requests, sums.prompt_tokens, sums.spend) > 0
    """,
)
