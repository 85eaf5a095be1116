"""Rows and texts whose sizes are known without running the code under test."""

import io
import json
from random import Random

# Each is one token after a space in o200k, as a test checks.
WORDS = (
    *("apple", "river", "stone", "green", "music", "table", "paper", "light", "house", "water"),
    *("cloud", "field", "glass", "horse", "night", "train", "bread", "chair", "dream", "earth"),
    *("fruit", "heart", "metal", "money", "ocean", "party", "queen", "radio", "sugar", "tiger"),
)


def words(tokens, seed=0):
    return "".join(f" {word}" for word in Random(seed).choices(WORDS, k=tokens))


def block_row(timestamp, ids, length=None, **more):
    length = 512 * len(ids) if length is None else length
    return {"timestamp": timestamp, "input_length": length, "hash_ids": ids, **more}


def chat_row(seconds, system, *turns, model="gpt-4o", **more):
    roles = ("user", "assistant")
    messages = [{"role": roles[n % 2], "content": text} for n, text in enumerate(turns)]
    messages.insert(0, {"role": "system", "content": system})
    return {"timestamp": seconds, "model": model, "messages": messages, **more}


def in_memory(rows):
    return io.BytesIO("".join(f"{json.dumps(row)}\n" for row in rows).encode())


def hits(points):
    return [point.hit_tokens for point in points]
