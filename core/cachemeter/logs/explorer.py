"""Loaded logs, and every question that can be asked of them.

The larger views are imported on first use, so that a plain summary starts quickly.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Unpack

from cachemeter.common.errors import require
from cachemeter.logs.queries.filters import FilterOptions, Filters, FiltersBesidesModel
from cachemeter.logs.queries.latency import MIN_OBSERVATIONS, WORKLOAD, latency
from cachemeter.logs.queries.profile import Profile
from cachemeter.logs.queries.reliability import Reliability, reliability
from cachemeter.logs.queries.request_log import Row, find_request, request_page
from cachemeter.logs.queries.selection import Selection
from cachemeter.logs.queries.series import By, breakdown, timeseries
from cachemeter.logs.queries.summary import Summary, summarise
from cachemeter.logs.store import LogStore

if TYPE_CHECKING:
    import pandas as pd

    from cachemeter.common.files import StrPath
    from cachemeter.common.validation import Typed
    from cachemeter.estimates.measured import MeasuredWorkload
    from cachemeter.logs.loading.files import Sources
    from cachemeter.logs.misses.evidence import BodyPair
    from cachemeter.logs.misses.results import Finding, Misses
    from cachemeter.logs.queries.drivers import Drivers
    from cachemeter.logs.queries.overview import Overview
    from cachemeter.logs.reconciliation.result import Reconciliation
    from cachemeter.logs.repricing.result import Repricing
    from cachemeter.pricing.rate_card import RateCard


class Logs:
    """Every view takes the same filters as keywords: see `FilterOptions`.

    A table is a DataFrame, whose `attrs` echo the window that was applied.
    """

    def __init__(self, store: LogStore) -> None:
        self.store = store
        self.profile = Profile(store)

    def select(self, **filters: Unpack[FilterOptions]) -> Selection:
        """The rows that match, as HTTP and the page take them: an unknown name matches none."""
        return Selection.of(self.profile, Filters.check(filters))

    def _checked(self, **filters: Unpack[FilterOptions]) -> Selection:
        return self.select(**filters).spelt_right()

    def summary(self, by: str | None = None, **filters: Unpack[FilterOptions]) -> Summary:
        """Totals, and with `by` the same for each hour, day, week, month or dimension."""
        require(str | None, "text", by=by)
        return summarise(self._checked(**filters), by)

    def overview(self, **filters: Unpack[FilterOptions]) -> Overview:
        """Totals and run rate against the previous period, with the change in spend explained."""
        from cachemeter.logs.queries.overview import overview

        return overview(self._checked(**filters))

    def drivers(self, **filters: Unpack[FilterOptions]) -> Drivers:
        """Any spike in spend, and whose spend changed since the previous period."""
        from cachemeter.logs.queries.drivers import find_drivers

        return find_drivers(self._checked(**filters))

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
    ) -> pd.DataFrame:
        """One row for each bucket and group. `fill` adds the buckets that had no traffic."""
        require(str | None, "text", interval=interval, currency=currency)
        _require_names(group_by=group_by)
        selection = self._checked(**filters)
        return timeseries(selection, metric, interval, group_by, top, fill, currency).frame()

    def breakdown(
        self,
        metric: str = "cost",
        by: By = "model",
        *,
        top: int | None = None,
        currency: str | None = None,
        **filters: Unpack[FilterOptions],
    ) -> pd.DataFrame:
        """A metric by one or two dimensions. `top` folds the smaller groups into one."""
        require(str | None, "text", currency=currency)
        _require_names(by=by)
        return breakdown(self._checked(**filters), metric, by, top, currency).frame()

    def requests(
        self,
        limit: int = 50,
        offset: int = 0,
        order: str = "newest",
        **filters: Unpack[FilterOptions],
    ) -> pd.DataFrame:
        """A page of the request table. `attrs["total"]` counts every match."""
        require(str, "text", order=order)
        return request_page(self._checked(**filters), limit, offset, order).frame()

    def request(self, request_id: str) -> Row:
        require(str, "text", request_id=request_id)
        return find_request(self.select(), request_id)

    def latency(
        self,
        by: By = WORKLOAD,
        min_observations: int = MIN_OBSERVATIONS,
        **filters: Unpack[FilterOptions],
    ) -> pd.DataFrame:
        """p50, p95 and p99 by group. `by="cache"` compares requests with and without a hit."""
        _require_names(by=by)
        return latency(self._checked(**filters), by, min_observations).frame()

    def reliability(self, **filters: Unpack[FilterOptions]) -> Reliability:
        return reliability(self._checked(**filters))

    def workloads(self, **filters: Unpack[FilterOptions]) -> list[MeasuredWorkload]:
        """The measured volume, sizes, hit rate and prices, as an estimate takes them."""
        from cachemeter.logs.queries.workload import workloads

        return workloads(self._checked(**filters))

    def misses(self, **filters: Unpack[FilterOptions]) -> Misses:
        """What cache misses cost, by cause, with the findings."""
        from cachemeter.logs.misses.analysis import find_misses

        return find_misses(self._checked(**filters))

    def findings(self, **filters: Unpack[FilterOptions]) -> list[Finding]:
        """What to fix, the most valuable first."""
        return list(self.misses(**filters).findings)

    def missed_requests(self, limit: int = 1_000, **filters: Unpack[FilterOptions]) -> pd.DataFrame:
        from cachemeter.logs.misses.conversations import missed_list

        return missed_list(self._checked(**filters), limit).frame()

    def conversation(self, conversation_id: str) -> pd.DataFrame:
        """Each turn's reads, writes and pause."""
        from cachemeter.logs.misses.conversations import timeline

        return timeline(self.select(), conversation_id).frame()

    def bodies_to_compare(self, request: str | int) -> BodyPair:
        """The bodies of a request and of the one before it, for `analyze`."""
        from cachemeter.logs.misses.evidence import bodies_to_compare

        return bodies_to_compare(self.select(), request)

    def reprice(
        self,
        model: str | None = None,
        rate_card: RateCard | StrPath | None = None,
        *,
        from_model: str | Sequence[str] | None = None,
        **filters: Unpack[FiltersBesidesModel],
    ) -> Repricing:
        """The same requests billed on another model or rate card. `from_model` is the filter."""
        from cachemeter.logs.repricing.reprice import reprice

        require(str | None, "text", model=model)
        return reprice(self._checked(model=from_model, **filters), model, rate_card)

    def reconcile(
        self,
        bill: Sources | None = None,
        *,
        invoice_total: Typed | None = None,
        currency: str | None = None,
        **filters: Unpack[FilterOptions],
    ) -> Reconciliation:
        """Computed cost against a cost export, given or loaded with the logs, or a total."""
        from cachemeter.logs.reconciliation.reconcile import load_bill, reconcile

        require(str | None, "text", currency=currency)
        billed = None if bill is None else load_bill(bill, self.store)
        return reconcile(self._checked(**filters), billed, invoice_total, currency)

    def export(self, path: StrPath, **filters: Unpack[FilterOptions]) -> int:
        """Save the selected rows as Parquet or CSV, by the suffix, and give their number."""
        from cachemeter.logs.export import export_logs

        return export_logs(self.store, path, only=self._checked(**filters))

    def sql(
        self,
        query: str,
        *,
        max_rows: int = 1_000_000,
        max_seconds: float = 30,
        max_memory_mib: int = 2_048,
        **filters: Unpack[FilterOptions],
    ) -> pd.DataFrame:
        """A read-only query over the selected rows of `requests`."""
        from cachemeter.logs.user_sql.query import sql_frame
        from cachemeter.logs.user_sql.shapes import Limits

        limits = Limits(max_rows, max_seconds, max_memory_mib)
        return sql_frame(self._checked(**filters), query, limits)


def _require_names(**arguments: object) -> None:
    for argument, given in arguments.items():
        names = given if isinstance(given, Sequence) else [] if given is None else [given]
        for name in names:
            require(str, "one or more names", **{argument: name})
