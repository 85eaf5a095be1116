"""The charts, tables and report of the logs."""
