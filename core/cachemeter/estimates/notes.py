"""The assumptions behind an estimate, for the reader who will rely on it."""

from collections.abc import Iterator
from datetime import timedelta

from cachemeter.common.formatting import duration, figure, percent
from cachemeter.estimates.bill import Bill
from cachemeter.estimates.comparison import Comparison
from cachemeter.estimates.request import EstimateRequest, Traffic
from cachemeter.pricing.model import Model


def assumptions(request: EstimateRequest, model: Model, result: Comparison) -> list[str]:
    lines = [
        *warnings(request, model, result),
        *_billing(request, model, result.candidate),
        *(_traffic(request, request.traffic, model) if request.traffic else ()),
        *_mean_turn(request, result.candidate),
        *_baseline(request, result),
    ]
    if result.currency.code != "USD":
        per_usd, code = figure(result.currency.per_usd, 12), result.currency.code
        lines.append(f"Amounts in {code} use your rate of {per_usd} to the US dollar.")
    return list(dict.fromkeys(lines))


def warnings(request: EstimateRequest, model: Model, result: Comparison) -> Iterator[str]:
    """The notes that explain a figure which would otherwise surprise."""
    yield from side_warnings(request, model, result.candidate)
    baseline = result.baseline
    if baseline.minimum_tokens > request.input_tokens_per_request:
        yield (
            f"The baseline caches only from {baseline.minimum_tokens:,} tokens, "
            "so shorter requests pay its input price."
        )
    if baseline.prices.is_baselines_own:
        yield from (f"Baseline: {note}" for t in baseline.tariffs for note in t.quote.notes)
        yield from _coming_price_change(baseline)


def side_warnings(request: EstimateRequest, model: Model, bill: Bill) -> Iterator[str]:
    size = request.traffic.prefix_tokens if request.traffic else request.input_tokens_per_request
    if size < bill.minimum_tokens:
        effect = "early turns are not" if bill.cacheable_share else "nothing is"
        yield (
            f"{model.id} caches only from {bill.minimum_tokens:,} tokens, and the "
            f"{'prefix' if request.traffic else 'input'} is {figure(size)}, so {effect} cached."
        )
    if not bill.tariffs[0].sells_caching and not bill.cacheable_share:
        yield f"No cache price is known for {model.id}, so all input is billed at its plain price."
    for tariff in bill.tariffs:
        yield from tariff.quote.notes
    ttl_seconds, longest = bill.prices.ttl_seconds, max(model.rules.lifetimes, default=None)
    if ttl_seconds and longest and ttl_seconds > longest:
        yield (
            f"You gave a lifetime of {duration(ttl_seconds)}, but {model.id} is only known to "
            f"keep an entry for {duration(longest)}."
        )
    yield from _coming_price_change(bill)


def _coming_price_change(bill: Bill) -> Iterator[str]:
    model, day = bill.prices.model, bill.prices.day
    if model is None or bill.prices.replaces_model:
        return
    if coming := [d for d in model.change_dates() if day < d <= day + timedelta(days=365)]:
        yield (
            f"The price list of {model.id} changes on {coming[0]}. The yearly saving is 12 months "
            f"at the prices of {day}; a forecast follows the change."
        )


def _billing(request: EstimateRequest, model: Model, bill: Bill) -> Iterator[str]:
    read, write = bill.multiplier("cache_read"), bill.multiplier("cache_write")
    if read is not None and write is not None and bill.writes_misses:
        lifetime = " for the long lifetime" if bill.tariffs[0].is_long_write else ""
        yield (
            f"A token read from the cache costs {figure(read, 3)}× the input price, and one "
            f"written to it{lifetime} {figure(write, 3)}×. Output is never cached."
        )
    if request.traffic is None and request.cache_write_rate is None and bill.cacheable_share:
        yield "Every input token that is not read from the cache is written to it."
    elif 0 < bill.cacheable_share < 1:
        yield (
            f"{percent(bill.cacheable_share)} of the input is read or written, and the rest is "
            "plain input. Break-even holds that share fixed."
        )
    knows_minimum = model.rules.minimum_prefix_tokens or request.minimum_prefix_tokens is not None
    if bill.cacheable_share and not (knows_minimum or model.is_sample):
        yield f"No minimum prefix is known for {model.id}, so none is applied."
    if request.batch_share:
        yield (
            f"{percent(request.batch_share)} of requests pay batch prices, "
            "and hit the cache as often as the rest."
        )
    if request.discount:
        yield f"Every price is after your discount of {percent(request.discount, 2)}."


def _traffic(request: EstimateRequest, traffic: Traffic, model: Model) -> Iterator[str]:
    if traffic.explicit_cache:
        yield (
            "Each prefix has one explicit cache, kept through the active hours. Its storage is "
            "charged on top, so its hit rate alone does not give this bill."
        )
        return
    ttl_seconds = request.stated_ttl_seconds or model.rules.lifetime_seconds or 0
    yield (
        "The hit rate assumes random arrivals, spread evenly over the prefixes, at one cache whose "
        f"entries last {duration(ttl_seconds)} from their last use. Replay measures real traffic."
    )
    if request.conversation:
        yield "Each turn counts as a request, caches its whole input, and keeps the prefix warm."
    if step := model.rules.granularity_tokens:
        yield f"{model.id} caches in steps of {step:,} tokens, so real hits can be a step shorter."


def _mean_turn(request: EstimateRequest, bill: Bill) -> Iterator[str]:
    if len(bill.tariffs) > 1:
        yield "Turns fall in different price tiers, so the prices shown are means."
    if bill.cacheable_share and request.mean_input_tokens < bill.minimum_tokens:
        yield "Later turns are cached, though the mean turn is under the minimum."


def _baseline(request: EstimateRequest, result: Comparison) -> Iterator[str]:
    stated = request.baseline
    if stated is None or not stated.has_own_prices:
        cache = "at today's hit rate" if result.baseline.hit_rate else "with no cache"
        yield f"The baseline is the same model {cache}."
        return
    theirs, ours = result.baseline.prices.model, result.candidate.prices.model
    if theirs is None or ours is None or theirs.id != ours.id:
        yield "Both sides use the same token counts, though tokenizers and quality differ by model."
    if (request.discount and not stated.discount) or (
        request.batch_share and not stated.batch_share
    ):
        yield "The baseline has its own batch share and discount, which are none unless given."
