"""What an analysis is asked: the body of POST /v1/cost/analyze, and the library's arguments."""

import json
from typing import Annotated, Any, Self

from pydantic import Field, StrictBool, StrictStr, model_validator

from cachemeter.common.errors import InputError
from cachemeter.common.validation import Amount, Checked, Count
from cachemeter.pricing.own_rates import OwnRates
from cachemeter.prompts.tokens import utf8_size

MAX_SAMPLES = 16
_MAX_MARKS = 200


class Message(Checked):
    role: StrictStr = Field(description="who wrote the turn")
    content: StrictStr = Field(description="the turn's text")


class AnalyzeRequest(Checked):
    prompt: StrictStr | None = None
    messages: list[Message] | None = None
    variants: list[StrictStr] | None = None
    requests: list[Any] | None = None
    """Request bodies or lists of messages, oldest first, parsed or as JSON text."""
    model: StrictStr | None = None
    requests_per_month: Amount | None = None
    pricing: OwnRates | None = None
    constants: list[StrictStr] = Field(default_factory=list)
    """Values that only look per-request."""
    per_request: list[StrictStr] = Field(default_factory=list)
    """Text that only looks constant."""
    provider_tokens: Annotated[Count, Field(gt=0)] | None = None
    """The provider's own count of the first request's input, which scales every other count."""
    redact: StrictBool = False

    @model_validator(mode="after")
    def _has_one_input(self) -> Self:
        names = ("prompt", "messages", "variants", "requests")
        given = [f"`{name}`" for name in names if getattr(self, name) is not None]
        if not given:
            raise InputError("Give one of `prompt`, `messages`, `variants` or `requests`.")
        if len(given) > 1:
            raise InputError(f"Give only one of {' and '.join(given)}.")
        if self.prompt is not None and not self.prompt.strip():
            raise InputError("`prompt` is empty.")
        if self.messages is not None and not any(m.content.strip() for m in self.messages):
            raise InputError("`messages` has no text in it.")
        _check_samples("variants", self.variants, fewest=2)
        _check_samples("requests", self.requests, fewest=1)
        if max(len(self.constants), len(self.per_request)) > _MAX_MARKS:
            raise InputError(f"`constants` and `perRequest` take at most {_MAX_MARKS} texts each.")
        return self

    def text_bytes(self) -> int:
        """In UTF-8. A parsed request body counts as its compact JSON."""
        turns = [message.content for message in self.messages or ()]
        bodies = [_as_text(request) for request in self.requests or ()]
        return sum(map(utf8_size, [self.prompt or "", *turns, *(self.variants or ()), *bodies]))


def _check_samples(name: str, samples: list[Any] | None, fewest: int) -> None:
    if samples is not None and not fewest <= len(samples) <= MAX_SAMPLES:
        raise InputError(f"`{name}` must hold {fewest} to {MAX_SAMPLES}, not {len(samples):,}.")
    for index, sample in enumerate(samples or ()):
        if not isinstance(sample, str | list | dict):
            raise InputError(f"`{name}[{index}]` must be a request body, or its JSON as text.")
        if not (sample.strip() if isinstance(sample, str) else sample):
            raise InputError(f"`{name}[{index}]` is empty.")


def _as_text(request: object) -> str:
    if isinstance(request, str):
        return request
    try:
        return json.dumps(request, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    except (TypeError, ValueError, RecursionError):
        raise InputError("`requests` must hold plain JSON that does not nest too deeply.") from None
