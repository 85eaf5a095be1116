"""One side's bill for a month: tokens in disjoint classes, each at its rate."""

from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from typing import Self

from cachemeter.estimates.tariff import ITEMS, PriceList, Tariff
from cachemeter.estimates.traffic import Warmth
from cachemeter.pricing.rates import MILLION

ZERO = Decimal(0)
_LARGEST_RATIO = 10**15


def ratio(part: Decimal | None, whole: Decimal | None) -> Decimal | None:
    """None where either is unknown, or the whole is as good as nothing."""
    if part is None or not whole or abs(part) > whole * _LARGEST_RATIO:
        return None
    return part / whole


@dataclass(frozen=True)
class Part:
    """The month's requests that pay one tariff and use the cache alike."""

    tariff: Tariff
    requests: Decimal
    input_tokens: Decimal
    output_tokens: Decimal
    read_tokens: Decimal = ZERO
    written_tokens: Decimal = ZERO
    can_cache: bool = False

    @property
    def cacheable_tokens(self) -> Decimal:
        return self.read_tokens + self.written_tokens

    def tokens(self, item: str) -> Decimal:
        return {
            "input": max(ZERO, self.input_tokens - self.cacheable_tokens),
            "cache_write": self.written_tokens,
            "cache_read": self.read_tokens,
            "output": self.output_tokens,
        }[item]

    def usd(self, item: str) -> Decimal:
        tokens = self.tokens(item)
        return tokens * self.tariff.rate(item) / MILLION if tokens else ZERO


@dataclass(frozen=True)
class Bill:
    label: str
    prices: PriceList
    parts: tuple[Part, ...]
    writes_misses: bool = False
    """Whether a cacheable token that is not read is written, or billed as plain input."""
    minimum_tokens: int = 0
    warmth: Warmth | None = None
    storage_usd: Decimal = ZERO
    """Making and keeping explicit caches."""

    @cached_property
    def tokens(self) -> dict[str, Decimal]:
        return {item: sum((part.tokens(item) for part in self.parts), ZERO) for item in ITEMS}

    @cached_property
    def usd(self) -> dict[str, Decimal]:
        return {item: sum((part.usd(item) for part in self.parts), ZERO) for item in ITEMS}

    @cached_property
    def requests(self) -> Decimal:
        return sum((part.requests for part in self.parts), ZERO)

    @cached_property
    def input_tokens(self) -> Decimal:
        return sum((part.input_tokens for part in self.parts), ZERO)

    @cached_property
    def list_fees_usd(self) -> Decimal:
        return sum((part.requests * part.tariff.list_fee_usd for part in self.parts), ZERO)

    @property
    def fees_usd(self) -> Decimal:
        return self.list_fees_usd * (1 - self.prices.terms.discount)

    @cached_property
    def monthly_usd(self) -> Decimal:
        return sum(self.usd.values(), self.fees_usd + self.storage_usd)

    @property
    def hit_rate(self) -> Decimal:
        return self._share(self.tokens["cache_read"])

    @property
    def write_rate(self) -> Decimal:
        return self._share(self.tokens["cache_write"])

    @property
    def cacheable_share(self) -> Decimal:
        return self._share(sum((part.cacheable_tokens for part in self.parts), ZERO))

    @property
    def tariffs(self) -> list[Tariff]:
        return list({id(part.tariff): part.tariff for part in self.parts}.values())

    @property
    def source(self) -> str:
        return self.parts[0].tariff.quote.source

    def rate(self, item: str) -> Decimal | None:
        """The rate paid per million tokens: the mean, if requests fall in several price tiers."""
        return self.mean(item, [part.tariff.net.get(item) for part in self.parts])

    def multiplier(self, item: str) -> Decimal | None:
        """A cache rate as a multiple of the input price."""
        rates = [part.tariff.net for part in self.parts]
        return self.mean(item, [ratio(net.get(item), net.get("input")) for net in rates])

    def mean(self, item: str, by_part: list[Decimal | None]) -> Decimal | None:
        """The mean of one rate for each part, weighted by the parts' tokens of that class."""
        if len(set(by_part)) == 1:
            return by_part[0]
        weights = [p.tokens(item) if self.tokens[item] else p.requests or 1 for p in self.parts]
        pairs = [(rate, w) for rate, w in zip(by_part, weights, strict=True) if rate is not None]
        total = sum(weight for _, weight in pairs)
        return sum((rate * weight for rate, weight in pairs), ZERO) / total if total else None

    def curve(self) -> list[tuple[Decimal, Decimal]]:
        """The corners of (hit rate, monthly cost), with the cacheable share held fixed."""
        corners = sorted({ZERO, self.hit_rate, self.cacheable_share})
        return [(rate, self.at_hit_rate(rate).monthly_usd) for rate in corners]

    def at_hit_rate(self, hit_rate: Decimal) -> Self:
        """Written tokens become reads first, and only then does plain input."""
        if hit_rate == self.hit_rate:
            return self
        stages = [
            [part.read_tokens for part in self.parts],
            [part.cacheable_tokens for part in self.parts],
            [part.input_tokens * part.can_cache for part in self.parts],
        ]
        reads = [ZERO] * len(self.parts)
        for stage in stages:
            reached, limit = self._share(sum(reads, ZERO)), self._share(sum(stage, ZERO))
            if hit_rate < limit:
                progress = (hit_rate - reached) / (limit - reached)
                reads = [
                    low + (high - low) * progress for low, high in zip(reads, stage, strict=True)
                ]
                break
            reads = stage
        return replace(self, parts=tuple(map(self._reading, self.parts, reads)))

    def _reading(self, part: Part, read_tokens: Decimal) -> Part:
        missed = max(ZERO, part.cacheable_tokens - read_tokens)
        return replace(part, read_tokens=read_tokens, written_tokens=missed * self.writes_misses)

    def _share(self, tokens: Decimal) -> Decimal:
        return min(Decimal(1), tokens / self.input_tokens) if self.input_tokens else ZERO
