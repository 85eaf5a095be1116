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
_TURN = re.compile(r"\n[ \t*>-]*([^\W\d]{1,12})\**[:] ?([^\n]*)")
_ILLUSTRATION = re.compile(
    r" (?:->|→|=>) |^\W*(?:Good|Bad|Correct|Incorrect|Wrong)\W{0,2}:|[✅❌✓✗]|\bSELECT .* FROM |\bWHERE \w"
)
_QUOTED_SPEECH = re.compile(r'[^"]*(?:"[^"]*"[^"]*)*[a-z,] "[^" ]+ [^"]*')
_MARKUP = re.compile(r"[:=|]|^[<{\[#`]")
_PERSONAL = re.compile(r"I\b|My |[A-Z][a-z]+(?: [A-Z][a-z]+)?(?:,| is | has | lives | works )|- ")
_OWNERS = senses("person", "occasion", "now", "introduction", "state")
_RULES = senses("condition", "command", "fixed")
_TELLING = _OWNERS | senses(
    "example", "schema", "reply", "own", "fixed", "context", "material", "record"
)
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
        """Whether this is in an untitled example: a question and its answer, `a -> b`, a quotation."""
        text = self._source.text
        line_start = self._source.line_start(position)
        if _ILLUSTRATION.search(self._source.rest_of_line(line_start)):
            return True
        if _QUOTED_SPEECH.fullmatch(text[line_start:position]):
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
    opening = text[title.body_start : title.body_start + REACH].lstrip()
    if _shows_an_example(words, opening):
        return Purpose.EXAMPLE
    is_a_link = "://" in title.text
    if (
        found & senses("material", "record")
        and not is_a_link
        and _holds_retrieved(title, words, opening)
    ):
        return Purpose.RETRIEVED
    if title.form == "pointer":
        return Purpose.NONE
    purpose = _purpose_of_fields(words, found)
    is_told_freely = (
        purpose is Purpose.CURRENT and title.form != "key" and _is_free_account(found, opening)
    )
    return Purpose.RETRIEVED if is_told_freely else purpose


def _shows_an_example(words: list[Senses], opening: str) -> bool:
    found = pooled(words)
    if "example" in found:
        return "fetched" not in found and "now" not in words[-1]
    if found & senses("person", "now", "fetched", "record", "recent", "context"):
        return False
    is_an_answer = "reply" in found and "own" not in found and opening.startswith(("{", "[", "```"))
    return is_an_answer or ("schema" in found and (len(words) > 2 or "occasion" not in found))


def _is_free_account(title: Senses, opening: str) -> bool:
    """Whether a title such as "About the user" heads prose, a list or a table, not fields."""
    line = opening.partition("\n")[0]
    if line.count("|") > 3:
        return opening.count("\n|") > 2
    if not line or _MARKUP.search(line) or "person" not in title or _is_instruction(opening):
        return False
    is_general = pooled(meaningful(line)[:2]) & senses(
        "person", "plural", "pronoun", "own", "fixed"
    )
    return not is_general and bool(title - senses("person", "asker") or _PERSONAL.match(line))


def _purpose_of_fields(words: list[Senses], found: Senses) -> Purpose:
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
        return names_retrieved_content(words) and _UNKNOWN not in words and len(words) > 1
    if _CITATION.search(opening):
        return names_retrieved_content(words) or not pooled(words) & senses("fixed", "own")
    if not names_retrieved_content(words) or _is_instruction(opening):
        return False
    if title.form in ("lead-in", "pointer") and len(words) > 3:
        # "Use the memories below:" introduces them; "When you save a memory:" does not.
        is_promised = names_retrieved_content(words[-6:]) or names_retrieved_content(words[:4])
        return (
            "condition" not in words[0]
            and is_promised
            and bool(pooled(words) & senses("fetched", "record", "recent"))
        )
    qualifiers = pooled([word for word in words if "record" not in word])
    return words.count(_UNKNOWN) <= 2 and not qualifiers & (_RULES | {"own"})


def _is_instruction(opening: str) -> bool:
    first = _OPENING_WORDS.match(opening)
    words = read(first[1]) if first else []
    if not words or words[0] & senses("command", "condition", "you"):
        return True
    # Unlisted prose that talks about the material is guidance on it.
    line = opening.partition("\n")[0]
    about = senses_in(line)
    return line[0].isalpha() and bool(
        about & senses("record", "fetched")
        or ("condition" in about and about & senses("you", "command"))
    )


def _code_samples(text: str) -> Iterator[tuple[int, int]]:
    fences = _FENCE.finditer(text)
    for opening, closing in zip(fences, fences, strict=False):
        if opening[1].lower() not in _DATA_LANGUAGES:
            yield opening.end(), closing.start()
