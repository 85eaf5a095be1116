"""Currencies are added only at a rate that the user states."""

import pytest

from cachemeter import InputError
from cachemeter.logs.queries.series import breakdown
from cachemeter.reports.logs.tables import series_table
from tests.logs.tables import logs_of, row

RATE = {"exchange_rate": {"pkr": 250}}


@pytest.fixture(scope="module")
def logs():
    return logs_of(
        row("2026-09-01T00:00", request_id="a", cost=500.0, currency="PKR", model="local"),
        row("2026-09-02T12:00", request_id="b", cost=3.0),
        row("2026-09-02T13:00", request_id="c", cost=1_000.0, currency="PKR", model="local"),
        row("2026-09-02T23:59", request_id="d", cost=7.0, currency="EUR"),
    )


def test_only_the_stated_currency_joins_the_dollars(logs):
    assert logs.summary().cost == {"PKR": 1_500, "USD": 3, "EUR": 7}
    assert logs.summary(**RATE).cost == {"USD": 9, "EUR": 7}


def test_every_view_uses_the_rate(logs):
    by_model = logs.breakdown("cost", "model", currency="USD", **RATE)
    assert dict(zip(by_model["group"], by_model["value"], strict=True)) == {"local": 6, "m": 3}
    change = logs.overview(**RATE).comparison.spend_change[0]
    assert (change.currency, change.before, change.after) == ("USD", 2, 7)
    assert list(logs.requests(order="costliest", **RATE)["request_id"]) == ["d", "c", "b", "a"]


@pytest.mark.parametrize("rate", [{"PKR": 0}, {"PKR": "nan"}, {"GBP": 1}, {"USD": 280}, 280])
def test_an_unusable_rate_is_refused(logs, rate):
    with pytest.raises(InputError, match="exchange_rate"):
        logs.summary(exchange_rate=rate)


def test_a_table_of_several_currencies_keeps_every_digit():
    logs = logs_of(row(cost=1_234_567.89, currency="PKR"), row(cost=0.000012))
    assert series_table(breakdown(logs.select())).rows == [
        ("m", "PKR", "1,234,567.89"),
        ("m", "USD", "0.000012"),
    ]
