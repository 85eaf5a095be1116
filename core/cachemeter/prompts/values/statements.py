"""Live facts told in prose: who the user is, what is left of a budget, how things stand now."""

import re
from collections.abc import Iterator
from itertools import islice

from cachemeter.prompts.values.claims import Claim, is_about_the_user
from cachemeter.prompts.values.figures import kind_of_figure
from cachemeter.prompts.values.kinds import RETRIEVED, STATE, TIMESTAMP, USER, LiveValue
from cachemeter.prompts.values.names import kind_of_name
from cachemeter.prompts.values.sections import Purpose, Sections
from cachemeter.prompts.values.source import Source
from cachemeter.prompts.values.vocabulary import (
    CAPITALS,
    LETTERS,
    Senses,
    meaningful,
    pooled,
    senses,
    senses_in,
)

_CAPITALISED = rf"[{CAPITALS}][{LETTERS}]*(?:[-'’](?!s\b)[^\W\d_]+)*"
_AMOUNT = r"\d+(?:[.,:]\d+| \d{3}\b)*"
# What makes a sentence about one case rather than about any.
_PARTICULAR = re.compile(
    rf"""(?<![A-Za-z0-9_<])(?:
        (?P<number>[$€£¥₹\#-]?{_AMOUNT.replace(" ", "[ ]")}
            (?:(?:[ ]?/[ ]?|[ ](?:of|out[ ]of|von|sur|de|di|van|z|из|من)[ ])\d[\d,]*\b)?
            (?:[ ]?(?:%|°[CF]?)|st|nd|rd|th|[kK]\b)?)
      | (?P<token>[A-Za-z0-9.~-]*+(?:[/\\@_][\w./\\@-]*\w|(?<=\.[a-z]{{2}})|(?<=\.[a-z]{{3}})))
      | (?P<name>(?:(?:Mrs?|Ms|Dr)\.[ ])?{_CAPITALISED}
            (?:[ ](?:van[ ]|de[ ]|von[ ])?{_CAPITALISED}){{0,3}})
      | ["“«「`](?P<quoted>[^\s"”»」`][^"”»」`\n]{{0,80}})["”»」`]
    )""",
    re.VERBOSE,
)
# A quick test that spares most sentences a closer look.
_MAY_BE_PARTICULAR = re.compile(r"[^a-z ,;:'()*.-]|\.[a-z]|currently|right now| as |oday is ")
_DIGIT = re.compile(r"\d")
_ENDS_A_NAME = re.compile(r'[_"`>=]|\**:|\.\w')
_IS_A = re.compile(
    rf" ?({_CAPITALISED}(?: {_CAPITALISED})?) (?:is|has been) an? (?:[\w-]+ ){{0,2}}"
)
_STRUCTURE = re.compile(r'[{]|\| *[^|]*\||"\w+":')
_THIS_USER = re.compile(r" ?(?:This|Today's|The current|The signed-in) ")
_BULLET = re.compile(r"[\W\d]{0,8}")
_PREDICATE = re.compile(
    r"(?:[是为為叫は은는]|位于|住在|来自| هو | هي |مع |اسمه |नाम "
    r"|currently |right now | in as |[Tt]oday is )"
    r" ?+(?!\w*:)([^，,、；;。]{1,60}?)(?:です|입니다| है|[，,、；;。]| *$)"
)
_SUBJECT_REACH = 32
_MOST_PARTICULARS = 8
_RULES = senses("condition", "example")
_NEEDS_A_NUMBER = senses("remaining", "ordinal")
_CUES = _NEEDS_A_NUMBER | senses(
    "now", "person", "introduction", "acquaintance", "locative", "state", "recall"
)


def find_statements(source: Source, sections: Sections) -> Iterator[LiveValue]:
    covered = 0
    for cue_start, cue_end, cue in source.cues:
        if cue_start < covered or not _is_promising(cue, cue_start, cue_end, source):
            continue
        start = max(covered, source.sentence_start(cue_start))
        if cue & _CUES == {"person"} and not _is_the_subject(source, start, cue_start):
            if name := _introduced_as_user(source, start, cue_start):
                yield USER.at(*name)
            continue
        covered = source.sentence_end(cue_end)
        if structure := _STRUCTURE.search(source.text, cue_end, covered):
            covered = structure.start()
        if "recall" in cue:
            values = list(_remembered(source, start, cue_end, covered))
        else:
            values = list(_in_sentence(source, start, covered))
        if not values and "person" in cue and _THIS_USER.fullmatch(source.text, start, cue_start):
            values = list(_about_this_user(source, cue_end, covered))
        if not values or sections.is_worked_example(cue_start):
            continue
        if sections.purpose_at(cue_start) == Purpose.OWN and not cue & {"now", "introduction"}:
            continue
        yield from values
        # "She is on the Gold plan." carries on from the sentence that named her.
        while values[0].kind == USER.name and (sequel := _sequel(source, covered)):
            yield USER.at(*sequel)
            covered = sequel[1]


def _is_the_subject(source: Source, start: int, person: int) -> bool:
    if person - start > _SUBJECT_REACH:
        return False
    return is_about_the_user(source.words(source.text[start : person + 24]))


def _introduced_as_user(source: Source, start: int, person: int) -> tuple[int, int] | None:
    """The name in "Priya is a Premium subscriber"."""
    named = _IS_A.fullmatch(source.text, start, person)
    if named and not senses_in(named[1]):
        rest = senses_in(source.text[named.end(1) : source.sentence_end(person)])
        if rest & senses("personal", "state", "recent") and not rest & (_RULES | {"own"}):
            return named.span(1)
    return None


def _about_this_user(source: Source, subject_end: int, end: int) -> Iterator[LiveValue]:
    """Whatever is plainly stated of "this customer" is true of no other."""
    words = source.words(source.text[subject_end:end])
    is_stated = pooled(words[:1]) & senses("copula", "detail", "state")
    is_a_rule = pooled(words[:3]) & (_RULES | {"fixed"})
    if is_stated and not is_a_rule and source.text[subject_end] == " ":
        yield USER.at(subject_end + 1, end)


def _remembered(source: Source, start: int, cue_end: int, end: int) -> Iterator[LiveValue]:
    told = source.text[cue_end:end].lstrip(" ,:")
    sentence = senses_in(source.text[start:end])
    lead = senses_in(source.text[start:cue_end])
    if told and sentence & senses("person", "pronoun") and not lead & (_RULES | {"command"}):
        yield RETRIEVED.at(end - len(told), end)


def _is_promising(cue: Senses, start: int, end: int, source: Source) -> bool:
    if cue.isdisjoint(_CUES):
        return False
    # `user_id` and "balance": are names in code or labels, not words in a sentence.
    if _ENDS_A_NAME.match(source.text, end) or source.text.endswith(("_", "`"), 0, start):
        return False
    if cue.isdisjoint(_NEEDS_A_NUMBER):
        return True
    return bool(_DIGIT.search(source.text, max(0, start - 32), end + 24))


def _in_sentence(source: Source, start: int, end: int) -> Iterator[LiveValue]:
    text = source.text
    bullet = _BULLET.match(text, start, end)
    first_word = bullet.end() if bullet else start
    if not _MAY_BE_PARTICULAR.search(text, first_word + 1, end) and first_word <= start + 2:
        return
    opening = meaningful(text[start : min(end, first_word + 24)])
    is_a_heading = text.startswith("#", start)
    if is_a_heading or not opening or opening[0] & _RULES:
        return
    is_found = False
    for particular in islice(_PARTICULAR.finditer(text, start, end), _MOST_PARTICULARS):
        if particular.lastgroup == "name" and particular.start() <= first_word:
            continue
        claim = Claim(particular, start, source)
        if not claim.said_before.isdisjoint(_RULES):
            break
        if kind := (kind_of_figure if claim.form == "number" else kind_of_name)(claim):
            is_found = True
            yield kind.at(claim.start, claim.end)
    if not is_found and (predicate := _PREDICATE.search(text, start, end)):
        yield from _plain_fact(predicate, start, source)


def _plain_fact(predicate: re.Match[str], start: int, source: Source) -> Iterator[LiveValue]:
    """A fact with no capital or digit to mark it: "is currently offline", or a caseless script."""
    claim = Claim(predicate, start, source)
    value = senses_in(predicate[1])
    if (claim.said_before | value) & (_RULES | {"own", "fixed"}) or not claim.before:
        return
    if claim.before[-1] >= {"now", "present"}:
        if "month" in value and not _DIGIT.search(predicate[1]):
            yield TIMESTAMP.at(claim.start, claim.end)
    elif claim.before[-1] & senses("introduction", "locative"):
        if not value & senses("person", "plural"):
            yield USER.at(claim.start, claim.end)
    elif "command" not in claim.said_before | value and claim.before.count(senses()) <= 2:
        if is_about_the_user(claim.before) and claim.said_before & senses("detail", "state", "now"):
            yield USER.at(claim.start, claim.end)
        elif "now" in claim.said_before and claim.said_before & senses("state", "detail"):
            yield STATE.at(claim.start, claim.end)


def _sequel(source: Source, previous_end: int) -> tuple[int, int] | None:
    start = previous_end + 2
    if source.text[previous_end:start] not in (". ", ".\n"):
        return None
    end = source.sentence_end(start)
    words = meaningful(source.text[start:end])
    is_sequel = words and "pronoun" in words[0] and not pooled(words) & _RULES
    return (start, end) if is_sequel else None
