"""Template slots filled in for each request, as opposed to those that a prompt is about."""

import re
from collections.abc import Iterator
from enum import Enum, auto

from cachemeter.prompts.values.kinds import Kind, LiveValue
from cachemeter.prompts.values.sections import Sections
from cachemeter.prompts.values.source import REACH, Source, scan
from cachemeter.prompts.values.vocabulary import Senses, is_illustrative, pooled, senses

PLACEHOLDER = Kind("placeholder", "A template placeholder")


class Syntax(Enum):
    TEMPLATE = auto()  # Only templates are written so.
    COMMON = auto()  # Also in code and formulas.
    BLANK = auto()  # Mostly a tag or a gap in a form: needs a live name and a live cue.
    RARE = auto()  # Mostly something else: needs a live name, or a label.


_NAME = r"[^\W\d][\w.]{0,60}"
_CAPITALS = r"[A-Z]{1,20}_[A-Z_]{1,40}"
# Each pattern has one group, for the slot's name, and opens with one of the openers below.
_SYNTAXES = (
    (r"""\{\{\{?((?!\s*["'](?!now))[^{}\n]{1,120})\}\}\}?""", Syntax.TEMPLATE),
    (r"\{%-? *(?:for \w+ in|if) ([^{}\n]{1,80})%\}", Syntax.TEMPLATE),
    (r"\$\((date|pwd|whoami|git)\b[^()\n]{0,60}\)", Syntax.TEMPLATE),
    (rf"%\(({_NAME})\)[sd]", Syntax.TEMPLATE),
    (r"\\\(([a-z]\w{2,40}(?:\.\w{2,40}){1,3}|[a-z]{2,20}[A-Z]\w{2,40})\)", Syntax.TEMPLATE),
    (r"<%[=-]([^%\n]{1,80})%>", Syntax.TEMPLATE),
    (rf"\{{\$?({_NAME})(?:[\[(:!][^{{}}\n ]{{1,60}}|\?)?\}}", Syntax.COMMON),
    (r"""\{["'][^{}\n]{1,6}["']\.join\(([^{}\n]{1,80})\)\}""", Syntax.TEMPLATE),
    (r"\$\{([^{}\n]{1,120})\}", Syntax.COMMON),
    (rf"\$!?({_NAME})(?<!\.)", Syntax.RARE),
    (r"%([A-Za-z_]{3,40})%", Syntax.RARE),
    (rf"<< ?({_NAME}) ?>>", Syntax.COMMON),
    (rf"<({_CAPITALS})>", Syntax.RARE),
    (rf"\[\[ ?({_NAME}) ?\]\]", Syntax.RARE),
    (rf"\[%=? ?({_NAME}) ?%\]", Syntax.TEMPLATE),
    (r"<\?(?:=|php echo) ?([^?\n]{1,80})\?>", Syntax.TEMPLATE),
    (r"__([A-Z]{2,20}(?:_[A-Z]{1,20}){0,4})__", Syntax.COMMON),
    (rf"(?:@@|\*\||\{{[!=@%#] ?|%%)({_NAME}) ?(?:@@|\|\*|[%#]?\}}|%%)", Syntax.TEMPLATE),
    (rf"\(\( ?({_NAME}) ?\)\)", Syntax.RARE),
    (rf"\$[(\[]({_NAME})[)\]]", Syntax.RARE),
    (rf"\[({_CAPITALS})\]", Syntax.RARE),
    (r"\{([^\W\d]{2,20}(?:[ -][^\W\d]{2,20}){1,2})\}", Syntax.RARE),
    (rf"""\+(?<=["'] \+) ({_NAME})(?:\(\w*\))?(?= \+|;?\n)""", Syntax.TEMPLATE),
    (r"[\[<]([^\W\d][\w '-]{1,30})[\]>](?![(\[<\w])", Syntax.BLANK),
    (r"()(?:\{\d?\}|%(?:\d\$)?(?:[sd]\b|@))", Syntax.RARE),
)
_OPENERS, _RARE_OPENERS = "{$%<[", ("__", "@@", "*|", "((", "\\(", "+ ")
_AS_BRACKETS = {"«": "<", "»": ">", "【": "[", "】": "]"}
_SLOT = re.compile("|".join(pattern for pattern, _ in _SYNTAXES))
_JSON_OPENING = re.compile(r'\{"(?!.{1,6}"\.join)')
_VARIABLE = re.compile(r"[a-z]{2}[_.][a-z]{2}|[a-z]{2}[A-Z][a-z]")
_CONTROL = re.compile(
    r"\s*(?:#(?![\w.]+#|if )|[/!>^]|else\b|end(?:if|for|raw|block)?\b|raw\b|secrets\.)"
)
_CODE_BEFORE = re.compile(r"""\w\(f?["']|\b(?:echo|export|curl) |(?:[/\\^_`]|\\[a-z]+|[?&]\w+=)$""")
_GREETINGS = senses("introduction", "acquaintance")
_NAMES_OF_BLANKS = senses("now", "person", "detail", "time", "id", "state")
_PER_REQUEST = senses("now", "person", "record", "fetched")
_LIVE_NAMES = _PER_REQUEST | senses(
    "occasion", "state", "time", "remaining", "material", "context", "counter", "personal"
)


def find_placeholders(source: Source, sections: Sections) -> Iterator[LiveValue]:
    # JSON's brackets, underscores and stars are too common to stop at needlessly.
    text = _JSON_OPENING.sub('~"', source.text) if "{" in source.text else source.text
    for bracket, plain in _AS_BRACKETS.items():
        text = text.replace(bracket, plain)
    # One character is found many times quicker than two.
    rare = (pair[0] for pair in _RARE_OPENERS if all(map(text.__contains__, (*pair, pair))))
    openers = _OPENERS + "".join(rare)
    for slot in scan(_SLOT, text, openers):
        if _is_live(slot, source, sections):
            yield PLACEHOLDER.at(*slot.span())


def _is_live(slot: re.Match[str], source: Source, sections: Sections) -> bool:
    group = slot.lastindex or 1
    # In a CRM's templates the contact is the user, not someone to get in touch with.
    name, syntax = slot[group].replace("ontact.", "lient."), _SYNTAXES[group - 1][1]
    name = name.removeprefix("#each ")
    if _CONTROL.match(name):
        return False
    if syntax is Syntax.BLANK and pooled(source.words(name)).isdisjoint(_NAMES_OF_BLANKS):
        return False
    before = source.words_before(slot.start())
    words = source.words(name) if name else before[-2:] + source.words_after(slot.end())[:1]
    meaning = pooled(words)
    if syntax is Syntax.BLANK and not _announces_a_value(before, meaning):
        return False
    # {company_name} is filled in once, for every request alike.
    if pooled(source.words(name)[:1]) & senses("own", "fixed") and not meaning & _PER_REQUEST:
        return False
    if syntax is not Syntax.TEMPLATE:
        is_a_slot = meaning & _LIVE_NAMES or _takes_a_value(slot, syntax, before, source)
        if not is_a_slot or _is_code(slot, source) or sections.is_worked_example(slot.start()):
            return False
    if is_illustrative(pooled(before[-8:])):
        return False
    is_stated = "now" in pooled(before[-3:]) or "introduction" in pooled(before[-2:])
    return is_stated or not _is_discussed(slot, source)


def _announces_a_value(before: list[Senses], name: Senses) -> bool:
    is_announced = pooled(before[-3:]) & (_GREETINGS | senses("now", "person"))
    is_the_present = name >= {"now", "time"}
    return bool(is_announced or is_the_present) and not pooled(before) & senses(
        "command", "condition"
    )


def _takes_a_value(
    slot: re.Match[str], syntax: Syntax, before: list[Senses], source: Source
) -> bool:
    """Whether a slot with an unknown name stands where a value would."""
    last = pooled(before[-1:])
    is_a_persons = "person" in pooled(before[:1]) and last & senses("detail", "id")
    is_led_up_to = last & _LIVE_NAMES - {"material"} and len(slot[0]) > 4
    if last & _GREETINGS or is_a_persons or is_led_up_to:
        return True
    is_labelled = source.text.endswith(": ", 0, slot.start())
    ends_its_line = not source.rest_of_line(slot.end()).strip(' "')
    if syntax is Syntax.RARE and not (is_labelled and ends_its_line):
        return bool(_VARIABLE.search(slot[0]))
    # {x} is algebra, and ${API_HOST} an environment variable.
    return len(slot[0]) > 4 and (ends_its_line or not slot[0].isupper())


def _is_code(slot: re.Match[str], source: Source) -> bool:
    """Whether this is part of a route, a command, a formula or a pair of tags."""
    start, end = slot.span()
    is_a_tag = slot[0][0] == "<" and f"</{slot[0][1:]}" in source.text[end : end + 10 * REACH]
    return is_a_tag or bool(
        _CODE_BEFORE.search(source.text, max(source.line_start(start), start - 60), start)
    )


def _is_discussed(slot: re.Match[str], source: Source) -> bool:
    """Whether this sentence or one beside it says that placeholders are to be kept or written."""
    start, end = slot.span()
    earlier = source.sentence_start(max(0, source.sentence_start(start) - 2))
    later = source.sentence_end(min(source.size, source.sentence_end(end) + 1))
    return "literal" in pooled(
        source.words(f"{source.text[earlier:start]} {source.text[end:later]}")
    )
