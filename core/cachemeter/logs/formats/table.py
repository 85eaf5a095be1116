"""Any other table, read by common column names or by the user's own mapping."""

import re
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from functools import lru_cache
from typing import Any

from cachemeter.common.errors import InputError, quoted
from cachemeter.logs.formats.base import TEXT, Format, plain_name, unless_row_number
from cachemeter.logs.formats.table_fields import FIELDS, MEASURES, TAG
from cachemeter.logs.sql import identifier, literal, literals, select_list

# A column's name or, in nested JSON, the keys that lead to it.
Column = tuple[str, ...]

_CLOCK = re.compile(r"\d\d?:\d\d(:[\d.,]+)?( ?[ap]m)?", re.I)
_CLOCK_FORMATS = ("%H:%M:%S", "%H:%M", "%H:%M:%S.%f", "%I:%M:%S %p", "%I:%M %p")
# No request is this long, so such a row is a sum.
_LARGEST_REQUEST_TOKENS = 2_100_000
_OF_ONE_REQUEST = {"request_id", "time_of_day", "status", "total_ms", "ttft_ms", "streamed"}
_SIZES = ("prompt_tokens", *MEASURES)
_MAX_TAG_COLUMNS = 200
_CURRENCY_SIGNS = {
    "EUR": "€|eur",
    "GBP": "£|gbp",
    "PKR": "pkr|^rs",
    "INR": "₹",
    "JPY": "¥",
    "USD": "[$]",
}


def field_named(name: str) -> str:
    """The field that a user means, by its own name or any common one, such as prompt_tokens."""
    if name in FIELDS or name.startswith(TAG):
        return name
    spellings = {other: field for field in FIELDS for other in _spellings(field)}
    if field := spellings.get(plain_name(name)):
        return field
    close = get_close_matches(plain_name(name), spellings, n=1)
    hint = f"Did you mean {spellings[close[0]]}?" if close else f"Use {', '.join(FIELDS)}."
    raise InputError(f"`columns`: {quoted(name)} is not a field. {hint}")


def match_columns(first: Mapping[Column, Any], chosen: Mapping[str, str]) -> dict[str, Column]:
    """The column for each field, given each column's first value and the user's choices."""
    by_name = {plain_name(column[-1].rpartition(".")[2]): column for column in list(first)[::-1]}
    by_name |= {plain_name("".join(column)): column for column in list(first)[::-1]}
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
    tags = {
        column[1].casefold(): column
        for column in list(first)[:_MAX_TAG_COLUMNS]
        if column[0] == "metadata" and len(column) == 2
    }
    matches: dict[str, Column] = {f"{TAG}{column[1]}": column for column in tags.values()}
    if any(column[0].startswith("metadata.") for column in first):
        matches["metadata"] = ("metadata",)
    for field, column in matched.items():
        # Headers match whatever their punctuation, so a space avoids the engine's own names.
        is_reserved = column[0].casefold() in ("line", "file_id")
        matches[field] = (f"{column[0]} ", *column[1:]) if is_reserved else column
    if len(cost) == 1 and any(re.search(sign, clues[1]) for sign in _CURRENCY_SIGNS.values()):
        # The same cell again, as text.
        matches["cost_text"] = (f"{cost[0]} ",)
    return _format(tuple(matches.items()), next(shown, "USD"))


def unused_measures(
    columns: Iterable[str], fields: Mapping[str, str], chosen: Mapping[str, str]
) -> list[str]:
    """Columns that sound like cache counts or tokens, and that the user has not passed over."""
    unused = [name for name in columns if name not in fields.values()] if not chosen else []
    is_read = any(field in fields for field in MEASURES)
    return [name for name in unused if is_read and re.search("cache|tokens", name, re.I)]


@lru_cache(maxsize=256)
def _spellings(field: str) -> list[str]:
    return [plain_name(name) for name in (field, *FIELDS[field].other_names.split())]


def _fits(field: str, column: Column, value: Any) -> bool:
    """Whether a column that has the field's name can be what the field means."""
    nested = len(column) > 1 or "." in column[0]
    if field == "request_id" and nested:
        return False
    if plain_name(column[-1]) in ("input", "prompt", "output", "completion", "cached"):
        # These may hold the text itself.
        return bool(re.fullmatch(r"[\d., ]+", str(value)))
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
    """From the SQL for each field that the table has, to the SQL for each output."""
    # A row with a day, and nothing that only one request has, is likely to be that day's sum.
    is_day = re.search(r'(date|day)"$', values.get("timestamp", ""), re.I)
    _settle_measures(values, currency, bool(is_day) and _OF_ONE_REQUEST.isdisjoint(values))
    tags = {
        name.removeprefix(TAG): values.pop(name) for name in list(values) if name.startswith(TAG)
    }
    if tags:
        pairs = ", ".join(f"{literal(name)}, {value}" for name, value in tags.items())
        known = values.get("metadata", "NULL")
        values["metadata"] = f"json_merge_patch(coalesce({known}, '{{}}'), json_object({pairs}))"
    if (clock := values.pop("time_of_day", None)) and "timestamp" in values:
        parsed = f"try_strptime({clock}, {literals(_CLOCK_FORMATS)})"
        values["timestamp"] = f"{values['timestamp']}::DATE + coalesce({parsed}::TIME, '00:00')"
    if status := values.get("status"):
        values["status"] = f"try_cast(split_part({status}, ' ', 1) AS DOUBLE)"
        values["termination_reason"] = f"if({values['status']} IS NULL, lower({status}), NULL)"
    if "key_id" in values:
        values["key_name"] = values["key_id"]
    if "project_id" in values:
        values["project_name"] = values["project_id"]
    if values.get("request_id", "").lower().endswith('."id"'):
        facts = [values[name] for name in ("timestamp", *_SIZES) if name in values]
        values["request_id"] = unless_row_number(values["request_id"], facts[0] if facts else "''")
    if "timestamp" in values and "model" in values:
        values["rejection"] = f"""
            CASE WHEN {values["timestamp"]} IS NULL AND {values["model"]} IS NULL
            THEN 'It has neither a time nor a model, so it may be a total.' END"""
    # Filled later, for a row that turns out to be a total.
    return values | {"kind": "NULL"}


def _settle_measures(values: dict[str, str], currency: str, by_day: bool) -> None:
    given, total = values.get("input_tokens", "NULL"), values.get("total_tokens", "NULL")
    if (reasoning := values.get("reasoning_tokens")) and (output := values.get("output_tokens")):
        is_apart = f"{reasoning} > {output} OR {total} = {given} + {output} + {reasoning}"
        values["output_tokens"] = f"{output} + if({is_apart}, {reasoning}, 0)"
    if "input_tokens" in values and "uncached_tokens" not in values:
        values["prompt_tokens"] = values.pop("input_tokens")
    if "requests" not in values:
        is_sum = f"{values.get('uncached_tokens', given)} > {_LARGEST_REQUEST_TOKENS}"
        if by_day:
            is_sum += f" OR {values['timestamp']}::TIME = '00:00'"
        values["tier_input_tokens"] = f"if({is_sum}, 0, NULL)"
    if searches := values.pop("web_searches", None):
        values["units"] = f"CASE WHEN {searches} > 0 THEN MAP {{'web_searches': {searches}}} END"
    codes = [f"upper({values['currency']})"] if "currency" in values else []
    if text := values.pop("cost_text", None):
        codes += [
            f"if(regexp_matches(lower({text}), '{sign}'), '{code}', NULL)"
            for code, sign in _CURRENCY_SIGNS.items()
        ]
    values["currency"] = f"coalesce({', '.join([*codes, literal(currency)])})"
