"""Cachemeter shows what LLM prompt caching saves, and what it could."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from cachemeter.common.errors import InputError

if TYPE_CHECKING:
    from cachemeter.estimates.estimate import estimate
    from cachemeter.logs.load import load_logs
    from cachemeter.prompts.analysis import analyze
    from cachemeter.replays.run import replay

__all__ = ["InputError", "analyze", "estimate", "load_logs", "replay"]

# Imported on first use, so that an estimate does not wait for DuckDB or a tokenizer.
_HOMES = {
    "analyze": "prompts.analysis",
    "estimate": "estimates.estimate",
    "load_logs": "logs.load",
    "replay": "replays.run",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'cachemeter' has no attribute {name!r}")
    return getattr(import_module(f"cachemeter.{_HOMES[name]}"), name)
