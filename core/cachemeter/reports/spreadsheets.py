"""Tables as CSV and xlsx, in which text stays text and unknown stays blank."""

import io
from collections.abc import Mapping

import pandas as pd
from xlsxwriter.worksheet import Worksheet

from cachemeter.common.errors import InputTooLargeError

# A spreadsheet runs a CSV cell that starts with one of these as a formula.
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
# Besides the header.
MAX_XLSX_ROWS = 1_048_575
XLSX_MIME = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


def csv_bytes(table: pd.DataFrame) -> bytes:
    """With a byte-order mark, without which Excel misreads UTF-8."""
    safe = table.map(_defused, na_action="ignore").rename(columns=_defused)
    # map() turns whole numbers with gaps into floats.
    numeric = [name for name, kind in table.dtypes.items() if pd.api.types.is_numeric_dtype(kind)]
    for name in numeric:
        safe[_defused(name)] = table[name]
    return safe.to_csv(index=False).encode("utf-8-sig")


def xlsx_bytes(sheets: Mapping[str, pd.DataFrame]) -> bytes:
    buffer = io.BytesIO()
    options = {"in_memory": True, "nan_inf_to_errors": True}
    with pd.ExcelWriter(buffer, engine="xlsxwriter", engine_kwargs={"options": options}) as writer:
        for name, table in sheets.items():
            if len(table) > MAX_XLSX_ROWS:
                raise InputTooLargeError(
                    f"An Excel sheet holds {MAX_XLSX_ROWS:,} rows, and this table has "
                    f"{len(table):,}. Save it as CSV."
                )
            sheet = writer.book.add_worksheet(name)
            sheet.add_write_handler(str, _write_as_text)
            # Excel has no time zones, so a time keeps what its own clock said.
            zoned = table.select_dtypes("datetimetz")
            table = table.assign(**{c: zoned[c].dt.tz_localize(None) for c in zoned.columns})
            table.to_excel(writer, sheet_name=name, index=False, freeze_panes=(1, 0))
            sheet.autofit()
    return buffer.getvalue()


def _defused(value: object) -> object:
    is_formula = isinstance(value, str) and value.lstrip(" ").startswith(_FORMULA_STARTS)
    return f"'{value}" if is_formula else value


def _write_as_text(sheet: Worksheet, row: int, column: int, text: str, *style: object) -> object:
    return sheet.write_string(row, column, text, *style) if text else 0
