import pytest

from cachemeter import InputError, load_logs
from cachemeter.pricing.rate_card import RateCard
from tests.logs.loading.rows import gateway_row, json_lines, saved

SONNET, GPT = "anthropic/claude-sonnet-4-6", "openai/gpt-4o"


def request(number, model, sent, read, written):
    counts = {
        "prompt_tokens": sent,
        "cache_read_input_tokens": read,
        "cache_creation_input_tokens": written,
        "tokens_generated": 100,
        "total_tokens": sent + 100,
    }
    return gateway_row(number, model=f"route-{number}", upstream={"model": model}, metrics=counts)


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    rows = json_lines(
        # 1,000 × 3 + 7,000 × 0.30 + 2,000 × 3.75 + 100 × 15 = $0.0141
        request(1, SONNET, 10_000, 7_000, 2_000),
        # 2,000 × 2.50 + 8,000 × 1.25 + 100 × 10 = $0.016
        request(2, GPT, 10_000, 8_000, None),
        # 2,000 × 0.30 + 100 × 15 = $0.0021
        request(3, SONNET, 2_000, 2_000, 0),
        request(4, "in-house", 1_000, None, None),
    )
    return load_logs(saved(tmp_path_factory.mktemp("reprice"), rows))


def bills(repricing):
    return {
        line.model: (round(line.before_usd, 9), round(line.after_usd, 9))
        for line in repricing.lines
    }


def test_requests_are_billed_under_the_other_models_rules(logs):
    repricing = logs.reprice("claude-haiku-4-5")
    assert bills(repricing) == {
        # 1,000 × 1 + 7,000 × 0.10 + 2,000 × 1.25 + 100 × 5
        "route-1": (0.0141, 0.0047),
        # Its unread 2,000 tokens have to be written: 2,000 × 1.25 + 8,000 × 0.10 + 100 × 5
        "route-2": (0.016, 0.0038),
        # Under the minimum of 4,096 tokens: 2,000 × 1 + 100 × 5
        "route-3": (0.0021, 0.0025),
    }
    assert repricing.repriced_usd == pytest.approx(0.011 + 0.0015)
    assert repricing.headline() == (
        "On anthropic/claude-haiku-4-5, the 75% of rows that can be compared would cost $0.011 "
        "instead of $0.032, 65.8% less."
    )


def test_a_request_costs_the_same_on_its_own_model_and_the_log_is_untouched(logs):
    assert bills(logs.reprice(GPT))["route-2"] == (0.016, 0.016)
    assert logs.summary().cost == {"PKR": 2.0}


def test_a_rate_card_reprices_the_models_that_it_names(logs):
    card = RateCard.check({"rates": [{"model": "gpt-4o", "cache_read_per_million": 0.25}]})
    found = bills(logs.reprice(rate_card=card))
    assert (found["route-1"], found["route-2"]) == ((0.0141, 0.0141), (0.016, 0.008))


def test_a_model_with_no_cache_price_bills_all_input_in_full(logs):
    line = {"model": "own", "input_per_million": 1, "output_per_million": 2}
    repricing = logs.reprice("own", RateCard.check({"rates": [line]}))
    assert bills(repricing)["route-1"] == (0.0141, 0.0102)
    assert any("lists no price for cache reads" in note for note in repricing.notes)


def test_unknown_is_not_zero(logs):
    only_unpriced = logs.reprice(GPT, where={"model": "route-4"}).to_dict()
    assert only_unpriced["before_usd"] is None
    assert only_unpriced["repriced_usd"] == pytest.approx(0.0035)
    assert logs.reprice(GPT, status="error").repriced_usd is None
    assert logs.reprice(rate_card=RateCard(), where={"model": "route-4"}).repriced_usd is None


def test_a_target_is_needed_and_must_exist(logs):
    with pytest.raises(InputError, match="Give `model`"):
        logs.reprice()
    with pytest.raises(InputError, match="not in the catalogue"):
        logs.reprice("no-such-model")
