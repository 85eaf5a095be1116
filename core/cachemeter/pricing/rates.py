"""A model's rates, and the disjoint token classes that they apply to."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from decimal import Decimal
from enum import StrEnum
from typing import Self

MILLION = Decimal(1_000_000)


class TokenClass(StrEnum):
    UNCACHED = "Uncached input"
    CACHE_READ = "Cache read"
    CACHE_WRITE = "Cache write"
    CACHE_WRITE_LONG = "Cache write, long lifetime"
    OUTPUT = "Output"


@dataclass(frozen=True)
class Rates:
    """US dollars per million tokens. None is unknown, never free."""

    input: Decimal | None = None
    output: Decimal | None = None
    cache_read: Decimal | None = None
    cache_write: Decimal | None = None
    cache_write_long: Decimal | None = None
    cache_storage_hour: Decimal | None = None
    """Keeping a million tokens in an explicit cache for an hour."""
    usd_per_unit: Mapping[str, Decimal] = field(default_factory=dict)
    """Dollars for one of anything else, by genai-prices usage key, such as `web_searches`."""

    def by_class(self) -> dict[TokenClass, Decimal | None]:
        return {
            TokenClass.UNCACHED: self.input,
            TokenClass.CACHE_READ: self.cache_read,
            TokenClass.CACHE_WRITE: self.cache_write,
            TokenClass.CACHE_WRITE_LONG: self.cache_write_long,
            TokenClass.OUTPUT: self.output,
        }

    def known(self) -> dict[str, Decimal]:
        """The per-million rates that have a value, by field name."""
        return {name: value for name, value in vars(self).items() if isinstance(value, Decimal)}

    def scaled(self, factor: Decimal) -> Self:
        """Every per-million rate multiplied, as by a discount or a surcharge."""
        return self.updated({name: value * factor for name, value in self.known().items()})

    def moved_like(self, before: "Rates", after: "Rates") -> Self:
        """Each rate changed in the proportion that it changes from `before` to `after`."""
        old, new = before.known(), after.known()
        return self.updated(
            {
                name: rate * new[name] / old[name]
                for name, rate in self.known().items()
                if old.get(name)
            }
        )

    def updated(self, rates: Mapping[str, Decimal]) -> Self:
        return replace(self, **rates)  # type: ignore[arg-type]

    def overlaid(self, other: "Rates") -> Self:
        """These rates, except where `other` has one."""
        units = {**self.usd_per_unit, **other.usd_per_unit}
        return replace(self.updated(other.known()), usd_per_unit=units)


@dataclass(frozen=True)
class Service:
    """How a request was served, where that changes its price."""

    tier: str = "standard"
    """standard, batch, flex, priority or fast."""
    us_only: bool = False


STANDARD = Service()
