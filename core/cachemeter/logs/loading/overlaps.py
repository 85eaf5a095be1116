"""Counting traffic once where several records hold it, such as a request log and a usage export.

They share no ids, so they are compared by model and day. A record is all the single requests, or
all the sums that have one format, period and grouping.
"""

from collections import defaultdict
from collections.abc import Collection
from datetime import date
from itertools import permutations
from typing import NamedTuple

from cachemeter.common.errors import quoted, quoted_path
from cachemeter.common.formatting import count
from cachemeter.logs.loading.conventions import AmbiguousError
from cachemeter.logs.loading.report import LoadReport
from cachemeter.logs.loading.runner import Runner

_SIGNS_OF_SUMS = {"bucket_seconds", "requests", "tier_input_tokens"}
_MAY_BE_SUM = "bucket_seconds IS NOT NULL OR requests > 1 OR tier_input_tokens = 0"
_ADVICE = "Set `overlap` to same, to count it once, or to separate, to add them."
_SINGLE_REQUESTS = ""
# A bill's lines are compared by provider, since each export has its own names for the models.
_BILL_LINES = """(
    SELECT rowid AS row_id, file, format, timestamp, bucket_seconds, provider,
        reported_cost AS cost, NULL::VARCHAR AS model, model AS upstream_model, model AS priced_as
    FROM (SELECT rowid, * EXCLUDE (model) FROM billed)
    UNION ALL BY NAME FROM requests WHERE false
)"""
_COMPARED = f"""
    sums AS (
        SELECT file, format, count(model) > 0 AS by_model,
            concat_ws('/', format, max(bucket_seconds), count(total_tokens) > 0,
                -- Our own export does not say how its sums were grouped.
                coalesce(max("grouping"), max(max("grouping")) OVER (PARTITION BY format))
            ) AS record
        FROM lines LEFT JOIN groupings USING (file) GROUP BY file, format
        HAVING max(requests) > 1 OR bool_and(coalesce({_MAY_BE_SUM}, false))
    ), measured AS (
        SELECT
            row_id, file, timestamp, bucket_seconds, input_tokens, output_tokens, cost, by_model,
            coalesce(record, '{_SINGLE_REQUESTS}') AS record,
            coalesce(priced_as, upstream_model, model, '') AS name,
            coalesce(if(priced_as LIKE '%/%', split_part(priced_as, '/', 1), lower(provider)), '')
                AS vendor
        FROM lines LEFT JOIN sums USING (file, format) WHERE total_tokens > 0 OR cost <> 0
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

    @property
    def size(self) -> tuple[int, float]:
        return self.tokens, 0 if self.tokens else round(self.cost or 0, 2)

    def equals(self, other: "_Part") -> bool:
        if self.tokens and other.tokens:
            return self.tokens == other.tokens and self.input_tokens == other.input_tokens
        cents = round(self.cost or 0, 2)
        return cents > 0 and cents == round(other.cost or 0, 2)

    def __str__(self) -> str:
        size = f"{count(self.tokens)} tokens" if self.tokens else f"a cost of {self.size[1]:,.2f}"
        return f"{quoted_path(self.file)} ({size})"


def earlier_copies(
    runner: Runner, given: Collection[str], overlap: str | None, report: LoadReport
) -> list[int]:
    """Sums with no key or project that a later download of the same export has more of.

    Files that share a sum exactly are one organisation's. Any others may be two.
    """
    if overlap == "separate" or "slot" not in given:
        return []
    pairs = runner.rows("""
        SELECT early.file_id, late.file_id, min(early.timestamp) FILTER (is_less)::DATE,
            bool_or(early.request_id = late.request_id AND early.preference > 0),
            list(early.row_id) FILTER (is_less)
        FROM staged AS early
        JOIN staged AS late ON early.slot = late.slot AND early.file_id <> late.file_id,
            LATERAL (SELECT early.preference < late.preference AS is_less)
        WHERE early.kind <> 'other' AND late.kind <> 'other' AND early.rejection IS NULL
        GROUP BY 1, 2 HAVING bool_or(is_less) ORDER BY 1, 2
    """)
    for early, late, day, agree, _ in pairs:
        if not (overlap or agree):
            names = " and ".join(quoted_path(report.files[i].file) for i in (early, late))
            raise AmbiguousOverlapError(f"{names} may hold the same traffic on {day}. {_ADVICE}")
    return [row_id for *_, rows in pairs for row_id in rows]


def count_once(
    runner: Runner, given: Collection[str], file: str, overlap: str | None, report: LoadReport
) -> None:
    """`file` is SQL for the name of a staged row's file."""
    if overlap == "separate" or len(report.files) < 2 or _SIGNS_OF_SUMS.isdisjoint(given):
        return
    for table, row_id, lines in (
        ("billed", "rowid", _BILL_LINES),
        ("loaded", "row_id", "requests"),
    ):
        if not runner.rows(f"SELECT 1 FROM {lines} WHERE {_MAY_BE_SUM} LIMIT 1"):
            continue
        runner.run(f"""
            CREATE TEMP TABLE compared AS WITH lines AS (FROM {lines}), groupings AS (
                SELECT {file} AS file, max("grouping") AS "grouping" FROM staged
                WHERE "grouping" IS NOT NULL GROUP BY ALL
            ), {_COMPARED}
        """)
        if copies := _copies(runner, overlap, report):
            rows = runner.value(f"""
                DELETE FROM {table}
                WHERE {row_id} IN (SELECT row_id FROM compared WHERE part IN {copies})
            """)
            # A bill's lines are accounted for already.
            report.duplicate_rows += rows if table == "loaded" else 0
        runner.run("DROP TABLE compared")


def _copies(runner: Runner, overlap: str | None, report: LoadReport) -> list[int]:
    """All but the fullest part of each day. Where that may be other traffic, it asks."""
    shared = _shared_days(runner)
    # Two records that agree exactly on one day are taken to watch the same traffic on all days.
    alike = {(a.record, b.record) for day in shared for a, b in permutations(day, 2) if a.equals(b)}
    copies, notes = [], {}
    for fullest, *others in shared:
        for other in others:
            doubt = f"{fullest} and {other} may hold the same traffic{_of(fullest)}."
            if overlap or (fullest.record, other.record) in alike:
                copies.append(other.number)
                names = " and ".join(
                    quoted_path(name) for name in sorted((fullest.file, other.file))
                )
                notes["same"] = (
                    f"{names} record the same traffic, so it counts once, from the fuller record "
                    "of each day."
                )
            elif fullest.day:
                raise AmbiguousOverlapError(f"{doubt} {_ADVICE}")
            else:
                notes["untimed"] = (
                    f"{doubt} With no times to show that, both count. If they do, load only one."
                )
    report.overlap_notes += [note for note in notes.values() if note not in report.overlap_notes]
    return copies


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
        sorted(parts, key=lambda p: (p.size, p.record == _SINGLE_REQUESTS, p.rows), reverse=True)
        for parts in days.values()
        if len(parts) > 1
    ]


def _of(part: _Part) -> str:
    return (f" to {quoted(part.scope)}" if part.scope else "") + (
        f" on {part.day}" if part.day else ""
    )
