"""Names, paths and quotations, in sentences that speak of a person or a state."""

import re
from collections.abc import Iterator
from itertools import islice

from cachemeter.prompts.values import kinds
from cachemeter.prompts.values.kinds import Family, Kind, Particular, traits_that_hold
from cachemeter.prompts.values.source import Source
from cachemeter.prompts.values.vocabulary import CAPITALS, LETTERS, Senses, pooled, senses

_CAPITALISED = rf"[{CAPITALS}][{LETTERS}]*(?:[-'’](?!s\b)[^\W\d_]+)*"
_NAME = re.compile(
    rf"""(?<![\w<])(?:
        (?P<path>[A-Za-z0-9.~-]*+(?:[/\\@_][\w./\\@-]*\w|(?<=\.[a-z]{{2}})|(?<=\.[a-z]{{3}})))
      | (?!The[ ])(?P<name>(?:(?:Mrs?|Ms|Dr|[A-Z])\.[ ])?{_CAPITALISED}
            (?:[ ](?:van[ ]|de[ ]|von[ ])?{_CAPITALISED}){{0,3}})
      | ["“«「`](?P<quotation>[^\s"”»」`][^"”»」`\n]{{0,80}})["”»」`]
    )""",
    re.VERBOSE,
)
# A fact with no capital or digit to mark it: "is currently offline", or a caseless script.
_PREDICATE = re.compile(
    r"(?:[是为為叫は은는]|位于|住在|来自| هو | هي |مع |اسمه |नाम |currently |right now | in as )"
    r" ?+(?!\w*:)(?P<predicate>[^，,、；;。]{1,60}?)(?:です|입니다| है|[，,、；;。]| *$)"
)
# Before an honorific: 佐藤様, 김민준 님, Elif Hanım.
_NAME_BACKWARDS = re.compile(
    rf"""\ ?(?:
        (?:(?:(?![{CAPITALS}])[{LETTERS}])++[{CAPITALS}]\ ?){{1,2}}
      | [\uac00-\ud7af]{{2,4}}                              # Hangul
      | (?:(?![与和为是客皆同仕多模])[\u3400-\u9fff]){{1,4}}   # Han, less "with", "is", "guest"…
      | [\u0900-\u0963]+(?:\ [\u0900-\u0963]+)?             # Devanagari
    )""",
    re.VERBOSE,
)
# A quick test, from a cue's second letter, that spares most sentences a closer look.
_MAY_NAME = re.compile(
    r"urrently |ight now |[^\n.]{0,14} in as "
    r"|[a-z0-9 ,;:'()*-]{0,60}+(?:\.[a-z]|[^a-z0-9\n .,;:'()*-])"
)
# `user_id` and "balance": are names in code or labels, not words in a sentence.
_IN_CODE = re.compile(r'[_"`>=(/]|-\w|\**:|\.\w')
_STRUCTURE = re.compile(r'[{]|\| *[^|]*\||"\w+":')
# In "helping Acme customers" the name only describes the noun after it.
_PLURAL = re.compile(r" (?!(?:lives|works|wants|needs|prefers|dans|depuis)\b)[a-z]{3,}[^su\W]s\b")
_DESCRIPTION = re.compile(r", (?:who|is |an? |the |\d|\w+ed )| \(| today| (?:is|has been) an? ")
_SUBJECT = re.compile(
    r"(?:^|\n|\. )([A-Z][a-z]{2,20}+(?: [A-Z][a-z]{2,20}+)?+)"
    r"(?: (?:is|has|\w{3,12}ed (?:in|on|up|an?|the)|lives|wants|prefers) |, (?:who|aged|\d)| \(\d)"
)
_TITLED = re.compile(rf"\b(?:Mrs?|Ms|Miss|Herrn?|Frau|Mme|Sra?)\.?(?: {_CAPITALISED}){{1,2}}")
_FIRM = re.compile(r"[a-z][A-Z]|(?: \S+){2}| \w*(?:[^aeiouy]s|Bank|Ltd|Inc|Air|Group|al|ion|ing)$")
_SLUG = re.compile(r" ([a-z]+(?:-[a-z0-9]+)+)")
_IS = (" is ", " are ", " currently ", " still ", " now ")
# A capital after one of these marks a kind of thing or a German noun, not a name.
_ARTICLES = (" a ", " an ", " ein ", " eine ", " des ", " der ", " dem ", " den ", " das ")
_MOST_NAMES = 4

_SOMEONE = senses("person", "pronoun")
_OF_A_PERSON = _SOMEONE | senses("introduction", "acquaintance")
_CUES = _OF_A_PERSON | senses("now", "locative", "state", "recall")
_ALL_CUES = _CUES | senses("honorific", "status")
_OF_ONE_PERSON = senses("personal", "pronoun", "now", "state", "recent")
_COMMON_NOUNS = _SOMEONE | senses("own", "plural", "id", "time", "state", "occasion", "setting")
_COMMON_WORDS = _COMMON_NOUNS | senses("command", "you", "condition", "now")


def find_names(source: Source) -> Iterator[Particular]:
    text, covered = source.text, 0
    yield from _subjects(source)
    for start, end, cue in source.cues:
        if cue.isdisjoint(_ALL_CUES):
            continue
        if "honorific" in cue:
            yield from _honoured(start, source)
        elif "status" in cue and text.endswith(_IS, 0, start) and source.is_near_an_edge(start):
            yield Particular(start, end, kinds.STATE, Family.NAME, ("status",))
        elif "locative" in cue and (slug := _SLUG.match(text, end)):
            yield Particular(*slug.span(1), kinds.STATE, Family.NAME, ("path",))
        if cue.isdisjoint(_CUES) or not _is_in_prose(start, end, cue, text):
            continue
        if end >= covered and _MAY_NAME.match(text, start + 1):
            stop = source.sentence_end(end)
            structure = _STRUCTURE.search(text, end, stop)
            covered = structure.start() if structure else stop
            kind = kinds.USER if cue & _OF_A_PERSON else kinds.STATE
            names = islice(_NAME.finditer(text, end, covered), _MOST_NAMES)
            for found in (*names, _PREDICATE.search(text, start, covered)):
                if found and (form := found.lastgroup):
                    yield from _named(found[form], found.start(form), form, kind, source)


def _is_in_prose(start: int, end: int, cue: Senses, text: str) -> bool:
    if "pronoun" in cue and text[start].islower():
        return False  # It matters only as a subject.
    if _IN_CODE.match(text, end):
        return text[end] == ":" and not cue.isdisjoint({"introduction", "recall"})
    return not text.endswith(("_", "`", "-", "/", "."), 0, start)


def _subjects(source: Source) -> Iterator[Particular]:
    """As in "Priya is on the Team plan": too weak a sign to look for deep in a text."""
    for edge in source.edges:
        for found in _TITLED.finditer(source.text, *edge):
            around = source.words_before(found.start()) + source.words_after(found.end())
            if "you" not in pooled(around):  # "You are Mr Darcy"
                yield Particular(*found.span(), kinds.USER, Family.NAME, ("honoured",))
        for found in _SUBJECT.finditer(source.text, *edge):
            sentence = source.text[found.start(1) : source.sentence_end(found.end())]
            if pooled(source.words(sentence)) & _OF_ONE_PERSON:
                yield from _named(found[1], found.start(1), "name", kinds.USER, source)


def _named(name: str, start: int, form: str, kind: Kind, source: Source) -> Iterator[Particular]:
    text, end, words = source.text, start + len(name), source.words(name)
    is_general = not words or len(name) < 2 or pooled(words) & _COMMON_WORDS
    if form == "name" and is_general:
        return
    traits = {
        "full name" if form == "name" and " " in name and not words[0] else form: True,
        "subject": not start or text.endswith((". ", "\n"), 0, start),
        "described": _DESCRIPTION.match(text, end),
        "modifier": _PLURAL.match(text, end),
        "indefinite": text.endswith(_ARTICLES, 0, start),
        "firm": form == "name" and _FIRM.search(name),
        "acronym": name.isupper(),
        "general": form == "predicate" and is_general,
    }
    yield Particular(start, end, kind, Family.NAME, traits_that_hold(traits))


def _honoured(honorific: int, source: Source) -> Iterator[Particular]:
    name = source.leftwards(_NAME_BACKWARDS, honorific)
    if name and not pooled(source.words(name)) & senses("person", "own"):
        start, end = honorific - len(name.lstrip()), honorific - name.endswith(" ")
        yield Particular(start, end, kinds.USER, Family.NAME, ("honoured",))
