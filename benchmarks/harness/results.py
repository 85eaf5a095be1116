"""The rows that comparisons yield, and their Markdown."""

import os
import platform
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import ClassVar

from benchmarks.harness.bench import Run


@dataclass(frozen=True)
class Versus:
    HEADINGS: ClassVar = ("Work", "Cachemeter", "Against", "Its time", "Ratio", "Target", "Result")

    work: str
    ours: Run
    peer: str
    theirs: Run
    speedup: float | None
    """The least that meets the target: 2 is twice as fast, and 0.5 within twice the time."""
    memory_share: float | None = None
    """Our peak memory must be under this share of theirs."""

    def cells(self) -> Sequence[str]:
        ratio = self.theirs.seconds / self.ours.seconds
        found = f"{figure(ratio)}× faster" if ratio >= 1 else f"{figure(1 / ratio)}× slower"
        sides = (self.work, shown(self.ours), self.peer, shown(self.theirs), found)
        if self.speedup is None:
            return (*sides, "none", "")
        target = f"{self.speedup:g}× faster" if self.speedup > 1 else "no slower"
        target = f"within {1 / self.speedup:g}×" if self.speedup < 1 else target
        missed = ["time"] if ratio < self.speedup else []
        if self.memory_share and self.ours.peak_bytes and self.theirs.peak_bytes:
            target += f", under {self.memory_share:.0%} of its memory"
            if self.ours.peak_bytes >= self.memory_share * self.theirs.peak_bytes:
                missed.append("memory")
        return (*sides, target, f"**missed** ({', '.join(missed)})" if missed else "met")


@dataclass(frozen=True)
class Limit:
    HEADINGS: ClassVar = ("Work", "Measured", "Limit", "Result")

    work: str
    measured: str
    limit: str
    is_met: bool

    def cells(self) -> Sequence[str]:
        return self.work, self.measured, self.limit, "met" if self.is_met else "**missed**"


@dataclass(frozen=True)
class Timing:
    HEADINGS: ClassVar = ("Feature", "Input", "Library", "CLI", "HTTP")

    feature: str
    size: str
    library: Run
    cli: Run
    http: Run | None = None

    def cells(self) -> Sequence[str]:
        http = shown(self.http) if self.http else ""
        return self.feature, self.size, shown(self.library), shown(self.cli), http


@dataclass(frozen=True)
class NotRun:
    HEADINGS: ClassVar = ("Comparison", "Result", "Reason")

    name: str
    reason: str
    is_failure: bool = False

    def cells(self) -> Sequence[str]:
        return self.name, "**failed**" if self.is_failure else "skipped", self.reason


Row = Versus | Limit | Timing | NotRun


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}".rstrip(".")


def shown(run: Run) -> str:
    time = f"{figure(run.seconds)} s" if run.seconds >= 1 else f"{figure(run.seconds * 1e3)} ms"
    return f"{time}, {run.peak_bytes / 1e6:,.0f} MB" if run.peak_bytes else time


def line(cells: Iterable[str]) -> str:
    return "| " + " | ".join(" ".join(cell.split()).replace("|", r"\|") for cell in cells) + " |"


def tables(rows: Sequence[Row]) -> str:
    parts = []
    for kind in (Versus, Limit, Timing, NotRun):
        if body := [line(row.cells()) for row in rows if isinstance(row, kind)]:
            parts.append("\n".join([line(kind.HEADINGS), "|---" * len(kind.HEADINGS) + "|", *body]))
    return "\n\n".join(parts)


def hardware() -> str:
    details = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.+)", details.read_text() if details.exists() else "")
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    return (
        f"{named[1] if named else platform.machine()}, {os.cpu_count()} cores, {memory:.0f} GiB, "
        f"{platform.system()}, Python {platform.python_version()}, DuckDB {version('duckdb')}"
    )
