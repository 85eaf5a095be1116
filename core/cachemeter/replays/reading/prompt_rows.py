"""Finding the request, and what was logged about it, in one row of a log with prompts."""

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

from cachemeter.common.errors import InputError
from cachemeter.logs.formats.base import plain_name
from cachemeter.logs.formats.table import FIELDS
from cachemeter.prompts.bodies import Request, is_request
from cachemeter.prompts.bodies.dialect import at
from cachemeter.replays.reading.records import JSON_FAULTS, decoded
from cachemeter.replays.traffic import UNREPORTED

Row = dict[str, Any]

_BODY_PATHS = (
    ("request",),
    ("request", "body"),
    ("request_body",),
    ("requestBody",),
    ("body",),
    ("params",),
    ("proxy_server_request",),
    ("proxy_server_request", "body"),
    ("input", "inputBodyJson"),
)
_TEXT_KEYS = ("prompt", "prompt_text", "text_input", "input")
_USAGE_PATHS = (
    ("usage",),
    ("message", "usage"),
    ("response", "usage"),
    ("response", "body", "usage"),
    ("response_body", "usage"),
    ("usageMetadata",),
    ("response", "usageMetadata"),
    ("output", "outputBodyJson", "usage"),
    ("metadata", "usage_object"),
)
# The usage objects that report cache reads and writes apart from `input_tokens`.
_BESIDE_INPUT = (
    ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"),
    ("inputTokens", "cacheReadInputTokens", "cacheWriteInputTokens"),
)
_READ_DETAILS = (
    ("prompt_tokens_details", "cached_tokens"),
    ("input_tokens_details", "cached_tokens"),
    ("cachedContentTokenCount",),
)
_OTHER_NAMES = {"key_id": "api_key", "timestamp": "created_time", "model": "model_version"}
_WANTED = (
    *("timestamp", "model", "key_id", "project_id", "request_id", "status"),
    *("input_tokens", "output_tokens", "cache_read_tokens"),
)


class Usage(NamedTuple):
    input_tokens: int = UNREPORTED
    read_tokens: int = UNREPORTED
    output_tokens: int = UNREPORTED


def request_in(row: object) -> Request | None:
    """The request body, messages or prompt that a row holds, or that it is."""
    if not isinstance(row, dict):
        return row if isinstance(row, list) and is_request(row) else None
    for holder in (*filter(None, (_unpacked(at(row, path)) for path in _BODY_PATHS)), row):
        if (request := _as_request(holder)) is not None:
            return request
    return None


def holds_prompts(sample: list[object]) -> bool:
    """Whether rows with a prompt outnumber those that have only usage."""
    balance = 0
    for row in sample:
        if not is_other_span(row):
            try:
                has_request = request_in(row) is not None
            except InputError:
                has_request = True
            is_usage = isinstance(row, dict) and usage_in(row) != Usage()
            balance += 1 if has_request else -is_usage
    return balance > 0


def is_other_span(row: object) -> bool:
    """Tracing tools log the steps around a model's call too, each with its input."""
    return (
        isinstance(row, dict) and "traceId" in row and row.get("type") not in (None, "GENERATION")
    )


def named_fields(row: Row) -> Row:
    """The row's plain values, by the request table's name for them."""
    fields: Row = {}
    for field, key in _spelled(tuple(row)):
        if field not in fields and isinstance(row[key], str | int | float):
            fields[field] = row[key]
    return fields


def usage_in(row: Row) -> Usage:
    objects = (_unpacked(at(row, path)) for path in _USAGE_PATHS)
    usage = next((found for found in objects if isinstance(found, dict) and found), row)
    fields = named_fields(usage)
    output = _count(fields.get("output_tokens"))
    if "promptTokenCount" in usage:
        parts = (usage.get("candidatesTokenCount"), usage.get("thoughtsTokenCount"))
        output = sum(max(0, _count(part)) for part in parts)
    for names in _BESIDE_INPUT:
        plain, read, written = (_count(usage.get(name)) for name in names)
        if plain != UNREPORTED and (read, written) != (UNREPORTED, UNREPORTED):
            return Usage(plain + max(0, read) + max(0, written), read, output)
    reads = (*(at(usage, path) for path in _READ_DETAILS), fields.get("cache_read_tokens"))
    read = max(map(_count, reads))
    return Usage(_count(fields.get("input_tokens")), read, output)


def _as_request(holder: object) -> Request | None:
    if not isinstance(holder, dict):
        return holder if isinstance(holder, list) and is_request(holder) else None
    if isinstance(holder.get("messages"), list) and holder["messages"]:
        return holder
    for key in ("messages", "prompt", "input"):
        inner = _unpacked(holder.get(key))
        if isinstance(inner, list) and key == "input" and is_request(holder):
            return holder
        if isinstance(inner, list | dict) and is_request(inner):
            return inner
    if holder.get("contents") or (holder.get("input") and "instructions" in holder):
        return holder if is_request(holder) else None
    texts = (holder.get(key) for key in _TEXT_KEYS)
    return next((text for text in texts if isinstance(text, str) and text), None)


def _unpacked(value: object) -> object:
    """Exports often keep a body as JSON inside a string."""
    if isinstance(value, str) and value.startswith(("{", "[")):
        with suppress(*JSON_FAULTS):
            return decoded(value.encode(errors="surrogatepass"))
    return value


@lru_cache(maxsize=256)
def _spelled(keys: tuple[str, ...]) -> list[tuple[str, str]]:
    present = {plain_name(key): key for key in keys}
    return [(field, present[name]) for field, name in _spellings() if name in present]


def _spellings() -> Iterator[tuple[str, str]]:
    for field in _WANTED:
        names = f"{field} {FIELDS[field].other_names} {_OTHER_NAMES.get(field, '')}"
        yield from ((field, plain_name(name)) for name in names.split())


def _count(value: object) -> int:
    try:
        number = float(str(value))
    except ValueError:
        return UNREPORTED
    return int(number) if 0 <= number <= 10**9 else UNREPORTED
