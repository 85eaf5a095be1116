"""The rates that one side of an estimate pays, once lifetime, batch and discount are applied."""

from dataclasses import dataclass, field, replace
from datetime import date
from decimal import Decimal
from functools import cached_property

from cachemeter.common.errors import InputError, UnpricedError, quoted
from cachemeter.common.formatting import duration
from cachemeter.estimates.request import Terms
from cachemeter.pricing.model import Model, Quote
from cachemeter.pricing.own_rates import OwnRates, quote_for
from cachemeter.pricing.rates import Rates, Service

# The billed classes of token, by their names in `Rates`.
ITEMS = ("input", "cache_write", "cache_read", "output")
# A price list's long write rate is for an hour, unless the provider's rules say otherwise.
_LISTED_LONG_LIFETIME = 3600
_REMEDIES = {
    "": {
        "input": "Give `pricing.inputPerMillion`.",
        "output": "Give `pricing.outputPerMillion`.",
        "cache_read": "Give `pricing.cacheReadPerMillion` or, if it has no cache, set "
        "`cacheHitRate` to 0.",
        "cache_write": "Give `pricing.cacheWritePerMillion`: the input price, if writes are not "
        "charged extra.",
    },
    "baseline.": {
        "input": "Give `baseline.inputPerMillion`.",
        "output": "Give `baseline.outputPerMillion`.",
        "cache_read": "Give `baseline.cacheReadMultiplier`.",
        "cache_write": "Set `baseline.cacheWriteRate` to 0 if a miss costs the input price.",
    },
}
_NO_CACHE_PRICES = (
    "Give `pricing.cacheReadPerMillion` and `pricing.cacheWritePerMillion` or, if it has no cache, "
    "set `cacheHitRate` to 0."
)


@dataclass(frozen=True)
class Tariff:
    """The rates for requests of one size. `cache_write` is that of the lifetime in use."""

    prices: "PriceList"
    quote: Quote
    batch: Rates | None
    is_long_write: bool

    @cached_property
    def net(self) -> dict[str, Decimal]:
        """Dollars per million tokens, averaged over batch and other requests, after discount."""
        terms = self.prices.terms
        rates = self.quote.rates.known()
        if self.batch:
            batch, share = self.batch.known(), terms.batch_share
            rates = {n: r + (batch[n] - r) * share for n, r in rates.items() if n in batch}
        return {name: rate * (1 - terms.discount) for name, rate in rates.items()}

    @property
    def list_fee_usd(self) -> Decimal:
        """What each request costs besides its tokens."""
        return self.quote.rates.usd_per_unit.get("requests", Decimal(0))

    @property
    def sells_caching(self) -> bool:
        """Whether any cache is known of: one with a read price, or the user's own write price."""
        return self.quote.rates.cache_read is not None or self.prices.has_own_write_price

    def rate(self, item: str) -> Decimal:
        if item in self.net:
            return self.net[item]
        kind, owner = item.replace("_", "-"), self.prices.owner
        if item in self.quote.rates.known():
            raise self.prices.no_batch_price()
        remedy = _REMEDIES[self.prices.path][item]
        if (
            item == "cache_write"
            and "cache_read" not in self.net
            and not self.prices.is_baselines_own
        ):
            kind, remedy = "cache", _NO_CACHE_PRICES
        raise UnpricedError(f"No {kind} price is known for {owner}. {remedy}")


@dataclass(frozen=True)
class PriceList:
    """Where one side's rates come from."""

    model: Model | None
    own: OwnRates | None
    terms: Terms
    day: date
    ttl_seconds: Decimal | None = None
    path: str = ""
    """What this side's field names start with."""
    read_multiplier: Decimal | None = None
    _tariffs: dict[int, Tariff] = field(default_factory=dict, init=False, compare=False, repr=False)

    @property
    def owner(self) -> str:
        if self.model is None:
            return "the baseline"
        return "your own rates" if self.replaces_model else quoted(self.model.id)

    @property
    def is_baselines_own(self) -> bool:
        """False for a baseline that only differs from the candidate in its cache."""
        return bool(self.path)

    @property
    def replaces_model(self) -> bool:
        return bool(self.own and self.own.input_per_million is not None)

    @property
    def has_own_write_price(self) -> bool:
        """The user's own write price is for whichever lifetime they use."""
        return self.replaces_model or bool(self.own and self.own.rates.cache_write is not None)

    @cached_property
    def size_thresholds(self) -> list[int]:
        """The input sizes above which a request pays other rates."""
        return self.model.size_thresholds() if self.model and not self.replaces_model else []

    def tariff(self, input_tokens: Decimal) -> Tariff:
        floor = max((size + 1 for size in self.size_thresholds if input_tokens > size), default=0)
        if floor not in self._tariffs:
            quote = self._quote(floor)
            is_long = self._pays_long_write(quote.rates)
            quote = replace(quote, rates=self._in_use(quote.rates, is_long))
            batch = self._batch(quote.rates, floor, is_long) if self.terms.batch_share else None
            self._tariffs[floor] = Tariff(self, quote, batch, is_long)
        return self._tariffs[floor]

    def no_batch_price(self) -> UnpricedError:
        return UnpricedError(
            f"No batch price is known for {self.owner}. Give `{self.path}batchDiscount`."
        )

    def _quote(self, input_tokens: int) -> Quote:
        if self.model is None:
            return Quote(self.own.rates if self.own else Rates(), "The rates that you gave.")
        if self.is_baselines_own and self.own and self.replaces_model:
            return Quote(self.own.rates, "The rates that you gave.")
        try:
            return quote_for(self.model, self.own, input_tokens, self.day)
        except UnpricedError:
            raise UnpricedError(
                f"No token price is known for {self.owner} on {self.day}. "
                f"{_REMEDIES[self.path]['input']} A rate card can also add it."
            ) from None

    def _pays_long_write(self, rates: Rates) -> bool:
        """A lifetime is bought as the shortest one on sale that covers it."""
        if self.ttl_seconds is None or self.model is None or self.has_own_write_price:
            return False
        short, long = self.model.rules.lifetime_seconds, self.model.rules.long_lifetime_seconds
        if short is None or long is None:
            return rates.cache_write_long is not None and self.ttl_seconds >= _LISTED_LONG_LIFETIME
        if self.ttl_seconds > long:
            name = "traffic.ttlSeconds" if self.terms.cache_hit_rate is None else "cacheTtlSeconds"
            raise InputError(
                f"{self.owner} keeps a cache entry for {duration(short)} or {duration(long)}, so "
                f"`{self.path}{name}` cannot be {duration(self.ttl_seconds)}."
            )
        return self.ttl_seconds > short

    def _in_use(self, rates: Rates, is_long: bool) -> Rates:
        if self.read_multiplier is not None and rates.input is not None:
            rates = replace(rates, cache_read=rates.input * self.read_multiplier)
        return replace(rates, cache_write=rates.cache_write_long) if is_long else rates

    def _batch(self, standard: Rates, input_tokens: int, is_long: bool) -> Rates:
        if self.terms.batch_discount is not None:
            return standard.scaled(1 - self.terms.batch_discount)
        # A provider's batch prices say nothing of rates that the user typed.
        if self.model is None or (self.own and self.own.rates.known()):
            raise self.no_batch_price()
        try:
            rates = self.model.quote(self.day, input_tokens, Service("batch")).rates
        except UnpricedError:
            raise self.no_batch_price() from None
        return self._in_use(rates, is_long)
