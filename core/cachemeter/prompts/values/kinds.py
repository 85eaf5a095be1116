"""A live value, and the kinds that several finders share."""

from dataclasses import dataclass


@dataclass(frozen=True)
class LiveValue:
    """A stretch of text that changes between requests. Offsets count characters."""

    kind: str
    label: str
    start: int
    end: int


@dataclass(frozen=True)
class Kind:
    name: str
    label: str

    def at(self, start: int, end: int) -> LiveValue:
        return LiveValue(self.name, self.label, start, end)


TIMESTAMP = Kind("timestamp", "A date or time")
IDENTIFIER = Kind("id", "An id")
USER = Kind("user_detail", "A user or account detail")
COUNTER = Kind("counter", "A counter or budget")
STATE = Kind("state", "Environment or device state")
RETRIEVED = Kind("retrieved", "Retrieved or remembered content")
