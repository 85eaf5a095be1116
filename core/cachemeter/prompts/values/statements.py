"""Live facts told in prose: who the user is, what is left of a budget, how things stand now."""

import re
from collections.abc import Iterator

from cachemeter.prompts.values.kinds import COUNTER, STATE, USER, Kind, LiveValue
from cachemeter.prompts.values.sections import Sections
from cachemeter.prompts.values.source import REACH, Source, meaningful
from cachemeter.prompts.values.vocabulary import UNSPACED, Senses, pooled, senses, senses_in

_CAPITAL = "A-ZÀ-ÞĀĆČĐŁŚŞŠŹŻŽİĞА-ЯЁ"
_NAME = rf"[{_CAPITAL}][^\W\d_{UNSPACED}]*(?:[-'’](?!s\b)[^\W\d_]+)*"
_OUT_OF = r"(?: ?/ ?| (?:of|out of|von|sur|de|di|van|z|из|من) )"
_AMOUNT = r"\d+(?:[.,:]\d+| \d{3}\b)*"
# What makes a sentence about one case rather than about any.
_PARTICULAR = re.compile(
    rf"(?<![A-Za-z0-9_])(?:(?P<token>[\w.~@-]*[/\\@_][\w./\\@-]*[A-Za-z][\w/-]*|\w+\.[a-z]{{1,4}}\b|[a-z]+(?:-\w+)*-?\d\w*)"
    rf"|(?P<number>[$€£¥₹#-]?{_AMOUNT}(?P<out_of>{_OUT_OF}{_AMOUNT})?(?: ?(?:%|°[CF]?)|st|nd|rd|th|[kK]\b)?)"
    rf"|(?<=[^\s*#>-])[ ,(*]{{1,3}}(?P<name>(?:(?:Mrs?|Ms|Dr)\. )?{_NAME}(?: (?:van |de |von |al-)?{_NAME}){{0,3}})"
    r"""|["“«「`](?P<quoted>[^"”»」`\n]{1,80})["”»」`])|(?<=\w)[ ,]{1,2}"""
    rf"(?P<later_name>(?:(?:Mrs?|Ms|Dr)\. )?{_NAME}(?: (?:van |de |von |al-)?{_NAME}){{0,3}})(?![\w/@]|\.\w)"
)
_COUNTED = re.compile(rf"\d{_OUT_OF}\d|\d")
_RANGE = re.compile(r" ?(?:[-–~+]|to |and \d|or )")
_PREDICATE = re.compile(
    r"(?:[是为為叫は]|位于|住在|来自|[은는] | هو | هي |नाम |مع |اسمه |currently |right now )\s*([^，,、；;。]+?)(?:です|입니다| है|[，,、；;。]|$)"
)
_HONOURED = re.compile(
    rf" ?([^\s{UNSPACED}]+ [{_CAPITAL}]|[\u3400-\u9fff ]{{1,6}}|[\uac00-\ud7af]{{2,4}})"
)
_SUBJECT_REACH = 32
_RULES = senses("condition", "example")
_NOT_LIVE = senses("own", "fixed", "command")
_LEADS = senses("now", "recent", "person", "pronoun", "copula", "occasion")
_CUES = senses("now", "person", "introduction", "honorific", "state", "remaining", "ordinal")


def find_statements(source: Source, sections: Sections) -> Iterator[LiveValue]:
    covered = 0
    for cue_start, cue_end, cue in source.cues:
        if cue_start < covered or not cue & _CUES:
            continue
        start = max(covered, source.sentence_start(cue_start))
        if cue == {"person"} and cue_start - start > _SUBJECT_REACH:
            continue
        covered = source.sentence_end(cue_end)
        if sections.is_example(cue_start):
            continue
        values = list(_in_sentence(source, start, covered))
        if "honorific" in cue and not values:
            values = list(_honoured(source, start, cue_start))
        if not values or sections.is_worked_example(start):
            continue
        if sections.purpose_at(cue_start) == "own" and not cue & senses("now", "introduction"):
            continue
        yield from values
        # "She is on the Gold plan." carries on from the sentence that named her.
        while values[0].kind == USER.name and (sequel := _sequel(source, covered)):
            yield USER.at(*sequel)
            covered = sequel[1]


def _in_sentence(source: Source, start: int, end: int) -> Iterator[LiveValue]:
    text = source.text
    opening = meaningful(text[start : min(end, start + 40)])
    if not opening or opening[0] & _RULES:
        return
    is_found = False
    for particular in _PARTICULAR.finditer(text, start, end):
        form = (particular.lastgroup or "").removeprefix("later_")
        span = particular.span(particular.lastgroup or 0)
        before = meaningful(text[start : span[0]])
        if pooled(before) & _RULES:
            break
        after = source.words_after(span[1])
        if form == "number":
            kind = _kind_of_number(particular, before, after, source)
        else:
            kind = _kind_of_name(text[span[0] : span[1]], form, before, after)
        if kind:
            is_found = True
            yield kind.at(*span)
    if not is_found and (predicate := _PREDICATE.search(text, start, end)):
        yield from _plain_fact(predicate, start, source)


def _is_about_the_user(before: list[Senses]) -> bool:
    """Whether the sentence's subject is the user, and it states rather than instructs."""
    for index, word in enumerate(before[:4]):
        if "person" in word and "plural" not in word:
            return not pooled(before[:index]) & _NOT_LIVE and "own" not in pooled(
                before[index : index + 2]
            )
        if not word & (_LEADS | {"detail", "state", "id"}):
            break
    return False


def _kind_of_number(
    number: re.Match[str], before: list[Senses], after: list[Senses], source: Source
) -> Kind | None:
    near_before, near_after = pooled(before[-3:]), pooled(after[:3])
    if not before and not after[:1] or _RANGE.match(source.text, number.end()):
        return None
    if "fixed" in pooled(before[-2:]) and "person" not in pooled(before) or near_after & _RULES:
        return None
    is_order = bool(before) and "command" in before[0] and "reply" not in before[0]
    if (
        "remaining" in near_before | pooled(after[:4])
        and not is_order
        and "fixed" not in near_after
    ):
        return COUNTER if "own" not in pooled(before) else None
    if before and "counter" in before[-1] and number["out_of"]:
        return None if _is_one_of_a_series(number, source) else COUNTER
    if is_order or "own" in pooled(before) or "fixed" in pooled(after[:2]):
        return None
    if _is_about_the_user(before) and pooled(before) & senses("copula", "detail", "state"):
        return USER if "fixed" not in pooled(before[:-1]) else None
    told = [word for word in before if not word & senses("copula", "now", "detail")]
    if (
        told
        and "state" in told[-1]
        or (after and "state" in after[0] and "copula" in pooled(before))
    ):
        return STATE if "fixed" not in pooled(before) else None
    is_current = "now" in pooled(before[-6:]) | pooled(after[:4]) and "fixed" not in pooled(before)
    if is_current and pooled(before + after[:3]) & senses(
        "copula", "present", "counter", "detail", "ordinal"
    ):
        return COUNTER if "counter" in near_before | near_after else STATE
    return None


def _is_one_of_a_series(number: re.Match[str], source: Source) -> bool:
    """Whether "Step 1 of 3" has a "2 of 3" near it, as the steps of a procedure do."""
    start, end = number.span("out_of")
    around = source.text[max(0, start - 5 * REACH) : end + 5 * REACH]
    return around.count(number["out_of"]) > 1


def _kind_of_name(name: str, form: str, before: list[Senses], after: list[Senses]) -> Kind | None:
    if not before or "plural" in pooled(after[:2]) or name in ("I", "ID", "AI"):
        return None
    own_senses = senses_in(name)
    if form == "name" and own_senses & senses(
        "person", "own", "plural", "id", "time", "state", "occasion"
    ):
        return None
    told = [word for word in before if not word & senses("person", "now")]
    if told and "introduction" in told[-1]:
        return USER if not pooled(after[:1]) & senses("own", "person") else None
    found = pooled(before)
    if found & senses("own", "fixed") or ("command" in before[0] and "reply" not in before[0]):
        return None
    if _is_about_the_user(before):
        is_named = (
            form != "quoted"
            and all(word & _LEADS for word in before)
            and not pooled(after[:1]) & senses("own", "person")
        )
        is_detail = pooled(before[-3:] + after[:1]) & senses("detail", "state", "now")
        return USER if is_named or is_detail else None
    near = pooled(before[-3:])
    if "state" in near and (form != "name" or "copula" in before[-1]):
        return STATE
    is_current = "now" in pooled(before[-5:]) and pooled(before[-4:] + after[:1]) & senses(
        "detail", "occasion", "person", "state"
    )
    return STATE if is_current and ("copula" in found or "command" in found) else None


def _plain_fact(predicate: re.Match[str], start: int, source: Source) -> Iterator[LiveValue]:
    """A fact with no capital or digit to mark it: "is currently offline", or a caseless script."""
    sentence = senses_in(source.text[start : predicate.end()])
    before = meaningful(source.text[start : predicate.start(1)])
    found = pooled(before)
    if sentence & (_RULES | {"own", "fixed"}) or len(predicate[1]) > 60:
        return
    if "introduction" in found and not senses_in(predicate[1]) & senses("person", "plural"):
        yield USER.at(*predicate.span(1))
    elif "command" in sentence or before.count(senses()) > 2:
        return
    elif _is_about_the_user(before) and found & senses("detail", "state", "now"):
        yield USER.at(*predicate.span(1))
    elif "now" in found and found & senses("state", "detail", "present"):
        yield STATE.at(*predicate.span(1))


def _honoured(source: Source, start: int, honorific: int) -> Iterator[LiveValue]:
    """The name before "様" or "Bey", in a sentence about who is being served."""
    name = source.match_leftwards(_HONOURED, honorific)
    found = senses_in(source.text[start : source.sentence_end(honorific)])
    if name and found & senses("now", "person", "honorific") and not found & (_RULES | {"own"}):
        span = source.size - name.end(1), source.size - name.start(1)
        word = source.text[span[0] : honorific + 1]
        if not senses_in(word) & senses("person") and not word.endswith(
            ("客様", "皆様", "皆さ", "同様", "仕様", "多様")
        ):
            yield USER.at(*span)


def _sequel(source: Source, previous_end: int) -> tuple[int, int] | None:
    start = previous_end + 2
    if source.text[previous_end:start] not in (". ", ".\n"):
        return None
    end = source.sentence_end(start)
    words = meaningful(source.text[start:end])
    is_sequel = words and "pronoun" in words[0] and not pooled(words) & _RULES
    return (start, end) if is_sequel else None
