"""Gemini's generateContent. Google gives no prefix order; tools, system, contents is assumed."""

from collections.abc import Sequence
from types import MappingProxyType

from cachemeter.prompts.bodies.dialect import Body, Dialect, an_object, at, listed, whole
from cachemeter.prompts.segments import Keys, Kind, Segment

_DECLARATIONS = ("functionDeclarations", "function_declarations")
_MEDIA = ("inlineData", "inline_data", "fileData", "file_data")


class Gemini(Dialect):
    name = "gemini"
    turns_key = "contents"
    content_key = "parts"
    system_keys = ("systemInstruction", "system_instruction")
    settings = MappingProxyType({"cachedContent": "tools", "cached_content": "tools"})

    def recognises(self, body: Body) -> bool:
        first = at(body, ("contents", 0)) or body.get("contents")
        has_parts = isinstance(first, dict) and "parts" in first
        return has_parts or any(key in body for key in self.system_keys)

    def lay_out(self, body: Body) -> list[Segment]:
        given = body.get("contents")
        if not isinstance(given, str | dict):
            return super().lay_out(body)
        found = super().lay_out(body | {"contents": []})
        self.read_content(found, given, ("contents",), "user", 0)
        return found

    def read_tool(self, found: list[Segment], tool: object, keys: Keys) -> None:
        group = an_object(tool, keys)
        if key := next((key for key in _DECLARATIONS if key in group), None):
            for index, declaration in enumerate(listed(group, (key,))):
                super().read_tool(found, declaration, (*keys, key, index))
        else:
            super().read_tool(found, tool, keys)

    def read_content(
        self, found: list[Segment], content: object, keys: Keys, role: str, turn: int
    ) -> None:
        if isinstance(content, dict) and "parts" in content:
            self.read_content(found, content["parts"], (*keys, "parts"), role, turn)
        elif isinstance(content, dict):
            self.read_block(found, content, keys, role, turn)
        else:
            super().read_content(found, content, keys, role, turn)

    def read_block(
        self, found: list[Segment], block: Body, keys: Keys, role: str, turn: int
    ) -> None:
        if block.get("thought") and isinstance(block.get("text"), str):
            found.append(Segment(block["text"], role, (*keys, "text"), "reasoning", turn, keys))
        elif "functionResponse" in block or "function_response" in block:
            found.append(whole(block, keys, "tool", turn, "json"))
        else:
            super().read_block(found, block, keys, role, turn)

    def kind_of(self, block: Body) -> Kind:
        return "media" if any(key in block for key in _MEDIA) else "json"

    def text_block(self, text: str, role: str = "user") -> Body:
        return {"text": text}

    def add_to_last_turn(self, body: Body, parts: Sequence[str | Body], own_block: bool) -> None:
        if isinstance(given := body.get("contents"), str | dict):
            is_turn = isinstance(given, dict) and "parts" in given
            body["contents"] = [given if is_turn else {"role": "user", "parts": given}]
        super().add_to_last_turn(body, parts, own_block=True)
