"""Whether a title heads content that was looked up for this request, or guidance about such."""

import re

from cachemeter.prompts.values.titles import Title
from cachemeter.prompts.values.vocabulary import Senses, meaningful, pooled, read, senses, senses_in

DATA_LANGUAGES = {"", "json", "jsonl", "yaml", "yml", "xml", "text", "txt", "csv", "diff"}

_CITATION = re.compile(
    r"^\W{0,4}(?:\[\^?(?:[a-z]{1,8}[ _:-]?)?\d{1,3}\]|(?:chunk|passage|result) ?#?\d)"
    r"|(?:score|sim|similarity|relevance)\W{1,4}0\.\d+(?!-)\b"
    r"|<(?:doc|chunk|passage|result|source)\w* ",
    re.IGNORECASE,
)
_QUERY_OR_NOTE = re.compile(r'["“«(（].*')
_OPENING_WORDS = re.compile(r"[\W\d]*(\S{1,30}(?: \S{1,30})?)")
_LATER_ORDER = re.compile(r"\. (?:Do not|Never|Always) |\byou (?:must|should)\b")
_MARKUP = re.compile(r"[:=|]|^[<{\[#`]")
_LIST = re.compile(r"[-*•>] (?![\w ]{1,24}:)|\[|1[.)] ")
_COUNTED_ITEM = re.compile(r"[-*•] \d")
_PERSONAL = re.compile(r"I\b|My |[A-Z][a-z]+(?: [A-Z][a-z]+)?(?:,| is | has | lives | works )|- ")
_OPENS_A_RULE = senses("command", "condition", "you")
_NOUNS = senses("material", "record")
_UNKNOWN = senses()


def names_retrieved_content(words: list[Senses]) -> bool:
    """Whether a short title or label names such content: "Memories", not "Memory operations"."""
    found = pooled(words)
    if found.isdisjoint(_NOUNS):
        return False
    if _is_about_it(words):
        return False
    if "fetched" in found or found >= {"record", "person"}:
        return words.count(_UNKNOWN) <= 2
    noun = max(index for index, word in enumerate(words) if word & _NOUNS)
    if _UNKNOWN in words[noun:] or words.count(_UNKNOWN) > 1:
        return False
    # "User context" and "Current context" hold fields, which are judged one by one.
    is_qualified = "context" not in found and found & senses("recent", "now", "person")
    return "record" in found or bool(is_qualified)


def heads_retrieved_content(title: Title, opening: str) -> bool:
    """`opening` is the start of the body under the title."""
    words = meaningful(_QUERY_OR_NOTE.sub("", title.text))
    is_a_sentence = title.form in ("lead-in", "pointer") and len(words) > 3
    is_named = _introduces_content(words) if is_a_sentence else names_retrieved_content(words)
    # Whatever was "fetched for this search" need not be called by a noun that is known.
    is_named |= _is_looked_up(words) and bool(_LIST.match(opening))
    is_named |= title.form == "lead-in" and _is_quoted_material(words, opening)
    if "://" in title.text:
        return False
    if opening.startswith("```") and opening[3:].partition("\n")[0].strip() not in DATA_LANGUAGES:
        return is_named and _UNKNOWN not in words and len(words) > 1
    if _CITATION.search(opening):
        return is_named or not pooled(words) & senses("fixed", "own")
    # Under "Retrieved passages:" a text may well open with "You can" or "If".
    is_explicit = title.form == "tag" or (title.form != "heading" and "fetched" in pooled(words))
    return is_named and not _is_instruction(
        opening, senses("command") if is_explicit else _OPENS_A_RULE
    )


def heads_free_account(title: Senses, opening: str) -> bool:
    """Whether a title such as "About the user" heads prose, a list or a table, not fields."""
    line = opening.partition("\n")[0]
    if line.count("|") > 3:
        return opening.count("\n|") > 2 and bool(title & senses("person", "now"))
    if (
        _MARKUP.search(line)
        or not title & senses("person", "state")
        or _is_instruction(opening, _OPENS_A_RULE)
    ):
        return False
    if "person" not in title:
        return bool(_COUNTED_ITEM.match(line))
    is_general = pooled(meaningful(line)[:2]) & senses(
        "person", "plural", "pronoun", "own", "fixed"
    )
    return not is_general and bool(title - senses("person", "asker") or _PERSONAL.match(line))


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
    return any(names_retrieved_content(words[-count:]) for count in (2, 3, 4)) or (
        "fetched" in pooled(words[:6]) and bool(pooled(words[:6]) & _NOUNS)
    )


def _is_instruction(opening: str, openers: Senses) -> bool:
    first = _OPENING_WORDS.match(opening)
    words = read(first[1]) if first else []
    if not words or words[0] & openers:
        return True
    # Unlisted prose that talks about the material is guidance on it.
    line = opening.partition("\n")[0]
    about = senses_in(line)
    is_about_it = about & senses("record", "fetched") and about & (_OPENS_A_RULE | {"material"})
    return line[0].isalpha() and bool(is_about_it or _LATER_ORDER.search(line))
