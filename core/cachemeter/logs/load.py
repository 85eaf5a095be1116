"""Loading exported logs, in any mix of formats, into one priced request table."""

from collections.abc import Mapping

from cachemeter.common.errors import InputError
from cachemeter.common.files import StrPath
from cachemeter.logs.explorer import Logs
from cachemeter.logs.formats.table import field_named
from cachemeter.logs.loading.engine import fill
from cachemeter.logs.loading.files import Sources, find_files
from cachemeter.logs.loading.options import LoadOptions, load_mapping
from cachemeter.logs.loading.runner import Progress, running
from cachemeter.logs.store import LogStore
from cachemeter.pricing.book import PriceBook
from cachemeter.pricing.rate_card import RateCard


def load_logs(
    paths: Sources,
    *,
    rate_card: RateCard | StrPath | None = None,
    columns: Mapping[str, str] | None = None,
    aliases: Mapping[str, str] | None = None,
    assume_model: str | None = None,
    date_order: str | None = None,
    decimal_mark: str | None = None,
    overlap: str | None = None,
    mapping: LoadOptions | StrPath | None = None,
    memory_limit: str | None = None,
    totals_only: bool = False,
    progress: Progress | None = None,
) -> Logs:
    """Load files, folders, globs or open binary files, whatever their format.

    `columns` names a table's column for a field, as in {"input_tokens": "Tokens sent"}, and
    `aliases` the model to price a name as. `mapping` is a saved file of such options, which the
    other arguments override. `logs.store.report` says what was read and what was left out.
    `totals_only` is quicker, and leaves out details such as keys, projects, users and tags.
    """
    saved = mapping if isinstance(mapping, LoadOptions | None) else load_mapping(mapping)
    given = {
        "columns": columns or {},
        "aliases": aliases or {},
        "assume_model": assume_model,
        "date_order": date_order,
        "decimal_mark": decimal_mark,
        "overlap": overlap,
    }
    options = (saved or LoadOptions()).updated(LoadOptions.check(given))
    fields = {field_named(name): column for name, column in options.columns.items()}
    options = options.model_copy(update={"columns": fields})
    store = LogStore(PriceBook.open(rate_card), memory_limit)
    try:
        with running(store, progress) as runner:
            runner.step("Opening", until=0)
            fill(store, runner, find_files(paths, store.folder), options, totals_only=totals_only)
    except BaseException as error:
        store.close()
        if isinstance(error, OSError):
            raise InputError(f"Cannot load the logs: {error.strerror}.") from None
        raise
    return Logs(store)
