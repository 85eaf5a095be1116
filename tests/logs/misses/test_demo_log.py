import gzip
import io
import json
from datetime import UTC, datetime, timedelta
from itertools import pairwise

import pytest

from benchmarks.inputs.gateway import json_lines
from cachemeter import load_logs
from cachemeter.common.files import DATA_DIR
from cachemeter.pricing.book import PriceBook


@pytest.fixture(scope="module")
def committed():
    return gzip.decompress((DATA_DIR / "demo" / "gateway.jsonl.gz").read_bytes())


def test_the_committed_demo_is_what_the_generator_writes(committed):
    is_current = committed == json_lines()
    assert is_current, "run: python -m benchmarks.inputs.gateway data/demo/gateway.jsonl.gz"


def test_the_demo_is_billed_at_list_prices_and_280_rupees_a_dollar(committed):
    book = PriceBook()
    for row in map(json.loads, committed.splitlines()[::97]):
        counts = row["metrics"]
        read = counts["cache_read_input_tokens"] or 0
        written = counts["cache_creation_input_tokens"] or 0
        rates = book.find(row["upstream"]["model"]).rates(datetime.fromisoformat(row["timestamp"]))
        usd = (
            (counts["prompt_tokens"] - read - written) * rates.input
            + (read and read * rates.cache_read)
            + (written and written * rates.cache_write)
            + counts["tokens_generated"] * rates.output
        ) / 1_000_000
        share = 0.03 if row["financials"]["is_byok"] else 1
        assert row["financials"]["cost_pkr"] == pytest.approx(float(usd) * 280 * share, abs=1e-5)


def loaded(data):
    file = io.BytesIO(data)
    file.name = "month.jsonl"
    return load_logs(file)


def test_the_bad_deploy_is_the_top_finding(committed):
    rows = [row for row in map(json.loads, committed.splitlines()) if row["status"] == 200]
    support = [row for row in rows if row["metadata"].get("release")]
    before = [row["metrics"] for row in support if row["metadata"]["release"] == "4.12.2"]
    after = [row["metrics"] for row in support if row["metadata"]["release"] == "4.13.0"]
    read, sent = (
        sum(m[name] for m in before) for name in ("cache_read_input_tokens", "prompt_tokens")
    )
    deploy_usd = read / sent * sum(m["prompt_tokens"] for m in after) * (3.75 - 0.30) / 1e6

    turns = [row for row in rows if "conversation_id" in row["metadata"]]
    turns.sort(key=lambda row: row["metadata"]["conversation_id"])
    expired = [
        earlier["metrics"]["prompt_tokens"] - 3
        for earlier, later in pairwise(turns)
        if earlier["metadata"] == later["metadata"]
        and not later["metrics"]["cache_read_input_tokens"]
    ]

    deploy, pauses, writes = loaded(committed).findings()
    assert deploy.title.startswith("support-chat-prod: hit rate fell")
    moment = datetime(2026, 11, 19, 10, 20, tzinfo=UTC)
    assert abs(deploy.since - moment) < timedelta(minutes=2)
    assert deploy.loss.usd == pytest.approx(deploy_usd, rel=0.002)
    assert (pauses.cause, pauses.loss.requests) == ("expired", len(expired))
    assert pauses.loss.usd == pytest.approx(sum(expired) * (6.25 - 0.50) / 1e6)
    assert writes.title == "contract-review: writes never read back"


@pytest.mark.parametrize(("seed", "scale"), [(1, 0.5), (2, 0.2), (3, 0.05), (4, 0.05), (5, 0.02)])
def test_a_healthy_month_raises_nothing(seed, scale):
    logs = loaded(json_lines(seed, healthy=True, scale=scale))
    assert logs.findings() == []
    assert logs.misses(time_range="7d").to_dict()["causes"] == []
