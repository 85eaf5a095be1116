"""Readers for the three kinds of log that can be replayed."""
