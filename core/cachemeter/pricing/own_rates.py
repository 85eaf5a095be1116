"""Rates given with one request, in place of a model's."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import date
from decimal import Decimal
from math import isclose

from cachemeter.common.errors import UnpricedError
from cachemeter.common.validation import Checked, Price
from cachemeter.pricing.model import Model, Quote
from cachemeter.pricing.rates import Rates


class OwnRates(Checked):
    """The `pricing` object of a request, in US dollars."""

    input_per_million: Price | None = None
    output_per_million: Price | None = None
    cache_read_per_million: Price | None = None
    cache_write_per_million: Price | None = None

    @property
    def rates(self) -> Rates:
        return Rates(
            input=self.input_per_million,
            output=self.output_per_million,
            cache_read=self.cache_read_per_million,
            cache_write=self.cache_write_per_million,
        )


def quote_for(
    model: Model, own: OwnRates | None, input_tokens: int = 0, on: date | None = None
) -> Quote:
    """The model's rates, or the user's own where they gave any."""
    if own is None or not own.rates.known():
        return model.quote(on, input_tokens)
    if own.input_per_million is None:
        listed = model.quote(on, input_tokens)
        source = f"Your own rates where given. For the rest: {listed.source}"
        return replace(listed, rates=listed.rates.overlaid(own.rates), source=source)
    notes = []
    if own.cache_read_per_million is None:
        notes.append(
            "You gave no cache-read price, so a token read from the cache counts as free. "
            "If your provider charges for one, caching saves less than this."
        )
    if own.cache_write_per_million is None:
        notes.append("You gave no cache-write price, so a written token costs your input price.")
    defaults = Rates(cache_read=Decimal(0), cache_write=own.input_per_million)
    return Quote(defaults.overlaid(own.rates), "Your own rates.", tuple(notes))


def rates_unless_listed(
    paid: Mapping[str, float], model: Model | None, input_tokens: float, *, writes_long: bool
) -> OwnRates | None:
    """The mean rates that some requests paid, unless the model's name alone gives them today."""
    listed: dict[str, Decimal] = {}
    with suppress(UnpricedError):
        listed = model.quote(input_tokens=round(input_tokens)).rates.known() if model else {}
    if writes_long and "cache_write_long" in listed:
        listed["cache_write"] = listed["cache_write_long"]
    if all(name in listed and isclose(listed[name], rate) for name, rate in paid.items()):
        return None
    return OwnRates.check({f"{name}_per_million": Decimal(f"{paid[name]:.10g}") for name in paid})
