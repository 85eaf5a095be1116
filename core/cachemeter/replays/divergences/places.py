"""A place where requests that should share a prefix diverge."""

from dataclasses import dataclass, field
from typing import Any

from cachemeter.replays.traffic import Integers

NOTHING_TO_FIX = (
    "Nothing to fix: no difference between prompts costs a cache hit. A prefix under the model's "
    "minimum, or one that comes back after its lifetime, would miss anyway."
)


@dataclass(frozen=True)
class Example:
    file: str
    line: int
    excerpt: str
    """The text around the first difference."""
    request: str = field(repr=False)
    """The prompt, or the request body as JSON."""


@dataclass(frozen=True, eq=False)
class Divergence:
    model: str | None
    role: str
    path: str | None
    line: int | None
    """Within the text at `path`."""
    requests: int
    lost_tokens: int
    """Tokens that an earlier request had too, but behind the difference, so that they missed."""
    cost: float | None
    """US dollars: what those tokens cost as writes, less what they would as reads."""
    ttl_seconds: float
    examples: tuple[Example, ...]
    """Two requests that diverge here, the older first."""
    family: Integers = field(repr=False)
    """Every request that is built from the same prompt, which a fix must rewrite alike."""

    @property
    def place(self) -> str:
        where = self.path or "The prompt"
        return f"{where}, line {self.line}" if self.line else where

    def to_dict(self) -> dict[str, Any]:
        figures = {k: v for k, v in vars(self).items() if k not in ("examples", "family")}
        examples = [{"file": e.file, "line": e.line, "excerpt": e.excerpt} for e in self.examples]
        return {"place": self.place, **figures, "examples": examples}
