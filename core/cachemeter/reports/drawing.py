"""A chart as a fixed Altair layout and its data, since laying it out is the slow part."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import altair as alt

Layout = Callable[[str], Any]
"""Takes the currency's code. It holds no user's text, so every visitor can share the result."""
Rows = Sequence[Mapping[str, object]]
LEGEND = alt.Legend(
    title=None, orient="top", labelLimit=260, columns=alt.expr("width < 380 ? 2 : 6")
)


@dataclass(frozen=True)
class Drawing:
    layout: Layout
    currency_code: str
    datasets: Mapping[str, Rows]
    description: str

    def spec(self) -> dict[str, Any]:
        datasets = {name: list(rows) for name, rows in self.datasets.items()}
        return _laid_out(self.layout, self.currency_code) | {"datasets": datasets}

    def chart(self) -> alt.TopLevelMixin:
        chart: alt.TopLevelMixin = self.layout(self.currency_code).properties(
            datasets=dict(self.datasets)
        )
        return chart


def rows_named(name: str) -> alt.Chart:
    return alt.Chart(alt.NamedData(name))


def tooltips(**titles: str) -> list[alt.Tooltip]:
    """Each keyword is a field that holds formatted text."""
    return [alt.Tooltip(f"{field}:N", title=title) for field, title in titles.items()]


@lru_cache(maxsize=64)
def _laid_out(layout: Layout, currency_code: str) -> dict[str, Any]:
    spec: dict[str, Any] = layout(currency_code).to_dict(validate=False)
    # Altair's default view size would override the page's.
    spec.pop("config", None)
    return spec
