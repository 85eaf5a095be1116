"""Pricing any rows of a loaded store afresh, without changing it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from uuid import uuid4

from cachemeter.logs.costs import priced
from cachemeter.logs.loading.runner import running
from cachemeter.logs.rate_bands import Matcher, make_bands
from cachemeter.logs.store import LogStore, Parameters
from cachemeter.logs.table import TYPES
from cachemeter.pricing.book import PriceBook


@contextmanager
def priced_rows(
    store: LogStore,
    rows: str,
    book: PriceBook,
    parameters: Parameters = None,
    *,
    keep: Sequence[str] = (),
    with_units: bool = True,
) -> Iterator[str]:
    """SQL, good within the block, for a SELECT of request rows at the book's rates.

    `keep` names any other columns of `rows` to pass on.
    """
    bands = f"rate_bands_{uuid4().hex}"
    aliases = {name: to for name, to in store.options.aliases.items() if book.find(to)}
    assumed = store.options.assume_model
    options = store.options.model_copy(
        update={"aliases": aliases, "assume_model": assumed if book.find(assumed or "") else None}
    )
    with running(store) as runner:
        make_bands(runner, rows, Matcher(book, options), bands, parameters)
        try:
            with_prices = priced(rows, bands, with_units=with_units)
            yield f"SELECT {', '.join([*TYPES, *keep])} FROM ({with_prices})"
        finally:
            runner.run(f"DROP TABLE {bands}")
