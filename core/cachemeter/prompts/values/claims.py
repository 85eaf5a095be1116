"""One number or name in a sentence, with the words on either side of it."""

import re
from functools import cached_property

from cachemeter.prompts.values.source import Source
from cachemeter.prompts.values.vocabulary import Senses, pooled, senses

SUBJECT_WORDS = senses("now", "recent", "person", "pronoun", "copula", "occasion")
_BEFORE_THE_USER = SUBJECT_WORDS | senses("detail", "state", "id")


def is_about_the_user(words: list[Senses]) -> bool:
    """Whether the subject is the user, as in "The caller is" and "The name of the user is"."""
    for word in words[:4]:
        if "person" in word and "plural" not in word:
            return True
        if word & senses("own", "fixed") or not word & _BEFORE_THE_USER:
            break
    return False


class Claim:
    def __init__(self, found: re.Match[str], sentence_start: int, source: Source) -> None:
        self.source = source
        self.form = found.lastgroup
        self.start, self.end = found.span(found.lastindex or 0)
        self.value = source.text[self.start : self.end]
        self.lead = source.text[sentence_start : self.start]
        self.before = source.words(self.lead)
        self.said_before = pooled(self.before)

    @cached_property
    def after(self) -> list[Senses]:
        return self.source.words_after(self.end)

    @property
    def is_in_an_order(self) -> bool:
        return "command" in pooled(self.before[:1])

    def last(self, count: int) -> Senses:
        """The senses of so many words just before the value."""
        return pooled(self.before[-count:])

    def next(self, count: int) -> Senses:
        return pooled(self.after[:count])

    def is_followed_by(self, pattern: re.Pattern[str]) -> bool:
        return bool(pattern.match(self.source.text, self.end))
