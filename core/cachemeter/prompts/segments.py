"""The shape of every prompt: segments of text, in the order in which the provider caches them."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Segment:
    text: str
    role: str = "system"
    """tools, system, user, assistant or tool."""
    path: str | None = None
    """Where the text is in its request body, such as `messages[2].content[0].text`."""
    marked: bool = False
    """Whether a cache marker ends here."""
