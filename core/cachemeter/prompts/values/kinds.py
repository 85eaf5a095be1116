"""A live value, and the kinds that several finders share."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum
from itertools import compress
from typing import NamedTuple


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
STATEMENT = Kind("statement", "A fact about this user or moment")
DATA = Kind("data", "Per-request data")
RETRIEVED = Kind("retrieved", "Retrieved or remembered content")


class Family(IntEnum):
    """Values that the same words bear on in the same way: a column of `weights.SIGNS`."""

    TIME = 0
    CODE = 1
    FIGURE = 2
    NAME = 3


class Particular(NamedTuple):
    """Something that could be a live value. Its traits are keys of `weights.TRAITS`."""

    start: int
    end: int
    kind: Kind
    family: Family
    traits: tuple[str, ...]


def traits_that_hold(traits: Mapping[str, object]) -> tuple[str, ...]:
    return tuple(compress(traits, traits.values()))
