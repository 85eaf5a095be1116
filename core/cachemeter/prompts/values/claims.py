"""Judges one number or name in a sentence by the words on either side of it."""

import re
from functools import cached_property

from cachemeter.prompts.values.kinds import COUNTER, STATE, USER, Kind
from cachemeter.prompts.values.source import REACH, Source
from cachemeter.prompts.values.vocabulary import Senses, meaningful, pooled, read, senses, senses_in

_RANGE_AFTER = re.compile(r" ?(?:[-–~+]|to \d|and \d|or |x\b)")
_RANGE_BEFORE = re.compile(r"\d ?(?:[-–~]|to|and) ?$")
_WORD_BACKWARDS = re.compile(r"[ #]*\w+")
_SUBJECT = senses("now", "recent", "person", "pronoun", "copula", "occasion")
_GENERAL = senses("person", "own", "plural", "id", "time", "state", "occasion", "command")
_CONSTANT = senses("own", "fixed")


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
        return bool(self.before) and "command" in self.before[0] and "reply" not in self.before[0]

    @property
    def is_about_the_user(self) -> bool:
        """Whether the subject is the user, as in "The caller is" and "The name of the user is"."""
        for word in self.before[:4]:
            if "person" in word and "plural" not in word:
                return True
            if word & _CONSTANT or not word & (_SUBJECT | {"detail", "state", "id"}):
                break
        return False

    def live_kind(self) -> Kind | None:
        if self._value.lastgroup == "number":
            return self._kind_of_number()
        return self._kind_of_name() if self.before else None

    def _kind_of_number(self) -> Kind | None:
        if _RANGE_AFTER.match(self._source.text, self.end) or _RANGE_BEFORE.search(self._lead[-8:]):
            return None
        if "own" in self.said_before or self._near(0, 3) & senses("condition", "example"):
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
        if self.is_about_the_user and self.said_before & senses("copula", "detail", "state"):
            is_entitlement = "period" in self._near(0, 2) and not self._near(2) & {
                "detail",
                "state",
            }
            return USER if is_current or not is_entitlement else None
        return STATE if self._is_a_reading(is_current) else None

    def _is_a_count(self) -> bool:
        if "remaining" in self._near(2, 4) and not self._is_an_order:
            # "Used" and "left" have other meanings, so something must be held or counted.
            return (
                bool(self._near(4, 3) & senses("copula", "counter", "period", "state", "detail"))
                or len(self.before) <= 2
            )
        if self.before and "ordinal" in self.before[-1]:
            is_whole_sentence = len(self.before) == 1 and not self.after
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
        if "copula" in self.said_before and "state" in self._near(0, 1):
            return True
        verbs = senses("copula", "present", "counter", "detail")
        return is_current and bool((self.said_before | self._near(0, 3)) & verbs)

    def _kind_of_name(self) -> Kind | None:
        is_name = self._value.lastgroup == "name"
        if not self.said_before & senses("introduction", "locative", "person", "state", "now"):
            return None
        text = self._source.text[self.start : self.end]
        if is_name and (text in ("I", "AI") or senses_in(text) & _GENERAL):
            return None
        if self._near(0, 2) & {"plural"} or self._near(0, 1) & {"own"}:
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
        if self.is_about_the_user:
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
        is_set_off = self._lead.endswith((", ", "(", '"')) or "copula" in self._near(0, 1)
        return "copula" in last or ("person" in last and is_set_off)

    def _is_a_detail(self) -> bool:
        told = [word for word in self.before if "copula" not in word][-2:]
        has_verb = "copula" in self.said_before or "detail" in self.before[-1]
        return has_verb and bool(pooled(told + self.after[:1]) & senses("detail", "state"))
