"""A reconciliation's tables, on the page and on a terminal alike."""

from functools import partial

from cachemeter.common.formatting import money, signed
from cachemeter.logs.reconciliation.causes import LABELS
from cachemeter.logs.reconciliation.result import GROUPINGS, Reconciliation
from cachemeter.reports.table import Column, Table


def cause_lines(found: Reconciliation) -> list[tuple[str, str, str]]:
    """Each cause's name, amount and explanation."""
    return [
        (LABELS[cause.cause], signed(cause.amount, found.currency), cause.explanation)
        for cause in found.causes
    ]


def line_table(found: Reconciliation, by: str) -> Table:
    lines, currency = found.grouped(by), found.currency
    amount = partial(money, currency=currency)
    names = {
        "day": Column("Day (UTC)", [str(line.day or "No date") for line in lines]),
        "model": Column("Model or item", [line.model for line in lines]),
    }
    columns = [names[name] for name in GROUPINGS[by]]
    if found.is_itemised and by == "both":
        columns.append(Column("Likely cause", [LABELS.get(n.cause or "", "") for n in lines]))
    columns.append(Column(f"Computed ({currency})", [line.computed for line in lines], amount))
    if found.is_itemised:
        columns += [
            Column(f"Billed ({currency})", [line.billed for line in lines], amount),
            Column(f"Gap ({currency})", [n.gap for n in lines], partial(signed, currency=currency)),
        ]
    return Table(columns, blank="unpriced")
