"""How many tokens a provider would read, write and pass by, and what a fix takes off the bill."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from decimal import Decimal
from statistics import fmean

from cachemeter.pricing.cache_rules import CacheRules
from cachemeter.pricing.rates import MILLION, Rates
from cachemeter.prompts.bodies import Prompt
from cachemeter.prompts.hits import hit_end, uses_markers, written_end
from cachemeter.prompts.sample import Sample
from cachemeter.prompts.tokens import TokenCounter


@dataclass(frozen=True)
class Reuse:
    """Tokens a request, as a mean over the requests that the figures describe."""

    total: int
    shared: int
    """The prefix that requests have in common, before the provider's rules."""
    cached: int
    written: int


@dataclass
class Meter:
    """Counts as the provider would, each text once."""

    counter: TokenCounter
    rules: CacheRules
    scale: float = 1
    _counts: dict[str, int] = field(default_factory=dict)

    def tokens(self, prompt: Prompt, end: int | None = None) -> int:
        """In the prompt's whole text, up to `end`."""
        end = len(prompt.text) if end is None else end
        return self.tokens_in(
            segment.text[: end - start]
            for segment, start in zip(prompt.segments, prompt.starts, strict=False)
            if start < end and segment.counted
        )

    def tokens_in(self, texts: Iterable[str]) -> int:
        listed = list(texts)
        new = [text for text in dict.fromkeys(listed) if text not in self._counts]
        self._counts.update(zip(new, self.counter.count_each(new), strict=True))
        return round(sum(map(self._counts.__getitem__, listed)) * self.scale)

    @property
    def minimum(self) -> int | None:
        """The shortest prefix that the provider caches, where that is known."""
        least = self.rules.minimum_prefix_tokens
        return least and max(least, self.rules.granularity_tokens or 0)

    def tokens_short(self, tokens: int) -> int | None:
        return None if self.minimum is None else max(self.minimum - tokens, 0)

    def cacheable(self, tokens: int) -> int:
        """What is left of a shared prefix after the provider's minimum and step."""
        stepped = tokens - tokens % (self.rules.granularity_tokens or 1)
        return 0 if self.tokens_short(stepped) else stepped

    def reuse(self, sample: Sample) -> Reuse:
        rows = [self._reuse(sample, request) for request in sample.subjects]
        return Reuse(*(round(fmean(column)) for column in zip(*rows, strict=True)))

    def _reuse(self, sample: Sample, request: int) -> tuple[int, int, int, int]:
        prompt = sample.prompts[request]
        total = self.tokens(prompt)
        # Half a word can take more tokens than the whole.
        shared = min(self.tokens(prompt, sample.reaches[request]), total)
        cached = self.cacheable(
            min(self.tokens(prompt, hit_end(sample, request, self.rules)), total)
        )
        stored = total
        if uses_markers(sample, self.rules):
            stored = self.tokens(prompt, written_end(prompt, self.rules))
        is_stored = stored >= (self.rules.minimum_prefix_tokens or 0)
        return total, shared, cached, max(stored - cached, 0) if is_stored else 0


def saving_usd(before: Reuse, after: Reuse, added_tokens: int, rates: Rates) -> Decimal | None:
    """For one request. `after` leaves out the tokens that the fix put back, which are read too.

    A recovered token saves the write price less the read price. It saves less where it was not
    being written, or where the fix starts paying to write something else.
    """
    if rates.input is None or rates.cache_read is None or rates.cache_write is None:
        return None
    recovered = after.cached - before.cached
    no_longer_written = min(before.written - after.written, recovered)
    saved = (
        recovered * (rates.input - rates.cache_read)
        + no_longer_written * (rates.cache_write - rates.input)
        - added_tokens * rates.cache_read
    )
    return saved / MILLION if recovered else Decimal(0)
