"""Sets the rules and the network to work on a text, and settles their differences."""

from collections.abc import Callable
from dataclasses import replace

from cachemeter.prompts.values.bulk import find_bulk
from cachemeter.prompts.values.claims import apply_rules, upheld
from cachemeter.prompts.values.kinds import DATA, LiveValue
from cachemeter.prompts.values.opinions import Opinions
from cachemeter.prompts.values.sections import Sections
from cachemeter.prompts.values.source import Source, blanked
from cachemeter.prompts.values.statements import find_statements


def find_live_values(text: str) -> list[LiveValue]:
    """The values in `text` that change between requests: in order, and never overlapping."""
    return _sparing_bulk(text, _by_rules_and_network)


def find_known_forms(text: str) -> list[LiveValue]:
    """By the rules alone, which know exactly where a date, an id or a field begins and ends."""
    return _sparing_bulk(text, _by_rules)


def _sparing_bulk(text: str, read: Callable[[str], list[LiveValue]]) -> list[LiveValue]:
    bulk = list(find_bulk(text, _by_rules))
    values = read(blanked(text, [(start, end) for start, end, _ in bulk]))
    return _without_overlaps([*values, *(DATA.at(start, end) for start, end, live in bulk if live)])


def _by_rules(text: str) -> list[LiveValue]:
    source = Source.tidied(text)
    claims, _ = apply_rules(source, Sections(source), [(0, len(text))])
    return [claim.value for claim in claims]


def _by_rules_and_network(text: str) -> list[LiveValue]:
    source = Source.tidied(text)
    sections, opinions = Sections(source), Opinions(source.text)
    claims, constants = apply_rules(source, sections, opinions.promising())
    known = upheld(claims, opinions, source.text)
    return [*known, *find_statements(source, sections, opinions, known, constants)]


def _without_overlaps(values: list[LiveValue]) -> list[LiveValue]:
    kept: list[LiveValue] = []
    for value in sorted(values, key=lambda value: (value.start, -value.end)):
        if not kept or value.start >= kept[-1].end:
            kept.append(value)
        elif value.end > kept[-1].end:
            kept[-1] = replace(kept[-1], end=value.end)
    return kept
