"""An estimate's inputs as a flat list, as forms, flags and tables have them."""

import re
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from pydantic import BaseModel

from cachemeter.common.errors import respelt
from cachemeter.common.formatting import figure, percent
from cachemeter.estimates.json_values import given

LABELS = {
    "model": "Model",
    "requestsPerMonth": "Requests a month",
    "requestsPerSecond": "Requests a second",
    "inputTokensPerRequest": "Input tokens a request",
    "outputTokensPerRequest": "Output tokens a request",
    "cacheHitRate": "Cache hit rate",
    "cacheWriteRate": "Share of input written",
    "cacheTtlSeconds": "Cache lifetime",
    "minimumPrefixTokens": "Minimum prefix tokens",
    "batchShare": "Batch share",
    "batchDiscount": "Batch discount",
    "discount": "Negotiated discount",
    "pricedOn": "Prices as of",
    "traffic.prefixTokens": "Shared prefix tokens",
    "traffic.distinctPrefixes": "Distinct prefixes",
    "traffic.ttlSeconds": "Cache lifetime",
    "traffic.activeHoursPerDay": "Active hours a day",
    "traffic.conversation.turns": "Turns a conversation",
    "traffic.conversation.tokensPerTurn": "Tokens added a turn",
    "traffic.conversation.pauseSeconds": "Pause between turns",
    "traffic.explicitCache": "Use an explicit cache",
    "traffic.storagePerMillionHour": "Storage price an hour",
    "pricing.inputPerMillion": "Input price",
    "pricing.outputPerMillion": "Output price",
    "pricing.cacheReadPerMillion": "Cache read price",
    "pricing.cacheWritePerMillion": "Cache write price",
    "baseline.label": "Baseline name",
    "baseline.model": "Baseline model",
    "baseline.inputPerMillion": "Baseline input price",
    "baseline.outputPerMillion": "Baseline output price",
    "baseline.cacheHitRate": "Baseline hit rate",
    "baseline.cacheReadMultiplier": "Baseline read multiplier",
    "baseline.cacheWriteRate": "Baseline share written",
    "baseline.cacheTtlSeconds": "Baseline cache lifetime",
    "baseline.batchShare": "Baseline batch share",
    "baseline.batchDiscount": "Baseline batch discount",
    "baseline.discount": "Baseline discount",
    "currency.code": "Currency",
    "currency.perUsd": "Rate to the US dollar",
    "forecast.months": "Months",
    "forecast.start": "First month",
    "forecast.monthlyGrowth": "Growth a month",
    "forecast.monthlyBudget": "Budget a month",
    "forecast.startHitRate": "Starting hit rate",
    "forecast.rampMonths": "Months to full hit rate",
    "forecast.oneOffCost": "One-off cost",
}

_GROUP_LABELS = {"traffic": "Shared prefix tokens", "compareModels": "Models to compare"}
_SHARE_ENDINGS = ("Rate", "Share", "iscount", "Growth")
_LONG_NUMBER = re.compile(r"(?<![\w.,])([\d,]+\.\d{5,}|[\d,]{3,}\.\d{3,})(%?)(?![\w.,])")
_ALTERNATIVES = {
    "requestsPerMonth": "requestsPerSecond",
    "requestsPerSecond": "requestsPerMonth",
    "cacheHitRate": "traffic",
    "traffic": "cacheHitRate",
}


def label_for(path: str) -> str:
    """What a person calls the field in a message."""
    path = path.removeprefix("estimate.")
    known = LABELS.get(path) or LABELS.get(f"forecast.{path}") or _GROUP_LABELS.get(path, path)
    return f"“{known}”"


def labelled(message: str) -> str:
    return respelt(message, label_for).replace("`", "")


def nested(flat: Mapping[str, object]) -> dict[str, Any]:
    """From dotted paths to objects. A blank value is one that was not given."""
    document: dict[str, Any] = {}
    for path, value in flat.items():
        if value is None or value is False or not str(value).strip():
            continue
        *parents, name = path.split(".")
        holder = document
        for parent in parents:
            holder = holder.setdefault(parent, {})
        holder[name] = value
    return document


def flattened(document: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in document.items():
        is_object = isinstance(value, Mapping)
        flat |= flattened(value, f"{prefix}{name}.") if is_object else {prefix + name: value}
    return flat


def typed_inputs(inputs: BaseModel, prefix: str = "") -> dict[str, Any]:
    """The given fields as a person would type them, with no digit lost."""
    flat = flattened(given(inputs), prefix)
    return {path: as_typed(path, value) for path, value in flat.items()}


def as_typed(path: str, value: object) -> object:
    if isinstance(value, bool) or not isinstance(value, int | float | Decimal):
        return value
    number = Decimal(str(value)).normalize()
    if path.endswith(_SHARE_ENDINGS):
        return f"{(number * 100).normalize():f}%"
    if path.endswith("Seconds"):
        size, unit = next(
            ((s, u) for s, u in ((3600, "h"), (60, "m")) if number and not number % s), (1, "s")
        )
        return f"{round(number / size, 6).normalize():f}{unit}"
    # Where counts are typed 2.125 is ambiguous, and where prices are typed 2,125 is.
    if "illion" in path or path.endswith("perUsd"):
        return f"{number:f}"
    return f"{number:,f}{'0' if number.as_tuple().exponent == -3 else ''}"


def brief(typed: str) -> str:
    """Text from `as_typed` with its long decimals rounded, to be shown in place of it."""

    def short(match: re.Match[str]) -> str:
        number = Decimal(match[1].replace(",", ""))
        return percent(number / 100, 2) if match[2] else figure(number, 3)

    return _LONG_NUMBER.sub(short, typed)


def overlaid(document: Mapping[str, Any], flat: Mapping[str, object]) -> dict[str, Any]:
    """A document with further fields, each of which displaces the one it is an alternative to."""
    changes = nested(flat)
    displaced = {_ALTERNATIVES[name] for name in changes if name in _ALTERNATIVES}
    return _merged({n: value for n, value in document.items() if n not in displaced}, changes)


def _merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    inner = {
        name: _merged(base[name], value)
        for name, value in changes.items()
        if isinstance(value, dict) and isinstance(base.get(name), dict)
    }
    return {**base, **changes, **inner}
