"""What a field's label says about its value, and whether the value bears that out."""

import re
from enum import IntEnum
from typing import NamedTuple

from cachemeter.prompts.values.kinds import (
    COUNTER,
    IDENTIFIER,
    RETRIEVED,
    STATE,
    TIMESTAMP,
    USER,
    Kind,
)
from cachemeter.prompts.values.sections import names_retrieved_content
from cachemeter.prompts.values.vocabulary import Senses, meaningful, pooled, read, senses, senses_in


class Standing(IntEnum):
    CONSTANT = -1  # "Cutoff"
    UNKNOWN = 0  # "Favourite store"
    LIKELY = 1  # "Name": live in the right company.
    LIVE = 2  # "Customer name"


_OWNERS = senses("person", "occasion", "now")
_ATTRIBUTES = senses("detail", "id", "state", "time", "counter", "remaining")
_CONSTANT = senses("fixed", "own", "example", "schema", "condition")
_UNKNOWN = senses()
_MOST_WORDS = 12

_DIGIT = re.compile(r"\d")
_NOT_A_FACT = re.compile(
    r"""^\W*$ | [{(\[:?？]$ | \.\.\. | …$               # nothing, or unfinished
      | ^[{<%] | ^\$\D | ^\[[^\W\d][\w ]*\]$ | ^your[_-] | xxx   # a slot
      | \w\(\S*\) | \w\(["'] | ^`                        # code
      | \w\|\w                                          # a choice
    """,
    re.VERBOSE | re.IGNORECASE,
)
_RANGE = re.compile(r"\d ?(?:[ap]m)? ?(?:–|to|~) ?\d|^\d\d?(?::\d\d)? ?- ?\d\d?\b(?!-)|^\d+\+")
_PROGRESS = re.compile(r"[#$]?\d[\d,.]*k?(?: ?/ ?| \w{1,3} )\$?\d.{0,20}")
_BRANCH_OR_PLACE = re.compile(
    r"(?:feat|feature|fix|bugfix|hotfix|chore|refactor)/\S+|-?\d+\.\d{3,}, ?-?\d+\.\d{3,}"
)
_RANDOM = re.compile(r"(?=.*\d[A-Za-z]+\d)[\w-]{6,}")
_READING = re.compile(
    r"(?i)\d ?(?:°|%$|ppm)|\d/\d\d|^(?:on|off|(?:un)?locked|open|closed)(?:$|,| \()"
)
_NAME = re.compile(
    r"\S*[\d@_]\S*|[^\Wa-z\d][^\s,]*(?: [^\Wa-z\d][^\s,]*){0,3}(?: ?[,(<].*)?|[a-z.]+"
)


class Label(NamedTuple):
    standing: Standing
    senses: Senses

    @classmethod
    def read(cls, text: str) -> "Label":
        words = meaningful(text) if text.count(" ") < 12 else []
        found = pooled(words)
        # A word of an unspaced script is about two characters, each read as a word.
        unknown = words.count(_UNKNOWN) // (2 if text[-1:] >= "\u3040" else 1)
        if not words or unknown > 3 or len(words) > 7:
            return cls(Standing.CONSTANT, _UNKNOWN)
        # "Call id" and "Return status" open with a verb only in appearance.
        is_order = "command" in words[0] and not found & senses("now", "id", "remaining")
        if is_order or (found & _CONSTANT and not _outweighs_constancy(words, found)):
            return cls(Standing.CONSTANT, found)
        if unknown <= 1 and not found & _ATTRIBUTES and names_retrieved_content(words):
            return cls(Standing.LIVE, found | {"record"})
        return cls(_standing(found, unknown), found)

    @property
    def kind(self) -> Kind:
        if "record" in self.senses:
            return RETRIEVED
        if "time" in self.senses and "detail" not in self.senses:
            return TIMESTAMP
        if "id" in self.senses:
            return IDENTIFIER
        if self.senses & senses("counter", "remaining"):
            return COUNTER
        return USER if self.senses & senses("person", "personal") else STATE

    def holds_a_fact(self, value: str, *, is_among_live: bool) -> bool:
        """Whether the value is a fact, rather than an instruction, a description or a slot."""
        words = [] if _NOT_A_FACT.search(value) else read(value)
        if not words or "type" in words[0]:
            return False
        if len(words) == 1 or (value.isascii() and " " not in value):
            return "record" not in self.senses or value.isdigit()
        if words[0] & senses("command", "condition", "you") and words[0].isdisjoint(
            {"month", "filler"}
        ):
            return False
        found = pooled(words)
        if "record" in self.senses:
            is_guidance = found & senses("record", "fetched", "example") or "filler" in words[0]
            return not is_guidance and (len(words) > 2 or "recent" in self.senses)
        has_digit = bool(_DIGIT.search(value))
        length = value.count(" ") + 1 if value[0] < "\u3040" else len(value) // 3
        if "example" in found or length > _MOST_WORDS * (1 + (has_digit or is_among_live)):
            return False
        if is_among_live:
            return not {"condition", "command"} <= found
        if "condition" in found or _RANGE.search(value):
            return False
        if "fixed" in found and not self.senses & senses("person", "now", "personal", "remaining"):
            return False
        return has_digit or not self._is_described_by(value, found, length)

    def _is_described_by(self, value: str, found: Senses, length: int) -> bool:
        is_plain = value[1:].islower()
        repeats_label = found & self.senses & (_OWNERS | _ATTRIBUTES)
        has_article = value.lower().startswith(("the ", "a ", "an "))
        return length > 7 or (is_plain and (has_article or bool(repeats_label and length > 2)))

    def is_live_with(self, value: str) -> bool:
        """Whether the value is of the sort that makes this label live without company."""
        label, has_digit = self.senses, bool(_DIGIT.search(value))
        if label & senses("record", "state", "detail", "personal", "locative"):
            return True
        if "time" in label:
            return "now" in label and (has_digit or bool(senses_in(value) & {"weekday", "month"}))
        if "remaining" in label or (
            "counter" in label and label & _OWNERS and "ordinal" not in label
        ):
            return has_digit
        if "now" in label or {"recent", "occasion"} <= label:
            return True
        if "counter" in label:
            # "Turn: 14" counts; "Token budget: 4000" and "Retries: 3" are settings.
            return bool(_PROGRESS.fullmatch(value)) or _is_a_tally(
                value, bool(label & {"ordinal", "recent"})
            )
        if "id" in label or "occasion" in label:
            return has_digit and (len(value) > 3 or "id" in label) and value[:20].count(" ") <= 3
        if has_digit and value.count(",") > 1:
            return True
        return bool(_NAME.fullmatch(value)) and (value.isascii() or len(value) <= 30)

    def is_live_by_shape(self, value: str) -> bool:
        """The same for a label that is only likely: "Ref: 7K2M-9QX4", "Branch: fix/retry"."""
        return bool(
            _BRANCH_OR_PLACE.fullmatch(value)
            or (self.senses == {"id"} and _RANDOM.fullmatch(value))
        )

    def is_live_in_context(self, value: str) -> bool:
        """The same, under a title such as "Context", which may equally head fixed background."""
        is_particular = self.senses & senses("personal", "id", "time", "person", "occasion")
        return bool(self.standing and is_particular) or bool(_READING.search(value))


def _is_a_tally(value: str, is_counted: bool) -> bool:
    digits = value.replace(",", "")
    if not digits.isdecimal():
        return False
    return is_counted or (len(digits) > 3 and int(digits) % 50 != 0 and int(digits) % 128 != 0)


def _standing(found: Senses, unknown: int) -> Standing:
    if "now" in found and unknown <= 2:
        return Standing.LIVE
    if unknown > 1:
        return Standing.UNKNOWN
    if found & senses("state", "remaining", "introduction", "locative"):
        return Standing.LIVE
    if "recent" in found and "material" in found:
        return Standing.LIVE
    if found & _OWNERS and (found & _ATTRIBUTES or not unknown):
        return Standing.LIVE
    if not unknown and (
        "counter" in found or ({"recent", "detail"} <= found and "setting" not in found)
    ):
        return Standing.LIVE
    return Standing.LIKELY if found & (_ATTRIBUTES | _OWNERS) else Standing.UNKNOWN


def _outweighs_constancy(words: list[Senses], found: Senses) -> bool:
    """ "User's default address" and "Tokens left before the limit" are live all the same."""
    if found & senses("condition", "example"):
        return False
    is_the_users = "person" in words[0] and "detail" in words[-1] and "own" not in found
    return is_the_users or {"remaining", "counter"} <= found or {"now", "schema"} <= found
