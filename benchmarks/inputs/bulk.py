"""Millions of seeded rows, made in DuckDB: gateway logs, usage to price, and Parquet exports."""

import json
from dataclasses import asdict
from pathlib import Path

import duckdb

from benchmarks.inputs.gateway import BYOK_FEE, PKR_PER_USD
from benchmarks.inputs.gateway_traffic import AGENT, BYOK, DAYS, START, WORKLOADS, Workload
from cachemeter.logs.loading.reopening import METADATA_KEY
from cachemeter.logs.sql import literal

# Some have long-context rates, and o3's price changed within the period.
PRICED_MODELS = (
    *("claude-sonnet-4-5", "claude-opus-4-5", "claude-haiku-4-5"),
    *("gpt-4o", "gpt-4o-mini", "gpt-5", "o3", "gemini-2.5-pro"),
)

_GATEWAY = f"""
WITH chosen AS (
    SELECT i, i % 8 = 0 AS is_agent, i % 128 // 8 AS turn,
        workloads()[1 + if(is_agent, 0, 1 + pick(i, 'workload', {len(WORKLOADS) - 1}))] AS w
    FROM range(size()) AS numbers(i)
), drawn AS (
    SELECT *, w.route AS route, 1 + pick(i, 'key', 4) AS copy,
        pick(i, 'failed', 1000) < 12 AS failed, pick(i, 'hit', 100) < 93 AS hit,
        pick(i, 'streamed', 100) < 100 * w.streamed_share AS streamed,
        streamed AND NOT failed AND pick(i, 'aborted', 1000) < 6 AS aborted,
        TIMESTAMP '{START:%Y-%m-%d}' + to_milliseconds(i * {DAYS * 86_400_000} // size()) AS sent
    FROM chosen
), sized AS (
    SELECT *, w.prefix_tokens + if(is_agent, turn * w.new_tokens, 0) AS prefix,
        if(failed, 0, prefix + if(is_agent, w.new_tokens, around(i, 'new', w.new_tokens))) AS input,
        if(failed, 0, around(i, 'output', w.output_tokens)) AS output,
        route.minimum_tokens IS NOT NULL AND NOT failed AS caches,
        if(caches AND hit AND prefix >= route.minimum_tokens, prefix, 0) AS read,
        if(caches AND route.reports_writes AND prefix >= route.minimum_tokens,
            if(is_agent, input, prefix) - read, 0) AS written,
        around(i, 'ttft', route.ms_per_token * (20 + (input - read * 0.9) / 400)) AS ttft,
        around(i, 'tpot', route.ms_per_token * 10) / 10 AS tpot,
        list_dot_product([input - read - written, read, written, output], route.usd_per_million)
            / 1e6 * {PKR_PER_USD} * if(w.is_byok, {BYOK_FEE}, 1) AS pkr
    FROM drawn
)
SELECT 'k2i-' || epoch_ms(sent) || '-' || i AS req_id,
    strftime(sent, '%Y-%m-%dT%H:%M:%S.%gZ') AS timestamp,
    route.name AS model,
    if(failed, [429, 502, 504][1 + pick(i, 'status', 3)], 200) AS status,
    streamed AS stream,
    if(w.key IS NULL, NULL, {{id: w.key_id || copy, name: w.key || '-' || copy}}) AS key,
    if(w.project IS NULL, NULL, {{id: w.project_id, name: w.project}}) AS project,
    {{
        total_ms: ttft + (tpot * output)::BIGINT,
        ttft_ms: if(streamed AND NOT failed, ttft, NULL),
        tpot_ms: if(streamed AND NOT failed, tpot, NULL),
        pre_dispatch_ms: around(i, 'dispatch', 5),
        prompt_tokens: input,
        tokens_generated: output,
        cache_creation_input_tokens: if(caches AND route.reports_writes, written, NULL),
        cache_read_input_tokens: if(caches, read, NULL),
        total_tokens: input + output,
        tokens_estimated: aborted
    }} AS metrics,
    {{cost_pkr: round(pkr, 5), is_byok: w.is_byok::INTEGER}} AS financials,
    {{
        termination_reason:
            if(failed, 'upstream_error', if(aborted, 'client_disconnected', 'success')),
        upstream_error: if(failed, 'provider_unavailable', NULL)
    }} AS status_detail,
    {{model: route.upstream}} AS upstream,
    w.client AS user_agent,
    ('{{"user_tag":"emp-' || pick(i, 'user', 4000) || '","feature_tag":"' || w.feature
        || if(is_agent, '","conversation_id":"task-' || i // 128, '') || '"}}')::JSON AS metadata
FROM sized
"""

_USAGE = f"""
SELECT 'r' || i AS request_id,
    TIMESTAMP '2025-05-01' + to_seconds(pick(i, 'time', 600 * 86400)) AS timestamp,
    {list(PRICED_MODELS)}[1 + pick(i, 'model', {len(PRICED_MODELS)})] AS model,
    around(i, 'input', if(pick(i, 'long', 20) = 0, 200000, 8000)) AS input_tokens,
    input_tokens * pick(i, 'read', 90) // 100 AS cache_read_tokens,
    if(model LIKE 'claude%', input_tokens * pick(i, 'written', 10) // 100, 0) AS cache_write_tokens,
    around(i, 'output', 400) AS output_tokens
FROM range(size()) AS numbers(i)
"""


def write_gateway_log(path: Path, rows: int, seed: int = 1) -> None:
    """A month of the demo's workloads, as JSON Lines or Parquet by the suffix."""
    _copy(_GATEWAY, path, rows, seed)


def write_usage(path: Path, rows: int, seed: int = 1) -> None:
    """Requests with token counts and no cost."""
    _copy(_USAGE, path, rows, seed)


def repeat_export(path: Path, export: Path, copies: int) -> None:
    """Lay a month's export end to end, with new times and ids."""
    source = literal(export)
    with duckdb.connect() as connection:
        connection.execute("SET enable_progress_bar = false")
        [(details,)] = connection.execute(
            f"SELECT decode(value) FROM parquet_kv_metadata({source}) WHERE key = '{METADATA_KEY}'"
        ).fetchall()
        saved = json.loads(details)
        rows = sum(model["rows"] for model in saved["models"])
        for model in saved["models"]:
            model["rows"] *= copies
        months = (
            f"""SELECT * REPLACE (
                row_id + {month * rows} AS row_id, request_id || '-{month}' AS request_id,
                timestamp - INTERVAL {(copies - 1 - month) * DAYS} DAY AS timestamp,
                conversation_id || '-{month}' AS conversation_id
            ) FROM exported"""
            for month in range(copies)
        )
        connection.execute(f"""
            CREATE TABLE exported AS FROM read_parquet({source});
            -- Keeping the order across the months would hold gigabytes.
            SET preserve_insertion_order = false;
            COPY ({" UNION ALL ".join(months)}) TO {literal(path)}
            (COMPRESSION zstd, COMPRESSION_LEVEL 1,
                KV_METADATA {{{METADATA_KEY}: {literal(json.dumps(saved))}}})
        """)


def _copy(query: str, path: Path, rows: int, seed: int) -> None:
    others = [workload for workload in WORKLOADS if workload is not AGENT]
    workloads = literal(json.dumps([_described(workload) for workload in (AGENT, *others)]))
    # Each draw is a hash of the row's number, so it does not depend on the threads.
    with duckdb.connect() as connection:
        connection.execute("SET enable_progress_bar = false")
        connection.execute(f"""
            CREATE MACRO size() AS {rows};
            CREATE MACRO pick(i, what, n) AS (hash(hash(i, what, {seed})) % n::UBIGINT)::BIGINT;
            CREATE MACRO around(i, what, median)
                AS (median * pow(2, pick(i, what, 2001) / 1000 - 1))::BIGINT;
            CREATE MACRO workloads() AS from_json({workloads}, json_structure({workloads}));
            COPY ({query}) TO {literal(path)}
        """)


def _described(workload: Workload) -> dict[str, object]:
    return asdict(workload) | {
        "is_byok": workload is BYOK,
        "key_id": f"{workload.key}".encode().hex().ljust(35, "0")[:35],
        "project_id": f"{workload.project}".encode().hex().ljust(36, "0"),
    }
