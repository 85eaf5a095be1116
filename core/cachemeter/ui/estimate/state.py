"""The Estimate page's inputs in the session: reading them, and filling them from elsewhere."""

from collections.abc import Mapping, Sequence
from typing import Any

import streamlit as st

from cachemeter.common.errors import InputError, quoted
from cachemeter.estimates.before_fix import BeforeFix
from cachemeter.estimates.fields import LABELS, brief, nested, typed_inputs
from cachemeter.estimates.handed_over import measured_inputs, measured_row
from cachemeter.estimates.measured import MeasuredWorkload
from cachemeter.estimates.plan import LINK_PARAMETER, VERSION, Plan
from cachemeter.estimates.request import EstimateRequest
from cachemeter.estimates.rows import Row, rows_of, scenarios_of
from cachemeter.estimates.study import Study
from cachemeter.estimates.written_share import Shares
from cachemeter.pricing.model import SAMPLE_MODEL
from cachemeter.ui import display
from cachemeter.ui.handoff import take_label, take_workloads
from cachemeter.ui.prices import price_book

BASELINE = "What I pay today"
TRAFFIC = "Hit rate from traffic"
OWN_RATES = "Own rates"
CACHE = "Cache details"
TERMS = "Batch and discount"
CURRENCY = "Currency"
SECTIONS = {
    BASELINE: [path for path in LABELS if path.startswith("baseline.")],
    TRAFFIC: [path for path in LABELS if path.startswith("traffic.")],
    OWN_RATES: [path for path in LABELS if path.startswith("pricing.")],
    CACHE: ["cacheWriteRate", "cacheTtlSeconds", "minimumPrefixTokens"],
    TERMS: ["batchShare", "batchDiscount", "discount", "pricedOn"],
    CURRENCY: ["currency.code", "currency.perUsd"],
}
FORECAST = [path for path in LABELS if path.startswith("forecast.")]
EXAMPLE = {
    "requestsPerMonth": "1,000,000",
    "inputTokensPerRequest": "2,000",
    "outputTokensPerRequest": "300",
    "cacheHitRate": "60%",
}
_MEASURED = (*EXAMPLE, "cacheWriteRate")
_TRAFFIC_EXAMPLE = {
    "traffic.prefixTokens": "1,500",
    "traffic.distinctPrefixes": "100",
    "traffic.ttlSeconds": "5m",
}
_BLANKS: dict[str, object] = {
    **dict.fromkeys(LABELS, ""),
    **dict.fromkeys(["baseline.model", *SECTIONS[OWN_RATES]]),
    "model": SAMPLE_MODEL,
    "traffic.explicitCache": False,
}


def key(path: str) -> str:
    return f"estimate_{path.replace('.', '_')}"


def get(path: str) -> Any:
    return st.session_state.get(key(path))


def put(path: str, value: object) -> None:
    st.session_state[key(path)] = value


def put_figure(path: str, typed: str) -> None:
    """The box shows it rounded. Until that is edited, `exact` gives every digit."""
    put(path, brief(typed))
    put(f"exact.{path}", typed)


def exact(path: str) -> Any:
    full = get(f"exact.{path}")
    return full if full and brief(full) == get(path) else get(path)


def prepare() -> None:
    """Start from the example, then take whatever another page or a link has sent."""
    if get("started") is None:
        fill(EXAMPLE)
        put("started", True)
    if workloads := take_workloads():
        _take_measured(workloads)
    if token := st.query_params.pop(LINK_PARAMETER, None):
        try:
            restore(Plan.from_link(token), "the link")
        except InputError as error:
            put("refusal", str(error))
    is_as_sent = get("inputTokensPerRequest") == get("sent_size")
    display.label_answers(display.EXAMPLE if is_example() else get("label") if is_as_sent else None)


def is_example() -> bool:
    return not get("origin") and all(get(path) == value for path, value in EXAMPLE.items())


def fill(typed: Mapping[str, Any], origin: str | None = None) -> None:
    """Replace the estimate's inputs, and open the sections that hold any of them."""
    sections = [name for name, paths in SECTIONS.items() if typed.keys() & paths]
    values = _BLANKS | ({} if TRAFFIC in sections else _TRAFFIC_EXAMPLE) | dict(typed)
    for path in (path for path in LABELS if path not in FORECAST):
        is_price = path in SECTIONS[OWN_RATES] and values[path] is not None
        put(path, float(str(values[path])) if is_price else values[path])
        if path in _MEASURED:
            put_figure(path, str(values[path]))
    put("shares", Shares.of(typed))
    put("before_fix", None)
    put("label", None)
    put("sections", sections)
    put("per", "second" if "requestsPerSecond" in typed else "month")
    put("origin", origin)


def restore(plan: Plan, origin: str) -> None:
    request = plan.estimate or plan.scenarios[0].workloads[0]
    if request.traffic and request.cache_ttl_seconds:
        request = request.with_lifetime(request.cache_ttl_seconds).changed(cache_ttl_seconds=None)
    fill(typed_inputs(request.changed(currency=plan.display_currency)), origin)
    forecast = typed_inputs(plan.forecast, "forecast.") if plan.forecast else {}
    for path in FORECAST:
        put(path, forecast.get(path, ""))
    replace_rows(rows_of(plan.scenarios))
    put("focus", plan.focus or (None if plan.estimate else plan.scenarios[0].name))
    put("models", list(plan.compare_models))


def replace_rows(rows: Sequence[Row]) -> None:
    """The table's widget holds edits to the rows it began with, so new rows need a new widget."""
    put("rows", list(rows))
    put("table_edition", (get("table_edition") or 0) + 1)


def request(**assumed: str) -> EstimateRequest:
    sections = get("sections") or ()
    paths = {
        "model",
        volume_path(),
        "inputTokensPerRequest",
        "outputTokensPerRequest",
        "cacheHitRate",
    }
    paths.update(path for name in sections for path in SECTIONS[name])
    if TRAFFIC in sections:
        paths -= {"cacheHitRate", "cacheWriteRate", "cacheTtlSeconds"}
    document = nested({path: exact(path) for path in LABELS if path in paths} | assumed)
    if TRAFFIC in sections:
        document.setdefault("traffic", {})
    return EstimateRequest.check(document, typed=True)


def study(estimate: EstimateRequest, *parts: str) -> Study:
    """With only the named parts of the plan, so that a slip in one tab does not stop another."""
    document: dict[str, Any] = {"version": VERSION, "estimate": estimate}
    focus = get("focus") if "focus" in parts and get("focus") in scenario_names() else None
    if get("rows") and ("scenarios" in parts or focus):
        document |= {"scenarios": scenarios_of(get("rows"), estimate), "focus": focus}
    if "models" in parts and get("models"):
        document["compareModels"] = get("models")
    if "forecast" in parts:
        document |= nested({path: get(path) for path in FORECAST})
    return Study(Plan.check(document, typed=True), price_book())


def open_section(name: str) -> None:
    put("sections", [*(get("sections") or ()), name])


def closed_sections_named_in(message: str) -> list[str]:
    closed = (name for name in SECTIONS if name not in (get("sections") or ()))
    return [name for name in closed if any(f"`{path}`" in message for path in SECTIONS[name])]


def blank_sizes() -> list[str]:
    """The fields that every estimate needs and that nobody has filled in yet."""
    return [path for path in (volume_path(), "outputTokensPerRequest") if not get(path)]


def volume_path() -> str:
    return "requestsPerSecond" if get("per") == "second" else "requestsPerMonth"


def scenario_names() -> list[str]:
    names = (row["scenario"] for row in get("rows") or () if isinstance(row["scenario"], str))
    return [name for name in dict.fromkeys(" ".join(name.split()) for name in names) if name]


def _take_measured(workloads: Sequence[MeasuredWorkload]) -> None:
    is_fix = len(workloads) == 2 and workloads[0].scenario is None
    first, book = workloads[1 if is_fix else 0], price_book()
    is_part = first.scenario is not None and len(workloads) > 1
    whole = f", one part of {quoted(first.scenario)} in the Scenarios tab" if is_part else ""
    fill(measured_inputs(first, book), quoted(first.name) + whole)
    if is_fix:
        put("before_fix", BeforeFix(*(measured_inputs(side, book) for side in workloads)))
    put("label", take_label())
    put("sent_size", get("inputTokensPerRequest"))
    put("tab", "Scenarios" if len(workloads) > 1 and not is_fix else "Overview")
    put("focus", first.scenario if is_part else None)
    sent = [measured_row(workload, book) for workload in workloads] if len(workloads) > 1 else []
    # The user's own rows stay. Those sent before go, unless they were edited since.
    kept = [row for row in get("rows") or () if row not in (get("sent_rows") or ())]
    names = {row["scenario"] for row in sent}
    for position, row in enumerate(kept):
        if row["scenario"] in names:
            kept[position] = row | {"scenario": f"{row['scenario']} (earlier)"}
    put("sent_rows", sent)
    replace_rows([*sent, *kept])
