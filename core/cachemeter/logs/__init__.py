"""Exported request logs, loaded into one DuckDB table and queried there."""
