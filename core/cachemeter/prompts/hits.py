"""Where a hit ends, on a provider whose cache stops only at markers or at messages' ends."""

from bisect import bisect_left

from cachemeter.pricing.cache_rules import CacheRules
from cachemeter.prompts.bodies import Prompt
from cachemeter.prompts.bodies.dialect import at
from cachemeter.prompts.sample import Sample


def uses_markers(sample: Sample, rules: CacheRules) -> bool:
    """Whether the model needs markers, and these requests are of a kind that can show them."""
    return rules.markers in sample.prompts[0].dialect.marker_styles


def markers(prompt: Prompt) -> list[int]:
    return [index for index, segment in enumerate(prompt.segments) if segment.marked]


def marks_by_itself(prompt: Prompt, rules: CacheRules) -> bool:
    """OpenAI's implicit mode, in which the end of a message serves as a marker."""
    mode = at(prompt.body, ("prompt_cache_options", "mode"))
    return rules.markers == "optional" and mode != "explicit"


def hit_end(sample: Sample, request: int, rules: CacheRules) -> int:
    """How much of the request's whole text is read from the cache, minimum aside."""
    reader, reach = sample.prompts[request], sample.reaches[request]
    if not uses_markers(sample, rules):
        return reach
    writer = sample.prompts[max(request - 1, 0)] if sample.is_conversation else reader
    entries = [writer.end_of(index) for index in _entries(writer, rules)]
    is_rolling = reader.has_history and bool(entries) and entries[-1] > reach
    if not sample.is_measured and is_rolling and reach == sample.prefix_ends[0]:
        # A marker that follows the newest turn followed the one before it, last time.
        return reach
    own = _entries(reader, rules)
    return max(
        (end for end in entries if end <= reach and _finds(reader, own, end, rules)), default=0
    )


def written_end(prompt: Prompt, rules: CacheRules) -> int:
    """Text after the last marker is neither read nor written, and pays the plain input price."""
    if marks_by_itself(prompt, rules):
        return len(prompt.text)
    return prompt.end_of(max(markers(prompt), default=-1))


def _entries(prompt: Prompt, rules: CacheRules) -> list[int]:
    if not marks_by_itself(prompt, rules):
        return markers(prompt)
    segments = prompt.segments
    ends = [
        index
        for index, segment in enumerate(segments)
        if segment.role in ("user", "tool")
        and (index + 1 == len(segments) or segments[index + 1].turn != segment.turn)
    ]
    return sorted({*markers(prompt), *ends, *([prompt.head - 1] if prompt.head else [])})


def _finds(reader: Prompt, own_markers: list[int], end: int, rules: CacheRules) -> bool:
    """A marker looks for an earlier entry only so many blocks back."""
    entry = reader.index_at(max(end - 1, 0))
    nearest = bisect_left(own_markers, entry)
    if nearest == len(own_markers):
        return False
    if rules.lookback_blocks is None:
        return True
    between = reader.segments[entry : own_markers[nearest] + 1]
    return len({segment.block or segment.keys for segment in between}) <= rules.lookback_blocks
