import json
from itertools import count

import pytest


@pytest.fixture
def write(tmp_path):
    """Save rows as JSON Lines. A row that is text is written as it is."""
    numbers = count(1)

    def call(rows, name=None):
        path = tmp_path / (name or f"log{next(numbers)}.jsonl")
        lines = (row if isinstance(row, str) else json.dumps(row) for row in rows)
        path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        return path

    return call
