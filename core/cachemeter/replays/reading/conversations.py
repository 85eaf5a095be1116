"""Logs with usage but no prompts, where each turn is taken to extend the one before it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from cachemeter.common.errors import InputError
from cachemeter.replays.options import ReplayOptions
from cachemeter.replays.reading.log import Progress, Reading, ReplayLog
from cachemeter.replays.traffic import UNREPORTED, Integers, Labels, Reuse, Runs, Traffic

if TYPE_CHECKING:
    from cachemeter.logs.store import LogStore

_APPROXIMATION = (
    "This is an approximation. The log has no prompts, so each request is taken to start with "
    "the one before it in its conversation, and conversations to share nothing."
)
_WHY_LEFT_OUT = """
    CASE
        WHEN bucket_seconds IS NOT NULL THEN 'summed over a period'
        WHEN NOT succeeded AND coalesce(input_tokens, 0) = 0 THEN 'that failed'
        WHEN conversation_id IS NULL THEN 'with no conversation id'
        WHEN timestamp IS NULL THEN 'with no date and time'
        WHEN input_tokens IS NULL THEN 'with no count of input tokens'
    END
"""


@dataclass(repr=False)
class ConversationLog(ReplayLog):
    kind = "usage"

    reading: Reading
    traffic: Traffic
    threads: Integers

    def reuse(self, options: ReplayOptions, progress: Progress) -> Reuse:
        if options.capacity or options.capacity_gib:
            raise InputError(
                "This log has usage only, which answers the lifetime question alone. "
                "`capacity` needs prompts or block ids."
            )
        schedule = self.traffic.schedule(options.separate_by)
        by_thread = np.argsort(self.threads[schedule.requests], kind="stable")
        turns, caches = schedule.requests[by_thread], schedule.caches[by_thread]
        follows = (np.diff(self.threads[turns]) == 0) & (np.diff(caches) == 0)
        in_schedule = np.argsort(by_thread[1:][follows])
        request, previous = turns[1:][follows][in_schedule], turns[:-1][follows][in_schedule]
        sizes = self.traffic.input_tokens
        shared = np.minimum(sizes[request], sizes[previous])
        runs = Runs(request, previous, np.zeros_like(shared), shared)
        return Reuse(self.traffic, schedule, runs, stored_tokens=None, approximation=_APPROXIMATION)


def read_conversations(store: "LogStore") -> ConversationLog:
    report = store.report
    reading = Reading(report.rejected_rows, list(report.rejections))
    reading.file_notes += [*(file.reason for file in report.skipped_files), *report.reading_notes]
    reading.left_out["that repeat another's id"] = report.duplicate_rows
    for group in store.records(f"SELECT {_WHY_LEFT_OUT} why, count(*) n FROM requests GROUP BY 1"):
        if group["why"]:
            reading.left_out[group["why"]] = group["n"]
    with store.cursor() as cursor:
        columns = cursor.execute(f"""
            SELECT epoch_us(timestamp) AS microseconds, input_tokens,
                coalesce(output_tokens, {UNREPORTED}) AS output_tokens,
                coalesce(cache_read_tokens, {UNREPORTED}) AS read_tokens,
                hash(conversation_id, thread_id) AS thread,
                coalesce(upstream_model, model, '') AS model,
                coalesce(priced_as, upstream_model, model, '') AS priced_as,
                coalesce(key_id, '') AS key, coalesce(project_id, '') AS project
            FROM requests WHERE {_WHY_LEFT_OUT} IS NULL ORDER BY timestamp, row_id
        """).fetchnumpy()
    if not len(columns["thread"]):
        raise InputError(
            "This log has no block ids or prompts, so each request needs a conversation id, a "
            f"date and a token count, and none has all three. {' '.join(reading.notes)}".strip()
        )

    def numbers(name: str) -> Integers:
        return np.asarray(columns[name]).astype(np.int64)

    traffic = Traffic(
        microseconds=numbers("microseconds"),
        dated=True,
        input_tokens=numbers("input_tokens"),
        output_tokens=numbers("output_tokens"),
        reported_input_tokens=numbers("input_tokens"),
        reported_read_tokens=numbers("read_tokens"),
        labels={
            name: Labels.of(list(columns[name]))
            for name in ("model", "priced_as", "key", "project")
        },
    )
    return ConversationLog(reading, traffic, numbers("thread"))
