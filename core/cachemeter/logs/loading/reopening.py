"""Opening Cachemeter's own Parquet export where it lies, however large it is."""

import json
from dataclasses import dataclass, field
from typing import Any

import duckdb
from pydantic import TypeAdapter

from cachemeter.common.errors import InputError, quoted, quoted_path
from cachemeter.common.formatting import counted
from cachemeter.logs.loading.files import Found, LogFile
from cachemeter.logs.loading.publishing import show_as_requests
from cachemeter.logs.loading.report import FileRead, ModelMatch, Unpriced
from cachemeter.logs.loading.runner import Runner
from cachemeter.logs.sql import identifier, literal
from cachemeter.logs.store import LogStore
from cachemeter.logs.table import BILLED_TYPES, TYPES

METADATA_KEY = "cachemeter"
EXPORT_VERSION = 1


@dataclass(frozen=True)
class Saved:
    """What an export keeps in its metadata, beside the rows."""

    rejected_rows: int
    notes: list[str]
    models: list[ModelMatch]
    unpriced: list[Unpriced]
    billed: list[dict[str, Any]] = field(default_factory=list)
    version: int = EXPORT_VERSION


def saved_details(runner: Runner, file: LogFile) -> Saved | None:
    """None for any other Parquet file."""
    try:
        [(text,)] = runner.rows(f"""
            SELECT decode(value) FROM parquet_kv_metadata({literal(file.path)})
            WHERE key = '{METADATA_KEY}'
        """)
        version = json.loads(text)["version"]
        if version == EXPORT_VERSION:
            return TypeAdapter(Saved).validate_json(text)
    except (duckdb.Error, ValueError, KeyError, TypeError):
        return None
    raise InputError(
        f"{quoted_path(file.name)} is a version {quoted(version)} export. "
        "Upgrade Cachemeter to open it."
    )


def reopen(store: LogStore, runner: Runner, found: Found) -> bool:
    """Whether the load is one unaltered export, which is then in place."""
    file = found.files[0] if len(found.files) == 1 else None
    if not (file and file.is_parquet and (saved := saved_details(runner, file))):
        return False
    source = f"read_parquet({literal(file.path)}, hive_partitioning = false)"
    rows = runner.value(f"SELECT count(*) FROM {source}")
    if rows != sum(match.rows for match in saved.models):
        return False
    types = runner.types(f"FROM {source}")
    present = {name: identifier(name) for name, kind in types.items() if TYPES.get(name) == kind}
    runner.run("SET GLOBAL parquet_metadata_cache = true")
    show_as_requests(runner, source, present)
    runner.run(f"""
        INSERT INTO billed SELECT line.* FROM unnest(from_json(
            {literal(json.dumps(saved.billed))}, {literal(json.dumps([BILLED_TYPES]))}
        )) AS lines(line)
    """)
    report = store.report
    report.files.append(FileRead(file.name, "cachemeter", rows, 0))
    report.kept_rows, report.models, report.unpriced = rows, saved.models, saved.unpriced
    report.reading_notes += saved.notes
    if saved.rejected_rows:
        rejected = counted(saved.rejected_rows, "rejected row")
        report.reading_notes.append(f"The load that was exported left out {rejected}.")
    return True
