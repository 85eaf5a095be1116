"""An estimate's arithmetic, one step a line, so that a reader can redo it."""

from collections.abc import Iterator

from cachemeter.common.formatting import count, figure, money, percent, rate
from cachemeter.estimates.bill import Bill
from cachemeter.estimates.comparison import Comparison
from cachemeter.estimates.request import HOURS_PER_MONTH, EstimateRequest, Traffic
from cachemeter.estimates.tariff import ITEMS
from cachemeter.estimates.traffic import active_hours_per_month, explicit_caches_per_month

ITEM_NAMES = {
    "input": "uncached input",
    "cache_write": "cache writes",
    "cache_read": "cache reads",
    "output": "output",
}


def steps(request: EstimateRequest, result: Comparison) -> list[str]:
    return [
        *_volume(request, result.candidate),
        *(_traffic(request, request.traffic, result.candidate) if request.traffic else ()),
        *_bill(result.baseline),
        *_bill(result.candidate),
        *_outcome(result),
    ]


def _volume(request: EstimateRequest, bill: Bill) -> Iterator[str]:
    requests, size = figure(request.monthly_requests), figure(request.mean_input_tokens)
    if request.requests_per_second:
        per_second = figure(request.requests_per_second)
        yield f"Requests a month = {per_second} a second × 3,600 × {HOURS_PER_MONTH} h = {requests}"
    else:
        yield f"Requests a month = {requests} (given)"
    if talk := request.conversation:
        yield (
            f"Mean input over {talk.turns:,} turns = {figure(request.input_tokens_per_request)} + "
            f"{talk.tokens_per_turn:,} × {talk.turns - 1:,} ÷ 2 = {size} tokens"
        )
    yield f"Input tokens a month = {requests} × {size} = {count(bill.input_tokens)}"
    output = figure(request.output_tokens_per_request)
    yield f"Output tokens a month = {requests} × {output} = {count(bill.tokens['output'])}"


def _traffic(request: EstimateRequest, traffic: Traffic, bill: Bill) -> Iterator[str]:
    hours, prefixes = figure(active_hours_per_month(traffic)), f"{traffic.distinct_prefixes:,}"
    hit_rate, write_rate = figure(bill.hit_rate), figure(bill.write_rate)
    prefix = f"{traffic.prefix_tokens:,} ÷ {figure(request.mean_input_tokens)}"
    warm, talk = bill.warmth, request.conversation
    if not bill.cacheable_share:
        reason = "is no prefix long enough to cache" if bill.requests else "are no requests"
        yield f"Hit rate = 0, because there {reason}"
        return
    if warm is None:
        yield f"Hit rate = {prefix} = {hit_rate}, as every request reads the explicit cache"
        yield (
            f"Explicit cache = {traffic.prefix_tokens:,} tokens, made "
            f"{figure(explicit_caches_per_month(traffic))} times at the input price and stored "
            f"for {prefixes} × {hours} h = {money(bill.storage_usd)}"
        )
        return
    arrivals, chance = figure(warm.arrivals_per_second), figure(warm.chance)
    by_turns = f" ÷ {talk.turns:,} turns" if talk and warm.history_survives else ""
    yield (
        f"λ = {figure(request.monthly_requests)}{by_turns} ÷ {prefixes} ÷ ({hours} h × 3,600) "
        f"= {arrivals} a second for each prefix"
    )
    if by_turns:
        yield f"T = the lifetime + a conversation's pauses = {figure(warm.window_seconds)} s"
    nights = "" if traffic.active_hours_per_day == 24 else ", less each day's cold start"
    yield (
        f"Chance that the prefix is warm = 1 − e^(−λT) = "
        f"1 − e^(−{arrivals} × {figure(warm.window_seconds)}){nights} = {chance}"
    )
    if talk:
        source = "the turn before it" if warm.history_survives else "only a warm prefix"
        yield f"Hit rate = {hit_rate}, as each later turn reads {source}"
        yield f"Written share = {write_rate}, as each turn writes what it does not read"
    else:
        yield f"Hit rate = {chance} × {prefix} = {hit_rate}"
        yield f"Written share = (1 − {chance}) × {prefix} = {write_rate}"


def _bill(bill: Bill) -> Iterator[str]:
    amounts = []
    for item in (item for item in ITEMS if bill.tokens[item]):
        tokens = count(bill.tokens[item])
        if item != "output" and bill.tokens[item] != bill.input_tokens:
            share = figure(bill.tokens[item] / bill.input_tokens)
            tokens = f"{count(bill.input_tokens)} × {share} = {tokens} tokens"
        amounts.append(money(bill.usd[item]))
        price = f"{rate(bill.rate(item))}/M{_price_origin(bill, item)}"
        yield f"{bill.label}, {ITEM_NAMES[item]}: {tokens} × {price} = {amounts[-1]}"
    if bill.fees_usd:
        amounts.append(money(bill.fees_usd))
        fee = rate(bill.fees_usd / bill.requests)
        yield f"{bill.label}, request fees: {figure(bill.requests)} × {fee} = {amounts[-1]}"
    if bill.storage_usd:
        amounts.append(money(bill.storage_usd))
    terms = f"{' + '.join(amounts)} = " if len(amounts) > 1 else ""
    yield f"{bill.label}, a month: {terms}{money(bill.monthly_usd)}"


def _price_origin(bill: Bill, item: str) -> str:
    if len({tariff.net.get(item) for tariff in bill.tariffs}) > 1:
        return " (the mean over price tiers)"
    tariff, terms = bill.tariffs[0], bill.prices.terms
    changes = []
    if tariff.batch:
        changes.append(f"{percent(terms.batch_share)} at {rate(tariff.batch.known()[item])}")
    if terms.discount:
        changes.append(f"less {percent(terms.discount, 2)}")
    listed = rate(tariff.quote.rates.known()[item])
    return f" (list {listed}, {', '.join(changes)})" if changes else ""


def _outcome(result: Comparison) -> Iterator[str]:
    baseline, saved = result.baseline.monthly_usd, result.monthly_saving_usd
    cost = money(result.candidate.monthly_usd)
    yield f"Saving a month = {money(baseline)} − {cost} = {money(saved)}"
    yield f"Saving a year = 12 × the unrounded monthly saving = {money(result.annual_saving_usd)}"
    if point := result.break_even_hit_rate:
        low, dearer = max(corner for corner in result.curve if corner[0] < point)
        high, cheaper = min((c for c in result.curve if c[0] >= point), default=result.curve[-1])
        start = f"{figure(low)} + " if low else ""
        yield (
            f"Break-even = {start}{figure(high - low)} × ({money(dearer)} − {money(baseline)}) ÷ "
            f"({money(dearer)} − {money(cheaper)}) = {percent(point, 2)}, "
            f"from the bills at hit rates of {percent(low)} and {percent(high)}"
        )
    if (currency := result.currency).code != "USD":
        per_usd = figure(currency.per_usd, 12)
        yield f"Saving in {currency.code} = {money(saved)} × {per_usd} = {currency.show(saved)}"
