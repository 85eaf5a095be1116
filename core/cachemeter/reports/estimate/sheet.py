"""A worksheet in the workbook's house style: inputs in blue on yellow, formulas in black."""

from decimal import Decimal
from typing import Any

from xlsxwriter import Workbook
from xlsxwriter.utility import xl_rowcol_to_cell

from cachemeter.common.formatting import UNKNOWN
from cachemeter.reports.estimate.formulas import Formula
from cachemeter.reports.estimate.tables import EstimateTable
from cachemeter.reports.theme import BLUE

_NUMBER_FORMATS = {
    "text": "General",
    "count": "#,##0",
    "size": "#,##0.00",
    "share": "0.00%",
    "rate": "#,##0.00####",
    "factor": "0.0000",
    # A cost below a cent keeps its digits.
    "money": "[>=0.01]#,##0.00;[<=-0.01]-#,##0.00;0.00######",
}
_LOOKS: dict[str, dict[str, Any]] = {
    "plain": {},
    "input": {
        "font_color": "#0000FF",
        "bg_color": "#FFF9E5",
        "border": 1,
        "border_color": "#E3DCC2",
    },
    "total": {"bold": True, "top": 1},
    "title": {"bold": True, "font_size": 16},
    "lead": {"bold": True, "font_size": 12},
    "note": {"font_color": "#56616E", "italic": True},
    "heading": {"bold": True, "font_color": "#FFFFFF", "bg_color": BLUE, "text_wrap": True},
    "section": {"bold": True, "bg_color": "#E8EEF3"},
    "wrapped": {"text_wrap": True, "valign": "top"},
}
_A4 = 9
FIRST_ROW = 3
LINE_CHARACTERS = 85


def height_for(wrapped_text: str) -> int:
    """In points. Not every spreadsheet program fits a row to its text on opening."""
    return 16 * (1 + len(wrapped_text) // LINE_CHARACTERS)


class Sheet:
    def __init__(self, book: Workbook, name: str, note: str, first_width: int) -> None:
        self.book, self.name, self.cells = book, name, book.add_worksheet(name)
        self._formats: dict[tuple[str, str, bool], Any] = {}
        self.cells.hide_gridlines(2)
        self.cells.set_paper(_A4)
        self.cells.fit_to_pages(1, 0)
        self.cells.set_column(0, 0, first_width)
        self.cells.set_column(1, 12, 21)
        self.put(0, 0, name, look="title")
        self.put(1, 0, note, look="note")

    def put(
        self, row: int, column: int, content: object, kind: str = "text", look: str = "plain"
    ) -> Formula:
        """Write a formula, a number or text, and return the reference to it."""
        style, value = self._format(kind, look, right=column > 0), content
        if isinstance(content, Formula):
            value = content.value
            text = content.text.replace(f"{self._prefix}$", "$")
            cached = float(value) if isinstance(value, Decimal) else value
            self.cells.write_formula(row, column, f"={text}", style, cached)
        elif isinstance(content, Decimal | int | float):
            value = Decimal(content)
            self.cells.write_number(row, column, float(content), style)
        elif content:
            self.cells.write_string(row, column, str(content), style)
        else:
            self.cells.write_blank(row, column, None, style)
        return Formula(self._prefix + xl_rowcol_to_cell(row, column, True, True), value)

    def headings(self, row: int, names: list[str]) -> None:
        if len(names) > 4:
            self.cells.set_landscape()
        for column, name in enumerate(names):
            self.put(row, column, name, look="heading")

    def table(self, table: EstimateTable) -> int:
        """Figures that were worked out before the export. Returns the next free row."""
        columns = table.plain()
        self.headings(FIRST_ROW, list(columns))
        for column, cells in enumerate(columns.values()):
            for row, cell in enumerate(cells, FIRST_ROW + 1):
                self.put(row, column, UNKNOWN if cell is None else cell, table.columns[column].kind)
        return FIRST_ROW + len(table.columns[0].values) + 2

    def place_chart(self, chart: Any, row: int, title: str, unit: str) -> None:
        gridlines = {"visible": True, "line": {"color": "#E3E7EB"}}
        chart.set_title({"name": title, "name_font": {"size": 12}})
        chart.set_y_axis(
            {"name": unit, "num_format": "#,##0.00", "min": 0, "major_gridlines": gridlines}
        )
        chart.set_legend({"position": "bottom"})
        chart.set_size({"width": 680, "height": 350})
        self.cells.insert_chart(row, 0, chart, {"description": title})

    def column_range(self, column: int, first_row: int, rows: int) -> list[object]:
        return [self.name, first_row, column, first_row + rows - 1, column]

    @property
    def _prefix(self) -> str:
        return f"'{self.name}'!" if " " in self.name else f"{self.name}!"

    def _format(self, kind: str, look: str, right: bool) -> Any:
        key = (kind, look, right)
        if key not in self._formats:
            style = {"num_format": _NUMBER_FORMATS[kind], "align": "right" if right else "left"}
            self._formats[key] = self.book.add_format(style | _LOOKS[look])
        return self._formats[key]


class Column:
    """One workload's column, filled from the top. The first also writes each row's label."""

    def __init__(self, sheet: Sheet, index: int, heading: str) -> None:
        self.sheet, self.index, self.row = sheet, index, FIRST_ROW
        self.add("", heading, look="heading")

    def add(self, label: str, content: object, kind: str = "text", look: str = "plain") -> Formula:
        if self.index == 1:
            self.sheet.put(self.row, 0, label, look="plain" if look == "input" else look)
        self.row += 1
        return self.sheet.put(self.row - 1, self.index, content, kind, look)

    def section(self, label: str) -> None:
        self.row += 1
        self.add(label, "", look="section")

    def input(self, label: str, value: object, kind: str, lowest: int = 0) -> Formula:
        rule: dict[str, object] = {"criteria": ">=", "value": lowest}
        if kind == "share":
            rule = {"criteria": "between", "minimum": lowest, "maximum": 1}
        message = (
            "Type a percentage, up to 100%." if kind == "share" else "Type a number, 0 or more."
        )
        place = (self.row, self.index)
        self.sheet.cells.data_validation(
            *place, *place, {"validate": "decimal", "error_message": message, **rule}
        )
        return self.add(label, value, kind, "input")
