"""Reconciling the selected requests with a cost export, or with an invoice's total."""

import re
from collections import defaultdict
from datetime import date, datetime, time
from zoneinfo import ZoneInfo

from cachemeter.common.errors import InputError, quoted, quoted_path
from cachemeter.common.formatting import counted, money
from cachemeter.common.validation import Typed
from cachemeter.logs.loading.engine import MappingNeededError
from cachemeter.logs.loading.files import Sources
from cachemeter.logs.queries.clock import DAY, TICK, to_wall
from cachemeter.logs.queries.selection import Selection
from cachemeter.logs.reconciliation import causes, ledger
from cachemeter.logs.reconciliation.cells import pair
from cachemeter.logs.reconciliation.invoice import against_invoice
from cachemeter.logs.reconciliation.ledger import Charge, Usage
from cachemeter.logs.reconciliation.result import Line, Reconciliation, total
from cachemeter.logs.store import LogStore


def load_bill(paths: Sources, beside: LogStore) -> LogStore:
    """A cost export, or any table of days, models and costs, read as the logs' files were."""
    # The loader builds `Logs`, which imports this module.
    from cachemeter.logs.load import load_logs

    options = beside.options.model_copy(update={"columns": {}, "aliases": {}, "assume_model": None})
    try:
        bill = load_logs(paths, mapping=options).store
    except MappingNeededError:
        if not beside.options.columns:
            raise
        bill = load_logs(paths, mapping=options, columns=beside.options.columns).store
    if not ledger.has_bill(bill) and (file := ledger.request_log_in(bill, beside)):
        bill.close()
        raise InputError(
            f"{quoted_path(file)} is a log of usage, not a bill. Give the provider's cost export, "
            "or a table of days, models and costs, as `bill`."
        )
    return bill


def reconcile(
    selection: Selection,
    bill: LogStore | None = None,
    invoice_total: Typed | None = None,
    currency: str | None = None,
) -> Reconciliation:
    """With neither a `bill` nor a total, the cost export that was loaded with the logs is used."""
    currency = (currency or "").strip().upper() or None
    if currency and not re.fullmatch("[A-Z]{3}", currency):
        raise InputError(f"`currency` must be a code such as USD, not {quoted(currency)}.")
    if invoice_total is not None:
        if bill:
            raise InputError("Give `bill` or `invoice_total`, not both.")
        return against_invoice(selection, invoice_total, currency)
    if bill is None and not ledger.has_bill(selection.store):
        raise InputError(
            "There is nothing to compare with. Give the provider's cost export as `bill`, "
            "or the amount as `invoice_total`."
        )
    return _against_export(selection, bill or selection.store, currency)


def _against_export(selection: Selection, bill: LogStore, wanted: str | None) -> Reconciliation:
    currency = ledger.choose_currency(bill, ledger.bill_lines(bill), wanted)
    charges = ledger.read_charges(bill, currency, selection.store)
    if days := _days_of(selection):
        first, last = days
        start, end = datetime.combine(first, time()), datetime.combine(last, time()) + DAY
        selection = selection.during(selection.window.between(start, end))
        charges = [charge for charge in charges if charge.day and first <= charge.day <= last]
    usage = ledger.read_usage(selection, currency, direct=ledger.has_bill(bill))
    filters, notes = selection.filters, []
    if filters.model:
        chosen = {part.priced_as or part.model for part in usage}
        charges = [charge for charge in charges if (charge.priced_as or charge.model) in chosen]
    if any((filters.key_id, filters.project_id, filters.status, filters.where, filters.subset)):
        notes.append("Only the period and the model narrow the bill. Other filters do not.")
    if not charges:
        raise InputError("The bill has no line for the chosen period and models.")
    usage, left_out = _covered(usage, charges, currency)
    notes += [*left_out, *ledger.gaps_in(selection.store, usage), *_gaps_in_bill(bill, selection)]
    cells = pair(usage, charges)
    explained = list(zip(cells, causes.explain(cells), strict=True))
    return Reconciliation(
        currency,
        computed=total(part.cost for part in usage) if usage else 0,
        billed=sum(charge.amount for charge in charges),
        lines=tuple(
            Line(cell.day, cell.name, cell.computed, cell.billed, reason and reason[0])
            for cell, reason in explained
        ),
        causes=causes.gather((reason, c.name, c.gap) for c, reason in explained if reason),
        unpriced_rows=sum(part.unpriced_rows for part in usage),
        notes=tuple(notes),
    )


def _days_of(selection: Selection) -> tuple[date, date] | None:
    """A bill's days are UTC days and cannot be split, whatever zone the dates were typed in."""
    window, filters = selection.window, selection.filters
    if window.time_range == "all" or not (window.start and window.end):
        return None
    zone = window.zone if window.time_range == "custom" else ZoneInfo("UTC")
    first, last = to_wall(window.start, zone).date(), to_wall(window.end - TICK, zone).date()
    # An end that was left open takes in the bill's days too, not only the logs'.
    if window.time_range == "custom" and not filters.time_range:
        first = first if filters.start else date(1900, 1, 1)
        last = last if filters.end else date(3000, 1, 1)
    return first, last


def _covered(
    usage: list[Usage], charges: list[Charge], currency: str
) -> tuple[list[Usage], list[str]]:
    """The usage that this bill could hold, and a sentence for each part that it could not."""
    days: dict[str | None, list[date]] = {}
    for charge in charges:
        days.setdefault(charge.provider, []).extend([charge.day] if charge.day else [])
    spans = {provider: (min(d), max(d)) if d else None for provider, d in days.items()}
    sellers = {charge.model: charge.provider for charge in charges if charge.model}
    kept, left_out = [], defaultdict(list)
    for part in usage:
        vendor = part.vendor or sellers.get(part.model or "")
        if None not in spans and (part.is_resold or vendor not in spans):
            left_out["is another provider's"].append(part)
        elif not (span := spans.get(vendor, spans.get(None))):
            kept.append(part)
        elif part.day is None:
            left_out["has no time"].append(part)
        elif span[0] <= part.day <= span[1]:
            kept.append(part)
        else:
            left_out["falls outside the bill's dates"].append(part)
    costs = {why: total(part.cost for part in parts) for why, parts in left_out.items()}
    return kept, [
        f"Left out: {'unpriced' if cost is None else money(cost, currency) + ' of'} usage "
        f"that {why}."
        for why, cost in costs.items()
    ]


def _gaps_in_bill(bill: LogStore, selection: Selection) -> list[str]:
    if bill is selection.store:
        return []
    rejected = bill.report.rejected_rows
    unread = [f"{counted(rejected, 'row')} of the bill could not be read."] if rejected else []
    return [*unread, *(skipped.reason for skipped in bill.report.skipped_files[:3])]
