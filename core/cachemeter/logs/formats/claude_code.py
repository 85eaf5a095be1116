"""Claude Code's transcripts, and its `stream-json` output.

One response is several rows whose output grows, and a resumed session repeats earlier rows in
a new file. All share the message's id, and the one with the most output is kept.
"""

import re

from cachemeter.logs.formats.base import FLAG, JSON, NUMBER, TEXT, TIME, Format, Record, Shape
from cachemeter.logs.formats.usage.anthropic import ANTHROPIC, per_call, with_side_calls
from cachemeter.logs.formats.usage.dialect import parsed
from cachemeter.logs.sql import select_list

# Every declared field costs time in each of thousands of files, so the rare ones stay as JSON.
_USAGE = {**ANTHROPIC.shape, "iterations": JSON}
_MESSAGE: Shape = {"id": TEXT, "model": TEXT, "stop_reason": TEXT, "usage": _USAGE}
# Exact spellings, since many tables have a session id. The last two are the other files that
# lie among the transcripts.
_MARKS = (
    {"sessionId", "parentUuid"},
    {"type", "leafUuid"},
    {"type", "messageId", "snapshot"},
    {"type", "operation", "sessionId"},
    {"type", "session_id", "parent_tool_use_id"},
    {"type", "subtype", "session_id", "tools"},
    {"entries", "originalPath"},
    {"display", "pastedContents"},
)
_SETTINGS = ("permission-mode", "custom-title", "ai-title", "last-prompt", "agent-name")


def _recognises(record: Record) -> bool:
    names = record.fields.keys()
    is_subagents_note = "agentType" in names and not re.search("oken|usage|cost", " ".join(names))
    is_setting = "sessionId" in names and record.fields.get("type") in _SETTINGS
    if is_subagents_note or is_setting or any(keys <= names for keys in _MARKS):
        return True
    return record.has("message.usage.input_tokens") and record.get("type") != "message_start"


# A subagent's responses are also echoed in its parent's file, as progress.
_RESPONSES = f"""
    SELECT * EXCLUDE (reply), reply.* REPLACE (struct_update(
        reply.usage, iterations := {parsed("reply.usage.iterations", ANTHROPIC.shape["iterations"])}
    ) AS usage),
        coalesce(reply.usage.input_tokens, reply.usage.output_tokens) IS NOT NULL
            -- A synthetic message is a notice that Claude Code wrote itself.
            AND reply.model IS DISTINCT FROM '<synthetic>' AS is_response
    FROM (
        SELECT * EXCLUDE (message, data), coalesce(agentId, data.agentId) AS agent,
            data.message.message IS NOT NULL AS is_echo,
            if(is_echo, {parsed("data.message.message", _MESSAGE)}, message) AS reply
        FROM records
    )
"""
_COLUMNS = {
    **ANTHROPIC.values,
    "request_id": "if(is_response, coalesce(nullif(id, ''), requestId, uuid), NULL)",
    "timestamp": "timestamp",
    "model": "model",
    "conversation_id": "if(is_response, coalesce(sessionId, session_id), NULL)",
    "thread_id": """CASE
        WHEN isSidechain OR is_echo THEN coalesce(agent, 'sidechain-' || file_id)
        ELSE coalesce(agent, parent_tool_use_id)
    END""",
    "project_id": "if(is_response, cwd, NULL)",
    "client": "if(is_response, concat('claude-code', '/' || version), NULL)",
    "termination_reason": "stop_reason",
    "succeeded": "true",
    "reported_cost": "costUSD",
    "preference": "usage.output_tokens - if(is_echo, 0.2, if(isSidechain, 0.1, 0))",
    "kind": "if(is_response, NULL, 'other')",
}

FORMAT = Format(
    name="claude-code",
    recognises=_recognises,
    priority=20,
    columns={
        **dict.fromkeys(("uuid", "requestId", "sessionId", "agentId", "cwd", "version"), TEXT),
        **dict.fromkeys(("session_id", "parent_tool_use_id"), TEXT),
        "timestamp": TIME,
        "isSidechain": FLAG,
        "costUSD": NUMBER,
        "message": _MESSAGE,
        "data": {"agentId": TEXT, "message": {"message": JSON}},
    },
    sql=f"""
        SELECT file_id, line, {select_list(per_call(_COLUMNS))}
        FROM ({with_side_calls(_RESPONSES)})
    """,
)
