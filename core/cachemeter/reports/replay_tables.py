"""A replay's tables, which the command and the page both show."""

from collections.abc import Sequence

from cachemeter.common.formatting import count, duration, money, percent
from cachemeter.replays.billing.bills import Bill
from cachemeter.replays.points import CapacityPoint, LifetimePoint, share_of_input
from cachemeter.replays.result import Replay
from cachemeter.reports.table import Column, Table

_NOT_NAMED = "Not named"


def lifetime_table(replay: Replay) -> Table:
    points = replay.by_ttl
    return _curve_table(replay, "Lifetime", [duration(p.ttl_seconds) for p in points], points)


def capacity_table(replay: Replay) -> Table:
    points = replay.by_capacity
    return _curve_table(replay, "Capacity in tokens", list(map(capacity_text, points)), points)


def bill_table(bill: Bill) -> Table:
    options = bill.options
    cheapest = None if bill.lifetime_is_assumed else bill.best
    labels = [f"{o.label} (cheapest)" if o is cheapest else o.label for o in options]
    written = [share_of_input(o.cache_write_tokens, bill.input_tokens) for o in options]
    columns = [
        Column("Option", labels),
        Column("Hit rate", [option.hit_rate for option in options], percent),
        Column("Written", written, percent),
        Column("Bill", [option.cost for option in options], money),
        Column("Saving", [option.saving for option in options], money),
    ]
    if any(option.cost_with_ideal_markers is not None for option in options):
        ideal = [o.cost_with_ideal_markers if o.ttl_seconds else o.cost for o in options]
        columns.append(Column("Bill with ideal markers", ideal, money))
    return Table(columns)


def observed_table(replay: Replay) -> Table:
    pairs = [(entry, point) for entry in replay.money.observed for point in entry.predicted]
    return Table(
        [
            Column("Model in the log", [entry.model or _NOT_NAMED for entry, _ in pairs]),
            Column("Lifetime", [duration(point.ttl_seconds) for _, point in pairs]),
            Column("Requests", [entry.requests for entry, _ in pairs], count),
            Column("Predicted", [point.hit_rate for _, point in pairs], percent),
            Column("Observed", [entry.hit_rate for entry, _ in pairs], percent),
        ]
    )


def divergence_table(replay: Replay) -> Table:
    found = replay.divergences
    return Table(
        [
            Column("Place", [f"{rank}. {each.place}" for rank, each in enumerate(found, 1)]),
            Column("Model", [each.model or _NOT_NAMED for each in found]),
            Column("Requests", [each.requests for each in found], count),
            Column("Tokens lost", [each.lost_tokens for each in found], count),
            Column("Dollars lost", [each.cost for each in found], money),
        ]
    )


def capacity_text(point: CapacityPoint) -> str:
    tokens, gib = count(point.capacity_tokens), point.capacity_gib
    if gib is None:
        return tokens
    return f"{tokens} ({count(gib) if gib >= 100 else f'{gib:.3g}'} GiB)"


def _curve_table(
    replay: Replay, header: str, names: list[str], points: Sequence[LifetimePoint | CapacityPoint]
) -> Table:
    return Table(
        [
            Column(header, [*names, "Unlimited"]),
            Column("Hit tokens", [*(p.hit_tokens for p in points), replay.reusable_tokens], count),
            Column("Hit rate", [*(p.hit_rate for p in points), replay.ceiling], percent),
        ]
    )
