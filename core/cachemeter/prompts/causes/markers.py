"""Cache markers that are missing, too many or in the wrong place, and putting them right."""

from collections.abc import Iterator
from functools import partial
from statistics import mode

from cachemeter.pricing.cache_rules import CacheRules
from cachemeter.prompts.bodies import Prompt
from cachemeter.prompts.bodies.dialect import Body, at
from cachemeter.prompts.causes.cause import Cause, Clue, Fixed
from cachemeter.prompts.causes.live_values import plan_moves
from cachemeter.prompts.hits import hit_end, markers, marks_by_itself, uses_markers
from cachemeter.prompts.sample import Sample
from cachemeter.prompts.text.cuts import whole_document

MISSING, MISPLACED, TOO_MANY = (
    "missing_cache_marker",
    "misplaced_cache_marker",
    "too_many_cache_markers",
)
_CLUE_CHARACTERS = 60
WORTH_A_MARKER = 256
"""Characters, so that a short greeting after the last marker raises nothing."""


def place_markers(sample: Sample, given: Sample, rules: CacheRules) -> Fixed:
    """`sample` has had its content fixed. The causes speak of `given`, as the user sent it."""
    if not uses_markers(sample, rules):
        return Fixed(sample)
    stable_ends = _stable_ends(sample)
    shortfall = max(stable_ends[i] - hit_end(sample, i, rules) for i in sample.subjects)
    is_short = shortfall > (WORTH_A_MARKER if sample is given else 0)
    crowded = [
        i for i, p in enumerate(given.prompts) if len(markers(p)) > (rules.max_markers or 99)
    ]
    if not is_short and not crowded:
        return Fixed(sample)
    wanted = zip(sample.prompts, _wanted(sample, given, stable_ends, rules), strict=True)
    prompts = [p.edited(partial(_place, p, offsets, rules)) for p, offsets in wanted]
    causes = [_too_many(given, crowded[0], rules)] if crowded else []
    causes += [_badly_placed(given, rules)] if shortfall > WORTH_A_MARKER else []
    return Fixed(sample.of(prompts), causes)


def _stable_ends(sample: Sample) -> list[int]:
    """Where each request's reusable text ends, short of the label of the value that follows."""
    prompts, ends = sample.prompts, sample.reaches
    if sample.is_conversation:
        # What a new conversation shares with the one before, past the system prompt, is chance.
        links = [sample.links[0], *sample.links]
        ends = [
            end if joint else min(end, prompt.end_of(prompt.head - 1))
            for prompt, end, joint in zip(prompts, ends, links, strict=True)
        ]
    else:
        ends = [min(*ends, *(plan.tail for plan in plan_moves(sample)))] * len(ends)
    return [_before_spacing(prompt, end) for prompt, end in zip(prompts, ends, strict=True)]


def _before_spacing(prompt: Prompt, end: int) -> int:
    """A whole block keeps its trailing space, which the next request will send again."""
    last_word = len(prompt.text[:end].rstrip())
    block_end = prompt.end_of(prompt.index_at(max(last_word - 1, 0)))
    return block_end if block_end <= end else last_word


def _wanted(
    sample: Sample, given: Sample, stable_ends: list[int], rules: CacheRules
) -> Iterator[list[int]]:
    """For each request, the offsets that need a marker, the most needed first."""
    passing, note = _passing_blocks(sample, stable_ends), _passing_note(sample, stable_ends)
    for request, (prompt, stable) in enumerate(zip(sample.prompts, stable_ends, strict=True)):
        # The system prompt gets its own marker, for other conversations, if it can be long enough.
        head = min(prompt.end_of(prompt.head - 1), stable)
        heads = [head] if head >= 2 * (rules.minimum_prefix_tokens or 1) else []
        if not sample.is_conversation:
            yield [stable, *_newest_turn(sample, given), *heads]
            continue
        resent = prompt.end_of(max(len(prompt.segments) - 1 - passing, prompt.last_turn - 1))
        if any(sample.links[request : request + 1]):
            resent = stable_ends[request + 1]
        elif (
            note and (found := prompt.text.rfind(note, prompt.starts[prompt.last_turn], resent)) > 0
        ):
            resent = _before_spacing(prompt, found)
        blocks_apart = prompt.index_at(resent) - prompt.index_at(stable)
        is_far = blocks_apart >= (rules.lookback_blocks or len(prompt.segments))
        yield [resent, *([stable] if is_far else []), *heads]


def _newest_turn(sample: Sample, given: Sample) -> list[int]:
    """A lone request of a conversation has to store its newest turn, for the next one to read."""
    prompt, sent = sample.prompts[0], given.prompts[0]
    if sample.is_measured or not (sent.is_body and sent.has_history):
        return []
    last = prompt.index_at(sample.prefix_ends[0] - 1) + len(sent.segments) - sent.last_turn
    return [prompt.end_of(min(last, len(prompt.segments) - 1))]


def _passing_note(sample: Sample, stable_ends: list[int]) -> str:
    """How a note begins that ends the text of a request, and that the next one leaves out."""
    pairs = zip(sample.prompts, sample.links, stable_ends[1:], strict=False)
    rests = (
        p.text[end : p.end_of(p.index_at(max(end - 1, 0)))] for p, joint, end in pairs if joint
    )
    return next((rest.split()[0] for rest in rests if rest.strip()), "")


def _passing_blocks(sample: Sample, stable_ends: list[int]) -> int:
    """How many blocks at the end of a request the next one usually leaves out."""
    pairs = zip(sample.prompts, sample.links, stable_ends[1:], strict=False)
    counts = [len(p.segments) - 1 - p.index_at(max(end - 1, 0)) for p, joint, end in pairs if joint]
    return mode(counts or [0])


def _place(prompt: Prompt, offsets: list[int], rules: CacheRules, body: Body) -> None:
    dialect, segments = prompt.dialect, prompt.segments
    is_automatic = dialect.marks_the_end(prompt.body)
    existing = [i for i in markers(prompt) if not (is_automatic and i == len(segments) - 1)]
    wanted: dict[int, int] = {}
    for index, length in filter(None, (_spot(prompt, offset) for offset in offsets)):
        wanted.setdefault(index, length)
    # One on the newest turn is kept, since it serves a follow-up that the sample may not show.
    useful = [i for i in existing if prompt.end_of(i) <= offsets[0] or i >= prompt.last_turn]
    for index in reversed(useful):
        wanted.setdefault(index, len(segments[index].text))
    room = (rules.max_markers or 4) - (is_automatic or marks_by_itself(prompt, rules))
    chosen = dict(list(wanted.items())[:room])
    ttl = next((s.ttl for s in reversed(segments) if s.marked), None)
    for index in sorted({*existing, *chosen}, reverse=True):
        segment = segments[index]
        if index in existing:
            # A longer lifetime may not follow a shorter one, so a new marker copies the next.
            ttl = segment.ttl
            if chosen.get(index) == len(segment.text):
                continue
            dialect.unmark(body, segment.block or segment.keys)
        if index in chosen:
            block = dialect.as_block(body, segment)
            if rest := segment.text[chosen[index] :]:
                at(body, block)["text"] = segment.text[: chosen[index]]
                following = [dialect.text_block(rest, segment.role)] if rest.strip() else []
                at(body, block[:-1])[int(block[-1]) + 1 : int(block[-1]) + 1] = following
            dialect.mark(body, block, str(rules.markers), ttl)


def _spot(prompt: Prompt, offset: int) -> tuple[int, int] | None:
    """The last place at or before `offset` that takes a marker: a segment, and how much of it."""
    segments = prompt.segments
    for index in range(prompt.index_at(max(offset - 1, 0)), -1, -1):
        segment, length = segments[index], offset - prompt.starts[index]
        shares_block = index + 1 < len(segments) and segments[index + 1].block == segment.block
        if not prompt.dialect.can_mark(segment) or (shares_block and segment.block):
            continue
        if length >= len(segment.text):
            return index, len(segment.text)
        is_own_block = segment.kind == "text" and segment.block in (None, segment.keys[:-1])
        if is_own_block and segment.text[:length].strip() and not whole_document(segment.text):
            return index, length
    return None


def marker_clue(sample: Sample, request: int, index: int, label: str) -> Clue:
    prompt = sample.prompts[request]
    start, end = prompt.starts[index], prompt.end_of(index)
    if end - start > _CLUE_CHARACTERS:
        start = prompt.text.find(" ", end - _CLUE_CHARACTERS, end) + 1 or end - _CLUE_CHARACTERS
    return Clue(request, start, end, "cache_marker", label)


def _too_many(given: Sample, request: int, rules: CacheRules) -> Cause:
    marked = markers(given.prompts[request])
    return Cause(
        TOO_MANY,
        "The request has too many cache markers",
        f"It has {len(marked)}, and the provider takes at most {rules.max_markers}.",
        "Keep the markers at the end of the stable text and of the history, and drop the earliest.",
        [marker_clue(given, request, index, "A marked block") for index in marked],
    )


def _badly_placed(given: Sample, rules: CacheRules) -> Cause:
    request = max(given.subjects, key=lambda i: given.reaches[i] - hit_end(given, i, rules))
    reach = given.reaches[request]
    request -= given.is_conversation
    prompt = given.prompts[request]
    fix = "Put a marker on the last block that stays the same, and start a new block after it."
    if late := [index for index in markers(prompt) if prompt.end_of(index) > reach]:
        return Cause(
            MISPLACED,
            "A cache marker comes after text that changes",
            "The provider stores the prompt only as far as a marker. This one takes in text that "
            "the next request will not have, so the entry is paid for and never read.",
            fix,
            [marker_clue(given, request, late[0], "The marked block")],
        )
    label = "Stable text with no marker after it"
    clues = [marker_clue(given, request, prompt.index_at(max(reach - 1, 0)), label)]
    if markers(prompt) and prompt.end_of(markers(prompt)[-1]) == reach and rules.lookback_blocks:
        return Cause(
            MISPLACED,
            "The cache marker is too far from the last one",
            f"A marker finds an earlier entry only within {rules.lookback_blocks} blocks, and the "
            "next request adds more than that, or drops its marker.",
            "Keep a marker where the previous request had its last one.",
            [clues[0]._replace(label="The entry that is not found")],
        )
    detail = "This model caches a prompt only as far as a marker, and none follows this text."
    return Cause(MISSING, "Stable text has no cache marker", detail, fix, clues)
