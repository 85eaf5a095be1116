"""Misses, repricing and the log report, as tables, charts and HTML."""
