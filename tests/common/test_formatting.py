from decimal import Decimal

import pytest

from cachemeter.common.formatting import brief_rate, count, duration, money, percent, rate


@pytest.mark.parametrize(
    ("shown", "expected"),
    [
        (money(7143.7540), "$7,143.75"),
        (money(Decimal("2.675")), "$2.68"),
        (money(0.0022677), "$0.0023"),
        (money(0.00000041), "$0.00000041"),
        (money(0), "$0.00"),
        (money(-12.5), "-$12.50"),
        (money(61.05, "PKR"), "PKR 61.05"),
        (money(None), "unknown"),
        (rate(Decimal("0.039125")), "$0.039125"),
        (rate(15), "$15.00"),
        (count(1234567.5), "1,234,568"),
        (count(None), "unknown"),
        (percent(0.217391, 2), "21.74%"),
        (percent(1), "100%"),
        (percent(0.99999), ">99.9%"),
        (percent(0.00001), "<0.1%"),
        (percent(None), "unknown"),
        (duration(300), "5 minutes"),
        (duration(3600), "1 hour"),
    ],
)
def test_figures_keep_what_matters(shown, expected):
    assert shown == expected


@pytest.mark.parametrize(
    ("price", "shown"),
    [(0.0265833, "$0.0266"), (0.003625, "$0.003625"), (3.125, "$3.125"), (100 / 3, "$33.33")],
)
def test_a_mean_price_is_rounded_and_a_listed_one_is_not(price, shown):
    assert brief_rate(price) == shown
