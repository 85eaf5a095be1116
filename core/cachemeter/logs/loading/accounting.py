"""From staged rows to requests: duplicates dropped, and tokens in disjoint classes."""

from collections.abc import Collection

from cachemeter.common.errors import quoted
from cachemeter.common.formatting import counted
from cachemeter.logs.formats.base import OUTPUTS
from cachemeter.logs.loading.runner import Runner
from cachemeter.logs.loading.staging import Stage
from cachemeter.logs.sql import literal, literals, select_list

NO_USAGE = "provider_response_error"
LACKS_USAGE = f"It succeeded with no usage ({NO_USAGE})."

_MANY_ROWS = 100_000
_STAGED = {**OUTPUTS, "file_id": "INTEGER", "line": "BIGINT"}
_TOKEN_COLUMNS = {"prompt_tokens", "input_tokens", "uncached_tokens", "output_tokens"}
_GOOD_ENDINGS = (
    *("success", "succeeded", "successful", "ok", "complete", "completed", "done", "finished"),
    *("stop", "end_turn", "stop_sequence", "length", "max_tokens", "max_output_tokens"),
    *("tool_calls", "tool_use", "function_call", "pause_turn"),
)
_CACHED = """(coalesce(cache_read_tokens, 0) + coalesce(cache_write_tokens, 0)
    + coalesce(cache_write_long_tokens, 0))"""


def filled_columns(runner: Runner, stages: list[Stage]) -> set[str]:
    """The columns that have a value in any row. The rest need no work and no memory."""
    for stage in stages:
        [counts] = runner.rows(f"SELECT count(COLUMNS(*)) FROM {stage.table}")
        empty = [name for name, count in zip(stage.columns, counts, strict=True) if not count]
        _drop(runner, stage, empty)
    return {name for stage in stages for name in stage.columns if name not in stage.dropped}


def release_columns(runner: Runner, stages: list[Stage], names: Collection[str]) -> None:
    """Free the memory of columns that have done their work. They read as NULL from now on."""
    for stage in stages:
        _drop(runner, stage, names)
    unite_stages(runner, stages)


def _drop(runner: Runner, stage: Stage, names: Collection[str]) -> None:
    for name in set(stage.columns).intersection(names) - stage.dropped:
        stage.dropped.add(name)
        if stage.rows > _MANY_ROWS:
            runner.run(f'ALTER TABLE {stage.table} DROP COLUMN "{name}"')


def unite_stages(runner: Runner, stages: list[Stage]) -> None:
    """Make the view `staged`, which has every column that a mapping may give."""
    selects, first_row_id = [], 0
    for stage in stages:
        present = set(stage.columns) - stage.dropped
        values = {n: f'"{n}"' if n in present else f"NULL::{t}" for n, t in _STAGED.items()}
        values["row_id"] = f"rowid + {first_row_id}"
        values["format"] = f"coalesce({values['format']}, {literal(stage.format.name)})"
        values["kind"] = f"coalesce({values['kind']}, 'request')"
        values["has_usage_columns"] = str(bool(_TOKEN_COLUMNS.intersection(stage.columns)))
        values["fails_without_usage"] = str(stage.format.fails_without_usage)
        selects.append(f"SELECT {select_list(values)} FROM {stage.table}")
        first_row_id += stage.rows
    runner.run(f"CREATE OR REPLACE TEMP VIEW staged AS {' UNION ALL '.join(selects)}")


def drop_duplicates(runner: Runner, stale: list[int]) -> int:
    """Make the view `kept`, and count what it leaves out: repeats of an id, and `stale` rows."""
    usable = "rejection IS NULL AND kind <> 'other'"
    dropped: int = runner.value(f"""
        CREATE TEMP TABLE duplicates AS
        SELECT row_id FROM staged
        WHERE {usable} AND request_id <> '' AND hash(request_id) IN (
            SELECT hash(request_id) FROM staged WHERE request_id <> ''
            GROUP BY ALL HAVING count(*) > 1
        )
        QUALIFY row_number() OVER (
            PARTITION BY request_id, kind ORDER BY preference DESC NULLS LAST, row_id
        ) > 1
    """)
    if stale:
        dropped += runner.value(
            f"INSERT INTO duplicates SELECT unnest({stale}) EXCEPT FROM duplicates"
        )
    others = "ANTI JOIN duplicates USING (row_id)" if dropped else ""
    runner.run(f"CREATE TEMP VIEW kept AS SELECT * FROM staged {others} WHERE {usable}")
    return dropped


def settle_input_reading(runner: Runner, given: Collection[str]) -> tuple[str, list[str]]:
    """SQL that is true where `prompt_tokens` leaves the cache counts out, and notes to say so."""
    if "prompt_tokens" not in given:
        return "false", []
    routes = runner.rows(f"""
        SELECT format, model, count_if(
            {_CACHED} > prompt_tokens OR total_tokens = prompt_tokens + output_tokens + {_CACHED}
        )
        FROM kept WHERE prompt_tokens IS NOT NULL AND {_CACHED} > 0 GROUP BY ALL ORDER BY ALL
    """)
    apart = [(log_format, model, rows) for log_format, model, rows in routes if rows]
    notes = [
        f"For {quoted(model or 'rows with no model')}, cache reads and writes were added to the "
        f"prompt tokens, because in {counted(rows, 'row')} they cannot be part of them."
        for _, model, rows in apart
    ]
    if len(apart) < len(routes):
        which = "On other routes, prompt" if apart else "Prompt"
        notes.append(f"{which} tokens were taken to include cache reads and writes.")
    keys = literals(f"{log_format}/{model or ''}" for log_format, model, _ in apart)
    return f"concat(format, '/', model) IN {keys}" if apart else "false", notes


def accounted(excludes_cache: str, kind: str) -> str:
    """SQL for the kept requests, with all but their prices."""
    return f"""
        WITH summed AS (
            SELECT *,
                coalesce(
                    input_tokens,
                    uncached_tokens + {_CACHED},
                    prompt_tokens + if({excludes_cache}, {_CACHED}, 0)
                ) AS all_input,
                CASE
                    WHEN succeeded IS NOT NULL THEN succeeded
                    WHEN status NOT BETWEEN 200 AND 399 THEN false
                    WHEN termination_reason IS NULL OR termination_reason = 'success' THEN true
                    ELSE lower(termination_reason) IN {literals(_GOOD_ENDINGS)}
                END AS ended_well
            FROM kept WHERE kind = '{kind}'
        ), checked AS (
            SELECT *,
                coalesce({_CACHED} > all_input, false) AS overcounted,
                ended_well AND has_usage_columns AND bucket_seconds IS NULL AND units IS NULL
                    AND coalesce(all_input, output_tokens, total_tokens) IS NULL AS lacks_usage
            FROM summed
        )
        SELECT * REPLACE (
            all_input AS input_tokens,
            all_input - if(overcounted, 0, {_CACHED}) AS uncached_tokens,
            if(overcounted, NULL, cache_read_tokens) AS cache_read_tokens,
            if(overcounted, NULL, cache_write_tokens) AS cache_write_tokens,
            if(overcounted, NULL, cache_write_long_tokens) AS cache_write_long_tokens,
            coalesce(all_input + output_tokens, total_tokens, all_input, output_tokens)
                AS total_tokens,
            coalesce(requests, if(bucket_seconds IS NULL, 1, NULL)) AS requests,
            ended_well AND NOT (lacks_usage AND fails_without_usage) AS succeeded,
            if(lacks_usage AND fails_without_usage, '{NO_USAGE}', termination_reason)
                AS termination_reason,
            if(streamed = false, NULL, ttft_ms) AS ttft_ms,
            CASE
                WHEN usage_fault IS NOT NULL THEN usage_fault
                WHEN lacks_usage THEN '{LACKS_USAGE}'
                WHEN overcounted THEN 'Its cache counts exceed its input.'
            END AS usage_fault,
            CASE
                WHEN service_tier IS NULL OR service_tier = 'standard' THEN 'standard'
                WHEN lower(service_tier) IN ['', 'default', 'auto', 'on_demand'] THEN 'standard'
                ELSE lower(service_tier)
            END AS service_tier
        )
        FROM checked
    """
