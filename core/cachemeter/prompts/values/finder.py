"""Runs every finder over a text and settles their overlaps."""

from dataclasses import replace

from cachemeter.prompts.values.fields import find_live_fields
from cachemeter.prompts.values.honorifics import find_honoured_names
from cachemeter.prompts.values.ids import find_home_folders, find_ids
from cachemeter.prompts.values.kinds import RETRIEVED, LiveValue
from cachemeter.prompts.values.placeholders import find_placeholders
from cachemeter.prompts.values.sections import Sections
from cachemeter.prompts.values.source import Source
from cachemeter.prompts.values.statements import find_statements
from cachemeter.prompts.values.times import find_times

# Of two equal spans the earlier finder's is kept, so the most exact come first.
_FINDERS = (
    find_placeholders,
    find_times,
    find_ids,
    find_home_folders,
    find_live_fields,
    find_statements,
    find_honoured_names,
)


def find_live_values(text: str) -> list[LiveValue]:
    """The values in `text` that change between requests: in order, and never overlapping."""
    whole = Source.tidied(text)
    sections = Sections(whole)
    retrieved = sections.retrieved
    # Nothing in an example is live, and everything in a retrieved passage already is.
    source = whole.without([*sections.examples, *retrieved])
    values = [value for find in _FINDERS for value in find(source, sections)]
    return _without_overlaps([*values, *(RETRIEVED.at(*span) for span in retrieved)])


def _without_overlaps(values: list[LiveValue]) -> list[LiveValue]:
    kept: list[LiveValue] = []
    for value in sorted(values, key=lambda value: (value.start, -value.end)):
        if not kept or value.start >= kept[-1].end:
            kept.append(value)
        elif value.end > kept[-1].end:
            kept[-1] = replace(kept[-1], end=value.end)
    return kept
