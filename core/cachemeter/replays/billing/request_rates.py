"""Each request's rates, by its own size and time, as `pricing` chooses them."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from typing import Self

import numpy as np
from numpy.typing import NDArray

from cachemeter.pricing.model import MINUTES_PER_DAY, MINUTES_PER_WEEK, Model
from cachemeter.pricing.rates import MILLION, Rates, TokenClass
from cachemeter.replays.traffic import MICROSECONDS, Integers, Mask

Dollars = NDArray[np.float64]

_EPOCH = date(1970, 1, 1)


@dataclass(frozen=True)
class RequestRates:
    rates: tuple[Rates, ...]
    choice: Integers
    """For each request, its place in `rates`."""

    @classmethod
    def choose(cls, model: Model, input_tokens: Integers, epoch_times: Integers | None) -> Self:
        """Without dates, requests are priced as steady traffic today."""
        if epoch_times is None:
            groups = _by_size(model, input_tokens)
        else:
            groups = _by_band(model, input_tokens, epoch_times)
        rates, choice = [Rates()], np.zeros_like(input_tokens)
        for band_rates, members in groups:
            choice[members] = len(rates)
            rates.append(band_rates)
        return cls(tuple(rates), choice)

    def costs(self, token_class: TokenClass, tokens: Integers) -> Dollars:
        """For each request; NaN where it has such tokens and their rate is unknown."""
        listed = [rates.by_class()[token_class] for rates in self.rates]
        per_million = np.array([np.nan if rate is None else float(rate) for rate in listed])
        return np.where(tokens > 0, tokens * per_million[self.choice] / float(MILLION), 0.0)

    def total(self, token_class: TokenClass, tokens: Integers) -> float | None:
        total = float(self.costs(token_class, tokens).sum())
        return None if np.isnan(total) else total


def _by_size(model: Model, input_tokens: Integers) -> Iterator[tuple[Rates, Mask]]:
    for floor in model.size_floors():
        if (members := input_tokens >= floor).any():
            yield model.quote(input_tokens=floor).rates, members


def _by_band(model: Model, input_tokens: Integers, times: Integers) -> Iterator[tuple[Rates, Mask]]:
    minutes = times // (60 * MICROSECONDS)
    days = minutes // MINUTES_PER_DAY + _EPOCH.toordinal()
    week_minutes = (minutes + _EPOCH.weekday() * MINUTES_PER_DAY) % MINUTES_PER_WEEK
    for band in model.bands():
        members = (band.from_day.toordinal() <= days) & (days < band.until_day.toordinal())
        members &= (band.from_minute <= week_minutes) & (week_minutes < band.until_minute)
        members &= band.min_input_tokens <= input_tokens
        if band.max_input_tokens is not None:
            members &= input_tokens <= band.max_input_tokens
        yield band.rates, members
