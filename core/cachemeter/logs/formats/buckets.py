"""What the exports that sum a period's requests have in common."""

from collections.abc import Mapping, Sequence

from cachemeter.logs.formats.base import Shape
from cachemeter.logs.sql import identifier, struct

DAY_SECONDS = 86_400


def listed_or_flat(period: Mapping[str, Shape], result: Mapping[str, Shape]) -> dict[str, Shape]:
    """The columns of a bucket that lists its `results`, or of a row that is one result."""
    return {**period, **result, "results": [result]}


def results(period: Mapping[str, Shape], result: Mapping[str, Shape]) -> str:
    """SQL for one row for each result. An idle period gives one row with nothing in it."""
    flat = struct({name: identifier(name) for name in result})
    return f"""(
        SELECT * EXCLUDE (result), result.* FROM (
            SELECT file_id, line, {", ".join(map(identifier, period))},
                unnest(CASE WHEN len(results) > 0 THEN results ELSE [{flat}] END) AS result
            FROM records
        )
    )"""


def identity(*, group: Sequence[str], owner: str, amounts: Sequence[str]) -> str:
    """SQL for `request_id`, `preference`, `grouping` and `slot`, so that a period counts once.

    The fuller of two copies is kept. With no `owner`, such as a key or project, the copies could
    be two organisations', so their amounts must be equal too. Rows of one file all count.
    """
    size = " + ".join(f"coalesce({amount}, 0)" for amount in amounts)
    key = f"json_array({', '.join(group)}, coalesce({owner}, ({size})::VARCHAR))::VARCHAR"
    nth = f"row_number() OVER (PARTITION BY file_id, {key} ORDER BY {size} DESC)"
    filled = ", ".join(f"count({name}) OVER (PARTITION BY file_id) > 0" for name in group)
    slot = f"json_array({', '.join([*group, *(f'{name} IS NULL' for name in amounts)])})::VARCHAR"
    slot += f" || row_number() OVER (PARTITION BY file_id, {slot} ORDER BY {size} DESC)"
    return f"""'bucket-' || left(md5({key} || {nth}), 20) AS request_id, {size} AS preference,
        concat({group[0]}, {filled}) AS "grouping", if({owner} IS NULL, {slot}, NULL) AS slot
    """
