"""Ids and addresses. A new shape is one entry in SHAPES."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from cachemeter.prompts.values.kinds import IDENTIFIER, Family, Kind, Particular
from cachemeter.prompts.values.source import Source
from cachemeter.prompts.values.vocabulary import meaningful, pooled


class Shape(NamedTuple):
    kind: Kind
    trait: str
    pattern: str


# Letters and digits that alternate, as in random text and not in "utf8" or "SAVE20".
_MIXED = r"(?=[A-Za-z]*\d+[A-Za-z]+\d)"
_PREFIXES = r"(?:[A-Za-z]{1,10}[_-]){0,3}"
SHAPES = (
    Shape(
        Kind("email", "An email address"),
        "contact",
        r"(?!(?:git|help|support|info|hello|sales|no-?reply)@)[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+",
    ),
    # W3C and X-Ray traces, and JSON web tokens.
    Shape(
        IDENTIFIER,
        "minted",
        r"00-[0-9a-f]{32}-[0-9a-f]{16}-0\d|1-[0-9a-f]{8}-[0-9a-f]{24}|eyJ[\w-]{8,}\.[\w.-]+",
    ),
    Shape(Kind("uuid", "A UUID"), "minted", r"(?i:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})"),
    Shape(
        IDENTIFIER,
        "minted",
        rf"{_PREFIXES}{_MIXED}[A-Za-z0-9]{{12,}}(?:[_-][A-Za-z0-9]+)*|(?!\d*0{{4}})\d{{12,24}}"
        rf"|[a-z]{{2,10}}[_-]{_MIXED}(?=[a-z]*\d+[A-Z]|[a-z]*[A-Z]|[0-9a-f]{{6}})[A-Za-z0-9]{{6,}}",
    ),
    Shape(
        Kind("ip_address", "An IP address"),
        "address",
        r"(?!127\.|0\.)\d{1,3}(?:\.\d{1,3}){3}(?![./]\d)|[0-9a-f]{4}(?::[0-9a-f]{0,4}){3,7}"
        r"|(?i:[0-9a-f]{2}(?::[0-9a-f]{2}){5})",
    ),
    Shape(
        Kind("phone", "A phone number"),
        "contact",
        r"\+\d[\d-]{0,14}(?: \(?[\d-]{2,8}\)?){0,4}(?<=\d\d)",
    ),
    Shape(
        IDENTIFIER,
        "random",
        rf"{_PREFIXES}{_MIXED}[A-Za-z0-9]{{5,}}(?:[_-][A-Za-z0-9]+)*"
        rf"|{_MIXED}[A-Z0-9]{{4}}(?:-[A-Z0-9]{{4}}){{1,5}}",
    ),
    # CLM-582017, #4821, 112-483-557 and QX7K2P.
    Shape(
        IDENTIFIER,
        "reference",
        r"(?!(?i:ISO|RFC|CVE|PEP))(?:[A-Za-z]{1,10}+[_-]?){1,3}\d{3,}(?:[_-]?[A-Z0-9]++)*"
        r"|(?!ISO|RFC|CVE|PEP)[A-Z]{1,6}(?:[/-][A-Z0-9]{1,6}){0,2}[/-]\d{3,}(?:[/-][A-Z0-9]++)*"
        r"|#\d{3,}|(?!\d\d?0{3})\d{5,}(?:-\d+)*|\d{2,4}(?:-\d{3,}){1,3}"
        r"|(?=\d*[A-Z])[A-Z0-9]{2}\d[A-Z0-9]{3}|(?=\d*[a-f])(?=[a-f]*\d)[0-9a-f]{6,}",
    ),
)
_ANY_SHAPE = re.compile(
    "(?<![A-Za-z0-9])(?:" + "|".join(f"({shape.pattern})" for shape in SHAPES) + ")(?![A-Za-z0-9])",
    re.ASCII,
)
_WORTH_A_LOOK = re.compile(r"[@+#]|\d(?:\D{0,8}\d){2}|\d[A-Za-z]+\d|[A-Z]\d[A-Z]")
# Catalogues number their products in the thousands; only systems count further.
_LONG_SERIAL = re.compile(r"(?:[A-Z]|_)[/-]?(?:\d[/-]?){5}|^000\d{5}")
_PREFIX = re.compile(r"[A-Za-z]+(?=[-_])")
_HOME = re.compile(r"(?:/home/|/Users/|\\Users\\+)([\w.-]{1,40})[\w./\\-]{0,200}(?<![.])")
_SHARED_HOME = re.compile(
    "(?i)user(?:name)?|name|me|you|default|shared|admin|dev|app|project|workspace"
    "|agent|assistant|sandbox|runner|ubuntu|node|coder|vscode|jovyan"
)
# The ids of standards and tutorials, and those typed by hand.
_MADE_UP = re.compile(r"(?i)123e4567|550e8400|f47ac10b|3fa85f64|6ba7b81|12345|abc123|(\w)\1{5}|xxx")
_LINK_BACKWARDS = re.compile(r"\S*//:s?ptth")
HOME_FOLDER = Kind("path", "A user's own folder")


def find_ids(source: Source) -> Iterator[Particular]:
    text = source.text
    for start, _, end in source.tokens:
        is_an_escape = text[start - 1 : start + 1] == "\\u"
        if is_an_escape or not _WORTH_A_LOOK.search(text, start, end):
            continue
        # Only a phone number runs on past a space.
        for found in _ANY_SHAPE.finditer(text, start, end + 20 * (text[start] == "+")):
            kind, trait, _ = SHAPES[(found.lastindex or 1) - 1]
            yield Particular(*found.span(), kind, Family.CODE, (trait, *_traits(found, source)))


def find_home_folders(source: Source) -> Iterator[Particular]:
    text = source.text
    for found in _HOME.finditer(text) if "/home/" in text or "Users" in text else ():
        if not _SHARED_HOME.fullmatch(found[1]):
            has_drive = found[0][0] == "\\" and text[found.start() - 1] == ":"
            start = max(0, found.start() - 2 * has_drive)
            yield Particular(start, found.end(), HOME_FOLDER, Family.CODE, ("own folder",))


def _traits(found: re.Match[str], source: Source) -> Iterator[str]:
    if _MADE_UP.search(found[0]):
        yield "made up"
    if _LONG_SERIAL.search(found[0]) and found.lastindex == len(SHAPES):
        yield "long serial"
    prefix = _PREFIX.match(found[0])
    if prefix and pooled(source.words(prefix[0])) & {"occasion", "person"}:
        yield "names its owner"
    # Links are full of ids that never change, but "/session/…" and "?order=…" name an owner.
    link = source.leftwards(_LINK_BACKWARDS, found.start())
    if link and "occasion" not in pooled(
        meaningful(link.partition("//")[2].partition("/")[2])[-2:]
    ):
        yield "in a link"
