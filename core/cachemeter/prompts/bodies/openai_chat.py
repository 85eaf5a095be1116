"""OpenAI's Chat Completions, and the gateways that copy it: tools, then messages.

OpenAI does not say whether tools or system text come first. Tools are in its routing hash.
"""

from types import MappingProxyType

from cachemeter.prompts.bodies.dialect import (
    Body,
    Dialect,
    an_object,
    listed,
    note_marker,
    role_of,
    whole,
)
from cachemeter.prompts.segments import Keys, Segment

SHARED_SETTINGS = ("parallel_tool_calls", "prompt_cache_key", "service_tier", "reasoning.effort")


class OpenAIChat(Dialect):
    name = "openai-chat"
    tool_lists = (("tools",), ("functions",))
    # Gateways pass Anthropic's markers through on content parts.
    marker_styles = ("optional", "required")
    settings = MappingProxyType(
        dict.fromkeys(
            (*SHARED_SETTINGS, "response_format", "reasoning_effort", "verbosity"), "tools"
        )
    )

    def recognises(self, body: Body) -> bool:
        return "messages" in body

    def lay_out(self, body: Body) -> list[Segment]:
        found = super().lay_out(body)
        note_marker(found, body)
        return found

    def read_turn(self, found: list[Segment], message: Body, keys: Keys, turn: int) -> None:
        role = role_of(message)
        for key in ("reasoning_content", "reasoning"):
            if isinstance(text := message.get(key), str) and text:
                found.append(Segment(text, role, (*keys, key), "reasoning", turn))
        super().read_turn(found, message, keys, turn)
        for index, call in enumerate(listed(message, ("tool_calls",))):
            at = (*keys, "tool_calls", index)
            found.append(whole(an_object(call, at), at, role, turn, "json"))
        if isinstance(call := message.get("function_call"), dict):
            found.append(whole(call, (*keys, "function_call"), role, turn, "json"))
        note_marker(found, message)

    def marks_the_end(self, body: Body) -> bool:
        return bool(body.get("cache_control"))

    def can_mark(self, segment: Segment) -> bool:
        return segment.kind != "json" and super().can_mark(segment)
