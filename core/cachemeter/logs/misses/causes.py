"""The reasons for a miss, and what to do about each."""

from enum import StrEnum
from typing import NamedTuple


class Cause(StrEnum):
    # From comparing a request with the one before it in its thread.
    EXPIRED = "expired"
    MODEL_CHANGED = "model_changed"
    CONTEXT_SHRANK = "context_shrank"
    PREFIX_CHANGED = "prefix_changed"
    BELOW_MINIMUM = "below_minimum"
    # From the totals of one key on one model.
    HIT_RATE_DROPPED = "hit_rate_dropped"
    WRITES_NEVER_READ = "writes_never_read"
    BELOW_BREAK_EVEN = "below_break_even"
    NEVER_HIT = "never_hit"

    @property
    def label(self) -> str:
        return _WORDING[self].label

    @property
    def tagged(self) -> str:
        return f"{self.label} (inferred)" if self.inferred else self.label

    @property
    def advice(self) -> str:
        return _WORDING[self].advice

    @property
    def inferred(self) -> bool:
        """Whether it is a reading of the counts and times, and not a fact that the log states."""
        return self not in (Cause.MODEL_CHANGED, Cause.BELOW_MINIMUM)

    @property
    def at_most(self) -> bool:
        """Whether its figures are a ceiling, because counts cannot show what prompts share."""
        return self is Cause.NEVER_HIT


class _Wording(NamedTuple):
    label: str
    advice: str


_WORDING = {
    Cause.EXPIRED: _Wording(
        "Expired in a pause",
        "Replay shows whether a longer lifetime would pay. If not, compact before a long break.",
    ),
    Cause.MODEL_CHANGED: _Wording(
        "Model changed",
        "Each model has its own cache. Keep a conversation on one, or switch while it is short.",
    ),
    Cause.CONTEXT_SHRANK: _Wording(
        "Context shrank",
        "Trimming or summarising history rewrites the prefix. Do it seldom, in large steps.",
    ),
    Cause.PREFIX_CHANGED: _Wording(
        "Prefix changed",
        "Look for a value that varies in the tools or system prompt, or for edited history.",
    ),
    Cause.BELOW_MINIMUM: _Wording(
        "Below the minimum",
        "A prompt this short is never cached, so there is little to win.",
    ),
    Cause.HIT_RATE_DROPPED: _Wording(
        "Hit rate dropped",
        "See what was deployed then, and compare two requests from after it on the Prompt page.",
    ),
    Cause.WRITES_NEVER_READ: _Wording(
        "Writes never read back",
        "Put the cache marker before the part that varies, or remove it.",
    ),
    Cause.BELOW_BREAK_EVEN: _Wording(
        "Hit rate under break-even",
        "Cache only the part that repeats, send related requests closer together, or stop caching.",
    ),
    Cause.NEVER_HIT: _Wording(
        "Long prompts never hit",
        "If they share any text, put it first, and mark it where the provider needs a marker.",
    ),
}
