"""The generated inputs, each made on first use and kept."""

import json
import shutil
import sys
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from benchmarks.inputs import bulk
from benchmarks.inputs.block_trace import write_block_trace
from benchmarks.inputs.claude_code import write_transcripts
from benchmarks.inputs.prompt_log import write_prompt_log
from cachemeter.logs.export import export_logs
from cachemeter.logs.load import load_logs

_FEWEST = 200


@dataclass(frozen=True)
class Stock:
    folder: Path
    scale: float = 1

    def scaled(self, full_size: int) -> int:
        """A multiple of ten, so that a tenth of it is exact."""
        return min(full_size, max(_FEWEST, round(full_size * self.scale / 10) * 10))

    def transcripts(self, rows: int) -> Path:
        return self._kept(f"claude-code-{rows}", lambda path: write_transcripts(path, rows))

    def gateway_log(self, rows: int, suffix: str = "jsonl") -> Path:
        return self._kept(f"gateway-{rows}.{suffix}", lambda to: bulk.write_gateway_log(to, rows))

    def usage(self, rows: int) -> Path:
        return self._kept(f"usage-{rows}.parquet", lambda path: bulk.write_usage(path, rows))

    def export(self, rows: int) -> Path:
        def write(path: Path) -> None:
            with closing(load_logs(self.gateway_log(rows, "parquet")).store) as store:
                export_logs(store, path)

        return self._kept(f"export-{rows}.parquet", write)

    def long_export(self, rows_a_month: int, months: int) -> Path:
        return self._kept(
            f"export-{rows_a_month}x{months}.parquet",
            lambda path: bulk.repeat_export(path, self.export(rows_a_month), months),
        )

    def trace(self, requests: int) -> Path:
        return self._kept(f"trace-{requests}.jsonl", lambda to: write_block_trace(to, requests))

    def trace_copies(self, trace: Path, copies: int) -> Path:
        """One after another in time, and with no block in common."""

        def write(path: Path) -> None:
            rows = [json.loads(line) for line in trace.read_bytes().splitlines()]
            span = max(row["timestamp"] for row in rows) + 1
            blocks = max(max(row["hash_ids"]) for row in rows) + 1
            with path.open("w", encoding="utf-8") as file:
                for copy in range(copies):
                    for row in rows:
                        moved = {
                            "timestamp": row["timestamp"] + copy * span,
                            "hash_ids": [block + copy * blocks for block in row["hash_ids"]],
                        }
                        print(json.dumps(row | moved), file=file)

        return self._kept(f"{trace.stem}-{trace.stat().st_size}x{copies}.jsonl", write)

    def trace_in_blocks(self, trace: Path) -> Path:
        """The same requests, with each length counted in blocks."""

        def write(path: Path) -> None:
            with trace.open("rb") as lines, path.open("w", encoding="utf-8") as file:
                for row in map(json.loads, lines):
                    print(json.dumps(row | {"input_length": len(row["hash_ids"])}), file=file)

        return self._kept(f"{trace.stem}-in-blocks.jsonl", write)

    def prompt_log(self, conversations: int) -> Path:
        name = f"prompts-{conversations}.jsonl"
        return self._kept(name, lambda path: write_prompt_log(path, conversations))

    def _kept(self, name: str, write: Callable[[Path], None]) -> Path:
        """An interrupted run leaves nothing that a later one would take for complete."""
        path, drafts = self.folder / name, self.folder / f"{name}.draft"
        if not path.exists():
            print(f"Generating {name}", file=sys.stderr)
            shutil.rmtree(drafts, ignore_errors=True)
            drafts.mkdir(parents=True)
            write(drafts / name)
            (drafts / name).rename(path)
            drafts.rmdir()
        return path
