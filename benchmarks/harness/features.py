"""What can be asked of loaded logs, as each interface spells it."""

from collections.abc import Callable
from typing import NamedTuple

from cachemeter.logs.explorer import Logs
from cachemeter.reports.logs.report import log_report

_QUERY = "SELECT model, sum(cost) FROM requests GROUP BY 1"


class LogFeature(NamedTuple):
    call: Callable[[Logs], object]
    flags: tuple[str, ...] = ()
    route: str | None = None


# By the name of the `logs` command.
LOG_FEATURES = {
    "summary": LogFeature(Logs.summary, (), "/analytics/summary"),
    "overview": LogFeature(Logs.overview),
    "timeseries": LogFeature(
        lambda logs: logs.timeseries("cost", "1d"),
        ("--metric=cost", "--interval=1d"),
        "/analytics/timeseries?metric=cost&interval=1d",
    ),
    "breakdown": LogFeature(Logs.breakdown),
    "requests": LogFeature(Logs.requests, (), "/analytics/requests"),
    "latency": LogFeature(Logs.latency),
    "reliability": LogFeature(Logs.reliability),
    "workload": LogFeature(Logs.workloads),
    "misses": LogFeature(Logs.misses),
    "reprice": LogFeature(lambda logs: logs.reprice("gpt-5"), ("--to=gpt-5",)),
    "reconcile": LogFeature(
        lambda logs: logs.reconcile(invoice_total=1_000), ("--invoice-total=1000",)
    ),
    "sql": LogFeature(lambda logs: logs.sql(_QUERY), (f"--query={_QUERY}",)),
    "report": LogFeature(log_report),
}
