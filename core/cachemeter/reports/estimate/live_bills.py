"""A workload's inputs, and its two bills as formulas over them."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from cachemeter.common.formatting import UNKNOWN
from cachemeter.estimates.bill import ZERO, Bill, ratio
from cachemeter.estimates.estimate import Estimate
from cachemeter.estimates.request import Terms
from cachemeter.reports.estimate.formulas import (
    ONE,
    Formula,
    is_number,
    larger,
    smaller,
    total,
    when,
)
from cachemeter.reports.estimate.sheet import Column
from cachemeter.reports.estimate.tables import ITEM_CLASSES

_MILLION = 1_000_000
# Fewer tokens than this are what floating point leaves of none, and need no price.
_DUST = Decimal("0.001")


@dataclass(frozen=True)
class Extras:
    """The rows that only some workloads need. Every column has the same rows."""

    batch: bool
    fees: bool
    storage: bool
    tiers: bool

    @classmethod
    def needed_by(cls, workloads: Sequence[Estimate]) -> "Extras":
        bills = [bill for workload in workloads for bill in (workload.candidate, workload.baseline)]
        return cls(
            batch=any(bill.prices.terms.batch_share for bill in bills),
            fees=any(bill.fees_usd for bill in bills),
            storage=any(bill.storage_usd for bill in bills),
            tiers=any(bill.prices.size_thresholds for bill in bills),
        )


@dataclass(frozen=True)
class LiveSide:
    hit_rate_input: Formula
    monthly_usd: Formula
    hit_rate: Formula
    cacheable_share: Formula
    read_less_miss_price: Formula


class LiveWorkload:
    """Writes one column of the inputs and of the bills, and keeps the cells that others use."""

    def __init__(self, workload: Estimate, inputs: Column, bills: Column, extras: Extras) -> None:
        self._workload, self._inputs, self._bills, self._extras = workload, inputs, bills, extras
        self._candidate_inputs: dict[str, Formula] = {}
        request, bill = workload.request, workload.candidate
        self.requests = inputs.input("Requests a month", request.monthly_requests, "count")
        self._size = inputs.input("Input tokens a request", request.mean_input_tokens, "size")
        output = inputs.input("Output tokens a request", request.output_tokens_per_request, "size")
        self.input_tokens = bills.add("Input tokens a month", self.requests * self._size, "count")
        self._output_tokens = bills.add("Output tokens a month", self.requests * output, "count")
        self.candidate = self._side("With caching", bill, request)
        self.baseline = self._side("Baseline", workload.baseline, request.baseline)
        bills.section("Result")
        saved = self.baseline.monthly_usd - self.candidate.monthly_usd
        bills.add("Saving a month (USD)", saved, "money", "total")
        self.usd_per_hit_rate = self._slope()
        self.in_price_tier = self._tier_check()

    def _side(self, title: str, bill: Bill, stated: Terms | None) -> LiveSide:
        inputs, bills = self._inputs, self._bills
        inputs.section(title)
        bills.section(title)
        inputs.add("Model", bill.prices.model.id if bill.prices.model else bill.label)
        is_derived = bill is self._workload.candidate and self._workload.request.traffic
        inputs.add(
            "Hit rate comes from", "the traffic, at export" if is_derived else "the cell below"
        )
        typed_hit_rate, typed_cacheable, typed_minimum = self._cache_use(bill, stated)
        hit_input = inputs.input("Cache hit rate", typed_hit_rate, "share")
        cacheable_input = inputs.input("Cacheable share: read or written", typed_cacheable, "share")
        writes = inputs.input(
            "Misses are written (1) or plain (0)", int(bill.writes_misses), "count"
        )
        minimum = inputs.input("Minimum input tokens to cache", typed_minimum, "count")
        too_short = minimum > self._size
        hit_rate = bills.add("Hit rate applied", when(too_short, 0, hit_input), "share")
        cacheable = when(too_short, 0, larger(cacheable_input, hit_input))
        cacheable = bills.add("Cacheable share applied", cacheable, "share")
        written = (cacheable - hit_rate) * writes
        prices, paid_share = self._prices(bill)
        tokens = {
            "input": self.input_tokens * larger(0, ONE - hit_rate - written),
            "cache_write": self.input_tokens * written,
            "cache_read": self.input_tokens * hit_rate,
            "output": self._output_tokens,
        }
        tokens = {n: bills.add(f"{ITEM_CLASSES[n]} tokens", t, "count") for n, t in tokens.items()}
        amounts = [
            bills.add(
                f"{name} (USD)",
                when(tokens[n] > _DUST, tokens[n] * prices[n] / _MILLION, 0),
                "money",
            )
            for n, name in ITEM_CLASSES.items()
        ]
        if self._extras.fees:
            listed, requests = bill.list_fees_usd, bill.requests
            mean = listed / requests if requests else bill.tariffs[0].list_fee_usd
            fee = self._shared(bill, "Fee a request (USD)", mean, "rate")
            amounts.append(
                bills.add("Request fees (USD)", self.requests * fee * paid_share, "money")
            )
        if self._extras.storage:
            storage = inputs.input("Cache storage a month, net (USD)", bill.storage_usd, "money")
            amounts.append(bills.add("Cache storage (USD)", storage, "money"))
        monthly = bills.add("Bill a month (USD)", total(amounts), "money", "total")
        miss_price = when(writes > 0, prices["cache_write"], prices["input"])
        return LiveSide(hit_input, monthly, hit_rate, cacheable, prices["cache_read"] - miss_price)

    def _cache_use(self, bill: Bill, stated: Terms | None) -> tuple[Decimal, Decimal, int]:
        """The hit rate, the cacheable share and the minimum, as the cells start out."""
        request = self._workload.request
        # A rate derived from traffic, or averaged over turns, already allows for the minimum.
        is_applied = request.conversation or not bill.tariffs[0].sells_caching
        if stated is None or stated.cache_hit_rate is None or is_applied:
            return bill.hit_rate, bill.cacheable_share, 0
        hit_rate, written = stated.cache_hit_rate, stated.cache_write_rate
        cacheable = Decimal(1) if written is None else min(Decimal(1), hit_rate + written)
        return hit_rate, cacheable, bill.minimum_tokens

    def _prices(self, bill: Bill) -> tuple[dict[str, Formula], Formula]:
        """The net price of each class of token, and the share of list prices that is paid."""
        terms, parts = bill.prices.terms, bill.parts
        standard, batch = {}, {}
        for item, name in ITEM_CLASSES.items():
            listed = bill.mean(item, [part.tariff.quote.rates.known().get(item) for part in parts])
            standard[item] = self._shared(bill, f"{name}, USD a million", listed, "rate")
        paid_share = ONE - self._shared(bill, "Negotiated discount", terms.discount, "share")
        mixed = standard
        if self._extras.batch:
            share = self._shared(bill, "Batch share", terms.batch_share, "share")
            for item, name in ITEM_CLASSES.items():
                rates = [
                    part.tariff.batch.known().get(item) if part.tariff.batch else None
                    for part in parts
                ]
                batch[item] = self._shared(
                    bill, f"{name} in a batch, USD a million", bill.mean(item, rates), "rate"
                )
            mixed = {
                item: when(share > 0, price * (ONE - share) + batch[item] * share, price)
                for item, price in standard.items()
            }
        net = {
            item: self._bills.add(
                f"{ITEM_CLASSES[item]}, net USD a million",
                when(is_number(price * paid_share), price * paid_share, UNKNOWN),
                "rate",
            )
            for item, price in mixed.items()
        }
        return net, paid_share

    def _shared(self, bill: Bill, label: str, value: Decimal | None, kind: str) -> Formula:
        """An input. A baseline of the same model follows the cell above, so one edit does both."""
        content = UNKNOWN if value is None else value
        if bill is self._workload.candidate:
            self._candidate_inputs[label] = self._inputs.input(label, content, kind)
            return self._candidate_inputs[label]
        above = self._candidate_inputs[label]
        if not bill.prices.is_baselines_own and above.value == content:
            return self._inputs.add(label, above, kind)
        return self._inputs.input(label, content, kind)

    def _slope(self) -> Formula:
        label = "Change in the bill per 100% of hit rate (USD)"
        slope = self.input_tokens * self.candidate.read_less_miss_price / _MILLION
        bill, curve = self._workload.candidate, self._workload.curve
        if len(bill.tariffs) > 1 and len(curve) > 1 and slope.value:
            # Across price tiers, read and written tokens have different mean prices.
            (low, dearer), (high, cheaper) = curve[:2]
            actual = (cheaper - dearer) / (high - low)
            slope = slope * round(ratio(abs(actual), abs(slope.value)) or ZERO, 15)
        has_effect = self.candidate.cacheable_share > 0
        known = when(is_number(slope), slope, when(has_effect, UNKNOWN, 0))
        return self._bills.add(label, known, "money")

    def _tier_check(self) -> Formula:
        """1 while the input's size stays in the price tier that the prices were taken from."""
        if not self._extras.tiers:
            return ONE
        sides, size = (self._workload.candidate, self._workload.baseline), self._size
        edges = [edge for bill in sides for edge in bill.prices.size_thresholds]
        inside = ONE
        if above := [edge for edge in edges if size.value <= edge]:
            inside = when(size > min(above), 0, inside)
        if below := [edge for edge in edges if size.value > edge]:
            inside = when(size > max(below), inside, 0)
        return self._bills.add("Input size is in the prices' tier (1) or not (0)", inside, "count")

    def ramp_usd(self, start_hit_rate: Formula) -> Formula:
        """What a month costs extra at the forecast's starting hit rate."""
        gap = smaller(start_hit_rate, self.candidate.cacheable_share) - self.candidate.hit_rate
        extra = when(is_number(self.usd_per_hit_rate), gap * self.usd_per_hit_rate, 0)
        return self._bills.add("Extra at the starting hit rate (USD)", extra, "money")
