"""The places where requests that should share a prefix part ways, ranked by what that costs."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from rapidfuzz.distance import Prefix

from cachemeter.pricing.cache_rules import CacheRules
from cachemeter.pricing.rates import TokenClass
from cachemeter.prompts.bodies import Request, lay_out
from cachemeter.prompts.tokens import without_surrogates
from cachemeter.replays.billing.account import Account
from cachemeter.replays.billing.provider_cache import ProviderCache
from cachemeter.replays.billing.request_rates import Dollars
from cachemeter.replays.divergences.partners import NOBODY, Partners, common_length
from cachemeter.replays.divergences.places import Divergence, Example
from cachemeter.replays.reading.log import Progress
from cachemeter.replays.reading.prompt_logs import PromptLog
from cachemeter.replays.result import Replay
from cachemeter.replays.text.pieces import SETTING, keyed_segments
from cachemeter.replays.traffic import MICROSECONDS, Integers, Mask, Reuse

MOST_PLACES = 20
# Less than this in common after the point of difference is a shared phrase, not a lost prefix.
_LEAST_LOST_TOKENS = 48
_EXCERPT_CHARACTERS = 60


@dataclass(frozen=True)
class _Losses:
    """For each request billed as one model, what it would have read had it not diverged."""

    model: str | None
    ttl_seconds: float
    tokens: Integers
    dollars: Dollars


def rank_divergences(
    replay: Replay, reuse: Reuse, counted: Mask, accounts: Sequence[Account], progress: Progress
) -> tuple[Divergence, ...]:
    """The costliest first, and then those with no price, by tokens."""
    log = replay.log
    assert isinstance(log, PromptLog)
    partners = log.partners(reuse, replay.options, progress)
    groups = []
    for losses in _losses(reuse, partners, counted, accounts, replay.options.lifetimes):
        by_place = defaultdict(list)
        for request in np.flatnonzero(losses.tokens).tolist():
            if place := _place(log, request, int(partners.partner[request])):
                by_place[partners.family[request], place].append(request)
        groups += [(losses, np.array(requests)) for requests in by_place.values()]

    def worth(group: tuple[_Losses, Integers]) -> tuple[float, int]:
        losses, requests = group
        return np.nan_to_num(losses.dollars[requests].sum()), losses.tokens[requests].sum()

    ranked = sorted(groups, key=worth, reverse=True)[:MOST_PLACES]
    return tuple(_described(log, partners, *group) for group in ranked)


def _losses(
    reuse: Reuse,
    partners: Partners,
    counted: Mask,
    accounts: Sequence[Account],
    lifetimes: Sequence[float],
) -> Iterator[_Losses]:
    unpriced = counted.copy()
    for account in accounts:
        unpriced &= ~account.members
        ttl, tokens = _lost_tokens(reuse, partners, account.members, account.cache, lifetimes)
        paid = account.rates.costs(account.write_class(ttl), tokens)
        dollars = paid - account.rates.costs(TokenClass.CACHE_READ, tokens)
        yield _Losses(account.model.id, ttl, tokens, dollars)
    if unpriced.any():
        cache = ProviderCache(CacheRules())
        ttl, tokens = _lost_tokens(reuse, partners, unpriced, cache, lifetimes)
        yield _Losses(None, ttl, tokens, np.full(len(tokens), np.nan))


def _lost_tokens(
    reuse: Reuse, partners: Partners, members: Mask, cache: ProviderCache, asked: Sequence[float]
) -> tuple[float, Integers]:
    """At the provider's default lifetime or, if requests are too sparse for it, the longer."""
    times = reuse.traffic.microseconds
    shared = np.minimum(partners.shared_tokens, cache.offered(reuse))
    for ttl in cache.lifetimes(asked):
        matched, _ = cache.matches(reuse, ttl)
        losing = members & (partners.partner != NOBODY)
        losing &= shared - matched >= _LEAST_LOST_TOKENS
        if times is not None:
            losing &= times - times[partners.partner] <= ttl * MICROSECONDS
        tokens = (cache.cacheable(shared) - cache.cacheable(matched)) * losing
        if tokens.any():
            break
    return ttl, tokens


def _place(log: PromptLog, request: int, partner: int) -> tuple[object, ...] | None:
    """What tells this point of difference from others. Appending to a prompt is no such point."""
    own, other = log.requests[request].outline.pieces, log.requests[partner].outline.pieces
    index = common_length(own, other)
    if index >= min(len(own), len(other)):
        return None
    piece, theirs = log.pieces[own[index]], log.pieces[other[index]]
    if SETTING in (piece.role, theirs.role):
        return (SETTING, (piece if piece.role == SETTING else theirs).text.partition(":")[0])
    if "tools" in (piece.role, theirs.role):
        return ("tools",)
    if piece.role != "system":
        return ("conversation",)
    return ("system", index, piece.text.count("\n", 0, Prefix.similarity(piece.text, theirs.text)))


def _described(
    log: PromptLog, partners: Partners, losses: _Losses, requests: Integers
) -> Divergence:
    # The median loss is the typical case, where the largest may be a freak.
    request = int(requests[np.argsort(losses.tokens[requests], kind="stable")[len(requests) // 2]])
    pair = (int(partners.partner[request]), request)
    index = common_length(*(log.requests[one].outline.pieces for one in pair))
    bodies = [log.request(one) for one in pair]
    earlier, later = (keyed_segments(lay_out(body))[index] for body in bodies)
    offset = Prefix.similarity(earlier.text, later.text)
    named = earlier if earlier.role in (SETTING, "tools") and later.role != earlier.role else later
    dollars = float(losses.dollars[requests].sum())
    return Divergence(
        model=losses.model or log.requests[request].model,
        role=named.role,
        path=str(named.keys[0]) if named.role == "tools" else named.path,
        line=later.text.count("\n", 0, offset) + 1 if named.kind == "text" else None,
        requests=len(requests),
        lost_tokens=int(losses.tokens[requests].sum()),
        cost=None if np.isnan(dollars) else dollars,
        ttl_seconds=losses.ttl_seconds,
        examples=tuple(
            Example(
                log.requests[one].file,
                log.requests[one].line,
                without_surrogates(_excerpt(segment.text, offset)),
                without_surrogates(_as_text(body)),
            )
            for one, segment, body in zip(pair, (earlier, later), bodies, strict=True)
        ),
        family=np.flatnonzero(partners.family == partners.family[request]),
    )


def _excerpt(text: str, offset: int) -> str:
    """The line around the first difference."""
    line_start = text.rfind("\n", 0, offset) + 1
    line_end = len(text) if (end := text.find("\n", offset)) < 0 else end
    start = max(line_start, offset - _EXCERPT_CHARACTERS)
    end = min(line_end, offset + _EXCERPT_CHARACTERS)
    return f"{'…' * (start > line_start)}{text[start:end]}{'…' * (end < line_end)}"


def _as_text(request: Request) -> str:
    return (
        request if isinstance(request, str) else json.dumps(request, indent=2, ensure_ascii=False)
    )
