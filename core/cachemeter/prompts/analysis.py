"""Analysing a prompt: what it wastes, what that costs, and the fix that proves it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any

from pydantic.alias_generators import to_snake

from cachemeter.common.errors import InputError, UnpricedError, fields_named, quoted
from cachemeter.common.files import MIB, StrPath, refuse_over
from cachemeter.pricing.book import PriceBook
from cachemeter.pricing.cache_rules import cache_rules
from cachemeter.pricing.model import SAMPLE_MODEL, Model, Quote
from cachemeter.pricing.own_rates import OwnRates, quote_for
from cachemeter.pricing.rate_card import RateCard
from cachemeter.pricing.rates import Rates
from cachemeter.prompts.bodies import Prompt, Request, lay_out_all
from cachemeter.prompts.causes.limits import limits
from cachemeter.prompts.findings import findings_of, shares
from cachemeter.prompts.reading import read_requests
from cachemeter.prompts.repair import Repair, repair
from cachemeter.prompts.request import MAX_SAMPLES, AnalyzeRequest
from cachemeter.prompts.result import Analysis
from cachemeter.prompts.reuse import Meter, Reuse, saving_usd
from cachemeter.prompts.rewrite import Rewrite
from cachemeter.prompts.sample import Marks, Sample
from cachemeter.prompts.tokens import counter_for

MAX_BYTES = 8 * MIB


def analyze(
    *,
    prompt: str | None = None,
    messages: Sequence[Mapping[str, str]] | None = None,
    variants: Sequence[str] | None = None,
    requests: Sequence[Request] | None = None,
    model: str | None = None,
    requests_per_month: float | Decimal | None = None,
    pricing: OwnRates | Mapping[str, Any] | None = None,
    rate_card: RateCard | StrPath | None = None,
    constants: Sequence[str] = (),
    per_request: Sequence[str] = (),
    provider_tokens: int | None = None,
    vocabulary: StrPath | None = None,
    redact: bool = False,
) -> Analysis:
    """Find what stops a cache from reusing a prompt, price it, and fix it.

    Give one of `prompt`, `messages` (all but the last turn is the prefix), `variants` (2 to 16
    real prompts) or `requests` (1 to 16 request bodies). `constants` and
    `per_request` overrule what looks per-request. `provider_tokens` is the provider's own count of
    the first request, and `vocabulary` a tokenizer file in tiktoken's format. With `redact`,
    `to_dict()` holds no prompt text.
    """
    fields = {
        "prompt": prompt,
        "messages": messages,
        "variants": variants,
        "requests": requests,
        "model": model,
        "requests_per_month": requests_per_month,
        "pricing": pricing,
        "constants": constants,
        "per_request": per_request,
        "provider_tokens": provider_tokens,
        "redact": redact,
    }
    with fields_named(to_snake):
        request = AnalyzeRequest.check(fields)
        return run_analysis(request, PriceBook.open(rate_card), vocabulary=vocabulary)


def run_analysis(
    request: AnalyzeRequest,
    book: PriceBook,
    max_bytes: int = MAX_BYTES,
    vocabulary: StrPath | None = None,
) -> Analysis:
    refuse_over(request.text_bytes(), max_bytes, "The text to analyse")
    try:
        prompts = _prompts(request)
        sample = Sample.oldest_first(prompts, Marks(request.constants, request.per_request))
        model = _model(request, sample.prompts[0], book)
        repaired = repair(sample, model.rules)
    except RecursionError:
        raise InputError("The request body nests too deeply.") from None
    meter = Meter(counter_for(model.id, vocabulary), model.rules)
    if request.provider_tokens:
        meter.scale = request.provider_tokens / max(meter.tokens(prompts[0]), 1)
    return _priced(request, model, meter, repaired)


def _priced(request: AnalyzeRequest, model: Model, meter: Meter, repaired: Repair) -> Analysis:
    given = repaired.given
    now, again = meter.reuse(given), meter.reuse(repaired.fixed)
    added = sum(_put_back(meter, *pair) for pair in repaired.lengthened)
    fixed = _of_the_same_request(now, again, max(added, 0))
    credited = shares(repaired, meter, now.cached, fixed.cached)
    if not credited:
        repaired.fixed, fixed, again = given, now, now

    credited += [(cause, 0) for cause in limits(given, repaired.fixed, again, meter)]

    quote = _quote(model, request, given, now.total)
    usd = saving_usd(now, fixed, fixed.total - now.total, quote.rates)
    findings = findings_of(credited, repaired, now.total, usd, model.rules)
    rewrite = Rewrite(repaired.fixed, again, model.rules)
    return Analysis(request, model, quote, meter, now, fixed, findings, usd, rewrite, repaired)


def _put_back(meter: Meter, before: Sample, after: Sample) -> int:
    if before.prompts[0].is_text:
        # A transcript's figures are the first request's, and it is the second that grows.
        return meter.tokens(after.prompts[1]) - meter.tokens(before.prompts[1])
    return meter.reuse(after).total - meter.reuse(before).total


def _of_the_same_request(now: Reuse, again: Reuse, added: int) -> Reuse:
    """The rewrite's figures, without claiming as recovered any text that was never being sent."""
    cached = min(max(again.cached - added, now.cached), now.total)
    if cached == now.cached:
        return now
    unwritten = again.total - again.cached - again.written
    written = max(now.total - cached - unwritten, 0)
    return Reuse(now.total + added, again.shared, cached, written)


def _prompts(request: AnalyzeRequest) -> list[Prompt]:
    requests: list[Request] = []
    if request.messages:
        requests.append([{"role": m.role, "content": m.content} for m in request.messages])
    if request.prompt:
        requests += [found.request for found in read_requests(request.prompt, "`prompt`")]
    for name, samples in (("variants", request.variants), ("requests", request.requests)):
        for index, given in enumerate(samples or ()):
            found = read_requests(given, f"`{name}[{index}]`") if isinstance(given, str) else None
            requests += [one.request for one in found] if found else [given]
    if len(requests) > MAX_SAMPLES:
        raise InputError(f"That is {len(requests):,} requests. Give at most {MAX_SAMPLES}.")
    prompts = lay_out_all(requests)
    if not all(prompt.text.strip() for prompt in prompts):
        raise InputError("A request body has no text in it.")
    return prompts


def _model(request: AnalyzeRequest, first: Prompt, book: PriceBook) -> Model:
    """The model asked for, or else the body's own, which may be one that no price list has."""
    own = first.model
    if (request.model or "").strip() or own is None or own.lower() == SAMPLE_MODEL.lower():
        return book.get(request.model)
    return book.find(own, first.dialect.provider_hint) or Model(own, cache_rules("", own))


def _quote(model: Model, request: AnalyzeRequest, sample: Sample, tokens: int) -> Quote:
    try:
        quote = quote_for(model, request.pricing, tokens)
    except UnpricedError:
        return Quote(Rates(), f"No price is known for {quoted(model.id)}.")
    is_listed = not (request.pricing and request.pricing.rates.known())
    if is_listed and sample.long_lifetime_seconds(model.rules):
        return replace(quote, rates=replace(quote.rates, cache_write=quote.rates.cache_write_long))
    return quote
