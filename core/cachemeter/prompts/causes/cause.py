"""What a fix hands back: the sample after it, and why it was needed."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from cachemeter.prompts.sample import Sample

MAX_EVIDENCE = 8
HOSTILE_ORDERING = "cache_hostile_ordering"
UNSTABLE_ORDERING = "nondeterministic_ordering"


class Clue(NamedTuple):
    """A stretch of one request's whole text, or a parameter, which has a path and a text only."""

    request: int
    start: int
    end: int
    kind: str
    label: str
    path: str | None = None
    text: str | None = None


@dataclass(frozen=True)
class Cause:
    """Its words never quote the prompt, so that a redacted report can keep them."""

    id: str
    title: str
    detail: str
    fix: str
    clues: Sequence[Clue] = ()
    adds_text: bool = False
    """Whether the fix makes requests longer, by putting back what they had left out."""
    moves_text: bool = False


class Fixed(NamedTuple):
    sample: Sample
    causes: Sequence[Cause] = ()
