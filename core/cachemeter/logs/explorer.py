"""Loaded logs, and every question that can be asked of them."""

from typing import Unpack

from cachemeter.logs.queries.filters import FilterOptions, Filters
from cachemeter.logs.queries.profile import Profile
from cachemeter.logs.queries.selection import Selection
from cachemeter.logs.store import LogStore


class Logs:
    """Every view takes the same filters as keywords: see `FilterOptions`."""

    def __init__(self, store: LogStore) -> None:
        self.store = store
        self.profile = Profile(store)

    def select(self, **filters: Unpack[FilterOptions]) -> Selection:
        return Selection.of(self.profile, Filters.check(filters))
