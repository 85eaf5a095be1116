"""`cachemeter logs reconcile`: computed cost against the provider's bill."""

from typing import TYPE_CHECKING, Annotated

import typer

from cachemeter.cli.console import JsonFlag, option, print_table, say, sources
from cachemeter.cli.logs.delivery import OutputOption, deliver, print_notes
from cachemeter.cli.logs.filter_options import with_selection

if TYPE_CHECKING:
    from cachemeter.logs.queries.selection import Selection
    from cachemeter.logs.reconciliation.result import Reconciliation

commands = typer.Typer()


@commands.command()
@with_selection
def reconcile(
    selection: "Selection",
    bill: Annotated[
        list[str] | None, option("PATH", "The provider's cost export, unless it is among PATH.")
    ] = None,
    invoice_total: Annotated[
        str | None, option("AMOUNT", "Or only its total.", "--invoice-total", "--invoice")
    ] = None,
    currency: Annotated[str | None, option("CODE", "The bill's, where there are several.")] = None,
    by: Annotated[str, option("day|model|both", "The rows of the printed table.")] = "both",
    json: JsonFlag = False,
    output: OutputOption = None,
) -> None:
    """Computed against billed cost by day and model, and what explains the gap."""
    from cachemeter.logs.export import refuse_to_replace_a_log
    from cachemeter.logs.reconciliation.reconcile import load_bill, reconcile
    from cachemeter.reports.reconciliation import cause_lines, line_table

    billed = load_bill(sources(bill), selection.store) if bill else None
    if billed and output:
        refuse_to_replace_a_log(billed, output)
    found = reconcile(selection, billed, invoice_total, currency)
    table = line_table(found, by)

    def print_text(found: "Reconciliation", _: "Selection") -> None:
        say(found.headline())
        if not found.agrees:
            say("", "Likely causes")
            say(*(f"  {name}, {amount}. {why}" for name, amount, why in cause_lines(found)))
        print_table(table)
        print_notes(found.notes)

    deliver(selection, found, print_text, json, output)
