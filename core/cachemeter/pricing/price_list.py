"""Today's prices and rules, laid out for browsing."""

from dataclasses import dataclass
from datetime import UTC, date, datetime
from functools import lru_cache

from cachemeter.common import formatting
from cachemeter.common.errors import UnpricedError
from cachemeter.pricing.book import PriceBook
from cachemeter.pricing.cache_rules import CacheRules
from cachemeter.pricing.catalogue import listings
from cachemeter.pricing.model import SAMPLE_MODEL, Model, Quote
from cachemeter.pricing.rates import Rates
from cachemeter.pricing.updates import snapshot

_MARKERS = {
    "required": "Required: nothing is cached without one",
    "optional": "Optional: a message's end also serves",
    "unused": "Not used: caching is automatic",
    None: formatting.UNKNOWN,
}


@dataclass(frozen=True)
class PriceRow:
    model: Model
    quote: Quote | None
    """None for a model with no token price."""

    @property
    def rates(self) -> Rates:
        return self.quote.rates if self.quote else Rates()

    def to_dict(self) -> dict[str, object]:
        known = {name: float(rate) for name, rate in self.rates.known().items()}
        return {
            "id": self.model.id,
            "costPerMillionInput": known.get("input"),
            "costPerMillionOutput": known.get("output"),
            "costPerMillionCacheRead": known.get("cache_read"),
            "costPerMillionCacheWrite": known.get("cache_write"),
            "minimumPrefixTokens": self.model.rules.minimum_prefix_tokens,
            "source": self.quote.source if self.quote else None,
        }


def price_row(model: Model, on: date | None = None) -> PriceRow:
    try:
        return PriceRow(model, model.quote(on))
    except UnpricedError:
        return PriceRow(model, None)


def price_list(book: PriceBook, search: str = "") -> list[PriceRow]:
    """Every model whose id holds each word of `search`, with the rate card's models first."""
    own = [book.get(name) for name in (SAMPLE_MODEL, *(line.model for line in book.card.rates))]
    rows = {model.id: price_row(model) for model in own}
    for row in _catalogue_rows(datetime.now(UTC).date(), snapshot().timestamp):
        rows.setdefault(row.model.id, row)
    words = search.lower().split()
    return [row for name, row in rows.items() if all(word in name.lower() for word in words)]


def price_history(model: Model) -> list[tuple[date | None, Rates]]:
    """The standard rates from each day on which they changed. The first has no known start."""
    changes = model.change_dates()
    history: list[tuple[date | None, Rates]] = []
    for start in (None, *changes):
        day = start or (changes[0] - date.resolution if changes else None)
        rates = price_row(model, day).rates
        if not history or rates.known() != history[-1][1].known():
            history.append((start, rates))
    return history


def rule_facts(rules: CacheRules) -> dict[str, str]:
    def tokens(size: int | None) -> str:
        return f"{size:,} tokens" if size else formatting.UNKNOWN

    facts = {
        "Minimum prefix": tokens(rules.minimum_prefix_tokens),
        "Lifetime": " or ".join(map(formatting.duration, rules.lifetimes)) or formatting.UNKNOWN,
        "Cache markers": _MARKERS[rules.markers],
    }
    if rules.max_markers:
        facts["Most markers in a request"] = str(rules.max_markers)
    if rules.granularity_tokens:
        facts["Hits come in steps of"] = tokens(rules.granularity_tokens)
    if rules.explicit_cache:
        fee = formatting.rate(rules.storage_usd_per_million_hour)
        facts["Explicit cache, per million tokens an hour"] = fee
    return facts


@lru_cache(maxsize=1)
def _catalogue_rows(day: date, _edition: datetime) -> list[PriceRow]:
    return [price_row(Model(entry.id, entry.rules, entry), day) for entry in listings()]
