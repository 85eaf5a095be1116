from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import genai_prices
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cachemeter.logs.formats.base import COUNT, JSON, NUMBER, TEXT, TIME, Format
from cachemeter.logs.loading import detection
from cachemeter.logs.repricing.rows import priced_rows
from cachemeter.pricing.book import PriceBook
from cachemeter.pricing.rate_card import RateCard
from tests.logs.loading.rows import json_lines, load, values

COUNTS = (
    *("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens", "requests"),
    *("cache_write_long_tokens", "bucket_seconds", "tier_input_tokens", "max_output_tokens"),
)
DIRECT = Format(
    name="direct",
    recognises=lambda record: True,
    columns={
        **dict.fromkeys(COUNTS, COUNT),
        **dict.fromkeys(("model", "provider", "service_tier", "kind"), TEXT),
        **dict.fromkeys(("units", "attempts"), JSON),
        "timestamp": TIME,
        "reported_cost": NUMBER,
    },
    sql="FROM records",
)
SONNET = {"model": "claude-sonnet-4-5", "timestamp": "2026-01-05T12:00:00Z", "output_tokens": 0}


@pytest.fixture(autouse=True)
def rows_name_the_tables_own_columns(monkeypatch):
    monkeypatch.setattr(detection, "known_formats", lambda: [DIRECT])


def card(**line):
    return RateCard.check({"rates": [line]})


@pytest.mark.parametrize(
    ("row", "dollars"),
    [
        # Sonnet 4.5: $3 in, $15 out, $0.30 read, $3.75 and $6 written; past 200k, $6 and $22.50.
        ({"input_tokens": 17_903, "cache_read_tokens": 17_817}, 0.0056031),
        ({"input_tokens": 1000, "cache_read_tokens": 500, "cache_write_tokens": 400}, 0.00195),
        ({"input_tokens": 1000, "cache_write_long_tokens": 1000}, 0.006),
        ({"input_tokens": 200_000}, 0.6),
        ({"input_tokens": 250_000, "cache_read_tokens": 250_000, "output_tokens": 1000}, 0.1725),
        ({"input_tokens": 250_000, "cache_write_long_tokens": 250_000}, 3),
        ({"input_tokens": 10**7, "bucket_seconds": 86_400}, 30),
        ({"input_tokens": 10**7, "requests": 1000}, 30),
        ({"input_tokens": 10**7, "bucket_seconds": 86_400, "tier_input_tokens": 200_001}, 60),
        ({"input_tokens": 1000, "service_tier": "Batch"}, 0.0015),
        ({"input_tokens": 1000, "units": {"web_searches": 2}}, 0.023),
        ({"input_tokens": 1000, "reported_cost": 0}, 0),
        # o3 fell from $10 to $2 on 10 June 2025.
        ({"input_tokens": 1000, "model": "o3", "timestamp": "2025-06-09T23:59:59Z"}, 0.01),
        ({"input_tokens": 1000, "model": "o3", "timestamp": "2025-06-10T00:00:00Z"}, 0.002),
        ({"model": "whisper-1", "output_tokens": None, "units": {"audio_seconds": 60}}, 0.006),
    ],
)
def test_the_bill_for_one_row(tmp_path, row, dollars):
    assert values(load(tmp_path, json_lines(SONNET | row)), "cost") == [pytest.approx(dollars)]


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ({"model": "house-model"}, "The model is in no price list."),
        ({"model": None}, "It names no model."),
        ({"input_tokens": None}, "Its input tokens were not recorded."),
        ({"output_tokens": None}, "Its output tokens were not recorded."),
        ({"cache_read_tokens": 11}, "Its cache counts exceed its input."),
        ({"service_tier": "gold"}, "No rate for the gold service tier."),
        ({"units": {"megapixels": 2}}, "No rate or no quantity for megapixels."),
        ({"units": {"web_searches": None}}, "No rate or no quantity for web_searches."),
        (
            {"model": "gpt-4o", "units": {"input_audio_tokens": 5}},
            "No rate or no quantity for input_audio_tokens.",
        ),
        ({"model": "own", "cache_read_tokens": 5}, "No rate for cache reads."),
        ({"model": "whisper-1"}, "No rate for input tokens."),
        (
            {"model": "deepseek-v4-flash", "timestamp": "2026-11-02", "bucket_seconds": 86_400},
            "The price depends on the hour, which the row does not give.",
        ),
    ],
)
def test_what_cannot_be_priced_in_full_is_not_priced_at_all(tmp_path, row, reason):
    own = card(model="own", input_per_million=1, output_per_million=2)
    store = load(tmp_path, json_lines(SONNET | {"input_tokens": 10} | row), rate_card=own)
    assert values(store, "cost, unpriced_reason") == [(None, reason)]
    assert [(group.reason, group.rows) for group in store.report.unpriced] == [(reason, 1)]


def test_a_rate_card_goes_through_the_same_formula(tmp_path):
    own = card(model="own", input_per_million=2, output_per_million=8, cache_read_per_million=0.5)
    row = {"input_tokens": 1000, "cache_read_tokens": 800, "output_tokens": 10}
    store = load(tmp_path, json_lines(row), rate_card=own, assume_model="own")
    assert values(store, "cost") == [pytest.approx(0.00088)]


def test_the_conservative_estimate_has_a_cold_cache_and_the_most_output(tmp_path):
    row = SONNET | {"input_tokens": 1000, "cache_read_tokens": 900, "max_output_tokens": 2000}
    assert values(load(tmp_path, json_lines(row)), "conservative_cost_usd") == [
        pytest.approx(0.033)
    ]


def test_each_attempt_is_priced_at_its_own_provider(tmp_path):
    attempts = [
        {"provider": "azure", "succeeded": False},
        {"provider": "openai", "model": "gpt-4o", "input_tokens": 1000, "output_tokens": 100},
        {"provider": "anthropic", "input_tokens": 1000, "output_tokens": 100},
        {"provider": "anthropic", "input_tokens": 1000, "output_tokens": 100, "cost_usd": 7},
    ]
    fields = "provider model succeeded error input_tokens output_tokens total_ms cost_usd"
    blank = dict.fromkeys([*fields.split(), "cache_read_tokens"])
    row = SONNET | {"input_tokens": 1, "attempts": [blank | attempt for attempt in attempts]}
    [priced] = values(load(tmp_path, json_lines(row)), "attempts")
    assert [attempt["cost_usd"] for attempt in priced] == pytest.approx([0, 0.0035, 0.0045, 7])


def test_a_bill_counts_alone_but_never_beside_its_usage(tmp_path):
    bill = {"kind": "billed", "reported_cost": 5, "bucket_seconds": 86_400}
    assert values(load(tmp_path, json_lines(bill)), "cost") == [5]
    store = load(tmp_path, json_lines(bill, SONNET | {"input_tokens": 1000}))
    assert values(store, "cost") == [pytest.approx(0.003)]
    assert store.records("SELECT reported_cost FROM billed") == [{"reported_cost": 5}]


def test_rows_are_repriced_without_changing_the_store(tmp_path):
    store = load(tmp_path, json_lines(SONNET | {"input_tokens": 1000}))
    with priced_rows(
        store, "SELECT * REPLACE ('gpt-4o' AS model) FROM requests", PriceBook()
    ) as sql:
        assert store.records(f"SELECT cost FROM ({sql})") == [{"cost": pytest.approx(0.0025)}]
    assert values(store, "cost") == [pytest.approx(0.003)]


@st.composite
def requests(draw):
    """Requests clear of the catalogue's traps: every class that they use has a listed rate."""
    provider, model = draw(
        st.sampled_from(
            [
                *(
                    ("anthropic", m)
                    for m in ("claude-sonnet-4-5", "claude-opus-4-6", "claude-haiku-4-5")
                ),
                *(("openai", m) for m in ("gpt-4o", "o3", "gpt-5.4", "gpt-realtime")),
                *(("google", m) for m in ("gemini-2.5-pro", "gemini-2.5-flash")),
            ]
        )
    )
    size = st.integers(0, 150_000)
    uncached, read = draw(size), draw(size)
    short, long = (draw(size), draw(size)) if provider == "anthropic" else (0, 0)
    units = {"web_searches": draw(st.integers(0, 5))} if provider == "anthropic" else {}
    if model in ("gpt-realtime", "gemini-2.5-flash"):
        cached_audio = draw(st.integers(0, read))
        audio = cached_audio + draw(st.integers(0, uncached))
        units = {"input_audio_tokens": audio, "cache_audio_read_tokens": cached_audio}
    return {
        "provider": provider,
        "model": model,
        "timestamp": draw(st.datetimes(datetime(2025, 1, 1), datetime(2027, 6, 1))).isoformat(),
        "input_tokens": uncached + read + short + long,
        "cache_read_tokens": read,
        "cache_write_tokens": short,
        "cache_write_long_tokens": long,
        "output_tokens": draw(size),
        "units": units or None,
    }


def catalogue_price(row):
    usage = genai_prices.Usage(
        **{name: row[name] for name in ("input_tokens", "output_tokens", "cache_read_tokens")},
        cache_write_tokens=row["cache_write_tokens"] + row["cache_write_long_tokens"],
        cache_write_1h_tokens=row["cache_write_long_tokens"],
        **(row["units"] or {}),
    )
    at = datetime.fromisoformat(row["timestamp"]).replace(tzinfo=UTC)
    price = genai_prices.calc_price(
        usage, row["model"], provider_id=row["provider"], genai_request_timestamp=at
    )
    return float(price.total_price)


@settings(max_examples=12)
@given(st.lists(requests(), min_size=40, max_size=40))
def test_sql_pricing_equals_the_catalogues_own(rows):
    with TemporaryDirectory() as folder:
        costs = values(load(Path(folder), json_lines(*rows)), "cost")
    assert costs == pytest.approx([catalogue_price(row) for row in rows], rel=1e-9, abs=1e-12)
