"""A workload measured in a prompt, a log or a replay, on its way to an estimate."""

from dataclasses import dataclass

from cachemeter.pricing.own_rates import OwnRates


@dataclass(frozen=True)
class MeasuredWorkload:
    """Carries the written share and the lifetime, so the estimate reproduces its source's bill."""

    name: str
    model: str | None
    requests_per_month: float | None
    """None, here and below, where the source cannot tell."""
    input_tokens_per_request: float
    output_tokens_per_request: float | None
    cache_hit_rate: float
    cache_write_rate: float
    """The share of input that is written to the cache."""
    cache_ttl_seconds: int | None = None
    pricing: OwnRates | None = None
    scenario: str | None = None
    """Workloads that share one are parts of one bill. Without it, each is an alternative."""
