"""What has to move so that a value leaves its place whole, with its label, and JSON stays valid."""

import json
import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from cachemeter.prompts.text.blocks import blocks_around
from cachemeter.prompts.text.json_spans import Container, Member, find_json
from cachemeter.prompts.text.sentences import sentences_around, with_spacing
from cachemeter.prompts.text.spans import Cover, Span, merged, trimmed

_SMALL_JSON = 300
_FURTHEST_CUT = 1_000
"""How far past a value its sentence and block can reach, at most."""
_PROSE = re.compile(r"(?:\b[^\W\d]++[,.]? ){5}|[。，]")
_ESCAPE = re.compile(r"\\(?:u[0-9a-fA-F]{4}|.)")
# Stand-ins of the same length, so that sentences are found without decoding the string.
_UNESCAPED = {"\\n": " \n", "\\r": "  ", "\\t": "  ", "\\u3002": "_____。"}
_PARAMETER = re.compile(r"\bproperties\.([^.]+)")
_IDENTITY_KEYS = ("name", "type")


class Cut(NamedTuple):
    start: int
    end: int
    moved: str
    """The text to put last. What is cut also takes in the spacing or comma that went with it."""
    is_member: bool = False
    """Whether it is a JSON key and value, which needs an object around it."""


def cuts_for(text: str, values: list[Span], *, is_tool: bool = False) -> list[Cut]:
    """Cuts that take `values` out of `text`, in order and apart."""
    cover = Cover(values)
    members: list[Cut] = []
    staying: list[Span] = []
    leaving: list[Span] = []
    bystanders: list[Span] = []
    for document in find_json(text, stop=cover.spans[-1][1] + _FURTHEST_CUT):
        span = (document.start, document.end)
        if not cover.touches(*span):
            bystanders.append(span)
        elif not is_tool and _moves_whole(text, span, cover):
            leaving.append(span)
        else:
            staying.append(span)
            members.extend(_JsonCutter(text, cover, is_tool).cuts(document, ""))
    if is_tool:
        return members
    inside = Cover(staying)
    loose = [part for span in cover.spans for part in _outside(inside, span)]
    blocks = Cover(blocks_around(text, sentences_around(text, merged([*loose, *leaving]))))
    # A sentence may seem to end inside a JSON string. The JSON then stays, in one piece.
    split = [(a, b) for a, b in bystanders if blocks.size(a, b) < b - a]
    fixed = Cover([*staying, *split])
    parts = [trimmed(text, *part) for block in blocks.spans for part in fixed.rest(*block)]
    whole = [
        Cut(*with_spacing(text, *part), text[slice(*part)]) for part in parts if part[0] < part[1]
    ]
    return _apart(sorted([*members, *whole]))


def passage(cuts: list[Cut], label: str = "") -> str:
    """The moved text: lines as they were, and JSON members in an object."""
    lines = []
    for is_member, group in groupby(cuts, key=lambda cut: cut.is_member):
        moved = [cut.moved for cut in group if cut.moved]
        lines += [f"{{{', '.join(moved)}}}"] if is_member else [label + line for line in moved]
    return "\n".join(lines)


def whole_document(text: str) -> Container | None:
    """The JSON that is the whole of `text`, if it is."""
    document = next(find_json(text), None) if text.lstrip().startswith(("{", "[")) else None
    return document if document and document.end - document.start == len(text.strip()) else None


def _outside(documents: Cover, span: Span) -> list[Span]:
    return list(documents.rest(*span)) if documents.touches(*span) else [span]


def _moves_whole(text: str, span: Span, cover: Cover) -> bool:
    moving = cover.size(*span)
    staying = span[1] - span[0] - moving
    if staying > _SMALL_JSON:
        return staying < moving // 2
    return not any(_PROSE.search(text, *part) for part in cover.rest(*span))


def _apart(cuts: list[Cut]) -> list[Cut]:
    floors = [0, *(cut.end for cut in cuts)]
    return [
        cut if cut.start >= floor else cut._replace(start=min(floor, cut.end))
        for cut, floor in zip(cuts, floors, strict=False)
    ]


class _JsonCutter:
    """Takes members, or sentences of a long string, out of JSON that has to stay."""

    def __init__(self, text: str, cover: Cover, is_tool: bool) -> None:
        self.text, self.cover, self.is_tool = text, cover, is_tool

    def cuts(self, container: Container, path: str) -> list[Cut]:
        members = container.members
        cuts: list[Cut] = []
        leaving: dict[int, str] = {}
        for index, member in enumerate(members):
            if not self.cover.touches(member.start, member.end):
                continue
            key = member.key.replace('\\"', '"').replace('"', '\\"')
            name = f"{path}.{key}".lstrip(".") if container.is_object else f"{path}[{index}]"
            inner = self._inner_cuts(member, name)
            if inner is None:
                leaving[index] = self._labelled(name, self.text[member.value_start : member.end])
            cuts.extend(inner or ())
        last_kept = next((i for i in reversed(range(len(members))) if i not in leaving), -1)
        for index, moved in leaving.items():
            # A member takes the comma after it, unless no member stays after it.
            if index < last_kept:
                span = members[index].start, members[index + 1].start
            else:
                span = members[index - 1].end if index else members[0].start, members[index].end
            cuts.append(Cut(*span, moved, is_member=not self.is_tool))
        return sorted(cuts)

    def _inner_cuts(self, member: Member, name: str) -> list[Cut] | None:
        """None if the member moves as a whole."""
        text, child = self.text, member.child
        if self.is_tool and member.key in _IDENTITY_KEYS and not child:
            return []
        has_live_key = not self.is_tool and self.cover.size(member.start, member.value_start) > 0
        if has_live_key or not self.cover.touches(member.value_start, member.end):
            return None
        if child:
            # A tool's schema keeps its shape: only its strings and plain lists move.
            may_move = not self.is_tool or not (
                child.is_object or any(m.child for m in child.members)
            )
            is_whole = may_move and _moves_whole(text, (member.start, member.end), self.cover)
            return None if is_whole else self.cuts(child, name)
        if text[member.value_start] != '"':
            return None
        return list(self._sentences(member.value_start + 1, member.end - 1, name)) or None

    def _sentences(self, start: int, end: int, name: str) -> Iterator[Cut]:
        raw = self.text[start:end]
        readable = _ESCAPE.sub(lambda e: _UNESCAPED.get(e[0], "_" * len(e[0])), raw)
        values = [(a - start, b - start) for a, b in self.cover.within(start, end)]
        escapes = [escape.span() for escape in _ESCAPE.finditer(raw)]
        sentences = Cover(sentences_around(readable, values))
        if not any(readable[a:b].strip() for a, b in sentences.rest(0, len(raw))):
            return
        spans = merged(with_spacing(readable, *span) for span in sentences.spans)
        for number, (a, b) in enumerate(merged(_whole_escapes(escapes, s) for s in spans)):
            part = "" if self.is_tool else f" (continued{f' {number + 1}' if number else ''})"
            moved = self._labelled(name + part, f'"{raw[a:b].strip(" ")}"')
            yield Cut(start + a, start + b, moved, is_member=not self.is_tool)

    def _labelled(self, path: str, value: str) -> str:
        """A JSON member or, for a tool, the words to follow its name: `, parameter cwd: /srv`."""
        if not self.is_tool:
            return f'"{path}": {value}'
        parameter, field = ".".join(_PARAMETER.findall(path)), path.rpartition(".")[2]
        label = f", parameter {parameter}" if parameter else ""
        label += "" if field == "description" else f", {field}"
        words = json.loads(value).strip() if value.startswith('"') else value
        return f"{label}: {words}"


def _whole_escapes(escapes: list[Span], span: Span) -> Span:
    """The span, grown so that neither end falls inside an escape."""
    start, end = span
    for offset in span:
        index = bisect_left(escapes, (offset, 0)) - 1
        if index >= 0 and escapes[index][1] > offset:
            start, end = min(start, escapes[index][0]), max(end, escapes[index][1])
    return start, end
