"""Bedrock's Converse usage object, whose `inputTokens` leaves out cache reads and writes."""

from cachemeter.logs.formats.base import COUNT, TEXT
from cachemeter.logs.formats.usage.dialect import Dialect, writes_by_lifetime


def _written_for(lifetime: str) -> str:
    return f"list_sum([part.inputTokens FOR part IN usage.cacheDetails IF part.ttl = '{lifetime}'])"


CONVERSE = Dialect(
    name="bedrock-converse",
    shape={
        **dict.fromkeys(("inputTokens", "outputTokens"), COUNT),
        **dict.fromkeys(("cacheReadInputTokens", "cacheReadInputTokenCount"), COUNT),
        **dict.fromkeys(("cacheWriteInputTokens", "cacheWriteInputTokenCount"), COUNT),
        "cachedInputTokens": COUNT,
        "cacheDetails": [{"ttl": TEXT, "inputTokens": COUNT}],
    },
    applies="usage.inputTokens IS NOT NULL",
    values={
        # The AI SDK has the same names, and there `cachedInputTokens` is part of the input.
        "uncached_tokens": "usage.inputTokens - coalesce(usage.cachedInputTokens, 0)",
        "cache_read_tokens": """coalesce(
            usage.cacheReadInputTokens, usage.cacheReadInputTokenCount, usage.cachedInputTokens)""",
        **writes_by_lifetime(
            "coalesce(usage.cacheWriteInputTokens, usage.cacheWriteInputTokenCount)",
            _written_for("5m"),
            _written_for("1h"),
        ),
        "output_tokens": "usage.outputTokens",
    },
)
