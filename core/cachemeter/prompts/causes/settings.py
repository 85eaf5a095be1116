"""A model or a parameter that is part of the cache key, and is not the same in every request."""

import json
from functools import partial

from cachemeter.prompts.bodies import Prompt
from cachemeter.prompts.bodies.dialect import Body, at, put
from cachemeter.prompts.causes.cause import Cause, Clue, Fixed
from cachemeter.prompts.sample import Sample, changed_settings, scope_start

_LOST = {"tools": "the whole prompt", "system": "all but the tools", "messages": "the messages"}


def hold_settings(sample: Sample) -> Fixed:
    first, *others = sample.prompts
    changes = [changed_settings(first, other) for other in others]
    names = list(dict.fromkeys(name for changed in changes for name in changed))
    held = [
        other.edited(partial(_copy, first.body, changed)) if changed else other
        for other, changed in zip(others, changes, strict=True)
    ]
    model = [name for name in names if name == first.dialect.model_key]
    parameters = [name for name in names if name not in model]
    causes = [_model_changed(first, model)] if model else []
    causes += [_parameter_changed(first, parameters)] if parameters else []
    return Fixed(sample.of([first, *held]), causes)


def _copy(source: Body, names: list[str], body: Body) -> None:
    for name in names:
        keys = tuple(name.split("."))
        if (value := at(source, keys)) is not None:
            put(body, keys, value)
        else:
            del at(body, keys[:-1])[keys[-1]]


def _clues(prompt: Prompt, names: list[str], kind: str, label: str) -> list[Clue]:
    clues = []
    for name in names:
        spelt, scope = prompt.settings[name]
        value, start = json.loads(spelt), scope_start(prompt, scope)
        text = value if isinstance(value, str) else "(not set)" if value is None else spelt
        clues.append(Clue(0, start, start, kind, label, name, text))
    return sorted(clues)


def _model_changed(first: Prompt, names: list[str]) -> Cause:
    return Cause(
        "model_changed",
        "The model changes between requests",
        "Each model has its own cache, so a request to another one starts from nothing.",
        "Keep one model for the whole conversation. The rewrite uses the first request's.",
        _clues(first, names, "model", "The first request's model"),
    )


def _parameter_changed(first: Prompt, names: list[str]) -> Cause:
    clues = _clues(first, names, "parameter", "A parameter that is part of the cache key")
    lost = _LOST[first.settings[str(clues[0].path)][1]]
    return Cause(
        "parameter_changed",
        "A parameter that invalidates the cache changes",
        f"The requests differ in {' and '.join(names)}, which loses the cache for {lost}.",
        "Send the same value on every request. The rewrite uses the first request's.",
        clues,
    )
