"""One load, from the files that were found to a full store."""

from collections import defaultdict

from cachemeter.common.errors import InputError, quoted, quoted_path
from cachemeter.logs.formats.base import Format, plain_name
from cachemeter.logs.formats.table import unused_measures
from cachemeter.logs.loading import accounting, overlaps, publishing, tally
from cachemeter.logs.loading.detection import Detector
from cachemeter.logs.loading.files import Found
from cachemeter.logs.loading.mixed_files import stage_strays
from cachemeter.logs.loading.options import LoadOptions
from cachemeter.logs.loading.readers import Reader
from cachemeter.logs.loading.reopening import reopen
from cachemeter.logs.loading.report import LoadReport, SkippedFile, TableLayout
from cachemeter.logs.loading.room import database_for
from cachemeter.logs.loading.runner import Runner
from cachemeter.logs.loading.staging import Origin, Stager
from cachemeter.logs.loading.total_rows import pass_over_totals
from cachemeter.logs.rate_bands import Matcher
from cachemeter.logs.sql import literal, looked_up
from cachemeter.logs.store import LogStore
from cachemeter.logs.table import BILLED_TYPES, DETAIL_COLUMNS

_READING_SHARE = 0.7


class MappingNeededError(InputError):
    """The files are tables, but no column has a name that says what it measures."""

    code = "mapping_needed"
    problem = ""
    tables: tuple[TableLayout, ...] = ()


def fill(
    store: LogStore, runner: Runner, found: Found, options: LoadOptions, *, totals_only: bool
) -> None:
    report = store.report
    store.found, store.options = found, options
    report.skipped_files += found.skipped
    report.reading_notes += found.notes
    matcher = Matcher(store.book, options)
    if not matcher.changes_prices and reopen(store, runner, found):
        return
    batches = _recognise(Detector(runner, options, store.folder), found, options, report)
    database = database_for(runner, [o.file for batch in batches for o in batch], store.folder)
    stager = Stager(runner, options, store.folder, DETAIL_COLUMNS if totals_only else (), database)
    total_bytes, bytes_read = sum(map(_size, batches)) or 1, 0
    runner.meanwhile(lambda: store.book.find("gpt-4o"))
    for batch in batches:
        bytes_read += _size(batch)
        runner.step("Reading", until=_READING_SHARE * bytes_read / total_bytes)
        stager.add(batch)
    stage_strays(stager)
    report.skipped_files += stager.skipped
    if not stager.stages:
        raise _nothing_to_load(report)

    runner.step("Checking", until=0.75)
    for stage in stager.stages:
        pass_over_totals(runner, stage)
    given = accounting.filled_columns(runner, stager.stages)
    accounting.unite_stages(runner, stager.stages)
    store.origins = tally.tally_rows(runner, stager, report)
    if report.rows_read == report.rejected_rows > 0:
        first = report.rejections[0]
        raise InputError(
            f"No row could be read. {quoted_path(first.file)}, line {first.line}: {first.reason}"
        )
    stale = overlaps.earlier_copies(runner, given, options.overlap, report)
    report.duplicate_rows = accounting.drop_duplicates(runner, stale)
    spent = {"preference", "request_id"} if totals_only else {"preference"}
    accounting.release_columns(runner, stager.stages, spent)
    given -= spent
    if "expected_rows" in given:
        report.reading_notes += tally.missing_pages(runner)
    excludes_cache, notes = accounting.settle_input_reading(runner, given)
    report.reading_notes += notes

    runner.step("Pricing", until=1)
    implied = _implied_columns(stager.origins, given)
    kind = _set_bills_apart(runner, implied["file"], report) if "kind" in given else "request"
    rows = accounting.accounted(excludes_cache, kind)
    publishing.publish(runner, rows, given, matcher, implied, database)
    overlaps.count_once(runner, given, implied["file"], options.overlap, report)
    runner.run("; ".join(f"DROP TABLE {stage.table}" for stage in stager.stages))
    publishing.report_prices(runner, report, given)


def _implied_columns(origins: list[Origin], given: set[str]) -> dict[str, str]:
    """SQL for the columns that are the same throughout a file, and so need not be stored."""
    formats = {origin.format.name for origin in origins}
    known = {
        "file": looked_up((origin.file.name for origin in origins), "file_id"),
        "format": len(formats) == 1 and "format" not in given and literal(min(formats)),
        "service_tier": "service_tier" not in given and "'standard'",
        "requests": given.isdisjoint({"requests", "bucket_seconds"}) and "1::BIGINT",
    }
    return {name: value for name, value in known.items() if value}


def _set_bills_apart(runner: Runner, file: str, report: LoadReport) -> str:
    """The kind of row that the totals count: a bill's lines, only where there is no usage."""
    if not runner.rows("SELECT 1 FROM staged WHERE kind = 'billed' LIMIT 1"):
        return "request"
    lines = runner.value(f"""
        INSERT INTO billed SELECT {", ".join(BILLED_TYPES)}
        FROM (SELECT *, {file} AS file FROM kept WHERE kind = 'billed')
    """)
    if not runner.rows("SELECT 1 FROM kept WHERE kind = 'request' LIMIT 1"):
        return "billed"
    report.not_request_rows += lines
    report.reading_notes.append(
        "The cost export is left out of these totals, so that nothing counts twice. "
        "Reconcile compares the two."
    )
    return "request"


def _recognise(
    detector: Detector, found: Found, options: LoadOptions, report: LoadReport
) -> list[list[Origin]]:
    """The files, in batches that can each be read by one query."""
    batches: dict[tuple[Reader, Format], list[Origin]] = defaultdict(list)
    for file in found.files:
        try:
            detected = detector.detect(file)
        except InputError as error:
            report.skipped_files.append(SkippedFile(file.name, str(error)))
            continue
        if detected.table:
            report.tables.append(detected.table)
        if detected.format:
            origin = Origin(file, detected.reader, detected.format)
            batches[detected.reader, detected.format].append(origin)
        else:
            reason = f"{quoted_path(file.name)} has no column that is known as tokens or cost."
            report.skipped_files.append(SkippedFile(file.name, reason))
    _check_mapped_columns_exist(options, report.tables)
    if unused := dict.fromkeys(
        name
        for table in report.tables
        for name in unused_measures(table.columns, table.fields, options.columns)
    ):
        names = ", ".join(map(quoted, list(unused)[:5]))
        report.reading_notes.append(
            f"Not read, though they may bear on the bill: {names}. Map them if they do."
        )
    return list(batches.values())


def _check_mapped_columns_exist(options: LoadOptions, tables: list[TableLayout]) -> None:
    used = {field for table in tables for field in table.fields}
    present = {plain_name(name.rpartition(".")[2]) for table in tables for name in table.columns}
    for field, column in options.columns.items():
        found = field in used and plain_name(column.rpartition(".")[2]) in present
        if tables and column and not found:
            raise _mapping_needed(
                f"There is no column {quoted(column)} to read {field} from.", tables
            )


def _nothing_to_load(report: LoadReport) -> InputError:
    if not report.skipped_files:
        return InputError("There is no log file to load.")
    reasons = " ".join(report.notes)
    return _mapping_needed(reasons, report.tables) if report.tables else InputError(reasons)


def _mapping_needed(problem: str, tables: list[TableLayout]) -> InputError:
    names = ", ".join(quoted(name, 40) for name in tables[0].columns[:30])
    error = MappingNeededError(
        f"{problem} The columns are {names}. "
        "Say which is which with `columns`, such as input_tokens=NAME."
    )
    error.problem, error.tables = problem, tuple(tables)
    return error


def _size(batch: list[Origin]) -> int:
    return sum(origin.file.size_bytes for origin in batch)
