"""A bill beside its baseline: the saving, the break-even point, and each in a sentence."""

from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

from cachemeter.common.errors import UnpricedError
from cachemeter.common.formatting import percent
from cachemeter.estimates.bill import Bill, ratio
from cachemeter.estimates.break_even import break_even, saving
from cachemeter.estimates.currency import Currency
from cachemeter.estimates.sides import NO_CACHE, WITH_CACHING


@dataclass(frozen=True)
class Comparison:
    candidate: Bill
    baseline: Bill
    currency: Currency

    @cached_property
    def monthly_saving_usd(self) -> Decimal:
        return saving(self.baseline.monthly_usd, self.candidate.monthly_usd)

    @property
    def annual_saving_usd(self) -> Decimal:
        return 12 * self.monthly_saving_usd

    @property
    def saving_share(self) -> Decimal | None:
        return ratio(self.monthly_saving_usd, self.baseline.monthly_usd)

    @cached_property
    def curve(self) -> list[tuple[Decimal, Decimal]]:
        """Empty where other hit rates would need a price that is unknown."""
        try:
            return self.candidate.curve()
        except UnpricedError:
            return []

    @cached_property
    def break_even_hit_rate(self) -> Decimal | None:
        return break_even(self.curve, self.baseline.monthly_usd) if self.curve else None

    @property
    def never_breaks_even(self) -> bool:
        """As opposed to a break-even point that is unknown."""
        return bool(self.curve) and self.break_even_hit_rate is None

    @property
    def verdict(self) -> str:
        show, saved = self.currency.show, self.monthly_saving_usd
        subject = "Caching" if self.candidate.label == WITH_CACHING else self.candidate.label
        against = {NO_CACHE: "no cache", "Today": "today"}.get(
            self.baseline.label, self.baseline.label
        )
        if subject == "Caching" and self.baseline.prices.is_baselines_own:
            subject = "This model with caching"
        if not saved:
            bill = show(self.baseline.monthly_usd)
            return f"{subject} costs the same as {against}: {bill} a month."
        share = "" if self.saving_share is None else f" ({percent(abs(self.saving_share))})"
        if saved > 0:
            return f"{subject} saves {show(saved)} a month{share} compared with {against}."
        return f"{subject} costs {show(-saved)} a month more{share} than {against}."

    @property
    def break_even_verdict(self) -> str:
        point, baseline = self.break_even_hit_rate, self.baseline.monthly_usd
        if not self.curve:
            return "Break-even is unknown, because other hit rates need a price that is not known."
        top, cost_at_top = self.curve[-1]
        if not self.candidate.requests:
            return "There are no requests, so the hit rate changes nothing."
        if not top:
            outcome = "no more" if point is not None else "more"
            return f"Nothing is cached, so at any hit rate this costs {outcome} than the baseline."
        if point is None:
            return (
                f"No hit rate breaks even: at {percent(top)}, the most that can be cached, "
                f"the bill is {self.currency.show(cost_at_top)} a month."
            )
        if point:
            return f"The bills are equal at a hit rate of {percent(point, 2)}."
        if saving(baseline, cost_at_top) < 0:
            return (
                "With no hits this costs no more than the baseline, but a read costs more than "
                "a write, so a high hit rate loses money."
            )
        return "Even with no cache hits, this costs no more than the baseline."
