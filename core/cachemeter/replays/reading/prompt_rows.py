"""Finding the request, and what was logged about it, in one row of a log with prompts."""

import re
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

from cachemeter.common.errors import InputError
from cachemeter.logs.formats.base import plain_name
from cachemeter.logs.formats.table_fields import FIELDS
from cachemeter.prompts.bodies import Request, is_request
from cachemeter.replays.reading.records import JSON_FAULTS, decoded
from cachemeter.replays.traffic import UNREPORTED

Row = dict[str, Any]

_BODY_KEYS = ("request", "request_body", "requestBody", "body", "params", "proxy_server_request")
_TEXT_KEYS = ("prompt", "prompt_text", "text_input", "input")
_SYSTEM_KEYS = ("system", "system_prompt", "instructions")
_RESPONSE_KEYS = ("response", "response_body", "body", "output", "outputBodyJson", "message")
_USAGE_KEYS = ("usage", "usageMetadata", "usage_object")
# The usage objects that report cache reads and writes apart from the input.
_BESIDE_INPUT = (
    ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"),
    ("inputTokens", "cacheReadInputTokens", "cacheWriteInputTokens"),
)
_READ_DETAILS = ("prompt_tokens_details", "input_tokens_details")
# Names beyond those that any table may use.
_MORE_NAMES = {
    "timestamp": "create_time",
    "model": "model_version",
    "key_id": "api_key",
    "project_id": "",
    "request_id": "",
    "status": "",
    "input_tokens": "input_usage",
    "output_tokens": "output_usage",
    "cache_read_tokens": "cached_content_token_count num_cached_tokens",
    "cache_write_tokens": "",
}
_TIME_OF_DAY = re.compile(r"\d\d:\d\d")


class Usage(NamedTuple):
    input_tokens: int = UNREPORTED
    read_tokens: int = UNREPORTED
    written_tokens: int = UNREPORTED
    output_tokens: int = UNREPORTED


def request_in(row: object) -> Request | None:
    """The request body, messages or prompt that a row holds, or that it is."""
    found = (_as_request(holder) for holder in (*_bodies(row), row))
    return next((request for request in found if request is not None), None)


def prompt_vote(row: object) -> int:
    """1 for a row with a prompt, even a malformed one, -1 for one with only usage, or else 0."""
    if is_other_span(row):
        return 0
    try:
        if request_in(row) is not None:
            return 1
    except InputError:
        return 1
    return -(isinstance(row, dict) and usage_in(row) != Usage())


def is_other_span(row: object) -> bool:
    """Tracing tools log the steps around a model's call too, each with its input."""
    kind = row.get("type") if isinstance(row, dict) and "traceId" in row else None
    return kind not in (None, "GENERATION")


def logged_fields(row: Row) -> Row:
    """By the request table's names: from the row, or else from its request or its response."""
    fields: Row = {}
    for response in _nested(row, _RESPONSE_KEYS):
        fields |= _named(response)
    for body in _bodies(row):
        if isinstance(body, dict) and (model := _named(body).get("model")):
            fields["model"] = model
    fields |= _named(row)
    if "date" in row and _TIME_OF_DAY.match(str(row.get("time"))):
        fields["timestamp"] = f"{row['date']} {row['time']}"
    return fields


def usage_in(row: Row) -> Usage:
    holders = (row, *_nested(row, (*_RESPONSE_KEYS, "metadata")))
    objects = (_unpacked(holder.get(key)) for holder in holders for key in _USAGE_KEYS)
    usage = next((found for found in objects if isinstance(found, dict) and found), row)
    fields = _named(usage)
    output = _count(fields.get("output_tokens"))
    if "promptTokenCount" in usage:
        output = _sum(usage, "candidatesTokenCount", "thoughtsTokenCount")
        fields["input_tokens"] = _sum(usage, "promptTokenCount", "toolUsePromptTokenCount")
    for names in _BESIDE_INPUT:
        plain, read, written = (_count(usage.get(name)) for name in names)
        if plain != UNREPORTED and (read, written) != (UNREPORTED, UNREPORTED):
            return Usage(plain + max(0, read) + max(0, written), read, written, output)
    details = [_named(usage[key]) for key in _READ_DETAILS if isinstance(usage.get(key), dict)]
    read, written = (
        max(_count(part.get(name)) for part in (fields, *details))
        for name in ("cache_read_tokens", "cache_write_tokens")
    )
    return Usage(_count(fields.get("input_tokens")), read, written, output)


def _bodies(row: object) -> list[object]:
    if not isinstance(row, dict):
        return []
    bodies = [_unpacked(row[key]) for key in _BODY_KEYS if key in row]
    holders = (*bodies, row.get("input"))
    inner = (
        b.get(key) for b in holders if isinstance(b, dict) for key in ("body", "inputBodyJson")
    )
    return [body for body in (*map(_unpacked, inner), *bodies) if body]


def _nested(row: Row, keys: tuple[str, ...]) -> list[Row]:
    """The objects under those keys, one and two levels down."""
    first = [inner for key in keys if key in row and isinstance(inner := _unpacked(row[key]), dict)]
    return first + [one[key] for one in first for key in keys if isinstance(one.get(key), dict)]


def _as_request(holder: object) -> Request | None:
    if not isinstance(holder, dict):
        return holder if isinstance(holder, list) and is_request(holder) else None
    if isinstance(holder.get("messages"), list) and holder["messages"]:
        return holder
    given = holder.get("input")
    is_responses = given and (isinstance(given, list) or holder.keys() & {"instructions", "tools"})
    if (is_responses or holder.get("contents")) and is_request(holder):
        return holder
    for key in ("messages", "prompt", "input"):
        if isinstance(inner := _unpacked(holder.get(key)), list | dict) and is_request(inner):
            return inner
    text, system = _first_text(holder, _TEXT_KEYS), _first_text(holder, _SYSTEM_KEYS)
    if text and system:
        return [{"role": "system", "content": system}, {"role": "user", "content": text}]
    return text


def _first_text(holder: Row, keys: tuple[str, ...]) -> str | None:
    return next((text for key in keys if isinstance(text := holder.get(key), str) and text), None)


def _unpacked(value: object) -> object:
    """Exports often keep a body as JSON inside a string."""
    if isinstance(value, str) and value.startswith(("{", "[")):
        with suppress(*JSON_FAULTS):
            return decoded(value.encode(errors="surrogatepass"))
    return value


def _named(values: Row) -> Row:
    """A key such as `prompt` names a count in some logs, but holds text in these."""
    return {
        field: value
        for field, key in _spelled(tuple(values))
        if isinstance(value := values[key], str | int | float)
        and not (field.endswith("_tokens") and (key in _TEXT_KEYS or _count(value) == UNREPORTED))
    }


@lru_cache(maxsize=256)
def _spelled(keys: tuple[str, ...]) -> list[tuple[str, str]]:
    """Each field with a key that names it, the best name last."""
    present = {plain_name(key): key for key in keys}
    return [
        (field, present[plain_name(name)])
        for field, more in _MORE_NAMES.items()
        for name in reversed(f"{field} {FIELDS[field].other_names} {more}".split())
        if plain_name(name) in present
    ]


def _sum(usage: Row, *names: str) -> int:
    return sum(max(0, _count(usage.get(name))) for name in names)


def _count(value: object) -> int:
    if not isinstance(value, str | int | float):
        return UNREPORTED
    try:
        number = float(value)
    except (ValueError, OverflowError):
        return UNREPORTED
    return int(number) if 0 <= number <= 10**9 else UNREPORTED
