"""Loaded logs, and every question that can be asked of them."""

from typing import TYPE_CHECKING, Unpack

from cachemeter.estimates.measured import MeasuredWorkload
from cachemeter.logs.queries.filters import FilterOptions, Filters
from cachemeter.logs.queries.latency import MIN_OBSERVATIONS, WORKLOAD, latency
from cachemeter.logs.queries.overview import Overview, overview
from cachemeter.logs.queries.profile import Profile
from cachemeter.logs.queries.reliability import Reliability, reliability
from cachemeter.logs.queries.request_log import Row, find_request, request_page
from cachemeter.logs.queries.selection import Selection
from cachemeter.logs.queries.series import By, breakdown, timeseries
from cachemeter.logs.queries.summary import Summary, summarise
from cachemeter.logs.queries.workload import workloads
from cachemeter.logs.store import LogStore

if TYPE_CHECKING:
    import pandas as pd


class Logs:
    """Every view takes the same filters as keywords: see `FilterOptions`.

    A table is a DataFrame, whose `attrs` echo the window that was applied.
    """

    def __init__(self, store: LogStore) -> None:
        self.store = store
        self.profile = Profile(store)

    def select(self, **filters: Unpack[FilterOptions]) -> Selection:
        return Selection.of(self.profile, Filters.check(filters))

    def summary(self, by: str | None = None, **filters: Unpack[FilterOptions]) -> Summary:
        """Totals, and with `by` the same for each hour, day, week, month or dimension."""
        return summarise(self.select(**filters), by)

    def overview(self, **filters: Unpack[FilterOptions]) -> Overview:
        """Totals and run rate against the previous period, with the change in spend explained."""
        return overview(self.select(**filters))

    def timeseries(
        self,
        metric: str = "volume",
        interval: str | None = None,
        group_by: By = None,
        *,
        top: int | None = None,
        fill: bool = False,
        currency: str | None = None,
        **filters: Unpack[FilterOptions],
    ) -> "pd.DataFrame":
        """One row for each bucket and group. `fill` adds the buckets that had no traffic."""
        selection = self.select(**filters)
        return timeseries(selection, metric, interval, group_by, top, fill, currency).frame()

    def breakdown(
        self,
        metric: str = "cost",
        by: By = "model",
        *,
        top: int | None = None,
        currency: str | None = None,
        **filters: Unpack[FilterOptions],
    ) -> "pd.DataFrame":
        """A metric by one or two dimensions. `top` folds the smaller groups into one."""
        return breakdown(self.select(**filters), metric, by, top, currency).frame()

    def requests(
        self,
        limit: int = 50,
        offset: int = 0,
        order: str = "newest",
        **filters: Unpack[FilterOptions],
    ) -> "pd.DataFrame":
        """A page of the request table. `attrs["total"]` counts every match."""
        return request_page(self.select(**filters), limit, offset, order).frame()

    def request(self, request_id: str) -> Row:
        return find_request(self.select(), request_id)

    def latency(
        self,
        by: By = WORKLOAD,
        min_observations: int = MIN_OBSERVATIONS,
        **filters: Unpack[FilterOptions],
    ) -> "pd.DataFrame":
        """p50, p95 and p99 by group. `by="cache"` compares requests with and without a hit."""
        return latency(self.select(**filters), by, min_observations).frame()

    def reliability(self, **filters: Unpack[FilterOptions]) -> Reliability:
        return reliability(self.select(**filters))

    def workloads(self, **filters: Unpack[FilterOptions]) -> list[MeasuredWorkload]:
        """The measured volume, sizes, hit rate and prices, as an estimate takes them."""
        return workloads(self.select(**filters))
