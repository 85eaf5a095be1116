"""Ten times the input should cost at most about twelve times the time."""

from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.harness.bench import Bench, race
from benchmarks.harness.features import LOG_FEATURES
from benchmarks.harness.results import Limit, Row, figure, shown
from benchmarks.inputs.prompt import TIME_LINE, system_prompt
from cachemeter.logs.load import load_logs
from cachemeter.prompts.analysis import analyze
from cachemeter.replays.run import replay

_MOST = 12


def run(bench: Bench) -> Iterator[Row]:
    """In a warm process, since start-up time would flatter the small input."""
    inputs = bench.inputs
    cases: list[tuple[str, int, Callable[[int], Any], Callable[[Any], object]]] = [
        ("Load gateway rows", 2_000_000, inputs.gateway_log, _load),
        ("Load Claude Code rows", 500_000, inputs.transcripts, _load),
        ("Every log view, rows", 2_000_000, inputs.export, _every_view),
        ("Replay a trace, requests", 240_620, inputs.trace, _replay),
        ("Replay prompts, conversations", 3_000, inputs.prompt_log, _replay),
        ("Analyse a prompt, bytes", 2_000_000, system_prompt, _analyse),
    ]
    for name, full_size, make, work in cases:
        sizes = inputs.scaled(full_size) // 10, inputs.scaled(full_size)
        small, large = race(*(bench.call(partial(work, make(size))) for size in sizes), repeats=2)
        growth = large.seconds / small.seconds
        measured = f"{shown(small)} to {shown(large)}: {figure(growth)}×"
        yield Limit(f"{name}: {sizes[0]:,} to {sizes[1]:,}", measured, f"{_MOST}×", growth <= _MOST)


def _load(path: Path) -> None:
    load_logs(path).store.close()


def _every_view(path: Path) -> None:
    logs = load_logs(path)
    with closing(logs.store):
        for name in LOG_FEATURES.keys() - {"report", "sql"}:
            LOG_FEATURES[name].call(logs)


def _replay(path: Path) -> object:
    return replay(path).to_dict()


def _analyse(prompt: str) -> object:
    return analyze(prompt=TIME_LINE + prompt).to_dict()
