"""Parts of a prompt whose title says what they hold: examples, a persona, context, passages."""

import re
from collections.abc import Iterator
from enum import IntEnum

from cachemeter.prompts.values.source import REACH, Source
from cachemeter.prompts.values.titles import Title, Titles
from cachemeter.prompts.values.vocabulary import Senses, meaningful, pooled, read, senses, senses_in


class Purpose(IntEnum):
    NONE = 0
    EXAMPLE = 1
    RETRIEVED = 2
    OWN = 3  # The assistant's persona, the operator's facts, or rules.
    CONTEXT = 4  # May be per request: "Environment".
    CURRENT = 5  # Is per request: "Signed-in user", "Current game state".


_FENCE = re.compile(r"```+([\w+#-]*)")
_DATA_LANGUAGES = {"", "json", "jsonl", "yaml", "yml", "xml", "text", "txt", "csv", "diff"}
_CITATION = re.compile(
    r"^\W{0,4}(?:\[\^?(?:[a-z]{1,8}[ _:-]?)?\d{1,3}\]|(?:chunk|passage|result) ?#?\d)"
    r"|(?:score|similarity|relevance)\W{1,4}0\.\d|<(?:doc|chunk|passage|result|source)\w* ",
    re.IGNORECASE,
)
_OPENING_WORDS = re.compile(r"[\W\d]*(\S{1,30}(?: \S{1,30})?)")
_TURN = re.compile(r"\n[ \t*>-]*([^\W\d]{1,12})\**[:：] ?([^\n]*)")
_ARROW = re.compile(r" (?:->|→|=>) ")
_OWNERS = senses("person", "occasion", "now", "introduction", "state")
_RULES = senses("condition", "command", "fixed")
_TELLING = _OWNERS | senses("example", "own", "fixed", "context", "material", "record")
_UNKNOWN = senses()


class Sections:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._purposes = bytearray(source.size + 1)
        self.examples = list(_code_samples(source.text))
        self._retrieved: list[tuple[int, int]] = []
        self._paint(Titles(source))
        for start, end in self.examples:
            self._purposes[start:end] = bytes([Purpose.EXAMPLE]) * (end - start)

    def _paint(self, titles: Titles) -> None:
        """Mark each body with its purpose. Titles come in order, so the innermost wins."""
        covered = dict.fromkeys(Purpose, 0)
        for title in titles:
            if title.body_start < covered[Purpose.EXAMPLE]:
                continue
            words = meaningful(title.text)
            if pooled(words).isdisjoint(_TELLING):
                continue
            purpose = _purpose(title, words, self._source.text)
            if not purpose or title.body_start < covered[purpose]:
                continue
            start, end = titles.body(title, is_example=purpose is Purpose.EXAMPLE)
            covered[purpose] = end
            if purpose is Purpose.EXAMPLE:
                self.examples.append((start, end))
            elif purpose is Purpose.RETRIEVED:
                self._retrieved.append((start, end))
            else:
                self._purposes[start:end] = bytes([purpose]) * (end - start)

    def purpose_at(self, position: int) -> int:
        return self._purposes[position]

    def retrieved(self) -> list[tuple[int, int]]:
        return [
            (start, end)
            for start, end in self._retrieved
            if start < end and self._purposes[start] != Purpose.EXAMPLE
        ]

    def is_worked_example(self, position: int) -> bool:
        """Whether this is in an untitled few-shot pair: a question and its answer, or `a -> b`."""
        text = self._source.text
        if _ARROW.search(self._source.rest_of_line(self._source.line_start(position))):
            return True
        earliest, latest = max(0, position - REACH), position + REACH
        start = max(earliest, text.rfind("\n\n", earliest, position))
        end = text.find("\n\n", position, latest)
        asker = _UNKNOWN
        for label, said in _TURN.findall(f"\n{text[start : latest if end < 0 else end]}"):
            speaker = senses_in(label)
            # "Customer: Ana" and "Agent: Max" only name two people.
            if asker and "reply" in speaker and len(said) > (12 if "person" in asker else 0):
                return True
            asker = speaker if "asker" in speaker else asker
        return False


def names_retrieved_content(words: list[Senses]) -> bool:
    """Whether a title or label promises content that was looked up for this request."""
    found = pooled(words)
    if "record" in found:
        return True
    # "User context" and "Current context" hold fields, which are judged one by one.
    qualifiers = {"fetched"} if "context" in found else {"fetched", "recent", "now", "person"}
    return "material" in found and not found.isdisjoint(qualifiers)


def _purpose(title: Title, words: list[Senses], text: str) -> Purpose:
    found = pooled(words)
    if "example" in found and "fetched" not in found and "now" not in words[-1]:
        return Purpose.EXAMPLE
    if "material" in found or "record" in found:
        opening = text[title.body_start : title.body_start + REACH].lstrip()
        if _holds_retrieved(title, words, opening):
            return Purpose.RETRIEVED
    if title.form == "pointer":
        return Purpose.NONE
    if "own" in found and found.isdisjoint({"person", "now"}):
        return Purpose.OWN
    unknown = words.count(_UNKNOWN)
    if unknown > (3 if "now" in found else 1):
        return Purpose.NONE
    if "condition" in found or (found & _RULES and not found & senses("now", "introduction")):
        return Purpose.OWN
    if "now" in found or (found & _OWNERS and not unknown):
        return Purpose.CURRENT
    return Purpose.CONTEXT if found & _OWNERS or "context" in found else Purpose.NONE


def _holds_retrieved(title: Title, words: list[Senses], opening: str) -> bool:
    if opening.startswith("```") and opening[3:].partition("\n")[0].strip() not in _DATA_LANGUAGES:
        return False
    if _CITATION.search(opening):
        return names_retrieved_content(words) or not pooled(words) & senses("fixed", "own")
    if not names_retrieved_content(words) or _is_instruction(opening):
        return False
    if title.form in ("lead-in", "pointer") and len(words) > 3:
        # "Use the memories below:" introduces them; "When you save a memory:" does not.
        return "condition" not in words[0] and bool(
            pooled(words) & senses("fetched", "record", "recent")
        )
    qualifiers = pooled([word for word in words if "record" not in word])
    return words.count(_UNKNOWN) <= 2 and not qualifiers & (_RULES | {"own"})


def _is_instruction(opening: str) -> bool:
    first = _OPENING_WORDS.match(opening)
    words = read(first[1]) if first else []
    if not words or words[0] & senses("command", "condition") or words[0] == {"fixed"}:
        return True
    # Unlisted prose that talks about the material is guidance on it.
    line = opening.partition("\n")[0]
    about = senses_in(line)
    return line[0].isalpha() and bool(
        about & senses("record", "fetched") or {"command", "condition"} <= about
    )


def _code_samples(text: str) -> Iterator[tuple[int, int]]:
    fences = _FENCE.finditer(text)
    for opening, closing in zip(fences, fences, strict=False):
        if opening[1].lower() not in _DATA_LANGUAGES:
            yield opening.end(), closing.start()
