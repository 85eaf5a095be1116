"""Providers' exports, which sum a period's requests."""

from pytest import approx

from tests.logs.formats.records import (
    CLASSES,
    CONSOLE_COST,
    CONSOLE_USAGE,
    DAY,
    MIDNIGHT,
    SONNET,
    anthropic_page,
    openai_cost,
    openai_page,
    openai_usage,
    opened,
    store_of,
)
from tests.logs.loading.rows import fates, values


def test_openai_usage_pages(tmp_path):
    cached = {"input_cached_tokens": 4_000_000, "input_cache_write_tokens": 0}
    page = openai_page(
        [],
        [openai_usage(10_000_000, **cached), openai_usage(2_000_000, batch=True)],
        [{"seconds": 600, "num_model_requests": 3, "model": "whisper-1"}],
    )
    store = store_of(tmp_path, page)
    assert fates(store) == (3, 0, 0, 1)
    assert sorted(values(store, "cost, requests, bucket_seconds")) == [
        (approx(0.06), 3, DAY),
        (2.5, 1000, DAY),
        (20, 1000, DAY),
    ]


def test_openai_dashboard_csv(tmp_path):
    text = (
        "start_time,end_time,start_time_iso,end_time_iso,num_model_requests,model,batch,"
        "input_tokens,output_tokens,input_cached_tokens,input_cache_write_tokens,"
        "input_cache_write_12h_tokens\n"
        f"{MIDNIGHT},{MIDNIGHT + DAY},2026-09-01T00:00:00,2026-09-02T00:00:00,,,,,,,,\n"
        f"{MIDNIGHT + DAY},{MIDNIGHT + 2 * DAY},2026-09-02T00:00:00,2026-09-03T00:00:00,"
        "37.0,gpt-5.6-sol,False,1000.0,10.0,400.0,300.0,200.0\n"
    )
    store = store_of(tmp_path, text)
    assert values(store, f"requests, {CLASSES}") == [(37, 300, 400, 100, 200, 10)]
    assert fates(store) == (1, 0, 0, 1)


def test_openai_cost_csv_names_models_in_its_line_items(tmp_path):
    period = f"{MIDNIGHT},{MIDNIGHT + DAY}"
    text = (
        "start_time,end_time,amount_value,amount_currency,line_item\n"
        f'{period},1.5,usd,"batch api | gpt-4o-2024-08-06, cached input"\n'
        f'{period},0E-6176,usd,"gpt-image-1 image, output"\n'
        f"{period},2,usd,web search tool calls\n"
    )
    assert sorted(values(store_of(tmp_path, text), "cost, model")) == [
        (0, "gpt-image-1"),
        (1.5, "gpt-4o-2024-08-06"),
        (2, None),
    ]


def test_usage_and_its_cost_export_never_double_the_bill(tmp_path):
    usage, cost = openai_page([openai_usage(4_000_000)]), openai_page([openai_cost(10)])
    assert opened(tmp_path, usage, cost).summary().to_dict()["cost"] == {"USD": 10}


def test_overlapping_exports_count_a_period_once_and_keep_the_fuller(tmp_path):
    early = openai_page(*([openai_usage(n, project_id="p")] for n in (100, 50)))
    later = openai_page(*([openai_usage(n, project_id="p")] for n in (100, 200)))
    assert sorted(values(store_of(tmp_path, early, later), "input_tokens")) == [100, 200]


def test_buckets_that_are_of_two_organisations_or_are_in_one_file_all_count(tmp_path):
    one, other = openai_page([openai_usage(100)] * 2), openai_page([openai_usage(300)])
    assert sorted(values(store_of(tmp_path, one, other, overlap="separate"), "input_tokens")) == [
        100,
        100,
        300,
    ]


def test_anthropics_report_takes_its_tier_from_the_context_window(tmp_path):
    result = {
        "model": SONNET,
        "uncached_input_tokens": 10_000_000,
        "cache_creation": {"ephemeral_1h_input_tokens": 1_000_000, "ephemeral_5m_input_tokens": 0},
        "cache_read_input_tokens": 0,
        "output_tokens": 0,
        "server_tool_use": {"web_search_requests": 100},
    }
    windows = [result | {"context_window": window} for window in ("0-200k", "200k-1M")]
    store = store_of(tmp_path, anthropic_page(*windows))
    assert sorted(values(store, "cost, requests")) == [(approx(37), None), (approx(73), None)]


def test_anthropics_cost_report_is_in_cents(tmp_path):
    page = anthropic_page({"amount": "12345.5", "currency": "USD", "model": None})
    assert opened(tmp_path, page).summary().to_dict()["cost"] == {"USD": 123.455}


def test_console_usage_by_the_hour(tmp_path):
    text = CONSOLE_USAGE + (
        f"2026-09-01 00:00,{SONNET},k,Default,standard,≤ 200k,1000000,0,0,0,0,0\n"
        f"2026-09-01 13:00,{SONNET},k,Default,standard,> 200k,1000000,0,0,0,0,0\n"
        f"2026-09-01 14:00,{SONNET},k,Default,batch,≤ 200k,1000000,0,0,0,0,0\n"
    )
    assert sorted(values(store_of(tmp_path, text), "cost, bucket_seconds")) == [
        (1.5, 3600),
        (3, 3600),
        (6, 3600),
    ]


def test_console_display_names_are_matched(tmp_path):
    names = ("Claude Haiku 3.5", "Claude Opus 4.1", "Claude Sonnet 4")
    lines = (f"2026-09-01,{name},Default,k,message,≤ 200k,output,1.00,token\n" for name in names)
    assert sorted(values(store_of(tmp_path, CONSOLE_COST + "".join(lines)), "priced_as")) == [
        "anthropic/claude-3-5-haiku-latest",
        "anthropic/claude-opus-4-1",
        "anthropic/claude-sonnet-4-0",
    ]


def test_openrouter_daily_activity(tmp_path):
    day = {
        "date": "2026-09-01 00:00:00",
        "model": "openai/gpt-4o",
        "model_permaslug": "openai/gpt-4o-2024-08-06",
        "usage": 1.25,
        "byok_usage_inference": 0,
        "requests": 40,
        "prompt_tokens": 1000,
        "completion_tokens": 100,
    }
    store = store_of(tmp_path, {"data": [day]})
    assert values(store, "cost, requests, cache_read_tokens, bucket_seconds") == [
        (1.25, 40, None, DAY)
    ]


def test_litellm_daily_activity_by_model(tmp_path):
    def sums(spend, requests):
        return {"spend": spend, "api_requests": requests, "prompt_tokens": 1000 * requests}

    models = {"gpt-4o": {"metrics": sums(0.1, 1)}, "gpt-5": {"metrics": sums(0.2, 2)}}
    days = [
        {"date": "2026-09-01", "metrics": sums(0.3, 3), "breakdown": {"models": models}},
        {"date": "2026-09-02", "metrics": sums(4, 5), "breakdown": {}},
    ]
    store = store_of(tmp_path, {"results": days, "metadata": {"total_spend": 4.3}})
    assert sorted(values(store, "cost, model, requests")) == [
        (0.1, "gpt-4o", 1),
        (0.2, "gpt-5", 2),
        (4, None, 5),
    ]
