"""Reconciling the selected requests with the one figure at the foot of an invoice."""

import re

from cachemeter.common.errors import InputError, fields_named
from cachemeter.common.validation import Amount, Checked, Typed
from cachemeter.logs.queries.selection import Selection
from cachemeter.logs.reconciliation import causes, ledger
from cachemeter.logs.reconciliation.cells import pair
from cachemeter.logs.reconciliation.result import ROUNDING, Line, Reconciliation, total

_SIGNS = {"$": "USD", "€": "EUR", "£": "GBP", "₹": "INR", "¥": "JPY", "Rs": "PKR"}
_CURRENCY_MARK = re.compile(r"[$€£₹¥]|Rs|(?<![A-Za-z])[A-Za-z]{3}(?![A-Za-z])")


class _Invoice(Checked):
    invoice_total: Amount


def against_invoice(selection: Selection, given: Typed, wanted: str | None) -> Reconciliation:
    billed, wanted = _checked_total(given, wanted)
    rows = selection.records(f"""
        SELECT DISTINCT {selection.currency_sql} AS currency FROM requests
        WHERE {selection.where} AND cost <> 0 ORDER BY ALL
    """)
    held = [row["currency"] for row in rows] or ["USD"]
    currency = wanted or held[0]
    known = (*held, *dict(selection.filters.exchange_rate), "USD")
    if currency not in known or (wanted is None and len(held) > 1):
        raise InputError(
            f"The logs' costs are in {' and '.join(held)}, and currencies are never converted "
            "without an `exchange_rate`. Set `currency` to that of the invoice, and give its "
            "total in one of these."
        )
    usage = ledger.read_usage(selection, currency, direct=False)
    computed = total(part.cost for part in usage)
    gap = billed - (computed or 0)
    unpriced = [part.model or "an unnamed model" for part in usage if part.unpriced_rows]
    reason, names = "unexplained", ["these requests"]
    if abs(gap) <= 0.005 + 1e-9:
        reason = ROUNDING
    elif abs(billed - (total(part.list_cost for part in usage) or 0)) <= 0.005:
        reason = "reported_cost"
    elif gap > 0 and unpriced:
        reason, names = "unpriced", unpriced
    notes = ledger.gaps_in(selection.store, usage)
    if selection.window.start:
        notes.insert(0, f"The invoice is taken to cover {selection.window.describe()}.")
    if len({*held, currency}) > 1:
        how = "are at list prices" if currency == "USD" else "are left out"
        notes.append(f"Any requests that were charged in another currency {how}.")
    return Reconciliation(
        currency,
        computed,
        billed,
        lines=tuple(Line(c.day, c.name, c.computed, None) for c in pair(usage, [])),
        causes=causes.gather(((reason, ""), n, gap / len(names)) for n in names if abs(gap) > 1e-9),
        unpriced_rows=sum(part.unpriced_rows for part in usage),
        notes=tuple(notes),
    )


def _checked_total(given: Typed, currency: str | None) -> tuple[float, str | None]:
    """The amount, and its currency, which a sign or a code beside it may give."""
    amount: object = given
    if isinstance(given, str) and (mark := _CURRENCY_MARK.search(given)):
        amount, marked = given.replace(mark[0], "", 1), _SIGNS.get(mark[0], mark[0].upper())
        if currency not in (None, marked):
            raise InputError(f"`invoice_total` is in {marked}, but `currency` is {currency}.")
        currency = marked
    with fields_named(lambda _: "invoice_total"):
        return float(_Invoice.check({"invoice_total": amount}, typed=True).invoice_total), currency
