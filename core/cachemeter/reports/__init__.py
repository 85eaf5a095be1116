"""Charts, workbooks and HTML reports, drawn from finished results."""
