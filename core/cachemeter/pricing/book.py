"""Every price that Cachemeter can use: the catalogue's, a user's rate card and the sample's."""

from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cache, cached_property
from typing import Self

from cachemeter.common.errors import ModelNotFoundError, quoted, require
from cachemeter.common.files import DATA_DIR, StrPath
from cachemeter.pricing.cache_rules import CacheRules, cache_rules
from cachemeter.pricing.model import SAMPLE_MODEL, Model
from cachemeter.pricing.rate_card import CardRate, RateCard
from cachemeter.pricing.rate_card_files import load_rate_card, parse_rate_card

# The catalogue is imported inside the methods: it takes longer to load than an estimate to run.


@dataclass(frozen=True)
class PriceBook:
    card: RateCard = field(default_factory=RateCard)

    @classmethod
    def open(cls, rate_card: RateCard | StrPath | None = None) -> Self:
        if rate_card is None:
            return cls()
        return cls(rate_card if isinstance(rate_card, RateCard) else load_rate_card(rate_card))

    def find(self, name: str, provider_hint: str | None = None) -> Model | None:
        """The model behind a name in a log. Real traffic is never priced at the sample's rates."""
        from cachemeter.pricing.names import find_listing

        listing = find_listing(name, provider_hint)
        lines = self._lines_named(name)
        if listing is None:
            return Model(name, cache_rules("", name), card_lines=lines) if lines else None
        if not lines and len(spellings := self._card_names.get(listing.id, [])) == 1:
            lines = self._lines_named(spellings[0])
        return Model(listing.id, listing.rules, listing, lines)

    def get(self, name: str | None = None) -> Model:
        """The model that a user asks for by name, or the sample model."""
        require(str | None, "text", model=name)
        name = (name or "").strip() or SAMPLE_MODEL
        if name.lower() == SAMPLE_MODEL.lower() and not self._lines_named(name):
            return sample_model()
        if model := self.find(name):
            return model
        ids = self.model_ids()
        short_names = {model_id.partition("/")[2] or model_id: model_id for model_id in ids[::-1]}
        close = get_close_matches(name.lower()[-80:].rpartition("/")[2], short_names, n=1)
        hint = f" Did you mean {short_names[close[0]]}?" if close else ""
        raise ModelNotFoundError(f"`model` {quoted(name)} is not in the catalogue.{hint}")

    def model_ids(self) -> list[str]:
        """Names that `get` accepts: the sample, the card's, then model makers before resellers."""
        from cachemeter.pricing.catalogue import listings

        own = (line.model for line in self.card.rates)
        return list(dict.fromkeys([SAMPLE_MODEL, *own, *(entry.id for entry in listings())]))

    @cached_property
    def _card_names(self) -> dict[str, list[str]]:
        """The card's names for each listing. Several mean that it prices snapshots apart."""
        from cachemeter.pricing.names import find_listing

        names: dict[str, list[str]] = {}
        for name in {line.model.lower() for line in self.card.rates}:
            if listing := find_listing(name):
                names.setdefault(listing.id, []).append(name)
        return names

    def _lines_named(self, name: str) -> tuple[CardRate, ...]:
        return tuple(line for line in self.card.rates if line.model.lower() == name.strip().lower())


@cache
def sample_model() -> Model:
    path = DATA_DIR / "sample_rates.toml"
    card = parse_rate_card(path.read_text(encoding="utf-8"), path.name)
    return Model(SAMPLE_MODEL, CacheRules(), card_lines=card.rates, is_sample=True)
