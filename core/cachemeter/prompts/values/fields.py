"""Which labelled values are live: by their label, their section and the fields beside them."""

import re
from collections.abc import Iterator

from cachemeter.prompts.values.facts import is_a_fact
from cachemeter.prompts.values.field_syntax import Field, find_fields, value_span
from cachemeter.prompts.values.kinds import LiveValue
from cachemeter.prompts.values.labels import Label, Standing
from cachemeter.prompts.values.sections import Purpose, Sections
from cachemeter.prompts.values.source import Source
from cachemeter.prompts.values.vocabulary import pooled, senses
from cachemeter.prompts.values.weights import LIVE

Run = list[tuple[Field, Label]]

_NEVER_LIVE = senses("fixed", "example", "schema", "condition", "command")
_CODE = re.compile(r"^\s*>>>|^###|\w\([\"']|\S  +#")
_ANYONES = re.compile(r"(?i)name|plans|level")
_RULES = senses("example", "condition")
# Room for a heading or a pair of tags between two groups of fields, but not for an instruction.
_LONGEST_GAP = 48
_MOST_FIELDS = 16
# What a title such as "Context" adds: it may equally head fixed background.
_CONTEXT = 3


def find_live_fields(source: Source, sections: Sections) -> Iterator[LiveValue]:
    live_end = sections.retrieved[-1][1] if sections.retrieved else 0
    for run in _runs(source):
        # A context block that closes the prompt often comes in several groups.
        gap = source.text[live_end : min(run[0][0].label_start, live_end + _LONGEST_GAP)]
        carries_on = live_end > source.size / 2 and "\n\n" in gap and len(gap) < _LONGEST_GAP
        for value in _live_in_run(run, source, sections, has_begun=carries_on):
            live_end = max(live_end, value.end)
            yield value


def _runs(source: Source) -> Iterator[Run]:
    """Fields on the same or adjacent lines, which tend to be live or constant together."""
    labels: dict[str, Label] = {}
    run: Run = []
    for field in find_fields(source):
        if run and not _are_neighbours(run[-1][0], field, source.text):
            yield run
            run = []
        if field.label not in labels:
            labels[field.label] = Label.read(field.label)
        run.append((field, labels[field.label]))
    if run:
        yield run


def _are_neighbours(earlier: Field, later: Field, text: str) -> bool:
    # A field inside a JSON string has nothing to do with the keys around that string.
    is_same_level = earlier.is_quoted == later.is_quoted
    return is_same_level and text.count("\n", earlier.value_start, later.label_start) <= 1


def _live_in_run(
    run: Run, source: Source, sections: Sections, *, has_begun: bool
) -> Iterator[LiveValue]:
    """Once one field is live, so are the facts after it, and the likely ones before it."""
    is_record = _weigh(run, source, sections) >= LIVE
    waiting: list[tuple[Label, int, int]] = []
    for field, label in run:
        if label.standing is Standing.CONSTANT and not has_begun:
            continue
        purpose = sections.purpose_at(field.value_start)
        is_at_an_end = source.is_near_an_edge(field.label_start)
        if not _is_eligible(label, purpose, has_begun, is_record or is_at_an_end):
            continue
        start, end = value_span(field, source.text)
        value = source.text[start:end]
        if "=" in value and not has_begun and not label.is_live_with(value):
            continue  # It holds fields of its own, which speak for themselves.
        is_current = purpose == Purpose.CURRENT and (label.standing or len(value) <= 40)
        is_telling = bool(is_current) or (is_record and (value.istitle() or label.weigh(value) > 0))
        is_telling |= is_at_an_end and (label.suggests(value) or _is_a_lone_trait(run))
        if not (has_begun or is_telling or label.is_live_with(value)):
            waiting += [(label, start, end)] if label.standing else []
            continue
        if not is_a_fact(value, label.senses, is_among_live=has_begun):
            continue
        if has_begun or not _is_illustration(field, source, sections):
            yield from _facts_among(waiting, source.text)
            yield label.kind.at(start, end)
            waiting, has_begun = [], True


def _is_a_lone_trait(run: Run) -> bool:
    """A persona has several traits, so one by itself, such as "Interests", is a user's."""
    field, label = run[0]
    return len(run) == 1 and "personal" in label.senses and not _ANYONES.search(field.label)


def _facts_among(fields: list[tuple[Label, int, int]], text: str) -> Iterator[LiveValue]:
    for label, start, end in fields:
        if is_a_fact(text[start:end], label.senses, is_among_live=False):
            yield label.kind.at(start, end)


def _is_eligible(label: Label, purpose: int, has_begun: bool, is_well_placed: bool) -> bool:
    if label.standing is Standing.CONSTANT:
        return bool(label.senses) and not label.senses & _NEVER_LIVE
    if purpose == Purpose.OWN:
        return "person" in label.senses or {"now", "time"} <= label.senses
    if has_begun or label.standing is Standing.LIVE:
        return True
    is_hinted = label.standing or is_well_placed or purpose == Purpose.CURRENT
    return bool(is_hinted) and "setting" not in label.senses


def _weigh(run: Run, source: Source, sections: Sections) -> int:
    """The evidence that these fields record one user or moment, not a persona or a product."""
    is_in_context = sections.purpose_at(run[-1][0].value_start) == Purpose.CONTEXT
    weight = _CONTEXT * is_in_context + (1 if source.is_near_an_edge(run[0][0].label_start) else -2)
    if weight < 0 and sum(label.standing > 0 for _, label in run) < 2:
        return 0
    if not len({field.label.strip(" -") for field, _ in run}) == len(run) <= _MOST_FIELDS:
        return 0
    text = source.text
    return weight + sum(label.weigh(text[slice(*value_span(field, text))]) for field, label in run)


def _is_illustration(field: Field, source: Source, sections: Sections) -> bool:
    start = field.label_start
    line = source.text[source.line_start(start) : start]
    if line.count("`") % 2 or _CODE.search(line) or "example" in pooled(source.words(line)[:1]):
        return True
    is_hedged = pooled(source.words_before(start)[-12:]) & _RULES
    return bool(is_hedged) or sections.is_worked_example(field.value_start)
