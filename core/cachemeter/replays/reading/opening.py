"""Opening a log: finding its files, and telling which of the three kinds it is."""

from contextlib import closing
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from cachemeter.common.errors import InputError, quoted_path
from cachemeter.common.files import StrPath
from cachemeter.logs.loading.encodings import as_utf8
from cachemeter.logs.loading.files import Found, LogFile, Sources, find_files
from cachemeter.replays.reading.conversations import read_conversations
from cachemeter.replays.reading.log import Kind, Progress, Reading, ReplayLog, quietly
from cachemeter.replays.reading.records import JSON_FAULTS, batches, decoded

if TYPE_CHECKING:
    from cachemeter.logs.explorer import Logs

# Readers are imported when they are needed: a block trace waits for no tokenizer or DuckDB.

_SAMPLE_RECORDS = 200
_DECISIVE_LEAD = 8


def open_log(
    source: "Sources | Logs", progress: Progress = quietly, mapping: StrPath | None = None
) -> ReplayLog:
    """Read files, folders, globs, open binary files or loaded logs, to replay them at will.

    `mapping` is a saved column mapping, for a table that has only usage.
    """
    if mapping is not None:
        from cachemeter.logs.loading.options import load_mapping

        # A bad file is refused even where this log turns out not to need it.
        load_mapping(mapping)
    try:
        with TemporaryDirectory(prefix="cachemeter-") as name:
            folder = Path(name)
            if hasattr(source, "store"):
                store = source.store
                return _read_content(store.found, folder, progress) or read_conversations(store)
            found = find_files(source, folder)
            return _read_content(found, folder, progress) or _read_usage(found, progress, mapping)
    except OSError as error:
        raise InputError(f"Cannot read the log: {error.strerror}.") from None


def _read_content(found: Found, folder: Path, progress: Progress) -> ReplayLog | None:
    """None where no file holds block ids or prompts."""
    reading = Reading(file_notes=[*(file.reason for file in found.skipped), *found.notes])
    by_kind: dict[Kind, list[LogFile]] = {}
    for file in found.files:
        try:
            by_kind.setdefault(_kind_of(file), []).append(file)
        except InputError as error:
            reading.file_notes.append(str(error))
    if not by_kind:
        raise reading.nothing_read()
    if "block_trace" in by_kind and "prompts" in by_kind:
        trace, text = (quoted_path(by_kind[k][0].name) for k in ("block_trace", "prompts"))
        raise InputError(f"{trace} holds block ids and {text} prompts. Replay each on its own.")
    others = by_kind.pop("usage", [])
    reading.file_notes += [
        f"{quoted_path(file.name)} holds no block ids or prompts, and is left out."
        for file in others
    ]
    if files := by_kind.get("block_trace"):
        from cachemeter.replays.reading.block_traces import read_block_trace

        return read_block_trace(files, reading, progress)
    if files := by_kind.get("prompts"):
        from cachemeter.replays.reading.prompt_logs import read_prompt_log

        return read_prompt_log([_in_utf8(file, folder) for file in files], reading, progress)
    return None


def _read_usage(found: Found, progress: Progress, mapping: StrPath | None) -> ReplayLog:
    from cachemeter.logs.load import load_logs

    try:
        logs = load_logs(found, mapping=mapping, progress=progress)
    except InputError as error:
        # An error with a `problem` is one that the user's own mapping can settle.
        problem = getattr(error, "problem", None)
        cause = f"{problem} Say how to read it with `mapping`." if problem else error
        raise InputError(
            f"No hash_ids, prompt or messages were found, so the log was read for usage. {cause}"
        ) from None
    with closing(logs.store) as store:
        return read_conversations(store)


def _kind_of(file: LogFile) -> Kind:
    """Block ids if a row has them, or prompts if more rows have one than have only usage."""
    rows = lead = 0
    for _, record in islice(chain.from_iterable(batches(file)), _SAMPLE_RECORDS):
        rows += 1
        try:
            row = decoded(record.decode(errors="replace").encode())
        except JSON_FAULTS:
            continue
        if isinstance(row, dict) and "hash_ids" in row:
            return "block_trace"
        from cachemeter.replays.reading.prompt_rows import prompt_vote

        lead += prompt_vote(row)
        if abs(lead) == _DECISIVE_LEAD:
            break
    if not rows:
        raise InputError(f"{quoted_path(file.name)} has no rows.")
    return "prompts" if lead > 0 else "usage"


def _in_utf8(file: LogFile, folder: Path) -> LogFile:
    if file.is_parquet:
        return file
    return LogFile(file.name, as_utf8(file.path, folder, file.name, whole=True))
