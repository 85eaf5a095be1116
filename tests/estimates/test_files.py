"""Scenario files, links, CSV and the report."""

import csv
import io
import json
import random
import zlib
from base64 import urlsafe_b64encode
from contextlib import suppress
from decimal import Decimal
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import cachemeter
from cachemeter import InputError
from cachemeter.common.files import DATA_DIR
from cachemeter.common.quantities import parse_count, parse_price, parse_share
from cachemeter.estimates.fields import as_typed, flattened, nested
from cachemeter.estimates.plan import Plan
from cachemeter.estimates.study import Study
from cachemeter.pricing.book import PriceBook
from cachemeter.reports.estimate.files import csv_file, report_file

VERSION_1 = Path(__file__).with_name("scenarios_v1.json")


@pytest.fixture(scope="module")
def saved():
    return cachemeter.open_study(VERSION_1)


def test_a_version_1_file_opens_with_its_figures(saved):
    assert saved.estimate.monthly_saving_usd == 7250 - 7860
    totals = {scenario.name: scenario.monthly_usd for scenario in saved.scenarios.scenarios}
    assert list(totals) == ["=1+1", "Own rates", "Fees"]
    assert totals["Own rates"] == Decimal("1000.5") * Decimal("1.6") * Decimal("0.8")
    assert totals["Fees"] == Decimal("12.2")
    assert saved.subject.currency.code == "EUR"


def test_the_bundled_example_opens():
    example = cachemeter.open_study(DATA_DIR / "example_scenarios.json")
    assert (example.subject.name, len(example.forecast.months)) == ("Prompts fixed", 12)


def test_a_saved_file_and_a_link_restore_every_input(saved, tmp_path):
    cachemeter.save_study(saved, tmp_path / "again.json")
    assert cachemeter.open_study(tmp_path / "again.json").plan == saved.plan
    assert Plan.from_link(saved.plan.link().partition("?inputs=")[2]) == saved.plan


def test_estimates_made_in_python_can_be_saved(estimate, tmp_path):
    gathered = cachemeter.study(scenarios={"Low": estimate(cache_hit_rate=0), "High": [estimate()]})
    cachemeter.save_study(gathered, tmp_path / "two.json")
    document = cachemeter.open_study(tmp_path / "two.json").to_dict()
    assert [s["monthlyUsd"] for s in document["sideBySide"]["scenarios"]] == [149.44, 106.25]


def token(text):
    return urlsafe_b64encode(zlib.compress(text.encode())).decode()


@pytest.mark.parametrize(
    ("link", "message"),
    [
        ("not a token é", "damaged"),
        (token(VERSION_1.read_text())[:-20], "cut short"),
        (token(" " * 2_000_000), "damaged"),
        (token("[]"), "not a scenario file"),
        (token('{"version": 2}'), "newer Cachemeter"),
        (token('{"version": 1}'), "needs `estimate` or `scenarios`"),
        (token(VERSION_1.read_text().replace('"60%"', "60")), "at most 1"),
        (token(VERSION_1.read_text().replace('"Fees"', '"Own rates"')), "Two scenarios"),
        (token(VERSION_1.read_text().replace('"cacheHitRate": 0,', "")), "“Fees”, workload 1"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_link_is_refused_like_any_other_input(link, message):
    with pytest.raises(InputError, match=message):
        Plan.from_link(link)


ODD = [
    None,
    True,
    "",
    "x",
    "1e99",
    "-0",
    "\ud800",
    [],
    {},
    [{}],
    -1,
    0,
    1,
    0.5,
    1e-300,
    1e-8,
    1e9,
    1e15,
    24,
    "9999-01-01",
]


def test_odd_values_anywhere_give_an_answer_or_an_input_error():
    chance, original = random.Random(4), json.loads(VERSION_1.read_text())
    workloads = [original["estimate"], *(w for s in original["scenarios"] for w in s["workloads"])]
    answered = 0
    for _ in range(600):
        workload = {k: v for k, v in chance.choice(workloads).items() if k != "name"}
        flat = flattened(original | {"estimate": workload, "scenarios": original["scenarios"][1:2]})
        flat |= {
            path: chance.choice(ODD) for path in chance.sample(sorted(flat), chance.randint(1, 2))
        }
        with suppress(InputError):
            study = Study(Plan.from_json(json.dumps(nested(flat)), "It"), PriceBook())
            json.dumps(study.to_dict(), allow_nan=False)
            cachemeter.sensitivity(study.subject).to_dict()
            answered += 1
    assert answered > 50


@given(st.decimals(0, 10**6, places=4))
def test_a_number_shown_in_a_box_reads_back_as_itself(number):
    assert parse_count(as_typed("inputTokensPerRequest", number)) == number
    assert parse_price(as_typed("baseline.inputPerMillion", number)) == number
    assert parse_share(as_typed("cacheHitRate", number / 10**6)) == number / 10**6


def test_the_csv_adds_up_and_keeps_names_as_text(saved):
    rows = list(csv.DictReader(io.StringIO(csv_file(saved).decode("utf-8-sig"))))
    ours = [r for r in rows if (r["Scenario"], r["Side"]) == ("This estimate", "Candidate")]
    assert sum(float(row["A month (EUR)"]) for row in ours) == 3930
    assert {"'=1+1", "'=2+2"} <= {cell for row in rows for cell in row.values()}


def test_the_report_holds_its_charts_and_keeps_names_as_text(saved):
    page = report_file(saved).decode()
    assert "€3,930.00" in page
    assert page.count('src="data:image/svg+xml') == page.count("<img") == 7
    assert "&lt;b&gt;Café&lt;/b&gt;" in page
    assert "<b>" not in page
    assert "<script" not in page
