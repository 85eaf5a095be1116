"""What words say about a nearby value, in every language under data/vocabulary."""

import re
import string
import tomllib
from collections.abc import Iterator
from functools import cache
from typing import Literal, NamedTuple, cast

from ahocorasick_rs import AhoCorasick, BytesAhoCorasick, Implementation, MatchKind

from cachemeter.common.files import DATA_DIR

Sense = Literal[
    # Evidence that a value is live.
    "now",  # currently, today
    "recent",  # last, open, received: weaker than "now"
    "present",  # "it is", before a day or an hour
    "person",  # user, caller
    "pronoun",  # she, their
    "introduction",  # "speaking with", before a name
    "acquaintance",  # "working with", before a name that is then described
    "honorific",  # follows a name
    "locative",  # "on branch", before a name, path or number
    "occasion",  # what belongs to one request or user: session, order
    "detail",  # live when it has a live owner: name, plan
    "setting",  # a detail that is often the same for everyone: channel, shell
    "personal",  # a detail that only users have: tier, allergies
    "utterance",  # question, message: live when it is the user's
    "id",  # id, number
    "state",  # live whoever owns it: balance, battery
    "status",  # how a thing stands: offline, locked
    "time",  # date, clock
    "counter",  # step, tokens
    "ordinal",  # a counter before its number: "step" in "step 7 of 25"
    "remaining",  # left, used
    # Titles of live sections.
    "context",  # environment, profile
    "fetched",  # retrieved, relevant
    "material",  # live once fetched: documents, orders
    "source",  # material that is live unless it speaks for the operator: context, evidence
    "recall",  # "last time", before something remembered
    "record",  # live by itself: memories, git status
    # Evidence that a value is constant.
    "fixed",  # cutoff, always, version
    "own",  # the assistant's or the operator's: persona, our, hotline
    "example",  # such as, format
    "plural",  # people or things in general: customers, retries
    "schema",  # format, fields: as "example", unless the present is spoken of
    "notice",  # labels beside a document's or an event's own date: author, venue
    "literal",  # placeholders are the subject: merge tag, verbatim
    "condition",  # if, must
    "command",  # opens an instruction
    "you",  # the model, addressed
    "period",  # days, hours: the length of an entitlement
    "asker",  # labels the question in a worked example
    "reply",  # labels the answer in a worked example
    "type",  # string, optional
    # Grammar.
    "copula",  # is, has
    "filler",  # the, of
    "month",
    "weekday",  # and the parts of a day
    "clock",  # may end a time: pm, UTC
    "link",  # joins the parts of a date
    "ordinary",  # an English word with no bearing, listed to shut out a foreign entry
]
Senses = frozenset[Sense]

CAPITALS = "A-ZÀ-ÞĀĆČĐŁŚŞŠŹŻŽİĞА-ЯЁ"
# Latin, Greek, Cyrillic, Hebrew, Arabic and Devanagari, with their vowel marks.
LETTERS = "A-Za-zÀ-ÖØ-öø-\u024f\u0386-\u052f\u05d0-\u05ea\u0621-\u0652\u0900-\u0963\u1e00-\u1eff"
# Scripts written without spaces, or with endings joined on, are read a character at a time.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_WIDE_PUNCTUATION = (
    "\xa0«»¿¡·،؛؟।\u2000-\u2bff\u3000-\u303f\uff01-\uff0f\uff1a-\uff20\U0001f000-\U0001faff"
)
_WIDE_WORD = re.compile(rf"[{_UNSPACED}]|[^ {_UNSPACED}{_WIDE_PUNCTUATION}]+")
# Arabic joins its article to the word. In "today" it is what makes the meaning.
_ARTICLE = re.compile(r"(?<= )(?!اليوم)(?:[وب]?ال|لل)(?=\w\w)")
_HUMP = re.compile(r"[A-Z](?<=[a-z][A-Z])")
_BREAKS = (string.punctuation + string.whitespace).encode()
_FOLD = bytes.maketrans(
    _BREAKS + string.ascii_uppercase.encode(), b" " * len(_BREAKS) + string.ascii_lowercase.encode()
)
# Words that send the finders to a place in the text.
_CUES: Senses = frozenset(
    {
        "now",
        "person",
        "pronoun",
        "counter",
        "status",
        "present",
        "introduction",
        "acquaintance",
        "honorific",
        "locative",
        "recall",
        "state",
        "remaining",
        "ordinal",
        "weekday",
        "month",
    }
)
OPENS_A_RULE: Senses = frozenset({"command", "condition", "you"})
_NONE: Senses = frozenset()
_ENDS_IN_Y = re.compile("[^aeou]y$")
_KEPT_IN_VERB: Senses = frozenset({"fixed", "own", "literal", "remaining", "schema"})
_KEPT_IN_PLURAL = _KEPT_IN_VERB | {"detail", "personal", "state", "material", "record", "example"}


class _Cue(NamedTuple):
    # From a match in the padded text, with its bounding spaces, to the word itself.
    start_shift: int
    end_shift: int
    senses: Senses


def senses(*names: Sense) -> Senses:
    return frozenset(names)


def read(snippet: str) -> list[Senses]:
    """The senses of each word or known phrase in turn; an unknown word has none."""
    matcher, meanings = _reader()
    marked = _marked(snippet)
    hits = matcher.find_matches_as_indexes(marked) if marked != b"<>" else []
    return [meanings[hit[0]] for hit in hits]


def meaningful(snippet: str) -> list[Senses]:
    """The same without the fillers, and with camelCase taken apart."""
    if not snippet.islower():
        snippet = _HUMP.sub(_parted, snippet)
    return [word for word in read(snippet) if "filler" not in word]


def _parted(hump: re.Match[str]) -> str:
    return f" {hump[0]}"


def pooled(words: list[Senses]) -> Senses:
    return words[0] if len(words) == 1 else _NONE.union(*words)


def is_illustrative(found: Senses) -> bool:
    return "example" in found or ("schema" in found and "now" not in found)


def senses_in(snippet: str) -> Senses:
    return pooled(read(snippet))


def find_cues(text: str, offset: int) -> list[tuple[int, int, Senses]]:
    """Where the words that suggest a live value stand, from one pass over the text."""
    matcher, cues = _cue_finder()
    # Neighbouring words share the space between them, so matches must be free to overlap.
    hits = matcher.find_matches_as_indexes(f" {_folded(text)} ", overlapping=True)
    ordered = sorted(hits, key=lambda hit: (hit[1], -hit[2]))
    placed = ((cues[index], offset + start, offset + end) for index, start, end in ordered)
    return [
        (start + cue.start_shift, end + cue.end_shift, cue.senses) for cue, start, end in placed
    ]


def count_cues(text: str) -> int:
    return len(_cue_finder()[0].find_matches_as_indexes(_folded(text), overlapping=True))


@cache
def entries() -> dict[str, Senses]:
    """Every entry with its senses. English senses shut out those of a foreign homograph."""
    english: dict[str, set[Sense]] = {}
    foreign: dict[str, set[Sense]] = {}
    for path in sorted((DATA_DIR / "vocabulary").glob("*.toml")):
        found = english if path.stem == "en" else foreign
        for sense, listed in tomllib.loads(path.read_text(encoding="utf-8")).items():
            for entry in listed.strip().replace("\n", ",").split(","):
                found.setdefault(entry.strip(), set()).add(cast("Sense", sense))
    for entry, meaning in list(english.items()):
        for form, inherited in _inflections(entry, frozenset(meaning)):
            if inherited and form not in foreign:
                english.setdefault(form, set(inherited))
    for entry, meaning in foreign.items():
        # A whole word outmatches its stem, so it takes the stem's senses too.
        for stem in (entry,) if "plural" in meaning or len(entry) < 6 else (entry, entry[:-1]):
            meaning.update(foreign.get(f"{stem}*", ()))
    for entry, meaning in english.items():
        # "IST" and "EST" must not shut out the German and French for "is".
        meaning.update(foreign.get(entry, ()) if meaning == {"clock"} else ())
    return {entry: frozenset(found - {"ordinary"}) for entry, found in (foreign | english).items()}


def _inflections(entry: str, meaning: Senses) -> Iterator[tuple[str, Senses]]:
    """The regular forms of an English entry, each with the senses that it keeps."""
    if len(entry) > 3 and entry.isalpha() and not entry.endswith(("s", "ed", "ing")):
        plural = f"{entry[:-1]}ies" if _ENDS_IN_Y.search(entry) else f"{entry}s"
        yield plural, senses("plural") if "person" in meaning else meaning & _KEPT_IN_PLURAL
        for ending in ("ed", "ing"):
            yield entry.removesuffix("e") + ending, meaning & _KEPT_IN_VERB


def _folded(text: str) -> str:
    """Lower case, with spaces for ASCII punctuation, and every character in its place."""
    if not text.isascii():
        text = text.replace("İ", "i").replace("ı", "i").replace("’", "'").lower()
    return text.encode(errors="replace").translate(_FOLD).decode()


def _marked(snippet: str) -> bytes:
    """`<each><word>` in brackets, so that entries match whole words."""
    if snippet.isascii():
        return b"<%b>" % b"><".join(snippet.encode().translate(_FOLD).split())
    words = _WIDE_WORD.findall(_ARTICLE.sub("", f" {_folded(snippet)}"))
    return f"<{'><'.join(words)}>".encode()


@cache
def _reader() -> tuple[BytesAhoCorasick, list[Senses]]:
    # A lone bracket matches the start of any word that no entry does.
    patterns = {b"<": senses()}
    # Marked in one go, which is quicker than one by one.
    marked = _marked(" \0 ".join(entries())).split(b"<\0>")
    for (entry, meaning), words in zip(entries().items(), marked, strict=True):
        pattern = words[entry.startswith("*") : -1 if entry.endswith("*") else None]
        patterns[pattern] = patterns.get(pattern, senses()) | meaning
    return BytesAhoCorasick(patterns, MatchKind.LeftmostLongest), list(patterns.values())


@cache
def _cue_finder() -> tuple[AhoCorasick, list[_Cue]]:
    patterns = {}
    for entry, meaning in entries().items():
        is_verb_too = "month" in meaning and "condition" in meaning
        if meaning & _CUES and not is_verb_too:
            # From Arabic onwards, scripts join particles to a word or leave out the spaces.
            joined = entry[0] >= "\u0600"
            left, right = not (joined or entry[0] == "*"), not (joined or entry[-1] == "*")
            pattern = " " * left + _folded(entry.strip("*")) + " " * right
            patterns[pattern] = _Cue(left - 1, -right - 1, meaning)
    matcher = AhoCorasick(patterns, implementation=Implementation.DFA)
    return matcher, list(patterns.values())
