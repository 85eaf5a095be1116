"""Runs every finder over a text and settles their overlaps."""

from collections.abc import Iterator
from dataclasses import replace

from cachemeter.prompts.values.bulk import find_bulk
from cachemeter.prompts.values.evidence import is_live
from cachemeter.prompts.values.fields import find_live_fields
from cachemeter.prompts.values.figures import find_figures
from cachemeter.prompts.values.ids import find_home_folders, find_ids
from cachemeter.prompts.values.kinds import DATA, RETRIEVED, Family, LiveValue, Particular
from cachemeter.prompts.values.names import find_names
from cachemeter.prompts.values.placeholders import find_placeholders
from cachemeter.prompts.values.sections import Sections
from cachemeter.prompts.values.source import Source, blanked
from cachemeter.prompts.values.times import find_times


def find_live_values(text: str) -> list[LiveValue]:
    """The values in `text` that change between requests: in order, and never overlapping."""
    bulk = list(find_bulk(text, _read))
    values = _read(blanked(text, [(start, end) for start, end, _ in bulk]))
    return _without_overlaps([*values, *(DATA.at(start, end) for start, end, live in bulk if live)])


def _read(text: str) -> list[LiveValue]:
    whole = Source.tidied(text)
    sections = Sections(whole)
    retrieved = sections.retrieved
    # Nothing in an example is live, and everything in a retrieved passage already is.
    source = whole.without([*sections.examples, *retrieved])
    live = [value for value in _particulars(source) if is_live(value, source, sections)]
    # Of two equal spans the earlier is kept, so the most exact come first.
    return _without_overlaps(
        [
            *find_placeholders(source, sections),
            *(value.kind.at(value.start, value.end) for value in live),
            *find_live_fields(source, sections),
            *(RETRIEVED.at(*span) for span in retrieved),
        ]
    )


def _particulars(source: Source) -> Iterator[Particular]:
    """Each stretch is read one way only: the day of a date is no figure, nor its month a name."""
    for find in (find_times, find_home_folders, find_ids, find_figures, find_names):
        for value in find(source):
            if value.family is Family.CLAUSE or not source.is_taken(value.start, value.end):
                yield value
            if value.family < Family.NAME and "vague" not in value.traits:
                source.take(value.start, value.end)


def _without_overlaps(values: list[LiveValue]) -> list[LiveValue]:
    kept: list[LiveValue] = []
    for value in sorted(values, key=lambda value: (value.start, -value.end)):
        if not kept or value.start >= kept[-1].end:
            kept.append(value)
        elif value.end > kept[-1].end:
            kept[-1] = replace(kept[-1], end=value.end)
    return kept
