"""OpenAI's chat and Responses usage objects, and those modelled on them.

Their input includes cache reads and writes.
"""

from cachemeter.logs.formats.base import COUNT, Shape
from cachemeter.logs.formats.usage.dialect import Dialect, quantities, writes_by_lifetime

_INPUT_DETAILS: dict[str, Shape] = {
    **dict.fromkeys(("cached_tokens", "cache_write_tokens", "cache_creation_tokens"), COUNT),
    **dict.fromkeys(("audio_tokens", "image_tokens", "video_tokens"), COUNT),
    "web_search_requests": COUNT,
    "cached_tokens_details": {"audio_tokens": COUNT, "image_tokens": COUNT},
    "cache_write_tokens_details": {"ttl_30m_tokens": COUNT, "ttl_12h_tokens": COUNT},
    "cache_creation_token_details": {
        f"ephemeral_{lifetime}_input_tokens": COUNT for lifetime in ("5m", "30m", "1h", "12h")
    },
}
_OUTPUT_DETAILS = dict.fromkeys(("reasoning_tokens", "audio_tokens", "image_tokens"), COUNT)
# Mistral's, DeepSeek's, xAI's, Codex's and others' names for cache reads.
_OTHER_READS = (
    "num_cached_tokens",
    "prompt_cache_hit_tokens",
    "cached_prompt_text_tokens",
    "cached_input_tokens",
    "cached_tokens",
)
_ANY_OTHER_READ = ", ".join(f"usage.{name}" for name in _OTHER_READS)

_CHAT_REASONING = (
    "coalesce(usage.completion_tokens_details.reasoning_tokens, usage.reasoning_tokens)"
)
# xAI leaves reasoning out of the completion count, and so does Gemini, which may not list it.
_CHAT_OUTPUT = f"""
    usage.completion_tokens + CASE
        WHEN usage.total_tokens = usage.prompt_tokens + usage.completion_tokens THEN 0
        WHEN usage.total_tokens = usage.prompt_tokens + usage.completion_tokens + {_CHAT_REASONING}
            OR {_CHAT_REASONING} > usage.completion_tokens OR starts_with(model, 'grok')
            THEN coalesce({_CHAT_REASONING}, 0)
        WHEN contains(model, 'gemini')
            THEN greatest(usage.total_tokens - usage.prompt_tokens - usage.completion_tokens, 0)
        ELSE 0
    END"""


def _details(given: str, produced: str) -> dict[str, str]:
    split = f"{given}.cache_creation_token_details"
    return {
        "cache_read_tokens": f"""coalesce(
            greatest({given}.cached_tokens, {_ANY_OTHER_READ}), usage.cache_read_input_tokens)""",
        **writes_by_lifetime(
            f"""greatest({given}.cache_write_tokens, {given}.cache_creation_tokens,
                usage.cache_creation_input_tokens)""",
            f"""greatest({given}.cache_write_tokens_details.ttl_30m_tokens,
                {split}.ephemeral_5m_input_tokens, {split}.ephemeral_30m_input_tokens,
                usage.cache_creation.ephemeral_5m_input_tokens)""",
            f"""greatest({given}.cache_write_tokens_details.ttl_12h_tokens,
                {split}.ephemeral_1h_input_tokens, {split}.ephemeral_12h_input_tokens,
                usage.cache_creation.ephemeral_1h_input_tokens)""",
        ),
        "units": quantities(
            {
                "input_audio_tokens": f"{given}.audio_tokens",
                "input_image_tokens": f"{given}.image_tokens",
                "input_video_tokens": f"{given}.video_tokens",
                "cache_audio_read_tokens": f"{given}.cached_tokens_details.audio_tokens",
                "cache_image_read_tokens": f"{given}.cached_tokens_details.image_tokens",
                "output_audio_tokens": f"{produced}.audio_tokens",
                "output_image_tokens": f"{produced}.image_tokens",
                "web_searches": f"""coalesce(
                    usage.server_tool_use.web_search_requests, {given}.web_search_requests)""",
            }
        ),
    }


CHAT = Dialect(
    name="openai-chat",
    shape={
        **dict.fromkeys(("prompt_tokens", "completion_tokens", "total_tokens"), COUNT),
        **dict.fromkeys(("reasoning_tokens", *_OTHER_READS), COUNT),
        "prompt_tokens_details": _INPUT_DETAILS,
        "completion_tokens_details": _OUTPUT_DETAILS,
    },
    applies="coalesce(usage.prompt_tokens, usage.completion_tokens) IS NOT NULL",
    values={
        "input_tokens": "usage.prompt_tokens",
        "output_tokens": _CHAT_OUTPUT,
        "reasoning_tokens": _CHAT_REASONING,
        **_details("usage.prompt_tokens_details", "usage.completion_tokens_details"),
    },
)

RESPONSES = Dialect(
    name="openai-responses",
    shape={
        "input_tokens": COUNT,
        "output_tokens": COUNT,
        "input_tokens_details": _INPUT_DETAILS,
        "output_tokens_details": _OUTPUT_DETAILS,
    },
    # Anthropic's object has the same two names, and there the input excludes the cache.
    applies=f"""
        usage.input_tokens IS NOT NULL AND (
            usage.input_tokens_details IS NOT NULL
            OR coalesce(usage.cache_read_input_tokens, usage.cache_creation_input_tokens) IS NULL
                AND coalesce(usage.total_tokens, {_ANY_OTHER_READ}) IS NOT NULL
        )""",
    values={
        "input_tokens": "usage.input_tokens",
        "output_tokens": "usage.output_tokens",
        "reasoning_tokens": "usage.output_tokens_details.reasoning_tokens",
        **_details("usage.input_tokens_details", "usage.output_tokens_details"),
    },
)
