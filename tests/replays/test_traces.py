import gzip
import io
import json
import zipfile
from contextlib import suppress
from random import Random

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cachemeter import InputError, replay
from tests.replays import simulator
from tests.replays.rows import block_row, chat_row, hits, in_memory

ROWS = [block_row(0, [1, 2]), block_row(60_000, [1, 2, 3], 1100), block_row(400_000, [1, 4])]
LINES = "".join(f"{json.dumps(row)}\n" for row in ROWS)
TABLE = pd.DataFrame(ROWS)


def zipped(data):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("trace.jsonl", data)
    return buffer.getvalue()


@pytest.mark.parametrize(
    "data",
    [
        LINES.encode(),
        LINES.encode("utf-8-sig"),
        LINES.encode("utf-16"),
        LINES.replace("\n", "\r\n\r\n").encode(),
        LINES.replace("\n", "\r").encode(),
        LINES.replace("{", "  {").rstrip().encode(),
        gzip.compress(LINES.encode()),
        zipped(LINES),
        json.dumps(ROWS).encode(),
        json.dumps({"requests": ROWS}, indent=2).encode(),
        b"[\n%b\n]" % LINES.rstrip().replace("\n", ",\n").encode(),
        TABLE.to_csv(index=False).encode(),
        b"My trace\n\n" + TABLE.rename(columns=str.upper).to_csv(index=False, sep=";").encode(),
        TABLE.to_csv(index=False).replace(",", ", ").encode() + b"  \n",
        TABLE.to_parquet(),
    ],
    ids=lambda data: "",
)
def test_a_trace_reads_the_same_however_it_is_saved(data):
    result = replay(io.BytesIO(data), ttl=["5m", "1h"])
    assert (result.input_tokens, hits(result.by_ttl)) == (3148, [1024, 1536])
    assert result.log.reading.rejected_rows == 0


def test_several_files_are_one_trace_and_a_stray_file_is_named(write, tmp_path):
    write(ROWS[1:], "a.jsonl"), write(ROWS[:1], "b.jsonl"), write([], "c.jsonl")
    write([{"hello": 1}], "d.jsonl")
    result = replay(tmp_path, ttl="5m")
    assert hits(result.by_ttl) == [1024]
    assert "c.jsonl” is empty" in str(result.notes)
    assert "d.jsonl” holds no block ids" in str(result.notes)


@pytest.mark.parametrize(
    ("times", "unit"),
    [
        ((1_790_000_000, 1_790_000_060, 1_790_000_400), None),
        ((1_790_000_000.1, 1_790_000_060.1, 1_790_000_400.1), None),
        ((1_790_000_000_000, 1_790_000_060_000, "1790000400000"), None),
        (tuple(10**9 * (1_790_000_000 + s) for s in (0, 60, 400)), None),
        (("2026-10-01T00:00:00Z", "2026-10-01T05:01:00+05:00", "2026-10-01 00:06:40"), None),
        (("2026/10/01 00:00:00 UTC", "1 Oct 2026 00:01:00", "Oct 1, 2026 12:06:40 AM"), None),
        (("1970-01-01T00:00:00Z", "1970-01-01T00:01:00Z", "1970-01-01T00:06:40Z"), None),
        (("1971-01-01T00:00:00Z", "1971-01-01T00:01:00Z", "1971-01-01T00:06:40Z"), "s"),
        ((0.1, 60.1, 400.1), "s"),
        ((0.5, 60_000.5, 400_000.5), None),
        ((999_990_000, 1_000_050_000, 1_000_390_000), None),
    ],
)
def test_times_in_any_form_give_the_same_gaps(write, times, unit):
    rows = [row | {"timestamp": time} for row, time in zip(ROWS, times, strict=True)]
    result = replay(write(rows), ttl=[59, 60, 339, 340], time_unit=unit)
    assert hits(result.by_ttl) == [0, 1024, 1024, 1536]


@pytest.mark.parametrize(("days", "unit"), [(12, None), (30, None), (20, "ms")])
def test_a_gap_of_weeks_is_not_taken_for_a_date(write, days, unit):
    rows = [block_row(0, [1]), block_row(days * 86_400_000, [1])]
    result = replay(write(rows), ttl=[f"{days - 1}d", f"{days}d"], time_unit=unit)
    assert hits(result.by_ttl) == [0, 512]


def test_a_block_size_that_is_given_stands_though_the_rows_suggest_another(write):
    result = replay(write(ROWS), block_size=16)
    assert result.reusable_tokens == 32 + 16
    assert "A block size of 512 fits" in result.approximation


@settings(max_examples=100)
@given(
    st.lists(
        st.tuples(st.integers(0, 5), st.lists(st.integers(0, 1), max_size=4), st.integers(0, 20)),
        min_size=1,
        max_size=10,
    )
)
def test_lengths_that_do_not_match_the_ids_only_cap_the_hits(requests):
    rows = [block_row(1000 * seconds, ids, length) for seconds, ids, length in requests]
    result = replay(in_memory(rows), block_size=4, ttl=range(6), capacity=range(0, 40, 4))
    assert hits(result.by_ttl) == [simulator.hit_tokens(rows, 4, ttl_ms=1000 * s) for s in range(6)]
    assert hits(result.by_capacity) == [
        simulator.hit_tokens(rows, 4, capacity_tokens=tokens) for tokens in range(0, 40, 4)
    ]


def test_a_trace_with_no_times_has_only_a_capacity_curve(write):
    path = write([{"hash_ids": [1], "input_length": 64, "block_size": 64}] * 2)
    result = replay(path, capacity=64, model="gpt-4o")
    assert (result.by_ttl, hits(result.by_capacity), result.bills) == ([], [64], ())
    with pytest.raises(InputError, match="`ttl` needs a timestamp"):
        replay(path, ttl="5m")


def test_an_id_is_the_same_as_a_number_or_as_text(write):
    rows = [block_row(0, [7, 2**64 - 1, "a"]), block_row(0, ["7", str(2**64 - 1), "a"])]
    rows += [block_row(0, ["007"]), block_row(0, [7 + 2**64])]
    assert replay(write(rows)).reusable_tokens == 1536


def test_an_id_after_another_prefix_is_another_block(write):
    result = replay(write([block_row(0, [1, 2]), block_row(1, [3, 2]), block_row(2, [1, 1])]))
    assert result.reusable_tokens == 512
    assert "follow different prefixes" in str(result.notes)


def test_every_broken_row_is_listed_with_its_line_and_the_rest_are_kept(write):
    broken = {
        "{oops": "It is not valid JSON, or is cut off.",
        "[1]": "It is not a JSON object.",
        '{"timestamp": 1, "input_length": 5}': "It has no hash_ids.",
        json.dumps(block_row(1, [1], -5)): "Its input_length must be a count of tokens.",
        json.dumps(block_row(1, [None])): "Its hash_ids must be a list of whole numbers",
        json.dumps(block_row("03/04/2026 10:00", [1])): "Its time, “03/04/2026 10:00”, is not a",
        json.dumps(block_row("2026-04-03", [1])): "Its time, “2026-04-03”, is only a day",
        json.dumps(block_row(None, [1])): "It has no time, while other rows have one.",
    }
    result = replay(write([*broken, "", *ROWS, '{"timestamp": 5, "inp'], "t.jsonl")).to_dict()
    assert (result["requests"], result["reusable_tokens"], result["rejected_rows"]) == (3, 1536, 9)
    by_line = {row["line"]: row["reason"] for row in result["rejections"]}
    assert sorted(by_line) == [1, 2, 3, 4, 5, 6, 7, 8, 13]
    for line, reason in enumerate(broken.values(), 1):
        assert by_line[line].startswith(reason)
    assert "t.jsonl”, line 1" in str(result["notes"])


@pytest.mark.parametrize(
    ("later", "length", "hit"),
    [
        ("200.000", "1.024", 0),
        ("200,000", "1,024", 0),
        ("200 000", "1024", 0),
        ("1.200.000", "1024", 0),
        ("200.000", "1024", 1024),
    ],
)
def test_thousands_in_a_tables_times_follow_its_other_numbers(tmp_path, later, length, hit):
    rows = "".join(f"{time};{length};[1, 2]\n" for time in (0, later))
    (path := tmp_path / "trace.csv").write_text(f"timestamp;input_length;hash_ids\n{rows}")
    result = replay(path, ttl="1m")
    assert (result.reusable_tokens, result.by_ttl[0].hit_tokens) == (1024, hit)


def test_a_few_rows_that_contradict_the_block_size_are_noted(write):
    rows = [*ROWS, block_row(400_000, [1, 2, 3], 100), block_row(400_000, [1], 5000)]
    result = replay(write(rows))
    assert result.reusable_tokens == 1536 + 100 + 512
    assert "In 2 of 5 rows, the length does not match" in str(result.notes)


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ([], {}, "is empty"),
        (['{"hash_ids": 3}'], {}, "no request to replay.*line 1"),
        ([block_row(0, [1, 2, 3], 48)], {}, "Set `block_size`: 16 would fit"),
        ([block_row(0, [1], block_size=512)], {"block_size": 64}, "the rows state 512"),
        ([block_row(0, [], block_size=size) for size in (16, 64)], {}, "sizes of 16 and 64"),
        ([block_row(46_308.375, [1])], {}, "spreadsheet's day numbers"),
        ([block_row(n / 4, [1]) for n in range(100)], {}, "100 requests a second.*`time_unit`"),
        ([block_row(0, [1]), block_row("2026-10-01T00:00:00Z", [1])], {}, "mixes dates"),
        ([block_row(time, [1]) for time in (0, 1_790_000_000)], {}, "mixes dates"),
        ([block_row(f"{year}-01-01T00:00Z", [1]) for year in (1970, 2026)], {}, "in 1970"),
        (ROWS, {"separate_by": "key"}, "no row has a key"),
        (ROWS, {"separate_by": "user"}, "`separate_by.0.` must be 'key' or 'project'"),
        (ROWS, {"ttl": "soon"}, "not a duration"),
        (ROWS, {"capacity": -1}, "`capacity.0.` must be 0 or more"),
        (ROWS, {"capacity_gib": 1}, "needs `bytes_per_token`"),
        (ROWS, {"block_size": 0}, "`block_size` must be 1 or more"),
        (ROWS, {"warmup": 1}, "`warmup` must be less than 1"),
        (ROWS, {"model": "gtp-4o"}, "not in the catalogue"),
    ],
)
def test_bad_input_names_its_cause(write, rows, options, message):
    with pytest.raises(InputError, match=message):
        replay(write(rows), **options)


def test_block_ids_and_prompts_cannot_be_mixed(write):
    with pytest.raises(InputError, match="Replay each on its own"):
        replay([write(ROWS), write([chat_row(0, "Be brief.", "Hello")])])


@pytest.mark.parametrize(
    "rows", [ROWS, [chat_row(n, "Be brief.", "Hi", usage={}) for n in range(3)]]
)
def test_damaged_bytes_give_a_result_or_an_input_error(rows):
    random, answered = Random(1), 0
    for _ in range(150):
        data = bytearray("".join(f"{json.dumps(row)}\n" for row in rows).encode())
        for _ in range(random.randint(1, 4)):
            at = random.randrange(len(data))
            junk = [b"", b"-", b"1e999", b"null", b"\xff", b'"', b"[", b"9" * 30, b"\\ud800", b"\n"]
            data[at : at + random.randint(0, 3)] = random.choice(junk)
        with suppress(InputError):
            json.dumps(replay(io.BytesIO(data)).to_dict(), allow_nan=False)
            answered += 1
    assert answered > 100
