import pytest

from cachemeter import load_logs
from cachemeter.logs.loading import staging
from cachemeter.logs.loading.readers import json_files
from tests.logs.loading.rows import fates, gateway_row, json_lines, saved, values

FILES = 60


def rows_of(file):
    return json_lines(*(gateway_row(f"{file}-{row}") for row in range(1 + file % 3)))


@pytest.fixture
def folder(tmp_path):
    for file in range(FILES):
        saved(tmp_path, rows_of(file), f"{file:02}.jsonl")
    return tmp_path


def test_each_row_of_many_small_files_keeps_its_own_file(folder, monkeypatch):
    saved(folder, rows_of(4).replace("\n", "\r\n"), "04.jsonl")
    saved(folder, rows_of(5).rstrip(), "05.jsonl")
    saved(folder, json_lines(gateway_row("6-0", user_agent="x" * 600_000)), "06.jsonl")
    monkeypatch.setattr(json_files, "_BUNDLE_BYTES", 10_000)
    monkeypatch.setattr(staging, "_RETRIED_PARTS", None)  # No file needs a second reading.
    store = load_logs(folder).store
    assert fates(store) == (120, 0, 0, 0)
    for request_id, file in values(store, "request_id, file"):
        assert request_id.startswith(f"k2i-{int(file[-8:-6])}-")
    assert sorted((read.file[-8:], read.rows_read) for read in store.report.files) == [
        (f"{file:02}.jsonl", 1 + file % 3) for file in range(FILES)
    ]
    assert list(store.folder.iterdir()) == []


@pytest.mark.parametrize(
    ("line", "rejected"), [("", 0), ('{"req_id": "cut', 1), ('{"req_id": "a"},', 1), ("[]", 1)]
)
def test_an_odd_line_among_many_small_files_loses_nothing_else(folder, line, rejected):
    saved(folder, rows_of(7).replace("\n", f"\n{line}\n", 1), "07.jsonl")
    store = load_logs(folder).store
    assert fates(store) == (120, 0, rejected, 0)
    assert [(r.file[-8:], r.line) for r in store.report.rejections] == [("07.jsonl", 2)] * rejected
