"""The one place where a rate is chosen: by date, hour, request size, service and rate card."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from itertools import groupby, pairwise
from typing import TYPE_CHECKING

from cachemeter.common.errors import UnpricedError, quoted
from cachemeter.pricing.cache_rules import CacheRules
from cachemeter.pricing.rate_card import CardRate
from cachemeter.pricing.rates import STANDARD, Rates, Service

if TYPE_CHECKING:
    from cachemeter.pricing.catalogue import Listing

SAMPLE_MODEL = "Qwen/Qwen2.5-7B-Instruct"
SAMPLE_SOURCE = (
    "Sample pricing, worked out from on-demand GPU list prices at 65% utilisation. "
    "It is not a quote. Recorded 2027-01-02."
)
MINUTES_PER_DAY = 24 * 60
MINUTES_PER_WEEK = 7 * MINUTES_PER_DAY


@dataclass(frozen=True)
class RateBand:
    """The requests that share one set of rates. A model's bands never overlap."""

    from_day: date
    until_day: date
    """Exclusive; `date.min` and `date.max` stand for open ends."""
    from_minute: int
    until_minute: int
    """Minutes since Monday 00:00 UTC; the end is exclusive."""
    min_input_tokens: int
    max_input_tokens: int | None
    """Inclusive, and of one request's whole input."""
    rates: Rates


@dataclass(frozen=True)
class Quote:
    """A model's rates on one day, with where they came from."""

    rates: Rates
    source: str
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Model:
    id: str
    rules: CacheRules
    listing: "Listing | None" = None
    card_lines: tuple[CardRate, ...] = ()
    is_sample: bool = False

    @property
    def provider_id(self) -> str | None:
        return self.listing.provider.id if self.listing else None

    def rates(self, at: datetime, input_tokens: int = 0, service: Service = STANDARD) -> Rates:
        """The rates of one request, made at an aware time. Any of them may be unknown."""
        at = at.astimezone(UTC)
        rates = self._tier_rates(at, input_tokens, service.tier)
        for unit in {line.unit for line in self.card_lines if line.unit}:
            lines = (
                self._card_line(at.date(), input_tokens, t, unit)
                for t in (service.tier, "standard")
            )
            if (line := next(filter(None, lines), None)) and line.per_unit is not None:
                rates = rates.overlaid(Rates(usd_per_unit={unit: line.per_unit}))
        rules = self.rules
        if rates.input is not None:
            multipliers = {
                "cache_write": rules.write_multiplier,
                "cache_write_long": rules.long_write_multiplier,
            }
            by_rule = {name: rates.input * m for name, m in multipliers.items() if m is not None}
            storage = Rates(cache_storage_hour=rules.storage_usd_per_million_hour)
            rates = storage.updated(by_rule).overlaid(rates)
        if service.us_only and rules.us_only_multiplier:
            return rates.scaled(rules.us_only_multiplier)
        return rates

    def quote(
        self, on: date | None = None, input_tokens: int = 0, service: Service = STANDARD
    ) -> Quote:
        """The rates for steady traffic on a day, today by default."""
        day = on or datetime.now(UTC).date()
        week = self._week(day, input_tokens, service)
        rates = week[0][2]
        if rates.input is None:
            tier = "" if service.tier == "standard" else f" {service.tier}"
            raise UnpricedError(
                f"No{tier} token price is known for {quoted(self.id)} on {day}. "
                "Give your own rates, or add the model to a rate card."
            )
        notes = []
        if len(week) > 1:
            rates = rates.updated({name: _weekly_mean(week, name) for name in rates.known()})
            notes.append(
                "This model's price changes with the hour. "
                "The rates are the mean for traffic spread evenly over the week."
            )
        if passed := [size for size in self.size_thresholds() if input_tokens > size]:
            base = self._week(day, 0, service)
            if base != week:
                notes.append(f"Long-context rates apply: the input is over {passed[-1]:,} tokens.")
        return Quote(rates, self._source(day), tuple(notes))

    def bands(self, service: Service = STANDARD) -> list[RateBand]:
        """Every rate this model has had, as rows that a database can join requests to."""
        changes = self.change_dates()
        ceilings = [*self.size_thresholds(), None]
        first_day = changes[0] - timedelta(days=1) if changes else date(2000, 1, 1)
        return [
            RateBand(from_day, until_day, start, end, floor, ceiling, rates)
            for from_day, until_day in pairwise([date.min, *changes, date.max])
            for floor, ceiling in zip(self.size_floors(), ceilings, strict=True)
            for start, end, rates in self._week(max(from_day, first_day), floor, service)
        ]

    def _tier_rates(self, at: datetime, input_tokens: int, tier: str) -> Rates:
        def listed(tier: str) -> Rates:
            return (self.listing and self.listing.rates(at, input_tokens, tier)) or Rates()

        if line := self._card_line(at.date(), input_tokens, tier):
            return _overridden(listed(tier), line.rates)
        line = self._card_line(at.date(), input_tokens, "standard")
        if line is None or listed(tier).input is None:
            return listed(tier)
        # The card has standard prices only, so the tier keeps its listed discount or surcharge.
        standard = listed("standard")
        return listed(tier).moved_like(standard, _overridden(standard, line.rates))

    def _card_line(
        self, day: date, input_tokens: int, tier: str, unit: str | None = None
    ) -> CardRate | None:
        lines = [
            line
            for line in self.card_lines
            if (line.service_tier, line.unit) == (tier, unit)
            and (line.effective_from or date.min) <= day
            and (not line.above_input_tokens or input_tokens > line.above_input_tokens)
        ]
        return max(
            lines,
            key=lambda line: (line.above_input_tokens, line.effective_from or date.min),
            default=None,
        )

    def _week(self, day: date, input_tokens: int, service: Service) -> list[tuple[int, int, Rates]]:
        """The price list in force on `day`, as (from minute, until minute, rates) over a week."""
        cuts = sorted({0, *(self.listing.change_minutes() if self.listing else ())})
        if len(cuts) == 1:
            at = datetime.combine(day, time(), UTC)
            return [(0, MINUTES_PER_WEEK, self.rates(at, input_tokens, service))]
        spans = []
        for weekday in range(7):
            midnight = datetime.combine(self._nearest(day, weekday), time(), UTC)
            offset = weekday * MINUTES_PER_DAY
            for start, end in pairwise([*cuts, MINUTES_PER_DAY]):
                rates = self.rates(midnight + timedelta(minutes=start), input_tokens, service)
                spans.append((offset + start, offset + end, rates))
        runs = [list(run) for _, run in groupby(spans, key=lambda span: span[2])]
        return [(run[0][0], run[-1][1], run[0][2]) for run in runs]

    def _nearest(self, day: date, weekday: int) -> date:
        """A date on that weekday under the same price list as `day`, or else `day` itself."""
        ahead = day + timedelta(days=(weekday - day.weekday()) % 7)
        for candidate in (ahead, ahead - timedelta(days=7)):
            earlier, later = sorted((day, candidate))
            if not any(earlier < change <= later for change in self.change_dates()):
                return candidate
        return day

    def change_dates(self) -> list[date]:
        own = {line.effective_from for line in self.card_lines if line.effective_from}
        return sorted(own | (self.listing.change_dates() if self.listing else set()))

    def size_thresholds(self) -> list[int]:
        own = {line.above_input_tokens for line in self.card_lines if line.above_input_tokens}
        return sorted(own | (self.listing.size_thresholds() if self.listing else set()))

    def size_floors(self) -> list[int]:
        """The smallest input in each price tier."""
        return [0, *(size + 1 for size in self.size_thresholds())]

    def _source(self, day: date) -> str:
        if self.is_sample:
            return SAMPLE_SOURCE
        on_card = any((line.effective_from or date.min) <= day for line in self.card_lines)
        if self.listing is None:
            return f"Your rate card, as in force on {day}."
        origin = "Your rate card, with any rate it leaves out from " if on_card else ""
        return f"{origin}{self.listing.source}, as in force on {day}."


def _overridden(listed: Rates, own: Rates) -> Rates:
    """Providers set cache rates as multiples of the input price, so those left out follow it."""
    if own.input is not None and listed.input:
        cache_rates = {
            name: rate for name, rate in listed.known().items() if name.startswith("cache_")
        }
        listed = listed.updated(
            {name: rate * own.input / listed.input for name, rate in cache_rates.items()}
        )
    return listed.overlaid(own)


def _weekly_mean(week: list[tuple[int, int, Rates]], name: str) -> Decimal:
    total = sum((rates.known()[name] * (end - start) for start, end, rates in week), Decimal(0))
    return round(total / MINUTES_PER_WEEK, 9)
