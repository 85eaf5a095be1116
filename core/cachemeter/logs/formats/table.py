"""Any other table, read by common column names or by the user's own mapping."""

import re
from collections.abc import Mapping
from difflib import get_close_matches
from functools import lru_cache
from typing import Any, NamedTuple

from cachemeter.common.errors import InputError, quoted
from cachemeter.logs.formats.base import COUNT, FLAG, JSON, NUMBER, TEXT, TIME, Format, plain_name
from cachemeter.logs.sql import identifier, literal, select_list

# A column's name or, in nested JSON, the keys that lead to it.
Column = tuple[str, ...]


class Field(NamedTuple):
    label: str
    kind: str
    other_names: str = ""


FIELDS = {
    "timestamp": Field(
        "Time",
        TIME,
        "datetime created_at start_time started_at request_time request_created_at ts created "
        "time_utc timestamp_utc timestamp_ms date day usage_date time",
    ),
    "time_of_day": Field("Time of day, beside a date", TEXT),
    "model": Field("Model", TEXT, "model_name response_model request_model model_id engine llm"),
    "input_tokens": Field(
        "Input tokens",
        COUNT,
        "prompt_tokens context_tokens tokens_in tokens_input tokens_prompt in_tokens input_length "
        "input_token_count prompt_token_count request_tokens total_input_tokens",
    ),
    "output_tokens": Field(
        "Output tokens",
        COUNT,
        "completion_tokens generated_tokens tokens_generated tokens_out tokens_output out_tokens "
        "tokens_completion output_length output_token_count response_tokens total_output_tokens",
    ),
    "cache_read_tokens": Field(
        "Cache read tokens",
        COUNT,
        "cached_tokens cache_read_input_tokens cached_input_tokens input_cached_tokens cache_read "
        "tokens_cached prompt_cache_read_tokens prompt_cache_hit_tokens cache_hit_tokens "
        "cached_prompt_tokens cache_reads",
    ),
    "cache_write_tokens": Field(
        "Cache write tokens",
        COUNT,
        "cache_creation_input_tokens cache_creation_tokens cache_write_input_tokens cache_write "
        "prompt_cache_write_tokens cache_write_5m_tokens cache_writes",
    ),
    "reported_cost": Field(
        "Cost",
        NUMBER,
        "cost cost_usd total_cost total_cost_usd spend spend_usd usd amount_usd cost_total "
        "cost_eur cost_gbp cost_pkr",
    ),
    "request_id": Field("Request id", TEXT, "req_id generation_id response_id id"),
    "uncached_tokens": Field(
        "Uncached input tokens", COUNT, "uncached_input_tokens input_uncached_tokens"
    ),
    "cache_write_long_tokens": Field("Long-lifetime write tokens", COUNT, "cache_write_1h_tokens"),
    "reasoning_tokens": Field("Reasoning tokens, within output", COUNT, "tokens_reasoning"),
    "total_tokens": Field("Total tokens", COUNT, "tokens token_count"),
    "max_output_tokens": Field("Maximum output", COUNT, "max_tokens max_completion_tokens"),
    "requests": Field(
        "Requests in the row", COUNT, "request_count num_requests api_requests calls"
    ),
    "currency": Field("Currency", TEXT),
    "provider": Field("Provider", TEXT, "provider_name vendor"),
    "service_tier": Field("Service tier", TEXT),
    "region": Field("Region", TEXT, "inference_geo"),
    "key_id": Field("Key", TEXT, "api_key_id api_key_name key_name key"),
    "project_id": Field("Project", TEXT, "project project_name workspace workspace_id"),
    "user_id": Field("User", TEXT, "user end_user username user_email"),
    "conversation_id": Field("Conversation", TEXT, "session_id conversation session chat_id"),
    "thread_id": Field("Thread in the conversation", TEXT, "agent_id"),
    "client": Field("Client", TEXT, "user_agent app application"),
    "status": Field("Status", TEXT, "status_code http_status response_status"),
    "error": Field("Error", TEXT, "error_message error_type"),
    "streamed": Field("Streamed", FLAG, "stream streaming is_stream"),
    "total_ms": Field("Total time, ms", NUMBER, "latency_ms duration_ms response_time_ms delay_ms"),
    "ttft_ms": Field("Time to first token, ms", NUMBER, "time_to_first_token_ms"),
    "is_byok": Field("Own provider key", FLAG, "byok"),
    "web_searches": Field("Web searches", COUNT, "web_search_requests"),
    "metadata": Field("Tags, as JSON", JSON, "tags"),
}
# A table is a log once it has one of these.
MEASURES = ("input_tokens", "uncached_tokens", "output_tokens", "total_tokens", "reported_cost")
TAG = "tag."

_CLOCK = re.compile(r"\d\d?:\d\d(:[\d.,]+)?( ?[ap]m)?", re.I)
_CURRENCY_SIGNS = {"EUR": "€|eur", "GBP": "£|gbp", "PKR": "pkr|^rs", "INR": "₹", "JPY": "¥"}


def check_fields(chosen: Mapping[str, str]) -> None:
    for name in chosen:
        if name not in FIELDS and not name.startswith(TAG):
            spellings = {other: field for field in FIELDS for other in _spellings(field)}
            close = get_close_matches(plain_name(name), spellings, n=1)
            hint = f"Did you mean {spellings[close[0]]}?" if close else f"Use {', '.join(FIELDS)}."
            raise InputError(f"`columns`: {quoted(name)} is not a field. {hint}")


def match_columns(first: Mapping[Column, Any], chosen: Mapping[str, str]) -> dict[str, Column]:
    """The column for each field, given each column's first value and the user's choices."""
    by_name = {plain_name(column[-1].rpartition(".")[2]): column for column in reversed(first)}
    by_name |= {plain_name("".join(column)): column for column in reversed(first)}
    exact = {".".join(column): column for column in first}
    matched = {
        field: column
        for field, name in chosen.items()
        if name and (column := exact.get(name) or by_name.get(plain_name(name)))
    }
    taken = {column for field, column in matched.items() if not field.startswith(TAG)}
    for field in FIELDS:
        if field not in matched and chosen.get(field) != "":
            named = (by_name[name] for name in _spellings(field) if name in by_name)
            fitting = (c for c in named if c not in taken and _fits(field, c, first[c]))
            if column := next(fitting, None):
                matched[field] = column
                taken.add(column)
    clock = by_name.get("time")
    if clock and "time_of_day" not in chosen and _CLOCK.fullmatch(str(first[clock]).strip()):
        matched["time_of_day"] = clock
    return matched


def table_format(matched: Mapping[str, Column], first: Mapping[Column, Any]) -> Format | None:
    if not any(field in matched for field in MEASURES):
        return None
    cost = matched.get("reported_cost", ())
    clues = [".".join(cost).lower(), str(first.get(cost)).lower()]
    shown = (c for c, sign in _CURRENCY_SIGNS.items() if any(re.search(sign, x) for x in clues))
    tags = [column for column in first if column[0].lower().startswith("metadata") and column[1:]]
    own_tags = {f"{TAG}{column[-1]}": column for column in tags}
    return _format(tuple({**own_tags, **matched}.items()), next(shown, "USD"))


@lru_cache(maxsize=256)
def _spellings(field: str) -> list[str]:
    return [plain_name(name) for name in (field, *FIELDS[field].other_names.split())]


def _fits(field: str, column: Column, value: Any) -> bool:
    """Whether a column that has the field's name can be what the field means."""
    nested = len(column) > 1 or "." in column[0]
    if field == "request_id" and nested:
        return False
    if field == "timestamp":
        # A trace may count from its own start.
        return not re.fullmatch(r"\d{1,4}(\.\d+)?", str(value)) and not _CLOCK.fullmatch(str(value))
    return field == "metadata" or not isinstance(value, list | dict)


@lru_cache(maxsize=256)
def _format(matches: tuple[tuple[str, Column], ...], currency: str) -> Format:
    """Cached, so that files with the same columns share a format and are read in one query."""
    shapes: dict[str, Any] = {}
    for field, column in sorted(matches, key=lambda match: match[0] in FIELDS):
        parent = shapes
        for key in column[:-1]:
            parent = parent.setdefault(key, {})
        parent[column[-1]] = FIELDS[field].kind if field in FIELDS else TEXT
    values = {field: ".".join(map(identifier, ("records", *column))) for field, column in matches}
    return Format(
        name="table",
        recognises=lambda record: False,
        columns=shapes,
        sql=f"SELECT file_id, line, {select_list(_outputs(values, currency))} FROM records",
        bodies=("request", "request_body", "body", "messages", "prompt"),
    )


def _outputs(values: dict[str, str], currency: str) -> dict[str, str]:
    tags = {name.removeprefix(TAG): values.pop(name) for name in list(values) if name not in FIELDS}
    if tags:
        pairs = ", ".join(f"{literal(name)}, {value}" for name, value in tags.items())
        known = values.get("metadata", "NULL")
        values["metadata"] = f"json_merge_patch(coalesce({known}, '{{}}'), json_object({pairs}))"
    if "input_tokens" in values and "uncached_tokens" not in values:
        values["prompt_tokens"] = values.pop("input_tokens")
    if (clock := values.pop("time_of_day", None)) and "timestamp" in values:
        parsed = f"try_strptime({clock}, ['%H:%M:%S', '%H:%M', '%H:%M:%S.%f', '%I:%M:%S %p', '%I:%M %p'])"
        values["timestamp"] = f"{values['timestamp']}::DATE + coalesce({parsed}::TIME, '00:00')"
    if searches := values.pop("web_searches", None):
        values["units"] = f"CASE WHEN {searches} > 0 THEN MAP {{'web_searches': {searches}}} END"
    if status := values.get("status"):
        values["status"] = f"try_cast({status} AS DOUBLE)"
        values["termination_reason"] = f"if({values['status']} IS NULL, lower({status}), NULL)"
    if "key_id" in values:
        values["key_name"] = values["key_id"]
    if "project_id" in values:
        values["project_name"] = values["project_id"]
    if request_id := values.get("request_id"):
        # Each month's export may number its rows from 1.
        scope = f"{values['timestamp']}::VARCHAR" if "timestamp" in values else "file_id::VARCHAR"
        values["id_scope"] = f"if(try_cast({request_id} AS INTEGER) IS NULL, NULL, {scope})"
    if "timestamp" in values and "model" in values:
        values["rejection"] = f"""
            CASE WHEN {values["timestamp"]} IS NULL AND {values["model"]} IS NULL
            THEN 'It has neither a time nor a model, so it may be a total.' END"""
    values["currency"] = f"coalesce(upper({values.get('currency', 'NULL')}), '{currency}')"
    return values
