"""Facts with no name or number to mark them: what a sentence says of a person or of the moment."""

import re
from collections.abc import Iterator

from cachemeter.prompts.values import kinds
from cachemeter.prompts.values.kinds import Family, Particular, traits_that_hold
from cachemeter.prompts.values.source import Source
from cachemeter.prompts.values.vocabulary import Senses, pooled, senses

_PAST = re.compile(
    r" (?:(?:has|have|had|is|was) (?:just|already|been)"
    r"|(?:has )?(?:just |recently |already )?\w{3,}ed"
    r"|was|told|said|left|paid|bought|took|made|got|sent|wrote|lost|chose|gave)\b"
)
_ATTRIBUTE = re.compile(
    r"['’]s(?: \w+){1,3} is (?!to |that |the |in |given |\w+ed )| (?:is \w+ing|e?st[aá] \w+ndo) "
)
_STANDING = re.compile(r" (?:is|ist|est|está|è) ([^\W\d]+(?: \w+)?) $")
_MARKUP = re.compile(r"[:|=%{@]| - ")
# A cue may be only the stem of its word.
_REST_OF_THE_CUE = re.compile(r"^(?:['’]s|[a-zа-я]*)[ ,:]*")
_THIS = ("This ", "this ", "Today's ", "The current ", "The signed-in ")
_SOMEONE = senses("person", "pronoun")


def clauses_at(start: int, end: int, cue: Senses, source: Source) -> Iterator[Particular]:
    text = source.text
    is_told = "recall" in cue or text.endswith(_THIS, 0, start)
    # Deep in a text, "They" and "The user" open remarks about anyone.
    if source.is_near_an_edge(start):
        is_told |= "pronoun" in cue or bool(_PAST.match(text, end))
        is_told = is_told or ("person" in cue and _opens_a_statement(start, source))
        if "now" in cue and text.startswith(".", end):
            yield from _for_the_moment(start, source)
    if is_told:
        yield from _told(start, end, cue, source)


def _opens_a_statement(start: int, source: Source) -> bool:
    is_prose = not _MARKUP.search(source.text, start, source.sentence_end(start))
    return is_prose and not source.words_before(start)


def _for_the_moment(now: int, source: Source) -> Iterator[Particular]:
    """As in "The build is red at the moment"."""
    if found := _STANDING.search(source.text, source.sentence_start(now), now):
        yield Particular(*found.span(1), kinds.STATE, Family.NAME, ("status",))


def _told(start: int, end: int, cue: Senses, source: Source) -> Iterator[Particular]:
    """What is said of a person, when it is remembered, over and done, or of this one alone."""
    text = source.text
    stop = end + len(text[end : source.sentence_end(end)].rstrip())
    opening = source.sentence_start(start)
    is_a_description = '"description",' in text[max(0, opening - 16) : opening]
    is_the_subject = text.count(" ", opening + 1, start) <= 2 and not is_a_description
    is_recalled = "recall" in cue and pooled(source.words(text[opening:stop])) & _SOMEONE
    if (
        (is_recalled or (is_the_subject and cue & _SOMEONE))
        and not text[end:stop].rstrip().endswith(":")
        and end + 8 < stop
    ):
        traits = {
            "recalled": is_recalled,
            "of this one": text.endswith(_THIS, 0, start),
            "pronoun": "pronoun" in cue,
            "attribute": _ATTRIBUTE.match(text, end),
            "past": _PAST.match(text, end),
        }
        told = stop - len(_REST_OF_THE_CUE.sub("", text[end:stop], count=1))
        kind = kinds.RETRIEVED if is_recalled else kinds.USER
        yield Particular(told, stop, kind, Family.CLAUSE, traits_that_hold(traits))
