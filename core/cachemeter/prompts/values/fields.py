"""Which labelled values are live: by their label, their section and the fields beside them."""

from collections.abc import Iterator

from cachemeter.prompts.values.facts import is_a_fact
from cachemeter.prompts.values.field_syntax import Field, find_fields, value_span
from cachemeter.prompts.values.kinds import LiveValue
from cachemeter.prompts.values.labels import Label, Standing
from cachemeter.prompts.values.sections import Purpose, Sections
from cachemeter.prompts.values.source import Source
from cachemeter.prompts.values.vocabulary import pooled, senses

Run = list[tuple[Field, Label]]

_NEVER_LIVE = senses("fixed", "example", "schema", "condition", "command")
_RULES = senses("example", "condition")
# Room for a heading or a pair of tags between two groups of fields, but not for an instruction.
_LONGEST_GAP = 48


def find_live_fields(source: Source, sections: Sections) -> Iterator[LiveValue]:
    live_end = sections.retrieved[-1][1] if sections.retrieved else 0
    for run in _runs(source):
        first, last = run[0][0], run[-1][0]
        # A context block that closes the prompt often comes in several groups.
        gap = (
            source.text[live_end : min(first.label_start, live_end + _LONGEST_GAP)]
            if live_end > source.size / 2
            else ""
        )
        carries_on = "\n\n" in gap and len(gap) < _LONGEST_GAP
        is_titled = any(
            sections.purpose_at(field.value_start) >= Purpose.CONTEXT for field in (first, last)
        )
        if carries_on or is_titled or any(label.standing > Standing.UNKNOWN for _, label in run):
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
    is_profile = len(run) > 1 and _is_profile(run)
    waiting: list[tuple[Label, int, int]] = []
    for field, label in run:
        purpose = sections.purpose_at(field.value_start)
        if not _is_eligible(label, purpose, has_begun):
            continue
        start, end = value_span(field, source.text)
        value = source.text[start:end]
        if not (has_begun or _can_begin(label, value, purpose, is_profile)):
            waiting += [(label, start, end)] if label.standing else []
            continue
        if not is_a_fact(value, label.senses, is_among_live=has_begun):
            continue
        if has_begun or not _is_illustration(field, source, sections):
            yield from _facts_among(waiting, source.text)
            yield label.kind.at(start, end)
            waiting, has_begun = [], True


def _facts_among(fields: list[tuple[Label, int, int]], text: str) -> Iterator[LiveValue]:
    for label, start, end in fields:
        value = text[start:end]
        # A value with "=" holds fields of its own, which speak for themselves.
        if "=" not in value and is_a_fact(value, label.senses, is_among_live=False):
            yield label.kind.at(start, end)


def _is_eligible(label: Label, purpose: int, has_begun: bool) -> bool:
    if label.standing is Standing.CONSTANT:
        return has_begun and bool(label.senses) and not label.senses & _NEVER_LIVE
    if purpose == Purpose.OWN:
        return "person" in label.senses or {"now", "time"} <= label.senses
    if has_begun or label.standing is Standing.LIVE:
        return True
    return "setting" not in label.senses and (bool(label.standing) or purpose >= Purpose.CONTEXT)


def _can_begin(label: Label, value: str, purpose: int, is_profile: bool) -> bool:
    if label.is_live_with(value) or (label.standing is Standing.LIKELY and is_profile):
        return True
    if purpose == Purpose.CURRENT:
        return bool(label.standing) or len(value) <= 40
    return purpose == Purpose.CONTEXT and label.is_live_in_context(value)


def _is_profile(run: Run) -> bool:
    """Whether bare labels describe one user, rather than a persona or a list of products."""
    found = pooled([label.senses for _, label in run])
    names = {field.label.strip(" -") for field, _ in run}
    details = sum(label.standing > 0 and "setting" not in label.senses for _, label in run)
    is_one_record = len(names) == len(run) and details > 1
    return is_one_record and "personal" in found and not found & senses("own", "fixed")


def _is_illustration(field: Field, source: Source, sections: Sections) -> bool:
    start = field.label_start
    line = source.text[source.line_start(start) : start]
    if line.count("`") % 2 or line.lstrip().startswith(">>>"):
        return True
    is_hedged = pooled(source.words_before(start)[-12:]) & _RULES
    return bool(is_hedged) or sections.is_worked_example(field.value_start)
