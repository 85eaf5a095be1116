"""Analysing a 64 KiB prompt in a warm process, against cachecanary's lint."""

import json
from collections.abc import Iterator
from functools import partial
from statistics import median
from tempfile import NamedTemporaryFile
from typing import Any

from benchmarks.harness.agreement import agree
from benchmarks.harness.bench import Bench, Run
from benchmarks.harness.installing import pinned, python_peer
from benchmarks.harness.results import Row, Versus
from benchmarks.inputs.prompt import TIME_LINE, system_prompt
from cachemeter.prompts.analysis import analyze

Body = dict[str, Any]

_PROMPTS = 31
# The lint stops at its first match, so it reads the whole prompt only where there is none.
_OPENINGS = {"with no live value": "", "with the time at its top": TIME_LINE}


def run(bench: Bench) -> Iterator[Row]:
    peer = python_peer("cachecanary", "cachecanary_lint.py")
    for index, (kind, opening) in enumerate(_OPENINGS.items()):
        # No prompt is seen twice, so no cache of earlier results can help.
        seeds = range(index * _PROMPTS, (index + 1) * _PROMPTS)
        bodies = [_body(opening + system_prompt(64 * 1024 - len(opening), seed)) for seed in seeds]
        runs = [bench.call(partial(_is_flagged, body))() for body in bodies]
        with NamedTemporaryFile("w") as file:
            print(json.dumps(bodies), file=file, flush=True)
            clock = "process_time" if bench.cpu_time else "perf_counter"
            linted = bench.process(*peer, file.name, clock)()
        agree([run.answer for run in runs], linted.answer["flagged"], "cachecanary")
        ours, theirs = Run(median(run.seconds for run in runs)), Run(linted.answer["seconds"])
        yield Versus(f"Analyse a 64 KiB prompt {kind}", ours, pinned("cachecanary"), theirs, 1)


def _body(system: str) -> Body:
    return {
        "model": "claude-sonnet-4-6",
        "anthropic_version": "bedrock-2023-05-31",
        "system": [{"type": "text", "text": system, "cache_control": {"type": "ephemeral"}}],
        "messages": [{"role": "user", "content": "Where is my order?"}],
    }


def _is_flagged(body: Body) -> bool:
    """Whether a time is reported: the lint knows few other kinds of value."""
    findings = analyze(requests=[body]).to_dict()["findings"]
    return any(seen["kind"] == "timestamp" for found in findings for seen in found["evidence"])
