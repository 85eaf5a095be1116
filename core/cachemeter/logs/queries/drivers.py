"""What drove spend: a spike within the window, and whose spend changed since the period before."""

from dataclasses import dataclass
from typing import Any

from cachemeter.logs.queries.comparison import comparable_windows
from cachemeter.logs.queries.movers import Mover, find_movers
from cachemeter.logs.queries.selection import Selection
from cachemeter.logs.queries.spikes import Spike, highest_spike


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
    spikes = [spike for currency in currencies if (spike := highest_spike(selection, currency))]
    windows = comparable_windows(selection)
    if windows is None:
        return Drivers(spikes, {})
    earlier, later = windows
    return Drivers(
        spikes, {name: find_movers(selection, [earlier], later, name) for name in currencies}
    )
