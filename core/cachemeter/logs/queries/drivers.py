"""What drove spend: a spike within the window, and whose spend changed since the period before."""

from dataclasses import dataclass
from statistics import median, quantiles
from typing import Any

from cachemeter.common.formatting import money
from cachemeter.logs.queries.clock import in_words
from cachemeter.logs.queries.comparison import comparable_window
from cachemeter.logs.queries.dimensions import TAG_PREFIX
from cachemeter.logs.queries.drill import span_of
from cachemeter.logs.queries.filters import FilterOptions, Filters
from cachemeter.logs.queries.movers import OWNERS, Mover, describe_movers, find_movers
from cachemeter.logs.queries.overview import main_cause
from cachemeter.logs.queries.selection import Selection
from cachemeter.logs.queries.series import timeseries
from cachemeter.logs.queries.spend_change import SpendChange, split_change
from cachemeter.logs.queries.window import Window

_FEWEST_BUCKETS = 5
_MOST_TAGS = 4
# Against the upper quartile, so that working days among quiet ones are no spike.
_TIMES_A_BUSY_BUCKET = 2


@dataclass(frozen=True)
class Spike:
    window: Window
    filters: FilterOptions
    """Selects its rows, when added to the filters that it was found under."""
    usual: float
    """What as many median buckets cost."""
    baseline: Window
    """As long, and just before it or else just after."""
    change: SpendChange
    movers: list[Mover]

    @property
    def title(self) -> str:
        cost, usual = (
            money(each, self.change.currency) for each in (self.change.after, self.usual)
        )
        return f"Spend spiked to {cost}, from a usual {usual}: {self.window.describe()}."

    @property
    def detail(self) -> str:
        side = "before" if self.baseline.end == self.window.start else "after"
        against = f"Against the {in_words(self.window.length)} {side}"
        cause = f"{against}, the main cause is {main_cause(self.change)}."
        return f"{describe_movers(self.movers)} {cause}".strip()

    def to_dict(self) -> dict[str, Any]:
        currency = self.change.currency
        return {
            "window": self.window.echo()["window"],
            "cost": {currency: self.change.after},
            "usual_cost": {currency: self.usual},
            "baseline": self.baseline.echo()["window"],
            "spend_change": {currency: self.change.to_dict()},
            "movers": [mover.to_dict() for mover in self.movers],
        }


@dataclass(frozen=True)
class Drivers:
    spikes: list[Spike]
    """The highest in each currency, where there is one."""
    movers: dict[str, list[Mover]]
    """By currency, between the periods that the overview compares."""

    def to_dict(self) -> dict[str, Any]:
        return {
            "spikes": [spike.to_dict() for spike in self.spikes],
            "movers": [mover.to_dict() for movers in self.movers.values() for mover in movers],
        }


def find_drivers(selection: Selection) -> Drivers:
    currencies = selection.currencies if selection.profile.extent else []
    spikes = [spike for currency in currencies if (spike := _highest_spike(selection, currency))]
    later = comparable_window(selection)
    if later is None:
        return Drivers(spikes, {})
    return Drivers(
        spikes, {name: find_movers(selection, later.previous(), later, name) for name in currencies}
    )


def _highest_spike(selection: Selection, currency: str) -> Spike | None:
    series = timeseries(selection, "cost", fill=True, currency=currency)
    costs = [point.value or 0 for point in series.points]
    busy = [cost for cost in costs if cost > 0]
    if len(busy) < _FEWEST_BUCKETS:
        return None
    high = _TIMES_A_BUSY_BUCKET * quantiles(busy, method="inclusive")[-1]
    first = last = costs.index(max(costs))
    if costs[first] < high:
        return None
    while first > 0 and costs[first - 1] >= high:
        first -= 1
    while last + 1 < len(costs) and costs[last + 1] >= high:
        last += 1

    filters = span_of(selection, series, series.points[first], series.points[last])
    window = Window.of(
        Filters.check(filters | {"zone": selection.filters.zone}), selection.profile.extent
    )
    baseline = window.previous() if first > last - first else window.following()
    changes = split_change(selection.during(baseline), selection.during(window))
    change = next(change for change in changes if change.currency == currency)
    usual = median(busy) * (last - first + 1)
    # A spike has few enough rows to look at conversations and tags too.
    tags = [TAG_PREFIX + tag for tag in selection.profile.tags if tag.isprintable()][:_MOST_TAGS]
    movers = find_movers(selection, baseline, window, currency, ("conversation", *OWNERS, *tags))
    return Spike(window, filters, usual, baseline, change, movers)
