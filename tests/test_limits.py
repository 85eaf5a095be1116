"""Each stated limit, just under and just over."""

import pytest

import cachemeter
from cachemeter import InputError
from cachemeter.pricing.rate_card_files import load_rate_card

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
