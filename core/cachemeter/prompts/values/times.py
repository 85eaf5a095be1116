"""Which dates and times are the present one, by their sentence and how exact they are."""

import re
from collections.abc import Iterator

from cachemeter.prompts.values.claims import is_about_the_user
from cachemeter.prompts.values.kinds import TIMESTAMP, LiveValue
from cachemeter.prompts.values.moments import MAY_BE_A_MOMENT, TIME_WORDS, Moment, moment_around
from cachemeter.prompts.values.sections import Purpose, Sections
from cachemeter.prompts.values.source import Source
from cachemeter.prompts.values.vocabulary import (
    Senses,
    is_illustrative,
    meaningful,
    pooled,
    senses,
    senses_in,
)

# Anything earlier is history or fiction, whatever the sentence calls it.
_EARLIEST_LIVE_YEAR = 2020

_EPOCH = re.compile(r"1[6-9]\d{8}(?:\d{3}){0,3}(?:\.\d+)?(?![A-Za-z\d])")
_EPOCH_LABEL = re.compile(r"(?:_at|At|_ms)\W{1,4}$")
_PYTHON_REPR = re.compile(r"datetime(?:\.\w+)?\(20[2-9]\d(?:, \d+){4,6}[^()\n]{0,60}\)")
_IS_TODAY = re.compile(r"(?:,| \() ?(?:which is|that is|i\.e\.,?)? ?(?:today|now)\b")
_RANGE = re.compile(r" ?(?:[-–—~〜]|to|bis|à|a|until) ?\d{1,2}\b")
_LINE_LABEL = re.compile(r"\n([^\n:]{1,20}):")
_WORD = re.compile(r"[^\W_]")
_CONSTANT = senses("fixed", "example")
_STAMPS = senses("recent", "time", "occasion", "person", "context")


def find_times(source: Source, sections: Sections) -> Iterator[LiveValue]:
    text = source.text
    for printed in _PYTHON_REPR.finditer(text):
        if "now" in pooled(source.words_before(printed.start())):
            yield TIMESTAMP.at(*printed.span())
    covered = 0
    for anchor in sorted(_anchors(source)):
        if anchor < covered:
            continue
        if epoch := _EPOCH.match(text, anchor):
            if _is_live_epoch(epoch, source) and not sections.is_worked_example(anchor):
                yield TIMESTAMP.at(*epoch.span())
        elif moment := moment_around(source, anchor, covered):
            covered = moment.end
            if _is_live(moment, source, sections) and not sections.is_worked_example(moment.start):
                yield TIMESTAMP.at(moment.start, moment.end)


def _anchors(source: Source) -> Iterator[int]:
    for start, first_digit, end in source.tokens:
        if start == first_digit and MAY_BE_A_MOMENT.search(source.text, start, end + 8):
            yield start
    yield from (start for start, _, cue in source.cues if not cue.isdisjoint(TIME_WORDS))


def _is_live_epoch(epoch: re.Match[str], source: Source) -> bool:
    start = epoch.start()
    before = source.words_before(start)
    if epoch[0][:10].endswith("00000") or pooled(before) & _CONSTANT:
        return False
    is_named = pooled(before[-4:]) & senses("time", "now", "recent")
    return bool(is_named or _EPOCH_LABEL.search(source.text, max(0, start - 8), start))


def _is_live(moment: Moment, source: Source, sections: Sections) -> bool:
    if moment.year and moment.year < _EARLIEST_LIVE_YEAR:
        return False
    before = source.words_before(moment.start)
    if is_illustrative(pooled(before)):
        return False
    after = source.words_after(moment.end)
    if "example" in pooled(after[:1]):
        return False
    is_called_now = _is_called_now(moment, before, after) or _IS_TODAY.match(
        source.text, moment.end
    )
    if is_called_now and not _is_supposed(moment, source):
        return moment.has_date or not _RANGE.match(source.text, moment.end)
    purpose = sections.purpose_at(moment.start)
    if moment.has_date and _is_the_users(before):
        return purpose != Purpose.OWN
    return _is_a_stamp(moment, before, after, purpose, source)


def _is_called_now(moment: Moment, before: list[Senses], after: list[Senses]) -> bool:
    """Whether the nearest words say that this is the present."""
    is_vague = not (moment.has_date or moment.has_clock)
    strangers = 0
    for word in reversed(before):
        if "now" in word or {"state", "time"} <= word or ("present" in word and not strangers):
            return not (is_vague and "condition" in pooled(before + after[:6]))
        strangers += not word & senses("time", "copula", "recent", "person", "schema")
        if word & _CONSTANT or strangers > (0 if is_vague else 3):
            return False
    return not is_vague and "now" in pooled(after[:3]) and not pooled(after[:4]) & _CONSTANT


def _is_supposed(moment: Moment, source: Source) -> bool:
    """As in "If today is…", but not "If asked, today is…"."""
    lead = source.text[source.sentence_start(moment.start) : moment.start]
    return "condition" in pooled(meaningful(lead.replace("，", ",").rpartition(",")[2])[-4:])


def _is_the_users(before: list[Senses]) -> bool:
    """As in "The customer's plan renews on" and "Their next visit is on"."""
    found = pooled(before)
    if found & senses("condition", "own", "plural") or not found & senses(
        "occasion", "detail", "recent"
    ):
        return False
    return is_about_the_user(before) or "pronoun" in before[0]


def _is_a_stamp(
    moment: Moment, before: list[Senses], after: list[Senses], purpose: int, source: Source
) -> bool:
    """Whether a moment that nothing calls the present was still written by a program."""
    is_odd = moment.has_odd_minute or moment.has_odd_second
    if not (moment.has_date or is_odd):
        return False
    near = pooled(before[-3:])
    is_exact = moment.has_odd_second or (moment.has_date and is_odd)
    if is_exact and near & _STAMPS and not near & _CONSTANT:
        return True
    if before and (
        pooled(before[-6:] + after[:4]) & _CONSTANT or "condition" in pooled(before[-5:])
    ):
        return False
    if purpose:
        return purpose >= Purpose.CONTEXT
    if not moment.has_date:
        return "time" in near
    if moment.has_odd_second or (is_odd and len(before) <= 3):
        return True
    is_spelt_out = moment.has_day_name or (moment.has_clock and "recent" in near)
    if is_spelt_out and moment.year and not pooled(before[-4:]) & senses("own", "notice"):
        return not _is_in_a_notice(moment, source)
    return moment.year is not None and _is_a_dateline(moment, before, source)


def _is_in_a_notice(moment: Moment, source: Source) -> bool:
    """Whether a line nearby, such as "Venue:", makes this an event's or a document's date."""
    neighbours = source.text[max(0, moment.start - 80) : moment.end + 80]
    return any("notice" in senses_in(label) for label in _LINE_LABEL.findall(f"\n{neighbours}"))


def _is_a_dateline(moment: Moment, before: list[Senses], source: Source) -> bool:
    """A date that opens the prompt, or stands on its line with no more than "Date:"."""
    ends_the_line = not _WORD.search(source.rest_of_line(moment.end))
    is_full = moment.has_day_name or moment.has_clock
    if not before:
        return moment.start < 8 or (ends_the_line and is_full)
    if _is_in_a_notice(moment, source):
        return False
    is_labelled = len(before) <= 3 and all(word & _STAMPS for word in before[-2:])
    return is_labelled and (ends_the_line or is_full or {"occasion", "recent"} <= pooled(before))
