import json

import pytest

from tests.servers import running_server


def gateway_row(req_id, timestamp, key, cost, **metrics):
    return {
        "req_id": req_id,
        "timestamp": timestamp,
        "model": "IntelligentInference/gpt-oss-120b(Global)",
        "status": 200,
        "stream": "ttft_ms" in metrics,
        "key": key,
        "project": key and {"id": "p1", "name": "Assistant"},
        "metrics": {"prompt_tokens": 45, "tokens_generated": 40, "total_tokens": 85} | metrics,
        "financials": {"cost_pkr": cost, "is_byok": 0},
    }


ROWS = [
    gateway_row("a", "2026-08-24T12:00:00.000Z", {"id": "gone", "name": None}, 4, total_ms=900),
    gateway_row("b", "2026-08-25T19:10:00.000Z", {"id": "k1", "name": "prod"}, 0.5, total_ms=1500),
    gateway_row("c", "2026-08-25T19:20:00.000Z", None, 0.25, total_ms=600, ttft_ms=100),
]


@pytest.fixture(scope="module")
def get(tmp_path_factory):
    log = tmp_path_factory.mktemp("logs") / "page.json"
    log.write_text(json.dumps({"total": 3, "requests": ROWS}))
    with running_server(log) as server:
        yield server.request


def test_the_summary(get):
    status, body = get("/analytics/summary?time_range=24h&model=&key_id=&status=%20&_=1")
    assert (status, "total_cost_pkr" in body) == (200, False)
    assert list(body.items())[2:7] == [
        ("total_requests", 2),
        ("avg_e2e_latency_ms", 1050),
        ("avg_ttft_ms", 100),
        ("avg_tokens_per_sec", 40),
        ("total_token_usage", 170),
    ]
    assert (body["time_range"], body["cost"]) == ("24h", {"PKR": 0.75})
    assert get("/analytics/summary?key_id=k1&key_id=gone")[1]["total_cost_pkr"] == 4.5


def test_an_unknown_name_matches_nothing(get):
    status, body = get("/analytics/summary?key_id=unused")
    figures = (body["total_requests"], body["total_cost_pkr"], body["avg_ttft_ms"])
    assert (status, figures) == (200, (0, 0, None))


def test_any_interval_is_served_as_asked(get):
    body = get("/analytics/timeseries?metric=volume&interval=30s&time_range=30d&group_by=key")[1]
    assert (body["interval"], body["time_range"]) == ("30s", "30d")
    assert [tuple(point.values()) for point in body["data"]] == [
        ("2026-08-24T12:00:00", "gone", 1),
        ("2026-08-25T19:10:00", "k1", 1),
        ("2026-08-25T19:20:00", None, 1),
    ]


def test_requests_are_paged_newest_first_with_their_nulls(get):
    body = get("/analytics/requests?limit=&offset=")[1]
    assert (body["total"], body["limit"], body["offset"]) == (3, 50, 0)
    assert [row["key"] for row in body["requests"]] == [row["key"] for row in ROWS[::-1]]
    body = get("/analytics/requests?limit=1&offset=1&project_id=p1")[1]
    assert (body["total"], [row["req_id"] for row in body["requests"]]) == (2, ["a"])


def test_keys_and_projects_resolve_ids(get):
    assert get("/keys")[1] == {"keys": [{"id": "k1", "name": "prod"}, {"id": "gone", "name": None}]}
    assert get("/keys?time_range=1h")[1] == {"keys": [{"id": "k1", "name": "prod"}]}
    assert get("/projects")[1] == {"projects": [{"id": "p1", "name": "Assistant"}]}


@pytest.mark.parametrize(
    ("query", "blamed"),
    [
        ("summary?time_range=soon", "`time_range`"),
        ("summary?time_range=1h&time_range=2h", "`time_range`"),
        ("summary?keyid=k1", "`key_id`"),
        ("summary?status=-1", "`status`"),
        ("timeseries?metric=colour", "`metric`"),
        ("timeseries?interval=-5m", "`interval`"),
        ("timeseries?group_by=1;DROP", "`group_by`"),
        ("requests?limit=NaN", "`limit`"),
        ("requests?offset=-1", "`offset`"),
    ],
)
def test_bad_parameters_get_a_400_that_names_them(get, query, blamed):
    status, body = get(f"/analytics/{query}")
    assert (status, blamed in body["error"]["message"]) == (400, True)


def test_with_no_logs_only_the_analytics_are_unavailable():
    with running_server() as server:
        for view in ("summary", "timeseries", "requests"):
            unavailable = (503, {"error": "analytics backend unavailable"})
            assert server.request(f"/analytics/{view}") == unavailable
        assert server.request("/keys") == (200, {"keys": []})
        assert server.request("/v1/platform")[0] == 200
