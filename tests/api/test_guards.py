import logging
import socket

import pytest

from cachemeter.api.guards import RateLimit
from cachemeter.ui.server import keep_user_text_out_of_the_log
from tests.servers import running_server

ESTIMATE = {
    "requestsPerMonth": 1_000_000,
    "inputTokensPerRequest": 2000,
    "outputTokensPerRequest": 300,
    "cacheHitRate": 0.6,
}


@pytest.fixture(scope="module")
def server():
    with running_server("--allow-host", "costs.example", "--analyses-per-minute", 4) as running:
        yield running


def test_an_estimate_is_served(server):
    status, body = server.request("/v1/cost/estimate", ESTIMATE)
    assert (status, body["mortar"]["breakdown"]["monthlyUsd"]) == (200, 106.25)


def test_the_platform_lists_four_rates_and_never_zero_for_unknown(server):
    models = {model["id"]: model for model in server.request("/v1/platform")[1]["models"]}
    sample = models["Qwen/Qwen2.5-7B-Instruct"]
    rates = [
        sample[f"costPerMillion{name}"] for name in ("Input", "Output", "CacheRead", "CacheWrite")
    ]
    assert rates == [0.0313, 0.2373, 0.00313, 0.039125]
    assert models["anthropic/claude-2"]["costPerMillionCacheRead"] is None


@pytest.mark.parametrize(
    ("path", "body", "status", "clue"),
    [
        ("/v1/cost/estimate", ESTIMATE | {"cacheHitRate": 2}, 400, "`cacheHitRate`"),
        ("/v1/cost/estimate", b'{"requestsPerMonth": ', 400, "line 1"),
        ("/v1/cost/estimate", b"", 400, "not valid JSON"),
        ("/v1/cost/estimate", b"\x00\x81", 400, "not a text file"),
        ("/v1/cost/estimate", ESTIMATE | {"model": "nope"}, 404, "model_not_found"),
        ("/v1/cost/estimate", None, 405, "takes POST"),
        ("/v1/cost/nothing", None, 404, "no such endpoint"),
    ],
)
def test_errors_are_json_with_their_status(server, path, body, status, clue):
    answer = server.request(path, body)
    assert (answer[0], answer[1]["error"]["type"]) == (status, "invalid_request_error")
    assert clue in str(answer[1])


def test_the_analyser_limits_text_then_body_then_rate(server):
    def analyse(body, **headers):
        return server.request("/v1/cost/analyze", body, headers=headers)

    assert analyse({"prompt": "é" * 32_768})[0] == 200
    status, body = analyse({"variants": ["é" * 16_384, "é" * 16_384 + "a"]})
    assert (status, body["error"]["code"]) == (413, "input_too_large")
    assert analyse(b"{}", **{"Content-Length": str(10**9)})[0] == 413
    assert analyse({"prompt": "Be brief. \ud800"})[0] == 200
    assert analyse({"prompt": "Be brief."}, Authorization="Bearer another")[0] == 429
    assert server.request("/v1/cost/estimate", ESTIMATE)[0] == 200


def test_the_rate_limit_slides_and_is_for_each_client():
    now = 0
    limit = RateLimit(lambda: now)
    assert limit.seconds_to_wait("a", 2) == 0
    now = 45
    assert [limit.seconds_to_wait(client, 2) for client in "aab"] == [0, 15, 0]
    now = 60
    assert [limit.seconds_to_wait("a", 2) for _ in range(2)] == [0, 45]


@pytest.mark.parametrize("path", ["/", "/v1/platform", "/analytics/summary", "/_stcore/health"])
def test_an_unknown_host_is_refused_on_every_route(server, path):
    assert server.request(path, headers={"Host": "localhost.evil.example"})[0] == 400


@pytest.mark.parametrize("host", ["localhost:1", "[::1]:8501", "Costs.example"])
def test_loopback_and_named_hosts_are_served(server, host):
    assert server.request("/_stcore/health", headers={"Host": host})[0] == 200


def test_another_sites_page_cannot_call_the_api(server):
    assert (
        server.request("/v1/cost/estimate", ESTIMATE, headers={"Origin": "http://localhost:1"})[0]
        == 403
    )


@pytest.mark.parametrize(("origin", "status"), [(None, b"101"), ("http://localhost:1", b"403")])
def test_only_the_apps_own_page_opens_a_websocket(server, origin, status):
    # Streamlit itself admits any localhost origin without a look-up, so this stays on loopback.
    with socket.create_connection(("127.0.0.1", server.port)) as connection:
        connection.sendall(
            f"GET /_stcore/stream HTTP/1.1\r\nHost: 127.0.0.1:{server.port}\r\n"
            f"Origin: {origin or server.url}\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
            f"Sec-WebSocket-Key: {'A' * 22}==\r\nSec-WebSocket-Version: 13\r\n\r\n".encode()
        )
        assert connection.recv(64).split()[1] == status


def test_a_busy_port_is_explained(server, cli):
    finished = cli("--port", server.port)
    assert (finished.code, "--port" in finished.err) == (2, True)


def test_a_crash_is_logged_without_its_message(caplog):
    keep_user_text_out_of_the_log()
    logging.getLogger("uvicorn.error").error("Failed", exc_info=KeyError("a secret prompt"))
    assert ("KeyError" in caplog.text, "secret" in caplog.text) == (True, False)
