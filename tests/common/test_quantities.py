from contextlib import suppress
from datetime import date
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cachemeter import InputError
from cachemeter.common.quantities import (
    parse_count,
    parse_day,
    parse_price,
    parse_seconds,
    parse_share,
)


@pytest.mark.parametrize(
    ("parse", "text", "expected"),
    [
        (parse_count, "1,000,000", "1000000"),
        (parse_count, "2,000", "2000"),
        (parse_count, "1.000.000", "1000000"),
        (parse_count, "1 000 000", "1000000"),
        (parse_count, "1'000", "1000"),
        (parse_count, "10,00,000", "1000000"),
        (parse_count, "1.5M", "1500000"),
        (parse_count, "1.250m", "1250000"),
        (parse_count, "2 k", "2000"),
        (parse_count, "1e6", "1000000"),
        (parse_count, "0.381", "0.381"),
        (parse_count, "1.234,5", "1234.5"),
        (parse_price, "$2.50", "2.5"),
        (parse_price, "1.250", "1.25"),
        (parse_price, "0,125", "0.125"),
        (parse_price, "2,5", "2.5"),
        (parse_price, "-3", "-3"),
        (parse_share, "60%", "0.6"),
        (parse_share, "12,5 %", "0.125"),
        (parse_share, ".6", "0.6"),
        (parse_share, "1", "1"),
        (parse_seconds, "5m", "300"),
        (parse_seconds, "1.5 hours", "5400"),
        (parse_seconds, "90", "90"),
    ],
)
def test_numbers_are_read_as_people_type_them(parse, text, expected):
    assert parse(text) == Decimal(expected)


@pytest.mark.parametrize(
    ("parse", "text", "message"),
    [
        (parse_count, "2.000", "could mean 2 or 2000"),
        (parse_count, "1,250M", "could mean"),
        (parse_price, "1,250", "could mean 1.25 or 1250"),
        (parse_share, "60", "60%"),
        (parse_count, "1,00,0", "not a number"),
        (parse_count, "nan", "not a number"),
        (parse_count, "", "not a number"),
        (parse_seconds, "5 moons", "not a duration"),
        (parse_day, "03/04/2027", "more than one date"),
        (parse_day, "March 2027", "more than one date"),
        (parse_day, "soon", "not a date"),
    ],
)
def test_doubtful_text_is_refused(parse, text, message):
    with pytest.raises(InputError, match=message):
        parse(text)


@pytest.mark.parametrize(
    "text", ["2027-03-14", "14.03.2027", "3/14/2027", "14 Mar 2027", "2027/3/14 00:00"]
)
def test_dates_are_read_in_any_clear_spelling(text):
    assert parse_day(text) == date(2027, 3, 14)


@given(st.integers(0, 10**14))
def test_a_grouped_count_reads_back(number):
    assert parse_count(f"{number:,}") == number


@given(st.text("0123456789.,-+e%$ kmh/:²٣", max_size=14))
def test_any_text_is_a_finite_number_or_an_input_error(text):
    for parse in (parse_count, parse_price, parse_share, parse_seconds):
        with suppress(InputError):
            assert parse(text).is_finite()
    with suppress(InputError):
        assert isinstance(parse_day(text), date)
