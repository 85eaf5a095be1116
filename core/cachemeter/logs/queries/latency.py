"""Nearest-rank percentiles of completion time, time to first token and speed."""

from collections import ChainMap
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from cachemeter.common.formatting import counted
from cachemeter.logs.queries.dimensions import Dimension, Member, find_dimensions, parameters_of
from cachemeter.logs.queries.filters import whole_number
from cachemeter.logs.queries.metrics import TIMED, Unit, measured, show
from cachemeter.logs.queries.selection import Selection
from cachemeter.logs.queries.series import By
from cachemeter.logs.queries.window import Window

if TYPE_CHECKING:
    import pandas as pd

WORKLOAD = ("region", "streaming", "input_size", "cache", "reasoning")
MIN_OBSERVATIONS = 100
# Exact percentiles hold every value in memory, so past this each measure gets its own pass.
_MOST_ROWS_IN_ONE_PASS = 20_000_000
PERCENTILES = ("p50", "p95", "p99")
MEASURES: dict[str, tuple[str, Unit, str]] = {
    "completion_ms": ("Completion time", "ms", "timed_ms"),
    "ttft_ms": ("Time to first token", "ms", "timed_ttft_ms"),
    "tokens_per_sec": (
        "Speed",
        "tokens a second",
        "1000 * output_tokens / if(generation_ms > 0, generation_ms, NULL)",
    ),
}


@dataclass(frozen=True)
class Percentiles:
    """None where there are too few observations."""

    observations: int
    p50: float | None = None
    p95: float | None = None
    p99: float | None = None


@dataclass(frozen=True)
class LatencyGroup:
    members: tuple[Member, ...]
    measures: dict[str, Percentiles]


@dataclass(frozen=True)
class Latency:
    dimensions: tuple[Dimension, ...]
    measures: tuple[str, ...]
    groups: list[LatencyGroup]
    min_observations: int
    window: Window

    @property
    def method(self) -> str:
        return (
            "Nearest-rank percentiles of successful requests, given for groups with at least "
            f"{counted(self.min_observations, 'observation')}. For speed, p99 is the fast end."
        )

    def headline(self, measure: str) -> str:
        """For a result with no groups."""
        label, unit, _ = MEASURES[measure]
        found = self.groups[0].measures[measure] if self.groups else Percentiles(0)
        over = counted(found.observations, "successful request")
        if found.p50 is None:
            return f"{label}: {over}, and a percentile needs {self.min_observations:,}."
        p50, p95, p99 = (show(getattr(found, name), unit) for name in PERCENTILES)
        return f"{label}: p50 {p50}, p95 {p95} and p99 {p99}, over {over}."

    def describe(self, group: LatencyGroup) -> str:
        """A group in a few words. A dimension that no group has is left out."""
        words = (
            dimension.phrase.format(member.label)
            if member.value is not None
            else f"{dimension.label.lower()}: {member.label.lower()}"
            for index, (dimension, member) in enumerate(
                zip(self.dimensions, group.members, strict=True)
            )
            if any(other.members[index].value is not None for other in self.groups)
        )
        return " · ".join(words) or "All requests"

    def to_dict(self) -> dict[str, Any]:
        groups = [
            {"group": {d.name: m.value for d, m in zip(self.dimensions, g.members, strict=True)}}
            | {name: asdict(percentiles) for name, percentiles in g.measures.items()}
            for g in self.groups
        ]
        return self.window.echo() | {"min_observations": self.min_observations, "groups": groups}

    def frame(self) -> "pd.DataFrame":
        import pandas as pd

        columns = {
            dimension.name: pd.Series([g.members[index].value for g in self.groups], dtype=object)
            for index, dimension in enumerate(self.dimensions)
        }
        for name in self.measures:
            for field in ("observations", *PERCENTILES):
                values = [getattr(group.measures[name], field) for group in self.groups]
                kind = float if field in PERCENTILES else int
                columns[f"{name}_{field}"] = pd.Series(values, dtype=kind)
        table = pd.DataFrame(columns)
        table.attrs.update(self.window.echo(), min_observations=self.min_observations)
        return table


def latency(
    selection: Selection,
    by: By = WORKLOAD,
    min_observations: int = MIN_OBSERVATIONS,
    measures: tuple[str, ...] = tuple(MEASURES),
) -> Latency:
    """Of successful requests, the largest group first. With no `by`, of all of them together."""
    fewest = whole_number(min_observations, "min_observations", 1, 10**9)
    dimensions = find_dimensions(by, "by")
    keys = {f"group_{index}": dimension for index, dimension in enumerate(dimensions)}
    extent = selection.profile.extent
    is_huge = extent and extent.dated_rows > _MOST_ROWS_IN_ONE_PASS
    passes = [(name,) for name in measures] if is_huge else [measures]
    results = [_quantiles(selection, keys, names) for names in passes]
    rows = [dict(ChainMap(*parts)) for parts in zip(*results, strict=True)]

    def percentiles(row: dict[str, Any], name: str) -> Percentiles:
        observations = row[f"{name}_count"]
        return Percentiles(observations, *(row[name] if observations >= fewest else ()))

    groups = [
        LatencyGroup(
            tuple(dimension.member(row[key], selection.profile) for key, dimension in keys.items()),
            {name: percentiles(row, name) for name in measures},
        )
        for row in rows
    ]
    return Latency(dimensions, measures, groups, fewest, selection.window)


def _quantiles(
    selection: Selection, keys: dict[str, Dimension], measures: tuple[str, ...]
) -> list[dict[str, Any]]:
    """The same groups in the same order, whatever the measures."""
    figures = [
        f"count({sql}) AS {name}_count, quantile_disc({sql}, [0.5, 0.95, 0.99]) AS {name}"
        for name, (_, _, sql) in MEASURES.items()
        if name in measures
    ]
    columns = [*(f"{dimension.sql} AS {key}" for key, dimension in keys.items()), *figures]
    return selection.limited(
        f"""
        SELECT {", ".join(columns)}
        FROM {measured(selection, f"{TIMED} AND (total_ms IS NOT NULL OR ttft_ms IS NOT NULL)")}
        GROUP BY ALL HAVING count(*) > 0 ORDER BY {", ".join(["count(*) DESC", *keys])}
        """,
        parameters_of(keys.values()),
        "Choose another `by`, or narrow the filters.",
    )


def ttft_by_cache_use(selection: Selection, min_observations: int = MIN_OBSERVATIONS) -> Latency:
    return latency(selection, "cache", min_observations, measures=("ttft_ms",))


def cache_effect(by_cache_use: Latency) -> str:
    medians = {g.members[0].value: g.measures["ttft_ms"].p50 for g in by_cache_use.groups}
    hit, miss = medians.get("hit"), medians.get("miss")
    if hit is None or miss is None:
        return "There are too few streamed hits or misses to compare."
    return (
        f"The median is {show(hit, 'ms')} with a hit and {show(miss, 'ms')} without. "
        "Models and sizes differ between the two, so filter to one model for a fair comparison."
    )
