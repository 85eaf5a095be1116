"""What each provider's cache does, read from data/cache_rules.toml."""

import re
import tomllib
from datetime import date
from decimal import Decimal
from functools import cache
from typing import Literal

from pydantic import BaseModel, ConfigDict, PositiveInt

from cachemeter.common.files import DATA_DIR


class _Data(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class Source(_Data):
    text: str
    checked: date


class PeakHours(_Data):
    since: date
    utc_hours: tuple[tuple[int, int], ...]
    """Half-open ranges, Monday to Friday."""
    multiplier: Decimal


class CacheRules(_Data):
    """The rules for one model. None is unknown."""

    minimum_prefix_tokens: PositiveInt | None = None
    granularity_tokens: PositiveInt | None = None
    """Hits come in whole steps of this many tokens."""
    markers: Literal["required", "optional", "unused"] | None = None
    """required: only a marker ends an entry. optional: a message's end does too."""
    max_markers: PositiveInt | None = None
    lookback_blocks: PositiveInt | None = None
    lifetime_seconds: PositiveInt | None = None
    long_lifetime_seconds: PositiveInt | None = None
    write_multiplier: Decimal | None = None
    """Of the input price, for a model whose price list has no write rate."""
    listed_write_is_storage: bool = False
    """The price list's write rate is only an explicit cache's fee, so it is not used."""
    long_write_multiplier: Decimal | None = None
    explicit_cache: bool | None = None
    storage_usd_per_million_hour: Decimal | None = None
    batch_multiplier: Decimal | None = None
    """For a model whose price list has no batch rates."""
    us_only_multiplier: Decimal | None = None
    peak: PeakHours | None = None
    sources: tuple[Source, ...] = ()

    @property
    def lifetimes(self) -> list[int]:
        """The known ones, in seconds: the default, and then the long one."""
        return [s for s in (self.lifetime_seconds, self.long_lifetime_seconds) if s]


class _Entry(CacheRules):
    providers: tuple[str, ...] = ()
    models: re.Pattern[str]
    source: Source


def cache_rules(provider_id: str, model_id: str) -> CacheRules:
    """Every matching entry in turn, so that a later, narrower one overrides an earlier one."""
    name = model_id.lower().replace(".", "-")
    entries = [
        entry
        for entry in _entries()
        if (not entry.providers or provider_id in entry.providers) and entry.models.search(name)
    ]
    facts = {
        field: getattr(entry, field)
        for entry in entries
        for field in entry.model_fields_set & CacheRules.model_fields.keys()
    }
    return CacheRules(**facts, sources=tuple(dict.fromkeys(entry.source for entry in entries)))


def minimum_range(family: str) -> tuple[int, int]:
    """The least and the greatest minimum prefix in a family of models, such as `claude`."""
    known = [e.minimum_prefix_tokens for e in _entries() if e.models.pattern.startswith(family)]
    return min(filter(None, known)), max(filter(None, known))


@cache
def _entries() -> list[_Entry]:
    text = (DATA_DIR / "cache_rules.toml").read_text(encoding="utf-8")
    data = tomllib.loads(text, parse_float=Decimal)
    return [_Entry(**rule | {"source": data["sources"][rule["source"]]}) for rule in data["rules"]]
