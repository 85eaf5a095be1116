"""Small logs for the loading tests."""

import json

from cachemeter import load_logs


def gateway_row(number=1, *, metrics=None, **changes):
    return {
        "req_id": f"k2i-{number}",
        "timestamp": "2026-08-24T12:34:56.789Z",
        "model": "Route/chat",
        "status": 200,
        "stream": True,
        "key": {"id": "k1", "name": "checkout"},
        "project": {"id": "p1", "name": "Assistant"},
        "metrics": {
            "total_ms": 420,
            "ttft_ms": 110,
            "prompt_tokens": 1000,
            "tokens_generated": 40,
            "cache_creation_input_tokens": None,
            "cache_read_input_tokens": None,
            "total_tokens": 1040,
            "tokens_estimated": False,
            **(metrics or {}),
        },
        "financials": {"cost_pkr": 0.5, "is_byok": 0},
        "status_detail": {"termination_reason": "success", "upstream_error": None},
        "upstream": {"model": "openai/gpt-4o"},
        "user_agent": "OpenAI/Python 1.51.0",
        "metadata": {"user_tag": "emp-1"},
        **changes,
    }


def json_lines(*records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def saved(folder, content, name="log.txt"):
    path = folder / name
    path.parent.mkdir(exist_ok=True, parents=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def load(folder, content, **options):
    return load_logs(saved(folder, content), **options).store


def values(store, columns):
    """One column as a list, or several as a list of tuples, in the order read."""
    records = store.records(f"SELECT {columns} FROM requests ORDER BY row_id")
    rows = [tuple(record.values()) for record in records]
    return [row if len(row) > 1 else row[0] for row in rows]


def fates(store):
    """Rows kept, duplicated, rejected and not requests, which must account for every row read."""
    report = store.report
    parts = (report.kept_rows, report.duplicate_rows, report.rejected_rows, report.not_request_rows)
    assert sum(parts) == report.rows_read
    return parts
