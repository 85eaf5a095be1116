"""What the provider will not cache, however the requests are rewritten."""

from collections.abc import Iterator
from itertools import pairwise

from cachemeter.common.formatting import counted
from cachemeter.prompts.bodies import Prompt
from cachemeter.prompts.causes.cause import Cause, Clue
from cachemeter.prompts.causes.markers import WORTH_A_MARKER, marker_clue
from cachemeter.prompts.hits import markers
from cachemeter.prompts.reuse import Meter, Reuse
from cachemeter.prompts.sample import Sample
from cachemeter.prompts.text.matching import common_prefix


def limits(given: Sample, fixed: Sample, reuse: Reuse, meter: Meter) -> Iterator[Cause]:
    """`reuse` is that of `fixed`."""
    if any(_images_cost_text(*pair) for pair in pairwise(fixed.prompts)):
        request = next(i for i, prompt in enumerate(given.prompts) if prompt.images)
        prompt = given.prompts[request]
        span = prompt.starts[prompt.images[0]], prompt.end_of(prompt.images[0])
        yield Cause(
            "images_changed",
            "Only some of the requests have an image",
            "This provider drops the cached messages when images appear in a request or leave it.",
            "Expect that miss once, at the first image, and keep images in the history after it.",
            [Clue(request, *span, "image", "The first image")],
        )
    # Without a marker nobody has asked for caching, so a short prefix is a note and no fault.
    marked = markers(given.prompts[0])
    if marked and (short := meter.tokens_short(reuse.shared)):
        yield Cause(
            "prefix_below_minimum",
            "The prefix is too short for its cache marker to work",
            f"It is {counted(short, 'token')} short of this model's minimum of {meter.minimum:,}, "
            "and the provider ignores the marker without saying so.",
            "Add stable text, such as examples or tool definitions, ahead of the marker, or use a "
            "model with a lower minimum.",
            [marker_clue(given, 0, marked[0], "The marked block")],
        )


def _images_cost_text(earlier: Prompt, later: Prompt) -> bool:
    shared_messages = common_prefix(earlier.text, later.text) - later.starts[later.head]
    return bool(earlier.images) != bool(later.images) and shared_messages > WORTH_A_MARKER
