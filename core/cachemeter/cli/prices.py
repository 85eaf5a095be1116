"""`cachemeter prices`: browse the catalogue, or fetch a newer one."""

from typing import TYPE_CHECKING, Annotated

import typer

from cachemeter.cli.console import JsonFlag, RateCardOption, print_json, print_rows, say
from cachemeter.common.errors import InputError, quoted
from cachemeter.common.formatting import brief_rate, count

if TYPE_CHECKING:
    from cachemeter.pricing.price_list import PriceRow
    from cachemeter.pricing.rates import Rates

commands = typer.Typer()

_RATE_HEADERS = ["Input", "Cache read", "Cache write", "Long write", "Output"]


@commands.command()
def prices(
    search: Annotated[
        list[str] | None, typer.Argument(metavar="[WORD]...", help="Words in a model's name.")
    ] = None,
    model: Annotated[
        str | None, typer.Option(help="Show one model's rules and price history.")
    ] = None,
    rate_card: RateCardOption = None,
    update: Annotated[
        bool, typer.Option("--update", help="Download and keep the current list.")
    ] = False,
    url: Annotated[str | None, typer.Option(help="A mirror of the list, for --update.")] = None,
    reset: Annotated[bool, typer.Option("--reset", help="Go back to the bundled list.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Show prices in US dollars per million tokens, and cache rules."""
    from cachemeter.pricing import updates
    from cachemeter.pricing.book import PriceBook
    from cachemeter.pricing.price_list import price_list, price_row

    if update and reset:
        raise InputError("Give `--update` or `--reset`, not both.")
    if url is not None and not update:
        raise InputError("`--url` says where `--update` fetches from. Give both.")
    if reset:
        updates.reset_prices()
    if update:
        updates.update_prices(url)
    book = PriceBook.open(rate_card)
    words = " ".join(search or [])
    rows = [price_row(book.get(model))] if model else price_list(book, words)
    if not rows:
        raise InputError(f"No model's name holds {quoted(words)}.")
    if as_json:
        print_json({"models": [row.to_dict() for row in rows]})
    elif model:
        _print_model(rows[0])
    elif update or reset:
        say(f"Prices now come from {updates.edition()}.")
    else:
        cells = (
            [r.model.id, *_cells(r.rates), count(r.model.rules.minimum_prefix_tokens)] for r in rows
        )
        print_rows(["Model", *_RATE_HEADERS, "Minimum prefix"], cells)
        say("", f"US dollars per million tokens today, from {updates.edition()}.")


def _print_model(row: "PriceRow") -> None:
    from cachemeter.pricing.price_list import price_history, rule_facts

    say(row.model.id, *([row.quote.source, *row.quote.notes] if row.quote else []), "")
    history = ([day or "the start", *_cells(rates)] for day, rates in price_history(row.model))
    print_rows(["From", *_RATE_HEADERS], history)
    say("", *(f"{name}: {fact}" for name, fact in rule_facts(row.model.rules).items()))
    say(*(f"Rules: {source.text}, read {source.checked}." for source in row.model.rules.sources))


def _cells(rates: "Rates") -> list[str]:
    return [brief_rate(value) for value in rates.by_class().values()]
