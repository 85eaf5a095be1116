"""A total under a table that has no label, and is known only by what it adds up to."""

from cachemeter.logs.loading.runner import Runner
from cachemeter.logs.loading.staging import Stage

_AMOUNTS = ("prompt_tokens", "uncached_tokens", "total_tokens", "output_tokens", "reported_cost")


def pass_over_totals(runner: Runner, stage: Stage) -> None:
    """Mark a file's only row with no time and no model, where it is the sum of all the others."""
    labels = [name for name in ("timestamp", "model") if name in stage.columns]
    if stage.format.name != "table" or not labels:
        return
    amount = next(name for name in _AMOUNTS if name in stage.columns)
    unlabelled = " AND ".join(f"{name} IS NULL" for name in labels)
    runner.run(f"""
        UPDATE {stage.table}
        SET kind = 'other' {", rejection = NULL" if "rejection" in stage.columns else ""}
        WHERE {unlabelled} AND file_id IN (
            SELECT file_id FROM {stage.table} GROUP BY file_id
            HAVING count(*) > 2 AND count_if({unlabelled}) = 1 AND sum({amount}) > 0
                AND abs(2 * sum({amount}) FILTER ({unlabelled}) / sum({amount}) - 1) < 1e-6
        )
    """)
