"""Parts of a prompt whose title says what they hold: examples, a persona, context, passages."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import Literal

from cachemeter.prompts.values.source import REACH, Source, meaningful
from cachemeter.prompts.values.titles import Title, Titles
from cachemeter.prompts.values.vocabulary import Senses, pooled, read, senses, senses_in

# "own" is the assistant's persona or the operator's facts; "context" holds per-request fields.
Purpose = Literal["example", "own", "context", "retrieved"]

_FENCE = re.compile(r"```+([\w+#-]*)")
_DATA_LANGUAGES = {"", "json", "jsonl", "yaml", "yml", "xml", "text", "txt", "toml", "ini", "csv"}
_CITATION = re.compile(
    r"(?i)^\W{0,4}(?:\[\^?(?:[a-z]{1,8}[ _:-]?)?\d{1,3}\]|(?:chunk|passage|result) ?#?\d)"
    r"|(?:score|similarity|relevance)\W{1,4}0\.\d|<(?:doc|chunk|passage|result|source)\w* "
)
_OPENING_WORD = re.compile(r"[\W\d]*(\S{1,30}(?: \S{1,30})?)")
_SCHEMA = re.compile(r'\s*\{\s*"(?:type|description|\$ref|anyOf|title)"\s*:')
_TURN_LABEL = re.compile(r"\n[ \t*>-]*([^\W\d]{1,12})\**[:：]|->|→|=>")
_LIVE_OWNER = senses("person", "occasion", "now")
_ABOUT_RULES = senses("condition", "command", "fixed")


class Sections:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._spans: dict[Purpose, list[tuple[int, int]]] = {
            "example": [],
            "own": [],
            "context": [],
            "retrieved": [],
        }
        self._code = list(_code_samples(source.text))
        titles = Titles(source)
        known: dict[str, list[Senses]] = {}
        for title in titles:
            if (words := known.get(title.text)) is None:
                words = known[title.text] = meaningful(title.text)
            purpose = _purpose(title, words, source) if any(words) else None
            if purpose and not _start_around(self._spans[purpose], title.body_start):
                self._spans[purpose].append(titles.body(title, is_example=purpose == "example"))

    def is_example(self, position: int) -> bool:
        return bool(
            _start_around(self._code, position) or _start_around(self._spans["example"], position)
        )

    def purpose_at(self, position: int) -> Purpose | None:
        """What the innermost titled section is for. Nothing inside an example is live."""
        if self.is_example(position):
            return "example"
        own = _start_around(self._spans["own"], position)
        context = _start_around(self._spans["context"], position)
        if own or context:
            return "own" if own > context else "context"
        return None

    def is_worked_example(self, position: int) -> bool:
        """Whether an answer, as in an untitled few-shot pair, is given in this paragraph."""
        text = self._source.text
        earliest, latest = max(0, position - REACH), position + REACH
        start = max(earliest, text.rfind("\n\n", earliest, position))
        end = text.find("\n\n", position, latest)
        labels = _TURN_LABEL.findall(f"\n{text[start : latest if end < 0 else end]}")
        turns = [senses_in(label) for label in labels if label]
        return len(turns) > 1 and any("reply" in turn for turn in turns[1:])

    def retrieved(self) -> list[tuple[int, int]]:
        return [
            (start, end)
            for start, end in self._spans["retrieved"]
            if start < end and not self.is_example(start)
        ]


def names_retrieved_content(words: list[Senses]) -> bool:
    """Whether a title or label promises content that was looked up for this request."""
    found = pooled(words)
    if "record" in found:
        return True
    return "material" in found and not found.isdisjoint({"fetched", "recent", "now", "person"})


def _purpose(title: Title, words: list[Senses], source: Source) -> Purpose | None:
    found = pooled(words)
    if "example" in found and "fetched" not in found:
        return "example"
    opening = source.text[title.body_start : title.body_start + REACH].lstrip()
    if _SCHEMA.match(opening):
        return None
    if not found.isdisjoint({"material", "record"}) and _holds_retrieved(title, words, opening):
        return "retrieved"
    if "own" in found and found.isdisjoint({"person", "now"}):
        return "own"
    unknown = words.count(senses())
    if unknown > (3 if title.is_sentence and "now" in found else 1):
        return None
    if found & _LIVE_OWNER or found & senses("context", "state", "introduction"):
        return "own" if found & _ABOUT_RULES and "now" not in found else "context"
    return "own" if "fixed" in found else None


def _holds_retrieved(title: Title, words: list[Senses], opening: str) -> bool:
    if _CITATION.search(opening):
        return not pooled(words) & senses("fixed", "own") or names_retrieved_content(words)
    if not names_retrieved_content(words) or _is_instruction(opening):
        return False
    if title.is_sentence and len(words) > 3:
        # "Use the memories below:" introduces them; "When you save a memory:" does not.
        return "condition" not in words[0] and (
            "fetched" in pooled(words) or any("record" in word for word in words[-4:])
        )
    if words == [senses("context", "material")]:
        return False
    found = pooled([word for word in words if "record" not in word])
    return (
        words.count(senses()) <= 2
        and not found & _ABOUT_RULES
        and not ("context" in found and "fetched" not in found)
    )


def _is_instruction(opening: str) -> bool:
    first = _OPENING_WORD.match(opening)
    words = read(first[1]) if first else []
    if not words or words[0] & senses("command", "condition") or words[0] == senses("fixed"):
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
        if opening[1].lower() not in _DATA_LANGUAGES | {"diff"}:
            yield opening.end(), closing.start()


def _start_around(spans: list[tuple[int, int]], position: int) -> int:
    """Where the span that holds `position` starts, counted from 1; 0 when none does."""
    index = bisect_right(spans, (position + 1,)) - 1
    return spans[index][0] + 1 if index >= 0 and position < spans[index][1] else 0
