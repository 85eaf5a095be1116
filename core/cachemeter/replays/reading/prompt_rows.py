"""Finding the request, and what was logged about it, in one row of a log with prompts."""

import json
import re
from contextlib import suppress
from functools import lru_cache
from typing import Any

from cachemeter.common.errors import InputError
from cachemeter.logs.formats.base import plain_name
from cachemeter.logs.formats.table_fields import FIELDS
from cachemeter.prompts.bodies import Request, is_request
from cachemeter.replays.reading.records import JSON_FAULTS, decoded
from cachemeter.replays.reading.usage import MOST_TOKENS, Usage, is_plain
from cachemeter.replays.traffic import UNREPORTED

Row = dict[str, Any]

_BODY_KEYS = ("request", "request_body", "requestBody", "body", "params", "proxy_server_request")
_TEXT_KEYS = ("prompt", "prompt_text", "text_input", "input")
_SYSTEM_KEYS = ("system", "system_prompt", "instructions")
_RESPONSE_KEYS = ("response", "response_body", "body", "output", "outputBodyJson", "message")
_USAGE_KEYS = ("usage", "usageMetadata", "usage_metadata", "usage_object")
_COUNTS = ("input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens")
# The fields that are read, each with any names beyond those that a table may use.
_FIELDS_READ = {
    "timestamp": "create_time",
    "model": "model_version",
    "key_id": "api_key",
    "project_id": "",
    "request_id": "",
    "status": "",
    "input_tokens": "input_usage",
    "output_tokens": "output_usage",
    "cache_read_tokens": "",
    "cache_write_tokens": "",
}
_TIME_OF_DAY = re.compile(r"\d\d:\d\d")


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
    usage = next((found for found in objects if isinstance(found, dict) and found), None)
    if usage is None:
        counts = (key for key in row if "okens" in key and not key.startswith("max"))
        usage = {key: row[key] for key in counts if _count(row[key]) != UNREPORTED}
    fields = _named(row) | _named(usage)
    input_tokens, read, written, output = (_count(fields.get(name)) for name in _COUNTS)
    if not any(_count(value) > 0 for value in usage.values()):
        return Usage(input_tokens, read, written, output)
    return Usage(input_tokens, read, written, output, json.dumps(usage), is_plain(usage))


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
        for field, more in _FIELDS_READ.items()
        for name in reversed(f"{field} {FIELDS[field].other_names} {more}".split())
        if plain_name(name) in present
    ]


def _count(value: object) -> int:
    if not isinstance(value, str | int | float):
        return UNREPORTED
    try:
        number = float(value)
    except (ValueError, OverflowError):
        return UNREPORTED
    return int(number) if 0 <= number <= MOST_TOKENS else UNREPORTED
