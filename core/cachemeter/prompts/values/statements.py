"""Live facts in any wording: the sentences that the network is sure of, and those that follow."""

import re
from collections.abc import Iterator

from cachemeter.prompts.text.spans import Cover, Span
from cachemeter.prompts.values.kinds import STATEMENT, LiveValue
from cachemeter.prompts.values.opinions import Opinion, Opinions
from cachemeter.prompts.values.sections import Purpose, Sections
from cachemeter.prompts.values.source import Source
from cachemeter.prompts.values.vocabulary import is_illustrative, pooled, senses, senses_in

_LIVE, _AFTER_A_LIVE_ONE = 0.8, -2.1  # scores to beat
_PLAINLY_LIVE = 3.5  # even where it is set out like a worked example
_UNDER_A_TITLE = {Purpose.OWN: -2.0, Purpose.CONTEXT: 0.5, Purpose.CURRENT: 1.0}
_SETTLED, _AFTER_SETTLED_WORDS = senses("fixed", "own", "literal"), -1.0
# With no figure, name or path in it, a sentence is more often an instruction misread.
_PARTICULAR, _WITH_NOTHING_PARTICULAR = re.compile(r"[\d{@/\u0530-\uffff]|[a-z,:] [A-Z]"), -0.5

_CARRIES_ON = re.compile(r"[^\n]{0,200}\n?[ \t]*")
_WORD_REST = re.compile(r"(?:(?<=[^\W\u3040-\ud7af])[^\W\u3040-\ud7af]{1,40})?")
_VALUE = re.compile(r"""[\s:=,;|>"'*#-]*+((?=.*\w).*[^\s,;:.。|<"'*])""", re.DOTALL)


def find_statements(
    source: Source,
    sections: Sections,
    opinions: Opinions,
    known: list[LiveValue],
    constants: list[Span],
) -> Iterator[LiveValue]:
    """Values besides those that the rules know to be live or constant."""
    covered = Cover((value.start, value.end) for value in known)
    excluded = Cover([*covered.spans, *constants])
    live_end = 0
    for opinion in opinions.above(_AFTER_A_LIVE_ONE):
        live_end = max([live_end, *(end for _, end in covered.within(live_end, opinion.start))])
        bar = _LIVE + opinion.doubt
        if live_end and _CARRIES_ON.fullmatch(source.text, live_end, opinion.start):
            bar = _AFTER_A_LIVE_ONE
        if opinion.score + max(_UNDER_A_TITLE.values()) <= bar:
            continue
        for span in _values(opinion, opinions, source, covered.touches(opinion.start, opinion.end)):
            if excluded.touches(*span) or _score(opinion, span[0], source, sections) <= bar:
                continue
            if opinion.score > _PLAINLY_LIVE or not sections.is_worked_example(span[0]):
                live_end = span[1]
                yield STATEMENT.at(*span)


def _values(opinion: Opinion, opinions: Opinions, source: Source, has_one: bool) -> Iterator[Span]:
    """Beside a value that the rules found, only what is surely another, and no mere label."""
    for rough in opinions.sure_values(opinion) if has_one else [opinions.likeliest_value(opinion)]:
        if span := _whole_words(rough, source):
            value = source.text[slice(*span)]
            is_a_label = value.isalpha() and (len(value) == 1 or "person" in senses_in(value))
            if not (has_one and is_a_label):
                yield span


def _score(opinion: Opinion, position: int, source: Source, sections: Sections) -> float:
    """The network's score, with what the words before a value and the title above it add."""
    before = pooled(source.words_before(position))
    if is_illustrative(before):
        return _AFTER_A_LIVE_ONE
    return (
        opinion.score
        + _UNDER_A_TITLE.get(Purpose(sections.purpose_at(position)), 0)
        + _AFTER_SETTLED_WORDS * bool(before & _SETTLED)
        + _WITH_NOTHING_PARTICULAR
        * (not _PARTICULAR.search(source.text, opinion.start, opinion.end))
    )


def _whole_words(span: Span, source: Source) -> Span | None:
    """Without the punctuation around them."""
    start, end = span
    rest = _WORD_REST.match(source.text, end)
    start -= len(source.leftwards(_WORD_REST, start))
    value = _VALUE.match(source.text, start, rest.end() if rest else end)
    return value.span(1) if value else None
