import json
from datetime import datetime, timedelta

import pytest

import cachemeter
from cachemeter import InputError
from cachemeter.common.files import DATA_DIR
from cachemeter.logs.queries import request_log
from cachemeter.logs.queries.request_log import request_page
from cachemeter.reports.logs.requests import describe_request
from tests.logs.tables import logs_of, row

GATEWAY_ROW = {
    "req_id": "k2i-1",
    "timestamp": "2026-08-24T12:34:56.789Z",
    "model": "route",
    "status": 200,
    "stream": True,
    "key": {"id": "k", "name": None},
    "project": None,
    "metrics": {
        "total_ms": 420,
        "ttft_ms": 110,
        "tpot_ms": 6.8,
        "pre_dispatch_ms": 5,
        "prompt_tokens": None,
        "tokens_generated": 40,
        "cache_creation_input_tokens": None,
        "cache_read_input_tokens": None,
        "total_tokens": 85,
        "tokens_estimated": False,
    },
    "financials": {"cost_pkr": 0.04512, "is_byok": 0},
    "status_detail": {"termination_reason": "success", "upstream_error": None},
    "upstream": None,
    "user_agent": "OpenAI/Python 1.51.0",
    "metadata": {"user_tag": "emp-4092"},
}


def test_a_gateway_row_comes_back_as_it_went_in(tmp_path):
    (tmp_path / "log.jsonl").write_text(json.dumps(GATEWAY_ROW))
    page = request_page(cachemeter.load_logs(tmp_path / "log.jsonl").select()).to_dict()
    expected = {"total": 1, "limit": 50, "offset": 0, "requests": [GATEWAY_ROW]}
    assert json.dumps(page) == json.dumps(expected)


def test_a_saved_page_loads_back_with_the_same_totals(tmp_path):
    logs = cachemeter.load_logs(DATA_DIR / "demo" / "gateway.jsonl.gz")
    page = request_page(logs.select(time_range="2d"), limit=100_000).to_dict()
    (tmp_path / "page.json").write_text(json.dumps(page))
    again = cachemeter.load_logs(tmp_path / "page.json").summary().frame()
    expected = logs.summary(time_range="2d").frame()
    assert again.iloc[0].to_dict() == pytest.approx(expected.iloc[0].to_dict())


@pytest.mark.parametrize("deep_offset", [0, 2, 1000])
def test_pages_cover_every_row_once_newest_first(monkeypatch, deep_offset):
    monkeypatch.setattr(request_log, "_DEEP_OFFSET", deep_offset)
    times = [datetime(2026, 9, 1) + timedelta(minutes=25 * (i // 2)) for i in range(20)]
    logs = logs_of(row(None), row(None), *map(row, times))
    pages = [request_page(logs.select(), limit=3, offset=offset) for offset in range(0, 27, 3)]
    assert [found["row_id"] for page in pages for found in page.rows] == list(range(21, -1, -1))
    assert {page.total for page in pages} == {22}


def test_other_orders_put_unknown_last():
    logs = logs_of(row(cost=1), row(), row(cost=9))
    assert logs.requests(order="costliest")["row_id"].tolist() == [2, 0, 1]


def test_one_request_by_its_id():
    logs = logs_of(row(request_id="a", status=429))
    assert logs.request("a")["status"] == 429
    with pytest.raises(InputError, match="No request has the id “b”"):
        logs.request("b")


@pytest.mark.parametrize(
    "options", [{"limit": 0}, {"limit": 100_001}, {"limit": 1.5}, {"offset": -1}, {"order": "x"}]
)
def test_bad_paging_names_its_field(options):
    with pytest.raises(InputError, match=f"`{next(iter(options))}`"):
        logs_of(row()).requests(**options)


def test_a_requests_units_keep_every_digit():
    logs = logs_of(row(request_id="a"))
    request = logs.request("a") | {"units": {"input_video_tokens": 1_234_567.0}}
    tokens = describe_request(request, logs.select())["Tokens"]
    assert tokens["Unit: input_video_tokens"] == "1,234,567"
