"""Misses, query results and repriced bills on a terminal."""

import textwrap
from typing import TYPE_CHECKING

from cachemeter.cli.console import print_json, print_rows, print_table, say
from cachemeter.cli.logs.delivery import print_notes
from cachemeter.common.formatting import counted

if TYPE_CHECKING:
    from cachemeter.logs.misses.conversations import Rows
    from cachemeter.logs.misses.results import Misses
    from cachemeter.logs.queries.selection import Selection
    from cachemeter.logs.repricing.result import Repricing
    from cachemeter.logs.user_sql.shapes import SqlResult

_MOST_FINDINGS = 10
_WRAP = textwrap.TextWrapper(100, "   ", "   ", break_on_hyphens=False)


def print_misses(misses: "Misses", _: "Selection") -> None:
    from cachemeter.reports.logs.miss_tables import cause_table, finding_text

    say(misses.headline())
    if misses.causes:
        print_table(cause_table(misses))
    for rank, finding in enumerate(misses.findings[:_MOST_FINDINGS], start=1):
        say("", f"{rank}. {finding.title}", _WRAP.fill(finding_text(finding)))
        say(_WRAP.fill(finding.cause.advice))
    if (more := len(misses.findings) - _MOST_FINDINGS) > 0:
        say("", f"--json has {counted(more, 'smaller finding')}.")
    print_notes(misses.notes)


def print_missed(missed: "Rows", selection: "Selection") -> None:
    from cachemeter.reports.logs.miss_tables import missed_table

    if not missed.rows:
        say(*selection.profile.lacks("conversation_id") or ["No conversation here has a miss."])
        return
    print_table(missed_table(missed), gap=False)
    say("", f"The costliest {len(missed.rows):,} of {missed.total:,}.")


def print_timeline(timeline: "Rows", _: "Selection") -> None:
    from cachemeter.reports.logs.miss_tables import timeline_table

    print_table(timeline_table(timeline), gap=False)
    if timeline.total > len(timeline.rows):
        say("", f"The first {len(timeline.rows):,} of {timeline.total:,} turns.")


def print_sql(result: "SqlResult", _: "Selection") -> None:
    first = result.rows[0] if result.rows else ()
    numbers = (i for i, value in enumerate(first) if isinstance(value, int | float))
    rows = (["NULL" if value is None else value for value in row] for row in result.rows)
    print_rows(result.columns, rows, left=next(numbers, len(result.columns)))
    say("", counted(len(result.rows), "row"))


def print_repricing(repricing: "Repricing", _: "Selection") -> None:
    from cachemeter.reports.logs.miss_tables import reprice_table

    say(repricing.headline())
    if repricing.lines:
        print_table(reprice_table(repricing))
    print_notes(repricing.notes)


def print_why(selection: "Selection", request: str, json: bool) -> None:
    from cachemeter.cli.analyze_report import Report
    from cachemeter.logs.misses.evidence import bodies_to_compare
    from cachemeter.prompts.analysis import analyze

    pair = bodies_to_compare(selection, request)
    card = selection.store.book.card
    analysis = analyze(requests=[pair.previous, pair.missed], model=pair.model, rate_card=card)
    if json:
        print_json(analysis.to_dict())
    else:
        say(*Report(analysis, "request").lines(brief=False))
