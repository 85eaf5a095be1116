"""One workload on several models, cheapest first, against one baseline."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from cachemeter.common.errors import InputError, fields_named, require
from cachemeter.common.formatting import duration
from cachemeter.estimates import notes, wire
from cachemeter.estimates.comparison import Comparison
from cachemeter.estimates.estimate import Estimate
from cachemeter.estimates.request import EstimateRequest
from cachemeter.estimates.sides import candidate_bill, candidate_prices, uncached_bill
from cachemeter.pricing.model import Model

# These fields hold prices for the estimate's own model, so they are no remedy for another.
_OWN_MODEL_REMEDY = re.compile(r"Give `(pricing\.|traffic\.storage).*")
CAVEAT = (
    "Every model is given the same token counts. Tokenizers count the same text differently, and "
    "quality differs, so try a model on your own prompts before you switch."
)


@dataclass(frozen=True)
class RankedModel:
    model: str
    result: Comparison
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Ranking:
    estimate: Estimate
    ranked: tuple[RankedModel, ...]
    unpriced: dict[str, str]

    @property
    def verdict(self) -> str:
        best, show = self.ranked[0], self.estimate.currency.show
        cost, baseline = best.result.candidate.monthly_usd, self.estimate.baseline.monthly_usd
        among = " of those that can be priced" if self.unpriced else ""
        return (
            f"{best.model} is cheapest{among}, at {show(cost)} a month. "
            f"The baseline is {show(baseline)}."
        )

    @property
    def notes(self) -> list[str]:
        lines = [CAVEAT]
        if self.estimate.request.discount:
            lines.append("Your discount is applied to every model.")
        if self.estimate.request.pricing:
            lines.append(f"Your own rates are applied to {self.estimate.model.id} alone.")
        return lines

    @property
    def remarks(self) -> list[str]:
        """Everything that a reader of the table should know, in one list."""
        unpriced = [f"Not ranked: {reason}" for reason in self.unpriced.values()]
        by_model = [
            note if entry.model in note else f"{entry.model}: {note}"
            for entry in self.ranked
            for note in entry.notes
        ]
        return [*unpriced, *by_model, *self.notes]

    def to_dict(self) -> dict[str, Any]:
        return {
            "verdict": self.verdict,
            "models": [
                {
                    "model": entry.model,
                    **wire.side(entry.result.candidate),
                    **wire.outcome(entry.result),
                    "notes": list(entry.notes),
                    "disclaimer": entry.result.candidate.source,
                }
                for entry in self.ranked
            ],
            "unpriced": [{"model": name, "reason": why} for name, why in self.unpriced.items()],
            "notes": self.notes,
        }


def compare_models(estimate: Estimate, models: Iterable[str]) -> Ranking:
    """The estimate's own model and `models`, each with its own rates, tiers and minimum."""
    require(Estimate, "an estimate", estimate=estimate)
    require(Iterable, "a list of names", models=models)
    with fields_named(lambda _: "compareModels"):
        found = [
            estimate.model,
            *map(estimate.book.get, [models] if isinstance(models, str) else models),
        ]
    ranked, unpriced = [], {}
    for model in {model.id: model for model in found}.values():
        try:
            ranked.append(_ranked(estimate, model))
        except InputError as error:
            unpriced[model.id] = _OWN_MODEL_REMEDY.sub("A rate card can add it.", str(error))
    ranked.sort(key=lambda entry: entry.result.candidate.monthly_usd)
    return Ranking(estimate, tuple(ranked), unpriced)


def _ranked(estimate: Estimate, model: Model) -> RankedModel:
    request = estimate.request if model.id == estimate.model.id else _moved(estimate, model)
    prices = candidate_prices(request, model, estimate.priced_on)
    if prices.tariff(request.input_tokens_per_request).sells_caching:
        bill = candidate_bill(request, prices, model, label=model.id)
    else:
        bill = uncached_bill(request, prices, label=model.id)
    result = Comparison(bill, estimate.baseline, estimate.currency)
    _ = result.monthly_saving_usd
    lines = [*notes.side_warnings(request, model, bill)]
    ttl_seconds = request.stated_ttl_seconds
    if ttl_seconds and ttl_seconds != estimate.request.stated_ttl_seconds:
        reason = "its longest known" if model.rules.lifetime_seconds else "as its own is unknown"
        lines.append(f"{model.id} is priced at a lifetime of {duration(ttl_seconds)}, {reason}.")
    return RankedModel(model.id, result, tuple(lines))


def _moved(estimate: Estimate, model: Model) -> EstimateRequest:
    """The workload without what was said of its own model alone."""
    request, warmth = estimate.request, estimate.candidate.warmth
    moved = request.changed(pricing=None, minimum_prefix_tokens=None).with_traffic(
        storage_per_million_hour=None
    )
    if not model.rules.explicit_cache:
        moved = moved.with_traffic(explicit_cache=False)
    longest = max(model.rules.lifetimes, default=None)
    if warmth and not longest:
        return moved.with_lifetime(warmth.ttl_seconds)
    if longest and (request.stated_ttl_seconds or 0) > longest:
        return moved.with_lifetime(Decimal(longest))
    return moved
