"""Headings, tags, lead-in lines and JSON keys, and how far the body under each one runs."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property
from typing import Literal, NamedTuple

from cachemeter.prompts.text.spans import occurrences
from cachemeter.prompts.values.source import REACH, Source, scan
from cachemeter.prompts.values.vocabulary import OPENS_A_RULE, pooled, read, senses_in

_HEADING = re.compile(
    r"\n(?:(#{1,6}) ?([^\n]{1,80})"
    r"|(?:\*\*|\[|【|[=-]{2,12} ?|<<+)([^\W\d][^\n:\]]{1,60})[\]】>]*"
    r"|([A-Z][A-Z_ &/'-]{3,40}(?:\([^\n]{1,40}\))?)"
    r"|(?<=\n\n)([^\W\d][\w '-]{2,40})(?= *\n(?:[-*•] |1\. |[\w ]{1,24}: ))) *(?=\n)"
)
_TAG = re.compile(r"<(/?)([^\W\d][\w.:-]{0,40})(?: [^<>\n]{0,200})?>")
_LEAD_IN = re.compile(r"[:=](?:[* ]{0,4}(?=\n)| ?(?=[{\[]\s*[\"'{\[]))")
_SCHEMA = re.compile(r'\{\s*"(?:type|description|\$ref|anyOf|title)"')
_BEFORE_A_LIST = re.compile(r"[^\n]{0,200}\.(?= *\n\s{0,2}(?:[-*•\[]|1\.))")
_POINTERS = ("following", "below", "Here ", "Below")
_SOURCE_NOTE = re.compile(
    r"\n(?i:\[(?:source|doc|document|chunk|passage)[ :#_-][^\n\]]{1,100}\]"
    r"|[-=#*\[ ]{0,8}(?:source|doc|document|chunk|passage|excerpt|snippet|result) ?#?1\b(?! [a-z]))"
)
_FENCE = re.compile(r'```|"""|-{3,80}(?= *\n)')
_LONGEST_FENCED = 50_000
_GIT_CHANGE = re.compile(r"\n(?: [MD]|[MAR] |\?\?) \w[\w/-]{0,200}[./]")
_SCORE = re.compile(r"0\.\d\d+[)\]]")
_SCORE_LABEL = re.compile(
    r"(?i)\b(?:score|sim|similarity|rel|relevance|dist|distance|cosine|rank)\W{1,3}$"
)
_FLAT = re.compile(r"[{\[][^{}\[\]]*[}\]]")
_KEY_BACKWARDS = re.compile(r"""\s?["']([^"'\n]{1,40})["']""")
_BRACKET = re.compile(r"[{}\[\]]")
_BLANKS = re.compile(r"\s*")
_LINE = re.compile(r"([^\n]*)\s*")
_ITEM = re.compile(
    r"""[-*•+|>\[({<"“【]|\d{1,3}[.)]|[MADRU?]{1,2} +\S+ *$|[0-9a-f]{7,12} |\d{4}-\d\d"""
    r"|[^\s:]{1,20}(?: [^\s:]{1,20}){0,2}:"
)
_NEW_SECTION = re.compile(r"#{1,6} |[=-]{3}|END\b|</|\[/|\[(?:END|[A-Z ]+\] *$)|\*\*[^*]+\*\* *$")
_BULLET = re.compile(r"[-*•] |\d\d?[.)] ")
_LABEL = re.compile(r"\W{0,4}([^\W\d]*)")


_UNTITLED = "retrieved passages"


class Title(NamedTuple):
    body_start: int
    text: str
    form: Literal["heading", "tag", "lead-in", "pointer", "key"]
    level: int = 0


class Titles:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._text = source.text
        self._tag_ends: dict[int, int] = {}
        self._titles = sorted(
            [*self._headings(), *self._tags(), *self._lead_ins(), *self._pointers()]
        )

    def __iter__(self) -> Iterator[Title]:
        return iter(self._titles)

    def body(self, title: Title, *, is_example: bool) -> tuple[int, int]:
        """The span under a title, without the white space around it."""
        start = self._skip_blanks(title.body_start)
        if title.form == "tag":
            end = self._tag_ends[title.body_start]
        elif title.form == "key":
            flat = _FLAT.match(self._text, start)
            end = flat.end() if flat else self._bracket_ends.get(start, start)
        else:
            end = self._fence_end(start) or (self._next_peer(title) if is_example else 0)
            end = end or self._run_end(start, is_example)
        return start, start + len(self._text[start:end].rstrip())

    def _headings(self) -> Iterator[Title]:
        for found in _HEADING.finditer(f"\n\n{self._text}"):
            text = found[found.lastindex or 0]
            if not text.startswith(("END ", "End of ", "end ")):
                yield Title(found.end() - 2, text, "heading", len(found[1] or ""))

    def _tags(self) -> Iterator[Title]:
        opened: dict[str, int] = {}
        for tag in _TAG.finditer(self._text):
            if not tag[1]:
                # The latest opening wins, since instructions often mention a tag before it is used.
                opened[tag[2]] = tag.end()
            elif start := opened.pop(tag[2], 0):
                self._tag_ends[start] = tag.start()
                yield Title(start, tag[2], "tag")

    def _lead_ins(self) -> Iterator[Title]:
        source = self._source
        for found in scan(_LEAD_IN, self._text, ":="):
            start, end = found.span()
            opens_json = self._text[end] != "\n"
            if opens_json and _SCHEMA.match(self._text, end):
                continue
            if opens_json and (key := source.match_leftwards(_KEY_BACKWARDS, start)):
                yield Title(end, key[1][::-1], "key")
            elif opens_json or found[0][0] != "=":
                text = self._text[source.sentence_start(start) : start]
                yield Title(end, text, "key" if opens_json else "lead-in")

    def _pointers(self) -> Iterator[Title]:
        """Sentences that point to the list below them, and passages that need no title."""
        words = (span for word in _POINTERS for span in occurrences(self._text, word))
        lines = (_BEFORE_A_LIST.match(self._text, end) for _, end in words)
        for stop in {line.end() - 1 for line in lines if line}:
            if self._text[self._source.line_start(stop)].isalpha():
                sentence = self._text[self._source.sentence_start(stop) : stop]
                yield Title(stop + 1, sentence, "pointer")
        for note in _SOURCE_NOTE.finditer(f"\n{self._text}"):
            is_a_divider = note[0][1:3] in ("--", "==", "##")
            line_end = note.start() + len(self._source.rest_of_line(note.start()))
            yield Title(line_end if is_a_divider else note.start(), _UNTITLED, "pointer")
        for change in _GIT_CHANGE.finditer(self._text):
            yield Title(change.start(), _UNTITLED, "pointer")
        for score in _SCORE.finditer(self._text):
            if _SCORE_LABEL.search(self._text, max(0, score.start() - 14), score.start()):
                yield Title(self._source.line_start(score.start()), _UNTITLED, "pointer")

    @cached_property
    def _bracket_ends(self) -> dict[int, int]:
        ends, opened = {}, []
        for bracket in scan(_BRACKET, self._text, "{}[]"):
            if bracket[0] in "{[":
                opened.append(bracket.start())
            elif opened:
                ends[opened.pop()] = bracket.end()
        return ends

    def _fence_end(self, start: int) -> int:
        fence = _FENCE.match(self._text, start)
        closing = self._text.find(fence[0], fence.end(), start + _LONGEST_FENCED) if fence else -1
        return closing + len(fence[0]) if fence and closing > 0 else 0

    def _next_peer(self, title: Title) -> int:
        """Where the next Markdown heading that is no deeper starts, if one is near."""
        if title.level:
            index = bisect_left(self._titles, (title.body_start + 1,))
            for later in self._titles[index : index + 50]:
                if 0 < later.level <= title.level:
                    return self._source.line_start(later.body_start)
        return 0

    def _run_end(self, start: int, is_example: bool) -> int:
        """The end of the lines that carry on as the first began.

        Instructions often resume with no heading of their own, and must not be swallowed.
        """
        text = self._text
        is_list = bool(_ITEM.match(text[start : start + REACH].partition("\n")[0]))
        opener = _opener(text[start : start + 40])
        end, is_tight = start, False
        for line in _LINE.finditer(text, start):
            end, following = line.end(1), line.end()
            gap = text[end:following]
            upcoming = text[following : following + REACH].partition("\n")[0]
            if not upcoming or _NEW_SECTION.match(upcoming):
                break
            if gap[-1] != "\n":
                continue
            if gap.count("\n") > 1:
                if _opener(upcoming) != opener and not (is_example and _is_turn(upcoming)):
                    break
                if not _ITEM.match(upcoming) and upcoming[:6] != text[start : start + 6]:
                    break
                if not is_example and _starts_another_list(upcoming, is_tight):
                    break
            elif is_list and not _ITEM.match(upcoming) and not _ends_with_header(line[1]):
                break
            else:
                is_tight = is_tight or bool(_BULLET.match(upcoming))
        return end

    def _skip_blanks(self, position: int) -> int:
        blanks = _BLANKS.match(self._text, position)
        return blanks.end() if blanks else position


def _opener(line: str) -> str:
    """What items of one list start with: a word, a bullet or any number."""
    label = _LABEL.match(line)
    return "0" if line[:1].isdigit() else label[1] if label and line[:1].isalpha() else line[:1]


def _starts_another_list(line: str, was_tight: bool) -> bool:
    """Whether a bullet after a blank line begins instructions rather than carrying on."""
    bullet = _BULLET.match(line)
    if not bullet:
        return False
    opening = pooled(read(line[bullet.end() :])[:1])
    return was_tight or bullet[0] in ("1. ", "1) ") or not opening.isdisjoint(OPENS_A_RULE)


def _is_turn(line: str) -> bool:
    label = _LABEL.match(line)
    found = senses_in(label[1] if label else "")
    return "reply" in found or "example" in found or line.startswith(("User:", "Input:", "Q:"))


def _ends_with_header(line: str) -> bool:
    """Whether a line such as "[1] refunds.md" leaves its text for the next one."""
    return line[:1] not in "-*•" and not line.rstrip().endswith((".", "。", '"'))
