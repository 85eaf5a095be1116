"""Scenarios as the rows of an editable table, one workload a row, every cell as it was typed."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from cachemeter.common.errors import InputError
from cachemeter.estimates.fields import LABELS, as_typed, brief, nested, typed_inputs
from cachemeter.estimates.plan import ScenarioInputs
from cachemeter.estimates.request import EstimateRequest
from cachemeter.estimates.written_share import Shares
from cachemeter.pricing.model import SAMPLE_MODEL

Row = dict[str, Any]
FIELD_COLUMNS = {
    "model": "Model",
    "requestsPerMonth": "Requests",
    "inputTokensPerRequest": "Input",
    "outputTokensPerRequest": "Output",
    "cacheHitRate": "Hit rate",
    "cacheWriteRate": "Written",
    "cacheTtlSeconds": "Lifetime",
    "batchShare": "Batch",
    "discount": "Discount",
}
# `others` holds, as JSON, the inputs that have no column. `also` says so to the reader.
# `shares` holds the two shares that the row began with, while the written one follows them.
COLUMNS = ("scenario", "name", *FIELD_COLUMNS, "also", "others", "shares")
_FIGURES = [column for column in FIELD_COLUMNS if column != "model"]
_INHERITED = ("requestsPerMonth", "outputTokensPerRequest")


def row_of(scenario: str, typed: Mapping[str, Any]) -> Row:
    """`typed` holds a workload's inputs by path."""
    others = {p: v for p, v in typed.items() if p not in COLUMNS and not p.startswith("currency.")}
    return {
        **{column: typed.get(column) for column in COLUMNS},
        "scenario": scenario,
        "model": typed.get("model", SAMPLE_MODEL),
        "also": "; ".join(f"{LABELS[path]}: {brief(str(value))}" for path, value in others.items()),
        "others": json.dumps(others),
        "shares": json.dumps(Shares.of(typed)),
    }


def rounded_row(row: Row) -> Row:
    """To show. `exact` carries the row as it is."""
    return row | {c: brief(row[c]) for c in _FIGURES if row[c]} | {"exact": json.dumps(row)}


def edited_row(shown: Mapping[Any, Any]) -> Row:
    """A `rounded_row` after the user's edits. A cell that they left alone keeps every digit."""
    row = {column: shown[column] for column in COLUMNS}
    was = json.loads(shown["exact"] or "{}")
    row |= {c: was[c] for c in _FIGURES if was.get(c) and row[c] == brief(was[c])}
    if shares := json.loads(row["shares"] or "null"):
        if row["cacheWriteRate"] != was["cacheWriteRate"]:
            row["shares"] = None
        elif row["cacheHitRate"] != was["cacheHitRate"]:
            row["cacheWriteRate"] = Shares(*shares).written_at(row["cacheHitRate"] or "") or None
    return row


def monthly_inputs(request: EstimateRequest) -> dict[str, Any]:
    """The request as typed, with its volume by the month, as the table has it."""
    typed = typed_inputs(request)
    typed.pop("requestsPerSecond", None)
    return typed | {"requestsPerMonth": as_typed("requestsPerMonth", request.monthly_requests)}


def rows_of(scenarios: Iterable[ScenarioInputs]) -> list[Row]:
    return [row_of(s.name, monthly_inputs(workload)) for s in scenarios for workload in s.workloads]


def scenarios_of(rows: Iterable[Row], estimate: EstimateRequest) -> list[dict[str, Any]]:
    """Rows with one name are one scenario. A blank volume or output is that of `estimate`."""
    current = monthly_inputs(estimate)
    inherited = {path: current[path] for path in _INHERITED}
    workloads: dict[str, list[dict[str, Any]]] = {}
    for position, row in enumerate(rows, 1):
        cells = {
            c: row[c].strip() for c in COLUMNS if isinstance(row.get(c), str) and row[c].strip()
        }
        if cells.keys() <= {"model"}:
            continue
        if "scenario" not in cells:
            raise InputError(f"Row {position} needs the name of its scenario.")
        typed = {column: cells[column] for column in ("name", *FIELD_COLUMNS) if column in cells}
        others = json.loads(cells.get("others", "{}"))
        workloads.setdefault(cells["scenario"], []).append(nested(inherited | others | typed))
    return [{"name": name, "workloads": listed} for name, listed in workloads.items()]
