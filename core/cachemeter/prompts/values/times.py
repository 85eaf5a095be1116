"""Dates and times, with the traits that tell a clock's reading from a date that someone chose."""

import re
from collections.abc import Iterator

from cachemeter.prompts.values.kinds import TIMESTAMP, Family, Particular
from cachemeter.prompts.values.moments import MAY_BE_A_MOMENT, TIME_WORDS, moment_around
from cachemeter.prompts.values.source import Source
from cachemeter.prompts.values.vocabulary import senses_in

# Anything earlier is history or fiction, whatever the sentence calls it.
_EARLIEST_LIVE_YEAR = 2020

# Unix time, and a runtime's year, month, day, hour and minute as arguments.
_PRINTED = re.compile(
    r"1[6-9](?!\d{3}0{5})\d{8}(?:\d{3}){0,3}(?:\.\d+)?(?![A-Za-z\d])"
    r"|20[2-9]\d(?:, ?(?:\w{1,8}=)?\d{1,6}){4,6}"
)
_LINE_LABEL = re.compile(r"\n([^\n:]{1,20}):")


def find_times(source: Source) -> Iterator[Particular]:
    covered = 0
    for anchor in sorted(_anchors(source)):
        if anchor < covered:
            continue
        if printed := _PRINTED.match(source.text, anchor):
            covered = printed.end()
            yield Particular(anchor, covered, TIMESTAMP, Family.TIME, ("epoch",))
        elif moment := moment_around(source, anchor, covered):
            start, covered, year, traits = moment
            if year and year < _EARLIEST_LIVE_YEAR:
                traits += ("long ago",)
            elif "vague" not in traits and _is_in_a_notice(start, covered, source.text):
                traits += ("in a notice",)
            yield Particular(start, covered, TIMESTAMP, Family.TIME, traits)


def _anchors(source: Source) -> Iterator[int]:
    for start, first_digit, end in source.tokens:
        if start == first_digit and MAY_BE_A_MOMENT.search(source.text, start, end + 8):
            yield start
    yield from (start for start, _, cue in source.cues if not cue.isdisjoint(TIME_WORDS))


def _is_in_a_notice(start: int, end: int, text: str) -> bool:
    """Whether a line nearby, such as "Venue:", makes this an event's or a document's date."""
    labels = _LINE_LABEL.findall("\n" + text[max(0, start - 80) : end + 80])
    return "notice" in senses_in(" ".join(labels))
