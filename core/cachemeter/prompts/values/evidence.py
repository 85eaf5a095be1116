"""Adds up the evidence on a value: its own traits, the words around it and how it is set out."""

import re
from functools import lru_cache

from cachemeter.prompts.values.kinds import Family, Particular, traits_that_hold
from cachemeter.prompts.values.sections import Purpose, Sections
from cachemeter.prompts.values.source import Source
from cachemeter.prompts.values.vocabulary import Senses, is_illustrative, pooled, senses
from cachemeter.prompts.values.weights import LIVE, SIGNS, TRAITS

# Where some words stand, and their senses; or "", and signs that are not words.
Place = tuple[str, frozenset[str]]

_RULED_OUT = -6  # By its own traits, whatever is said of it.
_HOPELESS = -1
_SUBJECT = senses("now", "recent", "pronoun", "copula", "occasion", "detail", "state", "id")
_RANGE_AFTER = re.compile(
    r" ?(?:, \d+ (?:and|or) \d|[-–—~〜] ?\d|\+|(?:to|and|bis|à|a|until) \d|or )"
)
_RANGE_BEFORE = re.compile(r"(?:\d[a-z]{0,2} ?(?:[-–~]|to|and|bis|à|or(?: \w+)?)|[ (][<>≤≥]=?) ?$")
_TERM = re.compile(r" (?:day|hour|minute|week)s to (?!go)|(?:-|/| an? )(?:day|hour|week|mo)")
_IS_TODAY = re.compile(r"(?:,| \() ?(?:which is|that is|i\.e\.,?)? ?(?:today|now)\b")
_NO_MORE_WORDS = re.compile(r"(?:(?![^\W\d_]{2})[^\n]){0,40}+(?![^\n])|[\])]")
_FIGURE_NEXT = re.compile(r"[^\n.\d]{0,24}?(?:[,;|·] | and | y | und | et )[^\n.\d]{0,20}\d")
_UNDER_WAY = re.compile(r"^Th[ei].*(?<!who) (?:is \w+ing|has (?:reached|risen|fallen|dropped)) ")
_JOINING = senses("copula")


def surplus(value: Particular, source: Source, sections: Sections) -> int:
    """The evidence beyond what makes a value live. It is negative for a constant."""
    weight = sum(map(TRAITS.__getitem__, value.traits))
    if weight <= _RULED_OUT:
        return -1
    before = source.words_before(value.start)
    purpose = sections.purpose_at(value.start)
    for place, found in _places_before(before, purpose, not source.is_near_an_edge(value.start)):
        weight += _worth(place, found)[value.family]
    # Most values end here: what follows them could not make up the difference.
    if weight < _HOPELESS or is_illustrative(pooled(before)):
        return -1
    for place, found in _places_after(value, before, source):
        weight += _worth(place, found)[value.family]
    return -1 if weight < LIVE or sections.is_worked_example(value.start) else weight - LIVE


@lru_cache(maxsize=4096)
def _worth(place: str, found: frozenset[str]) -> list[int]:
    rows = [SIGNS[sign] for each in found if (sign := f"{place} {each}".strip()) in SIGNS]
    return [sum(row[family] for row in rows) for family in Family]


def _places_before(before: list[Senses], purpose: int, is_deep: bool) -> list[Place]:
    # Verbs such as "is" only join a value to the words that matter.
    told = [word for word in before if word != _JOINING]
    opening, near = pooled(before[:1]), pooled(told[-3:])
    signs = {
        "about the user": _is_about_the_user(before),
        "of the model": "you" in opening and len(before) <= 2,
        "stated": before and "copula" in before[-1],
        "far in": before.count(senses()) > 3,
        "deep in the text": is_deep,
        "own section": purpose == Purpose.OWN,
        "context section": purpose == Purpose.CONTEXT,
        "current section": purpose == Purpose.CURRENT,
    }
    return [
        ("opens", opening),
        ("earlier", pooled(told[:-3]) - near),
        ("near", near),
        ("last", pooled(told[-1:])),
        ("", frozenset(traits_that_hold(signs))),
    ]


def _places_after(value: Particular, before: list[Senses], source: Source) -> list[Place]:
    """The words that follow, and how the value is set out."""
    start, end, text = value.start, value.end, source.text
    after = source.words_after(end)[:4]
    lead = text[source.line_start(start) : start]
    is_labelled = lead.rstrip(" *\"'").endswith((":", "=", "→", "|"))
    is_settled = pooled(before) & senses("fixed", "own")
    signs = {
        "supposed": "condition" in pooled(before[:1]) and "," not in lead[-60:],
        "among figures": _FIGURE_NEXT.match(text, end),
        "in a heading": lead.startswith(("##", "**")) and ":" not in lead,
        "called today": _IS_TODAY.match(text, end),
        "labelled": is_labelled,
        "labelled as a time": is_labelled and "time" in pooled(before[-1:]) and not is_settled,
        "under way": _UNDER_WAY.search(lead[-60:].rpartition(". ")[2]),
        "on its own": len(before) <= 3 and len(lead) <= 40 and _NO_MORE_WORDS.match(text, end),
        "opens the text": start < 8 and not before,
        "a term": _TERM.match(text, end),
        "in a range": _RANGE_AFTER.match(text, end) or _RANGE_BEFORE.search(lead[-16:]),
    }
    return [
        ("next", pooled(after[:1])),
        ("after", pooled(after)),
        ("", frozenset(traits_that_hold(signs))),
    ]


def _is_about_the_user(words: list[Senses]) -> bool:
    """Whether the subject is the user, as in "The caller is" and "The name of the user is"."""
    for word in words[:4]:
        if "person" in word and "plural" not in word:
            return True
        if word & senses("own", "fixed") or not word & _SUBJECT:
            break
    return False
