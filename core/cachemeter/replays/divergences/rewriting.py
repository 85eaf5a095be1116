"""Putting a family of logged requests through the prompt analyser's rewrite."""

import json
from collections import Counter, defaultdict
from functools import cache
from itertools import chain, pairwise

import numpy as np

from cachemeter.pricing.cache_rules import CacheRules
from cachemeter.prompts.bodies import Request, lay_out
from cachemeter.prompts.repair import fix_requests
from cachemeter.replays.reading.log import Progress
from cachemeter.replays.reading.prompt_logs import LoggedRequest, PromptLog
from cachemeter.replays.text.pieces import SETTING
from cachemeter.replays.traffic import Integers

_HEAD_ROLES = ("tools", "system", SETTING)
_LONG_LINE_CHARACTERS = 40


def rewrites(
    log: PromptLog, family: Integers, rules: CacheRules, progress: Progress
) -> dict[int, LoggedRequest]:
    """The requests that the fix changes. The analyser takes one form of request at a time."""
    by_form: dict[object, dict[int, Request]] = defaultdict(dict)
    for done, index in enumerate(_by_conversation(log, family)):
        progress(done / len(family) / 2, "Rewriting prompts")
        request = log.request(index)
        by_form[type(request), lay_out(request).dialect.turns_key][index] = request
    changes = {}
    for given in by_form.values():
        for index, request in zip(given, fix_requests(list(given.values()), rules), strict=True):
            logged = log.requests[index]
            if (fixed := _rewritten(log, logged, request)).outline != logged.outline:
                changes[index] = fixed
    return changes


def split_by_prompt(log: PromptLog, family: Integers) -> list[Integers]:
    """Prompts that share a long passage form one family. Their other standing text parts them."""

    @cache
    def long_lines(piece: int) -> frozenset[str]:
        lines = log.pieces[piece].text.splitlines()
        return frozenset(line for line in lines if len(line) >= _LONG_LINE_CHARACTERS)

    def opening(index: int) -> frozenset[str]:
        pieces = log.requests[index].outline.pieces
        head = [piece for piece in pieces if log.pieces[piece].role in _HEAD_ROLES]
        return frozenset().union(*map(long_lines, head or pieces[:1]))

    members = family.tolist()
    uses = Counter(chain.from_iterable(map(opening, members)))
    standing = {line for line, times in uses.items() if times >= max(3, len(members) / 20)}
    by_text = defaultdict(list)
    for index in members:
        by_text[opening(index) & standing].append(index)
    return [np.array(part) for part in by_text.values()]


def _by_conversation(log: PromptLog, family: Integers) -> list[int]:
    """The analyser compares each request with the one before, so conversations must not mingle."""
    conversations: list[list[int]] = []
    by_ending: dict[tuple[int, int], list[int]] = {}
    for index in sorted(family.tolist(), key=lambda index: abs(log.requests[index].stamp)):
        pieces = log.requests[index].outline.pieces
        turns = [piece for piece in pieces if log.pieces[piece].role not in _HEAD_ROLES]
        pairs = list(pairwise([-1, *turns]))
        resent = next((pair for pair in pairs[-2::-1] if pair in by_ending), None)
        conversation = by_ending.pop(resent) if resent else []
        if not conversation:
            conversations.append(conversation)
        conversation.append(index)
        by_ending.update(dict.fromkeys(pairs[-1:], conversation))
    return [index for conversation in conversations for index in conversation]


def _rewritten(log: PromptLog, logged: LoggedRequest, request: Request) -> LoggedRequest:
    before, after = logged.outline, log.pieces.outline(lay_out(request))
    if before.marked == 0 or (before.marked == len(before.pieces) and after.marked):
        # This prompt was billed as written in full. So is its rewrite, to compare like with like.
        after = after._replace(marked=before.marked and len(after.pieces))
    record = {"prompt": request} if isinstance(request, str) else {"request": request}
    return logged._replace(record=json.dumps(record).encode(), outline=after)
