"""A million tokens of gpt-4o input cost $2.50."""

import pytest
from pytest import approx

from cachemeter import InputError, load_logs
from cachemeter.logs.export import export_logs
from tests.logs.formats import records as r
from tests.logs.loading.rows import fates

M = 1_000_000


def calls(*days, model="gpt-4o-2024-08-06"):
    """So many requests of a million tokens on each day from 1 September, at 10:00."""
    return [
        r.chat(
            f"c{day}-{n}", created=r.EPOCH + day * r.DAY, model=model, usage=r.chat_usage(M, 0, 0)
        )
        for day, number in enumerate(days)
        for n in range(number)
    ]


def export(*days, **more):
    return r.openai_page(*([r.openai_usage(n * M, **more)] for n in days))


def hourly(hour, millions):
    start = r.MIDNIGHT + hour * 3600
    results = [r.openai_usage(millions * M)]
    return {"data": [{"start_time": start, "end_time": start + 3600, "results": results}]}


def dollars(logs):
    fates(logs.store)
    return logs.summary().cost["USD"]


DAILY_TOKENS = "date,model,input_tokens,output_tokens\n2026-09-01,gpt-4o,2000000,0\n"
DAILY_COUNTS = "time,model,requests,input_tokens,output_tokens\n2026-09-01,gpt-4o,2,2000000,0\n"
DAILY_COSTS = "date,model,cost\n2026-09-01,gpt-4o,5.00\n"


@pytest.mark.parametrize("totals_only", [False, True])
@pytest.mark.parametrize(
    ("first", "second"),
    [
        (calls(2), export(2)),
        (calls(2), export(2, model=None)),
        (calls(2), hourly(10, 2)),
        (calls(2), DAILY_TOKENS),
        (calls(2), DAILY_COUNTS),
        (calls(2), DAILY_COSTS),
        (calls(2), r.openai_page([r.openai_cost(5)])),
        ([call | {"created": None} for call in calls(2)], export(1, 1)),
        (export(2), export(2, project_id="p1")),
        (export(2), export(2, service_tier="default")),
        (export(2), hourly(10, 2)),
        (r.openai_page([r.openai_cost(5, None)]), r.openai_page([r.openai_cost(5)])),
    ],
)
def test_two_records_that_agree_count_once(tmp_path, first, second, totals_only):
    assert dollars(r.opened(tmp_path, first, second, totals_only=totals_only)) == approx(5)


def test_the_fuller_record_of_each_day_is_kept_and_requests_where_equal(tmp_path):
    # The log began during the first day, and the export was taken during the third.
    logs = r.opened(tmp_path, calls(1, 2, 3, 1), export(4, 2, 1))
    assert dollars(logs) == approx((4 + 2 + 3 + 1) * 2.5)
    assert fates(logs.store) == (7, 3, 0, 0)
    assert "counts once" in logs.store.report.notes[0]


def test_records_that_never_agree_are_asked_about(tmp_path, cli):
    with pytest.raises(InputError, match=r"3,000,000 tokens.*gpt-4o” on 2026-09-01.*`overlap`"):
        r.opened(tmp_path, calls(2), export(3))
    refused = cli("logs", "summary", tmp_path)
    assert (refused.code, "--overlap" in refused.err) == (2, True)
    for answer, cost in (("same", 7.5), ("separate", 12.5)):
        summary = cli("logs", "summary", tmp_path, "--overlap", answer, "--json").json()
        assert summary["cost"] == {"USD": approx(cost)}


def test_rows_with_no_time_are_added_with_a_note_unless_said_to_be_the_same(tmp_path):
    logs = r.opened(tmp_path, [call | {"created": None} for call in calls(2)], export(3))
    assert dollars(logs) == approx(12.5)
    assert "both count" in logs.store.report.notes[0]
    assert dollars(load_logs(tmp_path, overlap="same")) == approx(7.5)


def test_one_providers_agreement_does_not_speak_for_another(tmp_path):
    console = r.CONSOLE_USAGE + f"2026-09-01,{r.SONNET},k,Default,standard,≤ 200k,900,0,0,0,9,0\n"
    transcript = [r.transcript_row(r.claude_usage())]
    with pytest.raises(InputError, match="claude-sonnet-4-5"):
        r.opened(tmp_path, calls(2), export(2), console, transcript)


@pytest.mark.parametrize(
    ("first", "second", "cost"),
    [
        (calls(2, model="gpt-5"), export(2), 2.5 + 5),
        (calls(0, 2), export(2), 10),
        (calls(2), hourly(3, 2), 10),
        (export(2, project_id="p1"), export(2, project_id="p2"), 10),
    ],
)
def test_other_models_times_and_projects_all_count(tmp_path, first, second, cost):
    logs = r.opened(tmp_path, first, second)
    assert (dollars(logs), logs.store.report.overlap_notes) == (approx(cost), [])


@pytest.mark.parametrize("order", [1, -1])
def test_a_later_download_replaces_an_unfinished_day(tmp_path, order):
    logs = r.opened(tmp_path, *[export(4, 1), export(4, 2, 3), export(4, 2)][::order])
    assert (dollars(logs), fates(logs.store)) == (approx((4 + 2 + 3) * 2.5), (3, 4, 0, 0))


def test_a_copy_of_an_export_loses_none_of_its_like_rows(tmp_path):
    page = r.openai_page([r.openai_usage(2 * M), r.openai_usage(M)])
    assert dollars(r.opened(tmp_path, page, page)) == approx(7.5)


def test_downloads_that_share_only_an_unfinished_day_are_asked_about(tmp_path):
    with pytest.raises(InputError, match=r"same traffic on 2026-09-02. Set `overlap`"):
        r.opened(tmp_path, export(4, 1), r.openai_page([], [r.openai_usage(2 * M)]))
    assert dollars(load_logs(tmp_path, overlap="same")) == approx(15)
    assert dollars(load_logs(tmp_path, overlap="separate")) == approx(17.5)


def test_two_groupings_of_a_bill_are_one_bill(tmp_path):
    by_item = r.openai_page([r.openai_cost(4), r.openai_cost(1, "gpt-4o, output")])
    logs = r.opened(tmp_path, calls(2), r.openai_page([r.openai_cost(5, None)]), by_item)
    assert (dollars(logs), logs.reconcile().billed) == (approx(5), 5)


def test_anthropics_console_and_admin_report_count_once(tmp_path):
    console = r.CONSOLE_USAGE + f"2026-09-01,{r.SONNET},k,w,standard,≤ 200k,{M},0,0,0,0,0\n"
    owner = {"model": r.SONNET, "api_key_id": "apikey_1", "workspace_id": "wrkspc_1"}
    report = r.anthropic_page(owner | {"uncached_input_tokens": M, "output_tokens": 0})
    assert dollars(r.opened(tmp_path, console, report)) == approx(3)


def test_an_export_of_separate_traffic_opens_whole(tmp_path):
    logs = r.opened(tmp_path / "logs", calls(2), export(2), overlap="separate")
    export_logs(logs.store, tmp_path / "all.csv")
    assert dollars(load_logs(tmp_path / "all.csv")) == approx(10)
