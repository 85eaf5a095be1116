"""Misses and repriced bills as people read them, on the page, on a terminal and in a report."""

from datetime import datetime
from zoneinfo import ZoneInfo

from cachemeter.common.formatting import count, duration, money, signed
from cachemeter.logs.misses.causes import Cause
from cachemeter.logs.misses.conversations import Rows
from cachemeter.logs.misses.results import Finding, Misses
from cachemeter.logs.queries.clock import to_wall
from cachemeter.logs.queries.request_log import Row, written_tokens
from cachemeter.logs.repricing.result import Repricing
from cachemeter.reports.table import Column, Table


def basis(cause: Cause) -> str:
    return "Ceiling, inferred" if cause.at_most else "Inferred" if cause.inferred else "Observed"


def finding_text(finding: Finding) -> str:
    return f"Cost: {finding.amount} ({basis(finding.cause).lower()}). {finding.detail}"


def cause_table(misses: Misses) -> Table:
    losses = list(misses.causes.values())
    unpriced = [loss.unpriced_tokens for loss in losses]
    return Table(
        [
            Column("Cause", [cause.label for cause in misses.causes]),
            Column("Basis", [basis(cause) for cause in misses.causes]),
            Column("Requests", [loss.requests for loss in losses], count),
            Column("Missed tokens", [loss.missed_tokens for loss in losses], count),
            Column("Cost (USD)", [loss.cost_usd for loss in losses], money),
            *([Column("Unpriced tokens", unpriced, count)] if any(unpriced) else []),
        ]
    )


def missed_table(missed: Rows) -> Table:
    rows, zone = missed.rows, missed.window.zone
    return Table(
        [
            _times(rows, zone),
            Column("Request", [row["request_id"] or f"{row['row_id']}" for row in rows]),
            Column("Conversation", [row["conversation_id"] for row in rows]),
            *_miss_columns(rows),
        ]
    )


def timeline_table(timeline: Rows) -> Table:
    turns, zone = timeline.rows, timeline.window.zone
    threads = [thread_label(turn["thread_id"]) for turn in turns]
    cause, *figures = _miss_columns(turns)
    return Table(
        [
            _times(turns, zone),
            *([Column("Thread", threads)] if len(set(threads)) > 1 else []),
            cause,
            Column("Turn", [turn["turn"] for turn in turns], count),
            Column("Read", [turn["cache_read_tokens"] for turn in turns], count),
            Column("Written", list(map(written_tokens, turns)), count),
            Column("Uncached", [turn["uncached_tokens"] for turn in turns], count),
            *figures,
        ],
        blank="–",
    )


def reprice_table(repricing: Repricing) -> Table:
    lines = repricing.lines
    changes = [round(line.after_usd - line.before_usd, 10) for line in lines]
    return Table(
        [
            Column("Model in the log", [line.model for line in lines]),
            Column("Requests", [line.requests for line in lines], count),
            Column("As served (USD)", [line.before_usd for line in lines], money),
            Column("Repriced (USD)", [line.after_usd for line in lines], money),
            Column("Change (USD)", changes, signed),
        ]
    )


def thread_label(thread_id: str | None) -> str:
    return "Main thread" if thread_id is None else f"Subagent {thread_id}"


def wall_clock(moment: datetime | None, zone: ZoneInfo) -> str | None:
    return f"{to_wall(moment, zone):%Y-%m-%d %H:%M:%S}" if moment else None


def _times(rows: list[Row], zone: ZoneInfo) -> Column:
    return Column(f"Time ({zone.key})", [wall_clock(row["timestamp"], zone) for row in rows])


def _miss_columns(rows: list[Row]) -> list[Column]:
    return [
        Column("Cause", [row["cause"] and Cause(row["cause"]).tagged for row in rows]),
        Column("Pause", [row["pause_seconds"] for row in rows], duration),
        Column("Missed tokens", [row["missed_tokens"] for row in rows], count),
        Column("Cost (USD)", [row["miss_cost_usd"] for row in rows], money),
    ]
