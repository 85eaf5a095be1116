"""A synthetic gateway log. With no options, the one that the app offers as its demo.

python -m benchmarks.inputs.gateway data/demo/gateway.jsonl.gz
"""

import gzip
import json
import math
from argparse import ArgumentParser
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import Any
from uuid import NAMESPACE_OID, uuid5

from benchmarks.inputs.gateway_traffic import (
    AGENT,
    BAD_DEPLOY,
    BYOK,
    DELETED,
    SUPPORT,
    Call,
    around,
    calls,
)

PKR_PER_USD = 280
BYOK_FEE = 0.03
_FAILURES = (
    (429, "upstream_error", "rate_limit_exceeded"),
    (429, "upstream_error", "rate_limit_exceeded"),
    (502, "upstream_error", "provider_unavailable"),
    (504, "timeout", "upstream_timeout"),
    (400, "upstream_error", "invalid_request"),
)


def rows(seed: int = 1, *, healthy: bool = False, scale: float = 1) -> Iterator[dict[str, Any]]:
    """Oldest first. A healthy month has no bad deploy, no expiries and no wasted writes."""
    random = Random(seed)
    for number, call in enumerate(calls(random, healthy=healthy, scale=scale)):
        yield _row(random, number, call)


def json_lines(seed: int = 1, *, healthy: bool = False, scale: float = 1) -> bytes:
    made = rows(seed, healthy=healthy, scale=scale)
    return "".join(json.dumps(row, separators=(",", ":")) + "\n" for row in made).encode()


def _row(random: Random, number: int, call: Call) -> dict[str, Any]:
    workload = call.workload
    streamed = random.random() < workload.streamed_share
    aborted = streamed and random.random() < 0.006
    status, reason, error = 200, "client_disconnected" if aborted else "success", None
    if call.failed:
        status, reason, error = random.choice(_FAILURES)
    metrics = _failure_metrics(random, status) if call.failed else _metrics(random, call, streamed)
    # A stream that is cut off never delivers its usage, so the gateway counts for itself.
    metrics["tokens_estimated"] = aborted and not call.failed
    return {
        "req_id": f"k2i-{round(call.at.timestamp() * 1000)}000000-{number % 10_000:04}",
        "timestamp": call.at.isoformat(timespec="milliseconds").replace("+00:00", "Z"),
        "model": workload.route.name,
        "status": status,
        "stream": streamed,
        "key": _owner(workload.key, deleted=workload is DELETED),
        "project": _owner(workload.project),
        "metrics": metrics,
        "financials": {
            "cost_pkr": 0 if call.failed else _cost_pkr(call, metrics["tokens_generated"]),
            "is_byok": int(workload is BYOK),
        },
        "status_detail": {"termination_reason": reason, "upstream_error": error},
        "upstream": {"model": workload.route.upstream},
        "user_agent": workload.client,
        "metadata": _tags(call),
    }


def _metrics(random: Random, call: Call, streamed: bool) -> dict[str, Any]:
    route = call.workload.route
    output = around(random, call.workload.output_tokens)
    prefill_ms = (call.input_tokens - call.read_tokens * 0.9) * route.ms_per_token / 400
    ttft_ms = around(random, 20 * route.ms_per_token + prefill_ms, 0.3)
    tpot_ms = around(random, route.ms_per_token * 10, 0.12) / 10
    return {
        "total_ms": ttft_ms + round(tpot_ms * output),
        "ttft_ms": ttft_ms if streamed else None,
        "tpot_ms": tpot_ms if streamed else None,
        "pre_dispatch_ms": around(random, 5, 0.3),
        "prompt_tokens": call.input_tokens,
        "tokens_generated": output,
        "cache_creation_input_tokens": call.written_tokens if route.reports_writes else None,
        "cache_read_input_tokens": call.read_tokens if route.minimum_tokens else None,
        "total_tokens": call.input_tokens + output,
    }


def _failure_metrics(random: Random, status: int) -> dict[str, Any]:
    return {
        "total_ms": 60_000 if status == 504 else around(random, 180),
        "ttft_ms": None,
        "tpot_ms": None,
        "pre_dispatch_ms": around(random, 5, 0.3),
        "prompt_tokens": 0,
        "tokens_generated": 0,
        "cache_creation_input_tokens": None,
        "cache_read_input_tokens": None,
        "total_tokens": 0,
    }


def _cost_pkr(call: Call, output_tokens: int) -> float:
    uncached = call.input_tokens - call.read_tokens - call.written_tokens
    tokens = (uncached, call.read_tokens, call.written_tokens, output_tokens)
    rates = call.workload.route.usd_per_million
    usd = math.fsum(count * rate for count, rate in zip(tokens, rates, strict=True)) / 1e6
    return round(usd * PKR_PER_USD * (BYOK_FEE if call.workload is BYOK else 1), 5)


def _owner(name: str | None, *, deleted: bool = False) -> dict[str, str | None] | None:
    if name is None:
        return None
    return {"id": str(uuid5(NAMESPACE_OID, name)), "name": None if deleted else name}


def _tags(call: Call) -> dict[str, str]:
    if call.workload.key is None:
        return {}
    tags = {
        "user_tag": f"emp-{4000 + call.session * 37 % 61}",
        "feature_tag": call.workload.feature,
    }
    if call.workload is AGENT:
        tags["conversation_id"] = f"task-{1001 + call.session}"
    if call.workload is SUPPORT:
        tags["release"] = "4.13.0" if call.at >= BAD_DEPLOY else "4.12.2"
    return tags


def main() -> None:
    parser = ArgumentParser(description="Write a synthetic gateway log.")
    parser.add_argument("output", type=Path, help="a .jsonl or .jsonl.gz file")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--scale", type=float, default=1, help="1 is about 18,000 rows")
    parser.add_argument("--healthy", action="store_true", help="leave out the cache's faults")
    options = parser.parse_args()
    data = json_lines(options.seed, healthy=options.healthy, scale=options.scale)
    zipped = options.output.suffix == ".gz"
    options.output.write_bytes(gzip.compress(data, mtime=0) if zipped else data)


if __name__ == "__main__":
    main()
