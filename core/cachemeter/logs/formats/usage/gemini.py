"""Gemini's usage objects. Input includes the cache, but not tool results; output omits thoughts.

A count of zero is left out of them, so a missing one is zero and not unknown.
"""

from collections.abc import Mapping

from cachemeter.logs.formats.base import COUNT, TEXT, Shape
from cachemeter.logs.formats.usage.dialect import Dialect, quantities

_COUNTS = ("input", "tool_results", "cached", "output", "thoughts")
_LISTS = ("input_by_kind", "cached_by_kind", "output_by_kind")


def _dialect(counts: str, lists: str, *, listed_count: str, tiers: tuple[str, ...] = ()) -> Dialect:
    """One spelling of the object, given its names in the order of `_COUNTS` and `_LISTS`."""
    names = dict(zip((*_COUNTS, *_LISTS), (*counts.split(), *lists.split()), strict=True))
    count = {role: f"coalesce(usage.{names[role]}, 0)" for role in _COUNTS}

    def of_kind(role: str, *modalities: str) -> str:
        return f"""list_sum([
            part.{listed_count} FOR part IN usage.{names[role]}
            IF upper(part.modality) IN {list(modalities)}])"""

    shape: Mapping[str, Shape] = {
        **dict.fromkeys(counts.split(), COUNT),
        **{name: [{"modality": TEXT, listed_count: COUNT}] for name in lists.split()},
        **dict.fromkeys(tiers, TEXT),
    }
    tier = f"lower(coalesce({', '.join([*(f'usage.{name}' for name in tiers), 'NULL'])})::VARCHAR)"
    return Dialect(
        name="gemini",
        shape=shape,
        applies=f"usage.{names['input']} IS NOT NULL",
        values={
            "input_tokens": f"{count['input']} + {count['tool_results']}",
            "cache_read_tokens": count["cached"],
            "output_tokens": f"{count['output']} + {count['thoughts']}",
            "reasoning_tokens": count["thoughts"],
            "service_tier": f"nullif(regexp_replace({tier}, '^on_demand_?|.*unspecified', ''), '')",
            "units": quantities(
                {
                    "input_audio_tokens": of_kind("input_by_kind", "AUDIO"),
                    "input_image_tokens": of_kind("input_by_kind", "IMAGE", "DOCUMENT"),
                    "input_video_tokens": of_kind("input_by_kind", "VIDEO"),
                    "cache_audio_read_tokens": of_kind("cached_by_kind", "AUDIO"),
                    "cache_image_read_tokens": of_kind("cached_by_kind", "IMAGE", "DOCUMENT"),
                    "cache_video_read_tokens": of_kind("cached_by_kind", "VIDEO"),
                    "output_audio_tokens": of_kind("output_by_kind", "AUDIO"),
                    "output_image_tokens": of_kind("output_by_kind", "IMAGE"),
                    "output_video_tokens": of_kind("output_by_kind", "VIDEO"),
                }
            ),
        },
    )


REST = _dialect(
    "promptTokenCount toolUsePromptTokenCount cachedContentTokenCount candidatesTokenCount "
    "thoughtsTokenCount",
    "promptTokensDetails cacheTokensDetails candidatesTokensDetails",
    listed_count="tokenCount",
    tiers=("trafficType", "serviceTier"),
)
PYTHON_DUMP = _dialect(
    "prompt_token_count tool_use_prompt_token_count cached_content_token_count "
    "candidates_token_count thoughts_token_count",
    "prompt_modalities cache_tokens_details candidates_tokens_details",
    listed_count="token_count",
    tiers=("traffic_type", "service_tier"),
)
INTERACTIONS = _dialect(
    "total_input_tokens total_tool_use_tokens total_cached_tokens total_output_tokens "
    "total_thought_tokens",
    "input_tokens_by_modality cached_tokens_by_modality output_tokens_by_modality",
    listed_count="tokens",
)


def without_name_clash(text: str) -> str:
    """In a Python dump, `prompt_tokens_details` is a list, where OpenAI's is an object."""
    renamed = f"""replace({text}, '"prompt_tokens_details"', '"prompt_modalities"')"""
    return f"""if(contains({text}, '"prompt_token_count"'), {renamed}, {text})"""
