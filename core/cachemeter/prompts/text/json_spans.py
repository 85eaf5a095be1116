"""Finding JSON inside a text, with the place of every member, in one pass.

Python's spelling of a dict and template placeholders as values are read too, since prompts hold
them. The standard parser gives no places, and takes quadratic time to fail again and again.
"""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

_MAX_DEPTH = 100
_STRING = r"""(?:"(?:[^"\\\n]++|\\.)*+"|'(?:[^'\\\n]++|\\.)*+')"""
_PLACEHOLDER = r"\{\{[^{}\n]{1,80}\}\}|\$?\{\w{1,60}\}"
_SCALAR = rf"{_STRING}|-?\d[\d.eE+-]*+|true|false|null|True|False|None|{_PLACEHOLDER}"
_VALUE = rf"(?:(?P<scalar>{_SCALAR})|(?P<open>[\[{{]))"
_OPENING = re.compile(r"""\{(?=\s*+["'])|\[(?=\s*+["'{\[\d])""")
_MEMBER = re.compile(rf"\s*+(?P<key>{_STRING})\s*+:\s*+{_VALUE}")
_ELEMENT = re.compile(rf"\s*+(?P<key>){_VALUE}")
_AFTER = re.compile(r"\s*+([,\]}])")
_DEEPER = re.compile(rf"(?:[\[{{\s]++|{_STRING}\s*+:)*+")


class Member(NamedTuple):
    """A key with its value, or an element of an array, whose key is empty."""

    key: str
    start: int
    value_start: int
    end: int
    child: "Container | None" = None


@dataclass(slots=True)
class Container:
    start: int
    is_object: bool
    end: int = 0
    members: list[Member] = field(default_factory=list)

    def walk(self) -> Iterator["Container"]:
        pending = [self]
        while pending:
            container = pending.pop()
            yield container
            pending.extend(m.child for m in reversed(container.members) if m.child)


def find_json(text: str, start: int = 0, stop: int = sys.maxsize) -> Iterator[Container]:
    """The outermost well-formed objects and arrays that open before `stop`, in order."""
    while opening := _OPENING.search(text, start, stop):
        found, start = _read(text, opening.start())
        yield from found


def _read(text: str, position: int) -> tuple[list[Container], int]:
    """One container or, where it breaks off, those that were complete inside it."""
    stack = [Container(position, text[position] == "{")]
    position += 1
    wants_value = True
    while len(stack) <= _MAX_DEPTH:
        top = stack[-1]
        if wants_value and (item := (_MEMBER if top.is_object else _ELEMENT).match(text, position)):
            position, bracket = item.end(), item["open"]
            value_start = item.start("open" if bracket else "scalar")
            child = Container(value_start, bracket == "{") if bracket else None
            top.members.append(
                Member(item["key"][1:-1], item.start("key"), value_start, position, child)
            )
            wants_value = child is not None
            if child:
                stack.append(child)
            continue
        after = _AFTER.match(text, position)
        if not after or (wants_value and (top.members or after[1] == ",")):
            break
        wants_value = after[1] == ","
        if not wants_value and (after[1] == "}") != top.is_object:
            break
        position = after.end()
        if not wants_value:
            stack.pop().end = position
            if not stack:
                return [top], position
            stack[-1].members[-1] = Member(*stack[-1].members[-1][:3], position, top)
    if len(stack) > _MAX_DEPTH and (deeper := _DEEPER.match(text, position)):
        position = deeper.end()
    return [m.child for c in stack for m in c.members if m.child and m.child.end], position
