"""Requests as people read them, with each kind of missing value named for what it means."""

import json
from collections.abc import Callable
from functools import partial
from typing import Any

from cachemeter.common.formatting import count, duration, figure, money, rate
from cachemeter.logs.queries.dimensions import DIMENSIONS
from cachemeter.logs.queries.metrics import show
from cachemeter.logs.queries.request_log import RequestPage, Row, is_day_bucket, local_time, tags_of
from cachemeter.logs.queries.selection import Selection
from cachemeter.reports.table import Column, Table

_NOT_RECORDED = "not recorded"
_ms = partial(show, unit="ms")


def request_table(page: RequestPage, selection: Selection) -> Table:
    """A column that the whole log lacks is left out."""
    profile = selection.profile
    # By header: the column that it needs, and how to write it.
    names: dict[str, tuple[str, Callable[[Row], str]]] = {
        f"Time ({page.window.zone.key})": ("timestamp", lambda row: _time(row, selection)[:19]),
        "Model": ("model", lambda row: row["model"] or _NOT_RECORDED),
        "Key": ("key_id", lambda row: _owner(row, "key", selection)),
        "Outcome": ("succeeded", _outcome),
    }
    figures: dict[str, tuple[str, Callable[[Row], str]]] = {
        "Requests": ("bucket_seconds", lambda row: count(row["requests"])),
        "Input": ("input_tokens", lambda row: _tokens(row, "input_tokens")),
        "Cache read": ("cache_read_tokens", _cache_read),
        "Output": ("output_tokens", lambda row: _tokens(row, "output_tokens")),
        "Cost": ("cost", _cost),
        "Took": ("total_ms", lambda row: _or(row["total_ms"], _ms)),
        "TTFT": ("ttft_ms", _ttft),
    }
    return Table(
        [
            Column(header, list(map(write, page.rows)), str if header in figures else None)
            for header, (needed, write) in (names | figures).items()
            if profile.has(needed)
        ]
    )


def describe_request(row: Row, selection: Selection) -> dict[str, dict[str, str]]:
    """Labelled values under headings. A value whose absence says nothing is left out."""

    def given(write: Callable[[Any], str] = str, **labels: str) -> dict[str, str]:
        return {label: write(row[name]) for name, label in labels.items() if row[name] is not None}

    sections = {
        "Request": {
            **given(request_id="Id"),
            "Time": _time(row, selection),
            **given(duration, bucket_seconds="Sums a period of"),
            **({"Requests": count(row["requests"])} if row["bucket_seconds"] else {}),
            "Model": row["model"] or _NOT_RECORDED,
            **given(upstream_model="Upstream model", provider="Provider", region="Region"),
            **given(deployment="Deployment", service_tier="Service tier"),
            **given("; ".join, exclusion_reasons="Deployments passed over"),
            "Key": _owner(row, "key", selection),
            **given(key_id="Key id"),
            "Project": _owner(row, "project", selection),
            **given(project_id="Project id", user_id="User", client="Client"),
            **given(conversation_id="Conversation", thread_id="Thread"),
            **given(file="File", format="Log format"),
        },
        "Tokens": {
            "Input": _tokens(row, "input_tokens"),
            **given(count, uncached_tokens="Uncached"),
            "Cache read": _cache_read(row),
            **given(count, cache_write_tokens="Cache write"),
            **given(count, cache_write_long_tokens="Cache write, long lifetime"),
            "Output": _tokens(row, "output_tokens"),
            **given(count, reasoning_tokens="Of which reasoning", total_tokens="Total"),
            **given(count, max_output_tokens="Most output allowed"),
            **({"Counts": "estimated by the gateway"} if row["tokens_estimated"] else {}),
            **{
                f"Unit: {name}": figure(size) for name, size in (row["units"] or {}).items() if size
            },
        },
        "Cost": {
            "Cost": _cost(row),
            **given(cost_source="Source", priced_as="Priced as"),
            **given(money, catalogue_cost_usd=_catalogue_label(row)),
            **given(money, conservative_cost_usd="Cold cache, most output"),
            **given(unpriced_reason="No catalogue price", usage_fault="Usage fault"),
            **given(_per_million, input_rate="Input rate", output_rate="Output rate"),
            **given(_per_million, cache_read_rate="Read rate", cache_write_rate="Write rate"),
            **given(_per_million, cache_write_long_rate="Long write rate"),
        },
        "Outcome and timing": {
            "Outcome": _outcome(row),
            **given(termination_reason="Ended with", error="Error"),
            **given(lambda flag: "yes" if flag else "no", streamed="Streamed"),
            "Completion time": _or(row["total_ms"], _ms),
            "Time to first token": _ttft(row),
            **given(_ms, first_event_ms="First event", tpot_ms="Each output token"),
            **given(_ms, pre_dispatch_ms="Before dispatch"),
            **given(measurement_version="Measurement version"),
        },
        "Provider attempts": {
            f"{position}. {attempt['provider'] or _NOT_RECORDED}": _attempt(attempt)
            for position, attempt in enumerate(row["attempts"] or (), 1)
        },
        "Tags": {
            tag: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            for tag, value in (tags_of(row) or {}).items()
        },
    }
    return {heading: lines for heading, lines in sections.items() if lines}


def _or(value: Any, write: Callable[[Any], str], absent: str = _NOT_RECORDED) -> str:
    return absent if value is None else write(value)


def _time(row: Row, selection: Selection) -> str:
    moment = local_time(row, selection.window)
    if moment and is_day_bucket(row):
        return f"{moment:%Y-%m-%d}"
    return _or(moment, lambda at: f"{at:%Y-%m-%d %H:%M:%S}.{at.microsecond // 1000:03} {at:%Z}")


def _owner(row: Row, kind: str, selection: Selection) -> str:
    return DIMENSIONS[kind].describe(row[f"{kind}_id"], selection.profile)


def _outcome(row: Row) -> str:
    if row["bucket_seconds"]:
        return "summed"
    status = "" if row["status"] is None else f"{row['status']} "
    if row["succeeded"]:
        return f"{status}ok"
    reason = row["termination_reason"]
    return f"{status}{reason if reason and reason != 'success' else 'failed'}"


def _tokens(row: Row, column: str) -> str:
    return _or(row[column], lambda size: f"{'≈ ' if row['tokens_estimated'] else ''}{count(size)}")


def _cache_read(row: Row) -> str:
    # Only the gateway promises that a null count means a route with no cache.
    is_uncached = row["format"] == "gateway" and row["succeeded"]
    return _or(row["cache_read_tokens"], count, "no cache" if is_uncached else "not reported")


def _ttft(row: Row) -> str:
    return "not streamed" if row["streamed"] is False else _or(row["ttft_ms"], _ms)


def _is_byok(row: Row) -> bool:
    return bool(row["is_byok"]) and row["reported_cost"] is not None


def _cost(row: Row) -> str:
    cost = _or(row["cost"], partial(money, currency=row["currency"]), "unpriced")
    return f"BYOK {cost}" if _is_byok(row) else cost


def _catalogue_label(row: Row) -> str:
    return "Provider's share, estimated" if _is_byok(row) else "At catalogue rates"


def _per_million(price: float) -> str:
    return f"{rate(price)} a million"


def _attempt(attempt: dict[str, Any]) -> str:
    outcome = "failed" if attempt["succeeded"] is False else "ok" if attempt["succeeded"] else None
    parts = (
        attempt["model"],
        attempt["error"] or outcome,
        _or(attempt["input_tokens"], lambda size: f"{count(size)} in", ""),
        _or(attempt["output_tokens"], lambda size: f"{count(size)} out", ""),
        _or(attempt["total_ms"], _ms, ""),
        _or(attempt["cost_usd"], money, "unpriced"),
    )
    return ", ".join(filter(None, parts))
