"""Numbers in prose: counts, amounts, durations and readings."""

import re
from collections.abc import Iterator

from cachemeter.prompts.values.kinds import COUNTER, STATE, USER, Family, Particular
from cachemeter.prompts.values.source import REACH, Source
from cachemeter.prompts.values.vocabulary import pooled, senses

_AMOUNT = r"\d+(?:[.,]\d+|[ ]\d{3}\b)*+"
_FIGURE = re.compile(
    rf"""(?P<progress>(?!24/7){_AMOUNT}[kK%]?
            (?:[ ]?/[ ]?|[ ](?:of|out[ ]of|von|sur|de|di|van|z|av|af|из|من)[ ]
            (?:(?:your|the|their|a)[ ])?)[$€£]?{_AMOUNT}[kK]?)
      | (?P<duration>\d+[ ]?(?:[dhm]|min|hr)[ ]?\d+[ ]?(?:[hms]|min|sec)\b)
      | (?P<reading>{_AMOUNT}[ ]?(?:%|°[CF]?|km/h|mph|bpm|ppm|kWh?\b|dBm?\b|rpm|psi|hPa|Grad\b))
      | (?P<ordinal>\d+(?:st|nd|rd|th)\b)
      | (?P<number>(?!\d+\.\d+\.\d+\b(?<!\.\d{{3}})){_AMOUNT})(?:[kKms]\b|[ ]min\b|(?![A-Za-z]))
    """,
    re.VERBOSE,
)
_FIRST_AMOUNT = re.compile(r"[\d.,]*\d")
# People choose round figures, powers of two and shop prices; programs count what there is.
_ROUND = re.compile(r".*(?:00|99|[.,]95|[.,]50)|\d?\d0|128|256|512|1,?024|2,?048|4,?096|8,?192")
_THOUSANDS = re.compile(r"[.,][1-46-9]00$")
_CURRENCIES = tuple("$€£¥₹")
_YEAR = re.compile(r"(?:1[89]|2[01])\d\d")
_WORD_BACKWARDS = re.compile(r"[ #]*\w+")
_LIST_NUMBER = re.compile(r"(?<![^\n ])\d\d?[.)] ")
_COMMONPLACE = (["number"], ["number", "round"], ["reading", "round"], ["number", "a year"])
_COUNTED = senses("counter", "ordinal", "remaining")
_CUES = _COUNTED | senses("now", "present", "person", "pronoun", "state", "status", "locative")


def find_figures(source: Source) -> Iterator[Particular]:
    text = source.text
    for start, digit, _ in source.tokens:
        is_bare = not source.is_taken(digit, digit + 1) and text[start:digit] in ("", "#", "-", "+")
        found = _FIGURE.match(text, digit) if is_bare else None
        if not found or (text[start - 1 : start] in "\n" and _LIST_NUMBER.match(text, start)):
            continue
        if text.startswith("1: ", start):
            continue  # "Step 1: greet the caller"
        end, traits = found.end(), [found.lastgroup or "number"]
        amount = _FIRST_AMOUNT.findall(found[0])[0]
        if _YEAR.fullmatch(amount):
            traits.append("a year")
        elif _ROUND.fullmatch(amount) and not _THOUSANDS.search(amount):
            traits.append("round")
        elif sum(map(str.isdigit, amount)) > 2:
            traits.append("uneven")
        cues = source.cues_near(start)
        if traits in _COMMONPLACE and cues.isdisjoint(_CUES):
            continue
        start -= text.endswith(_CURRENCIES, 0, start)
        if "ordinal" in cues and _is_one_of_a_series(start, source):
            traits.append("in a series")
        kind = COUNTER if cues & _COUNTED else USER if cues & {"person", "pronoun"} else STATE
        yield Particular(start, end, kind, Family.FIGURE, tuple(traits))


def _is_one_of_a_series(start: int, source: Source) -> bool:
    """Whether "Step 1" has a "Step 2" near it, as the steps of a procedure do."""
    word = source.leftwards(_WORD_BACKWARDS, start)
    around = source.text[max(0, start - 5 * REACH) : start + 5 * REACH].lower()
    is_counted = "ordinal" in pooled(source.words(word))
    return is_counted and sum(rest[:1].isdigit() for rest in around.split(word.lower())[1:]) > 1
