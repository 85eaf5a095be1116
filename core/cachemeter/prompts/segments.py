"""The shape of every prompt: segments of text, in the order in which the provider caches them."""

from dataclasses import dataclass
from typing import Literal

Keys = tuple[str | int, ...]
Kind = Literal["text", "json", "reasoning", "media", "sealed"]
SEPARATOR = "\n"
"""Stands between segments in a prompt's whole text, which offsets index."""


@dataclass(frozen=True, slots=True)
class Segment:
    text: str
    role: str = "system"
    """tools, system, user, assistant or tool."""
    keys: Keys = ()
    """The way to this text, or to the object that it spells, in its request body."""
    kind: Kind = "text"
    """The text of media, and of sealed (encrypted) reasoning, is a digest of it."""
    turn: int = -1
    """The index of its message. Tools and a top-level system prompt have none."""
    block: Keys | None = None
    """The list item that holds it and can take a marker. A bare string has none."""
    marked: bool = False
    """Whether a cache marker ends here."""
    ttl: str | None = None
    """The lifetime that the marker asks for, such as `1h`."""

    @property
    def path(self) -> str | None:
        """Such as `messages[2].content[0].text`. Plain text has none."""
        return json_path(self.keys) or None

    @property
    def counted(self) -> bool:
        """Providers bill media and sealed reasoning by rules that no tokenizer knows."""
        return self.kind not in ("media", "sealed")


def json_path(keys: Keys) -> str:
    return "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in keys).lstrip(".")
