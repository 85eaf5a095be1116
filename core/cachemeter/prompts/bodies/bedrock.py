"""Amazon Bedrock's Converse API: tools, system, messages. A marker is a block of its own."""

from dataclasses import replace
from types import MappingProxyType

from cachemeter.prompts.bodies.dialect import Body, Dialect, at, blocks_in, note_marker
from cachemeter.prompts.segments import Keys, Kind, Segment

_MEDIA = ("image", "document", "video", "audio")


class Bedrock(Dialect):
    name = "bedrock-converse"
    model_key = "modelId"
    system_keys = ("system",)
    tool_lists = (("toolConfig", "tools"),)
    marker_styles = ("required",)
    provider_hint = "aws"
    settings = MappingProxyType(
        {
            "toolConfig.toolChoice": "messages",
            "additionalModelRequestFields.thinking": "messages",
            "additionalModelRequestFields.output_config.effort": "messages",
        }
    )

    def recognises(self, body: Body) -> bool:
        return "messages" in body and (
            any(key in body for key in ("modelId", "toolConfig", "inferenceConfig"))
            or any("type" not in block for block in blocks_in(body))
        )

    def read_tool(self, found: list[Segment], tool: object, keys: Keys) -> None:
        if isinstance(tool, dict) and "cachePoint" in tool:
            note_marker(found, tool, ["cachePoint"])
        else:
            super().read_tool(found, tool, keys)

    def read_block(
        self, found: list[Segment], block: Body, keys: Keys, role: str, turn: int
    ) -> None:
        thought = ("reasoningContent", "reasoningText", "text")
        if "cachePoint" in block:
            note_marker(found, block, ["cachePoint"])
        elif result := at(block, ("toolResult", "content")):
            first = len(found)
            self.read_content(found, result, (*keys, "toolResult", "content"), "tool", turn)
            found[first:] = [replace(segment, block=keys) for segment in found[first:]]
        elif isinstance(text := at(block, thought), str):
            found.append(Segment(text, role, (*keys, *thought), "reasoning", turn, keys))
        else:
            super().read_block(found, block, keys, role, turn)

    def kind_of(self, block: Body) -> Kind:
        if "reasoningContent" in block:
            return "sealed"
        return "media" if any(key in block for key in _MEDIA) else "json"

    def text_block(self, text: str, role: str = "user") -> Body:
        return {"text": text}

    def mark(self, body: Body, block: Keys, style: str, ttl: str | None) -> None:
        point = {"type": "default"} | ({"ttl": ttl} if ttl else {})
        at(body, block[:-1]).insert(int(block[-1]) + 1, {"cachePoint": point})

    def unmark(self, body: Body, block: Keys) -> None:
        blocks, following = at(body, block[:-1]), int(block[-1]) + 1
        while at(blocks, (following, "cachePoint")):
            del blocks[following]
