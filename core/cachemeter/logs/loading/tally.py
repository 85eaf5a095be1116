"""Accounting for every row that a load read."""

from dataclasses import replace

from cachemeter.common.formatting import counted
from cachemeter.logs.loading.readers.shared import NOT_A_ROW
from cachemeter.logs.loading.report import MAX_LISTED_REJECTIONS, FileRead, LoadReport, Rejection
from cachemeter.logs.loading.runner import Runner
from cachemeter.logs.loading.staging import Origin, Stager

_EVERY_ROW = f"""(
    SELECT file_id, line, row_id, rejection, kind FROM staged
    UNION ALL
    SELECT file_id, line, NULL, nullif(flaw, '{NOT_A_ROW}'), 'other' FROM left_out
)"""


def tally_rows(runner: Runner, stager: Stager, report: LoadReport) -> list[Origin]:
    """Fill in the report's files and rejections, and give each origin its first row."""
    origins = stager.origins
    shuffled = {i for stage in stager.stages if not stage.in_order for i in stage.file_ids}
    counts = {
        file_id: rest
        for file_id, *rest in runner.rows(f"""
            SELECT file_id, count(*), count(rejection),
                count_if(rejection IS NULL AND kind = 'other'), coalesce(min(row_id), 0)
            FROM {_EVERY_ROW} GROUP BY file_id
        """)
    }
    placed = []
    for file_id, origin in enumerate(origins):
        read, rejected, others, first_row_id = counts.get(file_id, (0, 0, 0, 0))
        report.files.append(FileRead(origin.file.name, origin.format.name, read, rejected))
        report.not_request_rows += others
        placed.append(replace(origin, first_row_id=None if file_id in shuffled else first_row_id))
    if report.rejected_rows:
        listed = runner.rows(f"""
            SELECT file_id, line, rejection FROM {_EVERY_ROW} WHERE rejection IS NOT NULL
            ORDER BY ALL LIMIT {MAX_LISTED_REJECTIONS}
        """)
        report.rejections = [Rejection(origins[i].file.name, line, why) for i, line, why in listed]
    return placed


def missing_pages(runner: Runner) -> list[str]:
    short = runner.rows("""
        SELECT count(*), (SELECT max(expected_rows) FROM staged WHERE format = kept.format) AS total
        FROM kept GROUP BY format HAVING count(*) < total
    """)
    return [
        f"The saved pages hold {counted(held, 'request')} of the {total:,} in their total, "
        f"so every figure leaves out {total - held:,}."
        for held, total in short
    ]
