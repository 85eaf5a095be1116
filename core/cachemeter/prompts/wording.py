"""An analysis in words: its headline, its basis and its caveats. None of them quotes the prompt."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from cachemeter.common.formatting import counted, money, percent
from cachemeter.pricing.cache_rules import minimum_range
from cachemeter.prompts.hits import uses_markers
from cachemeter.prompts.sample import Sample

if TYPE_CHECKING:
    from cachemeter.prompts.result import Analysis

_HOSTED = {"OpenAI and Azure OpenAI": "gpt", "Anthropic": "claude", "Google Gemini": "gemini"}
_WARM_ENOUGH = 0.9
_POINTS_BACK = re.compile(r" above(?: ?[.,;:)\n]|(?<=[Tt]he above)| (?:to|is|are|when|for|as) )")
_OUTSIDE_HISTORY = ("previous_response_id", "conversation", "cachedContent", "cached_content")


def headline(analysis: "Analysis") -> str:
    if analysis.tokens_short:
        return (
            f"This model would {'probably ' * analysis.is_near_minimum}cache nothing"
            f"{', even with the fix' * analysis.has_fix}: the reusable prefix is "
            f"{counted(analysis.tokens_short, 'token')} short of its minimum of "
            f"{analysis.meter.minimum:,}."
        )
    share = percent(analysis.current_reuse_ratio, 0)
    if not analysis.findings and not analysis.now.shared:
        is_measured = analysis.repair.given.is_measured
        why = "these requests differ from the start" if is_measured else "it opens with new text"
        return f"Nothing to fix, and nothing to reuse: {why}."
    if not analysis.findings:
        return f"Nothing to fix: a cache can reuse {share} of this prompt."
    if not analysis.recoverable_tokens:
        return f"A cache can reuse {share} of this prompt, and no rewrite would add to that."
    gain = f"The fix makes {counted(analysis.recoverable_tokens, 'more token')} a request reusable"
    usd = analysis.wasted_usd_per_request
    if usd is None:
        return f"{gain}. Its worth is unknown, for want of this model's cache prices."
    monthly = analysis.monthly(usd)
    amount, period = (
        (usd * 1_000, "per 1,000 requests") if monthly is None else (monthly, "a month")
    )
    effect = "but costs" if usd < 0 else "which saves" + " at most" * _is_thin(analysis)
    return f"{gain}, {effect} {money(abs(amount))} {period}."


def basis(sample: Sample) -> str:
    if not sample.is_measured:
        return (
            "Judged from one prompt, by which values look per-request. "
            "Give two or more real requests to measure it."
        )
    if sample.is_conversation:
        whose = "the later one's" if len(sample.prompts) == 2 else "the mean of all but the oldest"
        return (
            f"Measured over {len(sample.prompts)} requests of a conversation, each against the "
            f"one before{', once put in order' * bool(sample.order)}. The figures are {whose}."
        )
    return (
        f"Measured by comparing {len(sample.prompts)} requests. The figures are the first one's, "
        "and what they all share is taken as stable."
    )


def cautions(analysis: "Analysis") -> list[str]:
    """The few notes that could overturn the headline."""
    topics = (_on_minimums, _on_markers, _on_traffic, _on_moved_text, _on_the_uncounted)
    return [note for topic in topics for note in topic(analysis)]


def assumptions(analysis: "Analysis") -> list[str]:
    return [*_on_input(analysis), *_on_prices(analysis), *_on_counting(analysis)]


def _on_minimums(analysis: "Analysis") -> Iterator[str]:
    shared, least = analysis.rewrite.reuse.shared, analysis.meter.minimum
    prefix = f"{'Even fixed, the' if analysis.has_fix else 'The'} reusable prefix is "
    prefix += counted(shared, "token")
    if analysis.tokens_short:
        yield (
            f"{prefix}, which is {analysis.tokens_short:,} short of this model's minimum of "
            f"{least:,}, so the saving is zero. Add stable text, such as examples, to reach it."
        )
    if analysis.is_near_minimum:
        yield (
            f"It is uncertain whether the prefix reaches the minimum of {least:,} tokens, because "
            "a stand-in tokenizer counted it. Give the provider's own count to settle it."
        )
    if least is None:
        ranges = {name: minimum_range(family) for name, family in _HOSTED.items()}
        hosts = [
            f"{name} ({low:,}{f'–{high:,} by model' * (high > low)})"
            for name, (low, high) in ranges.items()
            if shared < high
        ]
        if hosts:
            yield (
                f"{prefix}, which can be under the minimum that hosted APIs cache: "
                f"{', '.join(hosts)}. A self-hosted engine such as vLLM still reuses it."
            )
        if not analysis.model.is_sample:
            yield "This model's minimum prefix is not known, so none is applied."


def _on_markers(analysis: "Analysis") -> Iterator[str]:
    given, rules = analysis.repair.given, analysis.model.rules
    if rules.markers in ("required", "optional") and not uses_markers(given, rules):
        yield (
            "This model needs a cache marker between the stable text and the first per-request "
            "value. This input cannot show markers, so the figures assume that one is there. "
            "Give the whole request body to have them checked."
        )


def _is_thin(analysis: "Analysis") -> bool:
    return analysis.warm_share is not None and analysis.warm_share < _WARM_ENOUGH


def _on_traffic(analysis: "Analysis") -> Iterator[str]:
    if analysis.recoverable_tokens and _is_thin(analysis):
        yield (
            "The saving needs a warm cache. Spread at random over the month, only "
            f"{percent(analysis.warm_share, 0)} of so few requests would find one, and the rest "
            "would write it again. Estimate can work out the bill for your own traffic."
        )


def _on_moved_text(analysis: "Analysis") -> Iterator[str]:
    given, fixed = analysis.repair.given, analysis.repair.fixed
    moved = analysis.repair.moved(0)
    if not analysis.has_fix or not moved:
        return
    if given.prompts[0].has_history and not given.is_measured:
        yield (
            "The figures take these values to differ on every request. If they last a whole "
            "conversation, the fix gains less. Add the next request to measure it."
        )
    if _POINTS_BACK.search(fixed.prompts[0].text, moved[0][0], fixed.reaches[0]):
        yield "Text that stays refers to something “above”. Check that it was not moved."


def _on_the_uncounted(analysis: "Analysis") -> Iterator[str]:
    given = analysis.repair.given
    segments = [segment for prompt in given.prompts for segment in prompt.segments]
    if not all(segment.counted for segment in segments):
        yield "Images, other media and encrypted reasoning are compared, but not counted as tokens."
    if any(given.prompts[0].body.get(key) for key in _OUTSIDE_HISTORY):
        yield "The request refers to content that the provider holds, which is not counted here."


def _on_input(analysis: "Analysis") -> Iterator[str]:
    given = analysis.repair.given
    first = given.prompts[0]
    if first.is_body and first.has_history and not given.is_measured:
        yield "Earlier turns are taken to be resent unchanged. Add the next request to check that."
    if not given.is_measured and not given.prefix_ends[0]:
        yield "The last turn is taken to be new each time, and nothing comes before it here."
    if given.is_measured and analysis.request.constants:
        yield "Values marked as constant make no difference when requests are compared."
    if added := analysis.fixed.total - analysis.now.total:
        yield (
            f"The fix puts back {counted(added, 'token')} a request. They are read from the cache, "
            "and their cost is taken off the saving."
        )


def _on_prices(analysis: "Analysis") -> Iterator[str]:
    yield from analysis.quote.notes
    if analysis.repair.given.long_lifetime_seconds(analysis.model.rules):
        yield "The request asks for the long cache lifetime, so writes are priced at that rate."
    is_guessed = analysis.model.is_sample and not analysis.request.model
    if is_guessed and analysis.repair.given.prompts[0].is_body and not analysis.request.pricing:
        yield "No provider's rules apply to the sample model. Choose a model to use its own."
    if analysis.wasted_usd_per_request is None:
        yield "Dollars are unknown without this model's cache prices. Give your own rates for them."


def _on_counting(analysis: "Analysis") -> Iterator[str]:
    if step := analysis.model.rules.granularity_tokens:
        yield f"This model caches in steps of {step:,} tokens, so cached counts are rounded down."
    counter = analysis.meter.counter
    whose = "a stand-in for the model's tokenizer" if counter.is_stand_in else "the model's own"
    scaled = f", and scaled by {analysis.meter.scale:.3g} to the provider's count"
    yield (
        f"Tokens are counted in {counter.encoding}, {whose}{scaled * (analysis.meter.scale != 1)}."
    )
