"""Tools that come and go, change shape, or arrive in another order."""

import json
from functools import partial
from typing import Any, NamedTuple

from cachemeter.prompts.bodies import Prompt
from cachemeter.prompts.bodies.dialect import Body, at, put
from cachemeter.prompts.causes.cause import UNSTABLE_ORDERING, Cause, Clue, Fixed
from cachemeter.prompts.sample import Sample
from cachemeter.prompts.segments import Segment

_NAME_KEYS = (("name",), ("function", "name"), ("toolSpec", "name"), ("server_label",), ("type",))
_WORDING_KEYS = ("description", "title", "default", "examples")
_LABELS = {
    "tool": "A tool that only some requests have",
    "tool_definition": "A tool whose schema differs between requests",
    "tool_order": "The first tool that is out of place",
}


class _Tool(NamedTuple):
    position: int
    segment: Segment
    definition: Body


def hold_tools(sample: Sample) -> Fixed:
    """Gives every request the same tools, by name. Wording that varies is left for the move."""
    if not sample.is_measured:
        return Fixed(sample)
    requests = [_tools(prompt) for prompt in sample.prompts]
    newest = {name: tool for tools in requests for name, tool in tools.items()}
    missing = {name for name in newest if any(name not in tools for tools in requests)}
    reshaped = {
        name
        for tools in requests
        for name, tool in tools.items()
        if tool.segment.text != newest[name].segment.text
        and _shape(tool.definition) != _shape(newest[name].definition)
    }
    orders = [[name for name in tools if name not in missing] for tools in requests]
    misplaced = [names[0] for names in zip(*orders, strict=True) if len(set(names)) > 1][:1]
    if not (missing or reshaped or misplaced):
        return Fixed(sample)

    def clue(kind: str, name: str) -> Clue:
        request = next(index for index, tools in enumerate(requests) if name in tools)
        prompt, index = sample.prompts[request], requests[request][name].position
        return Clue(request, prompt.starts[index], prompt.end_of(index), kind, _LABELS[kind])

    causes = [_reordered([clue("tool_order", misplaced[0])])] if misplaced else []
    changes = [clue("tool", n) for n in missing] + [clue("tool_definition", n) for n in reshaped]
    causes += [_set_changed(sorted(changes, key=lambda c: (c.start, c)))] if changes else []
    kept = [newest | {n: t for n, t in tools.items() if n not in reshaped} for tools in requests]
    prompts = [
        prompt.edited(partial(_write, prompt, [tools[name] for name in sorted(tools)]))
        for prompt, tools in zip(sample.prompts, kept, strict=True)
    ]
    return Fixed(sample.of(prompts), causes)


def _tools(prompt: Prompt) -> dict[str, _Tool]:
    tools: dict[str, _Tool] = {}
    for index, segment in enumerate(prompt.segments[: prompt.head]):
        if segment.role == "tools":
            definition = json.loads(segment.text)
            name = str(
                next(filter(None, (at(definition, k) for k in _NAME_KEYS)), list(definition))
            )
            tools[f"{name} {index}" if name in tools else name] = _Tool(index, segment, definition)
    return tools


def _shape(value: Any, key: str = "") -> object:
    """A definition without its wording and its order."""
    if isinstance(value, dict):
        return {name: _shape(item, name) for name, item in value.items()}
    if isinstance(value, list):
        return sorted({json.dumps(_shape(item, key), sort_keys=True) for item in value})
    return None if key in _WORDING_KEYS else value


def _write(prompt: Prompt, tools: list[_Tool], body: Body) -> None:
    dialect = prompt.dialect
    for keys in dialect.tool_lists:
        own = [tool.segment for tool in tools if tool.segment.keys[: len(keys)] == keys]
        if not own:
            continue
        # Gemini nests its functions one level down, in a group.
        groups: dict[object, list[Body]] = {}
        for segment in own:
            group = segment.keys[len(keys) + 1 : -1]
            groups.setdefault(group[0] if group else None, []).append(json.loads(segment.text))
        listed = groups.pop(None, []) + [{key: group} for key, group in groups.items()]
        put(body, keys, listed)
        marked = [s for s in prompt.segments[: prompt.head] if s.role == "tools" and s.marked]
        if marked:
            dialect.mark(body, (*keys, len(listed) - 1), "required", marked[-1].ttl)


def _reordered(clues: list[Clue]) -> Cause:
    return Cause(
        UNSTABLE_ORDERING,
        "The same tools arrive in a different order",
        "Tools open the prefix, so one that is out of place loses everything after it.",
        "Sort the tools by name before every request.",
        clues,
    )


def _set_changed(clues: list[Clue]) -> Cause:
    return Cause(
        "tool_set_changed",
        "The set of tools changes between requests",
        "Tools open the prefix, so adding, removing or reshaping one loses everything after it.",
        "Send every tool, sorted by name and with one schema, on every request. Say in the last "
        "turn which ones apply, or refuse the other calls in your code.",
        clues,
        adds_text=True,
    )
