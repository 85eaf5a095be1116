"""The last step of a load: price the requests, and put them where queries look."""

from collections.abc import Collection

from cachemeter.common.formatting import counted
from cachemeter.logs.costs import COST_SOURCE, SAME_KEYS, attempt_rows, priced, with_priced_attempts
from cachemeter.logs.loading.accounting import LACKS_USAGE, NO_USAGE
from cachemeter.logs.loading.report import LoadReport, ModelMatch, Unpriced
from cachemeter.logs.loading.runner import Runner
from cachemeter.logs.rate_bands import KEYS, Matcher, make_bands
from cachemeter.logs.sql import identifier, looked_up, select_list
from cachemeter.logs.table import PRICED_COLUMNS, TYPES

# Accounting fills these whatever the format gives.
_ALWAYS = (
    *("row_id", "requests", "format", "service_tier", "succeeded", "termination_reason"),
    *("input_tokens", "uncached_tokens", "total_tokens", "usage_fault", "currency"),
)


def publish(
    runner: Runner,
    rows: str,
    given: Collection[str],
    matcher: Matcher,
    implied: dict[str, str],
    database: str,
) -> None:
    """Make the view `requests`. A column that is `implied` or never given takes no memory."""
    if "attempts" in given:
        make_bands(runner, attempt_rows(rows), matcher, "attempt_bands")
        rows = with_priced_attempts(rows, "attempt_bands")
    make_bands(runner, rows, matcher, "rate_bands")
    sources = []
    if "cost_source" in given:
        # An export keeps its prices, but for the models that the user has since priced.
        is_saved = f"""(cost_source IS NOT NULL AND NOT EXISTS (
            FROM rate_bands AS b WHERE b.is_users_own AND {SAME_KEYS}
        ))"""
        sources.append(f"FROM ({rows}) AS r WHERE {is_saved}")
        rows = f"FROM ({rows}) AS r WHERE NOT {is_saved}"
    sources.append(priced(rows, "rate_bands", with_units="units" in given))
    stored = {*given, *_ALWAYS, *PRICED_COLUMNS}.difference(implied)
    if "max_output_tokens" in given:
        stored.add("conservative_cost_usd")
    places = "file_id"
    if "cost_source" not in given:
        # Text takes five times as long to store as a number does.
        names = [name for name in (*KEYS, "priced_as") if name in stored]
        bands = runner.rows(f"SELECT {', '.join(names)} FROM rate_bands ORDER BY band")
        implied = implied | {"cost_source": COST_SOURCE}
        implied |= {name: looked_up([b[n] for b in bands], "band") for n, name in enumerate(names)}
        stored, places = stored.difference(implied), "file_id, band"
    values = {name: f"{identifier(name)}::{TYPES[name]}" for name in TYPES if name in stored}
    selects = (f"SELECT {places}, {select_list(values)} FROM ({source})" for source in sources)
    runner.run(f"CREATE TABLE {database}.loaded AS {' UNION ALL '.join(selects)}")
    present = {name: identifier(name) for name in values} | implied
    show_as_requests(runner, f"{database}.loaded", present)


def show_as_requests(runner: Runner, source: str, present: dict[str, str]) -> None:
    values = {n: present.get(n, f"NULL::{kind}") for n, kind in TYPES.items()}
    runner.run(f"""
        DROP TABLE requests;
        CREATE VIEW requests AS SELECT {select_list(values)} FROM {source}
    """)


def report_prices(runner: Runner, report: LoadReport, given: Collection[str]) -> None:
    groups = runner.rows(f"""
        SELECT
            coalesce(upstream_model, model), priced_as,
            if(cost IS NULL, unpriced_reason, NULL),
            count(*), sum(total_tokens),
            count_if(timestamp IS NULL AND cost_source = 'catalogue'),
            count_if(usage_fault = '{LACKS_USAGE}')
        FROM requests GROUP BY ALL ORDER BY count(*) DESC, 1, 2, 3
    """)
    rows_by_match: dict[tuple[str | None, str | None], int] = {}
    for name, priced_as, _, rows, *_ in groups:
        rows_by_match[name, priced_as] = rows_by_match.get((name, priced_as), 0) + rows
    report.kept_rows = sum(rows_by_match.values())
    report.models = [ModelMatch(*match, rows) for match, rows in rows_by_match.items()]
    report.unpriced = [
        Unpriced(name, reason, rows, tokens)
        for name, _, reason, rows, tokens, *_ in groups
        if reason
    ]
    if unmeasured := sum(group[-1] or 0 for group in groups):
        report.pricing_notes.append(
            f"{counted(unmeasured, 'request')} ended well but gave no usage ({NO_USAGE})."
        )
    if any(group[-2] for group in groups):
        report.pricing_notes.append("Rows with no time were priced at today's rates.")
    if {"bucket_seconds", "requests", "tier_input_tokens"}.intersection(given) and runner.rows("""
        SELECT 1 FROM requests AS r SEMI JOIN rate_bands AS b
            ON r.priced_as = b.priced_as AND b.min_input > 0 AND r.input_tokens >= b.min_input
        WHERE cost_source = 'catalogue' AND if(tier_input_tokens IS NULL,
            bucket_seconds IS NOT NULL OR requests IS DISTINCT FROM 1, format = 'table')
        LIMIT 1
    """):
        report.pricing_notes.append(
            "Rows that seem to sum many requests were priced without long-context rates, "
            "since they do not show the size of each request."
        )
