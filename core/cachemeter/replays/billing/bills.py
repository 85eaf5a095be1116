"""One model's bill for the replayed requests: with no cache, and with each lifetime."""

from dataclasses import asdict, dataclass
from math import inf
from typing import Any

from cachemeter.common.formatting import duration, money, percent
from cachemeter.replays.points import LifetimePoint

NO_MODEL = "The log names no model. Choose one to see the bill."


@dataclass(frozen=True)
class CacheOption:
    """Costs are in US dollars, and None where a rate is unknown."""

    ttl_seconds: float | None
    """None is no cache."""
    uncached_tokens: int
    cache_read_tokens: int
    cache_write_tokens: int
    hit_rate: float | None
    uncached_cost: float | None
    cache_read_cost: float | None
    cache_write_cost: float | None
    cost: float | None
    """With the output, where the log counts it."""
    saving: float | None
    cost_with_ideal_markers: float | None = None
    """If only what is read again were written: a floor, since it takes hindsight."""
    is_long_lifetime: bool = False
    unpriced_reason: str | None = None

    @property
    def label(self) -> str:
        return "No cache" if self.ttl_seconds is None else f"Cache for {duration(self.ttl_seconds)}"


@dataclass(frozen=True)
class Bill:
    model: str
    requests: int
    input_tokens: int
    output_tokens: int | None
    output_cost: float | None
    options: tuple[CacheOption, ...]
    """No cache comes first."""
    lifetime_is_assumed: bool
    """The provider states no lifetime, so the options are cases and not choices."""
    notes: tuple[str, ...]

    @property
    def no_cache(self) -> CacheOption:
        return self.options[0]

    def option_at(self, ttl_seconds: float) -> CacheOption:
        """The option with that lifetime, or else the provider's default one."""
        return next((o for o in self.options if o.ttl_seconds == ttl_seconds), self.options[1])

    @property
    def best(self) -> CacheOption | None:
        """The cheapest choice, if any with a cache has a price. The shorter lifetime wins a tie."""
        cached = self.best_with_cache
        if cached.saving is None:
            return None
        return cached if round(cached.saving, 12) > 0 else self.no_cache

    @property
    def best_with_cache(self) -> CacheOption:
        choices = self.options[1 : 2 if self.lifetime_is_assumed else None]
        return min(choices, key=lambda o: inf if o.cost is None else round(o.cost, 12))

    @property
    def verdict(self) -> str:
        return self._comparison + (" Output is not included." if self.output_cost is None else "")

    @property
    def _comparison(self) -> str:
        best, plain = self.best, money(self.no_cache.cost)
        if best is None:
            reason = next(filter(None, (option.unpriced_reason for option in self.options)), "")
            return f"With no cache, {self.model} costs {plain}. {reason}".strip()
        if best.ttl_seconds is None:
            loses = f"On {self.model}, caching saves nothing on a bill of {plain}."
            ideal = min(option.cost_with_ideal_markers or inf for option in self.options)
            if round(ideal, 12) >= round(best.cost or 0, 12):
                return loses
            return f"{loses} Caching only what is read again would bring it to {money(ideal)}."
        lifetime = duration(best.ttl_seconds)
        share = percent((best.saving or 0) / (self.no_cache.cost or 1))
        case = (
            f"if entries last {lifetime}, the bill is"
            if self.lifetime_is_assumed
            else f"caching for {lifetime} is cheapest:"
        )
        return (
            f"On {self.model}, {case} {money(best.cost)} against {plain} with no cache, "
            f"or {share} less."
        )

    def to_dict(self) -> dict[str, Any]:
        return {
            **asdict(self),
            "options": [{"label": option.label, **asdict(option)} for option in self.options],
            "notes": list(self.notes),
            "currency": "USD",
            "best": self.best and self.best.label,
            "verdict": self.verdict,
        }


@dataclass(frozen=True)
class UnpricedModel:
    model: str | None
    requests: int
    reason: str


@dataclass(frozen=True)
class Observed:
    """The cache reads that the log reports, beside those predicted for the same requests."""

    model: str | None
    requests: int
    input_tokens: int
    cache_read_tokens: int
    hit_rate: float
    predicted: list[LifetimePoint]
    """Under the rules of the model in the log, whichever is chosen for the bill."""


@dataclass(frozen=True)
class Billing:
    bills: tuple[Bill, ...] = ()
    """The largest first."""
    unpriced: tuple[UnpricedModel, ...] = ()
    observed: tuple[Observed, ...] = ()
