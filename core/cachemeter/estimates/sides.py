"""The two bills of an estimate: the workload with caching, and what it is compared with."""

from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal

from cachemeter.common.errors import InputError, UnpricedError, fields_named, quoted
from cachemeter.estimates.bill import ZERO, Bill, Part
from cachemeter.estimates.request import Baseline, EstimateRequest, Terms, Traffic
from cachemeter.estimates.tariff import PriceList
from cachemeter.estimates.traffic import (
    Turns,
    active_hours_per_month,
    explicit_caches_per_month,
    turn_runs,
    warmth,
)
from cachemeter.pricing.book import PriceBook
from cachemeter.pricing.model import Model
from cachemeter.pricing.own_rates import OwnRates
from cachemeter.pricing.rates import MILLION

WITH_CACHING = "With caching"
NO_CACHE = "No cache"


def candidate_prices(request: EstimateRequest, model: Model, day: date) -> PriceList:
    is_explicit = request.traffic and request.traffic.explicit_cache
    stated = None if is_explicit else request.stated_ttl_seconds
    return PriceList(model, request.pricing, request, day, stated)


def candidate_bill(
    request: EstimateRequest, prices: PriceList, model: Model, label: str = WITH_CACHING
) -> Bill:
    minimum = request.minimum_prefix_tokens
    side = _Side(request, prices, _known_minimum(model) if minimum is None else minimum)
    if request.traffic is None:
        return side.at_stated_rates(label, request)
    if request.traffic.explicit_cache:
        return side.with_explicit_cache(label, request.traffic, model)
    ttl_seconds = request.stated_ttl_seconds or model.rules.lifetime_seconds
    if ttl_seconds is None:
        raise InputError(
            f"No cache lifetime is known for {quoted(model.id)}. "
            "Give `traffic.ttlSeconds`: how long an unused entry lasts."
        )
    return side.from_traffic(label, request.traffic, Decimal(ttl_seconds))


def uncached_bill(request: EstimateRequest, prices: PriceList, label: str = NO_CACHE) -> Bill:
    return _Side(request, prices, 0).uncached(label)


def baseline_bill(request: EstimateRequest, candidate: Bill, book: PriceBook) -> Bill:
    baseline = request.baseline or Baseline.model_construct()
    prices = _baseline_prices(baseline, candidate.prices, book)
    model = prices.model if baseline.model else None
    is_uncached = not baseline.has_own_prices and not baseline.cache_hit_rate
    label = baseline.label or (model.id if model else NO_CACHE if is_uncached else "Today")
    if label == candidate.label:
        label += " today"
    if baseline.cache_hit_rate is None:
        return uncached_bill(request, prices, label)
    minimum = _known_minimum(model) if baseline.has_own_prices else candidate.minimum_tokens
    side = _Side(request, prices, minimum)
    # Only a catalogue model has a write price: at typed rates a miss is plain input.
    if model is None or prices.replaces_model:
        unwritten = baseline.model_copy(update={"cache_write_rate": ZERO})
        return replace(side.at_stated_rates(label, unwritten), writes_misses=False)
    return side.at_stated_rates(label, baseline)


def _known_minimum(model: Model | None) -> int:
    return (model and model.rules.minimum_prefix_tokens) or 0


def _baseline_prices(baseline: Baseline, candidate: PriceList, book: PriceBook) -> PriceList:
    multiplier = baseline.cache_read_multiplier
    if not baseline.has_own_prices:
        # The same model on the same terms, unless others are stated, so only the cache differs.
        stated = baseline.model_fields_set & {"batch_share", "batch_discount", "discount"}
        terms = candidate.terms.model_copy(update={n: getattr(baseline, n) for n in stated})
        return replace(candidate, terms=terms, ttl_seconds=None, read_multiplier=multiplier)
    with fields_named(lambda field: f"baseline.{field}"):
        model = book.get(baseline.model) if baseline.model else None
    own = OwnRates.model_construct(
        input_per_million=baseline.input_per_million,
        output_per_million=baseline.output_per_million,
    )
    ttl_seconds = baseline.cache_ttl_seconds
    return PriceList(model, own, baseline, candidate.day, ttl_seconds, "baseline.", multiplier)


@dataclass(frozen=True)
class _Side:
    request: EstimateRequest
    prices: PriceList
    minimum: int

    def runs(self) -> list[Turns]:
        return list(turn_runs(self.request, self.minimum, self.prices.size_thresholds))

    def part(self, run: Turns, read: Decimal = ZERO, written: Decimal = ZERO) -> Part:
        """`read` and `written` are tokens a request."""
        requests = self.request.monthly_requests * run.share
        return Part(
            self.prices.tariff(run.input_tokens),
            requests,
            input_tokens=requests * run.input_tokens,
            output_tokens=requests * self.request.output_tokens_per_request,
            read_tokens=requests * read,
            written_tokens=requests * written,
            can_cache=run.input_tokens >= self.minimum,
        )

    def uncached(self, label: str) -> Bill:
        return Bill(label, self.prices, tuple(map(self.part, self.runs())))

    def at_stated_rates(self, label: str, terms: Terms) -> Bill:
        hit_rate, stated = terms.cache_hit_rate or ZERO, terms.cache_write_rate
        tariff = self.prices.tariff(self.request.input_tokens_per_request)
        if not (hit_rate or stated or tariff.sells_caching):
            return self.uncached(label)
        write_rate = 1 - hit_rate if stated is None else min(stated, 1 - hit_rate)
        parts = [
            self.part(run, run.input_tokens * hit_rate, run.input_tokens * write_rate)
            if run.input_tokens >= self.minimum
            else self.part(run)
            for run in self.runs()
        ]
        # With no write price, a user who says that nothing is written is taken at their word.
        writes = stated != 0 or "cache_write" in tariff.net
        return Bill(label, self.prices, tuple(parts), writes, self.minimum)

    def from_traffic(self, label: str, traffic: Traffic, ttl_seconds: Decimal) -> Bill:
        warm = warmth(self.request, traffic, ttl_seconds)
        prefix = self._cacheable(Decimal(traffic.prefix_tokens))
        parts = []
        for run in self.runs():
            cached = self._cacheable(run.input_tokens) if self.request.conversation else prefix
            history = self._cacheable(run.history_tokens) * warm.history_survives
            read = history or prefix * warm.chance
            parts.append(self.part(run, read, cached - read))
        return Bill(label, self.prices, tuple(parts), True, self.minimum, warm)

    def with_explicit_cache(self, label: str, traffic: Traffic, model: Model) -> Bill:
        """One cache a prefix, kept through the active hours, which every request reads."""
        tariff = self.prices.tariff(Decimal(traffic.prefix_tokens))
        rates, hourly = tariff.quote.rates, traffic.storage_per_million_hour
        if hourly is None:
            hourly = rates.cache_storage_hour
        if not model.rules.explicit_cache and hourly is None:
            raise InputError(
                f"{quoted(model.id)} is not known to sell an explicit cache. Turn off "
                "`traffic.explicitCache`, or give `traffic.storagePerMillionHour`."
            )
        if hourly is None or rates.input is None:
            raise UnpricedError(
                f"No cache storage price is known for {self.prices.owner}. "
                "Give `traffic.storagePerMillionHour`."
            )
        prefix = self._cacheable(Decimal(traffic.prefix_tokens))
        making = explicit_caches_per_month(traffic) * rates.input
        keeping = traffic.distinct_prefixes * active_hours_per_month(traffic) * hourly
        storage = prefix * (making + keeping) / MILLION * (1 - self.request.discount)
        parts = tuple(self.part(run, prefix) for run in self.runs())
        return Bill(label, self.prices, parts, False, self.minimum, storage_usd=storage)

    def _cacheable(self, tokens: Decimal) -> Decimal:
        return tokens if tokens >= self.minimum else ZERO
