"""JSON files that hold several formats, such as gateway rows among providers' responses."""

import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import IO, Any
from uuid import uuid4

from cachemeter.logs.formats.base import Format
from cachemeter.logs.loading.detection import format_of
from cachemeter.logs.loading.encodings import as_utf8
from cachemeter.logs.loading.readers import JsonReader
from cachemeter.logs.loading.staging import Origin, Stager
from cachemeter.logs.sql import literal


def stage_strays(stager: Stager) -> None:
    """Read again, each in its own format, the records that their file's format rejected."""
    runner = stager.runner
    for stage in [stage for stage in stager.stages if "rejection" in stage.columns]:
        for file_id, lines in runner.rows(f"""
            SELECT file_id, list(line) FROM (
                SELECT file_id, line FROM {stage.table} WHERE rejection IS NOT NULL
                UNION SELECT file_id, line FROM left_out WHERE file_id IN {list(stage.file_ids)}
            ) GROUP BY ALL ORDER BY ALL
        """):
            origin = stager.origins[file_id]
            for log_format, (copy, moved) in _copies(origin, set(lines), stager.folder).items():
                listed = f"""SELECT unnest(from_json({literal(moved)}, '["BIGINT"]'))"""
                for table in (stage.table, "left_out"):
                    runner.run(
                        f"DELETE FROM {table} WHERE file_id = {file_id} AND line IN ({listed})"
                    )
                stager.add([Origin(replace(origin.file, path=copy), JsonReader(True), log_format)])


def _copies(origin: Origin, lines: set[int], folder: Path) -> dict[Format, tuple[Path, list[int]]]:
    """A file for each other format, with every record on the line where it was."""
    paths: dict[Format, Path] = defaultdict(lambda: folder / uuid4().hex)
    moved: dict[Format, list[int]] = defaultdict(list)
    outputs: dict[Format, IO[str]] = {}
    formats: dict[tuple[str, ...], Format | None] = {}
    with ExitStack() as stack:
        for line, record in _records(origin, lines, folder):
            # Recognising is slow, and records with the same keys are alike.
            if (keys := (*record, str(record.get("type")))) not in formats:
                formats[keys] = format_of(record)
            if (own := formats[keys]) and own.columns is not origin.format.columns:
                if own not in outputs:
                    outputs[own] = stack.enter_context(paths[own].open("w", encoding="utf-8"))
                last = moved[own][-1] if moved[own] else 0
                outputs[own].write("\n" * (line - last - 1) + json.dumps(record) + "\n")
                moved[own].append(line)
    return {own: (paths[own], moved[own]) for own in outputs}


def _records(origin: Origin, lines: set[int], folder: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    reader = origin.reader
    if not isinstance(reader, JsonReader) or reader.envelope:
        return
    path = as_utf8(origin.file.path, folder, origin.file.name, whole=True)
    with path.open(encoding="utf-8") as source:
        if reader.by_line:
            records = ((n, _parsed(text)) for n, text in enumerate(source, 1) if n in lines)
        else:
            listed = _parsed(source.read())
            records = ((n, r) for n, r in enumerate(listed or (), 1) if n in lines)
        yield from ((line, record) for line, record in records if isinstance(record, dict))


def _parsed(text: str) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    return None
