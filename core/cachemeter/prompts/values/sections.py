"""Parts of a prompt whose title says what they hold: examples, a persona, context, passages."""

import re
from collections.abc import Iterator
from enum import IntEnum

from cachemeter.prompts.values.retrieval import (
    DATA_LANGUAGES,
    heads_free_account,
    heads_retrieved_content,
)
from cachemeter.prompts.values.source import REACH, Source
from cachemeter.prompts.values.titles import Title, Titles
from cachemeter.prompts.values.vocabulary import Senses, pooled, senses, senses_in


class Purpose(IntEnum):
    NONE = 0
    EXAMPLE = 1
    RETRIEVED = 2
    OWN = 3  # The assistant's persona, the operator's facts, or rules.
    CONTEXT = 4  # May be per request: "Environment".
    CURRENT = 5  # Is per request: "Signed-in user", "Current game state".


_FENCE = re.compile(r"```+([\w+#-]*)")
_TURN = re.compile(r"\n[ \t*>-]*([^\W\d]{1,12})\**: ?([^\n]*)")
_ILLUSTRATION = re.compile(
    r"""^(?!.*\$\{|[-* ]*\w+(?: \w+)? \S\S? [^"“]).*? (?:->|→|=>) """
    r"|^\W*(?:Good|Bad|Correct|Incorrect|Wrong)(?: \w+)?\W{0,2}:(?! ?\d+(?:,|$))|[✅❌✓✗]"
    r"|\bSELECT .* FROM |\bWHERE \w"
)
_SPEECH_OPENING = re.compile(r'(?:^|[a-z,] |says: )"[^" ]+ [^"]*$')
_OWNERS = senses("person", "occasion", "now", "introduction", "state")
_RULES = senses("condition", "command", "fixed")
_RETRIEVABLE = senses(
    "source", "material", "record", "fetched", "recent", "now", "recall", "utterance"
)
_TELLING = _OWNERS | _RETRIEVABLE | senses("example", "schema", "reply", "own", "fixed", "context")
_UNKNOWN = senses()


class Sections:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._purposes = bytearray(source.size + 1)
        self.examples = list(_code_samples(source.text))
        self.retrieved: list[tuple[int, int]] = []
        for start, end in self.examples:
            self._mark(start, end, Purpose.EXAMPLE)
        self._read(Titles(source))

    def purpose_at(self, position: int) -> int:
        return self._purposes[position]

    def is_worked_example(self, position: int) -> bool:
        """Whether this is an untitled example: a question and answer, `a -> b`, a quotation."""
        source = self._source
        line_start = source.line_start(position)
        lead = source.text[line_start:position]
        if lead.count('"') % 2 and _SPEECH_OPENING.search(lead):
            return True
        if ":" in lead and "example" in senses_in(lead.partition(":")[0][-24:]):
            return True
        return bool(_ILLUSTRATION.search(source.rest_of_line(line_start))) or _has_an_answer(
            source.paragraph_around(position)
        )

    def _read(self, titles: Titles) -> None:
        """Mark each body with its purpose. Titles come in order, so the innermost wins."""
        covered = dict.fromkeys(Purpose, 0)
        for title in titles:
            if (
                title.body_start < covered[Purpose.EXAMPLE]
                or self.purpose_at(title.body_start) == Purpose.EXAMPLE
            ):
                continue
            purpose = _purpose(title, self._source)
            if not purpose or title.body_start < covered[purpose]:
                continue
            start, end = titles.body(title, is_example=purpose is Purpose.EXAMPLE)
            covered[purpose] = end
            if purpose is Purpose.EXAMPLE:
                self.examples.append((start, end))
            elif purpose is not Purpose.RETRIEVED:
                self._mark(start, end, purpose)
            elif start < end:
                self.retrieved.append((start, end))

    def _mark(self, start: int, end: int, purpose: Purpose) -> None:
        self._purposes[start:end] = bytes([purpose]) * (end - start)


def _purpose(title: Title, source: Source) -> Purpose:
    words = source.words(title.text)
    found = pooled(words)
    if found.isdisjoint(_TELLING):
        return Purpose.NONE
    opening = source.text[title.body_start : title.body_start + REACH].lstrip()
    if _shows_an_example(words, found, opening):
        return Purpose.EXAMPLE
    if found & _RETRIEVABLE and heads_retrieved_content(title, opening):
        return Purpose.RETRIEVED
    if title.form == "pointer":
        return Purpose.NONE
    purpose = _purpose_of_fields(words, found)
    if purpose is Purpose.CURRENT and title.form != "key" and heads_free_account(found, opening):
        return Purpose.RETRIEVED
    return purpose


def _shows_an_example(words: list[Senses], found: Senses, opening: str) -> bool:
    if "example" in found:
        return "fetched" not in found and "now" not in words[-1]
    if found & senses("person", "now", "fetched", "record", "recent", "context"):
        return False
    is_an_answer = "reply" in found and "own" not in found and opening.startswith(("{", "[", "```"))
    return is_an_answer or ("schema" in found and (len(words) > 2 or "occasion" not in found))


def _purpose_of_fields(words: list[Senses], found: Senses) -> Purpose:
    if "own" in found and found.isdisjoint({"person", "now"}):
        return Purpose.OWN
    unknown = words.count(_UNKNOWN)
    if unknown > (3 if "now" in found else 1):
        return Purpose.NONE
    if "condition" in found or (found & _RULES and not found & senses("now", "introduction")):
        return Purpose.OWN
    # "Current order" and "Weather right now", but not "Analyse the current design".
    is_current = any("now" in word for word in words[:1] + words[-1:])
    if is_current or (found & _OWNERS and not unknown):
        return Purpose.CURRENT
    return Purpose.CONTEXT if found & _OWNERS or "context" in found else Purpose.NONE


def _has_an_answer(paragraph: str) -> bool:
    asker = _UNKNOWN
    for label, said in _TURN.findall(f"\n{paragraph}"):
        speaker = senses_in(label)
        # "Customer: Ana" and "Agent: Max" only name two people.
        if asker and "reply" in speaker and len(said) > (12 if "person" in asker else 0):
            return True
        asker = speaker if "asker" in speaker else asker
    return False


def _code_samples(text: str) -> Iterator[tuple[int, int]]:
    fences = _FENCE.finditer(text)
    for opening, closing in zip(fences, fences, strict=False):
        if opening[1].lower() not in DATA_LANGUAGES:
            yield opening.end(), closing.start()
