from datetime import UTC, date, datetime, timedelta
from decimal import Decimal as D

import pytest
from genai_prices import Usage
from hypothesis import given, settings
from hypothesis import strategies as st

from cachemeter.common.errors import ModelNotFoundError, UnpricedError
from cachemeter.pricing.book import PriceBook
from cachemeter.pricing.catalogue import listings
from cachemeter.pricing.own_rates import OwnRates, quote_for
from cachemeter.pricing.rates import Service

BOOK = PriceBook()
DAY = date(2026, 12, 15)
NOON = datetime(2026, 12, 15, 12, tzinfo=UTC)
TIMES = st.datetimes(datetime(2025, 1, 1), datetime(2027, 6, 1), timezones=st.just(UTC))
SIZES = st.sampled_from([0, 1000, 100_000, 100_001, 200_000, 200_001, 272_001, 900_000])


@pytest.mark.parametrize(
    ("name", "hint", "expected"),
    [
        ("claude-sonnet-4-5-20250929", None, "anthropic/claude-sonnet-4-5"),
        ("anthropic/claude-sonnet-4.5", None, "anthropic/claude-sonnet-4-5"),
        ("claude-opus-4-6[1m]", None, "anthropic/claude-opus-4-6"),
        ("models/gemini-2.5-flash", None, "google/gemini-2.5-flash"),
        ("ft:gpt-4o-mini-2024-07-18:acme::x1", None, "openai/ft:gpt-4o-mini"),
        ("text-embedding-3-small", None, "openai/text-embedding-3-small"),
        ("chatgpt-4o-latest", None, "openai/chatgpt-4o-latest"),
        ("GPT-4o-2024-08-06", None, "openai/gpt-4o"),
        ("gpt-4o", "azure", "azure/gpt-4o"),
        ("openai/gpt-5", "openrouter", "openrouter/openai/gpt-5"),
        ("vertex_ai/claude-sonnet-4-5@20250929", None, "google/claude-sonnet-4-5"),
        ("us.amazon.nova-pro-v1:0", None, "aws/amazon.nova-pro-v1:0"),
        (
            "arn:aws:bedrock:us-east-1:1:inference-profile/global.anthropic.claude-opus-4-6-v1",
            None,
            "aws/global.anthropic.claude-opus-4-6-v1:0",
        ),
    ],
)
def test_names_find_their_model(name, hint, expected):
    assert BOOK.find(name, hint).id == expected


@pytest.mark.parametrize(
    "name",
    [
        "gemini-2.5-pro-foo",
        "deepseek-r1-distill-llama-70b",
        "google/gemini-2.0-flash-exp:free",
        "claude-opus-4-9",
        "Qwen/Qwen2.5-7B-Instruct",
        "",
    ],
)
def test_a_name_that_only_resembles_a_model_is_not_priced_as_it(name):
    assert BOOK.find(name) is None


def test_every_listed_id_finds_itself():
    assert [name for name in BOOK.model_ids() if BOOK.get(name).id != name] == []


def test_an_unknown_model_gets_a_suggestion():
    with pytest.raises(ModelNotFoundError, match="Did you mean anthropic/claude-sonnet-5-5"):
        BOOK.get("claude-sonet-5-5")


def test_a_model_with_an_empty_price_is_not_free():
    empty = next(entry for entry in listings() if not vars(entry.info.get_prices(NOON)))
    with pytest.raises(UnpricedError):
        BOOK.get(empty.id).quote(DAY)


@pytest.mark.parametrize(
    ("name", "read", "write", "long_write"),
    [
        ("claude-sonnet-4-5", D("0.3"), D("3.75"), D(6)),
        ("gpt-4o", D("1.25"), D("2.5"), None),
        ("gpt-6.2-sol", D("0.1"), D("2.5"), D(5)),
        ("openrouter/google/gemini-2.5-flash", D("0.03"), D("0.3"), None),
        ("claude-2", None, None, None),
    ],
)
def test_a_missing_cache_rate_is_filled_only_by_a_rule(name, read, write, long_write):
    rates = BOOK.get(name).quote(DAY).rates
    assert (rates.cache_read, rates.cache_write, rates.cache_write_long) == (
        read,
        write,
        long_write,
    )


def test_a_tier_reprices_every_class_once_the_input_passes_it():
    model = BOOK.get("claude-sonnet-4-5")
    assert model.rates(NOON, 200_000).input == 3
    assert list(model.rates(NOON, 200_001).by_class().values()) == [
        6,
        D("0.6"),
        D("7.5"),
        12,
        D("22.5"),
    ]


@pytest.mark.parametrize(
    ("name", "when", "service", "expected"),
    [
        ("claude-sonnet-4-5", NOON, Service("batch"), D("1.5")),
        ("claude-sonnet-4-5", datetime(2026, 2, 1, tzinfo=UTC), Service("batch"), D("1.5")),
        ("azure/o3-mini", NOON, Service("batch"), D("0.55")),
        ("claude-opus-4-6", NOON, Service(us_only=True), D("5.5")),
        ("claude-sonnet-4-5", NOON, Service("flex"), None),
    ],
)
def test_service_changes_the_price_or_leaves_it_unknown(name, when, service, expected):
    assert BOOK.get(name).rates(when, 0, service).input == expected


@pytest.mark.parametrize(
    ("when", "expected"),
    [
        ("2026-12-15T02:00", "1.32"),
        ("2026-12-15T04:00", "0.66"),
        ("2026-12-19T02:00", "0.66"),
        ("2026-08-14T02:00", "0.435"),
    ],
    ids=["peak", "off peak", "Saturday", "before peak pricing"],
)
def test_deepseek_peaks_only_on_weekdays_since_it_began(when, expected):
    at = datetime.fromisoformat(when).replace(tzinfo=UTC)
    assert BOOK.get("deepseek-v4-pro").rates(at).input == D(expected)


def test_a_quote_for_an_hourly_price_is_the_weekly_mean():
    # 35 of the week's 168 hours cost double: 0.66 × 203 / 168.
    assert BOOK.get("deepseek-v4-pro").quote(DAY).rates.input == D("0.7975")


@pytest.mark.parametrize(
    ("name", "minimum"),
    [
        ("claude-opus-5", 512),
        ("claude-sonnet-4-20250514", 1024),
        ("claude-opus-4-7", 2048),
        ("global.anthropic.claude-haiku-4-5-20251001-v1:0", 4096),
        ("claude-opus-5-6", None),
        ("gpt-5.6-sol", 1024),
        ("gemini-2.5-flash", 2048),
        ("gemini-3.8-flash", 4096),
        ("grok-4.7", None),
    ],
)
def test_minimum_prefixes(name, minimum):
    assert BOOK.get(name).rules.minimum_prefix_tokens == minimum


@settings(max_examples=300)
@given(st.sampled_from([entry for entry in listings() if not entry.rules.peak]), TIMES, SIZES)
def test_plain_input_costs_what_genai_prices_says(listing, at, size):
    rates = BOOK.get(listing.id).rates(at, size)
    theirs = listing.info.calc_price(
        Usage(input_tokens=size), listing.provider, genai_request_timestamp=at
    )
    assert (rates.input or 0) * size / 10**6 == theirs.input_price


@given(
    st.sampled_from(["deepseek-v4-flash", "deepseek-chat", "gemini-2.5-pro", "gpt-5.6-sol"]),
    TIMES,
    SIZES,
    st.sampled_from([Service(), Service("batch")]),
)
def test_exactly_one_band_holds_a_request_and_has_its_rates(name, at, size, service):
    model = BOOK.get(name)
    minute = timedelta(days=at.weekday(), hours=at.hour, minutes=at.minute) // timedelta(minutes=1)
    holding = [
        band.rates
        for band in model.bands(service)
        if band.from_day <= at.date() < band.until_day
        and band.from_minute <= minute < band.until_minute
        and band.min_input_tokens <= size <= (band.max_input_tokens or size)
    ]
    assert holding == [model.rates(at, size, service)]


def test_own_rates_default_to_a_free_read_and_a_plain_write_and_say_so():
    quote = quote_for(BOOK.get(), OwnRates.check({"inputPerMillion": 3}))
    assert (quote.rates.cache_read, quote.rates.cache_write, len(quote.notes)) == (0, 3, 2)


def test_the_first_id_to_contain_a_name_is_the_listing_that_the_name_alone_finds():
    ids = BOOK.model_ids()[1:]
    first = {
        name: next(other for other in ids if name.lower() in other.lower())
        for name in (model_id.partition("/")[2] for model_id in ids)
    }
    assert first["claude-sonnet-4-5"] == "anthropic/claude-sonnet-4-5"
    assert first["gpt-4o"] == "openai/gpt-4o"
    assert first["deepseek-v4-pro"] == "deepseek/deepseek-v4-pro"
    found = {name: model.id for name in first if (model := BOOK.find(name))}
    own = {name: found[name] for name in found if found[name].partition("/")[2] == name}
    assert len(own) > 300
    assert {name: first[name] for name in own} == own
