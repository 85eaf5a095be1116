"""The SQL that reads each container, in two ways.

The quick way is parallel, and fails at the first value that a program would not write. The
careful way gives `cells`: every row as text, with its `file_id`, `line` and any `flaw`.
"""

from cachemeter.logs.loading.readers.csv_files import CsvReader
from cachemeter.logs.loading.readers.json_files import JsonReader
from cachemeter.logs.loading.readers.parquet_files import ParquetReader

Reader = JsonReader | CsvReader | ParquetReader

__all__ = ["CsvReader", "JsonReader", "ParquetReader", "Reader"]
