"""What a field's label says about its value, and whether the value bears that out."""

import re
from enum import IntEnum
from typing import NamedTuple

from cachemeter.prompts.values import kinds
from cachemeter.prompts.values.facts import is_a_fact
from cachemeter.prompts.values.retrieval import names_retrieved_content
from cachemeter.prompts.values.vocabulary import Senses, meaningful, pooled, read, senses, senses_in


class Standing(IntEnum):
    CONSTANT = -1  # "Cutoff"
    UNKNOWN = 0  # "Favourite shop"
    LIKELY = 1  # "Name": live in the right company.
    LIVE = 2  # "Customer name"


_OWNERS = senses("person", "occasion", "now")
_ATTRIBUTES = senses("detail", "id", "state", "time", "counter", "remaining")
_CONSTANT = senses("fixed", "own", "example", "schema", "condition")
_UNKNOWN = senses()

_DIGIT = re.compile(r"\d")
# "About the user", "Caller's pet", user_segment and userSegment.
_OF_A_PERSON = re.compile(r"^\W*About th|['’]s |^\W*user(?:[_.][a-z]|[A-Z])")
_PROGRESS = re.compile(r"[#$]?\d[\d,.]*k?(?: ?/ ?| \w{1,3} )\$?\d.{0,20}")
_COUNT = re.compile(r"\d[\d,]*(?<!00)(?:$|, | \()")
_TALLY = re.compile(r"(?!24/7|1/[2-4]\b)\d+(?:/| of )\d+(?![\d/]| is )")
_NAME = re.compile(
    r"[^\s=]*[\d@_][^\s=]*"
    r"|[^\Wa-z\d][^\s,]*(?: [^\Wa-z\d][^\s,]*){0,3}(?: ?[,(<].*)?|(?!true|false)[a-z.]+"
)
_PARTICULAR = senses("personal", "id", "person", "occasion", "recent", "state", "remaining", "now")
_CONCRETE = re.compile(r"(?![+0]\d)[^\s\[<]\S*(?: \S+){0,6}")
# Values that look measured or looked up, rather than chosen.
_OBSERVED = re.compile(
    r"\d ?(?:°|ppm)|[1-46-9] ?%|\d(?:/| of )\d|\d[.,][0-8][1-46-8]\b|[1-9][.,][1-46-9](?!\d|\.\d)"
    r"|(?!128|256|512)\d\d[1-46-8](?!\d)|^open$"
)
_NAMED_OR_SWITCHED = re.compile(r"[A-Z][a-z]+ [A-Z][a-z]+$|(?i:on|off)(?:$|,)")
# A working branch, a position and a browser's name for itself are live under any label.
_TELLING = re.compile(
    r"(?:feat|feature|fix|bugfix|hotfix|chore|refactor)/\S+$|-?\d+\.\d{3,}, ?-?\d+\.\d{3,}\b"
    r"|Mozilla/5"
)


class Label(NamedTuple):
    standing: Standing
    senses: Senses

    @classmethod
    def read(cls, text: str) -> "Label":
        words = meaningful(text)
        found = pooled(words)
        # A word of an unspaced script is about two characters, each read as a word.
        unknown = words.count(_UNKNOWN) // (2 if text[-1:] >= "\u3040" else 1)
        if not words or unknown > 3 or len(words) > 7:
            return cls(Standing.CONSTANT, _UNKNOWN)
        if not found and not text.endswith("ed"):
            return cls(Standing.UNKNOWN, found)
        # "Call id" opens with a verb only in appearance.
        is_an_order = "command" in words[0] and not found & senses("now", "id", "remaining")
        if is_an_order or (found & _CONSTANT and not _outweighs_constancy(words, found)):
            return cls(Standing.CONSTANT, found)
        if not found & senses("id", "counter", "time") and names_retrieved_content(words):
            return cls(Standing.LIVE, found | {"record"})
        if "person" in found and _OF_A_PERSON.search(text):
            return cls(Standing.LIVE, found | {"detail" if len(words) > 1 else "record"})
        if len(words) == 2 and words[1] >= {"context", "detail"} and "material" not in found:
            return cls(Standing.LIVE, found)  # "Printer status"
        if unknown and len(words) > 1 and text.endswith("ed"):
            found |= {"recent"}  # "Pages crawled"
        if unknown and "now" not in words[0] | words[-1]:
            found -= {"now"}  # "Analyse current design"
        return cls(_standing(found, unknown), found - {"record"})

    @property
    def kind(self) -> kinds.Kind:
        if "record" in self.senses:
            return kinds.RETRIEVED
        if "time" in self.senses and "detail" not in self.senses:
            return kinds.TIMESTAMP
        if "id" in self.senses:
            return kinds.IDENTIFIER
        if self.senses & senses("counter", "remaining") and "utterance" not in self.senses:
            return kinds.COUNTER
        return kinds.USER if self.senses & senses("person", "personal") else kinds.STATE

    def is_live_with(self, value: str) -> bool:
        """Whether this label and value are live without company."""
        is_expected = self.standing is Standing.LIVE and _suits(self.senses, value)
        return is_expected or bool(_TELLING.match(value))

    def suggests(self, value: str) -> bool:
        """Whether these two are live where a program would put them: at one end of a prompt."""
        if self.senses & senses("setting", "weekday", "period", "month"):
            return False
        is_a_count = "recent" in self.senses and bool(_COUNT.match(value))
        return is_a_count or "status" in pooled(read(value)[:1]) or bool(_TALLY.match(value))

    def weigh(self, value: str) -> int:
        """What this field adds to the evidence that the fields around it are live."""
        words = read(value)
        if "own" in self.senses | pooled(words[-1:]):
            return -6
        if self.standing is Standing.CONSTANT:
            return -2
        if "setting" in self.senses and not self.senses & _PARTICULAR:
            return -1
        if not _CONCRETE.fullmatch(value) or not is_a_fact(value, self.senses, is_among_live=False):
            return -1
        is_particular = bool(self.senses & _PARTICULAR)
        is_likely = self.standing > Standing.UNKNOWN
        is_observed = _OBSERVED.search(value) or (is_likely and _NAMED_OR_SWITCHED.match(value))
        return (
            2 * is_likely + is_particular + 3 * bool(is_observed or "status" in pooled(words[:1]))
        )


def _standing(found: Senses, unknown: int) -> Standing:
    if "now" in found and unknown <= 2:
        return Standing.LIVE
    if unknown > 1:
        is_likely = found & senses("person", "recent", "remaining")
        return Standing.LIKELY if is_likely else Standing.UNKNOWN
    if found & senses("state", "remaining", "introduction", "locative"):
        return Standing.LIVE
    if found >= {"recent", "material"} or (found & _OWNERS and found & _ATTRIBUTES):
        return Standing.LIVE
    is_a_latest_detail = found >= {"recent", "detail"} and "setting" not in found
    if not unknown and (found & _OWNERS or "counter" in found or is_a_latest_detail):
        return Standing.LIVE
    return Standing.LIKELY if found & (_ATTRIBUTES | _OWNERS | {"recent"}) else Standing.UNKNOWN


def _outweighs_constancy(words: list[Senses], found: Senses) -> bool:
    """A user's default address, and the tokens left under a limit, are live all the same."""
    if found & senses("condition", "example"):
        return False
    is_the_users = "person" in words[0] and "detail" in words[-1] and "own" not in found
    return (
        is_the_users
        or "remaining" in words[-1]
        or found >= {"remaining", "counter"}
        or found >= {"now", "schema"}
    )


def _suits(label: Senses, value: str) -> bool:
    """Whether a value is of the sort that a live label leads one to expect."""
    has_digit = bool(_DIGIT.search(value))
    if label & senses("record", "state", "detail", "personal", "locative"):
        return has_digit or "counter" not in label or "record" in label
    if "time" in label:
        return "now" in label and (has_digit or bool(senses_in(value) & {"weekday", "month"}))
    if "now" in label or label >= {"recent", "occasion"} or label >= {"person", "utterance"}:
        return has_digit or "remaining" not in label
    if "remaining" in label or ("counter" in label and label & _OWNERS and "ordinal" not in label):
        return has_digit
    if "counter" in label:
        return _is_a_tally(value, is_counted=bool(label & {"ordinal", "recent"}))
    if label & senses("id", "occasion"):
        return has_digit and (len(value) > 3 or "id" in label) and value[:20].count(" ") <= 3
    is_a_name = bool(_NAME.fullmatch(value)) and (
        value.isascii() or len(value.partition(",")[0]) <= 30
    )
    return is_a_name or (has_digit and value.count(",") > 1)


def _is_a_tally(value: str, *, is_counted: bool) -> bool:
    """A turn of 14 is counted; a budget of 4,000 or 4,096 is a setting."""
    digits = value.replace(",", "")
    if not digits.isdecimal():
        return bool(_PROGRESS.fullmatch(value))
    return is_counted or (len(digits) > 3 and int(digits) % 50 != 0 and int(digits) % 128 != 0)
