from pathlib import Path

import pytest

import cachemeter
from cachemeter.estimates.measured import MeasuredWorkload
from cachemeter.estimates.plan import Plan
from cachemeter.estimates.rows import edited_row, rounded_row, row_of
from cachemeter.estimates.study import Study
from cachemeter.pricing.own_rates import OwnRates

VERSION_1 = Path(__file__).with_name("scenarios_v1.json")
TABS = ["Workings", "Cache options", "Models", "Scenarios", "Sensitivity", "Forecast", "Share"]


def shown(element):
    return element.value.replace("\\", "").replace("\u2060", "")


def figures(app):
    assert not app.exception
    assert [shown(error) for error in app.error] == []
    return {metric.label: shown(metric) for metric in app.metric}


def go_to(app, tab):
    app.session_state["estimate_tab"] = tab
    return app.run()


def measured(name="the logs", **changes):
    fields = {
        "model": "claude-sonnet-4-5",
        "requests_per_month": 3e6,
        "input_tokens_per_request": 6001 / 3,
        "output_tokens_per_request": 100 / 3,
        "cache_hit_rate": 4000 / 6001,
        "cache_write_rate": 1000 / 6001,
        "cache_ttl_seconds": 3600,
    }
    return MeasuredWorkload(name, **fields | changes)


def test_it_opens_on_a_labelled_example(open_page):
    app = open_page("estimate")
    assert figures(app)["Bill a month"] == "$106.25"
    assert figures(app)["Break-even hit rate"] == "21.74%"
    assert shown(app.subheader[0]).startswith("Example: Caching saves")
    assert len(app.text_input) == 4
    app.text_input(key="estimate_requestsPerMonth").set_value("2M").run()
    assert shown(app.subheader[0]).startswith("Caching saves")


def test_bad_input_gets_one_message_and_is_kept_across_pages(open_page):
    app = open_page("estimate")
    app.text_input(key="estimate_cacheHitRate").set_value("60").run()
    assert [shown(error)[:36] for error in app.error] == ["“Cache hit rate”: “60” is more than "]
    app.switch_page("../pages/prices.py").run().switch_page("../pages/estimate.py").run()
    assert app.text_input(key="estimate_cacheHitRate").value == "60"


def test_a_measured_workload_reproduces_its_bill(open_page):
    app = open_page("estimate", handoff_workloads=(measured(),))
    # Millions of tokens: 4,000 read, 1,000 written for an hour, 1,001 plain and 100 of output.
    assert figures(app)["Bill a month"] == f"${1200 + 6000 + 3003 + 1500:,}.00"


def test_a_measured_mean_under_the_minimum_keeps_its_hits(open_page):
    workload = measured(input_tokens_per_request=500, cache_hit_rate=0.5, cache_write_rate=0)
    assert (
        figures(open_page("estimate", handoff_workloads=(workload,)))["Bill a month"] == "$3,975.00"
    )


def test_measured_rates_price_a_model_that_the_catalogue_lacks(open_page):
    own = OwnRates(input_per_million=1, output_per_million=0, cache_read_per_million=0.125)
    app = open_page("estimate", handoff_workloads=(measured(model="in-house", pricing=own),))
    assert figures(app)["Bill a month"] == "$2,501.00"


def test_what_the_source_could_not_tell_is_asked_for(open_page):
    app = open_page("estimate", handoff_workloads=(measured(requests_per_month=None),))
    assert not app.metric
    assert "Add your requests a month" in app.info[0].value


def test_several_measured_workloads_become_scenarios(open_page):
    both = (measured("Before", cache_hit_rate=0), measured("After"))
    app = open_page("estimate", handoff_workloads=both)
    go_to(app, "Scenarios")
    assert any("After is cheapest, at $11,703.00 a month" in shown(text) for text in app.markdown)


def test_parts_of_one_bill_are_added_up_and_replace_the_rows_sent_before(open_page):
    app = open_page("estimate", handoff_workloads=(measured("Before"), measured("After")))
    app.session_state["handoff_workloads"] = [measured(name, scenario="Logs") for name in "ab"]
    assert any("Logs costs $23,406.00 a month" in shown(text) for text in app.run().markdown)


def test_moving_the_hit_rate_keeps_the_cacheable_share(open_page):
    app = open_page(
        "estimate", handoff_workloads=(measured(cache_hit_rate=0.5, cache_write_rate=0.4),)
    )
    app.slider[0].set_value(80).run()
    assert app.text_input(key="estimate_cacheWriteRate").value == "10%"


def test_the_sliders_old_position_does_not_undo_a_typed_hit_rate(open_page):
    app = open_page("estimate")
    before = app.slider[0].id
    app.text_input(key="estimate_cacheHitRate").set_value("40%").run()
    typed = app.slider[0]
    assert (typed.value, typed.id != before) == (40, True)
    typed.set_value(41).run()
    assert app.slider[0].id == typed.id  # It keeps the focus while it is being moved.
    assert app.text_input(key="estimate_cacheHitRate").value == "41%"


def test_a_link_restores_the_inputs_and_every_tab_draws(open_page):
    first = cachemeter.open_study(VERSION_1)
    app = open_page("estimate")
    app.query_params["inputs"] = first.plan.link().partition("=")[2]
    app.run()
    assert "inputs" not in app.query_params
    for tab in TABS:
        assert figures(go_to(app, tab))["Bill a month"] == "€3,930.00"
    app.session_state["estimate_tab"] = "Share"
    next(button for button in app.button if button.label == "Make a link").click().run()
    second = Study(Plan.from_link(app.code[0].value.partition("=")[2]), first.book)
    assert [s.monthly_usd for s in second.everything] == [s.monthly_usd for s in first.everything]
    assert second.forecast.to_dict() == first.forecast.to_dict()


@pytest.mark.parametrize("tab", ["Overview", *TABS])
def test_every_tab_draws_with_a_derived_hit_rate(open_page, tab):
    app = open_page("estimate")
    app.session_state["estimate_sections"] = ["Hit rate from traffic"]
    assert figures(go_to(app, tab))["Derived hit rate"] == "51.1%"


def test_a_damaged_link_shows_no_bill_and_leaves_the_inputs_alone(open_page):
    app = open_page("estimate")
    app.query_params["inputs"] = "abc"
    assert "damaged" in shown(app.run().error[0])
    assert not app.metric
    assert figures(app.button(key="way_back").click().run())["Bill a month"] == "$106.25"


def test_an_unknown_price_leads_to_the_box_that_supplies_it(open_page):
    app = open_page("estimate")
    app.selectbox(key="estimate_model").set_value("openai/gpt-4").run()
    assert "No cache price is known" in shown(app.error[0])
    next(button for button in app.button if "Own rates" in button.label).click().run()
    app.number_input(key="estimate_pricing_cacheReadPerMillion").set_value(15)
    app.number_input(key="estimate_pricing_cacheWritePerMillion").set_value(30).run()
    assert figures(app)["Bill a month"] == f"${18_000 + 24_000 + 18_000:,}.00"


def fix(**changes):
    """At $3 for input, $3.75 a write, $0.30 a read and $15 for output: 200k requests."""
    same = {"requests_per_month": 2e5, "cache_write_rate": 0, "cache_ttl_seconds": None}
    same |= {"output_tokens_per_request": 100} | changes
    return (
        measured("Before", input_tokens_per_request=2_000, cache_hit_rate=0, **same),
        measured("After", input_tokens_per_request=2_100, cache_hit_rate=1_900 / 2_100, **same),
    )


def type_in(app, field, text):
    return app.text_input(key=f"estimate_{field}").set_value(text).run()


def test_a_fix_opens_on_the_fixed_workload_and_leads_with_both_bills(open_page):
    app = open_page("estimate", handoff_workloads=fix(output_tokens_per_request=None))
    # 400M plain tokens, against 380M read and 40M plain.
    assert shown(app.subheader[0]) == (
        "The fix saves $966.00 a month: the bill for input goes from $1,200.00 to $234.00."
    )
    assert app.text_input(key="estimate_cacheHitRate").value == "90.48%"
    type_in(app, "outputTokensPerRequest", "100")
    assert shown(app.subheader[0]).endswith("the bill goes from $1,500.00 to $534.00.")
    assert list(go_to(app, "Scenarios").dataframe[0].value["cacheHitRate"]) == ["0%", "90.48%"]
    assert any("After is cheapest, at $534.00" in shown(text) for text in app.markdown)
    assert figures(type_in(app, "requestsPerMonth", "400k"))["Before, a month"] == "$3,000.00"
    assert "Before, a month" not in figures(type_in(app, "inputTokensPerRequest", "9k"))


def test_a_measured_share_of_no_writes_goes_only_with_its_own_hit_rate(open_page):
    app = open_page("estimate", handoff_workloads=fix())
    # Of 420M tokens, 294M are read and 126M written.
    assert figures(type_in(app, "cacheHitRate", "70%"))["After, a month"] == "$860.70"
    assert any("Every miss is now billed as a write" in shown(text) for text in app.caption)
    assert figures(type_in(app, "cacheHitRate", "90.48%"))["After, a month"] == "$534.00"
    type_in(app, "cacheWriteRate", "0")
    assert figures(type_in(app, "cacheHitRate", "70%"))["After, a month"] == "$766.20"


def test_a_hit_rate_past_the_measured_cacheable_share_writes_its_misses(open_page):
    workload = measured(cache_hit_rate=0.05, cache_write_rate=0.01)
    app = open_page("estimate", handoff_workloads=(workload,))
    for hit_rate, written in (("70%", ""), ("seventy", "1%"), ("2%", "4%")):
        type_in(app, "cacheHitRate", hit_rate)
        assert app.text_input(key="estimate_cacheWriteRate").value == written


def test_a_row_keeps_its_digits_until_edited_and_its_written_share_follows():
    row = row_of("A", {"cacheHitRate": "92.66389178%", "cacheWriteRate": "0%"})
    cells = rounded_row(row)
    assert (cells["cacheHitRate"], edited_row(cells)) == ("92.66%", row)
    assert edited_row(cells | {"cacheHitRate": "70%"})["cacheWriteRate"] is None
    own = rounded_row(edited_row(cells | {"cacheWriteRate": "1%"}))
    assert edited_row(own | {"cacheHitRate": "70%"})["cacheWriteRate"] == "1%"


def test_a_refused_scenario_file_shows_no_bill(open_page):
    app = open_page("estimate")
    app.file_uploader[0].set_value(("bad.json", b"{", "text/plain")).run()
    assert "is not valid JSON" in shown(app.error[0])
    assert not app.subheader
