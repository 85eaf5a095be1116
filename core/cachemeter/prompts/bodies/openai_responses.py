"""OpenAI's Responses API: tools, then instructions, then input."""

from collections.abc import Sequence
from types import MappingProxyType

from cachemeter.prompts.bodies.dialect import Body, Dialect, role_of, whole
from cachemeter.prompts.bodies.openai_chat import SHARED_SETTINGS
from cachemeter.prompts.segments import Keys, Segment


class OpenAIResponses(Dialect):
    name = "openai-responses"
    turns_key = "input"
    system_keys = ("instructions",)
    marker_styles = ("optional",)
    settings = MappingProxyType(
        dict.fromkeys((*SHARED_SETTINGS, "text.format", "text.verbosity"), "tools")
    )

    def recognises(self, body: Body) -> bool:
        given = body.get("input")
        if isinstance(given, list) and given and isinstance(given[0], dict):
            return "role" in given[0] or "type" in given[0]
        return "model" in body and ("input" in body or "instructions" in body)

    def lay_out(self, body: Body) -> list[Segment]:
        if not isinstance(text := body.get("input"), str):
            return super().lay_out(body)
        return [*super().lay_out(body | {"input": []}), Segment(text, "user", ("input",), turn=0)]

    def read_turn(self, found: list[Segment], message: Body, keys: Keys, turn: int) -> None:
        kind = str(message.get("type", "message"))
        if kind == "message":
            super().read_turn(found, message, keys, turn)
        elif kind == "reasoning":
            found.append(whole(message, keys, "assistant", turn, "sealed"))
        elif not kind.endswith("_output"):
            found.append(whole(message, keys, "assistant", turn, "json"))
        elif isinstance(message.get("output"), dict):
            found.append(whole(message, keys, "tool", turn, "media"))
        else:
            self.read_content(found, message.get("output"), (*keys, "output"), "tool", turn)

    def text_block(self, text: str, role: str = "user") -> Body:
        return {"type": "output_text" if role == "assistant" else "input_text", "text": text}

    def can_mark(self, segment: Segment) -> bool:
        is_input = segment.role not in ("assistant", "tools") and segment.block != segment.keys[:2]
        return is_input and super().can_mark(segment)

    def as_block(self, body: Body, segment: Segment) -> Keys:
        if len(segment.keys) > 1:
            return super().as_block(body, segment)
        _list_the_input(body)
        if segment.keys == ("instructions",):
            # `instructions` takes no marker, so it becomes the developer message it stands for.
            body["input"].insert(0, {"role": "developer"})
            del body["instructions"]
        body["input"][0]["content"] = [self.text_block(segment.text)]
        return ("input", 0, "content", 0)

    def add_to_last_turn(self, body: Body, parts: Sequence[str | Body], own_block: bool) -> None:
        _list_the_input(body)
        super().add_to_last_turn(body, parts, own_block)

    def takes_user_text(self, message: Body) -> bool:
        return "role" in message and role_of(message) == "user"


def _list_the_input(body: Body) -> None:
    given = body.get("input") or []
    body["input"] = [{"role": "user", "content": given}] if isinstance(given, str) else given
