"""The analytics endpoints, over the logs named on the command line."""

from collections.abc import Callable
from difflib import get_close_matches
from functools import partial
from typing import TYPE_CHECKING, Any

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import QueryParams
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from cachemeter.api import served
from cachemeter.api.responses import json_response, route
from cachemeter.common.errors import InputError, quoted

if TYPE_CHECKING:
    from cachemeter.logs.queries.selection import Selection

# The queries are imported inside each view, so that a server with no logs never loads DuckDB.

_FILTERS = ("time_range", "start", "end", "zone", "model", "key_id", "project_id", "status")
_REPEATABLE = ("model", "key_id", "project_id", "status")
# A dashboard may send one query string to every endpoint, with a stamp to defeat caches.
_HARMLESS = ("metric", "interval", "group_by", "limit", "offset", "_")


def routes() -> list[Route]:
    return [
        _route("/analytics/summary", _summary, "by"),
        _route("/analytics/timeseries", _timeseries, "metric", "interval", "group_by"),
        _route("/analytics/requests", _requests, "limit", "offset"),
        _route("/projects", partial(_names, kind="project")),
        _route("/keys", partial(_names, kind="key")),
    ]


def _summary(selection: "Selection", **options: Any) -> object:
    from cachemeter.logs.queries.summary import summarise

    return summarise(selection, **options).to_dict()


def _timeseries(selection: "Selection", **options: Any) -> object:
    from cachemeter.logs.queries.series import timeseries

    return timeseries(selection, **options).to_dict()


def _requests(selection: "Selection", **options: Any) -> object:
    from cachemeter.logs.queries.request_log import request_page

    return request_page(selection, **options).to_dict()


def _names(selection: "Selection", kind: str) -> object:
    return {f"{kind}s": [{"id": entry.id, "name": entry.name} for entry in selection.named(kind)]}


def _route(path: str, view: Callable[..., object], *own: str) -> Route:
    def answer(query: QueryParams) -> Response:
        logs = served.current().logs
        if logs is None and path.startswith("/analytics"):
            return json_response({"error": "analytics backend unavailable"}, 503)
        given = _parameters(query, (*_FILTERS, *own))
        if logs is None:
            return json_response({path.lstrip("/"): []})
        options = {name: given.pop(name) for name in own if name in given}
        return json_response(view(logs.select(**given), **options))

    async def handler(request: Request) -> Response:
        return await run_in_threadpool(answer, request.query_params)

    return route("GET", path, handler)


def _parameters(query: QueryParams, known: tuple[str, ...]) -> dict[str, Any]:
    """Blank is omitted. A misspelt filter is refused, since ignoring it would widen the answer."""
    given: dict[str, Any] = {}
    for name in query:
        values = [value for value in query.getlist(name) if value.strip()]
        if not values or (name in _HARMLESS and name not in known):
            continue
        if name not in known:
            close = get_close_matches(name[:40], known, n=1)
            hint = f"Did you mean `{close[0]}`?" if close else f"Use {', '.join(known)}."
            raise InputError(f"{quoted(name)} is not a parameter of this endpoint. {hint}")
        if len(values) > 1 and name not in _REPEATABLE:
            raise InputError(f"`{name}` is given more than once.")
        given[name] = values if name in _REPEATABLE else values[0]
    return given
