"""A user's own prices, which override the catalogue's or add models to it."""

from datetime import date
from typing import Annotated, Literal, Self, get_args

from pydantic import BeforeValidator, Field, model_validator

from cachemeter.common.errors import InputError, quoted
from cachemeter.common.quantities import parse_day
from cachemeter.common.validation import Checked, Count, Price
from cachemeter.pricing.rates import Rates

ServiceTier = Literal["standard", "batch", "flex", "priority", "fast"]
SERVICE_TIERS = get_args(ServiceTier)


class CardRate(Checked):
    """One line of a rate card, in US dollars. A rate left out follows the catalogue."""

    model: str = Field(min_length=1, description="the model's name")
    effective_from: (
        Annotated[
            date,
            Field(ge=date(2000, 1, 1), lt=date(2200, 1, 1)),
            BeforeValidator(lambda day: parse_day(str(day))),
        ]
        | None
    ) = None
    above_input_tokens: Count = 0
    service_tier: Annotated[ServiceTier, BeforeValidator(lambda tier: str(tier).lower())] = (
        "standard"
    )
    input_per_million: Price | None = None
    output_per_million: Price | None = None
    cache_read_per_million: Price | None = None
    cache_write_per_million: Price | None = None
    cache_write_long_per_million: Price | None = None
    cache_storage_per_million_hour: Price | None = None
    unit: str | None = None
    """Something other than tokens, such as images. Its price has a line of its own."""
    per_unit: Price | None = None

    @property
    def rates(self) -> Rates:
        return Rates(
            input=self.input_per_million,
            output=self.output_per_million,
            cache_read=self.cache_read_per_million,
            cache_write=self.cache_write_per_million,
            cache_write_long=self.cache_write_long_per_million,
            cache_storage_hour=self.cache_storage_per_million_hour,
        )

    @model_validator(mode="after")
    def _has_a_rate(self) -> Self:
        if self.unit or self.per_unit is not None:
            if not self.unit or self.per_unit is None or self.rates.known():
                raise InputError(
                    f"A unit's line for {quoted(self.model)} takes `unit` and `per_unit`, "
                    "and no token rate."
                )
        elif not self.rates.known():
            raise InputError(f"The line for {quoted(self.model)} has no rate.")
        return self


class RateCard(Checked):
    version: Literal[1] = 1
    rates: tuple[CardRate, ...] = ()

    @model_validator(mode="after")
    def _lines_do_not_collide(self) -> Self:
        seen = set()
        for line in self.rates:
            key = (
                line.model.lower(),
                line.effective_from,
                line.above_input_tokens,
                line.service_tier,
                line.unit,
            )
            if key in seen:
                raise InputError(f"{quoted(line.model)} has two lines for the same date and tier.")
            seen.add(key)
        return self
