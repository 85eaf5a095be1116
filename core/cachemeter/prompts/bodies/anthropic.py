"""Anthropic's Messages API: tools, then system, then messages."""

from dataclasses import replace
from types import MappingProxyType

from cachemeter.prompts.bodies.dialect import (
    Body,
    Dialect,
    at,
    blocks_in,
    listed,
    note_marker,
    whole,
)
from cachemeter.prompts.segments import Keys, Kind, Segment

_OWN_BLOCKS = ("tool_use", "tool_result", "thinking", "redacted_thinking", "image", "document")


class Anthropic(Dialect):
    name = "anthropic"
    system_keys = ("system",)
    marker_styles = ("required",)
    settings = MappingProxyType(
        {
            "speed": "system",
            "tool_choice": "messages",
            "thinking": "messages",
            "output_config.effort": "messages",
        }
    )

    def recognises(self, body: Body) -> bool:
        if "messages" not in body:
            return False
        tools = listed(body, ("tools",))
        roles = [at(message, ("role",)) for message in listed(body, ("messages",))]
        if "system" not in body and any(r in roles for r in ("system", "developer", "tool")):
            return False
        return (
            any(key in body for key in ("system", "anthropic_version", "cache_control"))
            or any(at(tool, ("input_schema",)) is not None for tool in tools)
            or any(block.get("type") in _OWN_BLOCKS for block in blocks_in(body))
            or (
                str(body.get("model")).startswith("claude")
                and not any(at(tool, ("function",)) for tool in tools)
            )
        )

    def lay_out(self, body: Body) -> list[Segment]:
        found = super().lay_out(body)
        note_marker(found, body)
        return found

    def read_block(
        self, found: list[Segment], block: Body, keys: Keys, role: str, turn: int
    ) -> None:
        kind, first = block.get("type"), len(found)
        if kind == "tool_result" and block.get("content"):
            self.read_content(found, block["content"], (*keys, "content"), "tool", turn)
            found[first:] = [replace(segment, block=keys) for segment in found[first:]]
        elif kind == "tool_result":
            found.append(whole(block, keys, "tool", turn, "json"))
        elif kind == "thinking":
            text = str(block.get("thinking", ""))
            found.append(Segment(text, role, (*keys, "thinking"), "reasoning", turn, keys))
        else:
            super().read_block(found, block, keys, role, turn)

    def kind_of(self, block: Body) -> Kind:
        if block.get("type") == "redacted_thinking":
            return "sealed"
        is_file = block.get("type") in ("image", "document")
        return "media" if is_file and at(block, ("source", "type")) != "text" else "json"

    def is_keyed_image(self, block: object) -> bool:
        return isinstance(block, dict) and block.get("type") == "image"

    def marks_the_end(self, body: Body) -> bool:
        return bool(body.get("cache_control"))
