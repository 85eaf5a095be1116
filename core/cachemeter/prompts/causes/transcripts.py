"""A conversation written out as plain text, whose oldest lines drop off as new ones arrive."""

import re

from cachemeter.prompts.bodies import Prompt
from cachemeter.prompts.causes.cause import Clue, Fixed
from cachemeter.prompts.causes.history import SLIDING, history_cause, label_for
from cachemeter.prompts.sample import Sample
from cachemeter.prompts.text.matching import shared_runs
from cachemeter.prompts.text.spans import Span

_SPEAKER = re.compile(r"^(?:<\|\w+\|>\w*|[^\W\d][\w ]{0,19}[:：])", re.MULTILINE)
_CLOSING_CUE_CHARACTERS = 24


def restore_transcript(sample: Sample) -> Fixed:
    first, *others = sample.prompts
    prompts, clues = [first], []
    for request, later in enumerate(others):
        earlier = prompts[-1]
        if first.is_text and (found := _dropped(earlier.text, later.text)):
            (start, end), place = found
            text = later.text[:place] + earlier.text[start:end] + later.text[place:]
            later = Prompt.of({"prompt": text}, later.dialect)
            clues.append(Clue(request, start, end, SLIDING, label_for(SLIDING)))
        prompts.append(later)
    return Fixed(sample.of(prompts), [history_cause(SLIDING, clues[:1])] if clues else [])


def _dropped(earlier: str, later: str) -> tuple[Span, int] | None:
    """The turns that `later` has lost, and the place in it where they belong."""
    ending = earlier[-200:-_CLOSING_CUE_CHARACTERS]
    if earlier[-200:] == later[-200:] or ending not in later:
        return None
    runs = shared_runs(earlier, later)
    kept = max(
        runs[1:], key=lambda run: run.a + run.size > len(earlier) - 200 and run.size, default=None
    )
    if kept is None or kept.b + kept.size + _CLOSING_CUE_CHARACTERS > len(later):
        return None
    lead = runs[runs.index(kept) - 1]
    start = earlier.rfind("\n", 0, lead.a + lead.size) + 1
    place = later.rfind("\n", 0, lead.b + lead.size) + 1
    end = kept.a - (kept.b - place)
    speakers = set(_SPEAKER.findall(earlier, start, max(start, end)))
    is_whole = earlier[end : kept.a] == later[place : kept.b] and earlier[end - 1 : end] == "\n"
    speak_again = speakers <= set(_SPEAKER.findall(later, place))
    is_talk = _SPEAKER.match(earlier, start) and speak_again
    return ((start, end), place) if is_whole and is_talk else None
