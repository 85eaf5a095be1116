"""A replay's tables as text, which the command and the page both show."""

from typing import NamedTuple

from cachemeter.common.formatting import count, duration, money, percent
from cachemeter.replays.billing.bills import Bill
from cachemeter.replays.points import CapacityPoint
from cachemeter.replays.result import Replay


class Table(NamedTuple):
    headers: tuple[str, ...]
    rows: list[tuple[str, ...]]
    text_columns: int = 1
    """The rest are figures."""


def lifetime_table(replay: Replay) -> Table:
    rows: list[tuple[str, ...]] = [
        (duration(point.ttl_seconds), count(point.hit_tokens), percent(point.hit_rate))
        for point in replay.by_ttl
    ]
    return Table(("Lifetime", "Hit tokens", "Hit rate"), [*rows, _unlimited(replay)])


def capacity_table(replay: Replay) -> Table:
    rows: list[tuple[str, ...]] = [
        (capacity_text(point), count(point.hit_tokens), percent(point.hit_rate))
        for point in replay.by_capacity
    ]
    return Table(("Capacity in tokens", "Hit tokens", "Hit rate"), [*rows, _unlimited(replay)])


def bill_table(bill: Bill) -> Table:
    has_markers = any(option.cost_with_ideal_markers is not None for option in bill.options)
    rows: list[tuple[str, ...]] = []
    for option in bill.options:
        written = option.cache_write_tokens / bill.input_tokens if bill.input_tokens else None
        ideal = option.cost_with_ideal_markers if option.ttl_seconds else option.cost
        rows.append(
            (
                option.label
                + (" (cheapest)" if option is bill.best and not bill.lifetime_is_assumed else ""),
                percent(option.hit_rate),
                percent(written),
                money(option.cost),
                money(option.saving),
                *([money(ideal)] if has_markers else []),
            )
        )
    headers = ("Option", "Hit rate", "Written", "Bill", "Saving", "Bill with ideal markers")
    return Table(headers[: len(rows[0])], rows)


def observed_table(replay: Replay) -> Table:
    rows: list[tuple[str, ...]] = [
        (
            entry.model or "Not named",
            duration(point.ttl_seconds),
            count(entry.requests),
            percent(point.hit_rate),
            percent(entry.hit_rate),
        )
        for entry in replay.money.observed
        for point in entry.predicted
    ]
    headers = ("Model in the log", "Lifetime", "Requests", "Predicted", "Observed")
    return Table(headers, rows, text_columns=2)


def divergence_table(replay: Replay) -> Table:
    rows: list[tuple[str, ...]] = [
        (
            f"{rank}. {divergence.place}",
            divergence.model or "Not named",
            count(divergence.requests),
            count(divergence.lost_tokens),
            money(divergence.cost),
        )
        for rank, divergence in enumerate(replay.divergences, 1)
    ]
    return Table(
        ("Place", "Model", "Requests", "Tokens lost", "Dollars lost"), rows, text_columns=2
    )


def capacity_text(point: CapacityPoint) -> str:
    tokens, gib = count(point.capacity_tokens), point.capacity_gib
    if gib is None:
        return tokens
    return f"{tokens} ({count(gib) if gib >= 100 else f'{gib:.3g}'} GiB)"


def _unlimited(replay: Replay) -> tuple[str, ...]:
    return "Unlimited", count(replay.reusable_tokens), percent(replay.ceiling)
