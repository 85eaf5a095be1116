"""The same requests, billed on another model or another rate card."""

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from cachemeter.common.errors import InputError
from cachemeter.common.files import StrPath
from cachemeter.common.formatting import count, counted, money
from cachemeter.logs.misses.rules_table import ensure_rules
from cachemeter.logs.misses.terms import REQUESTS, RULE_NAME, WRITTEN
from cachemeter.logs.queries.selection import Selection
from cachemeter.logs.repricing.result import Line, Repricing
from cachemeter.logs.repricing.rows import priced_rows
from cachemeter.logs.sql import identifier, literal, select_list
from cachemeter.logs.table import TYPES
from cachemeter.pricing.book import PriceBook
from cachemeter.pricing.model import Model
from cachemeter.pricing.rate_card import RateCard

if TYPE_CHECKING:
    pass


def reprice(
    selection: Selection, model: str | None = None, rate_card: RateCard | StrPath | None = None
) -> Repricing:
    """Both sides are at catalogue or rate card prices, on each request's own date."""
    model = (model or "").strip() or None
    if model is None and rate_card is None:
        raise InputError("Give `model`, `rate_card` or both, to bill these requests on.")
    book = selection.store.book if rate_card is None else PriceBook.open(rate_card)
    target = book.get(model) if model else None
    if target and target.is_sample:
        book = PriceBook(RateCard(rates=target.card_lines))
    groups = _bill(selection, book, target)

    lines = [
        Line(group["old_model"], group["requests"], group["before"], group["after"])
        for group in groups
        if group["reason"] is None and (group["before"] or group["after"])
    ]
    left_out: Counter[str] = Counter()
    for group in groups:
        if group["reason"]:
            left_out[group["reason"]] += group["rows"]
    new_costs = [group["after"] for group in groups if group["after"] is not None]
    # Refused requests cost nothing on any model, which is no price for the others.
    repriced = sum(new_costs) if any(new_costs) or (groups and not left_out) else None
    notes = tuple(_notes(target, groups, left_out, repriced))
    return Repricing(
        target.id if target else None,
        sum(group["rows"] for group in groups),
        tuple(lines),
        dict(left_out),
        repriced,
        notes,
        selection.echo(),
    )


def busiest_model(selection: Selection) -> str | None:
    rows = selection.records(
        f"""
        SELECT priced_as FROM requests WHERE {selection.where} AND input_rate IS NOT NULL
        GROUP BY priced_as ORDER BY count(*) DESC, priced_as LIMIT 1
        """
    )
    return rows[0]["priced_as"] if rows else None


def _bill(selection: Selection, book: PriceBook, target: Model | None) -> list[dict[str, Any]]:
    ensure_rules(selection.profile)
    changes, uncached, hidden = _moved_to(target) if target else ({}, "false", "false")
    values = {name: identifier(name) for name in TYPES} | changes
    kept = {
        "old_model": "model",
        "old_usd": "catalogue_cost_usd",
        "lost_cache": f"{uncached} AND (cache_read_tokens > 0 OR {WRITTEN} > 0)",
        "gained_writes": f"{hidden} AND NOT ({uncached})",
    }
    rows = f"""
        SELECT {select_list(values | kept)}
        FROM requests LEFT JOIN cache_rules ON rule_name = {RULE_NAME} WHERE {selection.where}
    """
    with priced_rows(
        selection.store,
        rows,
        book,
        selection.parameters,
        keep=list(kept),
        with_units=selection.profile.has("units"),
    ) as repriced:
        return selection.records(
            f"""
            SELECT old_model,
                   coalesce(unpriced_reason, if(old_usd IS NULL, 'They had no price before.', NULL))
                       AS reason,
                   count(*) AS rows, {REQUESTS} AS requests,
                   sum(old_usd) AS before, sum(catalogue_cost_usd) AS after,
                   count_if(lost_cache) AS lost_cache, count_if(gained_writes) AS gained_writes
            FROM ({repriced}) GROUP BY ALL ORDER BY before DESC, old_model, reason
            """
        )


def _moved_to(target: Model) -> tuple[dict[str, str], str, str]:
    """The columns as the target would bill them, and the two conditions that reclassify input."""
    rates = [band.rates for band in target.bands()]
    moves = f"priced_as IS DISTINCT FROM {literal(target.id)}"
    too_short = f"{moves} AND input_tokens < requests * {target.rules.minimum_prefix_tokens or 0}"
    uncached = too_short if _sells_reads(target) else moves
    # Reads have to be written first, and a log that counts no writes hides them in its input.
    uncounted = "cache_read_tokens IS NOT NULL AND has_reads AND NOT has_writes"
    has_premium = any((each.cache_write or 0) > (each.input or 0) for each in rates)
    hidden = f"{has_premium} AND {moves} AND {uncounted}"
    has_long = any(each.cache_write_long is not None for each in rates)
    written = "cache_write_tokens" if has_long else WRITTEN
    changes = {
        "model": literal(target.id),
        "upstream_model": "NULL::VARCHAR",
        "provider": "NULL::VARCHAR",
        "region": f"if({moves}, NULL, region)",
        "uncached_tokens": f"if({uncached}, input_tokens, if({hidden}, 0, uncached_tokens))",
        "cache_read_tokens": f"if({uncached}, 0, cache_read_tokens)",
        "cache_write_tokens": f"if({uncached}, 0, if({hidden}, uncached_tokens, {written}))",
        "cache_write_long_tokens": f"if({uncached} OR NOT {has_long}, 0, cache_write_long_tokens)",
    }
    return changes, uncached, hidden


def _sells_reads(target: Model) -> bool:
    return any(band.rates.cache_read is not None for band in target.bands())


def _notes(
    target: Model | None, groups: list[dict[str, Any]], left_out: Counter[str], total: float | None
) -> Iterator[str]:
    yield "Both sides are at list or rate card prices on each request's date, not reported costs."
    if target:
        yield "Token counts and cache hits are kept, though another model counts text differently."
        if target.is_sample:
            yield target.quote().source
        if lost := sum(group["lost_cache"] or 0 for group in groups):
            minimum = count(target.rules.minimum_prefix_tokens)
            yield (
                f"{counted(lost, 'row')} lost the cache, and all their input is billed in full: "
                + (
                    f"this model caches nothing under {minimum} tokens."
                    if _sells_reads(target)
                    else "this model lists no price for cache reads. A rate card can give one."
                )
            )
        if gained := sum(group["gained_writes"] or 0 for group in groups):
            yield (
                f"This model charges for cache writes, which {counted(gained, 'row')} did not "
                "count, so all the input that they did not read is billed as written."
            )
    for reason, rows in left_out.most_common():
        yield f"{counted(rows, 'row')} left out of the comparison. {reason}"
    if total and any(group["reason"] and group["after"] for group in groups):
        yield f"With the rows that had no price before, the new bill is {money(total)}."
