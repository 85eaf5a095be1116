import pytest

import cachemeter
from cachemeter.pricing.rate_card import RateCard

EXAMPLE = {
    "requests_per_month": 1_000_000,
    "input_tokens_per_request": 2_000,
    "output_tokens_per_request": 300,
    "cache_hit_rate": 0.6,
    "priced_on": "2027-01-02",
}


@pytest.fixture(scope="session")
def estimate():
    """The example workload with some inputs changed. Giving traffic drops the hit rate."""

    def call(**changes):
        dropped = {"cache_hit_rate": None} if "traffic" in changes else {}
        return cachemeter.estimate(**EXAMPLE | dropped | changes)

    return call


@pytest.fixture(scope="session")
def rates():
    def call(input_price, output, read, write):
        names = (
            "inputPerMillion",
            "outputPerMillion",
            "cacheReadPerMillion",
            "cacheWritePerMillion",
        )
        return dict(zip(names, (input_price, output, read, write), strict=True))

    return call


@pytest.fixture(scope="session")
def price_rise():
    """A model whose prices double on 16 April 2027."""
    prices = {"input": 1, "output": 2, "cache_read": 0.1, "cache_write": 1.25}
    lines = [
        {"model": "house", "effective_from": day}
        | {f"{name}_per_million": price * times for name, price in prices.items()}
        for day, times in (("2026-01-01", 1), ("2027-04-16", 2))
    ]
    return RateCard.check({"rates": lines})
