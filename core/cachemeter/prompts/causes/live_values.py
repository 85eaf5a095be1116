"""Per-request text that stands ahead of stable text, and moving it to the end."""

import re
from bisect import bisect_left
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate, groupby

from cachemeter.prompts.bodies import Prompt
from cachemeter.prompts.bodies.dialect import Body, at
from cachemeter.prompts.bodies.prompt import write
from cachemeter.prompts.causes.cause import HOSTILE_ORDERING, MAX_EVIDENCE, Cause, Clue, Fixed
from cachemeter.prompts.recognition import Moved, Value, named
from cachemeter.prompts.sample import Sample
from cachemeter.prompts.segments import Segment
from cachemeter.prompts.text.blocks import is_furniture
from cachemeter.prompts.text.cuts import Cut, cuts_for, passage, whole_document
from cachemeter.prompts.text.spans import Cover
from cachemeter.prompts.tokens import utf8_size

# Stable bytes after a value that are too few to matter, such as a closing cue.
_FEW_BYTES, _FEW_BYTES_IN_A_SHORT_PROMPT = 48, 12
_CUE = re.compile(r"\n[^\n]{1,24}:\s*\Z")
_NEXT_WORD = re.compile(r"\s*+\S{0,40}")


@dataclass(frozen=True)
class Plan:
    """For one request, in offsets into its whole text."""

    early: list[Cut]
    """Per-request text with stable text after it."""
    tail: int
    """Where the per-request text that already comes last begins."""
    has_open_tail: bool
    """Whether there is such text, and a paragraph can go in ahead of it."""


@dataclass(frozen=True)
class _Edit:
    """The cuts in one segment, and what they leave of it."""

    segment: Segment
    start: int
    cuts: list[Cut]
    rest: str

    @property
    def is_whole_block(self) -> bool:
        """Media or JSON in a turn, which moves as the block that it is."""
        return self.segment.kind != "text" and self.segment.role != "tools"

    @property
    def leaves_nothing(self) -> bool:
        return not self.rest.strip()


def plan_moves(sample: Sample) -> list[Plan]:
    plans = []
    for prompt, values, end in zip(sample.prompts, sample.values, sample.prefix_ends, strict=True):
        cuts = _cuts(prompt, values)
        # Later requests will have history after them, even if this one has none yet.
        count = len(cuts) if sample.is_conversation else _count_early(prompt, cuts, end)
        if cuts and prompt.has_history and not sample.is_measured:
            # However little the later turns say now, a conversation grows.
            newest = prompt.segments[prompt.index_at(end - 1)].turn
            turns = [prompt.segments[prompt.index_at(cut.start)].turn for cut in cuts]
            count = max(count, bisect_left(turns, newest))
        tail = cuts[count].start if count < len(cuts) else end
        is_open = tail < end and not cuts[count].is_member and prompt.text[tail - 1] == "\n"
        plans.append(Plan(cuts[:count], tail, is_open))
    return plans


def move_values(sample: Sample, plans: list[Plan], own_block: bool) -> Fixed:
    if not any(plan.early for plan in plans):
        return Fixed(sample)
    # In a transcript that grows, the part after the shared text is the next request's prefix.
    keeps_tail_last = all(plan.has_open_tail for plan in plans)
    edits = [_edits(prompt, plan) for prompt, plan in zip(sample.prompts, plans, strict=True)]
    after = sample.of(
        [
            prompt.edited(
                partial(_move, prompt, own, plan.tail if keeps_tail_last else None, own_block)
            )
            if own
            else prompt
            for prompt, plan, own in zip(sample.prompts, plans, edits, strict=True)
        ]
    )
    if not sample.is_measured:
        after = _remembering(sample, after, plans[0], edits[0])
    has_turns = any(prompt.last_turn < len(prompt.segments) for prompt in sample.prompts)
    cause = Cause(
        HOSTILE_ORDERING,
        "A per-request value comes before stable content",
        "A cache reuses a prompt only up to the first thing that differs, so the stable text "
        "after this is processed again on every request.",
        "Move the lines that hold per-request values, labels and all, to the end of "
        + ("the last turn, so that the history stays cached too." if has_turns else "the prompt."),
        _clues(sample, plans[0]),
        moves_text=True,
    )
    return Fixed(after, [cause])


def _cuts(prompt: Prompt, values: list[Value]) -> list[Cut]:
    if not values:
        return []
    cover, cuts = Cover((value.start, value.end) for value in values), []
    for index in range(prompt.index_at(values[0].start), prompt.index_at(cover.spans[-1][1]) + 1):
        segment, start, end = prompt.segments[index], prompt.starts[index], prompt.end_of(index)
        spans = [(a - start, b - start) for a, b in cover.within(start, end)]
        if not spans or segment.kind in ("reasoning", "sealed"):
            continue
        if segment.kind == "text" or segment.role == "tools":
            found = cuts_for(segment.text, spans, is_tool=segment.role == "tools")
            cuts += [cut._replace(start=start + cut.start, end=start + cut.end) for cut in found]
        elif segment.role in ("user", "system"):
            cuts.append(Cut(start, end, segment.text))
    return cuts


def _count_early(prompt: Prompt, cuts: list[Cut], end: int) -> int:
    """How many of the cuts have enough stable text after them to be worth moving."""
    stable_before = end - sum(cut.end - cut.start for cut in cuts)
    stable_after = 0.0
    for index in reversed(range(len(cuts))):
        piece = prompt.text[cuts[index].end : end]
        stable_before -= len(piece)
        is_slight = len(piece) < 8 * _FEW_BYTES and is_furniture(piece)
        stable_after += utf8_size(piece.strip()) / (4 if is_slight else 1)
        if stable_after >= min(_FEW_BYTES, max(_FEW_BYTES_IN_A_SHORT_PROMPT, stable_before / 4)):
            return index + 1
        end = cuts[index].start
    return 0


def _edits(prompt: Prompt, plan: Plan) -> list[_Edit]:
    edits = []
    for index, group in groupby(plan.early, key=lambda cut: prompt.index_at(cut.start)):
        cuts, start = list(group), prompt.starts[index]
        rest = _without(prompt.text, cuts, start, prompt.end_of(index))
        edits.append(_Edit(prompt.segments[index], start, cuts, rest))
    return edits


def _move(
    prompt: Prompt, edits: list[_Edit], tail: int | None, own_block: bool, body: Body
) -> None:
    if prompt.is_text:
        body["prompt"] = _rearranged(prompt.text, edits[0].cuts, tail)
        return
    blocks = [at(prompt.body, edit.segment.keys) for edit in edits if edit.is_whole_block]
    context = "\n".join(
        passage(edit.cuts, _tool_name(edit.segment)) for edit in edits if not edit.is_whole_block
    )
    for edit in reversed(edits):
        if edit.leaves_nothing:
            prompt.dialect.remove(body, edit.segment)
        else:
            write(body, edit.segment, edit.rest)
    prompt.dialect.add_to_last_turn(body, [*blocks, *filter(None, [context])], own_block)


def _remembering(before: Sample, after: Sample, plan: Plan, edits: list[_Edit]) -> Sample:
    """A lone request's rewrite, with what was learnt before the move."""
    [old], [new] = before.prompts, after.prompts
    for edit in edits:
        gone = [0, *accumulate(cut.end - cut.start for cut in edit.cuts)]
        seams = [cut.start - edit.start - size for cut, size in zip(edit.cuts, gone, strict=False)]
        stable = min(plan.tail - edit.start, len(edit.segment.text)) - gone[-1]
        if edit.segment.kind == "text":
            before.scanner.read_seams(new.text if new.is_text else edit.rest, seams, stable)
    [end] = before.prefix_ends
    kept = old.index_at(end - 1) + 1 - sum(edit.leaves_nothing for edit in edits)
    is_all_prefix = end == len(old.text)
    prefix_segments = len(new.segments) if is_all_prefix else kept
    return replace(after, moved=Moved(plan.early[0].moved, prefix_segments))


def _tool_name(segment: Segment) -> str:
    if segment.role != "tools":
        return ""
    name = re.search(r'"name":"([^"]*)"', segment.text)
    return f"For the tool {name[1]}" if name else "For a tool"


def _without(text: str, cuts: list[Cut], start: int, end: int) -> str:
    starts, ends = [start, *(cut.end for cut in cuts)], [*(cut.start for cut in cuts), end]
    rest = "".join(text[a:b] for a, b in zip(starts, ends, strict=True))
    return rest.rstrip() if cuts and cuts[-1].end >= end else rest


def _rearranged(text: str, cuts: list[Cut], tail: int | None) -> str:
    if all(cut.is_member for cut in cuts) and (document := whole_document(text)):
        rest = _without(text, cuts, 0, document.end - 1)
        members = ", ".join(cut.moved for cut in cuts)
        kept = rest.rstrip()
        comma = "" if kept.endswith(("{", "[")) else ", "
        added = members if document.is_object else f"{{{members}}}"
        return f"{kept}{comma}{added}{rest[len(kept) :]}{text[document.end - 1 :]}"
    if tail is None:
        cue = _CUE.search(text, max(cuts[-1].end, len(text) - 80))
        tail = cue.start() + 1 if cue else len(text)
    newline = "\r\n" if "\r\n" in text[:tail] else "\n"
    parts = [_without(text, cuts, 0, tail).rstrip(), passage(cuts), text[tail:]]
    ending = newline if text.endswith("\n") and tail == len(text) else ""
    return (newline * 2).join(filter(None, parts)) + ending


def _clues(sample: Sample, plan: Plan) -> list[Clue]:
    text, values = sample.prompts[0].text, sample.values[0]
    last = len(text[: plan.tail].rstrip())
    early = values[: max(1, bisect_left(values, (last,)))]
    clues: list[Clue] = []
    for value in early:
        start, end, kind, label = named(text, value)
        if start == end:
            word = _NEXT_WORD.match(text, start)
            end, label = word.end() if word else end, "Other requests have more text ahead of this"
        if clues and start < clues[-1].end:
            clues[-1] = clues[-1]._replace(end=max(end, clues[-1].end))
        elif len(clues) == MAX_EVIDENCE:
            break
        else:
            clues.append(Clue(0, start, end, kind, label))
    return clues
