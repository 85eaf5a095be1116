"""A chart as a fixed layout and its data.

Altair is slow to lay a chart out, and a browser redraws from nothing unless only the data changed.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, ParamSpec, cast

import altair as alt

Spec = dict[str, Any]
Rows = Sequence[Mapping[str, Any]]
Options = ParamSpec("Options")
LEGEND = alt.Legend(
    title=None, orient="top", labelLimit=260, columns=alt.expr("width < 380 ? 2 : 6")
)


@dataclass(frozen=True)
class Drawing:
    layout: Spec
    datasets: Mapping[str, Rows]
    description: str


def layout(build: Callable[Options, Any]) -> Callable[Options, Spec]:
    """For a function that builds an Altair chart. Visitors share it, so names go in the data."""

    def laid_out(*arguments: Options.args, **options: Options.kwargs) -> Spec:
        spec: Spec = build(*arguments, **options).to_dict(validate=False)
        # Altair's default view size would override the page's.
        spec.pop("config", None)
        return spec

    return cast("Callable[Options, Spec]", lru_cache(maxsize=64)(laid_out))


def rows_named(name: str) -> alt.Chart:
    return alt.Chart(alt.NamedData(name))


def as_listed(dataset: str, field: str) -> Any:
    """A scale's values in the order of the rows. With `sort=None`, new rows keep the old order."""
    return alt.ExprRef(f"pluck(data('{dataset}'), '{field}')")


def tooltips(**titles: str) -> list[alt.Tooltip]:
    """Each keyword is a field that holds formatted text."""
    return [alt.Tooltip(f"{field}:N", title=title) for field, title in titles.items()]
