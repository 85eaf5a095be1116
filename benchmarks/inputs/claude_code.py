"""A seeded folder of Claude Code transcripts: python -m benchmarks.inputs.claude_code OUT.

It has what real ones have: several rows for a response, tool results of very uneven size,
subagents in files of their own, resumed sessions that repeat rows, and synthetic notices.
"""

import argparse
import json
import random
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any
from uuid import UUID

Row = dict[str, Any]

_MODELS = ("claude-sonnet-4-5-20250929", "claude-opus-4-5-20251101", "claude-haiku-4-5-20251001")
_WORDS = ("def", "return", "self", "the", "file", "test", '"name"', "value", "if", "(x)", "\n   ")
_FIRST_DAY = datetime(2026, 2, 1, tzinfo=UTC)
_CONTEXT_TOKENS = 160_000


class _Writer:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.text = " ".join(self.random.choices(_WORDS, k=100_000))

    def uuid(self) -> str:
        return str(UUID(int=self.random.getrandbits(128), version=4))

    def prose(self, median_characters: int) -> str:
        size = min(int(median_characters * self.random.lognormvariate(0, 1.2)), 60_000)
        start = self.random.randrange(len(self.text) - size)
        return self.text[start : start + size]

    def thread(self, shared: Row, now: datetime, turns: int) -> Iterator[Row]:
        model = self.random.choice(_MODELS)
        cached, parent = 0, None
        for _ in range(turns):
            paused = self.random.random() < 0.02
            now += timedelta(seconds=self.random.uniform(2, 40) + 4000 * paused)
            if paused or cached > _CONTEXT_TOKENS:
                cached = 0
            written = self.random.randint(100, 3_000) if cached else 18_000
            for row in (self.tool_result(), *self.response(model, cached, written)):
                stamp = now.isoformat(timespec="milliseconds").replace("+00:00", "Z")
                row = {"parentUuid": parent, **shared, **row, "uuid": self.uuid()}
                parent = row["uuid"]
                yield row | {"timestamp": stamp}
            cached += written

    def tool_result(self) -> Row:
        output = self.prose(400)
        block = {"type": "tool_result", "tool_use_id": f"toolu_{self.uuid()}", "content": output}
        return {
            "type": "user",
            "message": {"role": "user", "content": [block]},
            "toolUseResult": {"stdout": output, "stderr": "", "interrupted": False},
        }

    def response(self, model: str, read: int, written: int) -> Iterator[Row]:
        if self.random.random() < 0.003:
            model, read, written = "<synthetic>", 0, 0
        name = f"{self.random.getrandbits(96):024x}"
        blocks, output = self.random.choice((1, 1, 2, 2, 3)), self.random.randint(40, 900)
        for block in range(1, blocks + 1):
            usage = {
                "input_tokens": 3 * bool(written),
                "cache_creation_input_tokens": written,
                "cache_read_input_tokens": read,
                "output_tokens": (output if block == blocks else block) * bool(written),
                "server_tool_use": {"web_search_requests": 0, "web_fetch_requests": 0},
                "service_tier": "standard",
                "cache_creation": {
                    "ephemeral_5m_input_tokens": written * ("opus" not in model),
                    "ephemeral_1h_input_tokens": written * ("opus" in model),
                },
            }
            message = {
                "model": model,
                "id": f"msg_{name}",
                "type": "message",
                "role": "assistant",
                "content": [{"type": "text", "text": self.prose(200)}],
                "stop_reason": "tool_use" if block == blocks else None,
                "usage": usage,
            }
            yield {"message": message, "requestId": f"req_{name}", "type": "assistant"}


def write_transcripts(folder: Path, rows: int = 500_000, seed: int = 1) -> None:
    """Write exactly `rows` rows under folder/projects, as in ~/.claude."""
    writer = _Writer(seed)
    chance = writer.random
    earlier: list[Row] = []
    while rows > 0:
        project, session = f"project-{chance.randrange(25)}", writer.uuid()
        shared = {
            "isSidechain": False,
            "userType": "external",
            "cwd": f"/home/dev/{project}",
            "sessionId": session,
            "version": "2.1.40",
            "gitBranch": "main",
        }
        start = _FIRST_DAY + timedelta(days=chance.uniform(0, 90))
        copied = [row | shared for row in earlier[:200]] if chance.random() < 0.1 else []
        earlier = list(writer.thread(shared, start, int(chance.expovariate(1 / 200)) + 1))
        files = {f"{session}.jsonl": copied + earlier}
        for _ in range(chance.choice((0, 0, 1, 3))):
            agent = f"a{chance.getrandbits(24):06x}"
            own = shared | {"isSidechain": True, "agentId": agent}
            name = f"{session}/subagents/agent-{agent}.jsonl"
            files[name] = list(writer.thread(own, start, chance.randint(3, 60)))
        for name, held in files.items():
            if lines := [json.dumps(row, separators=(",", ":")) + "\n" for row in held[:rows]]:
                path = folder / "projects" / f"-home-dev-{project}" / name
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text("".join(lines), encoding="utf-8")
                rows -= len(lines)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Write synthetic Claude Code transcripts.")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rows", type=int, default=500_000)
    parser.add_argument("--seed", type=int, default=1)
    write_transcripts(**vars(parser.parse_args()))
