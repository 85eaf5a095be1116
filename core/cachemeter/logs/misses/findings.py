"""Each loss put into words, with the filters that lead to its rows."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from cachemeter.common.formatting import count, counted, duration, percent
from cachemeter.logs.misses.causes import Cause
from cachemeter.logs.misses.changes import changes_at
from cachemeter.logs.misses.conversations import MissGroup
from cachemeter.logs.misses.results import Finding, Loss, Route
from cachemeter.logs.misses.spans import Span, outside
from cachemeter.logs.misses.standing import Fault
from cachemeter.logs.queries.clock import in_zone, to_utc
from cachemeter.logs.queries.dimensions import DIMENSIONS
from cachemeter.logs.queries.filters import FilterOptions, Subset
from cachemeter.logs.queries.selection import Selection

_WHAT_HAPPENED = {
    Cause.MODEL_CHANGED: "followed a turn on another model",
    Cause.CONTEXT_SHRANK: "sent less than the turn before had cached",
    Cause.PREFIX_CHANGED: "came in time and on the same model, yet did not read what was cached",
    Cause.BELOW_MINIMUM: "fell under the shortest prompt that the model caches",
}


def drop_finding(
    selection: Selection, drop: Span, loss: Loss, rate: float, commonest: Cause | None
) -> Finding:
    zone = selection.window.zone
    since, until = in_zone(drop.since, zone), drop.until and in_zone(drop.until, zone)
    title = (
        f"{_owner(selection, drop.route)}: hit rate fell from {percent(drop.rate, 0)} "
        f"to {percent(rate, 0)} on {_moment(since)}"
    )
    span = f"until it recovered on {_moment(until)}" if until else "since then"
    if selection.window.start and selection.window.start > drop.since:
        span = "in this window" + (f", {span}" if until else "")
    sentences = [
        f"At the earlier rate, {count(loss.missed_tokens)} more tokens would have been read"
        f"{_on_model(drop.route)} {span}."
    ]
    if commonest:
        sentences = [
            f"{_requests(loss)}{_on_model(drop.route)} missed {count(loss.missed_tokens)} tokens "
            f"{span}. The main cause: {commonest.label.lower()}."
        ]
    window = selection.window
    filters = _filters(drop.route)
    filters["start"] = in_zone(max(drop.since, window.start or drop.since), zone)
    if ends := [end for end in (drop.until, selection.filters.end and window.end) if end]:
        filters["end"] = in_zone(min(ends), zone)
    return Finding(
        Cause.HIT_RATE_DROPPED,
        drop.route,
        loss,
        title,
        " ".join(sentences),
        filters,
        since,
        until,
        {"hit_rate_before": drop.rate, "hit_rate": rate},
    )


def conversation_finding(selection: Selection, group: MissGroup, drops: Sequence[Span]) -> Finding:
    cause, loss = group.cause, group.loss
    subject = f"{_requests(loss)}{_on_model(group.route)}"
    missed = f"missed {count(loss.missed_tokens)} tokens"
    if cause is Cause.EXPIRED:
        lifetime = f"{'an assumed' if group.lifetime_assumed else 'the'} lifetime"
        detail = (
            f"{subject} {missed} after a pause longer than {lifetime} of "
            f"{duration(group.lifetime_seconds)}. "
            f"The median pause was {duration(group.median_pause_seconds or 0)}."
        )
        if covered := group.within_long_lifetime / (loss.requests or 1):
            detail += f" The long lifetime would have covered {percent(covered, 0)} of them."
    else:
        detail = f"{subject} {_WHAT_HAPPENED[cause]}, and {missed}."
    rows = [f"row_id IN (SELECT row_id FROM misses WHERE cause = '{cause}')"]
    rows += outside(drop for drop in drops if drop.route == group.route)
    filters = _filters(group.route, cause.label, rows)
    return Finding(cause, group.route, loss, _title(selection, group.route, cause), detail, filters)


def fault_finding(selection: Selection, fault: Fault, drops: Sequence[Span]) -> Finding:
    figures, route = fault.figures, fault.route
    hit_rate = percent(figures["hit_rate"])
    if fault.cause is Cause.NEVER_HIT:
        detail = (
            f"{_requests(fault.loss)}{_on_model(route)} averaged "
            f"{count(figures['mean_input_tokens'])} input tokens, at a hit rate of {hit_rate}. "
            "The figure assumes that all of it could be reused, which a log cannot show."
        )
    elif fault.cause is Cause.WRITES_NEVER_READ:
        detail = (
            f"{count(figures['written_tokens'])} tokens were written{_on_model(route)}, at a hit "
            f"rate of {hit_rate}. The loss is the premium over plain input."
        )
    else:
        needed = figures["break_even_hit_rate"]
        detail = (
            f"The hit rate{_on_model(route)} is {hit_rate}, and "
            f"{'no rate' if needed is None else percent(needed)} would pay for the writes. "
            "The loss is what caching cost over not caching."
        )
    filters = _filters(route, "Outside the drop", outside(d for d in drops if d.route == route))
    title = _title(selection, route, fault.cause)
    return Finding(fault.cause, route, fault.loss, title, detail, filters, figures=figures)


def with_changes(selection: Selection, finding: Finding) -> Finding:
    """A drop's finding, with what else changed at its moment."""
    if finding.since is None:
        return finding
    changes = changes_at(selection, finding.route, to_utc(finding.since, selection.window.zone))
    said = (f"At that moment {name} changed from {old} to {new}." for name, old, new in changes)
    return replace(finding, detail=" ".join([finding.detail, *said]))


def _filters(route: Route, label: str = "", conditions: Sequence[str] = ()) -> FilterOptions:
    filters: FilterOptions = {"where": {"key": route.key_id, "model": route.model}}
    if conditions:
        filters["subset"] = Subset(label, " AND ".join(conditions))
    return filters


def _title(selection: Selection, route: Route, cause: Cause) -> str:
    return f"{_owner(selection, route)}: {cause.label.lower()}"


def _owner(selection: Selection, route: Route) -> str:
    if route.key_id is None:
        return route.model or "Unnamed model"
    return DIMENSIONS["key"].describe(route.key_id, selection.profile)


def _on_model(route: Route) -> str:
    """Where there is no key, the title has already named the model."""
    return f" on {route.model}" if route.key_id and route.model else ""


def _requests(loss: Loss) -> str:
    return "Requests" if loss.requests is None else counted(loss.requests, "request")


def _moment(moment: datetime) -> str:
    return f"{moment.day} {moment:%b} at {moment:%H:%M} {moment.tzname()}"
