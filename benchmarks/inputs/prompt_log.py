"""A synthetic log with request bodies, from three applications of an imaginary shop.

The support assistant has the time at the top of its system prompt, the stock agent lists its tools
in any order, and the policy helper is healthy. With no arguments, this writes the demo:

    python -m benchmarks.inputs.prompt_log [PATH CONVERSATIONS]
"""

import gzip
import json
import sys
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from itertools import product
from pathlib import Path
from random import Random
from typing import Any

from cachemeter.common.files import DATA_DIR

DEMO_PATH = DATA_DIR / "demo" / "prompts.jsonl.gz"
DEMO_CONVERSATIONS = 160

Body = dict[str, Any]

_START = datetime(2026, 12, 1, 9, tzinfo=UTC)
_SECONDS_BETWEEN_CONVERSATIONS = 70
_GOODS = (
    *("tents", "sleeping bags", "walking boots", "stoves", "rucksacks", "head torches"),
    *("climbing ropes", "waterproof jackets", "kayak paddles", "water filters"),
)
_CASES = {
    "arrive damaged": "ask for a photograph of the packaging and offer a replacement first",
    "are the wrong size": "offer an exchange, and explain that the return label is free",
    "have not arrived": "check the carrier's last scan before promising any delivery date",
    "fail under warranty": "take the batch code from the label and open a repair ticket",
    "are out of stock": "suggest the nearest alternative and offer to send a reminder",
    "were bought as a gift": "offer store credit, and never reveal the price that was paid",
}
_ACTIONS = {
    "count": "Count how many are on the shelves, leaving out any that are reserved or damaged",
    "reorder": "Raise a purchase order with the usual supplier, at the agreed trade price",
}


def write_prompt_log(path: Path, conversations: int, seed: int = 0) -> None:
    rows = sorted(_rows(Random(seed), conversations), key=lambda row: row["timestamp"])
    data = "".join(f"{json.dumps(row)}\n" for row in rows).encode()
    path.write_bytes(gzip.compress(data, mtime=0) if path.suffix == ".gz" else data)


def _rows(random: Random, conversations: int) -> Iterator[Body]:
    applications: dict[str, Callable[[Random, datetime], Body]] = {
        "support-assistant": _support_assistant,
        "stock-agent": _stock_agent,
        "policy-helper": _policy_helper,
    }
    start = _START
    for _ in range(conversations):
        start += timedelta(seconds=int(random.expovariate(1 / _SECONDS_BETWEEN_CONVERSATIONS)))
        name = random.choices(list(applications), weights=(5, 3, 2))[0]
        now, messages = start, list[Body]()
        for _ in range(random.randint(1, 5)):
            goods, case = random.choice(_GOODS), random.choice(list(_CASES))
            order = random.randrange(10**6)
            question = f"Order {order}: what should happen when {goods} {case}?"
            messages = [*messages, {"role": "user", "content": question}]
            yield {
                "synthetic": True,
                "timestamp": now.isoformat(),
                "key_id": name,
                "request": applications[name](random, now) | {"messages": messages},
                "output_tokens": random.randint(30, 90),
            }
            reply = f"For order {order} we would {_CASES[case]}."
            messages = [*messages, {"role": "assistant", "content": reply}]
            now += timedelta(seconds=1 + int(random.lognormvariate(4.2, 1)))


def _support_assistant(random: Random, now: datetime) -> Body:
    rules = (f"- When {goods} {case}, {_CASES[case]}." for goods, case in product(_GOODS, _CASES))
    opening = "You are the support assistant of a shop that sells outdoor equipment."
    return _body("\n".join([opening, f"Current time: {now.isoformat()}", "", "Rules:", *rules]))


def _stock_agent(random: Random, now: datetime) -> Body:
    site = {"type": "string", "description": "The warehouse's code, as on its delivery notes"}
    tools = [
        {
            "name": f"{action}_{goods.replace(' ', '_')}",
            "description": f"For {goods} only. {meaning}.",
            "input_schema": {"type": "object", "properties": {"site": site}, "required": ["site"]},
        }
        for goods, (action, meaning) in product(_GOODS, _ACTIONS.items())
    ]
    random.shuffle(tools)
    return _body("You keep the warehouses stocked. Count before you reorder.") | {"tools": tools}


def _policy_helper(random: Random, now: datetime) -> Body:
    clauses = (
        f"Section {number} covers {goods} that {case}. Staff should quote it in writing."
        for number, (case, goods) in enumerate(product(_CASES, _GOODS), 1)
    )
    return _body("\n".join(["You answer questions from staff about the handbook.", *clauses]))


def _body(system: str) -> Body:
    return {"model": "claude-sonnet-4-5", "max_tokens": 1024, "system": system}


if __name__ == "__main__":
    if len(sys.argv) > 1:
        write_prompt_log(Path(sys.argv[1]), int(sys.argv[2]))
    else:
        write_prompt_log(DEMO_PATH, DEMO_CONVERSATIONS)
