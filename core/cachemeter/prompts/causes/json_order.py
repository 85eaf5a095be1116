"""JSON that holds the same things in every request, in another order or with other spacing."""

from collections import defaultdict
from collections.abc import Hashable
from itertools import pairwise

from cachemeter.prompts.causes.cause import UNSTABLE_ORDERING, Cause, Clue, Fixed
from cachemeter.prompts.sample import Sample
from cachemeter.prompts.segments import Segment
from cachemeter.prompts.text.json_spans import Container, Member, find_json

_LABELS = {
    "json_key_order": "A JSON object whose keys come in another order",
    "json_list_order": "A JSON list whose items come in another order",
    "json_spacing": "The same JSON with other spacing",
}


class _Document:
    """JSON in a text, with what each container holds whatever the order, and in what order."""

    def __init__(self, text: str, root: Container) -> None:
        self.text, self.root = text, root
        self.containers = list(root.walk())
        self._hashes: dict[int, int] = {}
        self.orders: dict[int, tuple[Hashable, ...]] = {}
        for container in reversed(self.containers):
            items = [(m.key, self._hash(m)) for m in container.members]
            self._hashes[container.start] = hash(tuple(sorted(items)))
            self.orders[container.start] = tuple(item[not container.is_object] for item in items)

    @property
    def raw(self) -> str:
        return self.text[self.root.start : self.root.end]

    @property
    def content(self) -> int:
        return self._hashes[self.root.start]

    def identity(self, container: Container) -> Hashable:
        """An object is known by its keys, so that it is still known when its values change."""
        if container.is_object:
            return frozenset(self.orders[container.start])
        return self._hashes[container.start]

    def in_order(self, container: Container, unstable: set[Hashable]) -> str:
        """With keys sorted, and the lists that were seen to vary. The spacing stays put."""
        members, text = container.members, self.text
        if not members:
            return text[container.start : container.end]
        items = [
            text[m.start : m.value_start] + self.in_order(m.child, unstable)
            if m.child
            else text[m.start : m.end]
            for m in members
        ]
        if container.is_object:
            keyed = sorted(zip(members, items, strict=True), key=lambda pair: pair[0].key)
            items = [item for _, item in keyed]
        elif self.identity(container) in unstable:
            items.sort()
        ends = [container.start, *(m.end for m in members)]
        spacing = (text[end : m.start] for end, m in zip(ends, members, strict=False))
        return "".join(map(str.__add__, spacing, items)) + text[ends[-1] : container.end]

    def _hash(self, member: Member) -> int:
        if member.child:
            return self._hashes[member.child.start]
        return hash(self.text[member.value_start : member.end])


def sort_json(sample: Sample) -> Fixed:
    if not sample.is_measured:
        return Fixed(sample)
    texts = [dict.fromkeys(s.text for s in prompt.segments) for prompt in sample.prompts]
    everywhere = set(texts[0]).intersection(*texts[1:])
    parsed = {
        text: [_Document(text, root) for root in find_json(text)]
        for text in {text for own in texts for text in own} - everywhere
    }
    requests = [
        [
            (start, document)
            for segment, start in zip(prompt.segments, prompt.starts, strict=False)
            for document in parsed.get(segment.text, ())
        ]
        for prompt in sample.prompts
    ]
    unstable, spellings = _unstable_orders(requests), _respaced(requests)
    clues = next(filter(None, (_clues(*r, unstable, spellings) for r in enumerate(requests))), None)
    if not clues:
        return Fixed(sample)

    def sort(segment: Segment) -> str:
        pieces, position = [], 0
        for found in parsed.get(segment.text, ()):
            document = spellings.get(found.content, found)
            is_unstable = any(document.identity(c) in unstable for c in document.containers)
            spelt = document.in_order(document.root, unstable) if is_unstable else document.raw
            pieces += [segment.text[position : found.root.start], spelt]
            position = found.root.end
        return "".join(pieces) + segment.text[position:]

    cause = Cause(
        UNSTABLE_ORDERING,
        "The same JSON is written differently",
        "It means the same each time, but a cache compares bytes, and stops where they differ.",
        "Serialise it one way every time, with sorted keys, and sort lists that come from a set.",
        clues,
    )
    return Fixed(sample.of([prompt.retexted(sort) for prompt in sample.prompts]), [cause])


_Documents = list[tuple[int, _Document]]


def _unstable_orders(requests: list[_Documents]) -> set[Hashable]:
    """Containers whose order varies between requests, and not merely within each one."""
    seen: list[dict[Hashable, list[Hashable]]] = [defaultdict(list) for _ in requests]
    for orders, documents in zip(seen, requests, strict=True):
        for _, document in documents:
            for container in document.containers:
                orders[document.identity(container)].append(document.orders[container.start])
    return {
        identity
        for earlier, later in [*pairwise(seen), *((seen[0], other) for other in seen[2:])]
        for identity in earlier.keys() & later.keys()
        if any(a != b for a, b in zip(earlier[identity], later[identity], strict=False))
    }


def _respaced(requests: list[_Documents]) -> dict[int, _Document]:
    """The first spelling of each document that another request spells at another length."""
    first: dict[int, tuple[int, _Document]] = {}
    respaced = {}
    for request, documents in enumerate(requests):
        for document in {found.content: found for _, found in reversed(documents)}.values():
            holder, model = first.setdefault(document.content, (request, document))
            if holder != request and len(model.raw) != len(document.raw):
                respaced[document.content] = model
    return respaced


def _clues(
    request: int, documents: _Documents, unstable: set[Hashable], spellings: dict[int, _Document]
) -> list[Clue]:
    clues: list[Clue] = []
    for offset, document in documents:
        for container in document.containers:
            kind = "json_key_order" if container.is_object else "json_list_order"
            if document.identity(container) not in unstable:
                if container is not document.root or document.content not in spellings:
                    continue
                kind = "json_spacing"
            if not clues or offset + container.start >= clues[-1].end:
                span = offset + container.start, offset + container.end
                clues.append(Clue(request, *span, kind, _LABELS[kind]))
    return clues
