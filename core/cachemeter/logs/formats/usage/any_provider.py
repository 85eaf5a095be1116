"""Reading a usage object whose provider is not known beforehand."""

from collections.abc import Mapping
from typing import Any

from cachemeter.logs.formats.base import FLAG, JSON, NUMBER, TEXT, Shape
from cachemeter.logs.formats.usage import anthropic, bedrock, gemini, openai, units
from cachemeter.logs.formats.usage.dialect import parsed
from cachemeter.logs.sql import struct

# The first that applies is taken.
_DIALECTS = (
    openai.CHAT,
    openai.RESPONSES,
    anthropic.ANTHROPIC,
    bedrock.CONVERSE,
    gemini.REST,
    gemini.PYTHON_DUMP,
    gemini.INTERACTIONS,
)
_COUNTS = (
    "input_tokens",
    "uncached_tokens",
    "cache_read_tokens",
    "cache_write_tokens",
    "cache_write_long_tokens",
    "output_tokens",
    "reasoning_tokens",
    "tier_input_tokens",
)
_TYPES = {
    **dict.fromkeys(_COUNTS, "DOUBLE"),
    **dict.fromkeys(("service_tier", "region"), "VARCHAR"),
    "units": "MAP(VARCHAR, DOUBLE)",
}
_CHARGES: dict[str, Shape] = {
    "cost": JSON,
    "cost_details": {"currency": TEXT},
    "cost_in_usd_ticks": NUMBER,
    "is_byok": FLAG,
}


def _merged(*shapes: Mapping[str, Any]) -> dict[str, Any]:
    merged: dict[str, Any] = {}
    for shape in shapes:
        for name, part in shape.items():
            merged[name] = _merged(merged.get(name, {}), part) if isinstance(part, dict) else part
    return merged


SHAPE = _merged(*(dialect.shape for dialect in _DIALECTS), units.SHAPE, _CHARGES)

# The columns of the request table, for rows that came through `with_usage`.
USAGE_COLUMNS = {
    **{name: f"used.{name}" for name in _TYPES},
    "units": """CASE WHEN len(quantities) > 0 AND NOT units_repeat
        THEN map_from_entries(quantities) END""",
    "reported_cost": """coalesce(
        try_cast(usage.cost ->> '$' AS DOUBLE), try_cast(usage.cost ->> 'total_cost' AS DOUBLE),
        usage.cost_in_usd_ticks / 1e10)""",
    "currency": "upper(usage.cost_details.currency)",
    "is_byok": "usage.is_byok",
    "usage_fault": f"""CASE
        WHEN units_repeat THEN 'It gives two quantities for one unit.'
        WHEN {units.NOT_AN_OBJECT} THEN 'Its units are not an object of names and quantities.'
    END""",
}
# Reading JSON into a struct turns a word into NULL, which would make cached tokens vanish.
GARBLED = r"""CASE WHEN regexp_matches(usage_json,
    '(okens|Count|_count)":\s*("(\d*\.\d\d|[^"]*[^0-9."])|true|false)|"cost":\s*"[^"]*[^-+.0-9eE"]')
    THEN 'Its usage has a count or a cost that is not a plain number.' END"""


def with_usage(rows: str) -> str:
    """SQL for `rows`, which have `usage_json` and `model`, with what `USAGE_COLUMNS` reads."""
    text = gemini.without_name_clash("usage_json::VARCHAR")
    read = f"SELECT *, {parsed(text, SHAPE)} AS usage FROM ({rows})"
    cases = [
        f"WHEN {dialect.applies} THEN "
        + struct(
            {"dialect": f"'{dialect.name}'"}
            | {name: f"({dialect.values.get(name, 'NULL')})::{t}" for name, t in _TYPES.items()}
        )
        for dialect in _DIALECTS
    ]
    return f"""
        SELECT *, len(quantities) > list_unique([unit.key FOR unit IN quantities]) AS units_repeat
        FROM (
            SELECT *, {units.measured("used.units")} AS quantities
            FROM (SELECT *, CASE {" ".join(cases)} END AS used
                FROM ({anthropic.with_side_calls(read)}))
        )
    """
