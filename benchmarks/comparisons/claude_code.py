"""A daily cost report over Claude Code transcripts, against ccusage."""

from collections.abc import Iterator

from benchmarks.harness.agreement import agree
from benchmarks.harness.bench import CACHEMETER, Bench, race
from benchmarks.harness.installing import npm_peer, pinned
from benchmarks.harness.results import Row, Versus

_THEIR_NAMES = {
    "total_token_usage": "totalTokens",
    "cache_read_tokens": "cacheReadTokens",
    "cache_write_tokens": "cacheCreationTokens",
    "output_tokens": "outputTokens",
}


def run(bench: Bench) -> Iterator[Row]:
    # Its native program, without the time that Node takes to launch it.
    [ccusage] = npm_peer("ccusage").glob("@ccusage/*/bin/ccusage")
    ccusage.chmod(0o755)
    daily = (ccusage, "claude", "daily", "--offline", "--json", "--timezone", "UTC")
    rows = bench.inputs.scaled(500_000)
    folder = bench.inputs.transcripts(rows)
    ours, theirs = race(
        bench.process(CACHEMETER, "logs", "summary", folder / "projects", "--by", "day", "--json"),
        bench.process(*daily, CLAUDE_CONFIG_DIR=str(folder)),
    )
    agree(
        {
            day["group"]: [day["cost"]["USD"], *(day[name] for name in _THEIR_NAMES)]
            for day in ours.answer["groups"]
        },
        {
            day["date"]: [day["totalCost"], *(day[name] for name in _THEIR_NAMES.values())]
            for day in theirs.answer["daily"]
        },
        "ccusage",
    )
    work = f"Daily cost of {rows:,} Claude Code rows"
    yield Versus(work, ours, pinned("ccusage"), theirs, speedup=2, memory_share=1)
