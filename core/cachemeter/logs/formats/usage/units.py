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

# Quantities that a gateway may put in the usage object itself, by the name to keep them under.
_BESIDE_TOKENS = {
    "images": ("images", "image_units", "image_count"),
    "input_audio_seconds": ("seconds", "prompt_audio_seconds", "audio_seconds"),
    "video_seconds": ("video_seconds",),
    "input_document_pages": ("pages_processed", "pages", "page_units"),
    "input_characters": ("characters", "character_units"),
    "documents": ("documents", "document_units"),
    "megapixels": ("megapixels", "megapixel_units"),
    "seconds": ("duration_seconds", "duration_units"),
    "audio_units": ("audio_units",),
    "video_units": ("video_units",),
    "storage_searches": ("file_searches",),
}

SHAPE: dict[str, Shape] = {
    "units": JSON,
    **{name: NUMBER for names in _BESIDE_TOKENS.values() for name in names},
    "web_searches": NUMBER,
    "grounding_tool_count": [{"type": TEXT, "count": NUMBER}],
}

_PROVIDERS_OWN = quantities(
    {
        **{
            unit: f"coalesce({', '.join(f'usage.{name}' for name in names)})"
            for unit, names in _BESIDE_TOKENS.items()
        },
        "web_searches": """coalesce(usage.web_searches, list_sum([
            tool.count FOR tool IN usage.grounding_tool_count IF tool.type = 'google_search']))""",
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
