import random

import pytest

from tests.logs.formats import records as r
from tests.logs.formats.test_request_logs import CALL, span
from tests.logs.formats.test_streams import chunks, claude_events
from tests.logs.loading.rows import fates

STEPS = [r.claude_usage(type="advisor_message", model=r.HAIKU), r.claude_usage(type="message")]
SEEDS = {
    "responses": [r.chat(usage=r.chat_usage(units={"pages": 1}), attempts=[{"status": 500}])],
    "streams": [*chunks("c", r.chat_usage()), *claude_events("m")],
    "claude-code": [r.transcript_row(r.claude_usage(iterations=STEPS))],
    "codex": [*r.codex_start(0, "a", forked_from_id="b"), r.token_count(5, 100, 100)],
    "litellm": [r.spend_log()],
    "langfuse": [r.generation({"input": 5, "input_cache_read": 2, "output": 1, "total": 6})],
    "openai": [r.openai_page([r.openai_usage(5), r.openai_cost(1)])],
    "anthropic": [r.anthropic_page({"amount": "5", "context_window": "200k-1M"})],
    "otlp": [{"resourceSpans": [{"scopeSpans": [{"spans": [span("a", "a", CALL)]}]}]}],
}
ODD = [None, "", "x", "{", -1, 0.5, 1e300, 2**70, True, [], {}, [None], {"a": 1}, "NaN", "9" * 30]


def spoilt(value, chance):
    if chance.random() < 0.06:
        return chance.choice(ODD)
    if isinstance(value, dict):
        return {key: spoilt(part, chance) for key, part in value.items()}
    return [spoilt(part, chance) for part in value] if isinstance(value, list) else value


@pytest.mark.parametrize("name", SEEDS)
def test_odd_values_never_lose_the_sound_rows_beside_them(tmp_path, name):
    chance = random.Random(name)
    rows = SEEDS[name] + [spoilt(row, chance) for _ in range(150) for row in SEEDS[name]]
    store = r.store_of(tmp_path, rows)
    assert fates(store)[0] > 0
    assert store.report.skipped_files == []
