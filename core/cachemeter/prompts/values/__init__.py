"""Tell the values that change with each request from constants, by their context."""

import re
from dataclasses import dataclass

_SHAPES = re.compile(
    r"(?P<uuid>[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})"
    r"|(?P<timestamp>20\d\d-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:\d\d)?)"
    r"|(?P<id>\b(?:req|sess|usr)_[A-Za-z0-9]{8,64})"
    r"|(?P<placeholder>\{\{[^{}\n]{1,80}\}\}|\$?\{[a-z_]{2,40}\})"
)
_CONSTANT = re.compile(r"example|such as|always|input:", re.IGNORECASE)
_LABELS = {
    "uuid": "A UUID",
    "timestamp": "A timestamp",
    "id": "An id",
    "placeholder": "A template placeholder",
}


@dataclass(frozen=True)
class LiveValue:
    kind: str
    label: str
    start: int
    end: int


def find_live_values(text: str) -> list[LiveValue]:
    """The per-request values in `text`, in order, by character offset."""
    return [
        LiveValue(str(match.lastgroup), _LABELS[str(match.lastgroup)], *match.span())
        for match in _SHAPES.finditer(text)
        if not _CONSTANT.search(text, max(0, match.start() - 40), match.start())
    ]
