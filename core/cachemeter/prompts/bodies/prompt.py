"""One request, laid out: its segments, their whole text, and the body that they came from."""

import json
from bisect import bisect_right
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Any, Self

from cachemeter.prompts.bodies.dialect import MARKER_KEYS, Body, Dialect, at, put
from cachemeter.prompts.bodies.plain import PlainMessages, PlainText
from cachemeter.prompts.segments import SEPARATOR, Segment

Request = str | list[Any] | Body
"""A prompt's text, a list of messages or a request body."""


@dataclass(frozen=True, eq=False)
class Prompt:
    body: Body
    dialect: Dialect
    segments: tuple[Segment, ...]

    @classmethod
    def of(cls, body: Body, dialect: Dialect) -> Self:
        return cls(body, dialect, tuple(dialect.lay_out(body)))

    @property
    def is_text(self) -> bool:
        return isinstance(self.dialect, PlainText)

    @property
    def is_body(self) -> bool:
        return not isinstance(self.dialect, PlainText | PlainMessages)

    @property
    def request(self) -> Request:
        """In the form in which it was given."""
        request: Request = self.body
        return request if self.is_body else self.body["prompt" if self.is_text else "messages"]

    @property
    def model(self) -> str | None:
        name = self.body.get(self.dialect.model_key)
        return name if isinstance(name, str) and name.strip() else None

    @cached_property
    def settings(self) -> Mapping[str, tuple[str, str]]:
        """Each parameter in the cache key, the model too: its JSON, and the first part it loses."""
        scopes = {self.dialect.model_key: "tools", **self.dialect.settings}
        values = {name: at(self.body, tuple(name.split("."))) for name in scopes}
        return {
            # An output schema reaches the model as text, so its key order counts.
            name: (
                json.dumps(value, ensure_ascii=False, sort_keys="format" not in name),
                scopes[name],
            )
            for name, value in values.items()
        }

    @cached_property
    def images(self) -> list[int]:
        """The segments that are images, where having any is part of the cache key."""
        media = ((i, s) for i, s in enumerate(self.segments) if s.kind == "media")
        return [i for i, s in media if self.dialect.is_keyed_image(at(self.body, s.keys))]

    @cached_property
    def text(self) -> str:
        return SEPARATOR.join(segment.text for segment in self.segments)

    @cached_property
    def starts(self) -> list[int]:
        """Where each segment starts in `text`, and where one more would."""
        return [0, *accumulate(len(segment.text) + len(SEPARATOR) for segment in self.segments)]

    def end_of(self, index: int) -> int:
        return max(self.starts[index + 1] - len(SEPARATOR), 0)

    def index_at(self, offset: int) -> int:
        return min(bisect_right(self.starts, offset), len(self.segments)) - 1

    @cached_property
    def last_turn(self) -> int:
        """The first segment of the newest turn. Results of parallel tool calls are one turn."""
        index = len(self.segments)
        last = self.segments[-1] if index else None
        if last is None or last.turn < 0 or (self.is_body and self.head == index):
            return index
        while index and (
            self.segments[index - 1].turn == last.turn
            or self.segments[index - 1].role == last.role == "tool"
        ):
            index -= 1
        return index

    @cached_property
    def head(self) -> int:
        """How many segments are tools and system text, ahead of the conversation."""
        others = (i for i, s in enumerate(self.segments) if s.role not in ("tools", "system"))
        return next(others, len(self.segments))

    @cached_property
    def has_history(self) -> bool:
        return any(segment.role == "assistant" for segment in self.segments[: self.last_turn])

    def edited(self, edit: Callable[[Body], object]) -> Self:
        """A new prompt from a copy of the body, which `edit` changes in place."""
        body = dict(self.body) if self.is_text else json.loads(json.dumps(self.body))
        edit(body)
        return self.of(body, self.dialect)

    def retexted(self, change: Callable[[Segment], str]) -> Self:
        """With each segment's text changed. Signed reasoning and media are never touched."""
        texts = [(s, change(s)) for s in self.segments if s.kind in ("text", "json")]
        changed = [(segment, text) for segment, text in texts if text != segment.text]

        def write_all(body: Body) -> None:
            for segment, text in changed:
                write(body, segment, text)

        return self.edited(write_all) if changed else self

    def path_at(self, offset: int) -> str | None:
        return self.segments[self.index_at(offset)].path


def write(body: Body, segment: Segment, text: str) -> None:
    """Put new text, or the object that it spells, in a segment's place."""
    if segment.kind == "json":
        old = at(body, segment.keys)
        put(body, segment.keys, json.loads(text) | {k: old[k] for k in MARKER_KEYS if k in old})
    else:
        put(body, segment.keys or ("prompt",), text)
