"""The fixed requests, ready to ship, with the figures from analysing them again."""

import json
from dataclasses import dataclass

from cachemeter.pricing.cache_rules import CacheRules
from cachemeter.prompts.bodies import Prompt, Request
from cachemeter.prompts.bodies.anthropic import Anthropic
from cachemeter.prompts.bodies.dialect import Body
from cachemeter.prompts.bodies.openai_chat import OpenAIChat
from cachemeter.prompts.causes.markers import place_markers
from cachemeter.prompts.reuse import Reuse
from cachemeter.prompts.sample import Sample


@dataclass(frozen=True)
class Rewrite:
    sample: Sample
    reuse: Reuse
    rules: CacheRules

    @property
    def requests(self) -> list[Request]:
        """One for each that was given, in the same form."""
        return [prompt.request for prompt in self.sample.as_given]

    @property
    def text(self) -> str:
        """The first, as text or as JSON."""
        return spelt(self.requests[0])

    @property
    def needs_marker(self) -> bool:
        return not self.sample.prompts[0].is_body and self.rules.markers in ("required", "optional")

    @property
    def with_marker(self) -> Body | None:
        """Text cannot hold the marker that some models need, so here it is in a request body."""
        if not self.needs_marker:
            return None
        bodies = self.sample.of([self._as_body(prompt) for prompt in self.sample.prompts])
        return place_markers(bodies, self.sample, self.rules).sample.prompts[0].body

    def _as_body(self, prompt: Prompt) -> Prompt:
        turns = [{"role": segment.role, "content": segment.text} for segment in prompt.segments]
        if self.rules.markers == "optional":
            return Prompt.of({"messages": turns}, OpenAIChat())
        system = [Anthropic().text_block(turn["content"]) for turn in turns[: prompt.head]]
        body = {"system": system, "messages": turns[prompt.head :]}
        return Prompt.of({key: value for key, value in body.items() if value}, Anthropic())


def spelt(request: Request) -> str:
    return (
        request if isinstance(request, str) else json.dumps(request, indent=2, ensure_ascii=False)
    )
