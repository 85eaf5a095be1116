"""What the providers' request formats share: reading content blocks, and editing them."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from hashlib import blake2b
from itertools import pairwise
from typing import Any, ClassVar

from cachemeter.common.errors import InputError
from cachemeter.prompts.segments import Keys, Kind, Segment, json_path

Body = dict[str, Any]
MARKER_KEYS = ("cache_control", "prompt_cache_breakpoint")
_ROLES = {"developer": "system", "model": "assistant", "function": "tool", "human": "user"}


class Dialect:
    """A provider's format. A subclass says where things are, and what its blocks mean."""

    name: ClassVar[str]
    turns_key: ClassVar[str] = "messages"
    content_key: ClassVar[str] = "content"
    model_key: ClassVar[str] = "model"
    system_keys: ClassVar[tuple[str, ...]] = ()
    tool_lists: ClassVar[tuple[Keys, ...]] = (("tools",),)
    settings: ClassVar[Mapping[str, str]] = {}
    """Dotted parameters that are part of the cache key, and the first part that each one loses:
    tools, system or messages."""
    marker_styles: ClassVar[tuple[str, ...]] = ()
    """The values of `CacheRules.markers` whose markers this format can carry."""
    provider_hint: ClassVar[str | None] = None

    def recognises(self, body: Body) -> bool:
        raise NotImplementedError

    def lay_out(self, body: Body) -> list[Segment]:
        found: list[Segment] = []
        for keys in self.tool_lists:
            for index, tool in enumerate(listed(body, keys)):
                self.read_tool(found, tool, (*keys, index))
        for key in self.system_keys:
            self.read_content(found, body.get(key), (key,), "system", -1)
        for turn, message in enumerate(listed(body, (self.turns_key,))):
            keys = (self.turns_key, turn)
            self.read_turn(found, an_object(message, keys), keys, turn)
        return found

    def read_tool(self, found: list[Segment], tool: object, keys: Keys) -> None:
        found.append(whole(an_object(tool, keys), keys, "tools", -1, "json"))
        note_marker(found, an_object(tool, keys))

    def read_turn(self, found: list[Segment], message: Body, keys: Keys, turn: int) -> None:
        content_keys = (*keys, self.content_key)
        self.read_content(
            found, message.get(self.content_key), content_keys, role_of(message), turn
        )

    def read_content(
        self, found: list[Segment], content: object, keys: Keys, role: str, turn: int
    ) -> None:
        if isinstance(content, str):
            found.append(Segment(content, role, keys, turn=turn))
        elif isinstance(content, list):
            for index, block in enumerate(content):
                at = (*keys, index)
                if isinstance(block, str):
                    found.append(Segment(block, role, at, turn=turn, block=at))
                else:
                    self.read_block(found, an_object(block, at), at, role, turn)
                    note_marker(found, block)
        elif isinstance(content, dict):
            found.append(whole(content, keys, role, turn, "json"))
        elif content is not None:
            raise InputError(f"In the request body, {json_path(keys)} must be text or a list.")

    def read_block(
        self, found: list[Segment], block: Body, keys: Keys, role: str, turn: int
    ) -> None:
        if isinstance(block.get("text"), str):
            found.append(Segment(block["text"], role, (*keys, "text"), turn=turn, block=keys))
        else:
            found.append(whole(block, keys, role, turn, self.kind_of(block)))

    def kind_of(self, block: Body) -> Kind:
        """The kind of a block that is not text."""
        return "media"

    def is_keyed_image(self, block: object) -> bool:
        """Whether this is an image, and having any is part of this provider's cache key."""
        return False

    def marks_the_end(self, body: Body) -> bool:
        """Whether a top-level field puts a marker on the last block."""
        return False

    def text_block(self, text: str, role: str = "user") -> Body:
        return {"type": "text", "text": text}

    def mark(self, body: Body, block: Keys, style: str, ttl: str | None) -> None:
        if style == "optional":
            at(body, block)["prompt_cache_breakpoint"] = {"mode": "explicit"}
        else:
            at(body, block)["cache_control"] = {"type": "ephemeral"} | ({"ttl": ttl} if ttl else {})

    def unmark(self, body: Body, block: Keys) -> None:
        for holder in (at(body, block), at(body, block[:2])):
            for key in MARKER_KEYS if isinstance(holder, dict) else ():
                holder.pop(key, None)

    def as_block(self, body: Body, segment: Segment) -> Keys:
        """The block that holds the segment, made first if the segment is a bare string."""
        if segment.block is None:
            put(body, segment.keys, [self.text_block(segment.text, segment.role)])
            return (*segment.keys, 0)
        if isinstance(at(body, segment.block), str):
            put(body, segment.block, self.text_block(segment.text, segment.role))
        return segment.block

    def can_mark(self, segment: Segment) -> bool:
        return segment.kind not in ("reasoning", "sealed") and bool(segment.text.strip())

    def add_to_last_turn(self, body: Body, parts: Sequence[str | Body], own_block: bool) -> None:
        """Add text or blocks as the user's last words, ahead of any prefilled reply."""
        turns = body[self.turns_key] = listed(body, (self.turns_key,))
        end = len(turns) - (bool(turns) and role_of(turns[-1]) == "assistant")
        if not end or not self.takes_user_text(turns[end - 1]):
            turns.insert(end, {"role": "user", self.content_key: []})
            end += 1
        content = turns[end - 1].get(self.content_key) or []
        texts = [part for part in parts if isinstance(part, str)]
        if isinstance(content, str) and not own_block and len(texts) == len(parts):
            content = "\n\n".join([content, *texts])
        else:
            everything = [*([content] if isinstance(content, str | dict) else content), *parts]
            content = [self.text_block(p) if isinstance(p, str) else p for p in everything]
        turns[end - 1][self.content_key] = content

    def takes_user_text(self, message: Body) -> bool:
        return role_of(message) == "user"

    def remove(self, body: Body, segment: Segment) -> None:
        """Take a segment out, and with it a message or a system prompt that it leaves empty."""
        keys = segment.block or segment.keys
        if segment.marked and segment.block:
            self.unmark(body, segment.block)
        holder = at(body, keys[:-1])
        del holder[keys[-1]]
        if isinstance(holder, dict) or not holder:
            if keys[:2] == (self.turns_key, segment.turn):
                del body[self.turns_key][segment.turn]
            else:
                body.pop(str(keys[0]), None)


def role_of(message: Body) -> str:
    role = str(message.get("role") or "user").lower()
    return _ROLES.get(role, role)


def whole(value: Body, keys: Keys, role: str, turn: int, kind: Kind) -> Segment:
    """An object as one segment. Only a tool's own key order can reach the model."""
    names = value if role == "tools" else sorted(value)
    bare = {name: value[name] for name in names if name not in MARKER_KEYS}
    text = json.dumps(bare, ensure_ascii=False, separators=(",", ":"))
    if kind in ("media", "sealed"):
        digest = blake2b(json.dumps(bare, sort_keys=True).encode(), digest_size=6).hexdigest()
        text = f"[{'media' if kind == 'media' else 'reasoning'} {digest}]"
    return Segment(text, role, keys, kind, turn, keys)


def note_marker(found: list[Segment], holder: Body, keys: Sequence[str] = MARKER_KEYS) -> None:
    for key in keys:
        if found and (marker := holder.get(key)):
            ttl = marker.get("ttl") if isinstance(marker, dict) else None
            found[-1] = replace(found[-1], marked=True, ttl=ttl if isinstance(ttl, str) else None)


def at(body: object, keys: Keys) -> Any:
    """What the keys lead to, or None."""
    value: Any = body
    for key in keys:
        if isinstance(value, dict):
            value = value.get(key)
        elif isinstance(value, list) and isinstance(key, int) and key < len(value):
            value = value[key]
        else:
            return None
    return value


def put(body: Body, keys: Keys, value: object) -> None:
    holder: Any = body
    for key, following in pairwise(keys):
        if isinstance(following, str) and not isinstance(at(holder, (key,)), dict):
            holder[key] = {}
        holder = holder[key]
    holder[keys[-1]] = value


def listed(body: Body, keys: Keys) -> list[Any]:
    value = at(body, keys)
    if value is not None and not isinstance(value, list):
        raise InputError(f"In the request body, {json_path(keys)} must be a list.")
    return value or []


def an_object(value: object, keys: Keys) -> Body:
    if not isinstance(value, dict):
        raise InputError(f"In the request body, {json_path(keys)} must be an object.")
    return value


def blocks_in(body: Body) -> list[Body]:
    """The content blocks of a body's messages, whatever else may be wrong with it."""
    messages = body.get("messages")
    contents = [at(m, ("content",)) for m in messages] if isinstance(messages, list) else []
    lists = [content for content in (*contents, body.get("system")) if isinstance(content, list)]
    return [block for content in lists for block in content if isinstance(block, dict)]
