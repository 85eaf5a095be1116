"""A conversation whose earlier turns are not resent as they were sent."""

import re
from functools import partial

from cachemeter.prompts.bodies import Prompt
from cachemeter.prompts.bodies.dialect import Body, listed
from cachemeter.prompts.causes.cause import HOSTILE_ORDERING, Cause, Clue, Fixed
from cachemeter.prompts.conversation import Link, link
from cachemeter.prompts.recognition import DIFFERS, Value, named
from cachemeter.prompts.sample import Sample
from cachemeter.prompts.segments import Segment
from cachemeter.prompts.text.alignment import value_start
from cachemeter.prompts.text.cuts import cuts_for, passage
from cachemeter.prompts.text.matching import common_prefix
from cachemeter.prompts.values import find_known_forms

SLIDING = "sliding_history"
_LINE = re.compile(r"[^\n]+")
_STUB_CHARACTERS = 60
_WORDS = {
    SLIDING: (
        "Old turns drop off the front of the history",
        "Every turn that stays has then moved, so none of them matches the cache.",
        "Only ever append. When the history must shrink, cut a large piece once, not a turn "
        "each time.",
        "A turn that the next request leaves out",
    ),
    "dropped_reasoning": (
        "Reasoning is removed from an earlier turn",
        "The cached prefix had the reasoning in it, so it matches only up to there.",
        "Send reasoning blocks back exactly as you received them.",
        "Reasoning that the next request leaves out",
    ),
    "edited_history": (
        "An earlier turn is changed",
        "The cache matches only up to the change, so every later turn is processed again.",
        "Resend earlier turns exactly as they were sent, and put anything new in the last turn.",
        "Text that the next request changes",
    ),
    HOSTILE_ORDERING: (
        "A per-request value is written into an earlier turn",
        "The cache matches only up to the value, so every later turn is processed again.",
        "Leave earlier turns as they were sent, and put the fresh value in the last turn.",
        "A value that the next request replaces",
    ),
}


def restore_history(sample: Sample, own_block: bool) -> Fixed:
    if not sample.is_conversation:
        return Fixed(sample)
    prompts = [sample.prompts[0]]
    clues: dict[str, list[Clue]] = {}
    for request, (later, given) in enumerate(zip(sample.prompts[1:], sample.links, strict=True)):
        if given and (found := _change(request, sample.prompts[request], later, given)):
            clues.setdefault(found[0], []).append(found[1])
        # A change has to be undone in every later request too.
        earlier = prompts[-1]
        joint = given if earlier is sample.prompts[request] else link(earlier, later)
        if joint and _change(request, earlier, later, joint):
            later = later.edited(partial(_restore, earlier, later, joint, own_block))
        prompts.append(later)
    return Fixed(sample.of(prompts), [history_cause(*found) for found in clues.items()])


def history_cause(id: str, clues: list[Clue]) -> Cause:
    return Cause(id, *_WORDS[id][:3], clues, adds_text=True)


def label_for(id: str) -> str:
    return _WORDS[id][3]


def _past(prompt: Prompt, last_turn: int) -> list[Segment]:
    return [segment for segment in prompt.segments[prompt.head :] if segment.turn <= last_turn]


def _change(request: int, earlier: Prompt, later: Prompt, joint: Link) -> tuple[str, Clue] | None:
    old, new = _past(earlier, joint.earlier), _past(later, joint.later)
    old_text, new_text = ("\n".join(segment.text for segment in past) for past in (old, new))
    if old_text == new_text or not old:
        return None
    offset = earlier.starts[earlier.head]
    start = offset + value_start(
        old_text, min(common_prefix(old_text, new_text), len(old_text) - 1)
    )
    index = earlier.index_at(start + 1)
    segment, whole = earlier.segments[index], (earlier.starts[index], earlier.end_of(index))
    if joint.has_shrunk and segment.turn < joint.earlier - 1 + (segment.turn == old[0].turn):
        id, span = SLIDING, whole
    elif segment.kind in ("reasoning", "sealed"):
        id, span = "dropped_reasoning", whole
    else:
        id, span = "edited_history", (max(start, whole[0]), whole[1]) if segment.counted else whole
        if segment.role in ("user", "system") and _replaces_value(earlier.text, start, new_text):
            value = named(earlier.text, Value(start, start + 1, *DIFFERS))
            return HOSTILE_ORDERING, Clue(request, *value)
    return id, Clue(request, *span, id, label_for(id))


def _replaces_value(text: str, offset: int, later_text: str) -> bool:
    left = max(0, offset - 160)
    return any(
        left + value.start <= offset < left + value.end
        and text[max(left, left + value.start - 8) : left + value.start] in later_text
        for value in find_known_forms(text[left : offset + 160])
    )


def _restore(earlier: Prompt, later: Prompt, joint: Link, own_block: bool, body: Body) -> None:
    key = (later.dialect.turns_key,)
    kept = earlier.edited(partial(_unmark, earlier, joint.earlier)).body
    old_start, new_start = (prompt.segments[prompt.head].turn for prompt in (earlier, later))
    sent = kept[key[0]]
    sent = sent if isinstance(sent, list) else [{"role": "user", later.dialect.content_key: sent}]
    listed(body, key)[new_start : joint.later + 1] = sent[old_start : joint.earlier + 1]
    if news := _news(_past(earlier, joint.earlier), _past(later, joint.later)):
        later.dialect.add_to_last_turn(body, [news], own_block)


def _unmark(prompt: Prompt, last_turn: int, body: Body) -> None:
    """Old markers would pile up past the provider's limit."""
    for segment in reversed(_past(prompt, last_turn)):
        if segment.marked:
            prompt.dialect.unmark(body, segment.block or segment.keys)


def _news(old: list[Segment], new: list[Segment]) -> str:
    """What an edit brought in, with its labels, unless it only stands in for what was taken out."""
    known = {line for segment in old for line in segment.text.split("\n")}
    passages = []
    for segment in new:
        lines = _LINE.finditer(segment.text) if segment.kind == "text" else ()
        added = [line.span() for line in lines if line[0] not in known]
        if added and not _is_stub(segment, sum(end - start for start, end in added), old):
            passages.append(passage(cuts_for(segment.text, added)))
    return "\n".join(filter(None, passages))


def _is_stub(segment: Segment, added_characters: int, old: list[Segment]) -> bool:
    """Such as "[image removed]", or a tool's result cut short."""
    was = [s for s in old if s.turn == segment.turn]
    has_shrunk = any(not s.counted or len(s.text) > 2 * len(segment.text) for s in was)
    is_notice = added_characters < _STUB_CHARACTERS and segment.text.lstrip()[:1] in "[<("
    return has_shrunk and (is_notice or segment.role == "tool")
