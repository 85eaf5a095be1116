"""An estimate's tables, charts, workbook and report."""
