"""What providers counted for logged prompts, read by the same rules as any other log."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from cachemeter.replays.traffic import UNREPORTED, Integers

MOST_TOKENS = 10**9
# Alone, these mean the same to every provider.
_PLAIN_PAIRS = ({"input_tokens", "output_tokens"}, {"prompt_tokens", "completion_tokens"})


class Usage(NamedTuple):
    """The counts that go by a common name, and the JSON that a provider's own rules may read."""

    input_tokens: int = UNREPORTED
    read_tokens: int = UNREPORTED
    written_tokens: int = UNREPORTED
    output_tokens: int = UNREPORTED
    as_logged: str | None = None
    is_plain: bool = True


def is_plain(usage: Mapping[str, object]) -> bool:
    """Whether it holds nothing that a provider's rules could read differently."""
    is_whole = all(type(value) is int for value in usage.values())
    return is_whole and any(usage.keys() <= pair for pair in _PLAIN_PAIRS)


def token_counts(usages: Sequence[Usage], models: Sequence[str | None]) -> Integers:
    """Four rows: all input, reads, writes and output."""
    counts = np.array([usage[:4] for usage in usages], np.int64).T
    # Planning the query takes as long as reading a thousand prompts.
    if not all(usage.is_plain for usage in usages):
        known = _by_providers_rules(usages, models)
        counts = np.where((known >= 0) & (known <= MOST_TOKENS), known, counts).astype(np.int64)
    return counts


def _by_providers_rules(usages: Sequence[Usage], models: Sequence[str | None]) -> Integers:
    import duckdb
    import msgspec

    from cachemeter.logs.formats.usage.any_provider import with_usage
    from cachemeter.logs.sql import literal

    pairs = [(usage.as_logged, model) for usage, model in zip(usages, models, strict=True)]
    rows = f"""
        SELECT position, try_cast(pair[1] AS JSON) AS usage_json, pair[2] AS model
        FROM unnest(from_json({literal(msgspec.json.encode(pairs).decode())}, '[["VARCHAR"]]'))
            WITH ORDINALITY AS pairs(pair, position)
    """
    with duckdb.connect(config={"temp_directory": ""}) as connection:
        columns = connection.execute(f"""
            SELECT coalesce(try_cast(COLUMNS(* EXCLUDE (position)) AS BIGINT), {UNREPORTED}) FROM (
                SELECT position,
                    coalesce(used.input_tokens, used.uncached_tokens
                        + coalesce(used.cache_read_tokens, 0) + coalesce(written, 0)) AS input,
                    used.cache_read_tokens, written, used.output_tokens
                FROM (
                    SELECT *, list_sum([used.cache_write_tokens, used.cache_write_long_tokens])
                        AS written
                    FROM ({with_usage(rows)}) WHERE side_call = 0
                )
            ) ORDER BY position
        """).fetchnumpy()
    return np.array(list(columns.values()), np.int64)
