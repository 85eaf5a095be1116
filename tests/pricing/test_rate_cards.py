from contextlib import suppress
from datetime import UTC, datetime
from decimal import Decimal as D
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cachemeter import InputError
from cachemeter.pricing.book import PriceBook
from cachemeter.pricing.rate_card_files import parse_rate_card, rate_card_toml
from cachemeter.pricing.rates import Service

BOOK = PriceBook.open(Path(__file__).with_name("rates-v1.toml"))
JUNE, JULY = datetime(2026, 6, 30, 23, tzinfo=UTC), datetime(2026, 7, 1, tzinfo=UTC)


@pytest.mark.parametrize(
    ("name", "at", "size", "tier", "expected"),
    [
        ("claude-sonnet-4-5", JUNE, 0, "standard", D(3)),
        ("claude-sonnet-4-5-20250929", JULY, 0, "standard", D("2.4")),
        ("claude-sonnet-4-5", JULY, 0, "batch", D("1.2")),
        ("In-House", JULY, 1000, "standard", D(1)),
        ("in-house", JULY, 1001, "standard", D(4)),
        ("in-house", JULY, 0, "batch", D("0.3")),
        ("in-house", JULY, 0, "flex", None),
    ],
)
def test_a_card_sets_the_input_rate_by_date_size_and_service(name, at, size, tier, expected):
    assert BOOK.find(name).rates(at, size, Service(tier)).input == expected


def test_a_rate_left_out_is_the_catalogues_or_unknown():
    assert BOOK.find("claude-sonnet-4-5").rates(JULY).output == 15
    assert BOOK.find("claude-sonnet-4-5").rates(JULY).cache_write == D("2.4") * D("1.25")
    assert BOOK.find("in-house").rates(JULY).cache_read is None


def test_a_saved_card_opens_unchanged():
    assert parse_rate_card(rate_card_toml(BOOK.card), "saved.toml") == BOOK.card


@pytest.mark.parametrize(
    "text",
    [
        "model,effective_from,input_per_million\nm,2027-01-31,2.5\n",
        "Our prices;;\r\n\r\nModel;Effective from;Input\r\nm;31.01.2027;2,50\r\n;;\r\n",
        "model;effective_from;input;output;owner\nm;2027-01-31;2,500;7,5;ops\nTotal;;2,5;7,5;\n",
        "MODEL\teffectiveFrom\tinputPerMillion\tNotes\nm\t31 Jan 2027\t$2.50\tagreed\n",
    ],
)
def test_a_csv_card_reads_the_same_however_it_was_saved(text):
    (line,) = parse_rate_card(text, "card.csv").rates
    assert (line.model, str(line.effective_from), line.input_per_million) == (
        "m",
        "2027-01-31",
        D("2.5"),
    )


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "model,input\nm,-1", "line 2: `input_per_million` must be 0 or more"),
        ("a.csv", "model,input,cache_raed\nm,1,1", "“cache_raed” is not a known field"),
        ("a.csv", "model,input\nm,2,5", "line 2 has more cells"),
        ("a.csv", "model,input,input\nm,2,5", "twice"),
        ("a.csv", "model,input\nm,1\nM,2", "two lines"),
        ("a.csv", "model,input\nm,", "has no rate"),
        ("a.csv", "model,effective_from,input\nm,01/02/2027,1", "more than one date"),
        ("a.csv", "", "not a rate card"),
        ("a.toml", "[[rates]\n", "line 1"),
        ("a.toml", "version = 2", "`version` must be 1"),
        ("a.toml", '[[rates]]\nmodel = "m"\ninput_per_million = nan', "finite"),
    ],
)
def test_a_bad_card_names_its_fault(name, text, message):
    with pytest.raises(InputError, match=message):
        parse_rate_card(text, name)


@given(st.text('m,;"\n\r\0 0123-/.e', max_size=30))
def test_any_csv_gives_rates_that_are_not_negative_or_an_input_error(body):
    with suppress(InputError):
        card = parse_rate_card(f"model,input,effective_from\n{body}", "card.csv")
        assert all(line.input_per_million >= 0 for line in card.rates)


def test_a_header_alone_is_no_rate_card():
    with pytest.raises(InputError, match="no rates"):
        parse_rate_card("model,input,output\n", "card.csv")
