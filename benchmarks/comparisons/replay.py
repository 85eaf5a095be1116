"""Hit rates at eight capacities, against kvcache-simulator and libCacheSim."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness.agreement import agree
from benchmarks.harness.bench import CACHEMETER, Bench, Contender, race
from benchmarks.harness.installing import UnavailableError, pinned, program, python_peer
from benchmarks.harness.results import NotRun, Row, Versus
from benchmarks.inputs.block_trace import BLOCK_TOKENS

_CAPACITY_BLOCKS = [1024 * 2**step for step in range(8)]
_WARMUP = 0.5


def run(bench: Bench) -> Iterator[Row]:
    inputs = bench.inputs
    if bench.trace:
        trace = inputs.trace_copies(bench.trace, max(1, round(20 * inputs.scale)))
    else:
        trace = inputs.trace(inputs.scaled(240_620))
    with trace.open("rb") as lines:
        source = bench.trace.name if bench.trace else "a generated trace"
        work = f"Replay {sum(1 for _ in lines):,} requests from {source}"
    for against in (_kvcache_simulator, _libcachesim):
        try:
            yield against(bench, trace, work)
        except UnavailableError as error:
            yield NotRun("replay", str(error))


def _kvcache_simulator(bench: Bench, trace: Path, work: str) -> Versus:
    program("c++")
    peer = python_peer("kvcache-simulator", "kvcache_sweep.py")
    settings = (BLOCK_TOKENS, _WARMUP, *_CAPACITY_BLOCKS)
    # Its first run compiles its core.
    bench.process(*peer, bench.inputs.trace(2_000), *settings)()
    [ours] = race(_replay(bench, trace, _WARMUP))
    theirs = bench.process(*peer, trace, *settings)()
    hits = [point["hit_tokens"] for point in ours.answer["by_capacity"]]
    agree(hits[: len(theirs.answer)], theirs.answer, "kvcache-simulator")
    return Versus(work, ours, pinned("kvcache-simulator"), theirs, speedup=10, memory_share=0.5)


def _libcachesim(bench: Bench, trace: Path, work: str) -> Versus:
    peer = python_peer("libcachesim", "libcachesim_sweep.py")
    bench.process(*peer, bench.inputs.trace(2_000), *_CAPACITY_BLOCKS)()
    [ours] = race(_replay(bench, trace, warmup=0))
    theirs = bench.process(*peer, trace, *_CAPACITY_BLOCKS)()
    # It counts blocks and not tokens, so the check is on a copy in which a block is one token.
    blocks = _replay(bench, bench.inputs.trace_in_blocks(trace), warmup=0, block_tokens=1)()
    for point, ratio in zip(blocks.answer["by_capacity"], theirs.answer, strict=True):
        agree(point["hit_rate"], ratio, f"libCacheSim at {point['capacity_tokens']}", 0.02)
    return Versus(work, ours, pinned("libcachesim"), theirs, speedup=4, memory_share=0.5)


def _replay(
    bench: Bench, trace: Path, warmup: float, block_tokens: int = BLOCK_TOKENS
) -> Contender:
    capacities = (f"--capacity={blocks * block_tokens}" for blocks in _CAPACITY_BLOCKS)
    settings = (f"--warmup={warmup}", f"--block-size={block_tokens}", *capacities)
    return bench.process(CACHEMETER, "replay", trace, *settings, "--json")
