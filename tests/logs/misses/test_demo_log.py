import gzip
import json
from datetime import datetime

import pytest

from benchmarks.inputs.gateway import json_lines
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
