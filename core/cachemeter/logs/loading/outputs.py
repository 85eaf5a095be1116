"""Typing and checking the columns that a format's SQL gives, in a row called `mapped`."""

from cachemeter.logs.formats.base import OUTPUTS
from cachemeter.logs.sql import identifier, literal

_WHOLE_LIMITS = {"BIGINT": 10**15, "INTEGER": 2 * 10**9}


def typed(name: str) -> str:
    column, kind = f"mapped.{identifier(name)}", OUTPUTS[name]
    if name.endswith("_ms"):
        # A clock that ran backwards spoils a timing, not the bill.
        return f"CASE WHEN {column} BETWEEN 0 AND 1e12 THEN {column}::DOUBLE END"
    if name == "metadata":
        return f"CASE WHEN starts_with({column}, '{{') THEN {column}::JSON END"
    return f"try_cast({column} AS {kind})"


def rejection_of(given: list[str]) -> str:
    """SQL for why a row cannot be used, or NULL."""
    cases = ["WHEN rejection IS NOT NULL THEN rejection"] if "rejection" in given else []
    for name in given:
        column = f"mapped.{identifier(name)}"
        if limit := _WHOLE_LIMITS.get(OUTPUTS[name]):
            wrong = f"{column} NOT BETWEEN 0 AND {limit} OR {column} <> floor({column})"
            meaning = "a count"
        elif name == "reported_cost":
            wrong, meaning = f"NOT abs({column}) < 1e15", "an amount"
        else:
            continue
        reason = literal(f"{name} is {{:g}}, which is not {meaning}.")
        cases.append(f"WHEN {wrong} THEN format({reason}, {column}::DOUBLE)")
    return f"(CASE {' '.join(cases)} END)" if cases else "NULL::VARCHAR"
