"""What lies behind a finding: its route's hit rate over time, and two requests to compare."""

from dataclasses import dataclass, replace

from cachemeter.common.errors import InputError, quoted
from cachemeter.logs.loading.bodies import request_body
from cachemeter.logs.misses.misses_table import ensure_misses
from cachemeter.logs.misses.results import Finding, Route
from cachemeter.logs.misses.terms import SERVED, on_route
from cachemeter.logs.queries.filters import Filters
from cachemeter.logs.queries.selection import Selection
from cachemeter.logs.queries.series import Series, timeseries


@dataclass(frozen=True)
class BodyPair:
    previous: str
    missed: str
    model: str | None
    """As the catalogue names it."""


def hit_rate_trend(selection: Selection, finding: Finding) -> Series:
    """The window is widened where the drop came before it, to show the earlier level."""
    where = (*selection.filters.where, *Filters.check(finding.filters).where)
    route = Selection.of(selection.profile, selection.filters.model_copy(update={"where": where}))
    window, extent = selection.window, selection.profile.extent
    if extent and window.end and finding.since and finding.filters.get("start") != finding.since:
        route = route.during(replace(window, start=extent.oldest, time_range="custom"))
    return timeseries(route, "hit_rate", fill=True)


def example_row(selection: Selection, finding: Finding) -> int:
    """Its costliest miss within a conversation, or else its latest request that read least."""
    rows = Selection.of(selection.profile, Filters.check(finding.filters))
    [example] = selection.records(
        f"""
        SELECT row_id
        FROM (FROM requests WHERE {selection.where} AND {SERVED}
              AND row_id IN (SELECT row_id FROM requests WHERE {_renamed(rows.where)}))
        LEFT JOIN misses USING (row_id)
        ORDER BY missed_tokens DESC, cache_read_tokens, timestamp DESC, row_id DESC LIMIT 1
        """,
        {f"finding_{name}": value for name, value in rows.parameters.items()},
    )
    return int(example["row_id"])


def bodies_to_compare(selection: Selection, request: str | int) -> BodyPair:
    """A request, by its id or its row_id, and the one whose cache it should have read.

    That is the one before it in its thread, or else on the same key and model.
    """
    ensure_misses(selection.profile)
    name = str(request).encode(errors="replace").decode()
    found = selection.records(
        f"""
        SELECT row_id, timestamp, key_id, model, conversation_id, thread_id, priced_as
        FROM requests
        WHERE {"false" if isinstance(request, int) else "request_id = $name"}
           OR row_id = try_cast($name AS BIGINT)
        ORDER BY request_id = $name DESC LIMIT 1
        """,
        {"name": name},
    )
    if not found:
        raise InputError(f"No request has the id {quoted(request)}.")
    row = found[0]
    thread = "conversation_id = $conversation_id AND thread_id IS NOT DISTINCT FROM $thread_id"
    route, parameters = on_route(Route(row["key_id"], row["model"]))
    earlier = selection.records(
        f"""
        SELECT row_id FROM requests
        WHERE (({thread}) OR ({route})) AND {SERVED} AND (
            timestamp < $timestamp
            OR (timestamp IS NOT DISTINCT FROM $timestamp AND row_id < $row_id)
        )
        ORDER BY ({thread}) IS TRUE DESC, timestamp DESC, row_id DESC LIMIT 1
        """,
        row | parameters,
    )
    if not earlier:
        raise InputError("No earlier request in this log could have left anything for it to read.")
    previous, missed = (request_body(selection.store, r["row_id"]) for r in (earlier[0], row))
    if previous is None or missed is None:
        which = "this request" if missed is None else "the request before it"
        raise InputError(f"The export does not hold the body of {which}.")
    return BodyPair(previous, missed, row["priced_as"])


def _renamed(condition: str) -> str:
    """Two selections give their parameters the same names."""
    return condition.replace("$", "$finding_")
