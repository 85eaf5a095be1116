"""Finding the live values in a prompt's parts, without reading the same text twice."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from cachemeter.prompts.text.spans import merged
from cachemeter.prompts.values import LiveValue, find_known_forms, find_live_values

_AROUND_A_SEAM = 1_500


class Scanner:
    def __init__(self) -> None:
        self._found: dict[str, list[LiveValue]] = {}
        self.known_forms_in = cache(find_known_forms)

    def values_in(self, text: str) -> list[LiveValue]:
        if text not in self._found:
            self._found[text] = find_live_values(text)
        return self._found[text]

    def read_seams(self, text: str, seams: Sequence[int], stable_end: int) -> None:
        """`text` was read before, and has since had every value up to `stable_end` cut out.

        Only words near a cut have a new context. If one of them now looks live, nothing is kept,
        and the whole text is read again.
        """
        spans = [*((seam, seam) for seam in seams), (stable_end, len(text))]
        windows = merged((max(a - _AROUND_A_SEAM, 0), b + _AROUND_A_SEAM) for a, b in spans)
        if 2 * sum(end - start for start, end in windows) > len(text):
            return
        found = []
        for left, end in windows:
            start = text.rfind("\n", max(left - _AROUND_A_SEAM, 0), left) + 1 or left
            for value in find_live_values(text[start:end]):
                found.append(replace(value, start=start + value.start, end=start + value.end))
        if all(value.start >= stable_end for value in found):
            self._found[text] = found
