"""A bare prompt and a bare list of messages. Neither can show a cache marker."""

from collections.abc import Sequence

from cachemeter.prompts.bodies.dialect import Body, Dialect
from cachemeter.prompts.segments import Segment


class PlainText(Dialect):
    """Held as `{"prompt": text}`."""

    name = "text"

    def lay_out(self, body: Body) -> list[Segment]:
        return [Segment(body["prompt"])]


class PlainMessages(Dialect):
    """Held as `{"messages": [...]}`, each with a role and a string."""

    name = "messages"

    def add_to_last_turn(self, body: Body, parts: Sequence[str | Body], own_block: bool) -> None:
        # Any turn but the last is prefix, so nothing may go ahead of it, whoever wrote it.
        last = body["messages"][-1]
        last["content"] = "\n\n".join(filter(None, [last["content"], *map(str, parts)]))
