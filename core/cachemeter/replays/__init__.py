"""The hit rate and bill that a log would get under another cache."""
