"""A gateway log of one conversation, whose system prompt carries the time."""

from tests.logs.loading.rows import gateway_row, json_lines, saved

HOSTILE = "<img src=//x.test/a> **$a_$b** ![](//x.test/b)"
RULES = "SECRET RULES. " + "Answer briefly, and cite the handbook where it applies. " * 150


def chat_log(folder):
    """Its second and third turns each miss 2,000 tokens, which costs $0.0069 a turn."""
    rows = [
        gateway_row(
            turn,
            timestamp=f"2026-08-24T12:0{turn}:00Z",
            key={"id": "k1", "name": HOSTILE},
            upstream={"model": "anthropic/claude-sonnet-4-6"},
            metadata={"conversation_id": HOSTILE},
            metrics={
                "prompt_tokens": 2_010,
                "total_tokens": 2_050,
                "cache_read_input_tokens": 0,
                "cache_creation_input_tokens": 2_000,
            },
            messages=[
                {"role": "system", "content": f"Now: 2026-08-24T12:0{turn}:00Z\n{RULES}"},
                {"role": "user", "content": "Hello"},
            ],
        )
        for turn in (1, 2, 3)
    ]
    return saved(folder, json_lines(*rows), "chat.jsonl")
