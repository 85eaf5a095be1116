"""The price list and a model's price history, as tables and a chart."""

from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta

import altair as alt
import pandas as pd

from cachemeter.pricing.price_list import PriceRow
from cachemeter.pricing.rates import Rates
from cachemeter.reports.drawing import (
    Drawing,
    layout,
    rows_named,
)
from cachemeter.reports.theme import TOKEN_COLOURS

_MARGIN = timedelta(days=45)


def price_table(rows: Sequence[PriceRow]) -> pd.DataFrame:
    records = [
        {
            "Model": row.model.id,
            **_by_class(row.rates),
            "Minimum prefix": row.model.rules.minimum_prefix_tokens,
        }
        for row in rows
    ]
    return pd.DataFrame(records).convert_dtypes()


def history_chart(history: Sequence[tuple[date | None, Rates]]) -> Drawing:
    """Steps from shortly before the first change to shortly after today or the last."""
    changes = [day for day, _ in history if day]
    end = max(changes[-1], datetime.now(UTC).date()) + _MARGIN
    points = [(day or changes[0] - _MARGIN, rates) for day, rates in history]
    steps = [
        {"day": day.isoformat(), "tokens": name, "rate": rate}
        for day, rates in [*points, (end, history[-1][1])]
        for name, rate in _by_class(rates).items()
        if rate is not None
    ]
    return Drawing(_history_layout(), {"steps": steps}, "The model's rates over time")


@layout
def _history_layout() -> alt.Chart:
    colours = alt.Scale(domain=list(map(str, TOKEN_COLOURS)), range=list(TOKEN_COLOURS.values()))
    chart: alt.Chart = (
        rows_named("steps")
        .mark_line(interpolate="step-after")
        .encode(
            alt.X("day:T", title="Date (UTC)").scale(type="utc").axis(format="%b %Y", tickCount=5),
            alt.Y("rate:Q", title="USD per million tokens"),
            alt.Color("tokens:N", title=None, scale=colours).legend(orient="bottom", columns=2),
            tooltip=[alt.Tooltip("tokens:N", title="Tokens"), alt.Tooltip("rate:Q", title="Rate")],
        )
        .properties(height=320)
    )
    return chart


def _by_class(rates: Rates) -> dict[str, float | None]:
    return {
        str(name): None if rate is None else float(rate) for name, rate in rates.by_class().items()
    }
