"""Scenarios as the rows of an editable table, one workload a row, every cell as it was typed."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from cachemeter.common.errors import InputError
from cachemeter.estimates.fields import LABELS, as_typed, nested, typed_inputs
from cachemeter.estimates.plan import ScenarioInputs
from cachemeter.estimates.request import EstimateRequest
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
COLUMNS = ("scenario", "name", *FIELD_COLUMNS, "also", "others")
_INHERITED = ("requestsPerMonth", "outputTokensPerRequest")


def row_of(scenario: str, typed: Mapping[str, Any]) -> Row:
    """`typed` holds a workload's inputs by path."""
    others = {p: v for p, v in typed.items() if p not in COLUMNS and not p.startswith("currency.")}
    return {
        **{column: typed.get(column) for column in COLUMNS},
        "scenario": scenario,
        "model": typed.get("model", SAMPLE_MODEL),
        "also": "; ".join(f"{LABELS[path]}: {value}" for path, value in others.items()),
        "others": json.dumps(others),
    }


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
