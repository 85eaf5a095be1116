"""The requests under analysis, and what in them changes from one request to the next.

One request is judged by the look of its values. Several are compared.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Self

from cachemeter.pricing.cache_rules import CacheRules
from cachemeter.prompts.bodies import Prompt
from cachemeter.prompts.bodies.dialect import at
from cachemeter.prompts.conversation import Link, link, turns_of
from cachemeter.prompts.recognition import (
    DIFFERS,
    Moved,
    Value,
    assumed_prefix_end,
    named,
    recognised,
    with_moved_text,
)
from cachemeter.prompts.scanner import Scanner
from cachemeter.prompts.text.alignment import differences, value_start
from cachemeter.prompts.text.matching import common_prefix
from cachemeter.prompts.text.spans import occurrences

_MARKED = ("marked", "Text that you marked as per-request")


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
    order: Sequence[int] = ()
    """Where each was in the input, if that was not oldest first."""
    moved: Moved | None = None
    scanner: Scanner = field(default_factory=Scanner)
    """Shared with the edited samples, so that a segment that a fix leaves alone is read once."""

    @classmethod
    def oldest_first(cls, prompts: Sequence[Prompt], marks: Marks) -> Self:
        """In the order given, unless more of them follow on from each other in another."""
        best = cls(prompts, marks)
        by_length = sorted(range(len(prompts)), key=lambda i: len(prompts[i].segments))
        for order in (by_length, range(len(prompts))[::-1]):
            if not all(best.links):
                other = cls([prompts[index] for index in order], marks, order)
                best = max(best, other, key=lambda sample: sum(map(bool, sample.links)))
        return best

    def place_of(self, request: int) -> int:
        return self.order[request] if self.order else request

    @property
    def as_given(self) -> list[Prompt]:
        return [self.prompts[i] for i in sorted(range(len(self.prompts)), key=self.place_of)]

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

    def long_lifetime_seconds(self, rules: CacheRules) -> int | None:
        """Where the first request's last marker, which pays for most, outlives the default."""
        first = self.prompts[0]
        lifetimes = [segment.ttl for segment in first.segments if segment.marked]
        whole_request = at(first.body, ("prompt_cache_options", "ttl"))
        is_long = lifetimes[-1:] == ["1h"] or whole_request == "12h"
        return rules.long_lifetime_seconds if is_long else None

    @property
    def subjects(self) -> range:
        """The requests that the figures describe. A conversation's first has nothing to read."""
        return range(1, len(self.prompts)) if self.is_conversation else range(1)

    @cached_property
    def prefix_ends(self) -> list[int]:
        """For each request, where the part that could be reused, if all went well, ends."""
        if not self.is_measured:
            return [assumed_prefix_end(self.prompts[0], self.moved)]
        if self.is_conversation:
            return [prompt.end_of(prompt.last_turn - 1) for prompt in self.prompts]
        return _comparable_ends(self.prompts)

    @cached_property
    def values(self) -> list[list[Value]]:
        """For each request, its per-request text. A value is empty where others have more."""
        prompts = self.prompts
        if not self.is_measured:
            [prompt], [end] = prompts, self.prefix_ends
            found = recognised(prompt, end, self.marks.constant, self.scanner) + self._marked[0]
            return [with_moved_text(sorted(found), prompt.text, end, self.moved)]
        heads = [prompt.end_of(prompt.head - 1) for prompt in prompts]
        ends = heads if self.is_conversation else self.prefix_ends
        sides = differences([p.text[:end] for p, end in zip(prompts, ends, strict=True)])
        return [
            sorted([*(Value(*span, *DIFFERS) for span in spans), *marked])
            for spans, marked in zip(sides, self._marked, strict=True)
        ]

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
        value = Value(start, end + 1, *DIFFERS)
        end = start if "\n" in following else named(first.text, value).start
    changed = {name for other in others for name in changed_settings(first, other)}
    lost = [first.settings[name][1] for name in changed]
    lost += ["messages"] if len({bool(prompt.images) for prompt in prompts}) > 1 else []
    return min([end, *(scope_start(first, scope) for scope in lost)])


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
