"""The text under study, and bounded looks at what surrounds a place in it."""

import re
from typing import NamedTuple

from cachemeter.prompts.values.vocabulary import Senses, find_cues, read

# No look goes further than this, which keeps the whole search linear.
REACH = 200

_SENTENCE_END = re.compile(
    r'[\n。！？।]|[.!?](?<!\b[A-Za-z]\.)(?<!\b[MD][rs]\.)(?<!Mrs\.)(?=\s|$)|",\s*"'
)
# The same ends read backwards; "e.g." and "Dr." end nothing, nor does the day in "5. März".
_SENTENCE_START = re.compile(r'[\n。！？।]| [.!?](?![A-Za-z]\b|[rs][MD]\b|srM|xe |je |vjib)|" ?,"')
_CLAUSE_END = re.compile(r"[,;，、；،]\D| [-–—] ")
_TOKEN_TAIL = re.compile(r"[0-9@٠-٩۰-۹०-९０-９][0-9A-Za-z_.:/@+٠-٩۰-۹०-९０-９-]{0,400}")
_TOKEN_HEAD = re.compile(r"[A-Za-z_.+#-]*")
_JSON_ESCAPE = re.compile(r"\\[\\n]")


class Token(NamedTuple):
    start: int
    first_digit: int
    end: int


class Source:
    def __init__(self, text: str) -> None:
        # Each replacement keeps the length, so offsets hold for the original.
        if text.lstrip()[:2] in ('{"', "[{", "{\n") and "\\n" in text:
            text = _JSON_ESCAPE.sub(lambda found: found[0].replace("\\n", " \n"), text)
        self.text = text.replace("\r", " ").replace("\ufeff", " ")
        # A pattern can only run forwards: to read leftwards from a place, it runs over this.
        self.backwards = self.text[::-1]
        self.size = len(text)
        self.cues = find_cues(self.text)

    def tokens(self) -> list[Token]:
        """Every unbroken run of characters that holds a digit or an @."""
        tokens = []
        for tail in _TOKEN_TAIL.finditer(self.text):
            digit, end = tail.span()
            head = self.match_leftwards(_TOKEN_HEAD, digit)
            tokens.append(Token(digit - len(head[0] if head else ""), digit, end))
        return tokens

    def match_leftwards(self, pattern: re.Pattern[str], position: int) -> re.Match[str] | None:
        mirrored = self.size - position
        return pattern.match(self.backwards, mirrored, mirrored + REACH)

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

    def line_end(self, position: int) -> int:
        found = self.text.find("\n", position, position + REACH)
        return found if found >= 0 else min(self.size, position + REACH)

    def words_before(self, position: int) -> list[Senses]:
        """The words of the sentence up to here, without those that carry no meaning."""
        return meaningful(self.text[self.sentence_start(position) : position])

    def words_after(self, position: int) -> list[Senses]:
        """The words from here to the end of the clause, likewise."""
        end = self.sentence_end(position)
        clause_end = _CLAUSE_END.search(self.text, position, end)
        return meaningful(self.text[position : clause_end.start() if clause_end else end])


_HUMP = re.compile(r"[A-Z](?<=[a-z][A-Z])")


def meaningful(snippet: str) -> list[Senses]:
    """The words of a snippet, camelCase taken apart, less the fillers."""
    words = read(_HUMP.sub(lambda hump: " " + hump[0], snippet))
    return [word for word in words if "filler" not in word or "time" in word]
