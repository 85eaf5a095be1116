"""Joins the kinds of miss into one ranking, in which no token is counted twice.

Misses within conversations are exact, so they come first. A pattern in a route's totals claims
only what they leave unexplained.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from cachemeter.logs.misses.causes import Cause
from cachemeter.logs.misses.conversations import MissGroup, miss_groups
from cachemeter.logs.misses.drops import Drop, find_drops, in_working_conversations
from cachemeter.logs.misses.findings import (
    conversation_finding,
    drop_finding,
    fault_finding,
    with_changes,
)
from cachemeter.logs.misses.misses_table import ensure_misses
from cachemeter.logs.misses.results import Finding, Loss, Misses, Route
from cachemeter.logs.misses.standing import LEAST_REQUESTS, standing_faults
from cachemeter.logs.misses.terms import REPORTS_CACHE
from cachemeter.logs.queries.selection import Selection

MOST_FINDINGS = 100
_LOOKED_INTO = 5


def find_misses(selection: Selection) -> Misses:
    ensure_misses(selection.profile)
    drops, groups = _real_drops(selection)
    spans = [drop.span for drop in drops]
    losses: defaultdict[Cause, list[Loss]] = defaultdict(list)
    for group in groups:
        losses[group.cause].append(group.loss)
    findings = [conversation_finding(selection, g, spans) for g in groups if g.drop is None]
    for finding, unexplained in _patterns(selection, drops, groups):
        findings.append(finding)
        if unexplained:
            losses[finding.cause].append(unexplained)

    causes = {cause: Loss.total(parts) for cause, parts in losses.items()}
    rank = _ranking(causes.values())
    findings.sort(key=lambda finding: (rank(finding.cause, finding.loss), finding.title))
    findings[:_LOOKED_INTO] = [with_changes(selection, top) for top in findings[:_LOOKED_INTO]]
    causes = dict(sorted(causes.items(), key=lambda item: (rank(*item), item[0])))
    [rows] = selection.records(
        f"""
        SELECT count(CASE WHEN {REPORTS_CACHE} THEN 1 END) AS reporting,
               count(CASE WHEN {REPORTS_CACHE} THEN conversation_id END) AS threaded,
               if(count(catalogue_cost_usd) = count(*), sum(catalogue_cost_usd), NULL) AS bill
        FROM requests WHERE {selection.where}
        """
    )
    notes = _notes(selection, causes, len(findings), rows["reporting"], rows["threaded"])
    return Misses(
        causes,
        tuple(findings[:MOST_FINDINGS]),
        rows["reporting"],
        rows["bill"],
        tuple(notes),
        selection.echo(),
    )


def _real_drops(selection: Selection) -> tuple[list[Drop], list[MissGroup]]:
    """The drops, and conversations' misses in and out of them."""
    found = find_drops(selection)
    groups = miss_groups(selection, [drop.span for drop in found])
    doubtful = [
        drop.span
        for drop in found
        if _unexplained(drop.loss, Loss.total(g.loss for g in groups if g.drop == drop.span))
    ]
    harmless = in_working_conversations(selection, doubtful)
    real = [drop for drop in found if drop.span not in harmless]
    return real, miss_groups(selection, [drop.span for drop in real]) if harmless else groups


def _patterns(
    selection: Selection, drops: Sequence[Drop], groups: Sequence[MissGroup]
) -> Iterator[tuple[Finding, Loss | None]]:
    """Each finding, with the part of its loss that no conversation's miss holds."""
    for span, loss, rate in drops:
        inside = [group for group in groups if group.drop == span]
        exact = Loss.total(group.loss for group in inside)
        if rest := _unexplained(loss, exact):
            yield drop_finding(selection, span, Loss.total([exact, rest]), rate, None), rest
        elif inside:
            main = max(inside, key=lambda group: group.loss.missed_tokens).cause
            yield drop_finding(selection, span, exact, rate, main), None

    spans = [drop.span for drop in drops]
    outside: defaultdict[Route, list[Loss]] = defaultdict(list)
    for group in groups:
        if group.drop is None:
            outside[group.route].append(group.loss)
    for fault in standing_faults(selection, spans):
        if unexplained := _unexplained(fault.loss, Loss.total(outside[fault.route])):
            yield fault_finding(selection, replace(fault, loss=unexplained), spans), unexplained


def _unexplained(pattern: Loss, exact: Loss) -> Loss | None:
    """None where the exact misses are most of the pattern, since the rest is then its noise."""
    rest = pattern.less(exact)
    most_is_left = rest.missed_tokens > pattern.missed_tokens / 2 and rest.usd >= pattern.usd / 2
    return rest if most_is_left else None


def _ranking(losses: Iterable[Loss]) -> Callable[[Cause, Loss], tuple[bool, float]]:
    """Ceilings come last. Unpriced tokens are ranked as if they cost what the others did."""
    total = Loss.total(losses)
    priced_tokens = total.missed_tokens - total.unpriced_tokens
    usd_per_token = total.usd / priced_tokens if total.usd > 0 and priced_tokens > 0 else 1
    return lambda cause, loss: (cause.at_most, -loss.usd - loss.unpriced_tokens * usd_per_token)


def _notes(
    selection: Selection, causes: dict[Cause, Loss], findings: int, reporting: int, threaded: int
) -> Iterator[str]:
    if any(loss.cost_usd is not None for loss in causes.values()):
        reported = [code for code in selection.profile.currencies if code != "USD"]
        apart = (
            f", apart from the {' and '.join(reported)} that the log reports" if reported else ""
        )
        yield f"Costs are in US dollars at list prices or your rate card's{apart}."
    if any(loss.unpriced_tokens for loss in causes.values()):
        yield "Some models have no known cache prices. A rate card turns their tokens into dollars."
    if reporting and threaded < reporting:
        yield (
            "Requests with no conversation id are judged from the totals of each key and model, "
            f"where there are {LEAST_REQUESTS} or more."
        )
    if findings > MOST_FINDINGS:
        yield f"These are the top {MOST_FINDINGS} of {findings:,} findings. The causes cover all."
