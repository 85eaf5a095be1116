"""Tell the values that change with each request from constants, by their context."""

from cachemeter.prompts.values.finder import find_known_forms, find_live_values
from cachemeter.prompts.values.kinds import LiveValue

__all__ = ["LiveValue", "find_known_forms", "find_live_values"]
