"""The filter options that every `logs` command takes."""

import inspect
from functools import wraps
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cachemeter.cli.log_options import Command, loads_logs
from cachemeter.common.errors import InputError, fields_named, quoted

if TYPE_CHECKING:
    from cachemeter.logs.explorer import Logs
    from cachemeter.logs.queries.filters import FilterOptions

_FLAGS = {"key_id": "--key", "project_id": "--project"}


def _option(metavar: str, text: str, *flags: str) -> Any:
    return typer.Option(*flags, metavar=metavar, help=text)


def filter_options(
    time_range: Annotated[
        str | None, _option("LENGTH", "Such as 30m, 24h or 7d, back from the newest row.")
    ] = None,
    start: Annotated[str | None, _option("TIME", "Such as 2026-08-24 or 2026-08-24T09:30.")] = None,
    end: Annotated[str | None, _option("TIME", "The first time that is left out.")] = None,
    zone: Annotated[
        str | None, _option("NAME", "The reporting time zone; UTC by default.", "--zone", "--tz")
    ] = None,
    model: Annotated[list[str] | None, _option("NAME", "Only this model.")] = None,
    key_id: Annotated[
        list[str] | None, _option("ID|NAME", "Only this key.", "--key", "--key-id")
    ] = None,
    project_id: Annotated[
        list[str] | None, _option("ID|NAME", "Only this project.", "--project", "--project-id")
    ] = None,
    status: Annotated[
        list[str] | None, _option("CODE", "Such as 429, 5xx, success or error.")
    ] = None,
    where: Annotated[
        list[str] | None,
        _option("DIMENSION=VALUE", "Such as user=emp-4092 or tag:team=search; null for none."),
    ] = None,
) -> "FilterOptions":
    matches: dict[str, list[str | None]] = {}
    for text in filter(str.strip, where or ()):
        name, equals, value = text.partition("=")
        if not equals:
            raise InputError(f"--where takes a pair such as user=emp-4092, not {quoted(text)}.")
        if value.strip():
            matches.setdefault(name.strip(), []).append(None if value == "null" else value)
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
    }


def with_selection(command: Command) -> Command:
    """Give a command the paths, loading options and filters, and pass it the selection first."""
    first, *own = inspect.signature(command).parameters.values()
    shared = inspect.signature(filter_options).parameters
    parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in (first, *own, *shared.values())]
    flags = {p.name: f"--{p.name.replace('_', '-')}" for p in parameters} | _FLAGS

    @wraps(command)
    def run(logs: "Logs", **given: Any) -> None:
        filters = filter_options(**{name: given.pop(name) for name in shared})
        with fields_named(lambda field: flags.get(field, field)):
            command(logs.select(**filters), **given)

    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return loads_logs(run)
