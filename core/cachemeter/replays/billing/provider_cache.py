"""The tokens that each request would read and write under one provider's rules."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cachemeter.pricing.cache_rules import CacheRules
from cachemeter.replays.traffic import MICROSECONDS, Integers, Reuse

# Tried for a provider that states no lifetime, unless the user names others.
_ASSUMED_LIFETIMES = (300, 3600)


@dataclass(frozen=True)
class CacheUse:
    """For each request. What is neither read nor written is plain input."""

    read: Integers
    written: Integers
    written_and_read_again: Integers
    """The part of `written` that a later request reads."""


@dataclass(frozen=True)
class ProviderCache:
    """Stores each prompt as far as the rules allow. A rule that is unknown is not applied."""

    rules: CacheRules
    scale: float = 1.0
    """The provider's tokens for each one counted here."""

    @property
    def uses_markers(self) -> bool:
        return self.rules.markers in ("required", "optional")

    def lifetimes(self, asked: Sequence[float]) -> list[float]:
        """The provider's own, the default first, or else the ones to assume."""
        if self.rules.lifetime_seconds is None:
            return sorted(set(asked or _ASSUMED_LIFETIMES))
        return list(self.rules.lifetimes)

    def scaled(self, tokens: Integers) -> Integers:
        return tokens if self.scale == 1 else np.rint(tokens * self.scale).astype(np.int64)

    def cacheable(self, prefix_tokens: Integers) -> Integers:
        """How much of each prefix, counted here, the provider would keep, in its own tokens."""
        tokens = self.scaled(prefix_tokens)
        tokens = tokens - tokens % (self.rules.granularity_tokens or 1)
        return tokens * (tokens >= (self.rules.minimum_prefix_tokens or 0))

    def offered(self, reuse: Reuse) -> Integers:
        """How much of each prompt is offered to the cache: up to its last marker, if it has one."""
        if self.rules.markers == "required" and reuse.marked_tokens is not None:
            return reuse.marked_tokens
        return reuse.traffic.input_tokens

    def use(self, reuse: Reuse, ttl_seconds: float) -> CacheUse:
        matched, matched_later = self.matches(reuse, ttl_seconds)
        read = self.cacheable(matched)
        written = self.cacheable(self.offered(reuse)) - read
        return CacheUse(read, written, np.clip(self.cacheable(matched_later) - read, 0, written))

    def matches(self, reuse: Reuse, ttl_seconds: float) -> tuple[Integers, Integers]:
        """For each request, the longest prefix that it finds, and that the next finds of it."""
        runs, gaps = reuse.runs, reuse.gap_microseconds
        offered = self.offered(reuse)
        ends = np.minimum(runs.end, offered[runs.request])
        if self.uses_markers and reuse.marker_ends is not None:
            ends = np.minimum.reduce([ends, reuse.marker_ends, offered[runs.previous]])
        if gaps is not None:
            ends *= gaps <= round(ttl_seconds * MICROSECONDS)
        found, found_later = np.zeros((2, len(reuse.traffic)), np.int64)
        np.maximum.at(found, runs.request, ends)
        np.maximum.at(found_later, runs.previous, ends)
        return found, found_later
