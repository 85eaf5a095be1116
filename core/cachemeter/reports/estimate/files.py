"""The files that a study is handed on as."""

from collections.abc import Callable

from cachemeter.common.errors import InputError, quoted_path, require
from cachemeter.common.files import StrPath, as_path, write_file
from cachemeter.estimates.estimate import Estimate
from cachemeter.estimates.study import Study, study
from cachemeter.reports.estimate.tables import EstimateTable, Kind, TypedColumn, Value, charges

# Each writer is imported when it is used: together they take longer to load than to run.


def scenario_file(results: Study) -> bytes:
    return results.plan.to_json().encode()


def workbook_file(results: Study) -> bytes:
    from cachemeter.reports.estimate.workbook import study_workbook

    return study_workbook(results)


def report_file(results: Study) -> bytes:
    from cachemeter.reports.estimate.report import study_report

    return study_report(results).encode()


def csv_file(results: Study) -> bytes:
    """One row for each line of each bill, ready for a pivot table."""
    import pandas as pd

    from cachemeter.reports.spreadsheets import csv_bytes

    kinds: dict[str, Kind] = {
        "Scenario": "text",
        "Workload": "text",
        "Side": "text",
        "Label": "text",
        "Model": "text",
        "Requests a month": "count",
        "Hit rate": "share",
        "Item": "text",
        "Tokens a month": "count",
        "Price a million": "rate",
        "A month": "money",
    }
    rows: list[list[Value]] = [
        [
            scenario.name,
            name,
            side,
            bill.label,
            bill.prices.model.id if bill.prices.model else None,
            workload.request.monthly_requests,
            bill.hit_rate,
            *line,
        ]
        for scenario in results.everything
        for name, workload in scenario.named_workloads
        for side, bill in (("Baseline", workload.baseline), ("Candidate", workload.candidate))
        for line in charges(bill)
    ]
    columns = [
        TypedColumn(header, [row[index] for row in rows], kind)
        for index, (header, kind) in enumerate(kinds.items())
    ]
    return csv_bytes(pd.DataFrame(EstimateTable(columns, results.subject.currency).plain()))


WRITERS: dict[str, Callable[[Study], bytes]] = {
    ".xlsx": workbook_file,
    ".csv": csv_file,
    ".html": report_file,
    ".json": scenario_file,
}


def writer_for(path: StrPath) -> Callable[[Study], bytes]:
    if writer := WRITERS.get(as_path(path).suffix.lower()):
        return writer
    raise InputError(f"{quoted_path(path)} must end in one of {', '.join(WRITERS)}.")


def save_study(results: Study | Estimate, path: StrPath) -> None:
    """Write a workbook (.xlsx), a table (.csv), a report (.html) or a scenario file (.json)."""
    require(Study | Estimate, "a study or an estimate", results=results)
    content = writer_for(path)(study(results) if isinstance(results, Estimate) else results)
    write_file(path, content)
