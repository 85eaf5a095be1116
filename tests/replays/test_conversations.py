import pytest

from cachemeter import InputError, load_logs, replay
from tests.replays.rows import hits

LOG = """timestamp,model,conversation_id,thread_id,input_tokens,cache_read_tokens,output_tokens
2026-10-01T09:22:00Z,claude-sonnet-4-5,a,,5000,0,10
2026-10-01T09:00:00Z,claude-sonnet-4-5,a,,2000,0,10
2026-10-01T09:01:00Z,claude-sonnet-4-5,a,helper,4000,0,10
2026-10-01T09:02:00Z,claude-sonnet-4-5,a,,3000,1800,10
2026-10-01T09:02:30Z,claude-sonnet-4-5,b,,6000,0,10
2026-10-01T09:03:00Z,gpt-4o,a,,3500,,10
2026-10-01T09:04:00Z,claude-sonnet-4-5,,,9000,0,10
"""


@pytest.fixture
def path(tmp_path):
    (tmp_path / "usage.csv").write_text(LOG)
    return tmp_path / "usage.csv"


def test_each_turn_reuses_the_one_before_it_in_its_thread_and_model(path):
    result = replay(path, ttl=["1m", "5m", "1h"])
    assert (result.input_tokens, hits(result.by_ttl)) == (23_500, [0, 2000, 5000])
    document = result.to_dict()
    assert (document["approximate"], document["by_capacity"]) == (True, [])
    assert "This is an approximation" in document["notes"][0]
    assert "Left out: 1 row with no conversation id." in document["notes"]
    [observed] = result.money.observed
    assert [observed.hit_rate, *(p.hit_rate for p in observed.predicted)] == [0.09, 0.1, 0.25]


def test_loaded_logs_can_be_replayed(path):
    assert replay(load_logs(path)).reusable_tokens == 5000


def test_usage_cannot_answer_the_capacity_question(path):
    with pytest.raises(InputError, match="`capacity` needs prompts or block ids"):
        replay(path, capacity=1000)


def test_usage_without_conversations_is_refused(path):
    path.write_text(LOG.replace("conversation_id", "other"))
    with pytest.raises(InputError, match="7 rows with no conversation id"):
        replay(path)
