"""Opening a log: finding its files, and telling which of the three kinds it is."""

import os
from collections.abc import Iterable
from io import BytesIO
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from cachemeter.common.errors import InputError, quoted
from cachemeter.common.files import StrPath
from cachemeter.logs.loading.encodings import as_utf8
from cachemeter.logs.loading.files import LogFile, Source, find_files
from cachemeter.replays.reading.log import Kind, Progress, Reading, ReplayLog, quietly
from cachemeter.replays.reading.records import JSON_FAULTS, batches, decoded

# Each kind's reader is imported when it is needed: a block trace waits for no tokenizer or DuckDB.

_SAMPLE_RECORDS = 200


def open_log(
    paths: Source | Iterable[Source], progress: Progress = quietly, mapping: StrPath | None = None
) -> ReplayLog:
    """Read files, folders, globs or open binary files once, to replay them any number of times.

    `mapping` is a saved column mapping, for a table that has only usage.
    """
    one = isinstance(paths, str | os.PathLike) or hasattr(paths, "read")
    given: list[Source] = [paths] if one else list(paths)  # type: ignore[list-item, arg-type]
    sources = list(map(_rewindable, given))
    try:
        with TemporaryDirectory(prefix="cachemeter-") as folder:
            log = _read(sources, Path(folder), progress)
    except OSError as error:
        raise InputError(f"Cannot read the log: {error.strerror}.") from None
    return log or _read_usage(sources, progress, mapping)


def _read(sources: list[Source], folder: Path, progress: Progress) -> ReplayLog | None:
    found = find_files(sources, folder)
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
        trace, text = (quoted(by_kind[k][0].name, 200) for k in ("block_trace", "prompts"))
        raise InputError(f"{trace} holds block ids and {text} prompts. Replay each on its own.")
    others = by_kind.pop("usage", [])
    reading.file_notes += [
        f"{quoted(file.name, 200)} holds no block ids or prompts, and is left out."
        for file in others
    ]
    if files := by_kind.get("block_trace"):
        from cachemeter.replays.reading.block_traces import read_block_trace

        return read_block_trace(files, reading, progress)
    if files := by_kind.get("prompts"):
        from cachemeter.replays.reading.prompt_logs import read_prompt_log

        return read_prompt_log([_in_utf8(file, folder) for file in files], reading, progress)
    return None


def _read_usage(sources: list[Source], progress: Progress, mapping: StrPath | None) -> ReplayLog:
    from cachemeter.logs.load import load_logs
    from cachemeter.replays.reading.conversations import read_conversations

    for source in sources:
        if isinstance(source, BytesIO):
            source.seek(0)
    try:
        store = load_logs(sources, mapping=mapping, progress=progress).store
    except InputError as error:
        raise InputError(
            f"No hash_ids, prompt or messages were found, so the log was read for usage. {error}"
        ) from None
    try:
        return read_conversations(store)
    finally:
        store.close()


def _kind_of(file: LogFile) -> Kind:
    sample = [record for _, record in islice(chain.from_iterable(batches(file)), _SAMPLE_RECORDS)]
    if not sample:
        raise InputError(f"{quoted(file.name, 200)} has no rows.")
    rows = []
    for record in sample:
        try:
            rows.append(decoded(record.decode(errors="replace").encode()))
        except JSON_FAULTS:
            continue
        if isinstance(rows[-1], dict) and "hash_ids" in rows[-1]:
            return "block_trace"
    from cachemeter.replays.reading.prompt_rows import holds_prompts

    return "prompts" if holds_prompts(rows) else "usage"


def _in_utf8(file: LogFile, folder: Path) -> LogFile:
    if file.is_parquet:
        return file
    return LogFile(file.name, as_utf8(file.path, folder, file.name, whole=True))


def _rewindable(source: Source) -> Source:
    """A stream is read once to tell its kind, and again if it holds only usage."""
    if isinstance(source, str | os.PathLike):
        if not Path(source).is_fifo():
            return source
        data, name = Path(source).read_bytes(), str(source)
    elif hasattr(source, "read"):
        data, name = source.read(), getattr(source, "name", "<stdin>")
    else:
        return source
    copy = BytesIO(data)
    copy.name = name
    return copy
