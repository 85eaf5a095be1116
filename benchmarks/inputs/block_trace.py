"""A synthetic trace in Mooncake's format, shaped like a chat service's traffic.

python -m benchmarks.inputs.block_trace trace.jsonl 240000
"""

import json
import sys
from collections.abc import Iterator
from heapq import heappop, heappush
from itertools import count, islice
from pathlib import Path
from random import Random

BLOCK_TOKENS = 512
_CONVERSATIONS_PER_SECOND = 2.2
_CHANCE_OF_ANOTHER_TURN = 0.36
_LONGEST_PROMPT = 125_000


def write_block_trace(path: Path, requests: int, seed: int = 0) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(f"{json.dumps(row)}\n" for row in islice(_rows(Random(seed)), requests))


def _rows(random: Random) -> Iterator[dict[str, object]]:
    """In time order. Every prompt starts with block 0, and a turn extends the one before it."""
    new_ids = count(1)
    waiting: list[tuple[int, int, list[int]]] = []
    next_start_ms = 0
    while True:
        if waiting and waiting[0][0] < next_start_ms:
            now_ms, history_tokens, history = heappop(waiting)
            tokens = history_tokens + int(random.lognormvariate(5.5, 1.2))
        else:
            now_ms, history = next_start_ms, [0]
            tokens = BLOCK_TOKENS + 1 + int(random.lognormvariate(8.7, 1.15))
            next_start_ms += int(1000 * random.expovariate(_CONVERSATIONS_PER_SECOND))
        tokens = min(tokens, _LONGEST_PROMPT)
        ids = history + list(islice(new_ids, -(-tokens // BLOCK_TOKENS) - len(history)))
        output = int(random.lognormvariate(5.5, 0.8))
        yield {
            "timestamp": now_ms,
            "input_length": tokens,
            "output_length": output,
            "hash_ids": ids,
        }
        if random.random() < _CHANCE_OF_ANOTHER_TURN:
            pause_ms = int(1000 * random.lognormvariate(4.9, 1.1))
            heappush(waiting, (now_ms + pause_ms, tokens + output, ids[: tokens // BLOCK_TOKENS]))


if __name__ == "__main__":
    write_block_trace(Path(sys.argv[1]), int(sys.argv[2]))
