"""A seeded fuzz of the readers that have none beside their other tests."""

import contextlib
import gzip
import io
import json
import os
import random
import zipfile
from pathlib import Path

import pandas as pd
import pytest

import cachemeter
from cachemeter import InputError
from cachemeter.common.files import DATA_DIR
from cachemeter.logs.loading.options import load_mapping
from cachemeter.pricing.rate_card_files import load_rate_card
from tests.logs.formats import records
from tests.logs.formats.test_streams import claude_events, part
from tests.logs.loading.rows import fates, gateway_row, json_lines

# For a longer run, set this to 20 or so.
EFFORT = int(os.environ.get("FUZZ_EFFORT", "1"))
TESTS = Path(__file__).parent
SCRAPS = [
    *(bytes([byte]) for byte in b"\"',;:=\n\r\0\xff{}[]-.\\"),
    *(b"", b"1e999", b"9" * 30, b"\\ud800", b"null", b"NaN", b"[" * 2000, b"9" * 5000),
]
TABLE = pd.DataFrame(
    {
        "timestamp": ["14/09/2026 10:00", "14/09/2026 10:01"],
        "model": "gpt-4o",
        "prompt": 'Be "brief",\nplease.',
        "prompt_tokens": "1,200",
        "cost": 0.5,
    }
)
MIXED = [gateway_row(), records.chat(), *claude_events("m"), part(9, 2), part(9, 5, "STOP")]
PROMPT_ROW = records.chat(timestamp=records.TIME, messages=[{"role": "user", "content": "Hi"}])


def written(save):
    save(buffer := io.BytesIO())
    return buffer.getvalue()


def zipped(buffer):
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(zipfile.ZipInfo("a.csv"), TABLE.to_csv(), zipfile.ZIP_DEFLATED)


def load(path):
    fates(cachemeter.load_logs(path).store)


def replay(path):
    json.dumps(cachemeter.replay(path).to_dict(), allow_nan=False)


def reconcile(path):
    logs = cachemeter.load_logs(io.BytesIO(json_lines(records.chat()).encode()))
    json.dumps(logs.reconcile(path).to_dict(), allow_nan=False)


# Each reader, a sound file, and how many times to mangle it.
READERS = {
    "mapping.toml": (load_mapping, (TESTS / "logs/loading/mapping-v1.toml").read_bytes(), 300),
    "rates.toml": (load_rate_card, (TESTS / "pricing/rates-v1.toml").read_bytes(), 300),
    "rates.csv": (load_rate_card, (DATA_DIR / "example_rates.csv").read_bytes(), 300),
    "plan.json": (cachemeter.open_study, (DATA_DIR / "example_scenarios.json").read_bytes(), 100),
    "mixed.jsonl": (load, json_lines(*MIXED).encode(), 3),
    "events.txt": (load, "".join(f"data: {json.dumps(e)}\n\n" for e in MIXED[2:]).encode(), 3),
    "log.gz": (load, gzip.compress(TABLE.to_csv().encode(), mtime=0), 10),
    "log.zip": (load, written(zipped), 20),
    "log.xlsx": (load, written(TABLE.to_excel), 10),
    "log.parquet": (load, written(TABLE.to_parquet), 10),
    "export.parquet": (load, (TESTS / "logs/loading/export-v1.parquet").read_bytes(), 10),
    "bill.csv": (reconcile, b"date,model,cost\n2026-09-01,gpt-4o,1.50\n2026-09-02,gpt-5,2\n", 4),
    "prompts.csv": (replay, TABLE.to_csv().encode(), 10),
    "prompts.jsonl": (replay, json_lines(PROMPT_ROW, PROMPT_ROW | {"id": "b"}).encode(), 10),
    "prompts.parquet": (replay, written(TABLE.assign(timestamp=[0, 9]).to_parquet), 10),
}


@pytest.mark.parametrize("name", READERS)
def test_a_mangled_file_is_read_or_refused(tmp_path, name):
    read, sound, times = READERS[name]
    (path := tmp_path / name).write_bytes(sound)
    read(path)
    chance = random.Random(name)
    for _ in range(times * EFFORT):
        data = bytearray(sound)
        for _ in range(chance.randint(1, 3)):
            start, scrap = chance.randrange(len(data)), chance.choice(SCRAPS)
            # A binary file survives only changes that move nothing.
            data[start : start + chance.choice([0, 12, len(scrap), len(scrap)])] = scrap
        path.write_bytes(data)
        with contextlib.suppress(InputError):
            read(path)
