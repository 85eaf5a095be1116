"""Which labelled values are live: by their label, their section and the fields beside them."""

from collections.abc import Iterator

from cachemeter.prompts.values.field_syntax import Field, find_fields, value_span
from cachemeter.prompts.values.kinds import LiveValue
from cachemeter.prompts.values.labels import Label, Standing
from cachemeter.prompts.values.sections import Purpose, Sections
from cachemeter.prompts.values.source import Source
from cachemeter.prompts.values.vocabulary import pooled, senses

Run = list[tuple[Field, Label]]

_NEVER_LIVE = senses("fixed", "example", "condition", "command")


def find_live_fields(source: Source, sections: Sections) -> Iterator[LiveValue]:
    for run in _runs(source):
        standings = [label.standing for _, label in run]
        is_titled = any(
            sections.purpose_at(run[at][0].value_start) >= Purpose.CONTEXT for at in (0, -1)
        )
        if is_titled or Standing.LIVE in standings or standings.count(Standing.LIKELY) > 1:
            yield from _live_in_run(run, source, sections)


def _runs(source: Source) -> Iterator[Run]:
    """Fields on the same or adjacent lines, which tend to be live or constant together."""
    labels: dict[str, Label] = {}
    run: Run = []
    for field in find_fields(source):
        if run and source.text.count("\n", run[-1][0].value_start, field.label_start) > 1:
            yield run
            run = []
        if field.label not in labels:
            labels[field.label] = Label.read(field.label)
        run.append((field, labels[field.label]))
    if run:
        yield run


def _live_in_run(run: Run, source: Source, sections: Sections) -> Iterator[LiveValue]:
    """Once one field is live, so are the facts after it, and the likely ones before it."""
    is_profile = _is_profile(run)
    waiting: list[LiveValue] = []
    has_begun = False
    for field, label in run:
        purpose = sections.purpose_at(field.value_start)
        if not _is_eligible(label, purpose, has_begun):
            continue
        start, end = value_span(field, source.text)
        value = source.text[start:end]
        if not label.holds_a_fact(value, is_among_live=has_begun):
            continue
        is_live = (
            has_begun
            or (label.standing is Standing.LIVE and label.is_live_with(value))
            or (label.standing is Standing.LIKELY and is_profile)
            or (purpose == Purpose.CURRENT and (label.standing or len(value) <= 40))
            or (purpose == Purpose.CONTEXT and label.is_live_in_context(value))
        )
        if is_live and (has_begun or not _is_illustration(field, source, sections)):
            yield from waiting
            yield label.kind.at(start, end)
            waiting, has_begun = [], True
        elif label.standing and not is_live:
            waiting.append(label.kind.at(start, end))


def _is_eligible(label: Label, purpose: int, has_begun: bool) -> bool:
    if label.standing is Standing.CONSTANT:
        return has_begun and bool(label.senses) and not label.senses & _NEVER_LIVE
    if purpose == Purpose.OWN:
        return "person" in label.senses or {"now", "time"} <= label.senses
    return has_begun or bool(label.standing) or purpose >= Purpose.CONTEXT


def _is_profile(run: Run) -> bool:
    """Whether bare labels describe one user, rather than a persona or a list of products."""
    found = pooled([label.senses for _, label in run])
    names = {field.label.strip(" -") for field, _ in run}
    return len(names) == len(run) > 1 and "personal" in found and not found & senses("own", "fixed")


def _is_illustration(field: Field, source: Source, sections: Sections) -> bool:
    before = pooled(source.words_before(field.label_start)[-12:])
    is_in_code = source.text.count("`", source.line_start(field.label_start), field.label_start) % 2
    return bool(
        is_in_code or before & senses("example", "condition")
    ) or sections.is_worked_example(field.value_start)
