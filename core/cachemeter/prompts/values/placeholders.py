"""Template slots that are filled in for each request, as opposed to those that a prompt is about."""

import re
from collections.abc import Iterator

from cachemeter.prompts.values.kinds import Kind, LiveValue
from cachemeter.prompts.values.sections import Sections
from cachemeter.prompts.values.source import REACH, Source
from cachemeter.prompts.values.vocabulary import meaningful, pooled, senses, senses_in

PLACEHOLDER = Kind("placeholder", "A template placeholder")

_NAME = r"[^\W\d][\w.]{0,60}"
_CAPITALS = r"[A-Z][A-Z_]{2,40}"
# Each branch opens with a literal, which lets the search skip ahead quickly.
_SLOT = re.compile(
    r"""\{(?:\{\{?(?P<engine>(?!\s*["'])[^{}\n]{1,120})\}\}\}?"""
    r"|%-? *for \w+ in (?P<loop>[^{}\n]{1,80})%\}"
    rf"|\$?(?P<braced>{_NAME})(?:[\[(:!][^{{}}\n ]{{1,40}})*\}}|(?P<positional>\d?)\}})"
    rf"|\$(?:\{{(?P<shell>[^{{}}\n]{{1,120}})\}}|\((?P<command>date|pwd|whoami|git)\b[^()\n]{{0,60}}\)|(?P<bare>{_NAME})(?<!\.))"
    rf"|%(?:\((?P<percent>{_NAME})\)[sd]|(?P<batch>{_CAPITALS})%|(?P<printf>[sd])\b)"
    rf"|<(?:%=(?P<erb>[^%\n]{{1,80}})%>|<(?P<angled>{_NAME})>>|(?P<tag>[A-Z]+_[A-Z_]{{1,40}})>)"
    rf"|\[(?:\[(?P<doubled>{_NAME})\]\]|(?P<square>[A-Z]+_[A-Z_]{{1,40}})\])"
)
# Syntax that is nothing but a template's. The rest also occurs in code and prose.
_UNMISTAKABLE = {"engine", "loop", "command", "percent", "erb"}
_NAMELESS = {"positional", "printf"}
_LIVE_NAMES = senses(
    "now", "person", "occasion", "state", "time", "remaining", "fetched", "material", "record",
    "context", "counter",
)  # fmt: skip
_CONTROL = re.compile(r"\s*(?:#(?![\w.]+#)|[/!>^]|else\b|end\b|secrets\.)")
_ROUTE_OR_MARKUP = re.compile(r"(?:[/\\^_]|\\[a-z]+|[?&]\w+=)$")


def find_placeholders(source: Source, sections: Sections) -> Iterator[LiveValue]:
    for slot in _SLOT.finditer(source.text):
        if _is_live(slot, source) and not _is_in_a_pair(slot, sections):
            yield PLACEHOLDER.at(*slot.span())


def _is_live(slot: re.Match[str], source: Source) -> bool:
    text, (start, end) = source.text, slot.span()
    syntax = slot.lastgroup or ""
    before = source.words_before(start)
    name = pooled(before[-2:] if syntax in _NAMELESS else meaningful(slot[syntax]))
    is_named_live = bool(name & _LIVE_NAMES)
    if _CONTROL.match(slot[syntax]) or (
        name & senses("own", "fixed") and not name & senses("now", "person", "record", "fetched")
    ):
        return False
    if syntax not in _UNMISTAKABLE:
        is_quoted = text[start - 1 : start] == "`"
        is_closed = syntax == "tag" and f"</{slot[syntax]}>" in text[end : end + 10 * REACH]
        if is_quoted or is_closed or _ROUTE_OR_MARKUP.search(text, max(0, start - 12), start):
            return False
        is_introduced = syntax in ("braced", "shell") and (
            bool(pooled(before[-2:]) & (_LIVE_NAMES | {"introduction"}))
            or (len(slot[syntax]) > 2 and _ends_its_line(slot, source))
        )
        if not (
            is_named_live
            or is_introduced
            or (syntax in ("braced", "shell") and "detail" in name and not slot[syntax].isupper())
        ):
            return False
    if "example" in pooled(before[-8:]):
        return False
    is_stated = "now" in pooled(before[-3:]) or "introduction" in pooled(before[-2:])
    return is_stated or not _is_discussed(source, start, end)


def _is_in_a_pair(slot: re.Match[str], sections: Sections) -> bool:
    return slot.lastgroup not in _UNMISTAKABLE and sections.is_worked_example(slot.start())


def _ends_its_line(slot: re.Match[str], source: Source) -> bool:
    return not source.rest_of_line(slot.end()).strip(' "')


def _is_discussed(source: Source, start: int, end: int) -> bool:
    """Whether this sentence or one beside it says that placeholders are to be kept or written."""
    earlier = source.sentence_start(max(0, source.sentence_start(start) - 2))
    later = source.sentence_end(min(source.size, source.sentence_end(end) + 1))
    return "literal" in senses_in(f"{source.text[earlier:start]} {source.text[end:later]}")
