"""The text under study, and bounded looks at what surrounds a place in it."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple

from cachemeter.prompts.values.vocabulary import Senses, find_cues, meaningful, pooled

# No look goes further than this, which keeps the whole search linear.
REACH = 200
_CUE_REACH = 48
_EDGE = 1000

# Patterns that scan open with one set of characters, which lets the engine skip ahead quickly.
_SENTENCE_END = re.compile(
    r"""[\n。！？।.!?"](?:
        (?<=[\n。！？।])
      | (?<=") ,\s?"                                # between JSON strings
      | (?<!") (?<!\b[A-Za-z]\.) (?<!\b[MD][rs]\.) (?<!Mrs\.) (?=\s|$)
    )""",
    re.VERBOSE,
)
# The same, read backwards. "e.g.", "Dr.", "p. ej." and the like end nothing.
_SENTENCE_START = re.compile(
    r"""[\n。！？।.!?"](?:
        (?<=[\n。！？।])
      | (?<=") \ ?,"
      | (?<=\ [.!?]) (?![A-Za-z]\b|(?:[rs][MD]|srM|xe|je|se|pn|o[nN]|r[nN]|fe[rR]|vjib|nrö)\b)
    )""",
    re.VERBOSE,
)
_CLAUSE_END = re.compile(r"[,;，、；،]\D")
# What is said in closed brackets, or of a quoted example, has no bearing on what follows.
_ASIDE = re.compile(
    r""" \([^()]*\)|(?:like|such as|e\.g\.,?) ["“'][^"”']*["”'](?=,? (?!or |and )[a-z])"""
)
_TOKEN_TAIL = re.compile(r"[0-9A-Za-z_.:/@+-]{1,400}")
_OTHER_DIGIT = re.compile("[٠-٩۰-۹०-९０-９]")
_PLAIN_FORMS = {"\r": " ", "\ufeff": " ", "\xa0": " ", "\u202f": " ", "\u3000": " ", "：": ":"}
_TOKEN_HEAD = re.compile(r"(?:/(?=[A-Z]))?[A-Za-z_.+#-]*")
_SCHEMA_HOLDERS = ("parameters", "input_schema", "toolSpec", "inputSchema", "json")
_SCHEMA_KEYWORDS = ("type", "description", "properties", "required", *_SCHEMA_HOLDERS)
_JSON_OPENING = re.compile(r'[\s\[]{0,8}\{\s*"')
_JSON_ESCAPE = re.compile(r"\\[\\n]")


def scan(pattern: re.Pattern[str], text: str, openers: str) -> Iterator[re.Match[str]]:
    """`pattern.finditer`, for a pattern that opens with one of these ASCII characters.

    Finding the openers as bytes is several times quicker than the pattern's own search.
    """
    table = bytes.maketrans(openers.encode(), openers[0].encode() * len(openers))
    find = text.encode("ascii", "replace").translate(table).find
    opener = ord(openers[0])
    position = find(opener)
    while position >= 0:
        if found := pattern.match(text, position):
            yield found
        position = find(opener, found.end() if found else position + 1)


def blanked(text: str, spans: Iterable[tuple[int, int]]) -> str:
    """The text with a break between paragraphs in place of each span. Every offset stays true."""
    pieces, done = [], 0
    for start, end in sorted(spans):
        if end > (start := max(start, done)):
            pieces += [text[done:start], f"\n\n{'~' * (end - start - 4)}\n\n"[: end - start]]
            done = end
    return "".join([*pieces, text[done:]])


class Token(NamedTuple):
    start: int
    first_digit: int
    end: int


class Source:
    def __init__(self, text: str) -> None:
        self.text = text
        self.size = len(text)
        # A pattern only runs forwards: to read leftwards from a place, it runs over this.
        self.backwards = text[::-1]
        # Programs mostly add their values near one end, and a long middle has more to mistake.
        self.edges = (0, _EDGE), (max(_EDGE, self.size - _EDGE), self.size)
        self.cues: list[tuple[int, int, Senses]] = []
        self._taken = bytearray(self.size)
        # Repetitive text asks the same questions; the answers go when this object does.
        self.words = lru_cache(maxsize=1024)(meaningful)

    @classmethod
    def tidied(cls, text: str) -> "Source":
        """Plain spaces, digits and line ends, also in JSON strings. Every offset stays true."""
        if _JSON_OPENING.match(text):
            text = _JSON_ESCAPE.sub(lambda found: found[0].replace("\\n", " \n"), text)
        # A schema's keywords label nothing live, and make up most of a tool's definition.
        for keyword in _SCHEMA_KEYWORDS if '"type":' in text else ():
            text = text.replace(f'"{keyword}":', f'"{keyword}",')
        for form, plain in _PLAIN_FORMS.items():
            text = text.replace(form, plain)
        if not text.isascii():
            text = _OTHER_DIGIT.sub(lambda digit: str(int(digit[0])), text)
        return cls(text)

    def without(self, spans: list[tuple[int, int]]) -> "Source":
        return Source(blanked(self.text, spans)) if spans else self

    def read_cues(self, spans: Iterable[tuple[int, int]]) -> None:
        """Find the words that suggest a live value, in the stretches that may hold one."""
        self.cues = [cue for start, end in spans for cue in find_cues(self.text[start:end], start)]

    @cached_property
    def tokens(self) -> list[Token]:
        """Every unbroken run of characters that holds a digit or an @."""
        tokens = []
        for tail in scan(_TOKEN_TAIL, self.text, "0123456789@"):
            digit, end = tail.span()
            tokens.append(Token(digit - len(self.leftwards(_TOKEN_HEAD, digit)), digit, end))
        return tokens

    def take(self, start: int, end: int) -> None:
        self._taken[start:end] = b"\1" * (end - start)

    def is_taken(self, start: int, end: int) -> bool:
        """Whether this has already been read as part of another value."""
        return bool(self._taken[start] and self._taken[end - 1])

    def is_near_an_edge(self, position: int) -> bool:
        return not _EDGE <= position < self.size - _EDGE

    def cues_near(self, position: int) -> Senses:
        first, last = (bisect_left(self.cues, (position + way * _CUE_REACH,)) for way in (-1, 1))
        return pooled([cue for _, _, cue in self.cues[first:last]])

    def match_leftwards(self, pattern: re.Pattern[str], position: int) -> re.Match[str] | None:
        mirrored = self.size - position
        return pattern.match(self.backwards, mirrored, mirrored + REACH)

    def leftwards(self, pattern: re.Pattern[str], position: int) -> str:
        """The text that ends here and that `pattern` matches backwards."""
        found = self.match_leftwards(pattern, position)
        return found[0][::-1] if found else ""

    def sentence_start(self, position: int) -> int:
        mirrored = self.size - position
        found = _SENTENCE_START.search(self.backwards, mirrored, mirrored + REACH)
        return self.size - found.start() if found else max(0, position - REACH)

    def sentence_end(self, position: int) -> int:
        found = _SENTENCE_END.search(self.text, position, position + REACH)
        return found.start() if found else min(self.size, position + REACH)

    def line_start(self, position: int) -> int:
        earliest = max(0, position - REACH)
        return self.text.rfind("\n", earliest, position) + 1 or earliest

    def rest_of_line(self, position: int) -> str:
        return self.text[position : position + REACH].partition("\n")[0]

    def paragraph_around(self, position: int) -> str:
        before = self.text[max(0, position - REACH) : position].rpartition("\n\n")[2]
        return before + self.text[position : position + REACH].partition("\n\n")[0]

    def words_before(self, position: int) -> list[Senses]:
        """The meaningful words of the sentence up to here, less any finished aside."""
        return self.words(_ASIDE.sub(" ", self.text[self.sentence_start(position) : position]))

    def words_after(self, position: int) -> list[Senses]:
        """The meaningful words from here to the end of the clause."""
        end = self.sentence_end(position)
        clause_end = _CLAUSE_END.search(self.text, position, end)
        return self.words(self.text[position : clause_end.start() if clause_end else end])
