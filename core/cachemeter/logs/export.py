"""Saving the request table as Parquet, which reopens at once, or as CSV."""

import json
import os
from dataclasses import asdict, replace
from pathlib import Path

import duckdb

from cachemeter.common.errors import InputError, quoted_path
from cachemeter.common.files import StrPath, as_path, replacing
from cachemeter.logs.loading.publishing import report_prices
from cachemeter.logs.loading.reopening import METADATA_KEY, Saved
from cachemeter.logs.loading.report import LoadReport
from cachemeter.logs.loading.runner import Progress, Runner, running
from cachemeter.logs.queries.selection import Selection
from cachemeter.logs.sql import identifier, literal, select_list
from cachemeter.logs.store import LogStore
from cachemeter.logs.table import BILLED_TYPES, TYPES


def export_logs(
    store: LogStore, path: StrPath, progress: Progress | None = None, only: Selection | None = None
) -> int:
    """The suffix picks the format. An existing file is replaced only by a complete one."""
    target = as_path(path)
    if target.suffix.lower() not in (".parquet", ".csv"):
        raise InputError(f"{quoted_path(path)} must end in .parquet or .csv.")
    refuse_to_replace_a_log(store, target)
    with replacing(target) as draft, running(store, progress) as runner:
        runner.step("Writing", until=1)
        report = _narrowed(runner, only) if only and only.is_narrowed else store.report
        if target.suffix.lower() == ".csv":
            values = {name: _csv_value(name, kind) for name, kind in TYPES.items()}
            # Excel misreads UTF-8 that has no byte-order mark.
            header = literal("\ufeff" + ",".join(TYPES) + "\n")
            query = f"SELECT {select_list(values)} FROM requests ORDER BY row_id"
            settings = f"FORMAT csv, HEADER false, PREFIX {header}, SUFFIX {literal(chr(10))}"
        else:
            query = "FROM requests"
            metadata = f"{{{METADATA_KEY}: {literal(_saved(store, report))}}}"
            settings = f"FORMAT parquet, COMPRESSION zstd, KV_METADATA {metadata}"
        try:
            runner.run(f"COPY ({query}) TO {literal(draft)} ({settings})")
        except duckdb.IOException:
            raise InputError(f"Cannot write {quoted_path(path)}.") from None
    return report.kept_rows


def _narrowed(runner: Runner, selection: Selection) -> LoadReport:
    """Hide the table behind a copy of the selected rows, for this runner alone."""
    sql = f"CREATE TEMP TABLE requests AS FROM requests WHERE {selection.where}"
    runner.rows(sql, selection.parameters)
    note = f"This is a filtered export, of the period {selection.window.describe()}."
    report = replace(selection.store.report, reading_notes=[note], pricing_notes=[])
    report_prices(runner, report, ())
    if not report.kept_rows:
        raise InputError("No request matches these filters, so there is nothing to export.")
    return report


def refuse_to_replace_a_log(store: LogStore, target: Path) -> None:
    # Unlike `Path.exists`, this does not raise on a name that is too long.
    exists = os.path.exists(target)  # noqa: PTH110
    if exists and any(_is_same(target, file.path, file.name) for file in store.found.files):
        raise InputError(f"{quoted_path(target)} is one of the logs. Export to another name.")


def _is_same(target: Path, *others: StrPath) -> bool:
    return any(Path(other).exists() and target.samefile(other) for other in others)


def _saved(store: LogStore, report: LoadReport) -> str:
    # A bill would not match a part of its usage.
    billed = store.records(f"""
        SELECT to_json(billed) AS line FROM billed WHERE {report is store.report}
        ORDER BY {", ".join(BILLED_TYPES)}
    """)
    saved = Saved(
        rejected_rows=report.rejected_rows,
        notes=report.notes,
        models=report.models,
        unpriced=report.unpriced,
        billed=[json.loads(row["line"]) for row in billed],
    )
    return json.dumps(asdict(saved), ensure_ascii=False)


def _csv_value(name: str, kind: str) -> str:
    column = identifier(name)
    if kind == "VARCHAR":
        return rf"regexp_replace({column}, '^(''* *[-=+@\t\r])', '''\1')"
    return f"to_json({column})" if kind.endswith((")", "]")) else column
