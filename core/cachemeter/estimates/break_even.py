"""The hit rate at which a cached bill comes down to the one that it is compared with."""

from collections.abc import Sequence
from decimal import Decimal
from itertools import pairwise

# Two equal bills, summed in a different order, can differ in Decimal's last digits.
_NOISE = Decimal("1e-20")


def cache_break_even(
    input_rate: Decimal, read_rate: Decimal, write_rate: Decimal
) -> Decimal | None:
    """The share of cacheable tokens to be read, the rest being written, to match plain input.

    It is (write − input) / (write − read): 0 with no write premium, None if no share is enough.
    """
    return break_even([(Decimal(0), write_rate), (Decimal(1), read_rate)], input_rate)


def break_even(curve: Sequence[tuple[Decimal, Decimal]], baseline: Decimal) -> Decimal | None:
    """The lowest hit rate that costs no more than `baseline`, or None.

    `curve` holds (hit rate, cost) in rising order of hit rate, and is straight between them.
    """
    excess = [(hit_rate, -saving(baseline, cost)) for hit_rate, cost in curve]
    if excess[0][1] <= 0:
        return excess[0][0]
    for (low, over), (high, under) in pairwise(excess):
        if under <= 0:
            return low + (high - low) * over / (over - under)
    return None


def saving(baseline: Decimal, cost: Decimal) -> Decimal:
    """Baseline less cost, which is exactly zero when they are the same bill."""
    difference = baseline - cost
    return difference if abs(difference) > baseline * _NOISE else Decimal(0)
