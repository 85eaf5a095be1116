"""Rows for the tests of misses. With these rates, a million tokens cost this much over a read:

written $2.30, written for long $3.80, uncached $1.80.
"""

from datetime import datetime, timedelta

from cachemeter.logs.misses.analysis import find_misses
from tests.logs.tables import RATES, logs_of, row

START = datetime(2026, 9, 1)
CLAUDE = "claude-sonnet-4-6"


def turn(seconds, read, written=None, uncached=0, *, long=None, model=CLAUDE, **columns):
    return row(
        None if seconds is None else START + timedelta(seconds=seconds),
        **{
            "model": model,
            "conversation_id": "c",
            "input_tokens": (read or 0) + (written or 0) + (long or 0) + uncached,
            "cache_read_tokens": read,
            "cache_write_tokens": written,
            "cache_write_long_tokens": long,
        }
        | RATES
        | columns,
    )


def lone(seconds, read, written=None, uncached=0, **columns):
    return turn(
        seconds, read, written, uncached, **{"conversation_id": None, "key_id": "k"} | columns
    )


def misses_in(rows, **filters):
    return find_misses(logs_of(*rows).select(**filters))


def causes_in(rows, **filters):
    """{cause: (requests, missed tokens, dollars or None)}"""
    return {
        entry["cause"]: (
            entry["requests"],
            entry["missed_tokens"],
            round(entry["cost"]["USD"], 9) if entry["cost"] else None,
        )
        for entry in misses_in(rows, **filters).to_dict()["causes"]
    }
