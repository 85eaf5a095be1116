"""The paths and options that every command takes when it loads logs."""

import inspect
from collections.abc import Callable, Iterator
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cachemeter.cli.console import LogPaths, RateCardOption, flag_for, option, sources
from cachemeter.cli.long_runs import progress_bar
from cachemeter.common.errors import InputError, fields_named, quoted

if TYPE_CHECKING:
    from cachemeter.logs.explorer import Logs

Command = Callable[..., None]

_FLAGS = {"columns": "--map", "aliases": "--alias"}


def open_logs(
    paths: LogPaths,
    rate_card: RateCardOption = None,
    columns: Annotated[
        list[str] | None, option("FIELD=COLUMN", "Read a field from a table's column.", "--map")
    ] = None,
    aliases: Annotated[
        list[str] | None, option("NAME=MODEL", "Price a name in the log as a model.", "--alias")
    ] = None,
    assume_model: Annotated[
        str | None, option("MODEL", "Price rows that name no model as this.")
    ] = None,
    date_order: Annotated[
        str | None, option("day-first|month-first", "How to read 03/04/2026.")
    ] = None,
    decimal_mark: Annotated[str | None, option("dot|comma", "How to read 1,234.")] = None,
    overlap: Annotated[
        str | None, option("same|separate", "Is a usage export the other logs' traffic?")
    ] = None,
    mapping: Annotated[Path | None, option("FILE", "Saved column mappings and aliases.")] = None,
    memory_limit: Annotated[
        str | None, option("SIZE", "Spill to disk past this, such as 4GB.")
    ] = None,
    totals_only: bool = False,
) -> "Logs":
    from cachemeter.logs.load import load_logs

    with fields_named(_flag), progress_bar() as progress:
        return load_logs(
            sources(paths),
            rate_card=rate_card,
            columns=dict(pairs(columns, "--map", "input_tokens=Prompt")),
            aliases=dict(pairs(aliases, "--alias", "prod-chat=gpt-4o")),
            assume_model=assume_model,
            date_order=date_order,
            decimal_mark=decimal_mark,
            overlap=overlap,
            mapping=mapping,
            memory_limit=memory_limit,
            totals_only=totals_only,
            progress=progress,
        )


def loads_logs(command: Command) -> Command:
    """Give a command the options of `open_logs`, and pass it the logs as its first argument.

    Where that argument defaults to None, the paths are optional. A command that has its own
    `rate_card` parameter is passed that too.
    """
    first, *own = inspect.signature(command).parameters.values()
    paths, *shared, _ = inspect.signature(open_logs).parameters.values()
    if first.default is None:
        help_text = "Logs for the Logs page and the HTTP API."
        argument = typer.Argument(metavar="[LOG_PATH]...", help=help_text)
        paths = paths.replace(default=None, annotation=Annotated[list[str] | None, argument])
    parameters = {p.name: p.replace(kind=p.KEYWORD_ONLY) for p in (paths, *own, *shared)}

    @wraps(command)
    def run(**given: Any) -> None:
        options = {p.name: given[p.name] for p in shared}
        options["totals_only"] = _is_plain_summary(command, given)
        logs = open_logs(given["paths"], **options) if given["paths"] else None
        command(logs, **{p.name: given[p.name] for p in own})

    run.__signature__ = inspect.Signature(list(parameters.values()))  # type: ignore[attr-defined]
    run.__annotations__ = {name: p.annotation for name, p in parameters.items()}
    return run


def _is_plain_summary(command: Command, given: dict[str, Any]) -> bool:
    """Whether the answer cannot depend on a key, project, user or tag."""
    return (
        command.__name__ == "summary"
        and given["by"] in (None, "hour", "day", "week", "month", "model", "provider")
        and not any(given[name] for name in ("key_id", "project_id", "where"))
    )


def _flag(field: str) -> str:
    """A field of a rate card keeps its own name."""
    is_option = field in inspect.signature(open_logs).parameters
    return _FLAGS.get(field, flag_for(field)) if is_option else field


def pairs(given: list[str] | None, flag: str, example: str) -> Iterator[tuple[str, str]]:
    for text in filter(str.strip, given or ()):
        name, equals, value = text.partition("=")
        if not equals:
            raise InputError(f"{flag} takes a pair such as {example}, not {quoted(text)}.")
        yield name.strip(), value.strip()
