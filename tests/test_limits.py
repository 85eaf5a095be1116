"""Each stated limit, just under and just over."""

import gzip
import io
import json
import tomllib
import zipfile

import pytest

import cachemeter
from cachemeter import InputError
from cachemeter.common.files import APP_DIR
from cachemeter.logs.loading.archives import Allowance, open_zip
from cachemeter.logs.loading.options import load_mapping
from cachemeter.pricing.rate_card_files import load_rate_card
from tests.logs.loading.rows import gateway_row, json_lines, saved
from tests.servers import running_server

MIB = 1024 * 1024


def padded(text, size):
    return text + "\n" * (size - len(text))


def test_a_prompt_may_be_8_mib():
    prompt = "Be kind. Be brief. Cite sources\n" * (8 * MIB // 32)
    assert cachemeter.analyze(prompt=prompt).to_dict()["findings"] == []
    with pytest.raises(InputError, match="8 MiB"):
        cachemeter.analyze(prompt=prompt + ".")


def test_16_variants_may_be_compared():
    variants = [f"Answer the question.\nQuestion {n}?" for n in range(17)]
    assert cachemeter.analyze(variants=variants[:16]).to_dict()["basis"]["samples"] == 16
    with pytest.raises(InputError, match="16"):
        cachemeter.analyze(variants=variants)


def test_a_rate_card_may_be_2_mib(tmp_path):
    path = tmp_path / "card.toml"
    card = '[[rates]]\nmodel = "m"\ninput_per_million = 1'
    path.write_text(padded(card, 2 * MIB))
    assert len(load_rate_card(path).rates) == 1
    path.write_text(padded(card, 2 * MIB + 1))
    with pytest.raises(InputError, match="2 MiB"):
        load_rate_card(path)


def test_a_scenario_file_may_be_1_mib(tmp_path):
    path = tmp_path / "plan.json"
    plan = """{"version": 1, "estimate": {"requestsPerMonth": 1, "cacheHitRate": 0,
        "inputTokensPerRequest": 1, "outputTokensPerRequest": 1}}"""
    path.write_text(padded(plan, MIB))
    cachemeter.open_study(path)
    path.write_text(padded(plan, MIB + 1))
    with pytest.raises(InputError, match="1 MiB"):
        cachemeter.open_study(path)


def test_a_mapping_may_be_1_mib(tmp_path):
    assert load_mapping(saved(tmp_path, padded('overlap = "Same"', MIB))).overlap == "same"
    with pytest.raises(InputError, match="1 MiB"):
        load_mapping(saved(tmp_path, padded("", MIB + 1)))


def test_http_takes_a_body_of_1_mib_and_30_analyses_a_minute():
    with running_server() as server:
        body = padded('{"prompt": "Be brief."}', MIB).encode()
        assert server.request("/v1/cost/analyze", body)[0] == 200
        statuses = [server.request("/v1/cost/analyze", {"prompt": "Hi"})[0] for _ in range(30)]
        assert statuses == [200] * 29 + [429]
        over = {"Content-Length": str(MIB + 1)}
        assert server.request("/v1/cost/estimate", b"{}", headers=over)[0] == 413


@pytest.mark.parametrize(("packed", "most"), [(1, 256 * MIB), (3 * MIB, 300 * MIB)])
def test_an_archive_may_unpack_to_256_mib_or_100_times_its_size(packed, most):
    allowance = Allowance("a.gz", packed)
    allowance.spend(most)
    with pytest.raises(InputError, match=f"limit of {most // MIB} MiB"):
        allowance.spend(1)


def test_an_archive_built_to_fill_the_disk_is_refused():
    bomb = gzip.compress(b" " * MIB) * 100_000
    with pytest.raises(InputError, match="unpacks to more than its limit of 256 MiB"):
        cachemeter.load_logs(io.BytesIO(bomb[: 2 * MIB]))


def test_an_archive_may_hold_100_000_files(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.jsonl", "")
    allowance = Allowance("a.zip", 1)
    allowance.spend(0, members=99_999)
    with open_zip(path, "a.zip", allowance) as archive:
        assert archive.namelist() == ["a.jsonl"]
    with pytest.raises(InputError, match="100,000 files"), open_zip(path, "a.zip", allowance):
        pass


def test_a_line_may_be_64_mib(tmp_path):
    def log(size):
        spare = size - len(json.dumps(gateway_row(2, prompt="")))
        return saved(tmp_path, json_lines(gateway_row(1), gateway_row(2, prompt="a" * spare)))

    assert cachemeter.load_logs(log(64 * MIB - 1)).summary().total_requests == 2
    with pytest.raises(InputError, match="line over 64 MiB"):
        cachemeter.load_logs(log(64 * MIB + 1))


def test_an_upload_may_be_200_mb():
    from streamlit import config

    settings = tomllib.loads((APP_DIR / ".streamlit" / "config.toml").read_text())
    default = config.get_config_options()["server.maxUploadSize"].default_val
    assert settings["server"].get("maxUploadSize", default) == 200


def test_a_query_may_be_100_000_characters_and_its_result_128_mib(tmp_path):
    logs = cachemeter.load_logs(saved(tmp_path, json_lines(gateway_row())))
    assert logs.sql(padded("SELECT 7 AS n", 100_000))["n"].tolist() == [7]
    with pytest.raises(InputError, match="100,000 characters"):
        logs.sql(padded("SELECT 7 AS n", 100_001))
    assert len(logs.sql(f"SELECT repeat('x', {MIB}) FROM range(128)")) == 128
    with pytest.raises(InputError, match="128 MiB"):
        logs.sql(f"SELECT repeat('x', {MIB} + (range = 0)::INT) FROM range(128)")
