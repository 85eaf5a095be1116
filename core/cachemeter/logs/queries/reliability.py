"""The observed success rate, errors by cause, and what each provider's attempts cost."""

from dataclasses import asdict, dataclass, fields
from typing import TYPE_CHECKING, Any

from cachemeter.common.formatting import counted, percent
from cachemeter.logs.queries.dimensions import DIMENSIONS
from cachemeter.logs.queries.metrics import CURRENT_VERSION, METRICS, ONE_REQUEST, measured
from cachemeter.logs.queries.selection import Selection
from cachemeter.logs.queries.totals import Money, cost_sums, read_cost
from cachemeter.logs.queries.window import Window

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class ErrorCause:
    cause: str
    status: int | None
    requests: int
    share: float
    """Of all requests, failed or not."""
    cost: Money
    example: str | None


@dataclass(frozen=True)
class ProviderAttempts:
    provider: str | None
    attempts: int
    failed: int
    input_tokens: int | None
    output_tokens: int | None
    avg_latency_ms: float | None
    """Of the attempts that succeeded, from dispatch."""
    cost_usd: float | None
    failed_cost_usd: float | None
    unpriced_attempts: int


@dataclass(frozen=True)
class Reliability:
    requests: int
    failed: int
    success_rate: float | None
    errors: list[ErrorCause]
    attempts: list[ProviderAttempts]
    requests_with_attempts: int
    window: Window

    @property
    def notes(self) -> list[str]:
        unlisted = self.requests - self.requests_with_attempts
        if not (self.attempts and unlisted):
            return []
        return [f"The attempts leave out {counted(unlisted, 'request')} with none listed."]

    def headline(self) -> str:
        if not self.requests:
            return "No single requests match."
        succeeded = f"{percent(self.success_rate, 2)} of {counted(self.requests, 'request')}"
        return f"{succeeded} succeeded{f', and {self.failed:,} failed' if self.failed else ''}."

    def to_dict(self) -> dict[str, Any]:
        return self.window.echo() | {
            "requests": self.requests,
            "failed": self.failed,
            "success_rate": self.success_rate,
            "errors": list(map(asdict, self.errors)),
            "attempts": list(map(asdict, self.attempts)),
            "requests_with_attempts": self.requests_with_attempts,
        }

    def errors_frame(self) -> "pd.DataFrame":
        import pandas as pd

        table = pd.json_normalize(list(map(asdict, self.errors)), sep="_")
        return table.astype({"status": "Int64"}) if self.errors else table

    def attempts_frame(self) -> "pd.DataFrame":
        import pandas as pd

        columns = [field.name for field in fields(ProviderAttempts)]
        table = pd.DataFrame(map(asdict, self.attempts), columns=columns)
        return table.astype({"input_tokens": "Int64", "output_tokens": "Int64"})


def reliability(selection: Selection) -> Reliability:
    """A failure counts whether or not it has usage. Buckets say nothing about failures."""
    has_attempts = selection.profile.has("attempts")
    [whole] = selection.records(
        f"""
        SELECT count(*) AS requests, {METRICS["success_rate"].sums.sql} AS success_rate,
               {"count(*) FILTER (len(attempts) > 0)" if has_attempts else 0} AS with_attempts
        FROM {measured(selection, ONE_REQUEST)}
        """
    )
    errors = _errors(selection, whole["requests"])
    return Reliability(
        whole["requests"],
        sum(error.requests for error in errors),
        whole["success_rate"],
        errors,
        _attempts(selection) if has_attempts else [],
        whole["with_attempts"],
        selection.window,
    )


def _errors(selection: Selection, all_requests: int) -> list[ErrorCause]:
    rows = selection.limited(
        f"""
        SELECT {DIMENSIONS["error_cause"].sql} AS cause, status, count(*) AS failures,
               min(error) AS example, {cost_sums(selection)}
        FROM requests WHERE {selection.where} AND {ONE_REQUEST} AND NOT succeeded
        GROUP BY 1, 2 ORDER BY failures DESC, 1, 2
        """,
        {},
        "Narrow the filters.",
    )
    return [
        ErrorCause(
            row["cause"],
            row["status"],
            row["failures"],
            row["failures"] / all_requests,
            read_cost(row, selection),
            row["example"],
        )
        for row in rows
    ]


def _attempts(selection: Selection) -> list[ProviderAttempts]:
    rows = selection.records(
        f"""
        SELECT provider,
               count(*) AS attempts,
               count(*) FILTER (NOT succeeded) AS failed,
               sum(input_tokens) AS input_tokens,
               sum(output_tokens) AS output_tokens,
               avg(total_ms) FILTER (succeeded AND is_current) AS avg_latency_ms,
               sum(cost_usd) AS cost_usd,
               if(failed = 0, 0, sum(cost_usd) FILTER (NOT succeeded)) AS failed_cost_usd,
               count(*) - count(cost_usd) AS unpriced_attempts
        FROM (
            SELECT unnest(attempts, recursive := true), {CURRENT_VERSION} AS is_current
            FROM requests WHERE {selection.where}
        )
        GROUP BY provider ORDER BY sum(cost_usd) DESC, provider
        """
    )
    return [ProviderAttempts(**row) for row in rows]
