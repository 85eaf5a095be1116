"""Whether a title heads content that was looked up for this request, or guidance about such."""

import re

from cachemeter.prompts.values.titles import Title
from cachemeter.prompts.values.vocabulary import (
    OPENS_A_RULE,
    Senses,
    meaningful,
    pooled,
    read,
    senses,
    senses_in,
)

DATA_LANGUAGES = {"", "json", "jsonl", "yaml", "yml", "xml", "text", "txt", "csv", "diff"}

_CITATION = re.compile(
    r"^\W{0,4}(?:\[\^?(?:[a-z]{1,8}[ _:-]?)?\d{1,3}\]"
    r"|(?:chunk|passage|result|excerpt|snippet|document) ?#?\d)"
    r"|(?:score|sim|similarity|relevance)\W{1,4}0\.\d+(?!-)\b"
    r"|<(?:doc|chunk|passage|result|source)\w* ",
    re.IGNORECASE,
)
_QUERY_OR_NOTE = re.compile(r'["“«(（].*')
_OPENING_WORDS = re.compile(r"[\W\d]*(\S{1,30}(?: \S{1,30})?)")
_REMEMBERED = re.compile(r"\W*You (?:\w+[^e]ed|told|said|gave|spoke|met|live in) ")
_LATER_ORDER = re.compile(r"\. (?:Do not|Never|Always) |\byou (?:must|should)\b")
_MARKUP = re.compile(r"[:=|]|^[<{\[#`]")
_LIST = re.compile(r"[-*•>] (?![\w ]{1,24}:)|\[|1[.)] ")
_BRIEF_ITEM = re.compile(r"[-*•] (?:\d|\S+(?: \S+){0,3}$)")
_PERSONAL = re.compile(r"I\b|My |[A-Z][a-z]+(?: [A-Z][a-z]+)?(?:,| is | has | lives | works )|- ")
_TURN = re.compile(
    r"""(?i)(?:\[\s*\{\s*"role": ?"|\W{0,3})(?:user|human|customer|caller)\W{0,2}[:,]"""
    r"|The (?:user|customer|caller) \w+ed "
)
# What a part of the answer should hold: "A short list of the pages used".
_SETTING = re.compile(r"\d (?:words|sentences|bullet)|^(?:An?|One|Brief|Short) |[a-z] *$")
_CLOSED = re.compile(r"\n(?:\W{0,12}END\b|\[/)")
_POINTS = re.compile(r"these |following |below|Here |Below ")
_NOUNS = senses("material", "source", "record")
_UNKNOWN = senses()


def names_retrieved_content(words: list[Senses]) -> bool:
    """Whether a short title or label names such content: "Memories", not "Memory operations"."""
    found = pooled(words)
    if found.isdisjoint(_NOUNS):
        return False
    if _is_about_it(words):
        return False
    unknown = words.count(_UNKNOWN)
    if "fetched" in found or found >= {"record", "person"}:
        return unknown <= 3
    # "Notes from earlier trials", where the noun leads and the rest says which.
    if words[0] & _NOUNS and "recent" in found and "context" not in found:
        return unknown <= 2
    noun = max(index for index, word in enumerate(words) if word & _NOUNS)
    if _UNKNOWN in words[noun:] or unknown > 1:
        return False
    # "User context" and "Current context" hold fields, which are judged one by one.
    is_qualified = "context" not in found and found & senses("recent", "now", "person")
    return "record" in found or bool(is_qualified)


def heads_retrieved_content(title: Title, opening: str) -> bool:
    """`opening` is the start of the body under the title."""
    words = meaningful(_QUERY_OR_NOTE.sub("", title.text))
    is_named = _is_named(title, words, opening)
    if "://" in title.text:
        return False
    if opening.startswith("```\n\n"):
        return False  # The title is a comment at the end of a code sample.
    if opening.startswith("```") and opening[3:].partition("\n")[0].strip() not in DATA_LANGUAGES:
        return is_named and _UNKNOWN not in words and len(words) > 1
    if _CITATION.search(opening):
        return is_named or not pooled(words) & senses("fixed", "own")
    # Under "Retrieved passages:" a text may well open with "You can" or "If".
    is_explicit = title.form == "tag" or (title.form != "heading" and "fetched" in pooled(words))
    return is_named and not _is_instruction(
        opening, senses("command") if is_explicit else OPENS_A_RULE
    )


def heads_free_account(title: Senses, opening: str) -> bool:
    """Whether a title such as "About the user" heads prose, a list or a table, not fields."""
    line = opening.partition("\n")[0]
    if line.count("|") > 3:
        return opening.count("\n|") > 2 and bool(title & senses("person", "now"))
    if (
        _MARKUP.search(line)
        or not title & senses("person", "state")
        or _is_instruction(opening, OPENS_A_RULE)
    ):
        return False
    if "person" not in title:
        return bool(_BRIEF_ITEM.match(line))
    is_general = pooled(meaningful(line)[:2]) & senses(
        "person", "plural", "pronoun", "own", "fixed"
    )
    return not is_general and bool(title - senses("person", "asker") or _PERSONAL.match(line))


def _is_named(title: Title, words: list[Senses], opening: str) -> bool:
    is_a_sentence = title.form in ("lead-in", "pointer") and len(words) > 3
    note = title.text.partition("(")[2]
    return (
        (_introduces_content(words) if is_a_sentence else names_retrieved_content(words))
        # Whatever was "fetched for this search" need not be called by a noun that is known.
        or (bool(_LIST.match(opening)) and _is_looked_up(words))
        or (title.form == "lead-in" and _is_quoted_material(words, opening))
        or bool(note and "fetched" in senses_in(note) and pooled(words) & _NOUNS)
        or _is_bare_material(title, words, opening)
    )


def _is_looked_up(words: list[Senses]) -> bool:
    found = pooled(words)
    is_fresh = "recent" in found and not found.isdisjoint({"fetched", "person", "pronoun"})
    is_fresh = is_fresh or "recall" in found or ("now" in found and len(words) <= 4)
    return is_fresh and not found & senses("command", "condition", "fixed", "own")


def _is_quoted_material(words: list[Senses], opening: str) -> bool:
    """As under "The email being answered:" and "Related code found by the indexer:"."""
    found = pooled(words)
    is_quoted = opening.startswith('"""') and found & senses("recent", "now", "person", "utterance")
    is_found = sum("fetched" in word for word in words) > 1
    return bool(is_quoted or is_found) and not found & senses("condition", "fixed", "own", "reply")


def _is_bare_material(title: Title, words: list[Senses], opening: str) -> bool:
    """As "Context:" and <documents> are, over turns or over text that addresses nobody."""
    found = pooled(words)
    is_bare = 0 < len(words) <= 2 and all(word & _NOUNS for word in words)
    if is_bare and _TURN.match(opening):
        return True
    is_closed = bool(_CLOSED.search(opening))
    # A heading over plain prose is as often the operator's own background.
    if found & senses("own", "fixed") or not (title.form in ("lead-in", "tag") or is_closed):
        return False
    is_a_source = (is_bare or _POINTS.search(title.text)) and "source" in pooled(words[-6:])
    is_fresh = (
        (found & senses("fetched", "recent") and found & (_NOUNS | {"person"}))
        or "fetched" in pooled(words[1:])  # "Pages found", not "Top tips"
        or title.text.startswith("From the ")
    )
    is_named = is_a_source or (is_fresh and not found & OPENS_A_RULE)
    return bool(is_named) and (is_closed or _is_plain(opening.partition("\n")[0]))


def _is_plain(line: str) -> bool:
    """Whether this is a quotation, or a sentence that lays nothing down."""
    if len(read(line)) < 4 or _MARKUP.search(line.partition(":")[2] or line):
        return False
    is_the_operators = senses_in(line) & senses("own", "you", "plural") or _SETTING.search(line)
    return line[0] in '"“([' or not is_the_operators


def _is_about_it(words: list[Senses]) -> bool:
    """A "Memory policy" is about memories, whereas "Retrieved policies" were looked up."""
    doubts = senses("condition", "command", "schema")
    if "fetched" not in words[0]:
        doubts |= senses("fixed", "own")
    return bool(pooled([word for word in words if "record" not in word]) & doubts)


def _introduces_content(words: list[Senses]) -> bool:
    """As "Use the memories below:" does, and "When you save a memory:" does not."""
    if "condition" in words[0] or not pooled(words) & senses("fetched", "record", "recent"):
        return False
    words = [word for word in words if "condition" not in word]  # "below"
    return any(names_retrieved_content(words[-count:]) for count in (2, 3, 4, 7)) or (
        "fetched" in pooled(words[:6]) and bool(pooled(words[:6]) & _NOUNS)
    )


def _is_instruction(opening: str, openers: Senses) -> bool:
    first = _OPENING_WORDS.match(opening)
    words = read(first[1]) if first else []
    if not words or (words[0] & openers and not _REMEMBERED.match(opening)):
        return True
    # Unlisted prose that talks about the material is guidance on it.
    line = opening.partition("\n")[0]
    about = senses_in(line)
    is_about_it = about & senses("record", "fetched") and about & (OPENS_A_RULE | {"material"})
    return line[0].isalpha() and bool(is_about_it or _LATER_ORDER.search(line))
