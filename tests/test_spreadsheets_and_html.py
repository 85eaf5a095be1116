import io
import zipfile

import pandas as pd
import pytest

from cachemeter import InputError
from cachemeter.reports.drawing import Drawing, rows_named
from cachemeter.reports.html import Figures, Heading, html_report
from cachemeter.reports.spreadsheets import csv_bytes, xlsx_bytes
from cachemeter.reports.table import Column, Table

TABLE = pd.DataFrame(
    {"name": ["=1+1", "{=1+1}", "@x"], "=n": pd.array([-1, None, 3], dtype="Int64")}
)


def test_csv_defuses_formulas_but_not_numbers_and_leaves_unknown_blank():
    lines = csv_bytes(TABLE).decode("utf-8-sig").splitlines()
    assert lines == ["name,'=n", "'=1+1,-1", "{=1+1},", "'@x,3"]


def test_xlsx_holds_text_and_no_formula():
    workbook = zipfile.ZipFile(io.BytesIO(xlsx_bytes({"Table": TABLE})))
    assert b"<f" not in workbook.read("xl/worksheets/sheet1.xml")
    assert b"<t>=1+1</t>" in workbook.read("xl/sharedStrings.xml")


def test_xlsx_refuses_a_table_whose_last_row_excel_would_drop():
    with pytest.raises(InputError, match=r"holds 1,048,575 rows.*1,048,576\. Save it as CSV"):
        xlsx_bytes({"Table": pd.DataFrame({"n": range(2**20)})})


def test_a_report_escapes_every_kind_of_block():
    tag = "<script>"
    table = Table([Column(tag, [tag])])
    bars = rows_named("bars").mark_bar().encode(x="x:N").to_dict()
    page = html_report(
        tag,
        [
            tag,
            [tag],
            Heading(tag),
            Figures({tag: tag}),
            table,
            Drawing(bars, {"bars": [{"x": tag}]}, tag),
        ],
    )
    assert (page.count(tag), page.count("&lt;script&gt;")) == (0, 10)
