"""What the rules find, and which of it stands once the network has had its say."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from cachemeter.prompts.text.spans import Span
from cachemeter.prompts.values.evidence import surplus
from cachemeter.prompts.values.fields import find_live_fields
from cachemeter.prompts.values.figures import find_figures
from cachemeter.prompts.values.ids import find_home_folders, find_ids
from cachemeter.prompts.values.kinds import RETRIEVED, Family, LiveValue, Particular
from cachemeter.prompts.values.names import find_names
from cachemeter.prompts.values.opinions import Opinions
from cachemeter.prompts.values.placeholders import find_placeholders
from cachemeter.prompts.values.sections import Sections
from cachemeter.prompts.values.source import Source
from cachemeter.prompts.values.times import find_times
from cachemeter.prompts.values.vocabulary import senses, senses_in

# How far each sort of rule is trusted, in log odds.
_FAMILY = {Family.TIME: 2.0, Family.CODE: 2.0, Family.FIGURE: 0.0, Family.NAME: 1.0}
_FOR_EACH_POINT_TO_SPARE = 0.5
_FIELD, _PLAIN_SLOT, _BEYOND_DOUBT = 2.0, 2.0, 4.0
# A slot of plain words may be a blank for the model to fill; a variable's name is a program's.
_PLAIN_WORDS = re.compile(r"[{\[<]+ ?(?:\b[A-Z]?[^\WA-Z_\d]++ ?)+[}\]>]+")
_SUPPLIED = senses("now", "person", "record", "fetched", "material", "source", "utterance")
_NEVER_LIVE = {"in a series", "long ago"}
_LONGEST_GAP = 120  # characters between two values of one block


class Claim(NamedTuple):
    value: LiveValue
    trust: float


class Verdicts(NamedTuple):
    claims: list[Claim]
    """In order. Of two that start together, the more exact comes first."""
    constants: list[Span]
    """Examples, and values that are constant whatever is said of them."""


def apply_rules(whole: Source, sections: Sections, promising: list[Span]) -> Verdicts:
    # Nothing in an example is live, and everything in a retrieved passage already is.
    source = whole.without([*sections.examples, *sections.retrieved])
    source.read_cues(promising)
    claims = [
        Claim(slot, _PLAIN_SLOT if _is_plain(slot, source) else _BEYOND_DOUBT)
        for slot in find_placeholders(source, sections)
    ]
    constants = list(sections.examples)
    for value in _particulars(source):
        if not _NEVER_LIVE.isdisjoint(value.traits):
            constants.append((value.start, value.end))
        if (spare := surplus(value, source, sections)) >= 0:
            trust = _FAMILY[value.family] + _FOR_EACH_POINT_TO_SPARE * spare
            claims.append(Claim(value.kind.at(value.start, value.end), trust))
    claims += [Claim(field, _FIELD) for field in find_live_fields(source, sections)]
    claims += [Claim(RETRIEVED.at(*span), _BEYOND_DOUBT) for span in sections.retrieved]
    return Verdicts(sorted(claims, key=lambda claim: claim.value.start), constants)


def upheld(claims: list[Claim], opinions: Opinions, text: str) -> list[LiveValue]:
    """Values on neighbouring lines stand or fall together: half a block moved saves nothing."""
    likely = {value for value, trust in claims if trust >= _BEYOND_DOUBT}
    doubted = [claim for claim in claims if claim.value not in likely]
    scores = opinions.best([(value.start, value.end) for value, _ in doubted])
    likely |= {
        value for (value, trust), odds in zip(doubted, scores, strict=True) if trust + odds > 0
    }
    blocks = _blocks([claim.value for claim in claims], text)
    return [value for block in blocks if not likely.isdisjoint(block) for value in block]


def _is_plain(slot: LiveValue, source: Source) -> bool:
    text = source.text[slot.start : slot.end]
    return bool(_PLAIN_WORDS.fullmatch(text)) and senses_in(text).isdisjoint(_SUPPLIED)


def _blocks(values: list[LiveValue], text: str) -> list[list[LiveValue]]:
    blocks: list[list[LiveValue]] = []
    end = 0
    for value in values:
        if not blocks or value.start - end > _LONGEST_GAP or text.count("\n", end, value.start) > 3:
            blocks.append([])
        blocks[-1].append(value)
        end = max(end, value.end)
    return blocks


def _particulars(source: Source) -> Iterator[Particular]:
    """Each stretch is read one way only: the day of a date is no figure, nor its month a name."""
    for find in (find_times, find_home_folders, find_ids, find_figures, find_names):
        for value in find(source):
            if not source.is_taken(value.start, value.end):
                yield value
            if value.family < Family.NAME and "vague" not in value.traits:
                source.take(value.start, value.end)
