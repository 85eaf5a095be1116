"""Whether one request carries on the conversation of the one before, and from which turn."""

from dataclasses import dataclass
from itertools import groupby

from cachemeter.prompts.bodies import Prompt
from cachemeter.prompts.text.matching import shared_runs

_MAX_CANDIDATES = 32
_TELLING_CHARACTERS = 24


@dataclass(frozen=True)
class Turn:
    """A message as its reader sees it, without reasoning."""

    role: str
    texts: tuple[str, ...]

    @property
    def text(self) -> str:
        return "\n".join(self.texts)


@dataclass(frozen=True)
class Link:
    """The newest message that two requests agree on, as an index into each one's messages."""

    earlier: int
    later: int
    has_shrunk: bool
    """Whether the later request has fewer turns up to there."""


def turns_of(prompt: Prompt) -> dict[int, Turn]:
    spoken = [s for s in prompt.segments[prompt.head :] if s.kind not in ("reasoning", "sealed")]
    groups = {index: list(group) for index, group in groupby(spoken, key=lambda s: s.turn)}
    return {i: Turn(group[0].role, tuple(s.text for s in group)) for i, group in groups.items()}


def link(earlier: Prompt, later: Prompt) -> Link | None:
    old_turns, new_turns = turns_of(earlier), turns_of(later)
    old, new = list(old_turns.values()), list(new_turns.values())
    if not later.has_history or not old:
        return None
    # The earlier request's newest turns may have held a passing note, or been trimmed since.
    for last in range(len(old) - 1, max(len(old) - 4, -1), -1):
        match = _place_of(old, last, new)
        if match is not None and _is_telling(old, last, new, match):
            if (
                last + 1 < len(old)
                and match + 2 < len(new)
                and _is_edit(old[last + 1], new[match + 1])
            ):
                last, match = last + 1, match + 1
            return Link(list(old_turns)[last], list(new_turns)[match], match < last)
    if len(old) == 1 and shared_characters(old[0], new[0]) >= min(
        len(new[0].text), _TELLING_CHARACTERS
    ):
        first = (next(iter(old_turns)), next(iter(new_turns)))
        return Link(*first, False) if _is_edit(old[0], new[0]) else Link(-1, -1, False)
    return None


def shared_characters(old: Turn, new: Turn) -> int:
    runs = shared_runs(old.text, new.text)
    whole = min(len(old.text), len(new.text), _TELLING_CHARACTERS)
    return sum(run.size for run in runs if run.size >= whole)


def _is_edit(old: Turn, new: Turn) -> bool:
    """The same turn, changed. One that only lost a note from its end has cost nothing."""
    if old.role != new.role or old.text.startswith(new.text):
        return False
    is_cut_short = old.role == "tool" and len(new.text) * 2 < len(old.text)
    return is_cut_short or shared_characters(old, new) >= _TELLING_CHARACTERS


def _place_of(old: list[Turn], last: int, new: list[Turn]) -> int | None:
    """Where `old[last]` is in `new`. Of several places, the one whose past agrees the longest."""
    places = [index for index, turn in enumerate(new) if turn == old[last]]
    places.sort(key=lambda index: abs(index - last))
    return max(places[:_MAX_CANDIDATES], key=lambda i: _agreeing(old, last, new, i), default=None)


def _agreeing(old: list[Turn], last: int, new: list[Turn], match: int) -> int:
    span = min(last, match) + 1
    return next((back for back in range(span) if old[last - back] != new[match - back]), span)


def _is_telling(old: list[Turn], last: int, new: list[Turn], match: int) -> bool:
    """Whether the match shows one conversation, not two that both have an example or a "yes"."""
    agreeing = _agreeing(old, last, new, match)
    is_unchanged = agreeing == last + 1 == match + 1
    replies = [
        sum(t.role == "assistant" for t in turns) for turns in (old[last + 1 :], new[match + 1 :])
    ]
    if replies[1] > replies[0] and (is_unchanged or not replies[0]):
        is_long = len(old[last].text) >= _TELLING_CHARACTERS
        return agreeing == match + 1 or is_long or len(set(old) & set(new)) > 1
    is_resent = last + 1 == len(old) or not is_unchanged
    return is_resent and not any(replies) and agreeing > 1
