"""Each feature's time through the library, the command line and HTTP."""

import json
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pydantic.alias_generators import to_camel

import cachemeter
from benchmarks.harness.agreement import agree
from benchmarks.harness.bench import CACHEMETER, Bench, Contender, Run, race
from benchmarks.harness.features import LOG_FEATURES
from benchmarks.harness.results import Row, Timing
from benchmarks.inputs.prompt import TIME_LINE, system_prompt
from cachemeter.logs.explorer import Logs
from cachemeter.logs.export import export_logs
from cachemeter.pricing.book import PriceBook
from cachemeter.pricing.price_list import price_list
from tests.servers import Server, running_server

_SMALL_LOG_ROWS = 2_000
_WORKLOAD: dict[str, Any] = {
    "requests_per_month": 1e6,
    "input_tokens_per_request": 2_000,
    "output_tokens_per_request": 300,
    "cache_hit_rate": 0.6,
}


def run(bench: Bench) -> Iterator[Row]:
    with TemporaryDirectory() as folder:
        with running_server("--max-prompt-kib=2048") as server:
            yield from _costs(bench, server, Path(folder))
        for rows in sorted({_SMALL_LOG_ROWS, bench.inputs.scaled(1_000_000)}):
            yield from _logs(bench, rows, Path(folder))
    yield from _replays(bench)


def _costs(bench: Bench, server: Server, folder: Path) -> Iterator[Timing]:
    request = folder / "request.json"

    def timed(name: str, size: str, call: Callable[[], object], body: object) -> Timing:
        request.write_text(json.dumps(body))
        command = bench.process(CACHEMETER, name, "--request", request, "--json")
        post = _request(server, f"/v1/cost/{name}", body)
        return Timing(f"`{name}`", size, *race(bench.call(call), command, post))

    body = {to_camel(name): value for name, value in _WORKLOAD.items()}
    yield timed(
        "estimate", "One workload", lambda: cachemeter.estimate(**_WORKLOAD).to_dict(), body
    )
    for length in (4_000, bench.inputs.scaled(1_000_000)):
        prompt = TIME_LINE + system_prompt(length)
        yield timed("analyze", f"{length:,} bytes", partial(_analyse, prompt), {"prompt": prompt})
    runs = race(
        bench.call(lambda: price_list(PriceBook())),
        bench.process(CACHEMETER, "prices", "--json"),
        _request(server, "/v1/platform"),
    )
    yield Timing("`prices`", "The catalogue", *runs)


def _logs(bench: Bench, rows: int, folder: Path) -> Iterator[Timing]:
    log, export, size = bench.inputs.gateway_log(rows), bench.inputs.export(rows), f"{rows:,} rows"

    def command(name: str, *arguments: object) -> Run:
        return bench.process(CACHEMETER, "logs", name, *arguments, "--json")()

    loading = bench.call(lambda: cachemeter.load_logs(log).store)()
    with closing(loading.answer) as store, running_server(log) as server:
        yield Timing("`logs check` (load)", size, loading, command("check", log))
        saving = bench.call(lambda: export_logs(store, folder / "export.parquet"))()
        saved = command("export", log, "-o", folder / "export.parquet")
        yield Timing("`logs export`", size, saving, saved)
        for name, feature in LOG_FEATURES.items():
            # A new `Logs` remembers nothing of an earlier view.
            runs = (bench.call(partial(feature.call, Logs(store)))() for _ in range(2))
            library = min(runs, key=lambda run: run.seconds)
            output = ("-o", folder / "report.html") if name == "report" else ()
            cli, http = command(name, export, *feature.flags, *output), None
            if feature.route:
                [http] = race(_request(server, feature.route))
            if http and name == "summary":
                costs = [library.answer.cost, http.answer["cost"]]
                agree(costs, [cli.answer["cost"]] * 2, "the interfaces")
            yield Timing(f"`logs {name}`", size, library, cli, http)


def _replays(bench: Bench) -> Iterator[Timing]:
    inputs = bench.inputs
    for make, unit, sizes in (
        (inputs.trace, "traced requests", (2_000, inputs.scaled(240_620))),
        (inputs.prompt_log, "conversations", (30, inputs.scaled(3_000))),
    ):
        for size in sizes:
            library = bench.call(partial(_replay, make(size)))
            command = bench.process(CACHEMETER, "replay", make(size), "--json")
            yield Timing("`replay`", f"{size:,} {unit}", *race(library, command, repeats=2))


def _analyse(prompt: str) -> object:
    return cachemeter.analyze(prompt=prompt).to_dict()


def _replay(path: Path) -> object:
    return cachemeter.replay(path).to_dict()


def _request(server: Server, route: str, body: object = None) -> Contender:
    """Always in wall time, since the work is another process's."""

    def run() -> Run:
        start = time.perf_counter()
        status, answer = server.request(route, body)
        agree(status, 200, f"the status of {route}")
        return Run(time.perf_counter() - start, answer)

    return run
