"""Ids and addresses. A new shape is one entry in SHAPES."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from cachemeter.prompts.values.kinds import IDENTIFIER, Kind, LiveValue
from cachemeter.prompts.values.sections import Purpose, Sections
from cachemeter.prompts.values.source import Source
from cachemeter.prompts.values.vocabulary import Senses, is_illustrative, meaningful, pooled, senses


class Shape(NamedTuple):
    kind: Kind
    pattern: str
    # Minted values are live unless the text says otherwise; the rest need a live owner.
    is_minted: bool = False


# Letters and digits that alternate, as in random text and not in "utf8" or "SAVE20".
_MIXED = r"(?=[A-Za-z]*\d+[A-Za-z]+\d)"
SHAPES = (
    Shape(
        Kind("email", "An email address"),
        r"(?!(?:git|help|support|info|hello|sales|no-?reply)@)[\w.+-]+@[\w-]+(?:\.[\w-]+)+",
    ),
    # W3C and X-Ray traces.
    Shape(IDENTIFIER, r"00-[0-9a-f]{32}-[0-9a-f]{16}-0\d|1-[0-9a-f]{8}-[0-9a-f]{24}", True),
    Shape(Kind("uuid", "A UUID"), r"(?i:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})", True),
    # ULIDs and JSON web tokens.
    Shape(IDENTIFIER, rf"{_MIXED}0[0-9A-HJKMNP-TV-Z]{{25}}|eyJ[\w-]{{8,}}\.[\w.-]+", True),
    Shape(
        IDENTIFIER,
        r"(?:req|sess|usr|user|cus|msg|run|thread|conv|trace|txn|ord|evt|job|resp|chatcmpl)"
        rf"[_-]{_MIXED}[A-Za-z0-9]{{6,}}",
        True,
    ),
    Shape(
        Kind("ip_address", "An IP address"),
        r"(?!127\.|0\.)\d{1,3}(?:\.\d{1,3}){3}(?![./]\d)|[0-9a-f]{4}(?::[0-9a-f]{0,4}){3,7}",
    ),
    Shape(Kind("phone", "A phone number"), r"\+\d[\d-]{0,14}(?: \(?[\d-]{2,8}\)?){0,4}(?<=\d\d)"),
    # Random text, then references such as CLM-582017, #4821, 112-483-557 and QX7K2P.
    Shape(
        IDENTIFIER,
        rf"(?:[A-Za-z]{{1,10}}[_-])*{_MIXED}[A-Za-z0-9]{{5,}}(?:[_-][A-Za-z0-9]+)*"
        r"|(?!(?i:ISO|RFC|CVE|PEP))(?:[A-Za-z]{1,10}[_-]?){1,2}\d{3,}(?:[_-]?[A-Z0-9]+)*"
        r"|#\d{3,}|(?!\d\d?0{3})\d{5,}(?:-\d+)*|\d{2,4}(?:-\d{3,}){1,3}|[A-Z0-9]{2}\d[A-Z0-9]{3}",
    ),
)
_ANY_SHAPE = re.compile(
    "(?<![A-Za-z0-9])(?:" + "|".join(f"({shape.pattern})" for shape in SHAPES) + ")(?![A-Za-z0-9])",
    re.ASCII,
)
_WORTH_A_LOOK = re.compile(r"[@+#]|\d(?:\D{0,8}\d){2}|\d[A-Za-z]+\d|[A-Z]\d[A-Z]")
_PREFIX = re.compile(r"[a-z]+(?=[-_]\w*\d)")
_HOME = re.compile(r"(?:/home/|/Users/|\\Users\\+)([\w.-]{1,40})[\w./\\-]{0,200}(?<![.])")
_SHARED_HOME = re.compile(
    "(?i)user(?:name)?|name|me|you|default|shared|admin|dev|app|project|workspace"
    "|agent|assistant|sandbox|runner|ubuntu|node|coder|vscode|jovyan"
)
# The ids of standards and tutorials, and those typed by hand.
_MADE_UP = re.compile(r"(?i)123e4567|550e8400|f47ac10b|3fa85f64|6ba7b81|12345|abc123|(\w)\1{5}|xxx")
_OWNERS = senses("person", "occasion", "now", "state", "introduction", "locative", "pronoun")
_CONSTANT = senses("fixed", "own")
_ADDRESS_BACKWARDS = re.compile(r"\S*//:s?ptth")
HOME_FOLDER = Kind("path", "A user's own folder")


def find_ids(source: Source, sections: Sections) -> Iterator[LiveValue]:
    text = source.text
    for start, _, end in source.tokens:
        if not _WORTH_A_LOOK.search(text, start, end):
            continue
        # Only a phone number runs on past a space.
        for found in _ANY_SHAPE.finditer(text, start, end + 20 * (text[start] == "+")):
            shape = SHAPES[(found.lastindex or 1) - 1]
            if _is_live(found, shape.is_minted, source, sections):
                yield shape.kind.at(*found.span())


def find_home_folders(source: Source, sections: Sections) -> Iterator[LiveValue]:
    if "/home/" not in source.text and "Users" not in source.text:
        return
    for found in _HOME.finditer(source.text):
        is_personal = not _SHARED_HOME.fullmatch(found[1])
        is_shown = is_illustrative(pooled(source.words_before(found.start())))
        if is_personal and not is_shown and not sections.is_worked_example(found.start()):
            has_drive = found[0][0] == "\\" and source.text[found.start() - 1] == ":"
            yield HOME_FOLDER.at(max(0, found.start() - 2 * has_drive), found.end())


def _is_live(found: re.Match[str], is_minted: bool, source: Source, sections: Sections) -> bool:
    start, end = found.span()
    if _is_in_a_plain_link(start, source):
        return False
    # "job-2026-7f3a" names its own owner, and "each" or "every" says nothing of an id.
    head = _PREFIX.match(found[0])
    prefix = [word for word in meaningful(head[0] if head else "") if "occasion" in word]
    before = [word for word in source.words_before(start) if "period" not in word] + prefix
    sentence = pooled(before)
    purpose = sections.purpose_at(start)
    is_minted = is_minted or purpose == Purpose.CURRENT
    if is_illustrative(sentence) or not (is_minted or sentence & _OWNERS):
        return False
    following = [word for word in source.words_after(end)[:4] if "period" not in word]
    after = pooled(following)
    is_current = bool(pooled(before[-3:]) & senses("now", "person"))
    is_own = purpose == Purpose.OWN or "own" in sentence
    if pooled(before[-3:]) & _CONSTANT or "example" in after or (is_own and not is_current):
        return False
    if sections.is_worked_example(start):
        return False
    if _has_a_live_owner(found[0], before, is_minted):
        return not _is_called_constant(following)
    is_hedged = (sentence | after) & (_CONSTANT | {"condition"})
    return is_minted and not is_hedged and not _MADE_UP.search(found[0])


def _is_in_a_plain_link(start: int, source: Source) -> bool:
    """Links are full of ids that never change, but "/session/…" and "?order=…" name an owner."""
    link = source.leftwards(_ADDRESS_BACKWARDS, start)
    path = link.partition("//")[2].partition("/")[2]
    return bool(link) and "occasion" not in pooled(meaningful(path)[-2:])


def _is_called_constant(following: list[Senses]) -> bool:
    """As in "… always means" and "… is reserved"."""
    return "fixed" in pooled([word for word in following if "copula" not in word][:1])


def _has_a_live_owner(value: str, before: list[Senses], is_minted: bool) -> bool:
    sentence = pooled(before)
    is_announced = pooled(before[-3:]) & senses("id", "now") and pooled(before[-5:]) & _OWNERS
    if _MADE_UP.search(value):
        return bool(is_announced) and not sentence & senses("command", "condition")
    if is_announced:
        return is_minted or "condition" not in sentence
    if not pooled(before[-(3 if is_minted else 2) :]) & _OWNERS:
        return False
    # "If order 4012 fails…" and "Refer the customer to help@…" are rules.
    is_referral = "@" in value and "command" in sentence and "introduction" not in sentence
    return is_minted or not (is_referral or sentence & senses("condition", "fixed"))
