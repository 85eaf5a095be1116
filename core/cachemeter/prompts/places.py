"""Where a piece of evidence is in the file that it came from, as a line and a column."""

import json
from typing import NamedTuple

from cachemeter.prompts.bodies import Prompt
from cachemeter.prompts.findings import Evidence
from cachemeter.prompts.reading import Given
from cachemeter.prompts.segments import Keys
from cachemeter.prompts.text.json_spans import Container, find_json
from cachemeter.prompts.text.spans import Span


class Place(NamedTuple):
    """Both count from 1, and the column is in characters."""

    line: int
    column: int


class SourceFile:
    def __init__(self, name: str, text: str) -> None:
        self.name, self.text = name, text
        self._documents: dict[int, Container | None] = {}

    def place(self, evidence: Evidence, given: Given, prompt: Prompt) -> Place:
        offset = (
            evidence.character or 0 if prompt.is_text else self._in_json(evidence, given, prompt)
        )
        line_start = self.text.rfind("\n", 0, offset) + 1
        return Place(self.text.count("\n", 0, offset) + 1, offset - line_start + 1)

    def _in_json(self, evidence: Evidence, given: Given, prompt: Prompt) -> int:
        if evidence.character is None:
            return self._span(given, tuple(str(evidence.path).split(".")))[0]
        index = prompt.index_at(evidence.character)
        segment = prompt.segments[index]
        start, end = self._span(given, segment.keys[isinstance(given.request, list) :])
        lead = segment.text[: evidence.character - prompt.starts[index]]
        if segment.kind != "text":
            return max(self.text.find(evidence.text[:40], start, end), start)
        for ascii_only in (False, True):
            spelt = json.dumps(lead, ensure_ascii=ascii_only)[:-1]
            if self.text.startswith(spelt, start):
                return start + len(spelt)
        return start

    def _span(self, given: Given, keys: Keys) -> Span:
        """Of the value that the keys lead to, or of the nearest one around it that exists."""
        if given.offset not in self._documents:
            self._documents[given.offset] = next(find_json(self.text, given.offset), None)
        container, span = self._documents[given.offset], (given.offset, given.offset)
        for key in (*given.keys, *keys):
            members = enumerate(container.members if container else ())
            if not (member := next((m for i, m in members if key in (i, m.key)), None)):
                break
            container, span = member.child, (member.value_start, member.end)
        return span
