"""Pricing the requests that are billed as one model, with no cache and with each lifetime."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from cachemeter.common.errors import UnpricedError, quoted
from cachemeter.common.formatting import counted, duration, percent
from cachemeter.pricing.model import Model
from cachemeter.pricing.rates import TokenClass
from cachemeter.replays.billing.bills import Bill, CacheOption
from cachemeter.replays.billing.provider_cache import ProviderCache
from cachemeter.replays.billing.request_rates import RequestRates
from cachemeter.replays.points import share_of_input
from cachemeter.replays.traffic import UNREPORTED, Integers, Mask, Reuse


@dataclass(frozen=True)
class Account:
    """The requests that are billed as one model."""

    model: Model
    reuse: Reuse
    members: Mask
    cache: ProviderCache
    asked_lifetimes: Sequence[float] = ()

    @cached_property
    def input_tokens(self) -> Integers:
        return self.cache.scaled(self.reuse.traffic.input_tokens) * self.members

    @cached_property
    def rates(self) -> RequestRates:
        traffic = self.reuse.traffic
        times = traffic.microseconds if traffic.dated else None
        return RequestRates.choose(self.model, self.input_tokens, times)

    @property
    def lifetimes(self) -> list[float]:
        return self.cache.lifetimes(self.asked_lifetimes)

    def write_class(self, ttl_seconds: float) -> TokenClass:
        is_long = ttl_seconds == self.model.rules.long_lifetime_seconds
        return TokenClass.CACHE_WRITE_LONG if is_long else TokenClass.CACHE_WRITE

    def bill(self) -> Bill:
        plain_cost = self.rates.total(TokenClass.UNCACHED, self.input_tokens)
        if plain_cost is None:
            raise UnpricedError(
                f"No token price is known for {quoted(self.model.id)}. Add it to a rate card."
            )
        reported = self.members & (self.reuse.traffic.output_tokens != UNREPORTED)
        output = self.reuse.traffic.output_tokens * reported
        output_cost = self.rates.total(TokenClass.OUTPUT, output) if reported.any() else None
        tokens = int(self.input_tokens.sum())
        no_cache = CacheOption(
            ttl_seconds=None,
            uncached_tokens=tokens,
            cache_read_tokens=0,
            cache_write_tokens=0,
            hit_rate=share_of_input(0, tokens),
            uncached_cost=plain_cost,
            cache_read_cost=0.0,
            cache_write_cost=0.0,
            cost=plain_cost + (output_cost or 0),
            saving=0.0,
        )
        return Bill(
            model=self.model.id,
            requests=int(self.members.sum()),
            input_tokens=tokens,
            output_tokens=int(output.sum()) if reported.any() else None,
            output_cost=output_cost,
            options=(no_cache, *(self._option(ttl, no_cache) for ttl in self.lifetimes)),
            lifetime_is_assumed=self.model.rules.lifetime_seconds is None,
            notes=(*self._output_notes(reported, output_cost), *self._rule_notes()),
        )

    def _option(self, ttl_seconds: float, no_cache: CacheOption) -> CacheOption:
        use = self.cache.use(self.reuse, ttl_seconds)
        option = self._priced(ttl_seconds, use.read, use.written, no_cache)
        if not self.cache.uses_markers:
            return option
        ideal = self._priced(ttl_seconds, use.read, use.written_and_read_again, no_cache)
        return replace(option, cost_with_ideal_markers=ideal.cost)

    def _priced(
        self, ttl_seconds: float, read: Integers, written: Integers, no_cache: CacheOption
    ) -> CacheOption:
        read, written = read * self.members, written * self.members
        uncached = self.input_tokens - read - written
        write_class = self.write_class(ttl_seconds)
        by_class = {
            TokenClass.UNCACHED: uncached,
            TokenClass.CACHE_READ: read,
            write_class: written,
        }
        costs = {kind: self.rates.total(kind, tokens) for kind, tokens in by_class.items()}
        missing = " or ".join(f"“{kind.lower()}”" for kind, cost in costs.items() if cost is None)
        saving = (no_cache.uncached_cost or 0) - sum(cost or 0 for cost in costs.values())
        reason = f"No {missing} price is known: add it to a rate card."
        return CacheOption(
            ttl_seconds=ttl_seconds,
            uncached_tokens=int(uncached.sum()),
            cache_read_tokens=int(read.sum()),
            cache_write_tokens=int(written.sum()),
            hit_rate=share_of_input(int(read.sum()), no_cache.uncached_tokens),
            uncached_cost=costs[TokenClass.UNCACHED],
            cache_read_cost=costs[TokenClass.CACHE_READ],
            cache_write_cost=costs[write_class],
            cost=None if missing else (no_cache.cost or 0) - saving,
            saving=None if missing else saving,
            is_long_lifetime=write_class is TokenClass.CACHE_WRITE_LONG,
            unpriced_reason=reason if missing else None,
        )

    def _output_notes(self, reported: Mask, output_cost: float | None) -> Iterator[str]:
        if not reported.any():
            yield "The log does not count output, so the bill is for input alone."
        elif output_cost is None:
            yield "No output price is known, so the bill is for input alone."
        elif missing := int((self.members & ~reported).sum()):
            yield f"The output of {counted(missing, 'request')} is unknown, and left out."

    def _rule_notes(self) -> Iterator[str]:
        rules = self.model.rules
        if self.model.is_sample:
            yield self.model.quote().source
        elif self.reuse.traffic.dated:
            yield "Each request pays the standard rates for its size, on its date."
        else:
            yield "Each request pays today's standard rates for its size: the log has no dates."
        if rules.minimum_prefix_tokens is None:
            yield "No minimum prefix is known for this model, so none is applied."
        else:
            yield f"A prefix under {rules.minimum_prefix_tokens:,} tokens is not cached."
        if rules.granularity_tokens:
            yield f"Hits come in steps of {rules.granularity_tokens:,} tokens."
        if rules.lifetime_seconds is None:
            tried = " and ".join(map(duration, self.lifetimes))
            yield f"No lifetime is known for this model: {tried} stand in for it."
        if self.cache.uses_markers:
            is_marked = bool(
                (self.cache.offered(self.reuse) < self.reuse.traffic.input_tokens).any()
            )
            yield (
                f"Each prompt is written {'up to its last marker, or else ' * is_marked}in full, "
                "and a marker is assumed wherever a hit needs one. With ideal markers, only what "
                "is read again is written."
            )
            if self.reuse.marker_ends is not None:
                yield "In a request body, a hit can end only where a content block does."
        if rules.explicit_cache:
            yield "This is the implicit cache. Estimate prices an explicit one."
        if self.cache.scale != 1:
            yield (
                f"The bill's tokens are {percent(self.cache.scale)} of those counted here, "
                "to match the provider's own counts in the log."
            )
