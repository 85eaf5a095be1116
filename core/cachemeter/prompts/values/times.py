"""Dates and times: read outwards from a digit or a day's name, then judged by their sentence."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from cachemeter.prompts.values.kinds import TIMESTAMP, LiveValue
from cachemeter.prompts.values.sections import Purpose, Sections
from cachemeter.prompts.values.source import Source
from cachemeter.prompts.values.vocabulary import UNSPACED, Senses, pooled, senses, senses_in

_EARLIEST_LIVE_YEAR = 2020
_MOST_PARTS = 16

_LETTER = rf"(?:[^\W\d_{UNSPACED}]|[\u064b-\u0652\u0900-\u0963])"
_MARKERS = "年月日時时点點分秒号년월일시분초"
_DAY_WORDS = (
    "(?:星期|周|週)[一二三四五六日天]|[月火水木金土日]曜日?|[(（][月火水木金土日월화수목금토일][)）]"
    "|[월화수목금토일]요일|[上下中]午|晚上|早上|凌晨|午[前後]|오[전후]|令和"
)
_NUMBER = r"\d+(?:[-/.:_]\d+)*"
_PART = re.compile(rf"[ ,，.،+\u202f-]{{0,3}}({_DAY_WORDS}|\d+ ?[{_MARKERS}]|{_NUMBER}|{_LETTER}+)")
_PART_BACKWARDS = re.compile(rf"[ ,.،\xa0/-]{{0,2}}([{_MARKERS}] ?\d+|和令|{_NUMBER}|{_LETTER}+)")
_ANCHOR = re.compile(rf"\d{{4}}|\d[:h/.{_MARKERS}]| ?(?:[ap]\.?m\b|h\b|Uhr|o'clock)", re.IGNORECASE)

_DAY, _MONTH = r"(?:0?[1-9]|[12]\d|3[01])", r"(?:0?[1-9]|1[0-2])"
_NUMERIC_DATE = re.compile(
    rf"(?<![\d.])(?:[12]\d{{3}}([-/.]) ?{_MONTH}\1 ?{_DAY}|{_DAY}([-/.]) ?{_DAY}\2 ?(?:[12]\d{{3}}|[23]\d)"
    r"|20[23]\d[01]\d[0-3]\d)(?!\d)|\d ?[月월]|20\d\d-W\d\d"
)
_CLOCK = re.compile(
    r"(?<![\d:])[0-2]?\d(?:(?::| ?[h時时点點시] ?)(?P<minute>[0-5]?\d)(?:(?::|[分분] ?)(?P<second>[0-5]\d))?(?!\d)"
    r"| ?(?:[AaPp]\.?[Mm]\b|Uhr|uur|heures|o'clock|[時点點시]))|T\d{6}"
)
_YEAR = re.compile(r"(?<![\d.:+-])(?:1[0-9]|20)\d\d(?!\d)")
_EPOCH = re.compile(r"1[6-9]\d{8}(?:\d{3}){0,3}(?:\.\d+)?")
_EPOCH_LABEL = re.compile(r"(?:_at|At|_ms)\W{1,4}$")
_RANGE = re.compile(r" ?(?:[-–—~〜]|to|bis|à|a|until) ?\d{1,2}\b")
_ALONE_BEFORE = re.compile(r"[\W_]*")
_TIME_PARTS = senses("month", "weekday", "clock")
_CONSTANT = senses("fixed", "example")
_CONSTRUCTOR = re.compile(r"datetime(?:\.\w+)?\(20[2-9]\d(?:, \d+){4,6}[^()\n]{0,60}\)")
_MOMENTS = senses("recent", "time", "occasion", "person")


class Moment(NamedTuple):
    start: int
    end: int
    has_date: bool
    has_day_name: bool
    clock: re.Match[str] | None
    year: int | None

    @property
    def looks_read_off_a_clock(self) -> bool:
        """People choose round times; a clock is hardly ever on one."""
        if self.clock is None:
            return False
        minute, second = self.clock["minute"], self.clock["second"]
        is_compact = self.clock[0].startswith("T")
        return (
            is_compact
            or second not in (None, "00", "59")
            or minute not in (None, "00", "15", "30", "45", "59")
        )


def find_times(source: Source, sections: Sections) -> Iterator[LiveValue]:
    text = source.text
    anchors = [
        start
        for start, digit, end in source.tokens
        if start == digit and _ANCHOR.search(text, start, end + 8)
    ]
    anchors += [start for start, _, found in source.cues if found & _TIME_PARTS]
    for printed in _CONSTRUCTOR.finditer(text):
        if "now" in pooled(source.words_before(printed.start())):
            yield TIMESTAMP.at(*printed.span())
    covered = 0
    for anchor in sorted(anchors):
        if anchor < covered:
            continue
        if epoch := _EPOCH.match(text, anchor):
            if _is_live_epoch(epoch, source):
                yield TIMESTAMP.at(*epoch.span())
        elif moment := _moment_around(source, anchor, covered):
            covered = moment.end
            if _is_live(moment, source, sections):
                yield TIMESTAMP.at(moment.start, moment.end)


def _moment_around(source: Source, anchor: int, earliest: int) -> Moment | None:
    start, end = max(earliest, _leftmost(source, anchor)), _rightmost(source.text, anchor)
    if end <= anchor:
        return None
    written = source.text[start:end]
    words = senses_in(re.sub(r"\d+", " ", written))
    has_date = bool(_NUMERIC_DATE.search(written)) or (
        "month" in words and any(map(str.isdigit, written))
    )
    year = _YEAR.search(written)
    clock = _CLOCK.search(written)
    if has_date or clock or "weekday" in words or (year and len(written) <= 7):
        return Moment(start, end, has_date, "weekday" in words, clock, year and int(year[0]))
    return None


def _rightmost(text: str, anchor: int) -> int:
    end = position = anchor
    for _ in range(_MOST_PARTS):
        part = _PART.match(text, position, position + 40)
        role = _role(part[1]) if part else None
        if not part or not role or (part[0].startswith(". ") and not _continues(text, part)):
            break
        position = part.end()
        if role == "part":
            end = position
    return end


def _continues(text: str, part: re.Match[str]) -> bool:
    """Whether a full stop is inside a date, as in "5. März" and "Mar. 5", or ends the sentence."""
    is_month_or_number = part[1][0].isdigit() or "month" in senses_in(part[1])
    return is_month_or_number and ":" not in text[max(0, part.start() - 3) : part.start()]


def _leftmost(source: Source, anchor: int) -> int:
    start = position = anchor
    for _ in range(_MOST_PARTS):
        part = source.match_leftwards(_PART_BACKWARDS, position)
        word = part[1][::-1] if part else ""
        role = _role(word) if part else None
        if not part or not role or (part[0].startswith(" .") and len(word) > 3):
            break
        position -= len(part[0])
        if role == "part" and "clock" not in senses_in(word):
            start = position
    return start


def _role(word: str) -> str | None:
    """Whether a word is a "part" of a date, a "link" between parts, or neither."""
    if word[0].isdigit():
        return "part" if not word.isdigit() or len(word) <= 8 else None
    if word[0] >= "\u3040" or word[0] == "(":
        return "part"
    found = senses_in(word)
    if found & _TIME_PARTS and word not in ("may", "et", "est"):
        return "part"
    return "link" if "link" in found or word in ("a", "W") else None


def _is_live_epoch(epoch: re.Match[str], source: Source) -> bool:
    start, end = epoch.span()
    if source.text[end : end + 1].isalnum() or epoch[0][:10].endswith("00000"):
        return False
    before = source.words_before(start)
    is_labelled = pooled(before[-4:]) & senses("time", "now", "recent") or _EPOCH_LABEL.search(
        source.text, max(0, start - 8), start
    )
    return bool(is_labelled) and not pooled(before) & _CONSTANT


def _is_live(moment: Moment, source: Source, sections: Sections) -> bool:
    if moment.year and moment.year < _EARLIEST_LIVE_YEAR:
        return False
    before = source.words_before(moment.start)
    if "example" in pooled(before):
        return False
    after = source.words_after(moment.end)
    is_precise = moment.has_date and moment.looks_read_off_a_clock
    if _is_called_now(moment, before, after):
        is_range = not moment.has_date and _RANGE.match(source.text, moment.end)
        return not is_range and not sections.is_worked_example(moment.start)
    nearby = pooled(before[-6:])
    if before:
        nearby |= pooled(after[:4])
    if not (moment.has_date or moment.looks_read_off_a_clock) or sections.is_worked_example(
        moment.start
    ):
        return False
    is_exact = is_precise or bool(
        moment.looks_read_off_a_clock and moment.clock and moment.clock["second"]
    )
    if is_exact and pooled(before[-3:]) & _MOMENTS and not pooled(before[-3:]) & _CONSTANT:
        return True
    if nearby & _CONSTANT or "condition" in pooled(before[-5:]):
        return False
    purpose = sections.purpose_at(moment.start)
    if purpose or not moment.has_date:
        return purpose >= Purpose.CONTEXT or (not purpose and "time" in pooled(before[-3:]))
    if is_precise:
        return bool(moment.clock and moment.clock["second"]) or len(before) <= 3
    return _is_dateline(moment, before, source)


def _is_called_now(moment: Moment, before: list[Senses], after: list[Senses]) -> bool:
    """Whether the nearest words say that this is the present."""
    is_vague = not (moment.has_date or moment.clock)
    if "condition" in pooled(before[-4:] if not is_vague else before):
        return False
    unknown = 0
    for word in reversed(before):
        if "now" in word or {"state", "time"} <= word or ("present" in word and not unknown):
            return not (is_vague and "condition" in pooled(after[:6]))
        unknown += not word & senses("time", "copula", "recent", "person")
        if word & _CONSTANT or unknown > (0 if is_vague else 3):
            return False
    return not is_vague and "now" in pooled(after[:3]) and not pooled(after[:4]) & _CONSTANT


def _is_dateline(moment: Moment, before: list[Senses], source: Source) -> bool:
    """A date that opens the prompt, or stands on its line with no more than "Date:"."""
    if moment.year is None:
        return False
    rest = source.rest_of_line(moment.end)
    stands_alone = bool(_ALONE_BEFORE.fullmatch(rest))
    if not before:
        return moment.start < 8 or (stands_alone and (moment.has_day_name or bool(moment.clock)))
    is_stamp = all(word & _MOMENTS for word in before[-2:]) and len(before) <= 3
    return is_stamp and (stands_alone or moment.has_day_name or bool(moment.clock))
