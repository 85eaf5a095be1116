"""The two shapes that a replay works on: the requests, and the stretches of them that repeat."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]
Mask = NDArray[np.bool_]

MICROSECONDS = 1_000_000
UNREPORTED = -1


@dataclass(frozen=True)
class Labels:
    """A column of names, such as each request's model, stored as codes."""

    names: tuple[str | None, ...]
    codes: Integers

    @classmethod
    def of(cls, values: Sequence[object]) -> Self:
        names: dict[str | None, int] = {}
        codes = {
            value: names.setdefault(str(value) if value not in (None, "") else None, len(names))
            for value in dict.fromkeys(values)
        }
        return cls(tuple(names), np.fromiter(map(codes.__getitem__, values), np.int64, len(values)))


@dataclass(frozen=True)
class Traffic:
    """One entry for each request, in the order of the log. A count can be UNREPORTED."""

    microseconds: Integers | None
    """None where the log has no times, and so only an order."""
    dated: bool
    """Whether the times count from 1970, or only from the start of the log."""
    input_tokens: Integers
    output_tokens: Integers
    reported_input_tokens: Integers
    reported_read_tokens: Integers
    labels: Mapping[str, Labels]
    """By `model`, `key` and `project`, and `priced_as` where a load has matched the models."""

    def __len__(self) -> int:
        return len(self.input_tokens)

    @property
    def billed_models(self) -> Labels:
        return self.labels.get("priced_as", self.labels["model"])

    def in_time_order(self) -> Integers:
        """Requests with the same time keep the log's order."""
        if self.microseconds is None:
            return np.arange(len(self))
        return np.argsort(self.microseconds, kind="stable")

    def schedule(self, separate_by: Sequence[str]) -> "Schedule":
        caches = self.labels["model"].codes
        for name in separate_by:
            labels = self.labels[name]
            caches = np.unique(caches * len(labels.names) + labels.codes, return_inverse=True)[1]
        by_time = self.in_time_order()
        order = by_time[np.argsort(caches[by_time], kind="stable")]
        return Schedule(order, caches[order])


@dataclass(frozen=True)
class Schedule:
    """The requests cache by cache, and in time order within each cache."""

    requests: Integers
    caches: Integers

    @property
    def cache_count(self) -> int:
        return int(np.count_nonzero(np.diff(self.caches))) + 1


@dataclass(frozen=True)
class Runs:
    """Stretches of a prompt whose tokens were all last used by the same earlier request.

    Runs come in the schedule's order. Those of one request start at its first token and follow
    on from each other, each with an older `previous` than the one before.
    """

    request: Integers
    previous: Integers
    start: Integers
    end: Integers

    def where(self, keep: Mask) -> Self:
        return replace(self, **{f.name: getattr(self, f.name)[keep] for f in fields(self)})


@dataclass(frozen=True)
class Reuse:
    """What a log would reuse in an unlimited cache. Every curve and bill is read from this."""

    traffic: Traffic
    schedule: Schedule
    runs: Runs
    """In tokens. Runs can overhang their request, as by the rest of a partial block."""
    stored_tokens: Integers | None
    """The room that each request takes in a cache. None where the log cannot tell."""
    block_size: int = 1
    marker_ends: Integers | None = None
    """For each run, the last point up to its end at which a cache marker could stand."""
    marked_tokens: Integers | None = None
    """For each request, the tokens up to its last marker, or all of them if it has none."""
    approximation: str | None = None
    """Why the runs are only an estimate of what the real prompts shared."""
    notes: tuple[str, ...] = ()

    @property
    def hit_tokens(self) -> Integers:
        """For each run, its tokens that lie within the request."""
        ends = np.minimum(self.runs.end, self.traffic.input_tokens[self.runs.request])
        return np.maximum(ends - self.runs.start, 0)

    @property
    def gap_microseconds(self) -> Integers | None:
        times = self.traffic.microseconds
        return None if times is None else times[self.runs.request] - times[self.runs.previous]


def offsets_of(lengths: Integers) -> Integers:
    """Where each of several lists starts once they are joined, and then their total length."""
    return np.concatenate(([0], np.cumsum(lengths)))
