"""Anthropic's usage object, whose `input_tokens` leaves out cache reads and writes."""

from collections.abc import Mapping

from cachemeter.logs.formats.base import COUNT, TEXT, Shape
from cachemeter.logs.formats.usage.dialect import Dialect, quantities, writes_by_lifetime

CACHE_CREATION = {"ephemeral_5m_input_tokens": COUNT, "ephemeral_1h_input_tokens": COUNT}
_COUNTS: dict[str, Shape] = {
    "input_tokens": COUNT,
    "output_tokens": COUNT,
    "cache_read_input_tokens": COUNT,
    "cache_creation_input_tokens": COUNT,
    "cache_creation": CACHE_CREATION,
}


def tier(service_tier: str, speed: str) -> str:
    return f"if(lower({speed}) = 'fast', 'fast', {service_tier})"


def region(inference_geo: str) -> str:
    return f"nullif({inference_geo}, 'not_available')"


def token_classes(usage: str) -> dict[str, str]:
    return {
        "uncached_tokens": f"{usage}.input_tokens",
        "cache_read_tokens": f"{usage}.cache_read_input_tokens",
        **writes_by_lifetime(
            f"{usage}.cache_creation_input_tokens",
            f"{usage}.cache_creation.ephemeral_5m_input_tokens",
            f"{usage}.cache_creation.ephemeral_1h_input_tokens",
        ),
        "output_tokens": f"{usage}.output_tokens",
    }


def with_side_calls(rows: str) -> str:
    """Each row, and a copy for each call that it made to another model, numbered in `side_call`.

    An advisor's call, and an attempt declined in mid-answer before a fallback, are billed at
    their own model's rates and are not in the response's counts.
    """
    return f"""
        SELECT * EXCLUDE (side_calls) REPLACE (
            CASE WHEN side_call = 0 THEN usage ELSE struct_update(usage,
                {", ".join(f"{name} := side_calls[side_call].{name}" for name in _COUNTS)},
                iterations := usage.iterations[:0],
                server_tool_use := if(false, usage.server_tool_use, NULL),
                output_tokens_details := if(false, usage.output_tokens_details, NULL),
                speed := NULL::VARCHAR
            ) END AS usage,
            if(side_call = 0, model, side_calls[side_call].model) AS model
        )
        FROM (
            SELECT *, unnest(range(coalesce(len(side_calls), 0) + 1)) AS side_call
            FROM (
                SELECT *, CASE WHEN len(usage.iterations) > 1 AND usage.input_tokens >= 0
                THEN list_filter(
                    usage.iterations,
                    lambda step: step.type = 'advisor_message' OR (
                        usage.iterations[-1].type = 'fallback_message' AND step.type = 'message'
                        AND step.model <> usage.iterations[-1].model AND step.output_tokens > 0
                    )
                ) END AS side_calls
                FROM ({rows})
            )
        )
    """


def per_call(values: Mapping[str, str]) -> dict[str, str]:
    """A format's columns, for rows that came through `with_side_calls`."""
    on_side = {
        "request_id": f"({values['request_id']}) || '/' || side_call",
        "thread_id": f"concat({values.get('thread_id', 'NULL')} || '/', 'side')",
        # A reported cost is for the whole response.
        "reported_cost": f"({values.get('reported_cost', 'NULL')}) * 0",
        **{name: "NULL" for name in values if name.endswith("_ms") or name == "attempts"},
    }
    own = {n: f"if(side_call = 0, {values.get(n, 'NULL')}, {v})" for n, v in on_side.items()}
    return {**values, **own}


def _with_compactions(name: str) -> str:
    """A compaction is billed with the response, but is not in its counts."""
    return f"""{token_classes("usage")[name]} + CASE WHEN usage.iterations IS NULL THEN 0 ELSE
        coalesce(list_sum([
            {token_classes("step")[name]} FOR step IN usage.iterations IF step.type = 'compaction'
        ]), 0) END"""


ANTHROPIC = Dialect(
    name="anthropic",
    shape={
        **_COUNTS,
        "iterations": [{"type": TEXT, "model": TEXT, **_COUNTS}],
        "output_tokens_details": {"thinking_tokens": COUNT},
        "server_tool_use": {"web_search_requests": COUNT},
        "service_tier": TEXT,
        "speed": TEXT,
        "inference_geo": TEXT,
    },
    applies="coalesce(usage.input_tokens, usage.output_tokens) IS NOT NULL",
    values={
        **{name: _with_compactions(name) for name in token_classes("usage")},
        "reasoning_tokens": "usage.output_tokens_details.thinking_tokens",
        # Each step is priced by its own length, not by the sum of them.
        "tier_input_tokens": """
            CASE WHEN len(usage.iterations) > 1 THEN list_max([
                step.input_tokens + coalesce(step.cache_read_input_tokens, 0)
                    + coalesce(step.cache_creation_input_tokens, 0)
                FOR step IN usage.iterations IF step.type <> 'advisor_message'
            ]) END""",
        "service_tier": tier("usage.service_tier", "usage.speed"),
        "region": region("usage.inference_geo"),
        "units": quantities({"web_searches": "usage.server_tool_use.web_search_requests"}),
    },
)
