from datetime import date

import pytest
from pytest import approx

from cachemeter import InputError
from tests.logs.formats.records import (
    CONSOLE_COST,
    CONSOLE_USAGE,
    DAY,
    EPOCH,
    SONNET,
    chat,
    chat_usage,
    claude_usage,
    openai_cost,
    openai_page,
    openai_usage,
    opened,
    spend_log,
    transcript_row,
)
from tests.logs.loading.rows import gateway_row, json_lines, saved

# $10, $20 and $30 of gpt-4o, from 1 September.
USAGE = openai_page(*([openai_usage(n * 4_000_000)] for n in (1, 2, 3)))


def bill(*days):
    return openai_page(*([openai_cost(dollars)] for dollars in days))


def causes(found):
    assert sum(cause.amount for cause in found.causes) == approx(found.gap)
    return {cause.cause: round(cause.amount, 6) for cause in found.causes}


@pytest.mark.parametrize(
    ("billed", "expected"),
    [
        ((10, 20, 30), {}),
        ((8, 16, 24), {"rate_difference": -12}),
        ((10, 20, 30, 7), {"outside_logs": 7}),
        ((10, 23, 27), {"day_boundary": 0}),
        ((7, 21, 32), {"day_boundary": 0}),
        ((10, 26, 30), {"unexplained": 6}),
    ],
)
def test_the_gap_is_explained_by_its_shape(tmp_path, billed, expected):
    assert causes(opened(tmp_path, USAGE, bill(*billed)).reconcile()) == expected


def test_one_token_class_that_differs_is_named(tmp_path):
    usage = openai_page([openai_usage(4_000_000, output_tokens=1_000_000)])
    costs = openai_page([openai_cost(10), openai_cost(12, "gpt-4o, output")])
    (cause,) = opened(tmp_path, usage, costs).reconcile().causes
    assert (cause.amount, cause.explanation[:38]) == (2, "For gpt-4o, only output tokens differ.")


def test_lines_by_day_and_model(tmp_path):
    usage = openai_page([openai_usage(4_000_000), openai_usage(9, "in-house-1")], [openai_usage(0)])
    lines = [openai_cost(10), openai_cost(3, "in-house-1, input"), openai_cost(2, "Vector stores")]
    found = opened(
        tmp_path, usage, openai_page(lines, [openai_cost(5, "gpt-5, input")])
    ).reconcile()
    assert [(n.day.day, n.model, n.computed, n.billed, n.cause) for n in found.lines] == [
        (1, "Vector stores", 0, 2, "other_charges"),
        (1, "gpt-4o", 10, 10, None),
        (1, "in-house-1", None, 3, "unpriced"),
        (2, "gpt-4o", 0, 0, None),
        (2, "gpt-5", 0, 5, "missing_usage"),
    ]
    assert found.headline() == "The bill of $20.00 is $10.00 (100%) more than the $10.00 computed."
    assert found.frame("day")["gap"].tolist() == [5, 5]


def test_a_bill_with_no_models_is_compared_by_day(tmp_path):
    costs = openai_page(*([openai_cost(n, None)] for n in (10, 25, 30)))
    found = opened(tmp_path, USAGE, costs).reconcile()
    assert [(line.model, line.gap) for line in found.lines] == [
        ("All models", n) for n in (0, 5, 0)
    ]
    assert causes(found) == {"unexplained": 5}


def test_searches_are_compared_with_their_own_line_and_cents_are_rounding(tmp_path):
    usage = CONSOLE_USAGE + f"2026-09-01,{SONNET},k,Default,standard,≤ 200k,1001000,0,0,0,0,50\n"
    costs = CONSOLE_COST + (
        "2026-09-01,Claude\xa0Sonnet 4.5,Default,k,message,≤ 200k,input_no_cache,3.00,token\n"
        "2026-09-01,,Default,k,message,,,0.50,web_search\n"
    )
    found = opened(tmp_path, usage, costs).reconcile()
    assert causes(found) == {"rounding": -0.003}
    assert found.agrees


def test_usage_that_the_bill_cannot_hold_is_left_out_and_said(tmp_path):
    other = [transcript_row(claude_usage(100_000, output=0))]
    found = opened(tmp_path, USAGE, bill(10, 20), other).reconcile()
    assert (found.computed, found.gap) == (30, 0)
    assert set(found.notes) == {
        "Left out: $0.30 of usage that is another provider's.",
        "Left out: $30.00 of usage that falls outside the bill's dates.",
    }


def test_the_logs_own_costs_and_a_partial_first_day(tmp_path):
    million = chat_usage(1_000_000, 0, 0)
    rows = [chat(usage=million), chat("c2", created=EPOCH + DAY, usage=million | {"cost": 4})]
    costs = openai_page(*([openai_cost(n, None)] for n in (9, 2.5)))
    found = opened(tmp_path, rows, costs).reconcile()
    assert causes(found) == {"partial_day": 6.5, "reported_cost": -1.5}


@pytest.mark.parametrize("zone", ["UTC", "Asia/Tokyo", "America/Los_Angeles"])
def test_a_period_narrows_both_sides_by_whole_days(tmp_path, zone):
    logs = opened(tmp_path, USAGE, bill(10, 21, 30))
    found = logs.reconcile(start="2026-09-02", end="2026-09-03", zone=zone)
    assert [(n.day, n.computed, n.billed) for n in found.lines] == [(date(2026, 9, 2), 20, 21)]


def test_any_table_of_costs_serves_as_the_bill(tmp_path):
    table = saved(tmp_path, "date;model;cost\n01.09.2026;gpt-4o;10,50\n", "bill.csv")
    found = opened(tmp_path / "logs", USAGE).reconcile(table)
    assert (found.computed, found.billed) == (10, 10.5)


@pytest.mark.parametrize(
    ("total", "expected"),
    [(60, {}), ("$1,060", {"unexplained": 1000}), (0, {"unexplained": -60})],
)
def test_an_invoices_total(tmp_path, total, expected):
    found = opened(tmp_path, USAGE).reconcile(invoice_total=total)
    assert causes(found) == expected
    assert [(line.computed, line.billed) for line in found.lines] == [
        (n, None) for n in (10, 20, 30)
    ]


def test_a_total_is_in_the_logs_own_currency(tmp_path):
    found = opened(tmp_path, [gateway_row(1), gateway_row(2)]).reconcile(invoice_total=1)
    assert (found.currency, found.agrees) == ("PKR", True)


@pytest.mark.parametrize(
    ("files", "options", "message"),
    [
        ([USAGE], {}, "nothing to compare"),
        ([bill(10)], {}, "no usage to compare"),
        ([USAGE], {"invoice_total": "lots"}, "^`invoice_total`: “lots” is not a number"),
        ([USAGE], {"invoice_total": -1}, "0 or more"),
        ([USAGE], {"invoice_total": 5, "currency": "EUR"}, "never converted"),
        ([USAGE], {"invoice_total": "€60"}, "never converted"),
        ([USAGE], {"invoice_total": "$60", "currency": "EUR"}, "is in USD, but"),
        ([USAGE, bill(10)], {"start": "2026-09-03"}, "no line for the chosen period"),
    ],
)
def test_what_cannot_be_compared_says_why(tmp_path, files, options, message):
    with pytest.raises(InputError, match=message):
        opened(tmp_path, *files).reconcile(**options)


def test_a_dollar_invoice_meets_rupees_at_the_stated_rate_or_else_list_prices(tmp_path):
    # Each row cost PKR 0.5, and lists at 1,000 × $2.50/M + 40 × $10/M = $0.0029.
    logs = opened(tmp_path, [gateway_row(1), gateway_row(2)])
    found = logs.reconcile(invoice_total=0.5, exchange_rate={"PKR": 2})
    assert (found.currency, found.computed) == ("USD", 0.5)
    assert logs.reconcile(invoice_total="Rs 1", exchange_rate={"PKR": 2}).computed == 1
    found = logs.reconcile(invoice_total="$1")
    assert (found.currency, found.computed) == ("USD", approx(0.0058))


def test_dollar_rows_are_no_part_of_a_rupee_invoice(tmp_path):
    found = opened(tmp_path, [gateway_row()], [chat()]).reconcile(invoice_total="2 PKR")
    assert (found.computed, found.unpriced_rows, causes(found)) == (0.5, 0, {"unexplained": 1.5})


@pytest.mark.parametrize(
    "log",
    [
        json_lines(gateway_row()),
        json_lines(chat(usage=chat_usage(cost=1))),
        json_lines(spend_log()),
        "time,model,status,cost\n2026-09-01T10:00:00,gpt-4o,200,1\n",
    ],
)
def test_a_request_log_is_no_bill(tmp_path, log):
    with pytest.raises(InputError, match="is a log of usage, not a bill"):
        opened(tmp_path / "logs", USAGE).reconcile(saved(tmp_path, log))


def test_a_table_is_not_its_own_bill(tmp_path):
    logs = opened(tmp_path, "date,model,input_tokens,cost\n2026-09-01,gpt-4o,5,1\n")
    with pytest.raises(InputError, match="not a bill"):
        logs.reconcile(tmp_path)


def test_a_bill_takes_the_logs_aliases_and_columns(tmp_path):
    table = saved(tmp_path, "date,model,Betrag\n2026-09-01,prod,2.50\n", "bill.csv")
    rows = [chat(model="prod", usage=chat_usage(1_000_000, 0, 0))]
    options = {"aliases": {"prod": "gpt-4o"}, "columns": {"reported_cost": "Betrag"}}
    found = opened(tmp_path / "logs", rows, **options).reconcile(table)
    assert [(n.model, n.computed, n.billed) for n in found.lines] == [("gpt-4o", 2.5, 2.5)]


@pytest.mark.parametrize("zone", ["UTC", "Asia/Tokyo", "Pacific/Honolulu"])
def test_an_open_end_keeps_every_day_of_both_sides(tmp_path, zone):
    # $2.50 at 20:00 on the 1st and at 02:00 on the 2nd, which other zones put on one day.
    times = (EPOCH + 10 * 3600, EPOCH + 16 * 3600)
    rows = [chat(f"c{time}", created=time, usage=chat_usage(1_000_000, 0, 0)) for time in times]
    logs = opened(tmp_path, rows, bill(2.5, 2.5, 7))
    since = logs.reconcile(start="2026-09-01", zone=zone)
    assert (since.computed, causes(since)) == (5, {"outside_logs": 7})
    until = logs.reconcile(end="2026-09-03", zone=zone)
    assert (until.computed, until.billed) == (5, 5)


def test_a_steady_ratio_keeps_its_fraction(tmp_path):
    (cause,) = opened(tmp_path, USAGE, bill(8.75, 17.5, 26.25)).reconcile().causes
    assert "steady 12.5% below" in cause.explanation


def test_the_table_never_replaces_the_bill(tmp_path, cli):
    opened(tmp_path / "logs", USAGE)
    table = saved(tmp_path, "date,model,cost\n2026-09-01,gpt-4o,10\n", "bill.csv")
    assert cli("logs", "reconcile", tmp_path / "logs", "--bill", table, "-o", table).code == 2
    assert table.read_text().endswith("gpt-4o,10\n")


def test_the_command(tmp_path, cli):
    opened(tmp_path, USAGE, bill(8, 16, 24))
    found = cli("logs", "reconcile", tmp_path, "--json").json()
    assert (found["computed"], found["billed"], found["gap"]) == (60, 48, -12)
    assert found["by_day"][0] == {"day": "2026-09-01", "computed": 10, "billed": 8, "gap": -2}
    text = cli("logs", "reconcile", tmp_path / "0.json", "--bill", tmp_path / "1.json").out
    assert "The bill for gpt-4o is a steady 20% below the computed cost" in text
    refused = cli("logs", "reconcile", tmp_path / "0.json")
    assert (refused.code, "--invoice-total" in refused.err) == (2, True)
