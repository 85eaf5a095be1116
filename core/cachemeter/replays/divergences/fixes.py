"""Replaying a log again with the prompt analyser's fix applied, to measure what it gains."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cachemeter.common.errors import InputError
from cachemeter.common.formatting import counted, duration, money, percent
from cachemeter.estimates.measured import MeasuredWorkload
from cachemeter.pricing.book import PriceBook
from cachemeter.pricing.cache_rules import CacheRules
from cachemeter.replays.divergences.rewriting import rewrites, split_by_prompt
from cachemeter.replays.reading.log import Progress
from cachemeter.replays.reading.prompt_logs import LoggedRequest, PromptLog
from cachemeter.replays.result import Replay
from cachemeter.replays.run import run_replay
from cachemeter.replays.traffic import Integers


@dataclass(frozen=True)
class Outcome:
    """One side of the comparison."""

    hit_rate: float | None
    cost: float | None

    def beats(self, other: "Outcome") -> bool:
        if self.cost is None or other.cost is None:
            return (self.hit_rate or 0) > (other.hit_rate or 0)
        return self.cost < other.cost


@dataclass(frozen=True, repr=False)
class Fix:
    ranks: tuple[int, ...]
    rewritten_requests: int
    before: Replay
    after: Replay

    @property
    def ttl_seconds(self) -> float:
        """The lifetime at which the two are compared: that of the first divergence fixed."""
        return self.before.divergences[self.ranks[0] - 1].ttl_seconds

    @property
    def outcomes(self) -> tuple[Outcome, Outcome]:
        return self._outcome(self.before), self._outcome(self.after)

    def _outcome(self, side: Replay) -> Outcome:
        """Under the providers' rules where every request has a bill, or else from the curve."""
        options = [bill.option_at(self.ttl_seconds) for bill in side.bills]
        if side.money.unpriced or not options:
            points = side.at_lifetimes([self.ttl_seconds])
            return Outcome(points[0].hit_rate if points else side.ceiling, None)
        read = sum(option.cache_read_tokens for option in options)
        tokens = sum(bill.input_tokens for bill in side.bills)
        costs = [option.cost for option in options if option.cost is not None]
        return Outcome(read / (tokens or 1), sum(costs) if len(costs) == len(options) else None)

    @property
    def verdict(self) -> str:
        before, after = self.outcomes
        if not self.rewritten_requests:
            return "The analyser has no rewrite for this. Open it there to see the cause."
        lifetime = f" at a lifetime of {duration(self.ttl_seconds)}"
        bill = f", and the bill from {money(before.cost)} to {money(after.cost)}"
        return (
            f"With {counted(self.rewritten_requests, 'request')} rewritten, the hit rate"
            f"{lifetime if self.before.lifetime_curve else ''} goes from "
            f"{percent(before.hit_rate)} to {percent(after.hit_rate)}"
            f"{'' if None in (before.cost, after.cost) else bill}."
            f"{'' if self.pays else ' On this traffic the fix does not pay.'}"
        )

    @property
    def pays(self) -> bool:
        before, after = self.outcomes
        return after.beats(before)

    def workloads(self) -> list[MeasuredWorkload]:
        """The bill of the model that was fixed, without the fix and then with, for Estimate."""
        model = self.before.divergences[self.ranks[0] - 1].model
        return [
            replace(side.workload(bill, bill.option_at(self.ttl_seconds)), name=name)
            for name, side in (("Replay, as logged", self.before), ("Replay, fixed", self.after))
            for bill in side.bills
            if bill.model == model and bill.option_at(self.ttl_seconds).cost is not None
        ]

    def to_dict(self) -> dict[str, Any]:
        before, after = self.outcomes
        return {
            "ranks": list(self.ranks),
            "rewritten_requests": self.rewritten_requests,
            "ttl_seconds": self.ttl_seconds,
            "hit_rate_before": before.hit_rate,
            "hit_rate_after": after.hit_rate,
            "cost_before": before.cost,
            "cost_after": after.cost,
            "pays": self.pays,
            "verdict": self.verdict,
            "replay": self.after.to_dict(),
        }

    def __repr__(self) -> str:
        return f"<Fix: {self.verdict}>"


def replay_with_fix(before: Replay, ranks: Sequence[int], progress: Progress) -> Fix:
    log, places = before.log, len(before.divergences)
    if not isinstance(log, PromptLog):
        raise InputError("`fix` needs a log that holds prompts.")
    if not places:
        raise InputError("There is nothing to fix: no requests that share text diverge.")
    ranks = tuple(sorted(set(ranks or range(1, places + 1))))
    if ranks[0] < 1 or ranks[-1] > places:
        raise InputError(f"`fix` must be the rank of a divergence, from 1 to {places}.")
    chosen = [before.divergences[rank - 1] for rank in ranks]
    families = {int(divergence.family[0]): divergence for divergence in chosen}.values()
    fix = _attempt(before, ranks, [(one.model, one.family) for one in families], progress)
    touched = np.concatenate([one.family for one in families])
    if not any(np.isin(left.family, touched).any() for left in fix.after.divergences):
        return fix
    # The analyser takes one prompt's own text for a changing value when it sees it among others.
    parts = [(one.model, part) for one in families for part in split_by_prompt(log, one.family)]
    if len(parts) == len(families):
        return fix
    apart = _attempt(before, ranks, parts, progress)
    return apart if apart.outcomes[1].beats(fix.outcomes[1]) else fix


def _attempt(
    before: Replay,
    ranks: tuple[int, ...],
    groups: Sequence[tuple[str | None, Integers]],
    progress: Progress,
) -> Fix:
    """Rewrite each group of requests under its model's rules, and replay the whole log."""
    log, book = before.log, PriceBook.open(before.rate_card)
    assert isinstance(log, PromptLog)
    changes: dict[int, LoggedRequest] = {}
    for name, requests in groups:
        model = book.find(name) if name else None
        changes |= rewrites(log, requests, model.rules if model else CacheRules(), progress)
    after = run_replay(log.rewritten(changes), before.options, before.rate_card, progress)
    return Fix(ranks, len(changes), before, after)
