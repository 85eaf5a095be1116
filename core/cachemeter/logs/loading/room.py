"""Choosing where a load keeps its rows: in memory, or in a compressed file."""

from pathlib import Path

from cachemeter.logs.loading.files import LogFile
from cachemeter.logs.loading.runner import Runner
from cachemeter.logs.sql import literal, literals

# For a row as it is staged and as it is priced, which is about its size as JSON.
_BYTES_A_ROW = 800


def database_for(runner: Runner, files: list[LogFile], folder: Path) -> str:
    """Its name. A table that outgrows memory would spill, but to four times as much disk."""
    needed = sum(file.size_bytes for file in files if not file.is_parquet)
    if parquet := [file.path for file in files if file.is_parquet]:
        rows = runner.value(f"SELECT sum(num_rows) FROM parquet_file_metadata({literals(parquet)})")
        needed += rows * _BYTES_A_ROW
    if needed < runner.value("SELECT parse_formatted_bytes(current_setting('memory_limit'))"):
        return "memory"
    runner.run(f"""
        ATTACH {literal(folder / "rows.duckdb")} AS disk (RECOVERY_MODE no_wal_writes);
        SET search_path = 'memory.main,disk.main';
        -- A checkpoint may renumber the rows, and nothing here outlives the store.
        SET checkpoint_threshold = '1000TB';
        PRAGMA disable_checkpoint_on_shutdown
    """)
    return "disk"
