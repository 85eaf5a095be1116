"""How much of each request a cache serves, worked out from the shape of the traffic.

Arrivals are Poisson and spread evenly over the prefixes, and every use restarts the lifetime.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from itertools import pairwise
from math import ceil, exp, expm1, floor

from cachemeter.estimates.request import HOURS_PER_MONTH, EstimateRequest, Traffic

SECONDS_PER_DAY = 86_400


@dataclass(frozen=True)
class Turns:
    """A run of a conversation's turns that are priced and cached alike."""

    share: Decimal
    """Of all requests."""
    input_tokens: Decimal
    """The mean over the run."""
    history_tokens: Decimal
    """The mean input of the turn before, or 0 for the first turn."""


@dataclass(frozen=True)
class Warmth:
    """The chance that a request finds its prefix in the cache, and what it comes from."""

    ttl_seconds: Decimal
    arrivals_per_second: float
    """For each prefix, during active hours. A conversation that stays warm arrives once."""
    window_seconds: float
    """How long one arrival keeps the prefix warm."""
    chance: Decimal
    history_survives: bool


def turn_runs(request: EstimateRequest, minimum: int, tiers: Iterable[int]) -> Iterator[Turns]:
    """The turns, cut wherever one reaches the minimum prefix or passes a price tier."""
    first, conversation = request.input_tokens_per_request, request.conversation
    if conversation is None:
        yield Turns(Decimal(1), first, Decimal(0))
        return
    turns, step = conversation.turns, conversation.tokens_per_turn
    cuts = {0, 1, turns}
    if step:
        long_enough = ceil((minimum - first) / step)
        cuts |= {long_enough, long_enough + 1, *(floor((t - first) / step) + 1 for t in tiers)}
    for start, end in pairwise(sorted(cut for cut in cuts if 0 <= cut <= turns)):
        size = first + step * Decimal(start + end - 1) / 2
        yield Turns(Decimal(end - start) / turns, size, size - step if start else Decimal(0))


def warmth(request: EstimateRequest, traffic: Traffic, ttl_seconds: Decimal) -> Warmth:
    per_prefix = request.monthly_requests / traffic.distinct_prefixes
    arrivals, window = per_prefix / (active_hours_per_month(traffic) * 3600), ttl_seconds
    conversation = request.conversation
    survives = conversation is not None and conversation.pause_seconds <= ttl_seconds
    if conversation and survives:
        # Its turns overlap in the cache, so a conversation counts once, for its whole length.
        arrivals /= conversation.turns
        window += (conversation.turns - 1) * conversation.pause_seconds
    chance = warm_chance(float(arrivals), float(window), float(traffic.active_hours_per_day))
    return Warmth(ttl_seconds, float(arrivals), float(window), Decimal(repr(chance)), survives)


def warm_chance(per_second: float, window_seconds: float, active_hours: float = 24) -> float:
    """1 − e^(−λT), averaged over the active day, early in which part of T falls in the night."""
    if active_hours == 24 or not per_second:
        return -expm1(-per_second * window_seconds)
    active = active_hours * 3600
    whole_days, rest = divmod(window_seconds, SECONDS_PER_DAY)
    # The active time within the window stays at `low`, climbs with the clock, then stays at `high`.
    low, high = max(0.0, rest - (SECONDS_PER_DAY - active)), min(rest, active)
    climbing = exp(-per_second * low) * -expm1(-per_second * (high - low)) / per_second
    cold = low * exp(-per_second * low) + climbing + (active - high) * exp(-per_second * high)
    return max(0.0, 1 - exp(-per_second * whole_days * active) * cold / active)


def active_hours_per_month(traffic: Traffic) -> Decimal:
    return HOURS_PER_MONTH * traffic.active_hours_per_day / 24


def explicit_caches_per_month(traffic: Traffic) -> Decimal:
    """Each prefix's cache is made every morning, or once a month if traffic never stops."""
    days = 1 if traffic.active_hours_per_day == 24 else Decimal(HOURS_PER_MONTH) / 24
    return Decimal(traffic.distinct_prefixes) * days
