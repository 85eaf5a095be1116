"""kvcache-simulator's LRU hit tokens: kvcache_sweep.py TRACE BLOCK_SIZE WARMUP_SHARE BLOCKS..."""

import json
import sys

from kvcache_sim.cpp_backend import run_cpp_sweep
from kvcache_sim.trace import parse_trace_file

path, block_size, warmup, *sizes = sys.argv[1:]
capacities = [int(size) for size in sizes]
trace = parse_trace_file(path, block_size=int(block_size))
sweep = run_cpp_sweep(
    trace,
    capacities=capacities,
    policies=["lru"],
    warmup_requests=int(trace.request_count * float(warmup)),
)
results = [sweep.results["lru", capacity] for capacity in capacities]
# It gives no figure for a cache that the warm-up did not fill.
print(json.dumps([r.hitTokens for r in results if r.measurementMode == "fixed_window"]))
