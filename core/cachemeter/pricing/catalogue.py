"""The list prices in genai-prices, read so that none of its silent fallbacks reaches a bill."""

import re
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time
from decimal import Decimal
from functools import cached_property, lru_cache

from genai_prices import types
from genai_prices.units import _get_registry

from cachemeter.pricing.cache_rules import CacheRules, cache_rules
from cachemeter.pricing.rates import Rates
from cachemeter.pricing.updates import edition, snapshot

# Names that the catalogue lists under OpenAI, but does not recognise as OpenAI's.
ONLY_OPENAI = re.compile(r"text-embedding-(?:3|ada)|chatgpt-|codex-|computer-use")
_RATE_FIELDS = {
    "input_mtok": "input",
    "output_mtok": "output",
    "cache_read_mtok": "cache_read",
    "cache_write_mtok": "cache_write",
    "cache_write_1h_mtok": "cache_write_long",
}


@dataclass(frozen=True)
class Listing:
    """One model as one provider sells it."""

    provider: types.Provider
    info: types.ModelInfo

    def __repr__(self) -> str:
        return f"Listing({self.id!r})"

    @cached_property
    def id(self) -> str:
        return f"{self.provider.id}/{self.info.id}"

    @cached_property
    def rules(self) -> CacheRules:
        return cache_rules(self.provider.id, self.info.id)

    @property
    def source(self) -> str:
        return f"{self.provider.name}'s list prices in {edition()}"

    def rates(self, at: datetime, input_tokens: int, tier: str) -> Rates | None:
        """The listed rates, or None where this service tier has no known price."""
        standard = self._listed(at, input_tokens, None)
        if tier == "standard":
            return standard
        variants = [v for v in self._info.price_variants or () if tier in v.when.values()]
        for variant in variants:
            if variant.constraint is None or variant.constraint.active(at):
                return self._listed(at, input_tokens, variant.when)
        if tier != "batch":
            return None
        if variants:
            return self._early_batch(standard, input_tokens, variants)
        share = self.rules.batch_multiplier
        return None if share is None else standard.scaled(share)

    def change_dates(self) -> set[date]:
        dates = {
            c.start_date for c in self._constraints if isinstance(c, types.StartDateConstraint)
        }
        return dates | ({self.rules.peak.since} if self.rules.peak else set())

    def change_minutes(self) -> set[int]:
        """The minutes of the UTC day at which the price can change."""
        windows = [c for c in self._constraints if isinstance(c, types.TimeOfDateConstraint)]
        minutes = {t.hour * 60 + t.minute for c in windows for t in (c.start_time, c.end_time)}
        peak_hours = self.rules.peak.utc_hours if self.rules.peak else ()
        return minutes | {hour * 60 for window in peak_hours for hour in window}

    def size_thresholds(self) -> set[int]:
        return {
            tier.start
            for entry in self._entries
            for price in vars(entry.prices).values()
            if isinstance(price, types.TieredPrices)
            for tier in price.tiers
        }

    @cached_property
    def _info(self) -> types.ModelInfo:
        prices = self.info.prices
        if not isinstance(prices, list):
            prices = [types.ConditionalPrice(prices=prices)]
        if self.rules.peak:
            # The catalogue applies peak hours at weekends and before they began; the rule does not.
            prices = [p for p in prices if not isinstance(p.constraint, types.TimeOfDateConstraint)]
        return replace(self.info, prices=prices or types.ModelPrice())

    @property
    def _entries(self) -> list[types.ConditionalPrice | types.PriceVariant]:
        prices = self._info.prices
        return [*(prices if isinstance(prices, list) else ()), *(self._info.price_variants or ())]

    @property
    def _constraints(self) -> list[object]:
        return [entry.constraint for entry in self._entries]

    def _listed(self, at: datetime, input_tokens: int, context: dict[str, str] | None) -> Rates:
        per_million, per_unit = {}, {}
        for key, price in vars(self._info.get_prices(at, context)).items():
            if price is None:
                continue
            amount = _at_size(price, input_tokens)
            if key in _RATE_FIELDS:
                per_million[_RATE_FIELDS[key]] = amount
            else:
                unit = _get_registry().unit_for_price_key(key)
                per_unit[unit.usage_key] = amount / unit.per
        if self.rules.listed_write_is_storage:
            per_million.pop("cache_write", None)
        rates = Rates(usd_per_unit=per_unit).updated(per_million)
        peak = self.rules.peak
        weekday = peak and at.date() >= peak.since and at.weekday() < 5
        if peak and weekday and any(start <= at.hour < end for start, end in peak.utc_hours):
            return rates.scaled(peak.multiplier)
        return rates

    def _early_batch(
        self, standard: Rates, input_tokens: int, variants: list[types.PriceVariant]
    ) -> Rates:
        """Batch discounts predate the catalogue's record of them, so carry the first back."""
        first_day = min(
            v.constraint.start_date
            for v in variants
            if isinstance(v.constraint, types.StartDateConstraint)
        )
        then = datetime.combine(first_day, time(), UTC)
        full = self._listed(then, input_tokens, None)
        return standard.moved_like(full, self._listed(then, input_tokens, variants[0].when))


def providers() -> list[types.Provider]:
    return snapshot().providers


def listings() -> tuple[Listing, ...]:
    """Ordered so that the first to contain a model's name is its maker's own listing."""
    return _listings_as_of(snapshot().timestamp)


@lru_cache(maxsize=1)
def _listings_as_of(_fetched: datetime) -> tuple[Listing, ...]:
    names = {
        (provider.id, info.id.lower()): Listing(provider, info)
        for provider in providers()
        for info in provider.models
    }
    claims = {provider.id: provider.model_match for provider in providers()}
    own = {(seller, name) for seller, name in names if (c := claims[seller]) and c.is_match(name)}
    own |= {key for key in names if key[0] == "openai" and ONLY_OPENAI.match(key[1])}
    # A host's or a variant's name wraps the maker's: @cf/openai/gpt-oss-20b, ft:gpt-4o.
    wrapped = re.compile("|".join(re.escape(name) for _, name in own))

    def place(key: tuple[str, str]) -> tuple[bool, bool, tuple[str, str]]:
        if key in own:
            return False, bool(wrapped.search(key[1], 1)), key
        return True, not claims[key[0]], key

    return tuple(names[key] for key in sorted(names, key=place))


def _at_size(price: Decimal | types.TieredPrices, input_tokens: int) -> Decimal:
    """A tier reprices the whole request once its input passes the threshold."""
    if isinstance(price, Decimal):
        return price
    return next((t.price for t in reversed(price.tiers) if input_tokens > t.start), price.base)
