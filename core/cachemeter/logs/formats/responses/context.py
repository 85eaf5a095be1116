"""What an application or a gateway may note beside a response. docs/formats.md has the layout."""

from cachemeter.logs.formats.base import COUNT, FLAG, JSON, NUMBER, TEXT, Shape
from cachemeter.logs.formats.usage.dialect import parsed
from cachemeter.logs.sql import identifier, struct

_TIMINGS = ("total_ms", "latency_ms", "duration_ms", "ttft_ms", "first_event_ms")
_ATTEMPT: dict[str, Shape] = {
    **dict.fromkeys(("provider", "model", "error"), TEXT),
    "status": COUNT,
    "latency_ms": NUMBER,
    "usage": {
        "prompt_tokens": COUNT,
        "completion_tokens": COUNT,
        "prompt_tokens_details": {"cached_tokens": COUNT},
        "cost": NUMBER,
    },
}
SHAPE: dict[str, Shape] = {
    **dict.fromkeys(("event", "provider", "region", "deployment", "termination_reason"), TEXT),
    **dict.fromkeys(("key_id", "api_key_id", "key_name", "project_id", "project"), TEXT),
    **dict.fromkeys(("user_id", "user", "client", "user_agent", "currency"), TEXT),
    **dict.fromkeys(("conversation_id", "session_id", "thread_id"), TEXT),
    **dict.fromkeys(("cost", "cost_usd", "total_cost_usd"), JSON),
    **dict.fromkeys(("measurement_version", "max_output_tokens", "max_tokens"), COUNT),
    **dict.fromkeys((*_TIMINGS, "conservative_cost"), NUMBER),
    "stream": FLAG,
    "exclusion_reasons": [TEXT],
    "attempts": JSON,
    "metadata": JSON,
}

LOGGED = struct(
    {name: f"r.{identifier(name)}" for name in SHAPE}
    # In some logs this is a number of tries.
    | {"attempts": parsed("r.attempts", [_ATTEMPT])}
)
COST = (
    """try_cast(coalesce(logged.cost, logged.cost_usd, logged.total_cost_usd) ->> '$' AS DOUBLE)"""
)


def _named(*fields: str) -> str:
    """The first of the fields, on the row or among its tags."""
    tags = [f"logged.metadata ->> '{field}'" for field in fields]
    return f"coalesce({', '.join([*(f'logged.{identifier(field)}' for field in fields), *tags])})"


COLUMNS = {
    "key_id": "coalesce(logged.key_id, logged.api_key_id, logged.key_name)",
    "key_name": "logged.key_name",
    "project_id": "coalesce(logged.project_id, logged.project)",
    "project_name": "logged.project",
    "user_id": _named("user_id", "user"),
    "conversation_id": _named("conversation_id", "session_id"),
    "thread_id": _named("thread_id"),
    "client": "coalesce(logged.client, logged.user_agent)",
    "deployment": "logged.deployment",
    "exclusion_reasons": "logged.exclusion_reasons",
    "measurement_version": "logged.measurement_version",
    "ttft_ms": "logged.ttft_ms",
    "first_event_ms": "logged.first_event_ms",
    "conservative_cost_usd": "logged.conservative_cost",
    "metadata": """if(contains(logged.metadata, '"inputTokens"'), NULL, logged.metadata)""",
    "attempts": """[
        {
            provider: attempt.provider,
            model: coalesce(attempt.model, model),
            succeeded: attempt.error IS NULL AND coalesce(attempt.status < 400, true),
            error: coalesce(attempt.error,
                CASE WHEN attempt.status >= 400 THEN format('HTTP {:g}', attempt.status) END),
            input_tokens: attempt.usage.prompt_tokens,
            output_tokens: attempt.usage.completion_tokens,
            total_ms: attempt.latency_ms,
            cost_usd: attempt.usage.cost,
            cache_read_tokens: attempt.usage.prompt_tokens_details.cached_tokens
        } FOR attempt IN logged.attempts
    ]""",
}
