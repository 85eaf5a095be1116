"""Files in each stored format's first version, which every release must open. Never remake them."""

from datetime import datetime
from pathlib import Path

import pytest

from cachemeter import load_logs
from tests.logs.loading.rows import gateway_row, json_lines, load, saved, values

HERE = Path(__file__).parent
# dollars: 1,000 in and 100 out at 3 and 15 a million, and two searches at a cent
EXPORTED = [
    ("a", "prod", 1000, None, pytest.approx(0.0245), "USD", None, {"web_searches": 2}),
    ("b", "house", 1000, None, None, None, None, None),
    ("k2i-1", "Route/chat", 1000, 400, 0.5, "PKR", "checkout", None),
]
COLUMNS = "request_id, model, input_tokens, cache_read_tokens, cost, currency, key_name, units"


def test_a_version_1_mapping_opens_whole(tmp_path):
    text = (
        "Date;Model;Ein;Aus;Team\n"
        "03/04/2026 10:00;prod;1.000;100;red\n03/04/2026 11:00;;1.000;100;\n"
    )
    store = load(tmp_path, text, mapping=HERE / "mapping-v1.toml")
    assert values(store, "timestamp, cost, metadata ->> 'team'") == [
        (datetime(2026, 4, 3, 10), pytest.approx(0.0045), "red"),
        (datetime(2026, 4, 3, 11), pytest.approx(0.0035), None),
    ]


def test_a_version_1_export_opens_whole():
    store = load_logs(HERE / "export-v1.parquet").store
    assert values(store, COLUMNS) == EXPORTED
    assert [group.name for group in store.report.unpriced] == ["house"]
    assert "The load that was exported left out 1 rejected row." in store.report.notes
    assert store.records("SELECT reported_cost FROM billed") == [{"reported_cost": 1.25}]


def test_a_version_1_export_merges_with_a_later_log(tmp_path):
    later = saved(tmp_path, json_lines(gateway_row(metrics={"cache_read_input_tokens": 400})))
    assert values(load_logs([HERE / "export-v1.parquet", later]).store, COLUMNS) == EXPORTED
