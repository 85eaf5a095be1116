"""One run's settings, and its clocks."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

from benchmarks.inputs.stock import Stock

BENCHMARKS = Path(__file__).parents[1]
WORK = BENCHMARKS / ".work"
CACHEMETER = Path(sys.executable).with_name("cachemeter")


class CommandError(Exception):
    pass


@dataclass(frozen=True)
class Run:
    seconds: float
    answer: Any = None
    peak_bytes: int | None = None


Contender = Callable[[], Run]


@dataclass(frozen=True)
class Bench:
    inputs: Stock
    trace: Path | None = None
    cpu_time: bool = False

    def process(self, *command: object, **variables: str) -> Contender:
        """A whole process. Its answer is the JSON that it prints, if any."""

        def run() -> Run:
            with NamedTemporaryFile("r") as report:
                watch = [sys.executable, "-IS", BENCHMARKS / "harness/stopwatch.py", report.name]
                output = execute(*watch, *command, **variables)
                wall, cpu, peak = map(float, report.read().split())
            answer = json.loads(output) if output.startswith(("{", "[")) else output
            return Run(cpu if self.cpu_time else wall, answer, int(peak))

        return run

    def call(self, work: Callable[[], object]) -> Contender:
        clock = time.process_time if self.cpu_time else time.perf_counter

        def run() -> Run:
            start = clock()
            answer = work()
            return Run(clock() - start, answer)

        return run


def race(*contenders: Contender, repeats: int = 3) -> list[Run]:
    """Each one's fastest run. They take turns, so a slow spell falls on all of them."""
    rounds = [[contender() for contender in contenders] for _ in range(repeats)]
    return [min(runs, key=lambda run: run.seconds) for runs in zip(*rounds, strict=True)]


def execute(*command: object, **variables: str) -> str:
    done = subprocess.run(
        list(map(str, command)), capture_output=True, text=True, env=os.environ | variables
    )
    if done.returncode:
        lines = done.stderr.strip().splitlines()
        raise CommandError(" ".join(lines[-3:]) or f"exit status {done.returncode}")
    return done.stdout
