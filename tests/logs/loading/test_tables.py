import json
from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cachemeter import InputError, load_logs
from cachemeter.logs.loading.options import LoadOptions, parse_mapping
from tests.logs.loading.rows import fates, json_lines, load, saved, values

CLEAN = (
    "timestamp,model,project,input_tokens,output_tokens,cost\n"
    "2026-03-13T14:05:00Z,gpt-4o,Café,1234,2000,1234.5\n"
    "2026-03-04T09:00:00Z,gpt-4o,Café,50,7,0.125\n"
)
READ = "timestamp, project_id, input_tokens, output_tokens, cost"
EXPECTED = [
    (datetime(2026, 3, 13, 14, 5), "Café", 1234, 2000, 1234.5),
    (datetime(2026, 3, 4, 9), "Café", 50, 7, 0.125),
]
GERMAN = (
    "Timestamp;Model;Project;Input Tokens;Output Tokens;Cost\n"
    "13.03.2026 14:05;gpt-4o;Café;1.234;2.000;1.234,50\n"
    "04.03.2026 09:00;gpt-4o;Café;50;7;0,125\n"
)
AS_SAVED = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf16": CLEAN.encode("utf-16"),
    "cp1252": CLEAN.encode("cp1252"),
    "spaces": CLEAN.replace(",", ", "),
    "title": "Usage, March,,,,\n\n" + CLEAN,
    "sep": "sep=;\n" + GERMAN,
    "german": GERMAN,
    "total": CLEAN + ",,,,,\n\nTotal,,,1284,2007,1234.625\nExported on 1 April\n",
    "header twice": CLEAN.replace("\n2026-03-04", "\n" + CLEAN.split("\n")[0] + "\n2026-03-04"),
    "thousands": CLEAN.replace("1234,2000,1234.5", '"1,234","2,000","$1,234.50"'),
    "floats": CLEAN.replace("1234,2000", "1234.000,2000.0").replace("50,7", "50.000,7.000"),
    "month first": CLEAN.replace("2026-03-13T14:05:00Z", "3/13/26 2:05 PM").replace(
        "2026-03-04T09:00:00Z", "3/4/26 9:00 AM"
    ),
    "date and time": CLEAN.replace("timestamp", "date,time").replace("T", ",").replace("Z", ""),
}


@pytest.mark.parametrize("name", AS_SAVED)
def test_a_file_as_people_save_it_equals_a_clean_one(tmp_path, name):
    store = load(tmp_path, AS_SAVED[name])
    assert values(store, READ) == EXPECTED
    assert fates(store)[:3] == (2, 0, 0)


def test_every_spelling_of_one_moment(tmp_path):
    spellings = [
        "2026-03-13 14:05",
        "2026-03-13T19:35:00+05:30",
        "2026-03-13 09:05:00 -0500",
        "2026/03/13 14:05:00",
        "13 Mar 2026 14:05",
        "13-Mar-26 14:05",
        "March 13th, 2026 at 2:05 pm",
        "Fri, 13 Mar 2026 14:05:00 GMT",
        "2026-03-13 2:05:00 PM",
        "1773410700",
        "1773410700000",
        "1773410700000000000",
        "46094.5868055556",
    ]
    store = load(tmp_path, "time\ttokens\n" + "".join(f"{text}\t1\n" for text in spellings))
    assert values(store, "timestamp") == [datetime(2026, 3, 13, 14, 5)] * len(spellings)


def test_day_and_month_are_asked_for_only_when_nothing_settles_them(tmp_path):
    text = "date,tokens\n03/03/2026,1\n03/04/2026,1\n"
    with pytest.raises(InputError, match=r"line 3: “03/04/2026” .* `date_order`"):
        load(tmp_path, text)
    assert values(load(tmp_path, text, date_order="day-first"), "month(timestamp)") == [3, 4]
    assert values(load(tmp_path, text, date_order="month-first"), "month(timestamp)") == [3, 3]
    settled_late = text + "03/03/2026,1\n" * 5000 + "25/04/2026,1\n"
    assert values(load(tmp_path, settled_late), "month(timestamp)")[1] == 4


def test_an_ambiguous_amount_is_asked_about(tmp_path):
    text = "model;cost\ngpt-4o;1,234\n"
    with pytest.raises(InputError, match=r"line 2: .*“1,234”.*`decimal_mark`"):
        load(tmp_path, text)
    assert values(load(tmp_path, text, decimal_mark="comma"), "cost") == [1.234]
    assert values(load(tmp_path, text, decimal_mark="dot"), "cost") == [1234]


def test_rejections_count_lines_past_blank_rows_and_cells_with_line_breaks(tmp_path):
    text = 'user,tokens,model\n"a\n""b"", c",1,m\n\n5" disk,2,m\nd,x,m\ne,3,m,extra\nf,4'
    store = load(tmp_path, text)
    assert values(store, "user_id, total_tokens") == [('a\n"b", c', 1), ('5" disk', 2)]
    assert [(r.line, r.reason) for r in store.report.rejections] == [
        (6, "tokens is “x”, which is not a number."),
        (7, "It has 4 cells, but the header has 3."),
        (8, "It is cut off."),
    ]


def test_an_unclosed_quote_loses_only_its_own_line(tmp_path):
    store = load(tmp_path, 'user,tokens\na,1\n"b,2\nc,3\n"d",4\n')
    assert values(store, "user_id") == ["a", "c", "d"]
    assert [rejection.line for rejection in store.report.rejections] == [3]


def test_an_unlabelled_total_is_not_traffic(tmp_path):
    assert fates(load(tmp_path, CLEAN + ",,,1284,2007,1234.625\n")) == (2, 0, 0, 1)
    assert fates(load(tmp_path, CLEAN + ",,,7,7,7\n")) == (2, 0, 1, 0)


def test_a_name_that_starts_with_total_is_traffic(tmp_path):
    text = "project,model,tokens\nTotal Rewards,gpt-4o,5\nTotal,,5\n"
    assert values(load(tmp_path, text), "project_id") == ["Total Rewards"]


def test_currencies_stay_apart(tmp_path):
    assert values(load(tmp_path, "model,Cost (€)\nm,2\n"), "currency") == ["EUR"]
    text = "model,cost\nm,$2\nm,£3\n"
    assert values(load(tmp_path, text), "cost, currency") == [(2, "USD"), (3, "GBP")]


def test_row_numbers_from_two_exports_are_not_duplicates(tmp_path):
    saved(tmp_path, "id,date,tokens\n1,2026-03-01,5\n2,2026-03-31,6\n", "march.csv")
    saved(tmp_path, "id,date,tokens\n1,2026-04-01,7\n2,2026-03-31,6\n", "april.csv")
    assert fates(load_logs(tmp_path).store) == (3, 1, 0, 0)


def test_a_json_field_that_first_appears_late_is_read(tmp_path):
    early = {"model": "m", "counts": {"tokens_in": 10}}
    late = {"model": "m", "counts": {"tokens_in": 10, "tokens_cached": 4}}
    store = load(tmp_path, json_lines(*[early] * 3000, late))
    assert values(store, "uncached_tokens, cache_read_tokens")[-2:] == [(10, None), (6, 4)]


def test_records_under_any_key_are_found(tmp_path):
    text = json.dumps({"next": None, "items": [{"tokens_in": 3}, {"tokens_in": 4}]})
    assert values(load(tmp_path, text), "input_tokens") == [3, 4]


def test_unknown_columns_are_mapped_and_the_mapping_is_saved(tmp_path, cli):
    path = saved(tmp_path, "Modell,Ein,Aus,Team\nprod,1000,100,red\n")
    refused = cli("logs", "check", path)
    assert refused.code == 2
    assert "“Ein”" in refused.err
    assert "--map" in refused.err
    mapping = tmp_path / "mapping.toml"
    pairs = ["model=Modell", "input_tokens=Ein", "output_tokens=aus", "tag.team=Team"]
    flags = [f"--map={pair}" for pair in pairs]
    assert (
        cli("logs", "check", path, *flags, "--alias=prod=gpt-4o", "--save-mapping", mapping).code
        == 0
    )
    store = load_logs(path, mapping=mapping).store
    assert values(store, "cost, metadata") == [(pytest.approx(0.0035), '{"team":"red"}')]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": {"input_tokns": "cost"}}, "Did you mean input_tokens"),
        ({"columns": {"input_tokens": "nope"}}, "no column “nope”"),
        ({"aliases": {"gpt-4o": "nothing"}}, "“nothing” is in neither"),
        ({"date_order": "dmy"}, "`date_order` must be"),
        ({"memory_limit": "lots"}, "such as 4GB"),
    ],
)
def test_a_bad_option_is_named(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, CLEAN, **options)


def test_a_column_that_looks_like_tokens_but_is_unused_is_noted(tmp_path):
    store = load(tmp_path, "model,input_tokens,output_tokens,kv_cache_hits\ngpt-4o,9,1,4\n")
    assert "“kv_cache_hits”" in store.report.notes[0]


def test_reasoning_counts_once_whichever_way_the_table_lists_it(tmp_path):
    text = "input,output,reasoning_tokens,total_tokens\n10,50,30,60\n10,50,30,90\n10,5,30,\n"
    assert values(load(tmp_path, text), "output_tokens") == [50, 80, 35]


@pytest.mark.parametrize(
    ("when", "tokens", "dollars", "is_noted"),
    [
        ("2026-01-05 10:00", 500_000, 3, False),
        ("2026-01-05 10:00", 10_000_000, 30, True),
        ("2026-01-05", 500_000, 1.5, True),
    ],
)
def test_a_sum_gets_no_long_context_rate(tmp_path, when, tokens, dollars, is_noted):
    store = load(tmp_path, f"date,model,input,output\n{when},claude-sonnet-4-5,{tokens},0\n")
    assert values(store, "cost") == [dollars]
    assert any("long-context" in note for note in store.report.notes) == is_noted


def test_tags_and_a_column_called_line_keep_their_values(tmp_path):
    text = "Line,tokens,metadata.team\nRetail,1,red\n"
    store = load(tmp_path, text, columns={"project_id": "Line"})
    assert values(store, "project_id, metadata") == [("Retail", '{"team":"red"}')]
    nested = json_lines({"tokens": 1, "metadata": {"team": "red", "user_id": "u"}})
    assert values(load(tmp_path, nested), "user_id, metadata ->> 'team'") == [("u", "red")]


def test_the_azure_trace(public_samples):
    store = load_logs(public_samples / "azure-code-trace.csv").store
    totals = "count(*) AS n, sum(input_tokens) AS i, sum(output_tokens) AS o, sum(cost) AS c"
    assert store.records(f"SELECT {totals} FROM requests") == [
        {"n": 8819, "i": 18_059_974, "o": 245_896, "c": None}
    ]


@settings(max_examples=50)
@given(st.dictionaries(st.text(), st.text(), max_size=3))
def test_any_mapping_survives_its_file(pairs):
    options = LoadOptions(columns=pairs, aliases=pairs, date_order="day-first")
    assert parse_mapping(options.to_toml(), "mapping.toml") == options


@pytest.mark.parametrize(
    "text",
    [
        "model,tokens\na,10\nb,20\n,30\n",
        "time,tokens\n2026-03-01,10\n2026-03-02,20\n,30\n",
        "time,model,cost\n2026-03-01,a,0.1\n2026-03-02,b,0.2\n,,0.3\n",
    ],
)
def test_a_row_with_no_label_that_sums_the_others_is_a_total(tmp_path, text):
    assert fates(load(tmp_path, text)) == (2, 0, 0, 1)


def test_a_row_with_no_model_that_sums_nothing_is_traffic(tmp_path):
    assert fates(load(tmp_path, "model,tokens\na,10\nb,20\n,31\n")) == (3, 0, 0, 0)


def test_a_request_id_alone_makes_a_duplicate_even_when_it_is_a_number(tmp_path):
    text = "request_id,time,tokens\n1,2026-03-01 10:00,5\n1,2026-03-01 10:05,5\n"
    assert fates(load(tmp_path, text)) == (1, 1, 0, 0)


@pytest.mark.parametrize(("column", "value"), [("requests", 1), ("latency_ms", 900)])
def test_a_dated_row_that_shows_it_is_one_request_gets_its_tier(tmp_path, column, value):
    text = f"date,model,input,output,{column}\n2026-01-05,claude-sonnet-4-5,500000,0,{value}\n"
    assert values(load(tmp_path, text), "cost") == [3]


def test_a_field_can_be_mapped_by_any_common_name(tmp_path):
    store = load(tmp_path, "Sent,Got\n7,2\n", columns={"prompt_tokens": "Sent"})
    assert values(store, "input_tokens") == [7]


def test_a_status_may_have_its_phrase(tmp_path):
    store = load(tmp_path, "tokens,status\n1,200 OK\n1,429 Too Many Requests\n")
    assert values(store, "status, succeeded") == [(200, True), (429, False)]
