import json

import pytest
from genai_prices.data_units import unit_data

from cachemeter import InputError
from cachemeter.pricing import updates


def price_list(model_count):
    models = [
        {"id": f"m{n}", "match": {"equals": f"m{n}"}, "prices": {"input_mtok": 7}}
        for n in range(model_count)
    ]
    provider = {"id": "acme", "name": "Acme", "api_pattern": "none", "models": models}
    return json.dumps({"units": unit_data, "providers": [provider]})


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    monkeypatch.setenv("CACHEMETER_PRICES_DIR", str(tmp_path / "kept"))
    yield tmp_path / "mirror.json"
    updates.reset_prices()
    updates.snapshot()


def input_price(cli, name):
    return cli("prices", "--model", name, "--json").json()["models"][0]["costPerMillionInput"]


def test_an_update_is_kept_until_it_is_reset(cli, mirror):
    mirror.write_text(price_list(2000))
    assert "fetched" in cli("prices", "--update", "--url", mirror.as_uri()).out
    updates.snapshot.cache_clear()
    assert input_price(cli, "acme/m5") == 7
    cli("prices", "--reset")
    assert input_price(cli, "gpt-4o") == 2.5


@pytest.mark.parametrize(
    "download",
    [None, "<html>Sign in</html>", "[]", price_list(3)],
    ids=["absent", "html", "empty", "short"],
)
def test_a_failed_update_keeps_the_old_prices(cli, mirror, download):
    if download:
        mirror.write_text(download)
    finished = cli("prices", "--update", "--url", mirror.as_uri())
    assert (finished.code, "prices are unchanged" in finished.err) == (2, True)
    assert input_price(cli, "gpt-4o") == 2.5


def test_options_that_contradict_change_nothing(cli, mirror):
    mirror.write_text(price_list(2000))
    cli("prices", "--update", "--url", mirror.as_uri())
    assert "not both" in cli("prices", "--reset", "--update", "--url", mirror.as_uri()).err
    assert "Give both" in cli("prices", "--reset", "--url", mirror.as_uri()).err
    assert input_price(cli, "acme/m5") == 7


@pytest.mark.parametrize("url", ["", " ", "prices.json", "data:,{}"])
def test_a_mirror_must_be_an_address(url):
    with pytest.raises(InputError, match="`--url` must start with"):
        updates.list_address(url)


def test_a_reset_that_fails_says_why(cli, mirror, monkeypatch):
    mirror.touch()
    with monkeypatch.context() as patch:
        patch.setenv("CACHEMETER_PRICES_DIR", str(mirror))
        assert "Cannot remove" in cli("prices", "--reset").err
