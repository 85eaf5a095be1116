"""Replaying a log: the hit rate and the bill that it would get under another cache."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from cachemeter.common.errors import InputError, fields_named
from cachemeter.common.files import StrPath
from cachemeter.common.validation import Typed, snake_case
from cachemeter.logs.loading.files import Sources
from cachemeter.replays.billing.bills import NO_MODEL, Billing, UnpricedModel
from cachemeter.replays.curves import capacity_curve, lifetime_curve
from cachemeter.replays.options import ReplayOptions
from cachemeter.replays.reading.log import Progress, ReplayLog, quietly
from cachemeter.replays.reading.opening import open_log
from cachemeter.replays.result import Replay
from cachemeter.replays.traffic import MICROSECONDS, UNREPORTED, Mask, Reuse

if TYPE_CHECKING:
    from cachemeter.logs.explorer import Logs
    from cachemeter.pricing.rate_card import RateCard
    from cachemeter.replays.billing.account import Account

# Prices and prompts are imported where they are needed, so that a bare trace waits for neither.


def replay(
    paths: "Sources | Logs | ReplayLog",
    *,
    ttl: Typed | Iterable[Typed] = (),
    capacity: Typed | Iterable[Typed] = (),
    capacity_gib: Typed | Iterable[Typed] = (),
    bytes_per_token: Typed | None = None,
    block_size: int | str | None = None,
    warmup: Typed | None = None,
    separate_by: str | Iterable[str] = (),
    time_unit: str | None = None,
    model: str | None = None,
    rate_card: "RateCard | StrPath | None" = None,
    mapping: StrPath | None = None,
    progress: Progress | None = None,
) -> Replay:
    """Replay a block trace, a log with prompts, or a conversation log that has only usage.

    `ttl` (seconds, or text such as "5m") and `capacity` (tokens) are the points to read from the
    curves. `model` is the one to bill every request as; without it, each pays as logged.
    """
    with fields_named(snake_case):
        options = ReplayOptions.check(
            {
                "ttl": _several(ttl),
                "capacity": _several(capacity),
                "capacity_gib": _several(capacity_gib),
                "bytes_per_token": bytes_per_token,
                "block_size": block_size,
                "warmup": warmup,
                "separate_by": tuple(dict.fromkeys(_several(separate_by))),
                "time_unit": time_unit,
                "model": model,
            },
            typed=True,
        )
        card = _checked_prices(options.model, rate_card)
        progress = progress or quietly
        log = paths if isinstance(paths, ReplayLog) else open_log(paths, progress, mapping)
        return run_replay(log, options, card, progress)


def run_replay(
    log: ReplayLog,
    options: ReplayOptions,
    rate_card: "RateCard | None" = None,
    progress: Progress = quietly,
) -> Replay:
    reuse = log.reuse(options, progress)
    traffic = reuse.traffic
    _check_answerable(reuse, options)
    warmup_requests = int(len(traffic) * (options.warmup or 0))
    counted = np.ones(len(traffic), bool)
    counted[traffic.in_time_order()[:warmup_requests]] = False
    times = None if traffic.microseconds is None else traffic.microseconds[counted]
    result = Replay(
        log=log,
        options=options,
        rate_card=rate_card,
        requests=len(traffic) - warmup_requests,
        warmup_requests=warmup_requests,
        input_tokens=int(traffic.input_tokens[counted].sum()),
        reusable_tokens=int(reuse.hit_tokens[counted[reuse.runs.request]].sum()),
        caches=reuse.schedule.cache_count,
        block_size=reuse.block_size,
        span_seconds=None if times is None else int(np.ptp(times)) / MICROSECONDS,
        lifetime_curve=lifetime_curve(reuse, counted),
        capacity_curve=capacity_curve(reuse, counted),
        approximation=reuse.approximation,
        log_notes=reuse.notes,
    )
    return _with_money(result, reuse, counted, progress)


def _with_money(result: Replay, reuse: Reuse, counted: Mask, progress: Progress) -> Replay:
    options, traffic = result.options, reuse.traffic
    is_named = options.model or any(traffic.billed_models.names)
    accounts: list[Account] = []
    if traffic.microseconds is None:
        money = _no_bill(result, "A bill needs times, to apply a lifetime.")
    elif is_named or (traffic.reported_read_tokens != UNREPORTED).any():
        from cachemeter.replays.billing.by_model import price

        money, accounts = price(reuse, counted, options.model, options.lifetimes, result.rate_card)
    else:
        money = _no_bill(result, NO_MODEL)
    if result.log.kind != "prompts":
        return replace(result, money=money)
    from cachemeter.replays.divergences.ranking import rank_divergences

    divergences = rank_divergences(result, reuse, counted, accounts, progress)
    return replace(result, money=money, divergences=divergences)


def _no_bill(result: Replay, reason: str) -> Billing:
    return Billing(unpriced=(UnpricedModel(result.options.model, result.requests, reason),))


def _check_answerable(reuse: Reuse, options: ReplayOptions) -> None:
    if options.ttl and reuse.traffic.microseconds is None:
        raise InputError("`ttl` needs a timestamp on each row, and this log has none.")
    for name in options.separate_by:
        if not any(reuse.traffic.labels[name].names):
            raise InputError(f"`separate_by` names {name}, but no row has a {name} or {name}_id.")


def _checked_prices(model: str | None, rate_card: "RateCard | StrPath | None") -> "RateCard | None":
    """A misspelt model or a broken card is reported before a long read, not after it."""
    if not model and rate_card is None:
        return None
    from cachemeter.pricing.book import PriceBook

    book = PriceBook.open(rate_card)
    book.get(model)
    return book.card


def _several(given: object) -> Sequence[object]:
    if given is None:
        return ()
    if isinstance(given, str | bytes) or not isinstance(given, Iterable):
        return (given,)
    return tuple(given)
