"""A signal or a full disk part-way leaves no half-written file and no temporary data."""

import gzip
import os
import signal
import subprocess
import sys
import time

import duckdb
import pytest

from cachemeter.common.files import DATA_DIR
from tests.test_bad_input import ESTIMATE

resource = pytest.importorskip("resource")

DEMO = DATA_DIR / "demo"


@pytest.fixture(scope="module")
def large_log(tmp_path_factory):
    path = tmp_path_factory.mktemp("logs") / "large.csv"
    rows = "SELECT md5(i::TEXT) AS user, 'gpt-4o' AS model, i AS tokens FROM range(400000) t(i)"
    duckdb.sql(f"COPY ({rows}) TO '{path}'")
    (packed := path.with_suffix(".gz")).write_bytes(gzip.compress(path.read_bytes(), 1))
    return packed


@pytest.fixture
def start(tmp_path):
    """Start a command in a folder that holds only `tmp`, and the file that it is to replace."""
    (tmp_path / "tmp").mkdir()

    def call(arguments, output, **options):
        (tmp_path / output).write_text("good")
        return subprocess.Popen(
            [sys.executable, "-m", "cachemeter", *arguments, output],
            cwd=tmp_path,
            env=os.environ | {"TMPDIR": str(tmp_path / "tmp")},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            **options,
        )

    return call


def what_is_left(folder):
    return {path.name: path.is_file() and path.read_text() for path in folder.rglob("*")}


@pytest.mark.parametrize(
    ("once_there_is", "number", "output"),
    [
        ("tmp/cachemeter-*/*", signal.SIGINT, "old.csv"),
        (".cachemeter-*/*", signal.SIGINT, "old.csv"),
        (".cachemeter-*/*", signal.SIGTERM, "old.parquet"),
        (".cachemeter-*/*", signal.SIGHUP, "old.csv"),
    ],
    ids=["loading", "exporting", "terminated", "hung up"],
)
def test_a_signal(tmp_path, start, large_log, once_there_is, number, output):
    def as_on_a_terminal():
        signal.signal(number, signal.SIG_DFL)

    with start(["logs", "export", large_log, "-o"], output, preexec_fn=as_on_a_terminal) as process:
        while not any(tmp_path.glob(once_there_is)):
            assert process.poll() is None
            time.sleep(0.002)
        process.send_signal(number)
        _, error = process.communicate()
    assert (process.returncode, error.strip()) == (128 + number, b"")
    assert what_is_left(tmp_path) == {"tmp": False, output: "good"}


@pytest.mark.parametrize(
    ("arguments", "output"),
    [
        (["logs", "export", "{log}", "-o"], "old.parquet"),
        (["logs", "requests", "{log}", "-o"], "old.xlsx"),
        (["logs", "report", "{log}", "-o"], "old.html"),
        (
            ["logs", "check", "{log}", "--alias", "x" * 2000 + "=gpt-4o", "--save-mapping"],
            "old.toml",
        ),
        ([*ESTIMATE, "-o"], "old.xlsx"),
        (["replay", str(DEMO / "prompts.jsonl.gz"), "--"], "old.jsonl"),
    ],
    ids=["export", "table", "report", "mapping", "workbook", "replay"],
)
def test_a_full_disk(tmp_path, tmp_path_factory, start, arguments, output):
    log = tmp_path_factory.mktemp("logs") / "log.csv"
    log.write_text("time,model,input_tokens,output_tokens\n2026-09-01T10:00:00,gpt-4o,9,2\n")

    def fill_the_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    given = [argument.format(log=log) for argument in arguments]
    with start(given, output, preexec_fn=fill_the_disk) as process:
        _, error = process.communicate()
    assert (process.returncode, error.count(b"\n")) == (2, 1), error
    assert what_is_left(tmp_path) == {"tmp": False, output: "good"}
