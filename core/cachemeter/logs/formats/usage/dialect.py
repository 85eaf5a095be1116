"""What one provider's usage object declares."""

from collections.abc import Mapping
from dataclasses import dataclass

from cachemeter.logs.formats.base import Shape
from cachemeter.logs.loading.cells import json_structure
from cachemeter.logs.loading.values import SQL_TYPES


@dataclass(frozen=True)
class Dialect:
    """The SQL reads the struct `usage`, and may read the response's `model`."""

    name: str
    shape: Mapping[str, Shape]
    applies: str
    values: Mapping[str, str]
    """SQL for columns of the request table."""


def parsed(text: str, shape: Shape) -> str:
    """SQL for JSON as a struct or list. Whatever does not fit the shape is NULL."""
    return f"from_json({text}, {json_structure(shape, SQL_TYPES)})"


def writes_by_lifetime(total: str, short: str, long: str) -> dict[str, str]:
    """The two disjoint write classes, from a total and a split of which either may be missing."""
    return {
        "cache_write_tokens": f"""
            if({total} >= coalesce({long}, 0),
                greatest({total} - coalesce({long}, 0), {short}), {short})""",
        "cache_write_long_tokens": long,
    }


def quantities(by_unit: Mapping[str, str]) -> str:
    """SQL for `units`: those that are not zero, or NULL if there are none."""
    entries = ", ".join(f"{{key: '{unit}', value: ({n})::DOUBLE}}" for unit, n in by_unit.items())
    return f"""
        CASE WHEN {" OR ".join(f"{n} <> 0" for n in by_unit.values())}
        THEN map_from_entries(list_filter([{entries}], lambda quantity: quantity.value <> 0)) END"""


def decoded(value: str) -> str:
    """SQL for JSON that an export may have wrapped in a string."""
    inner = f"({value} ->> '$')"
    return f"if(starts_with({value}, '\"'), if(json_valid({inner}), {inner}::JSON, NULL), {value})"
