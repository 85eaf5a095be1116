"""Judging per-request text by its look, as must be done when there is only one request."""

from collections.abc import Sequence
from typing import NamedTuple

from cachemeter.prompts.bodies import Prompt
from cachemeter.prompts.scanner import Scanner
from cachemeter.prompts.text.spans import Cover, occurrences
from cachemeter.prompts.values import find_known_forms

DIFFERS = ("varying_text", "Text that differs between requests")
_CONTEXT_CHARACTERS = 160


class Value(NamedTuple):
    """Per-request text, as offsets into a prompt's whole text."""

    start: int
    end: int
    kind: str
    label: str


class Moved(NamedTuple):
    """What a move knows about a lone request, which a fresh look at its rewrite could miss."""

    opening: str
    """The first of the moved text. It is per-request, whatever it now stands under."""
    prefix_segments: int
    """What is left of the prefix. The last turn stays new, though moved text now follows it."""


def assumed_prefix_end(prompt: Prompt, moved: Moved | None) -> int:
    """All but the last turn, unless a marker inside that turn says that some of it is fixed."""
    if moved and moved.prefix_segments < len(prompt.segments):
        return prompt.end_of(moved.prefix_segments - 1)
    inner = range(prompt.last_turn, len(prompt.segments) - 1)
    marked = [i for i in inner if prompt.segments[i].marked and not prompt.has_history]
    if prompt.is_body and not prompt.last_turn and not marked:
        # A body with one message and nothing else has its instructions in that message.
        return len(prompt.text)
    return prompt.end_of(max([prompt.last_turn - 1, *marked]))


def recognised(
    prompt: Prompt, prefix_end: int, constants: Sequence[str], scanner: Scanner
) -> list[Value]:
    accepted = Cover(span for piece in constants for span in occurrences(prompt.text, piece))
    # Whatever is said in a conversation is particular to it, so only known forms count there.
    spoken = ["assistant", "tool", *["user"] * prompt.has_history]
    # A body resends its answered turns as they were, so even the ids and times in them stay put.
    settled = spoken if prompt.is_body else []
    finders = dict.fromkeys(spoken, scanner.known_forms_in)
    found = [
        Value(start + value.start, start + value.end, value.kind, value.label)
        for segment, start in zip(prompt.segments, prompt.starts, strict=False)
        if start < prefix_end and segment.counted and segment.role not in settled
        for value in finders.get(segment.role, scanner.values_in)(segment.text)
    ]
    return [value for value in found if not accepted.touches(value.start, value.end)]


def with_moved_text(found: list[Value], text: str, end: int, moved: Moved | None) -> list[Value]:
    """Everything from the first moved value on is per-request, whether it looks so or not."""
    if not moved or not 0 <= (start := text.rfind(moved.opening)) < end:
        return found
    seen = (value.start for value in found if 0 <= value.start - start < len(moved.opening))
    earlier = [value for value in found if value.end <= start]
    return [*earlier, Value(next(seen, start), end, *DIFFERS)]


def named(text: str, value: Value) -> Value:
    """A measured difference as the whole timestamp, id or name that it is part of, if any."""
    if value.kind != DIFFERS[0] or value.end - value.start > _CONTEXT_CHARACTERS:
        return value
    left = max(0, value.start - _CONTEXT_CHARACTERS)
    for found in find_known_forms(text[left : value.end + _CONTEXT_CHARACTERS]):
        start, end = left + found.start, left + found.end
        if start < value.end and value.start < end:
            return Value(min(start, value.start), max(end, value.end), found.kind, found.label)
    return value
