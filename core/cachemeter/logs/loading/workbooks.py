"""A workbook's sheets as CSV files, so that one reader serves both."""

from pathlib import Path
from uuid import uuid4

import fastexcel
import pyarrow.csv

from cachemeter.common.errors import InputError, quoted_path


def sheets_as_csv(path: Path, name: str, folder: Path) -> list[tuple[str, Path]]:
    sheets = {}
    try:
        workbook = fastexcel.read_excel(path.read_bytes())
        for title in workbook.sheet_names:
            sheet = workbook.load_sheet(title, header_row=None, skip_rows=0, dtypes="string")
            if sheet.height and sheet.visible == "visible":
                sheets[title] = folder / uuid4().hex
                options = pyarrow.csv.WriteOptions(include_header=False)
                pyarrow.csv.write_csv(sheet.to_arrow(), sheets[title], options)
    except fastexcel.FastExcelError:
        raise InputError(f"{quoted_path(name)} is a damaged workbook.") from None
    if not sheets:
        raise InputError(f"{quoted_path(name)} is empty.")
    return [
        (f"{name} ({title})" if len(sheets) > 1 else name, csv) for title, csv in sheets.items()
    ]
