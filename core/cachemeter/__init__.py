"""Cachemeter shows what LLM prompt caching saves, and what it could."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from cachemeter.common.errors import InputError

if TYPE_CHECKING:
    from cachemeter.estimates.estimate import estimate
    from cachemeter.estimates.forecast import forecast
    from cachemeter.estimates.options import cache_options
    from cachemeter.estimates.ranking import compare_models
    from cachemeter.estimates.scenarios import compare_scenarios
    from cachemeter.estimates.sensitivity import savings_grid, sensitivity
    from cachemeter.estimates.study import open_study, study
    from cachemeter.logs.load import load_logs
    from cachemeter.prompts.analysis import analyze
    from cachemeter.replays.run import replay
    from cachemeter.reports.estimate.files import save_study
    from cachemeter.reports.logs.report import log_report

__all__ = [
    "InputError",
    "analyze",
    "cache_options",
    "compare_models",
    "compare_scenarios",
    "estimate",
    "forecast",
    "load_logs",
    "log_report",
    "open_study",
    "replay",
    "save_study",
    "savings_grid",
    "sensitivity",
    "study",
]

# Imported on first use, so that an estimate does not wait for DuckDB or a tokenizer.
_HOMES = {
    "analyze": "prompts.analysis",
    "estimate": "estimates.estimate",
    "cache_options": "estimates.options",
    "compare_models": "estimates.ranking",
    "compare_scenarios": "estimates.scenarios",
    "forecast": "estimates.forecast",
    "open_study": "estimates.study",
    "study": "estimates.study",
    "savings_grid": "estimates.sensitivity",
    "sensitivity": "estimates.sensitivity",
    "save_study": "reports.estimate.files",
    "load_logs": "logs.load",
    "log_report": "reports.logs.report",
    "replay": "replays.run",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'cachemeter' has no attribute {name!r}")
    return getattr(import_module(f"cachemeter.{_HOMES[name]}"), name)
