"""Model rankings, scenarios, sensitivity and forecasts."""

from decimal import Decimal

import pytest

import cachemeter
from cachemeter import InputError

SONNET = "anthropic/claude-sonnet-4-5"


def test_models_are_ranked_each_by_its_own_rules(estimate):
    others = ["gpt-4o", "gpt-4", "openai/tts-1", "claude-haiku-4-5", SONNET]
    document = cachemeter.compare_models(estimate(model=SONNET), others).to_dict()
    ranked = [
        (
            m["model"],
            m["breakdown"]["monthlyUsd"],
            m["cacheHitRate"],
            m["breakEven"]["cacheHitRate"],
        )
        for m in document["models"]
    ]
    assert ranked == [
        ("anthropic/claude-haiku-4-5", 2000 + 1500, 0, 0),  # Under its minimum of 4,096.
        ("openai/gpt-4o", 1500 + 2000 + 3000, 0.6, 0),
        (SONNET, 7860, 0.6, 0.2174),
        ("openai/gpt-4", 60_000 + 18_000, 0, None),  # It has no cache.
    ]
    assert "plain price" in document["models"][-1]["notes"][0]
    assert [entry["model"] for entry in document["unpriced"]] == ["openai/tts-1"]
    assert "quality" in document["notes"][0]


def test_own_rates_and_a_long_lifetime_do_not_leak_to_other_models(estimate, rates):
    traffic = {"prefixTokens": 2000, "distinctPrefixes": 1000, "ttlSeconds": "1h"}
    ranking = cachemeter.compare_models(
        estimate(pricing=rates(0, 0, 0, 0), traffic=traffic), ["gpt-4o"]
    )
    other = ranking.ranked[1].result.candidate
    assert other.rate("input") == Decimal("2.5")
    assert float(other.hit_rate) == pytest.approx(0.10788, abs=1e-5)  # Five minutes' worth.


def test_a_model_with_no_known_lifetime_is_ranked_at_the_estimates(estimate):
    own = estimate(model=SONNET, traffic={"prefixTokens": 2000, "distinctPrefixes": 1000})
    other = cachemeter.compare_models(own, ["deepseek-chat"]).ranked[0]
    assert float(other.result.candidate.hit_rate) == pytest.approx(0.10788, abs=1e-5)
    assert "5 minutes, as its own is unknown" in other.notes[-1]


def test_a_misspelt_model_is_an_error_and_not_a_gap(estimate):
    with pytest.raises(InputError, match="not in the catalogue"):
        cachemeter.compare_models(estimate(), ["claude-sonet"])


def test_a_scenario_is_the_sum_of_its_workloads(estimate):
    chat, small = estimate(model=SONNET), estimate(model="gpt-4o", requests_per_month=100_000)
    document = cachemeter.compare_scenarios({"Both": [chat, small], "Chat": chat}).to_dict()
    figures = [
        (s["monthlyUsd"], s["againstFirstUsd"], s["baselineUsd"]) for s in document["scenarios"]
    ]
    assert figures == [(8510, 0, 11_300), (7860, -650, 10_500)]
    assert document["verdict"].startswith("Chat is cheapest")


def test_currencies_are_not_mixed(estimate):
    with pytest.raises(InputError, match="same `currency`"):
        cachemeter.compare_scenarios(
            {"a": estimate(), "b": estimate(currency={"code": "EUR", "perUsd": 1})}
        )


def test_the_tornado_moves_one_input_at_a_time(estimate):
    drivers = cachemeter.sensitivity(estimate(model=SONNET), swing="10%").drivers
    bills = {driver.name: (driver.low_usd, driver.high_usd) for driver in drivers}
    assert next(iter(bills)) == "Requests"
    assert bills["Requests"] == (7074, 8646)
    assert bills["Output price"] == bills["Output tokens"] == (7410, 8310)
    assert bills["Hit rate"] == (8274, 7446)
    assert bills["Cache read price"] == (7824, 7896)


def test_the_tornado_sees_the_minimum_prefix(estimate):
    result = cachemeter.sensitivity(estimate(model=SONNET, input_tokens_per_request=1100))
    assert next(d.low_usd for d in result.drivers if d.name == "Input tokens") == 880 * 3 + 4500


def test_the_heat_map_and_its_break_even_line(estimate):
    by_volume = cachemeter.savings_grid(estimate(model=SONNET)).to_dict()
    doubled = next(row for row in by_volume["rows"] if row["factor"] == 2)
    assert (doubled["savingsUsd"][0], doubled["savingsUsd"][6]) == (-3000, 5280)
    assert {row["breakEvenHitRate"] for row in by_volume["rows"]} == {0.2174}
    by_price = cachemeter.savings_grid(estimate(model=SONNET), by="price").to_dict()
    line = {row["factor"]: row["breakEvenHitRate"] for row in by_price["rows"]}
    assert (line[0.5], line[1.25]) == (0, 0.5217)  # (12,000 − 10,500 ÷ 1.25) ÷ 6,900


def test_a_forecast_grows_ramps_and_pays_back(estimate):
    result = cachemeter.forecast(
        estimate(model=SONNET),
        months=4,
        start="2027-02",
        monthly_growth="10%",
        ramp_months=2,
        monthly_budget="10,500",
        one_off_cost="3k",
    )
    # Hit rates of 0, 30%, 60% and 60%, which cost 12,000, 9,930 and 7,860 a million requests.
    assert [m.cost_usd for m in result.months] == [
        12_000,
        10_923,
        Decimal("9510.6"),
        Decimal("10461.66"),
    ]
    assert [m.over_budget for m in result.months] == [True, True, False, False]
    assert [round(m.net_saving_usd) for m in result.months] == [-4500, -3873, -679, 2835]
    assert result.payback_month == 4
    assert "paid back in month 4, May 2027" in result.findings[0]


def test_a_cost_that_is_never_recovered_has_no_payback_month(estimate):
    assert cachemeter.forecast(estimate(cache_hit_rate=0.1), one_off_cost=1).payback_month is None


def test_a_price_change_takes_effect_on_its_day(estimate, price_rise):
    result = cachemeter.forecast(
        estimate(model="house", rate_card=price_rise), start="March 2027", months=3
    )
    assert [month.cost_usd for month in result.months] == [1720, 2580, 3440]


def test_growth_warms_a_cache_whose_hit_rate_is_derived(estimate):
    traffic = {"prefixTokens": 2000, "distinctPrefixes": 1000, "ttlSeconds": 300}
    result = cachemeter.forecast(estimate(traffic=traffic), months=2, monthly_growth="50%")
    assert [float(m.hit_rate) for m in result.months] == pytest.approx([0.10788, 0.15737], abs=1e-5)


def test_the_budget_and_the_one_off_cost_are_in_the_display_currency(estimate):
    in_euros = estimate(model=SONNET, currency={"code": "EUR", "perUsd": 0.5})
    result = cachemeter.forecast(in_euros, monthly_budget=3930, one_off_cost=2640)
    assert (result.months[0].over_budget, result.payback_month) == (False, 2)


@pytest.mark.parametrize(
    "inputs",
    [{"monthly_growth": "5"}, {"monthly_growth": "-5"}, {"months": 61}, {"start_hit_rate": 0.1}],
)
def test_a_bad_forecast_names_its_argument(estimate, inputs):
    with pytest.raises(InputError, match=f"`{next(iter(inputs))}`"):
        cachemeter.forecast(estimate(), **inputs)
