"""Why spend changed between two periods: volume, request size, model mix, hit rate or price.

Spend is requests × each model's share of them × its tokens a request × the share of those in
each token class × the class's price. Each cause gets the mean of its effect over every order in
which the five could have changed (its Shapley value), so the parts add up and no order is assumed.
"""

from collections import defaultdict
from dataclasses import dataclass
from decimal import Decimal
from itertools import product
from math import comb, fsum
from typing import Any, NamedTuple

from cachemeter.common.formatting import rounded
from cachemeter.logs.queries.metrics import mean_rate
from cachemeter.logs.queries.selection import Selection

CAUSES = {
    "volume": "Volume",
    "request_size": "Request size",
    "model_mix": "Model mix",
    "hit_rate": "Hit rate",
    "price": "Price",
}
_UNCACHED = """
    CASE WHEN uncached_tokens IS NOT NULL THEN uncached_tokens ELSE greatest(
        0, total_tokens - coalesce(output_tokens, 0) - coalesce(cache_read_tokens, 0)
        - coalesce(cache_write_tokens, 0) - coalesce(cache_write_long_tokens, 0)
    ) END
"""
# Tokens by the column of their rate. The last class is output; the others are input.
_CLASSES = {
    "input_rate": _UNCACHED,
    "cache_read_rate": "cache_read_tokens",
    "cache_write_rate": "cache_write_tokens",
    "cache_write_long_rate": "cache_write_long_tokens",
    "output_rate": "output_tokens",
}
_NOISE = 1e-11

Sums = dict[str, Any]
"""One model's totals over one period."""


@dataclass(frozen=True)
class SpendChange:
    currency: str
    before: float
    after: float
    parts: dict[str, float]
    """By cause. They add up to `change`."""
    notes: tuple[str, ...]

    @property
    def change(self) -> float:
        return self.after - self.before

    @property
    def main_cause(self) -> str:
        """The cause that pushed hardest in the direction that spend went."""
        return max(self.parts, key=lambda cause: self.parts[cause] * self.change)

    def shown_parts(self) -> dict[str, Decimal]:
        """Rounded so that the figures on screen add up too."""
        largest = max(self.parts, key=lambda cause: abs(self.parts[cause]))
        places = max(2, 1 - Decimal(abs(self.parts[largest]) or 1).adjusted())
        shown = {cause: rounded(part, places) for cause, part in self.parts.items()}
        shown[largest] += rounded(self.change, places) - sum(shown.values())
        return shown

    def to_dict(self) -> dict[str, Any]:
        ends = {"before": self.before, "after": self.after, "change": self.change}
        return ends | {"parts": self.parts, "notes": list(self.notes)}


class _Usage(NamedTuple):
    """What one unit of volume on one model is made of."""

    input_tokens: float
    output_tokens: float
    input_shares: list[float]
    prices: list[float]
    flat_price: float
    """For a cost that has no tokens behind it."""


def split_change(earlier: Selection, later: Selection, repeats: int = 1) -> list[SpendChange]:
    """One split for each currency, over the requests that have a price.

    Where `earlier` holds several `repeats` of a period, the change is from their mean.
    """
    periods: defaultdict[str, tuple[dict[object, Sums], ...]] = defaultdict(lambda: ({}, {}))
    for index, selection in enumerate((earlier, later)):
        for sums in _sums_by_model(selection):
            periods[sums["currency"]][index][sums["model"], sums["is_byok"]] = sums
    return [_split(name, repeats, *periods[name]) for name in later.currencies if name in periods]


def _sums_by_model(selection: Selection) -> list[Sums]:
    classes = (
        f"coalesce(sum({tokens}), 0) AS tokens_{index}, {mean_rate(rate, tokens)} AS rate_{index}"
        for index, (rate, tokens) in enumerate(_CLASSES.items())
    )
    return selection.records(
        f"""
        SELECT {selection.currency_sql} AS currency, model, is_byok IS true AS is_byok,
               sum({selection.cost_sql}) AS cost, count(*) AS "rows",
               sum(requests) AS requests, count(*) = count(requests) AS counted,
               {", ".join(classes)}
        FROM requests WHERE {selection.where} AND cost IS NOT NULL
        GROUP BY 1, 2, 3
        """
    )


def _split(
    currency: str, repeats: int, before: dict[object, Sums], after: dict[object, Sums]
) -> SpendChange:
    periods = (before, after)
    everything = [*before.values(), *after.values()]
    counted = all(sums["counted"] for sums in everything)

    def units(sums: Sums) -> float:
        return float((sums["requests"] if counted else sum(_tokens(sums))) or sums["rows"])

    # What a period lacks is taken from the other, so a new model is wholly a change of mix.
    volumes = [sum(map(units, period.values())) for period in periods]
    mixes = [{model: units(s) / volumes[i] for model, s in periods[i].items()} for i in (0, 1)]
    volumes[0] /= repeats
    usages: list[dict[object, _Usage]] = [{}, {}]
    for model in before | after:
        pair = [before.get(model) or after[model], after.get(model) or before[model]]
        for index in (0, 1):
            usages[index][model] = _usage(pair[index], pair[1 - index], units(pair[index]))

    def spend(volume: int, size: int, mix: int, hit_rate: int, price: int) -> float:
        return volumes[volume] * fsum(
            share * _unit_cost(usages[size][model], usages[hit_rate][model], usages[price][model])
            for model, share in (mixes[mix] or mixes[1 - mix]).items()
        )

    first, last = (fsum(sums["cost"] for sums in period.values()) for period in periods)
    first /= repeats
    effects = _shapley({state: spend(*state) for state in product((0, 1), repeat=len(CAUSES))})
    floor = _NOISE * max(abs(first), abs(last))
    parts = {c: e if abs(e) > floor else 0.0 for c, e in zip(CAUSES, effects, strict=True)}
    if not any(parts.values()):
        last = first
    parts[max(parts, key=lambda cause: abs(parts[cause]))] += last - first - fsum(parts.values())
    return SpendChange(currency, first, last, parts, _notes(everything, counted))


def _tokens(sums: Sums) -> list[int]:
    return [sums[f"tokens_{index}"] for index in range(len(_CLASSES))]


def _usage(sums: Sums, other: Sums, units: float) -> _Usage:
    *inputs, output = _tokens(sums)
    shares = inputs if any(inputs) else _tokens(other)[:-1]
    prices = _prices(sums, other)
    return _Usage(
        sum(inputs) / units,
        output / units,
        [tokens / (sum(shares) or 1) for tokens in shares],
        prices or _prices(other, sums) or [0.0] * len(_CLASSES),
        0.0 if prices else sums["cost"] / units,
    )


def _prices(sums: Sums, other: Sums) -> list[float] | None:
    """The listed rates, scaled to the cost that was paid, whatever its currency or discount."""
    known = [
        next((s[f"rate_{index}"] for s in (sums, other) if s[f"rate_{index}"] is not None), None)
        for index in range(len(_CLASSES))
    ]
    rates = [(known[0] or 1.0) if rate is None else rate for rate in known]
    listed = fsum(tokens * rate for tokens, rate in zip(_tokens(sums), rates, strict=True))
    return [rate * sums["cost"] / listed for rate in rates] if listed else None


def _unit_cost(size: _Usage, cache: _Usage, price: _Usage) -> float:
    input_price = fsum(s * p for s, p in zip(cache.input_shares, price.prices, strict=False))
    return (
        size.input_tokens * input_price + size.output_tokens * price.prices[-1] + price.flat_price
    )


def _shapley(spend: dict[tuple[int, ...], float]) -> list[float]:
    """`spend` is by state, in which 1 marks each cause that has taken its later value."""
    causes = len(CAUSES)
    return [
        fsum(
            (spend[(*state[:cause], 1, *state[cause + 1 :])] - before)
            / (causes * comb(causes - 1, sum(state)))
            for state, before in spend.items()
            if not state[cause]
        )
        for cause in range(causes)
    ]


def _notes(everything: list[Sums], counted: bool) -> tuple[str, ...]:
    notes = []
    if not counted:
        notes.append(
            "The log does not count requests, so volume is in tokens, "
            "and request size is the balance of input and output."
        )
    if any(sums["tokens_1"] and sums["rate_1"] is None for sums in everything):
        notes.append("Where a model has no known rates, its hit rate's effect shows as price.")
    return tuple(notes)
