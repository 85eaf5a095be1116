"""Whether a field's value is a fact, rather than an instruction, a description or a slot."""

import re

from cachemeter.prompts.values.vocabulary import (
    OPENS_A_RULE,
    Senses,
    pooled,
    read,
    senses,
    senses_in,
)

_MOST_WORDS = 12
_SWITCHES = ("true", "false")
_SWITCHED = senses("personal", "state", "now", "status", "recent")
_NOT_A_FACT = re.compile(
    r"""^\W*$ | [{(\[:?？]$ | \.\.\. | …$                          # nothing, or unfinished
      | ^[{<%] | ^\$\D | ^\[[^\W\d][\w ]*\]$ | ^your[_-] | xxx     # a slot
      | \w\(\S*\) | \w\(["'] | ^` | ^--\w                          # code
      | \w\|\w | ^[>≥≤]                                            # a choice or a threshold
    """,
    re.VERBOSE | re.IGNORECASE,
)
_MODAL = re.compile(r"\b(?:must|should)\b")
_VERSION = re.compile(r"v?\d+\.\d+\.\d")
_DIGIT = re.compile(r"\d")
_RANGE = re.compile(
    r"\d ?(?:[ap]m)? ?(?:–|to|~) ?\d|^\d\d?(?::\d\d)? ?- ?\d\d?\b(?!-)|^\d+\+|\(\d+-\d+\)"
)
_SUBJECTS = senses("person", "occasion", "now", "detail", "id", "state", "time", "counter")


def is_a_fact(value: str, label: Senses, *, is_among_live: bool) -> bool:
    """Among live fields a value gets the benefit of the doubt."""
    if _promises_own_words(label, is_among_live):
        is_an_order = "person" not in label and "command" in pooled(read(value)[:1])
        return not is_an_order and not _NOT_A_FACT.search(value.rstrip("?？"))
    words = read(value)
    if not words or "type" in words[0] or value == "number" or _NOT_A_FACT.search(value):
        return False
    length = _length_in_words(value)
    if length <= 1:
        if value in _SWITCHES and not is_among_live and not label & _SWITCHED:
            return False
        return label != {"record"} and (is_among_live or bool(label) or not _VERSION.match(value))
    if words[0] & OPENS_A_RULE and words[0].isdisjoint({"month", "filler"}):
        return False
    found = pooled(words)
    if "record" in label:
        is_guidance = found & {"example", "record"} or found >= {"you", "condition"}
        return not is_guidance and (length > 2 or "recent" in label or not _DIGIT.search(value))
    has_digit = bool(_DIGIT.search(value))
    if "example" in found and (length > 3 or has_digit):
        return False
    if length > _MOST_WORDS * (2 if has_digit or is_among_live else 1):
        return False
    if is_among_live:
        return not found >= {"condition", "you"} and not _MODAL.search(value)
    return not _is_a_rule(value, found, label) and (
        has_digit or not _describes(value, found, label)
    )


def _promises_own_words(label: Senses, is_among_live: bool) -> bool:
    """As "User question" does, whose value may say anything."""
    if "utterance" not in label or label & senses("id", "time", "remaining", "detail"):
        return False
    return is_among_live or bool(label & senses("person", "now", "state"))


def _length_in_words(value: str) -> int:
    is_unspaced = value[0] >= "\u3040"
    return len(value) // 3 if is_unspaced else value.count(" ") + 1


def _is_a_rule(value: str, found: Senses, label: Senses) -> bool:
    # "14%, not charging" is a reading, whatever follows the comma.
    said = senses_in(value.partition(",")[0]) if value[0].isdigit() else found
    if "condition" in said or _RANGE.search(value):
        return True
    return "fixed" in found and not label & senses("person", "now", "personal", "remaining")


def _describes(value: str, found: Senses, label: Senses) -> bool:
    """Whether the value explains its label, as in "Customer: the person who pays"."""
    length = _length_in_words(value)
    if length > (7 if label & senses("person", "state", "recent") else 4):
        return True
    repeats_the_label = length > 2 and bool(found & label & _SUBJECTS)
    has_an_article = value.lower().startswith(("the ", "a ", "an ", "as "))
    return value[1:].islower() and (has_an_article or repeats_the_label)
