"""What becomes of the share of input written when the hit rate beside it is changed."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Any, NamedTuple, Self

from cachemeter.common.errors import InputError
from cachemeter.common.quantities import parse_share
from cachemeter.estimates.fields import as_typed


class Shares(NamedTuple):
    """A hit rate and the written share that came with it, as typed."""

    hit_rate: str
    written: str
    is_measured: bool = True
    """As opposed to typed by the user, who is taken at their word."""

    @classmethod
    def of(cls, typed: Mapping[str, Any]) -> Self | None:
        hit_rate, written = typed.get("cacheHitRate"), typed.get("cacheWriteRate")
        return cls(hit_rate, written) if hit_rate and written else None

    def written_at(self, hit_rate: str) -> str:
        """Hits and writes trade places. Blank means that every miss is written."""
        try:
            before, written, now = map(parse_share, (self.hit_rate, self.written, hit_rate))
        except InputError:
            return self.written
        if now == before or not 0 <= now <= 1:
            return self.written
        rest = before + written - now
        if self.is_measured and (not written or rest < 0):
            # The source saw no writes, or less to cache: it says nothing about these misses.
            return ""
        return str(as_typed("cacheWriteRate", max(Decimal(0), rest) if written else 0))
