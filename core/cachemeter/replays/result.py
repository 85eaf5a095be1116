"""What a replay found: the two curves, the bills, and where prompts diverge."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from cachemeter.common.formatting import count, counted, duration, percent
from cachemeter.replays.billing.bills import Bill, Billing, CacheOption
from cachemeter.replays.curves import CapacityCurve, LifetimeCurve
from cachemeter.replays.divergences.places import Divergence
from cachemeter.replays.options import ReplayOptions
from cachemeter.replays.points import GIB, CapacityPoint, LifetimePoint, share_of_input
from cachemeter.replays.reading.log import Progress, ReplayLog, quietly
from cachemeter.replays.traffic import MICROSECONDS

if TYPE_CHECKING:
    from cachemeter.estimates.measured import MeasuredWorkload
    from cachemeter.pricing.rate_card import RateCard
    from cachemeter.replays.divergences.fixes import Fix

NOT_MODELLED = (
    "Not modelled: routing between machines, concurrent first requests, early eviction and reuse "
    "of generated tokens. A real cache usually hits less."
)
_DEFAULT_TTL_SECONDS = (60, 300, 1800, 3600, 86_400)
_DEFAULT_CAPACITIES = 8


@dataclass(frozen=True, repr=False, eq=False)
class Replay:
    log: ReplayLog
    options: ReplayOptions
    rate_card: "RateCard | None"
    requests: int
    """Those after the warm-up, which are all that the figures count."""
    warmup_requests: int
    input_tokens: int
    reusable_tokens: int
    """What an unlimited cache would hit."""
    caches: int
    block_size: int
    span_seconds: float | None
    lifetime_curve: LifetimeCurve | None
    capacity_curve: CapacityCurve | None
    money: Billing = field(default_factory=Billing)
    divergences: tuple[Divergence, ...] = ()
    approximation: str | None = None
    log_notes: tuple[str, ...] = ()

    @property
    def ceiling(self) -> float | None:
        return share_of_input(self.reusable_tokens, self.input_tokens)

    @property
    def is_approximate(self) -> bool:
        return self.approximation is not None

    @property
    def bills(self) -> tuple[Bill, ...]:
        return self.money.bills

    @property
    def by_ttl(self) -> list[LifetimePoint]:
        return self.at_lifetimes(self.options.lifetimes or _DEFAULT_TTL_SECONDS)

    @property
    def by_capacity(self) -> list[CapacityPoint]:
        options = self.options
        asked = [
            *options.capacity,
            *(int(gib * GIB / (options.bytes_per_token or 1)) for gib in options.capacity_gib),
        ]
        if asked or self.capacity_curve is None:
            return self.at_capacities(asked)
        # Doublings, up to the first that reaches the ceiling.
        top = (max(self.capacity_curve.saturation_tokens, 1024) - 1).bit_length()
        powers = range(max(top - _DEFAULT_CAPACITIES + 1, 10), top + 1)
        return self.at_capacities([2**power for power in powers])

    def at_lifetimes(self, ttl_seconds: Sequence[float]) -> list[LifetimePoint]:
        if self.lifetime_curve is None:
            return []
        hits = self.lifetime_curve.hit_tokens([round(ttl * MICROSECONDS) for ttl in ttl_seconds])
        pairs = zip(ttl_seconds, hits.tolist(), strict=True)
        return [LifetimePoint.of(ttl, hit, self.input_tokens) for ttl, hit in pairs]

    def at_capacities(self, capacity_tokens: list[int]) -> list[CapacityPoint]:
        if self.capacity_curve is None:
            return []
        hits = self.capacity_curve.hit_tokens(np.array(capacity_tokens, np.int64))
        size = float(self.options.bytes_per_token or 0)
        return [
            CapacityPoint(
                tokens,
                hit,
                share_of_input(hit, self.input_tokens),
                tokens * size / GIB if size else None,
            )
            for tokens, hit in zip(capacity_tokens, hits.tolist(), strict=True)
        ]

    @property
    def verdict(self) -> str:
        if not self.input_tokens:
            return "These requests have no input tokens."
        subject = f"{count(self.input_tokens)} input tokens in {counted(self.requests, 'request')}"
        if not self.reusable_tokens:
            return f"No cache could serve any of the {subject}."
        most = "About" if self.is_approximate else "At most"
        ceiling = f"{most} {percent(self.ceiling)} of the {subject} could come from a cache"
        if self.lifetime_curve is None:
            return f"{ceiling}."
        [point] = self.at_lifetimes(self.options.lifetimes[:1] or [300])
        lifetime = duration(point.ttl_seconds)
        return f"{ceiling}, and {percent(point.hit_rate)} with a lifetime of {lifetime}."

    @property
    def notes(self) -> list[str]:
        notes = [*filter(None, [self.approximation]), *self.log_notes, *self.log.reading.notes]
        if self.warmup_requests:
            warmup = counted(self.warmup_requests, "request")
            notes.append(f"The warm-up, {warmup}, fills the cache and counts in no figure.")
        if self.caches > 1:
            each = " A capacity is that of each one." if self.capacity_curve else ""
            apart = " and ".join(("model", *self.options.separate_by))
            notes.append(f"There are {self.caches:,} caches, one for each {apart}.{each}")
        return [*notes, NOT_MODELLED]

    def workload(
        self, bill: Bill | None = None, option: CacheOption | None = None
    ) -> "MeasuredWorkload":
        """A bill (the largest by default) at an option (its best with a cache), for Estimate."""
        from cachemeter.replays.billing.workload import workload_of

        return workload_of(self, bill, option)

    def workloads(self) -> "list[MeasuredWorkload]":
        """One for each model whose cache has a price, as the parts of one bill."""
        from cachemeter.replays.billing.workload import workloads_of

        return workloads_of(self)

    def with_fix(self, *ranks: int, progress: Progress | None = None) -> "Fix":
        """Replay again with the analyser's fix at those divergences, from 1, or else at all."""
        from cachemeter.replays.divergences.fixes import replay_with_fix

        return replay_with_fix(self, ranks, progress or quietly)

    def to_dict(self) -> dict[str, Any]:
        reading = self.log.reading
        return {
            "kind": self.log.kind,
            "approximate": self.is_approximate,
            "requests": self.requests,
            "warmup_requests": self.warmup_requests,
            "span_seconds": self.span_seconds,
            "caches": self.caches,
            "block_size": self.block_size if self.capacity_curve else None,
            "input_tokens": self.input_tokens,
            "reusable_tokens": self.reusable_tokens,
            "max_hit_rate": self.ceiling,
            "by_ttl": [asdict(point) for point in self.by_ttl],
            "by_capacity": [point.to_dict() for point in self.by_capacity],
            "bills": [bill.to_dict() for bill in self.bills],
            "unpriced": [asdict(entry) for entry in self.money.unpriced],
            "observed": [asdict(entry) for entry in self.money.observed],
            "divergences": [divergence.to_dict() for divergence in self.divergences],
            "rejected_rows": reading.rejected_rows,
            "rejections": [asdict(rejection) for rejection in reading.rejections],
            "left_out_rows": reading.left_out.total(),
            "verdict": self.verdict,
            "notes": self.notes,
        }

    def __repr__(self) -> str:
        return f"<Replay: {self.verdict}>"
