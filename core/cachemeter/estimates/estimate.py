"""A monthly bill at a hit rate, beside what is paid today."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime
from typing import Any

from cachemeter.common.errors import fields_named
from cachemeter.common.files import StrPath
from cachemeter.common.validation import Typed, snake_case
from cachemeter.estimates import notes, wire, workings
from cachemeter.estimates.comparison import Comparison
from cachemeter.estimates.currency import USD
from cachemeter.estimates.equivalent import equivalent_request
from cachemeter.estimates.request import EstimateRequest
from cachemeter.estimates.sides import WITH_CACHING, baseline_bill, candidate_bill, candidate_prices
from cachemeter.pricing.book import PriceBook
from cachemeter.pricing.model import Model
from cachemeter.pricing.rate_card import RateCard


@dataclass(frozen=True, repr=False)
class Estimate(Comparison):
    request: EstimateRequest
    model: Model
    book: PriceBook

    @property
    def priced_on(self) -> date:
        return self.candidate.prices.day

    @property
    def math(self) -> list[str]:
        return workings.steps(self.request, self)

    @property
    def notes(self) -> list[str]:
        return notes.assumptions(self.request, self.model, self)

    @property
    def warnings(self) -> list[str]:
        return list(dict.fromkeys(notes.warnings(self.request, self.model, self)))

    @property
    def disclaimer(self) -> str:
        ours, theirs = self.candidate.source, self.baseline.source
        return ours if ours == theirs else f"{ours} Baseline: {theirs}"

    @property
    def price_source(self) -> str:
        """The disclaimer, after the model's name unless the sample merely stands in for one."""
        is_stand_in = self.model.is_sample and self.candidate.prices.replaces_model
        return self.disclaimer if is_stand_in else f"{self.model.id}. {self.disclaimer}"

    def rerun(self, request: EstimateRequest) -> "Estimate":
        """A variation on this estimate, at the same day's prices unless it names another."""
        return run_estimate(
            request.changed(priced_on=request.priced_on or self.priced_on), self.book
        )

    def to_dict(self) -> dict[str, Any]:
        equivalent = equivalent_request(self.request, self)
        return {
            "object": "cost.estimate",
            "model": self.model.id,
            **wire.figures(self.request, self),
            **({"equivalentRequest": equivalent} if equivalent else {}),
            "math": self.math,
            "notes": self.notes,
            "disclaimer": self.disclaimer,
        }

    def __repr__(self) -> str:
        return f"<Estimate: {self.verdict}>"


def run_estimate(request: EstimateRequest, book: PriceBook) -> Estimate:
    model = book.get(request.model)
    day = request.priced_on or datetime.now(UTC).date()
    label = model.id if request.baseline and request.baseline.model else WITH_CACHING
    candidate = candidate_bill(request, candidate_prices(request, model, day), model, label)
    baseline = baseline_bill(request, candidate, book)
    result = Estimate(candidate, baseline, request.currency or USD, request, model, book)
    _ = result.monthly_saving_usd  # A missing rate is reported here, not when a figure is read.
    return result


def estimate(
    *,
    requests_per_month: Typed | None = None,
    requests_per_second: Typed | None = None,
    input_tokens_per_request: Typed | None = None,
    output_tokens_per_request: Typed | None = None,
    cache_hit_rate: Typed | None = None,
    cache_write_rate: Typed | None = None,
    cache_ttl_seconds: Typed | None = None,
    traffic: Mapping[str, Any] | None = None,
    model: str | None = None,
    pricing: Mapping[str, Typed | None] | None = None,
    minimum_prefix_tokens: int | None = None,
    baseline: Mapping[str, Any] | None = None,
    batch_share: Typed | None = None,
    batch_discount: Typed | None = None,
    discount: Typed | None = None,
    priced_on: date | str | None = None,
    currency: Mapping[str, Typed] | None = None,
    rate_card: RateCard | StrPath | None = None,
) -> Estimate:
    """Project a month's bill. Give `cache_hit_rate`, or `traffic` to derive it from."""
    fields = {name: value for name, value in locals().items() if value is not None}
    fields.pop("rate_card", None)
    with fields_named(snake_case):
        return run_estimate(EstimateRequest.check(fields, typed=True), PriceBook.open(rate_card))
