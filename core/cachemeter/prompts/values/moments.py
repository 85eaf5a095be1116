"""Reads a date or time in any language, outwards from one of its numbers or words."""

import re
from typing import Literal, NamedTuple

from cachemeter.prompts.values.kinds import traits_that_hold
from cachemeter.prompts.values.source import Source
from cachemeter.prompts.values.vocabulary import LETTERS, senses, senses_in

TIME_WORDS = senses("month", "weekday", "clock")
_MOST_PARTS = 16
# So written, these are ordinary words rather than months, days and time zones.
_LOOKALIKES = ("may", "sat", "sun", "et", "est", "SAT")

_WORD = f"[{LETTERS}]+"
_UNITS = "年月日時时点點分秒号년월일시분초"
_DAY_NAME = (
    "(?:星期|周|週)[一二三四五六日天]|[月火水木金土日]曜日?|[월화수목금토일]요일"
    "|[(（][月火水木金土日월화수목금토일][)）]|[上下中]午|晚上|早上|凌晨|午[前後]|오[전후]"
)
_NUMBER = r"\d+(?:[-/.:_]\d+)*"
# The digits at either end of an id beside a date are no part of it.
_PART = re.compile(
    rf"[ ,，.،+-]{{0,3}}({_DAY_NAME}|\d+ ?[{_UNITS}]|(?>{_NUMBER})(?![a-f]+\d)|{_WORD})"
)
_PART_BACKWARDS = re.compile(
    rf"[ ,.،/-]{{0,2}}([{_UNITS}] ?\d+|和令|(?>{_NUMBER})(?![A-Za-z]\w)|{_WORD})"
)
MAY_BE_A_MOMENT = re.compile(
    rf"\d{{4}}|\d[:h/{_UNITS}]|\d\. ?\d|[ap]\.?m\b|\bh\b|uhr|o'clock", re.I
)

_DAY, _MONTH = r"(?:0?[1-9]|[12]\d|3[01])", r"(?:0?[1-9]|1[0-2])"
_NUMERIC_DATE = re.compile(
    rf"""(?<![\d.])(?:
        [12]\d{{3}} ([-/.])\ ?{_MONTH} \1\ ?{_DAY}                  # 2027-03-05
      | {_DAY} ([-/.])\ ?{_DAY} \2\ ?(?:[12]\d{{3}}|[23]\d)         # 5/3/2027, 3/5/27
      | 20[23]\d[01]\d[0-3]\d(?:\d{6})?                             # 20270305
    )(?!\d) | \d\ ?[月월] | 20\d\d-W\d\d""",
    re.VERBOSE,
)
_CLOCK = re.compile(
    r"""(?<![\d:])[0-2]?\d(?:
        (?::|\ ?[h時时点點시]\ ?) (?P<minute>[0-5]?\d)
        (?:(?::|[分분]\ ?)(?P<second>[0-5]\d))? (?!\d)
      | \ ?(?:[AaPp]\.?[Mm]\b|Uhr|uur|heures|o'clock|[時点點시])
    ) | (?:T|(?<=\d{8})[-_ ]?)[0-2]\d[0-5]\d(?P<compact>[0-5]\d)""",
    re.VERBOSE,
)
_YEAR = re.compile(r"(?<![\d.:+-])(?:1\d|20)\d\d(?!\d)")
_DIGITS = re.compile(r"\d+")


class Moment(NamedTuple):
    start: int
    end: int
    year: int | None
    traits: tuple[str, ...]


def moment_around(source: Source, anchor: int, earliest: int) -> Moment | None:
    start, end = max(earliest, _leftmost(source, anchor)), _rightmost(source.text, anchor)
    if end <= anchor:
        return None
    written = source.text[start:end]
    words = senses_in(_DIGITS.sub(" ", written))
    has_date = _NUMERIC_DATE.search(written) or ("month" in words and _DIGITS.search(written))
    year, clock = _YEAR.search(written), _CLOCK.search(written)
    if not (has_date or clock or words & {"weekday", "month"} or (year and len(written) <= 7)):
        return None
    minute, second = (
        (clock["minute"], clock["second"] or clock["compact"]) if clock else (None, None)
    )
    traits = {
        "date": has_date,
        "year": has_date and year,
        "day name": "weekday" in words,
        "spelt out": has_date and "weekday" in words,
        "clock": clock,
        "midnight": "00:00:00" in written,
        "vague": not (has_date or clock),
        # People choose round times; a clock is hardly ever on one.
        "odd minute": minute not in (None, "00", "15", "30", "45", "59"),
        "odd second": second not in (None, "00", "59"),
    }
    return Moment(start, end, int(year[0]) if year else None, traits_that_hold(traits))


def _rightmost(text: str, anchor: int) -> int:
    end = position = anchor
    for _ in range(_MOST_PARTS):
        part = _PART.match(text, position, position + 40)
        role = _role(part[1]) if part else None
        if not part or not role or _ends_the_sentence(text, part):
            break
        position = part.end()
        if role == "part":
            end = position
    return end


def _ends_the_sentence(text: str, part: re.Match[str]) -> bool:
    """Whether a full stop comes first, other than one inside "5. März" or "Mar. 5"."""
    if not part[0].startswith(". "):
        return False
    is_month_or_number = part[1][0].isdigit() or "month" in senses_in(part[1])
    return not is_month_or_number or ":" in text[max(0, part.start() - 3) : part.start()]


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


def _role(word: str) -> Literal["part", "link"] | None:
    if word[0].isdigit():
        return None if word.isdigit() and len(word) > 8 and len(word) != 14 else "part"
    if word[0] >= "\u3040" or word[0] == "(":
        return "part"
    found = senses_in(word)
    if found & TIME_WORDS and word not in _LOOKALIKES:
        return "part"
    return "link" if "link" in found or word in ("a", "W") else None
