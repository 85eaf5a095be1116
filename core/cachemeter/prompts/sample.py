"""The requests under analysis, and what in them changes from one request to the next.

One request is judged by the look of its values. Several are compared.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from itertools import pairwise
from typing import NamedTuple, Self

from cachemeter.prompts.bodies import Prompt
from cachemeter.prompts.bodies.dialect import at
from cachemeter.prompts.conversation import Link, link, turns_of
from cachemeter.prompts.text.alignment import differences, value_start
from cachemeter.prompts.text.matching import common_prefix
from cachemeter.prompts.text.spans import Cover, occurrences
from cachemeter.prompts.values import LiveValue, find_live_values

_CONTEXT_CHARACTERS = 160
_DIFFERS = ("varying_text", "Text that differs between requests")
_MARKED = ("marked", "Text that you marked as per-request")


class Value(NamedTuple):
    """Per-request text, as offsets into a prompt's whole text."""

    start: int
    end: int
    kind: str
    label: str


@dataclass(frozen=True)
class Marks:
    """What the user knows better than the analyser."""

    constant: Sequence[str] = ()
    per_request: Sequence[str] = ()


@dataclass(frozen=True, eq=False)
class Sample:
    prompts: Sequence[Prompt]
    """Oldest first."""
    marks: Marks = Marks()
    scan: Callable[[str], list[LiveValue]] = field(default_factory=lambda: cache(find_live_values))
    """Shared with the edited samples, so that a segment that a fix leaves alone is read once."""

    def of(self, prompts: Sequence[Prompt]) -> Self:
        """The sample after an edit, or itself, with all it has worked out, if none was made."""
        is_same = all(new is old for new, old in zip(prompts, self.prompts, strict=True))
        return self if is_same else replace(self, prompts=prompts)

    @property
    def is_measured(self) -> bool:
        return len(self.prompts) > 1

    @cached_property
    def links(self) -> list[Link | None]:
        return [link(earlier, later) for earlier, later in pairwise(self.prompts)]

    @property
    def is_conversation(self) -> bool:
        return any(self.links)

    @property
    def asks_long_lifetime(self) -> bool:
        """Whether the first request's last marker, which pays for most, outlives the default."""
        first = self.prompts[0]
        lifetimes = [segment.ttl for segment in first.segments if segment.marked]
        return lifetimes[-1:] == ["1h"] or at(first.body, ("prompt_cache_options", "ttl")) == "12h"

    @property
    def subjects(self) -> range:
        """The requests that the figures describe. A conversation's first has nothing to read."""
        return range(1, len(self.prompts)) if self.is_conversation else range(1)

    @cached_property
    def prefix_ends(self) -> list[int]:
        """For each request, where the part that could be reused, if all went well, ends."""
        if not self.is_measured:
            return [_assumed_prefix_end(self.prompts[0])]
        if self.is_conversation:
            return [prompt.end_of(prompt.last_turn - 1) for prompt in self.prompts]
        return _comparable_ends(self.prompts)

    @cached_property
    def values(self) -> list[list[Value]]:
        """For each request, its per-request text. A value is empty where others have more."""
        prompts = self.prompts
        if not self.is_measured:
            found = [_recognised(self)]
        else:
            ends = (
                [p.end_of(p.head - 1) for p in prompts]
                if self.is_conversation
                else self.prefix_ends
            )
            sides = differences([p.text[:end] for p, end in zip(prompts, ends, strict=True)])
            found = [[Value(*span, *_DIFFERS) for span in spans] for spans in sides]
        return [sorted(own + marked) for own, marked in zip(found, self._marked, strict=True)]

    @cached_property
    def reaches(self) -> list[int]:
        """For each request, where its reusable prefix ends as it stands."""
        prompts = self.prompts
        if not self.is_measured:
            return [min([*self.prefix_ends, *(value.start for value in self.values[0][:1])])]
        if self.is_conversation:
            pairs = [_agreement(pair) for pair in pairwise(prompts)]
            ends = [pairs[0], *pairs]
        else:
            ends = [_agreement(prompts)] * len(prompts)
        return [
            min([end, *(value.start for value in marked[:1])])
            for end, marked in zip(ends, self._marked, strict=True)
        ]

    @cached_property
    def _marked(self) -> list[list[Value]]:
        return [
            sorted(
                Value(*span, *_MARKED)
                for piece in self.marks.per_request
                for span in occurrences(prompt.text[:end], piece)
            )
            for prompt, end in zip(self.prompts, self.prefix_ends, strict=True)
        ]


def named(text: str, value: Value) -> Value:
    """A measured difference as the whole timestamp, id or name that it is part of, if any."""
    if value.kind != _DIFFERS[0] or value.end - value.start > _CONTEXT_CHARACTERS:
        return value
    left = max(0, value.start - _CONTEXT_CHARACTERS)
    for found in find_live_values(text[left : value.end + _CONTEXT_CHARACTERS]):
        start, end = left + found.start, left + found.end
        if start < value.end and value.start < end:
            return Value(min(start, value.start), max(end, value.end), found.kind, found.label)
    return value


def scope_start(prompt: Prompt, scope: str) -> int:
    """Where the tools, the system prompt or the messages begin."""
    tools = sum(segment.role == "tools" for segment in prompt.segments[: prompt.head])
    return prompt.end_of({"tools": 0, "system": tools, "messages": prompt.head}[scope] - 1)


def changed_settings(earlier: Prompt, later: Prompt) -> list[str]:
    return [name for name, setting in earlier.settings.items() if setting != later.settings[name]]


def _agreement(prompts: Sequence[Prompt]) -> int:
    """How far the requests agree, short of the part of a value that they share by chance."""
    first, *others = prompts
    end = min(common_prefix(first.text, other.text) for other in others)
    following = {prompt.text[end : end + 1] for prompt in prompts} - {""}
    if len(following) > 1:
        start = min(value_start(prompt.text, end) for prompt in prompts)
        value = Value(start, end + 1, *_DIFFERS)
        end = start if "\n" in following else named(first.text, value).start
    changed = {name for other in others for name in changed_settings(first, other)}
    return min([end, *(scope_start(first, first.settings[name][1]) for name in changed)])


def _assumed_prefix_end(prompt: Prompt) -> int:
    """All but the last turn, unless a marker inside that turn says that some of it is fixed."""
    inner = range(prompt.last_turn, len(prompt.segments) - 1)
    marked = [i for i in inner if prompt.segments[i].marked and not prompt.has_history]
    if prompt.is_body and not prompt.last_turn and not marked:
        # A body with one message and nothing else has its instructions in that message.
        return len(prompt.text)
    return prompt.end_of(max([prompt.last_turn - 1, *marked]))


def _recognised(sample: Sample) -> list[Value]:
    [prompt], [prefix_end] = sample.prompts, sample.prefix_ends
    constants = sample.marks.constant
    accepted = Cover(span for piece in constants for span in occurrences(prompt.text, piece))
    # A turn that has been answered is resent as it was, so the ids and times in it stay put.
    settled = ("assistant", "tool", *(["user"] if prompt.is_body and prompt.has_history else []))
    found = [
        Value(start + value.start, start + value.end, value.kind, value.label)
        for segment, start in zip(prompt.segments, prompt.starts, strict=False)
        if start < prefix_end and segment.counted and segment.role not in settled
        for value in sample.scan(segment.text)
    ]
    return [value for value in found if not accepted.touches(value.start, value.end)]


def _comparable_ends(prompts: Sequence[Prompt]) -> list[int]:
    """Separate conversations are compared only until they part ways, since history cannot move."""
    turns = [list(turns_of(prompt).items()) for prompt in prompts]
    rows = [[turn for _, turn in row] for row in zip(*turns, strict=False)]
    has_reply_later = any(p.has_history for p in prompts)
    for depth, row in enumerate(rows):
        if len(set(row)) == 1:
            continue
        is_written = all(turn.role in ("user", "system") for turn in row)
        is_template = len({t.text[:16] for t in row}) == 1 or len({t.text[-16:] for t in row}) == 1
        if not is_written or (has_reply_later and not is_template):
            indices: Sequence[int] = [own[depth][0] for own in turns]
            return [_end_before(p, index) for p, index in zip(prompts, indices, strict=True)]
    return [len(prompt.text) for prompt in prompts]


def _end_before(prompt: Prompt, turn: int) -> int:
    return prompt.end_of(next(i for i, s in enumerate(prompt.segments) if s.turn == turn) - 1)
