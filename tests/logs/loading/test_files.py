import gzip
import io
import os
import random
import signal
import stat
import subprocess
import sys
import tempfile
import zipfile

import duckdb
import pytest

from cachemeter import InputError, load_logs
from cachemeter.logs.loading import archives, room
from tests.logs.loading.rows import fates, gateway_row, json_lines, load, saved, values
from tests.logs.loading.test_tables import CLEAN, GERMAN


def rows(*numbers):
    return json_lines(*map(gateway_row, numbers)).encode()


def zipped(**members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    """Where loads keep their temporary files."""
    folder = tmp_path / "temporary"
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    monkeypatch.setenv("TMPDIR", str(folder))
    return folder


def test_a_folder_of_mixed_files_with_some_bad_ones(tmp_path):
    saved(tmp_path, gzip.compress(rows(1)), "a.jsonl.gz")
    members = {"../in/b.gz": gzip.compress(rows(2)), "__MACOSX/._b.json": b"\0\5", "c.csv": CLEAN}
    saved(tmp_path, zipped(**members), "deep/b.zip")
    saved(tmp_path, rows(3), "it's [1]*.jsonl")
    saved(tmp_path, b"\x89PNG\r\n\x1a\n\0\0\0\r", "picture.json")
    saved(tmp_path, b"PAR1 and no more", "cut.parquet")
    saved(tmp_path, b"PK\x03\x04 and no more", "cut.zip")
    saved(tmp_path, "", "empty.csv")
    saved(tmp_path, CLEAN, "session/tool-results/output.txt")
    store = load_logs([tmp_path, tmp_path / "deep" / "b.zip"]).store
    assert fates(store) == (5, 0, 0, 0)
    assert sorted(entry.reason.partition("” ")[2] for entry in store.report.skipped_files) == [
        "is a damaged Parquet file.",
        "is a damaged archive.",
        "is empty.",
        "is not JSON, CSV, Parquet, xlsx, gzip or zip.",
    ]


def test_globs_standard_input_and_missing_paths(tmp_path, cli):
    saved(tmp_path, rows(1), "x/a.jsonl")
    report = cli("logs", "check", tmp_path / "**/*.jsonl", "-", "--json", stdin=CLEAN).json()
    assert [(f["format"], f["rows_read"]) for f in report["files"]] == [
        ("gateway", 1),
        ("table", 2),
    ]
    with pytest.raises(InputError, match="no file or folder"):
        load_logs(tmp_path / "*.csv")


def test_a_cut_off_gzip_gives_what_it_holds(tmp_path):
    store = load(tmp_path, gzip.compress(rows(*range(500)))[:-300])
    assert 300 < store.report.kept_rows < 500
    assert "is cut off" in store.report.notes[0]


def test_windows_text_is_read_even_when_its_first_accent_comes_late(tmp_path):
    text = json_lines(*map(gateway_row, range(20)), gateway_row(20, user_agent="Café"))
    assert values(load(tmp_path, text.encode("cp1252")), "client")[-1] == "Café"


def test_a_cut_within_a_character_does_not_change_the_encoding(tmp_path):
    data = json_lines(*(gateway_row(n, user_agent="Café") for n in (1, 2))).encode()
    assert values(load(tmp_path, data[: data.rindex("é".encode()) + 1]), "client") == ["Café"]


def test_a_saved_event_stream_keeps_its_line_numbers(tmp_path):
    store = load(tmp_path, b": hi\n\ndata: " + rows(1) + b'\ndata: {"a\n\ndata: [DONE]\n')
    assert fates(store) == (1, 0, 1, 0)
    assert store.report.rejections[0].line == 5


@pytest.mark.parametrize("pack", [gzip.compress, lambda data: zipped(**{"a.jsonl": data})])
def test_an_archive_just_under_and_just_over_its_limit(tmp_path, monkeypatch, pack):
    monkeypatch.setattr(archives, "ALWAYS_ALLOWED_BYTES", 200_000)
    assert fates(load(tmp_path, pack(rows(1).ljust(200_000)))) == (1, 0, 0, 0)
    with pytest.raises(InputError, match="unpacks to more than its limit"):
        load(tmp_path, pack(rows(1).ljust(200_001)))


def test_archives_inside_an_archive_share_its_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "ALWAYS_ALLOWED_BYTES", 200_000)
    inner = gzip.compress(rows(1).ljust(150_000))
    with pytest.raises(InputError, match="unpacks to more than its limit"):
        load(tmp_path, zipped(**{"a.gz": inner, "b.gz": inner}))


def test_temporary_files_are_private_and_go_with_the_logs(tmp_path, temporary):
    logs = load_logs(saved(tmp_path, gzip.compress(rows(1))))
    [folder] = temporary.iterdir()
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    del logs
    assert list(temporary.iterdir()) == []


def test_an_interrupted_load_leaves_nothing(tmp_path, temporary):
    def interrupt(share, label):
        if label == "Pricing":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        load(tmp_path, gzip.compress(rows(1)), progress=interrupt)
    assert list(temporary.iterdir()) == []


def test_logs_larger_than_the_memory_limit_spill_to_the_private_folder(tmp_path, temporary):
    path = tmp_path / "large.parquet"
    duckdb.sql(
        f"COPY (SELECT md5(i::TEXT) AS user, 1 AS tokens FROM range(1200000) t(i)) TO '{path}'"
    )
    store = load_logs(path, memory_limit="200MB").store
    assert store.records("SELECT sum(total_tokens) AS n FROM requests") == [{"n": 1_200_000}]
    assert list(temporary.glob("*/rows.duckdb"))
    store.close()
    assert list(temporary.iterdir()) == []


def test_rows_kept_on_disk_are_the_same_as_in_memory(tmp_path, monkeypatch):
    response = {"id": "chatcmpl-1", "object": "chat.completion", "usage": {"prompt_tokens": 5}}
    saved(tmp_path, rows(1) + json_lines(response).encode() + b"{cut\n" + rows(2, 2, 3))
    duckdb.sql(f"COPY (SELECT 'gpt-4o' AS model, 7 AS input_tokens) TO '{tmp_path}/b.parquet'")
    in_memory = load_logs(tmp_path).store
    monkeypatch.setattr(room, "_BYTES_A_ROW", 10**15)
    on_disk = load_logs(tmp_path).store
    assert (on_disk.folder / "rows.duckdb").exists()
    assert fates(on_disk) == (5, 1, 1, 0)
    assert values(on_disk, "*") == values(in_memory, "*")


def test_progress_only_rises(tmp_path):
    shares = []
    load(tmp_path, rows(1), progress=lambda share, _: shares.append(share))
    assert shares == sorted(shares)
    assert 0 == shares[0] < shares[-1] <= 1


def command(*arguments, **options):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    return subprocess.Popen(
        [sys.executable, "-m", "cachemeter", "logs", *arguments], **pipes, **options
    )


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_a_terminated_command_leaves_nothing(temporary):
    with command("check", "-") as process:
        # This returns only once the command has begun to read.
        process.stdin.write(rows(1) * 2000)
        assert list(temporary.iterdir())
        process.terminate()
        process.communicate()
    assert process.returncode == 128 + signal.SIGTERM
    assert list(temporary.iterdir()) == []


@pytest.mark.parametrize("pack", [gzip.compress, bytes], ids=["loading", "exporting"])
def test_a_full_disk_leaves_nothing_and_keeps_the_old_export(tmp_path, temporary, pack):
    resource = pytest.importorskip("resource")
    log = saved(tmp_path, pack(rows(*range(1000))))
    old = saved(tmp_path, "good", "out/requests.csv")

    def fill_the_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    with command("export", log, "-o", old, preexec_fn=fill_the_disk) as process:
        _, error = process.communicate()
    assert (process.returncode, error.count(b"\n")) == (2, 1)
    assert [path.read_text() for path in old.parent.iterdir()] == ["good"]
    assert list(temporary.iterdir()) == []


def mangled(seed):
    chance = random.Random(seed)
    page = b'{"total": 2,\n"requests": [\n' + rows(1) + b"," + rows(2) + b"]}"
    table = json_lines(*[{"model": "m", "n": {"tokens_in": 1}, "time": "1/13/26"}] * 2)
    data = bytearray(
        chance.choice([rows(1, 2), page, CLEAN.encode(), GERMAN.encode(), table.encode()])
    )
    scraps = [
        *(bytes([c]) for c in b"\"',;\n\r\0\xff{}[]-.\\"),
        b"1e999",
        b"9" * 30,
        b"\\ud800",
        b"",
    ]
    for _ in range(chance.randint(1, 4)):
        start = chance.randrange(len(data))
        data[start : start + chance.choice([0, 1, 1, 12])] = chance.choice(scraps)
    return bytes(data)


@pytest.mark.parametrize("seed", range(24, 50))
def test_a_mangled_file_loads_in_full_account_or_is_refused(tmp_path, seed):
    try:
        store = load(tmp_path, mangled(seed))
    except InputError as error:
        assert "log.txt" in str(error)
    else:
        assert fates(store)[0] == len(values(store, "row_id"))
