"""Quantities other than tokens, which any usage object may carry."""

from cachemeter.logs.formats.base import JSON, NUMBER, TEXT, Shape
from cachemeter.logs.formats.usage.dialect import quantities
from cachemeter.logs.sql import struct

# The catalogue's names for the units that it can price. Any other name is kept as it is.
_CATALOGUE_NAMES = {
    "audio_seconds": "input_audio_seconds",
    "pages": "input_document_pages",
    "characters": "input_characters",
}

SHAPE: dict[str, Shape] = {
    "units": JSON,
    **dict.fromkeys(("seconds", "prompt_audio_seconds", "pages_processed"), NUMBER),
    **dict.fromkeys(("web_searches", "file_searches"), NUMBER),
    "grounding_tool_count": [{"type": TEXT, "count": NUMBER}],
}

_PROVIDERS_OWN = quantities(
    {
        "input_audio_seconds": "coalesce(usage.seconds, usage.prompt_audio_seconds)",
        "input_document_pages": "usage.pages_processed",
        "web_searches": """coalesce(usage.web_searches, list_sum([
            tool.count FOR tool IN usage.grounding_tool_count IF tool.type = 'google_search']))""",
        "storage_searches": "usage.file_searches",
    }
)
_NAMES = "MAP " + struct({name: f"'{key}'" for name, key in _CATALOGUE_NAMES.items()})
# A quantity that is not a number stays as NULL, which leaves the row unpriced.
_LISTED = f"""[
    {{key: coalesce(({_NAMES})[unit.key], unit.key), value: try_cast(unit.value AS DOUBLE)}}
    FOR unit IN map_entries(from_json(usage.units, '"MAP(VARCHAR, VARCHAR)"'))
    IF try_cast(unit.value AS DOUBLE) IS DISTINCT FROM 0
]"""

NOT_AN_OBJECT = "json_type(usage.units) NOT IN ('OBJECT', 'NULL') AND usage.units <> '[]'"


def measured(token_units: str) -> str:
    """SQL for a list of every quantity, given a dialect's `units`."""
    return f"""list_distinct(list_concat(
        map_entries({token_units}), map_entries({_PROVIDERS_OWN}), {_LISTED}))"""
