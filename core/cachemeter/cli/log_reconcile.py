"""`cachemeter logs reconcile`: computed cost against the provider's bill."""

from typing import TYPE_CHECKING, Annotated

import typer

from cachemeter.cli.console import JsonFlag, print_table, say, sources
from cachemeter.cli.log_filters import with_selection
from cachemeter.cli.log_output import OutputOption, print_notes, report

if TYPE_CHECKING:
    from cachemeter.logs.queries.selection import Selection
    from cachemeter.logs.reconciliation.result import Reconciliation

commands = typer.Typer()


@commands.command()
@with_selection
def reconcile(
    selection: "Selection",
    bill: Annotated[
        list[str] | None,
        typer.Option(metavar="PATH", help="The provider's cost export, unless it is among PATH."),
    ] = None,
    invoice_total: Annotated[
        str | None,
        typer.Option("--invoice-total", "--invoice", metavar="AMOUNT", help="Or only its total."),
    ] = None,
    currency: Annotated[
        str | None, typer.Option(metavar="CODE", help="The bill's, where there are several.")
    ] = None,
    by: Annotated[
        str, typer.Option(metavar="day|model|both", help="The rows of the printed table.")
    ] = "both",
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

    report(selection, found, print_text, json, output)
