"""Which labelled values are live: by their label, their section and the fields beside them."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from cachemeter.prompts.values.field_syntax import Field, find_fields, value_span
from cachemeter.prompts.values.kinds import (
    COUNTER,
    IDENTIFIER,
    RETRIEVED,
    STATE,
    TIMESTAMP,
    USER,
    Kind,
    LiveValue,
)
from cachemeter.prompts.values.sections import Sections, names_retrieved_content
from cachemeter.prompts.values.source import Source, meaningful
from cachemeter.prompts.values.vocabulary import Senses, pooled, read, senses

# "live" stands by itself; "likely" needs company; "possible" needs a live neighbour before it.
Standing = Literal["live", "likely", "possible", "constant"]

_OWNERS = senses("person", "occasion", "now")
_ATTRIBUTES = senses("detail", "id", "state", "time", "counter", "remaining")
_CONSTANT = senses("fixed", "own", "example", "condition", "command")
_DIGIT = re.compile(r"\d")
_NAME = re.compile(
    r"@?\S*[\d@_]\S*|[^\Wa-z\d][^\s,?!]*(?: [^\Wa-z\d][^\s,?!]*){0,3}(?: ?[,(<].*)?|[a-z]+\.?[a-z]+"
)
_NOT_DATA = re.compile(
    r"^[{<$%]|^\[[^\W\d][\w ]*\]$|^\W*$|\w\(\S*\)|\w\([\"']|[{(\[:?？]$|\.\.\.|…$|\w\|\w|^(?:None|null)$|(?i:^your[_-]|xxx)"
)
_RANGE = re.compile(
    r"\d ?(?:[ap]m)? ?(?:–|to|~) ?\d|^\d{1,2}(?::\d\d)? ?- ?\d{1,2}(?::\d\d)?\b(?!-)|^\d+\+"
)
_MOST_WORDS = 12


class Label(NamedTuple):
    standing: Standing
    senses: Senses


def find_live_fields(source: Source, sections: Sections) -> Iterator[LiveValue]:
    labels: dict[str, Label] = {}
    for run in _runs(find_fields(source), source.text):
        if sections.is_example(run[0].value_start) and sections.is_example(run[-1].value_start):
            continue
        for field in run:
            if field.label not in labels:
                labels[field.label] = _judge_label(field.label)
        yield from _live_in_run(run, labels, source, sections)


def _runs(fields: list[Field], text: str) -> Iterator[list[Field]]:
    """Fields on the same or adjacent lines."""
    first = 0
    for index in range(1, len(fields)):
        if text.count("\n", fields[index - 1].value_start, fields[index].label_start) > 1:
            yield fields[first:index]
            first = index
    if fields:
        yield fields[first:]


def _judge_label(label: str) -> Label:
    words = meaningful(label)
    found = pooled(words)
    unknown = words.count(senses())
    if not words or unknown > 3 or len(words) > 7:
        return Label("constant", found)
    if names_retrieved_content(words) and unknown <= 1 and not found & (_CONSTANT | _ATTRIBUTES):
        return Label("live", found | {"record"})
    if found & _CONSTANT and not _outweighs_constancy(words):
        return Label("constant", found)
    is_owned = found & _OWNERS and found & _ATTRIBUTES
    is_fresh = "recent" in found and found & senses("detail", "occasion", "person")
    if unknown <= 1 and (is_owned or found & senses("state", "remaining", "introduction")):
        return Label("live", found)
    if (unknown <= 2 and "now" in found) or (
        not unknown and (is_fresh or found & (_OWNERS | {"counter"}))
    ):
        return Label("live", found)
    return Label(
        "likely" if found & (_ATTRIBUTES | _OWNERS) and unknown <= 1 else "possible", found
    )


def _outweighs_constancy(words: list[Senses]) -> bool:
    """A user's company and the tokens left under a limit are live all the same."""
    found = pooled(words)
    if found & senses("condition", "example"):
        return False
    return (
        (
            "person" in words[0]
            and "company" not in found
            and not found & senses("fixed", "command")
            and "detail" in found
            and "own" not in words[1]
        )
        or ("remaining" in found and "counter" in found)
        or ("now" in found and "time" in found and "fixed" not in found)
    )


def _live_in_run(
    run: list[Field], labels: dict[str, Label], source: Source, sections: Sections
) -> Iterator[LiveValue]:
    standings = [labels[field.label].standing for field in run]
    in_context = "context" in (
        sections.purpose_at(run[0].value_start),
        sections.purpose_at(run[-1].value_start),
    )
    if not in_context and "live" not in standings and standings.count("likely") < 2:
        return
    is_profile = _is_profile(run, labels)
    pending: list[LiveValue] = []
    is_live_run = False
    for field in run:
        label = labels[field.label]
        purpose = sections.purpose_at(field.value_start)
        if purpose == "example" or (label.standing == "constant" and not is_live_run):
            continue
        start, end = value_span(field, source.text)
        value = source.text[start:end]
        if not _is_data(value, label, is_lenient=is_live_run) or _is_constant(field, label, source):
            continue
        live = _kind(label.senses).at(start, end)
        if purpose == "own" and not label.senses & senses("now", "person"):
            continue
        stands_alone = label.standing == "live" and _suits(label.senses, value)
        is_supported = label.standing == "likely" and (purpose == "context" or is_profile)
        is_reading = purpose == "context" and _is_reading(value)
        if is_live_run or stands_alone or is_supported or is_reading:
            if not is_live_run and sections.is_worked_example(start):
                continue
            yield from pending
            yield live
            pending, is_live_run = [], True
        elif label.standing != "possible" or purpose == "context":
            pending.append(live)


def _is_profile(run: list[Field], labels: dict[str, Label]) -> bool:
    """Whether bare labels describe a user: one name, with a plan or the like, and no persona."""
    names = [field.label.strip(" -").lower() for field in run]
    if len(set(names)) < len(names) or any(
        labels[field.label].senses & senses("own", "fixed") for field in run
    ):
        return False
    return sum("personal" in labels[field.label].senses for field in run) >= 1 and len(run) >= 2


def _is_constant(field: Field, label: Label, source: Source) -> bool:
    if label.standing == "constant":
        return (
            bool(label.senses & senses("fixed", "example", "condition", "command"))
            or not label.senses
        )
    return "example" in pooled(source.words_before(field.label_start)[-12:])


def _is_data(value: str, label: Label, *, is_lenient: bool) -> bool:
    """Whether a value is a fact, rather than an instruction, a description or a slot."""
    if _NOT_DATA.search(value):
        return False
    words = read(value)
    if not words or ("type" in words[0] and not words[0] & senses("detail")):
        return False
    if len(words) > 1 and (
        words[0] & senses("command", "condition") or words[0] == senses("fixed")
    ):
        return False
    found = pooled(words)
    if "record" in label.senses:
        return (
            len(words) > 1
            and not found & senses("record", "fetched", "example")
            and "filler" not in words[0]
        )
    if len(words) == 1 or " " not in value.strip() and value.isascii():
        return True
    has_digit = bool(_DIGIT.search(value))
    length = value.count(" ") + 1 if value[0] < "\u3040" else len(value) // 3
    if "example" in found or length > _MOST_WORDS * (1 + (has_digit or is_lenient)):
        return False
    if is_lenient:
        return not {"condition", "command"} <= found
    is_description = not has_digit and (
        value.lower().startswith(("the ", "a ", "an "))
        and value[2:].islower()
        or length > 6
        or len(found & label.senses & (_OWNERS | _ATTRIBUTES)) > 0
        and value[1:].islower()
        and length > 2
    )
    return not (is_description or "condition" in found or _RANGE.search(value))


def _suits(label: Senses, value: str) -> bool:
    """Whether a value is of the sort that its label needs in order to be live by itself."""
    has_digit = bool(_DIGIT.search(value))
    if "record" in label:
        return True
    if label & senses("counter", "remaining") and not label & senses("state", "detail"):
        if not label & senses("now", "remaining"):
            # A round "Token budget: 4000" or "Retries: 3" is a setting.
            return (
                bool(re.fullmatch(r"#?\d[\d,]*(?: ?/ ?| \w{1,3} )\d[\d,]*.{0,12}|\d*[1-9]", value))
                and "plural" not in label
            )
        return has_digit
    if "time" in label and not label & senses("state", "detail"):
        return "now" in label and (
            has_digit or bool(pooled(read(value)) & senses("weekday", "month"))
        )
    if label & senses("detail", "state", "now"):
        return True
    if "id" in label or "occasion" in label:
        return has_digit and (len(value) > 3 or "id" in label) and not value[:20].count(" ") > 3
    return bool(_NAME.fullmatch(value)) and (value.isascii() or len(value) <= 30)


def _is_reading(value: str) -> bool:
    return len(value) <= 40 and (
        bool(_DIGIT.search(value))
        or value.lower() in ("on", "off", "locked", "unlocked", "open", "closed")
    )


def _kind(label: Senses) -> Kind:
    if "record" in label:
        return RETRIEVED
    if "time" in label and "detail" not in label:
        return TIMESTAMP
    if "id" in label:
        return IDENTIFIER
    if label & senses("counter", "remaining"):
        return COUNTER
    return USER if label & senses("person", "personal") else STATE
