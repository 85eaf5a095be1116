"""Judges one number or name in a sentence by the words on either side of it."""

import re
from functools import cached_property

from cachemeter.prompts.values.kinds import COUNTER, STATE, USER, Kind
from cachemeter.prompts.values.source import REACH, Source
from cachemeter.prompts.values.vocabulary import Senses, meaningful, pooled, read, senses, senses_in

_RANGE_AFTER = re.compile(r" ?(?:[-–~] ?\d|\+|to \d|and \d|or |x\b)")
_RANGE_BEFORE = re.compile(r"\d ?(?:[-–~]|to|and|or(?: \w+)?) ?$")
_AFTER_A_NAME = re.compile(r" [A-Z]\w* $")
_PLURAL = re.compile(
    r" (?!(?:lives|works|wants|needs|prefers|plus|dans|depuis)\b)[a-z]{3,}[^su\W]s\b"
)
_WORD_BACKWARDS = re.compile(r"[ #]*\w+")
_SUBJECT = senses("now", "recent", "person", "pronoun", "copula", "occasion")
_GENERAL = senses("person", "own", "plural", "id", "time", "state", "occasion", "command", "you")
_STATES_A_READING = senses("copula", "present", "counter", "detail", "state")
_CONSTANT = senses("own", "fixed")


def is_about_the_user(words: list[Senses]) -> bool:
    """Whether the subject is the user, as in "The caller is" and "The name of the user is"."""
    for word in words[:4]:
        if "person" in word and "plural" not in word:
            return True
        if word & _CONSTANT or not word & (_SUBJECT | {"detail", "state", "id"}):
            break
    return False


class Claim:
    def __init__(self, value: re.Match[str], sentence_start: int, source: Source) -> None:
        self._value = value
        self._source = source
        self.start, self.end = value.span(value.lastindex or 0)
        self._lead = source.text[sentence_start : self.start]
        self.before = meaningful(self._lead)
        self.said_before = pooled(self.before)

    @cached_property
    def after(self) -> list[Senses]:
        return self._source.words_after(self.end)

    def _near(self, before: int, after: int = 0) -> Senses:
        """The senses of so many words on each side."""
        words = self.before[-before:] if before else []
        return pooled(words + self.after[:after] if after else words)

    @property
    def _is_an_order(self) -> bool:
        return bool(self.before) and "command" in self.before[0]

    def live_kind(self) -> Kind | None:
        if self._value.lastgroup == "number":
            return self._kind_of_number()
        return self._kind_of_name() if self.before else None

    def _kind_of_number(self) -> Kind | None:
        if _RANGE_AFTER.match(self._source.text, self.end) or _RANGE_BEFORE.search(
            self._lead[-16:]
        ):
            return None
        if self.said_before & senses("own", "schema") or self._near(0, 3) & senses(
            "condition", "example"
        ):
            return None
        if self._near(1, 1) & {"month"}:
            return None
        if "fixed" in self._near(2, 1) and not (
            "remaining" in self._near(0, 3) and "fixed" not in self._near(2)
        ):
            return None
        if self._is_a_count():
            return COUNTER
        if self._is_an_order or "fixed" in self.said_before:
            return None
        is_current = "now" in self._near(6, 4)
        if is_about_the_user(self.before) and self.said_before & senses(
            "copula", "detail", "state"
        ):
            return USER if is_current or self._is_the_users_figure() else None
        return STATE if self._is_a_reading(is_current) else None

    def _is_the_users_figure(self) -> bool:
        """Not an entitlement ("has 30 days"), a product's version or part of an instruction."""
        if self._near(2) & senses("detail", "state"):
            return True
        if "period" in self._near(0, 2) or "command" in self.said_before:
            return False
        return bool(
            self._near(3) & senses("copula", "detail", "recent")
        ) and not _AFTER_A_NAME.search(self._lead)

    def _is_a_count(self) -> bool:
        if "remaining" in self._near(2, 4) and not self._is_an_order:
            # "Used" and "left" have other meanings, so something must be held or counted.
            return (
                bool(self._near(4, 3) & senses("copula", "counter", "period", "state", "detail"))
                or len(self.before) <= 2
            )
        if self.before and "ordinal" in self.before[-1]:
            is_whole_sentence = len(self.before) == 1 and (
                not self.after or self._source.text.startswith(" of the ", self.end)
            )
            if "fixed" in self._near(0, 2):
                return False
            is_announced = self._value["out_of"] or self._near(3) & senses("present", "now")
            return bool(is_announced or is_whole_sentence) and not self._is_one_of_a_series()
        return "present" in self._near(1) and "ordinal" in self._near(0, 1)

    def _is_one_of_a_series(self) -> bool:
        """Whether "Step 1" has a "Step 2" near it, as the steps of a procedure do."""
        word = self._source.leftwards(_WORD_BACKWARDS, self.start)
        around = self._source.text[max(0, self.start - 5 * REACH) : self.end + 5 * REACH]
        return bool(word) and sum(rest[:1].isdigit() for rest in around.split(word)[1:]) > 1

    def _is_a_reading(self, is_current: bool) -> bool:
        subject = [word for word in self.before if not word & senses("copula", "now")]
        if subject and subject[-1] & senses("state", "locative"):
            return True
        if self.said_before & senses("copula", "present") and "state" in self._near(0, 2):
            return True
        if "copula" in self._near(1) and {"recent", "material"} <= self._near(0, 2):
            return True
        if not is_current or self.before[-4:].count(senses()) > 2 or "setting" in self.said_before:
            return False
        is_stated = (self.said_before | self._near(0, 3)) & _STATES_A_READING
        return bool(is_stated) or "°" in self._value[0]

    def _kind_of_name(self) -> Kind | None:
        is_name = self._value.lastgroup == "name"
        if not self.said_before & senses("introduction", "locative", "person", "state", "now"):
            return None
        text = self._source.text[self.start : self.end]
        if is_name and (text in ("I", "AI") or senses_in(text) & _GENERAL):
            return None
        # In "helping Acme customers" the name only describes the noun after it.
        if (
            "plural" in self._near(0, 2)
            or "own" in self._near(0, 1)
            or _PLURAL.match(self._source.text, self.end)
        ):
            return None
        lead = [word for word in self.before if not word & senses("person", "now")]
        if lead and lead[-1] & senses("introduction", "locative"):
            kind = USER if "introduction" in lead[-1] else STATE
            return (
                None
                if "person" in self._near(0, 1) or (kind is STATE and self._is_an_order)
                else kind
            )
        if self.said_before & _CONSTANT or self._is_an_order:
            return None
        if is_about_the_user(self.before):
            return USER if self._is_the_users_name() or self._is_a_detail() else None
        if "copula" in self._near(1) and "state" in self._near(3):
            return STATE
        is_current = "now" in self._near(4) and "copula" in self.said_before
        return STATE if is_current and self._is_a_detail() else None

    def _is_the_users_name(self) -> bool:
        """As in "The user is Ana", "The caller, Ana," and "Customer Ana is"."""
        if not all(word & _SUBJECT for word in self.before) or "person" in self._near(0, 1):
            return False
        if self._value.lastgroup == "token":
            return "copula" in self._near(1)
        last = pooled(read(self._lead)[-1:])
        is_set_off = (
            self._lead.endswith((", ", "(", '"'))
            or "copula" in self._near(0, 1)
            or self._source.text.startswith((", ", " ("), self.end)
        )
        return "copula" in last or ("person" in last and is_set_off)

    def _is_a_detail(self) -> bool:
        told = [word for word in self.before if "copula" not in word][-2:]
        has_verb = "copula" in self.said_before or "detail" in self.before[-1]
        return has_verb and bool(pooled(told + self.after[:1]) & senses("detail", "state"))
