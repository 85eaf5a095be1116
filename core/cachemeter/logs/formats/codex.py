"""Codex's session files.

A usage event has the last call's tokens and the session's running total, and is repeated while
nothing changes. A fork or subagent replays its parent's events, or starts from its total.
"""

from cachemeter.logs.formats.base import COUNT, JSON, TEXT, TIME, Format, Shape

_COUNTS = {
    "input_tokens": "input_tokens",
    "cache_read_tokens": "cached_input_tokens",
    "cache_write_tokens": "cache_write_input_tokens",
    "output_tokens": "output_tokens",
    "reasoning_tokens": "reasoning_output_tokens",
}
_USAGE: Shape = dict.fromkeys(_COUNTS.values(), COUNT)
_ROW_TYPES = ("session_meta", "turn_context", "event_msg", "response_item", "token_usage_record")
# A replay is written at once, and a model never answers that quickly.
_PAUSE = "INTERVAL 1 SECOND"


def _fingerprint(usage: str) -> str:
    counts = f"{usage}.input_tokens, {usage}.cached_input_tokens, {usage}.output_tokens"
    return f"CASE WHEN {usage}.input_tokens IS NOT NULL THEN concat_ws('/', {counts}) END"


_SINCE_PREVIOUS = ", ".join(
    f"{name}: total.{name} - if(restarted, 0, coalesce(previous.{name}, 0))"
    for name in _COUNTS.values()
)

FORMAT = Format(
    name="codex",
    recognises=lambda record: (
        "payload" in record.fields and record.fields.get("type") in _ROW_TYPES
    ),
    priority=20,
    ordered=True,
    columns={
        "timestamp": TIME,
        "type": TEXT,
        "payload": {
            **dict.fromkeys(("id", "session_id", "forked_from_id", "parent_thread_id"), TEXT),
            **dict.fromkeys(("model", "model_provider", "cwd", "originator", "response_id"), TEXT),
            "source": JSON,
            "thread_settings": {"model": TEXT, "service_tier": TEXT},
            "info": {"model": TEXT, "last_token_usage": _USAGE, "total_token_usage": _USAGE},
            "usage": _USAGE,
        },
    },
    sql=f"""
        WITH sessions AS (
            -- A fork's file may hold its parent's header too, after its own.
            SELECT file_id, payload.id AS session, timestamp AS opened,
                coalesce(
                    payload.parent_thread_id,
                    payload.source ->> '$.subagent.thread_spawn.parent_thread_id'
                ) AS spawner,
                coalesce(payload.forked_from_id, spawner) AS parent,
                nullif(payload.session_id, payload.id) AS root,
                payload.model_provider, payload.cwd, payload.originator
            FROM records WHERE type = 'session_meta'
            QUALIFY line = min(line) OVER (PARTITION BY file_id)
        ), in_order AS (
            SELECT file_id, line, timestamp, payload.response_id,
                type = 'token_usage_record' AS is_record,
                if(is_record, payload.usage, payload.info.last_token_usage) AS last,
                payload.info.total_token_usage AS total,
                last_value(coalesce(
                    if(type IN ('turn_context', 'session_meta'), payload.model, NULL),
                    payload.thread_settings.model, payload.info.model
                ) IGNORE NULLS) OVER so_far AS model,
                last_value(payload.thread_settings.service_tier IGNORE NULLS) OVER so_far AS tier,
                lag(timestamp) OVER so_far + {_PAUSE} <= timestamp AS after_pause
            FROM records WINDOW so_far AS (PARTITION BY file_id ORDER BY line)
        ), lines AS MATERIALIZED (
            SELECT *, coalesce(last.input_tokens, total.input_tokens) IS NOT NULL AS has_usage,
                min(line) FILTER (after_pause) OVER (PARTITION BY file_id) AS first_pause
            FROM in_order
        ), events AS MATERIALIZED (
            SELECT *, {_fingerprint("total")} AS counter, {_fingerprint("last")} AS call,
                lag(total) OVER (PARTITION BY file_id, is_record ORDER BY line) AS before
            FROM lines LEFT JOIN sessions USING (file_id) WHERE has_usage
        ), baselines AS (
            -- The parent's total when the fork was made, from which the fork's counter goes on.
            SELECT fork.file_id, arg_max(earlier.total, earlier.line) AS baseline
            FROM sessions AS fork JOIN events AS earlier
                ON earlier.session = fork.parent AND earlier.timestamp <= fork.opened
            WHERE fork.spawner IS NULL AND earlier.total IS NOT NULL GROUP BY ALL
        ), continued AS (
            SELECT *, coalesce(
                before, if(baseline.input_tokens < total.input_tokens, baseline, NULL)
            ) AS previous
            FROM events LEFT JOIN baselines USING (file_id)
        ), judged AS (
            SELECT *, total.input_tokens < previous.input_tokens AS restarted,
                parent IS NOT NULL AND (
                    timestamp < opened
                    OR previous IS NULL AND call IS NULL
                    OR if(parent IN (SELECT session FROM sessions), EXISTS (
                        FROM events AS earlier
                        WHERE earlier.session = own.parent AND earlier.counter = own.counter
                            AND earlier.timestamp <= own.opened + {_PAUSE}
                    ), line < coalesce(first_pause, line + 1))
                ) AS inherited,
                -- Newer versions record each call twice, in two kinds of row.
                is_record AND bool_or(NOT is_record) OVER (PARTITION BY file_id, call) AS told_twice
            FROM continued AS own
        ), calls AS (
            SELECT *, if(call IS NULL, {{{_SINCE_PREVIOUS}}}, last) AS used FROM judged
        )
        SELECT
            file_id, line, timestamp, model,
            coalesce(response_id, coalesce(session, 'file-' || file_id) || '/' || counter)
                AS request_id,
            -line AS preference,
            CASE WHEN told_twice OR bool_or(inherited) OVER (
                PARTITION BY file_id, coalesce(counter, line::VARCHAR)
            ) OR used.input_tokens = 0 AND used.output_tokens = 0 THEN 'other' END AS kind,
            model_provider AS provider,
            tier AS service_tier,
            if(spawner IS NULL, session, coalesce(root, spawner)) AS conversation_id,
            if(spawner IS NULL, NULL, session) AS thread_id,
            cwd AS project_id,
            coalesce(originator, 'codex') AS client,
            {", ".join(f"used.{own} AS {name}" for name, own in _COUNTS.items())}
        FROM calls
        UNION ALL BY NAME
        SELECT file_id, line, 'other' AS kind FROM lines WHERE NOT has_usage
    """,
)
