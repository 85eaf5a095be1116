"""What the Logs page keeps for one visitor: the drill-down, the open view and recent results."""

import weakref
from collections.abc import Callable, Hashable
from typing import Any, Concatenate, ParamSpec, TypeVar

import streamlit as st

from cachemeter.common.errors import InputError
from cachemeter.logs.explorer import Logs
from cachemeter.logs.queries.filters import FilterOptions
from cachemeter.logs.queries.selection import Selection

Result = TypeVar("Result")
Options = ParamSpec("Options")

VIEW = "logs_view"
_MOST_RESULTS = 48
_AS_DIMENSIONS = {"model": "model", "key_id": "key", "project_id": "project"}


def follow(logs: Logs | None) -> None:
    """Other logs, or the same at other prices, make the results stale."""
    state = st.session_state
    known = state.get("logs_owner")
    if logs is not None and known and known() is logs:
        return
    state["logs_owner"] = logs and weakref.ref(logs)
    state["logs_results"] = {}
    identity = logs and (logs.profile.extent, [file.file for file in logs.store.report.files])
    if state.setdefault("logs_identity", identity) != identity:
        state["logs_identity"] = identity
        clear_filters()
    # A subset may name rows by number, which another load would change.
    drill().pop("subset", None)


def remembered(
    function: Callable[Concatenate[Selection, Options], Result],
    selection: Selection,
    *arguments: Options.args,
    **options: Options.kwargs,
) -> Result:
    """So that a rerun which changes nothing asks nothing. The arguments must be hashable."""
    results: dict[Hashable, Any] = st.session_state.setdefault("logs_results", {})
    key = (function, selection.filters, selection.window, arguments, tuple(options.items()))
    result: Result = (
        results.pop(key) if key in results else function(selection, *arguments, **options)
    )
    results[key] = result
    if len(results) > _MOST_RESULTS:
        del results[next(iter(results))]
    return result


def weakly(selection: Selection) -> Callable[[], Selection]:
    """For a callback, which Streamlit keeps after the visitor leaves and the logs should go."""
    profile, filters = weakref.ref(selection.profile), selection.filters

    def fetch() -> Selection:
        if (alive := profile()) is None:
            raise InputError("These logs have been closed.")
        return Selection.of(alive, filters)

    return fetch


def drill() -> dict[str, Any]:
    """Filters that came from a brush, a click or a finding: `start`, `end`, `where`, `subset`."""
    found: dict[str, Any] = st.session_state.setdefault("logs_drill", {})
    return found


def narrow(filters: FilterOptions, view: str | None = "Requests") -> None:
    """A callback that adds to the page's filters, and opens a view."""
    given: dict[str, Any] = {name: value for name, value in filters.items() if value is not None}
    where = drill().get("where", {}) | dict(given.pop("where", {}))
    where |= {name: given.pop(field) for field, name in _AS_DIMENSIONS.items() if field in given}
    drill().update(given, where=where)
    if view:
        open_view(view)


def widen(*names: str, dimension: str | None = None) -> None:
    for name in names:
        drill().pop(name, None)
    drill().get("where", {}).pop(dimension, None)


def open_view(view: str) -> None:
    st.session_state[VIEW] = view


def clear_filters() -> None:
    state = st.session_state
    state["logs_drill"] = {}
    # New keys, because a widget that is not on screen keeps its value when its key is deleted.
    state["logs_filter_round"] = state.get("logs_filter_round", 0) + 1


def filter_key(name: str) -> str:
    return f"logs_filter_{name}_{st.session_state.get('logs_filter_round', 0)}"
