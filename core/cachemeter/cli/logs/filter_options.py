"""The filter options that every `logs` command takes."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Annotated, Any

from cachemeter.cli.console import flag_for, option
from cachemeter.cli.logs.load_options import Command, loads_logs, pairs
from cachemeter.common.errors import InputError, fields_named

if TYPE_CHECKING:
    from cachemeter.logs.explorer import Logs
    from cachemeter.logs.queries.filters import FilterOptions

_FLAGS = {"key_id": "--key", "project_id": "--project", "memory_limit": "--memory-limit"}


def filter_options(
    time_range: Annotated[
        str | None,
        option("LENGTH", "Such as 24h or 7d, back from the newest row.", "--time-range", "--last"),
    ] = None,
    start: Annotated[
        str | None, option("TIME", "Such as 2026-08-24 or 2026-08-24T09:30.", "--start", "--since")
    ] = None,
    end: Annotated[str | None, option("TIME", "The first time that is left out.")] = None,
    zone: Annotated[
        str | None,
        option("NAME", "The reporting time zone; UTC by default.", "--zone", "--tz", "--timezone"),
    ] = None,
    model: Annotated[list[str] | None, option("NAME", "Only this model.")] = None,
    key_id: Annotated[
        list[str] | None, option("ID|NAME", "Only this key.", "--key", "--key-id")
    ] = None,
    project_id: Annotated[
        list[str] | None, option("ID|NAME", "Only this project.", "--project", "--project-id")
    ] = None,
    status: Annotated[
        list[str] | None, option("CODE", "Such as 429, 5xx, success or error.")
    ] = None,
    where: Annotated[
        list[str] | None,
        option("DIMENSION=VALUE", "Such as user=emp-4092 or tag:team=search; null for none."),
    ] = None,
    exchange_rate: Annotated[
        list[str] | None,
        option("CODE=N", "Total a currency in US dollars, at N to the dollar: PKR=280."),
    ] = None,
) -> "FilterOptions":
    matches: dict[str, list[str | None]] = {}
    for name, value in pairs(where, "--where", "user=emp-4092"):
        if value:
            matches.setdefault(name, []).append(None if value == "null" else value)
    return {
        "time_range": time_range,
        "start": start,
        "end": end,
        "zone": zone,
        "model": model,
        "key_id": key_id,
        "project_id": project_id,
        "status": status,
        "where": matches,
        "exchange_rate": dict(pairs(exchange_rate, "--exchange-rate", "PKR=280")),
    }


def with_selection(command: Command) -> Command:
    """Give a command the paths, loading options and filters, and pass it the selection first."""
    first, *own = inspect.signature(command).parameters.values()
    shared = inspect.signature(filter_options).parameters
    parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in (first, *own, *shared.values())]
    flags = {p.name: flag_for(p.name) for p in parameters} | _FLAGS

    @wraps(command)
    def run(logs: "Logs", **given: Any) -> None:
        filters = filter_options(**{name: given.pop(name) for name in shared})
        with fields_named(lambda field: flags.get(field, field)):
            command(logs.select(**filters).spelt_right(), **given)

    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return loads_logs(run)


def among_paths(name: str, is_it: Callable[[str], bool]) -> Callable[[Command], Command]:
    """Let an option's value stand bare, before or after the paths."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def run(paths: list[str], **given: Any) -> None:
            if given[name] is None and (bare := next(filter(is_it, paths), None)):
                given[name] = bare
                paths.remove(bare)
            if not paths:
                raise InputError("Name the logs too: a file, a folder or - for standard input.")
            command(paths=paths, **given)

        return run

    return decorate
