"""Counting traffic once where several records hold it, such as a request log and a usage export.

They share no ids, so they are compared by model and day. A record is all the single requests, or
all the sums that have one format, period and grouping.
"""

from collections import defaultdict
from collections.abc import Collection
from datetime import date
from itertools import permutations
from typing import NamedTuple

from cachemeter.common.errors import quoted
from cachemeter.common.formatting import count, counted
from cachemeter.logs.loading.conventions import AmbiguousError
from cachemeter.logs.loading.report import LoadReport
from cachemeter.logs.loading.runner import Runner

_SIGNS_OF_SUMS = {"bucket_seconds", "requests", "tier_input_tokens"}
_MAY_BE_SUM = "bucket_seconds IS NOT NULL OR requests > 1 OR tier_input_tokens = 0"
_SINGLE_REQUESTS = ""
_COMPARED = f"""
    WITH sums AS (
        SELECT file, format, count(model) > 0 AS by_model,
            concat_ws('/', format, max(bucket_seconds), by_model, count(total_tokens) > 0,
                count(key_id) FILTER (bucket_seconds > 0) > 0,
                count(project_id) FILTER (bucket_seconds > 0) > 0,
                count(user_id) FILTER (bucket_seconds > 0) > 0) AS record
        FROM requests GROUP BY file, format
        HAVING max(requests) > 1 OR bool_and(coalesce({_MAY_BE_SUM}, false))
    ), measured AS (
        SELECT
            row_id, file, timestamp, bucket_seconds, input_tokens, output_tokens, cost, by_model,
            coalesce(record, '{_SINGLE_REQUESTS}') AS record,
            coalesce(priced_as, upstream_model, model, '') AS name,
            coalesce(if(priced_as LIKE '%/%', split_part(priced_as, '/', 1), lower(provider)), '')
                AS vendor
        FROM requests LEFT JOIN sums USING (file, format) WHERE total_tokens > 0 OR cost > 0
    ), scoped AS (
        -- Sums that name no model cover all of their provider's, or else everyone's.
        SELECT *, CASE
            WHEN '' IN (SELECT vendor FROM measured WHERE NOT by_model) THEN ''
            WHEN vendor IN (SELECT vendor FROM measured WHERE NOT by_model) THEN vendor
            ELSE name
        END AS scope FROM measured
    ), dated AS (
        -- A row with no time may belong to any day.
        SELECT *, CASE WHEN scope NOT IN (SELECT scope FROM scoped WHERE timestamp IS NULL)
            THEN timestamp::DATE END AS day
        FROM scoped
    ), spans AS (
        SELECT scope, day,
            min(if(bucket_seconds IS NULL, timestamp::DATE, timestamp)) AS since,
            max(coalesce(timestamp + to_seconds(bucket_seconds), timestamp::DATE + 1)) AS until
        FROM dated WHERE record <> '{_SINGLE_REQUESTS}' GROUP BY ALL
    )
    SELECT dated.*, dense_rank() OVER (ORDER BY dated.scope, dated.day, record) AS part
    FROM dated JOIN spans ON dated.scope = spans.scope AND dated.day IS NOT DISTINCT FROM spans.day
    WHERE coalesce(timestamp >= since AND timestamp < until, true)
"""


class AmbiguousOverlapError(AmbiguousError):
    code = "ambiguous_overlap"
    option = "overlap"
    answers = (("same", "The same traffic: count it once"), ("separate", "Separate: add them"))


class _Part(NamedTuple):
    """What one record holds of one model's day."""

    number: int
    scope: str
    day: date | None
    record: str
    file: str
    rows: int
    input_tokens: int | None
    output_tokens: int | None
    cost: float | None

    @property
    def tokens(self) -> int:
        return (self.input_tokens or 0) + (self.output_tokens or 0)

    def equals(self, other: "_Part") -> bool:
        if self.tokens and other.tokens:
            return self.tokens == other.tokens and self.input_tokens == other.input_tokens
        cents = round(self.cost or 0, 2)
        return cents > 0 and cents == round(other.cost or 0, 2)

    def __str__(self) -> str:
        size = f"{count(self.tokens)} tokens" if self.tokens else "costs alone"
        return f"{quoted(self.file, 200)} ({size})"


def count_once(
    runner: Runner, given: Collection[str], overlap: str | None, report: LoadReport
) -> None:
    """Keep only the fullest record of each model's day, or ask if the traffic may be separate."""
    if overlap == "separate" or len(report.files) < 2 or _SIGNS_OF_SUMS.isdisjoint(given):
        return
    if not runner.rows(f"SELECT 1 FROM requests WHERE {_MAY_BE_SUM} LIMIT 1"):
        return
    runner.run(f"CREATE TEMP TABLE compared AS {_COMPARED}")
    shared = _shared_days(runner)
    # Two records that agree exactly on one day are taken to watch the same traffic on all days.
    alike = {(a.record, b.record) for day in shared for a, b in permutations(day, 2) if a.equals(b)}
    copies, doubts = [], []
    for fullest, *others in shared:
        for other in others:
            doubt = (
                f"{fullest} and {other} both hold usage{_of(fullest)}, which may be the same "
                "traffic."
            )
            if overlap or (fullest.record, other.record) in alike:
                copies.append((fullest, other))
            elif fullest.day:
                raise AmbiguousOverlapError(
                    f"{doubt} Set `overlap` to same, to count it once, or to separate, to add them."
                )
            else:
                doubts.append(
                    f"{doubt} With no times to show that, both count. If it is, load only one."
                )
    report.overlap_notes += doubts[:1]
    if copies:
        numbers = [copy.number for _, copy in copies]
        rows = runner.value(f"""
            DELETE FROM loaded WHERE row_id IN (SELECT row_id FROM compared WHERE part IN {numbers})
        """)
        report.duplicate_rows += rows
        fullest, copy = copies[0]
        report.overlap_notes.append(
            f"{quoted(fullest.file, 200)} and {quoted(copy.file, 200)} record the same traffic, "
            "so it counts once: the fuller record of each model's day is kept, which leaves out "
            f"{counted(rows, 'row')}."
        )
    runner.run("DROP TABLE compared")


def _shared_days(runner: Runner) -> list[list[_Part]]:
    """Each day's parts, the fullest first and, of equals, the most detailed."""
    days = defaultdict(list)
    for row in runner.rows("""
        SELECT part, scope, day, record, min(file), count(*),
            sum(input_tokens), sum(output_tokens), sum(cost)
        FROM compared GROUP BY ALL ORDER BY part
    """):
        part = _Part(*row)
        days[part.scope, part.day].append(part)
    return [
        sorted(parts, key=lambda p: (-p.tokens, p.record != _SINGLE_REQUESTS, -p.rows))
        for parts in days.values()
        if len(parts) > 1
    ]


def _of(part: _Part) -> str:
    return (f" of {quoted(part.scope)}" if part.scope else "") + (
        f" on {part.day}" if part.day else ""
    )
