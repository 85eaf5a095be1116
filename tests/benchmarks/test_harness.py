import pytest

import cachemeter
from benchmarks.harness.agreement import DisagreementError, agree
from benchmarks.harness.bench import Run
from benchmarks.harness.results import Versus
from benchmarks.inputs.stock import Stock


def test_generated_inputs_are_seeded_and_load_whole(tmp_path):
    stock, again = Stock(tmp_path / "first"), Stock(tmp_path / "second")
    assert stock.gateway_log(300).read_bytes() == again.gateway_log(300).read_bytes()
    for path, rows in (
        (stock.gateway_log(300), 300),
        (stock.usage(300), 300),
        (stock.long_export(300, 3), 900),
    ):
        summary = cachemeter.load_logs(path).summary()
        assert (summary.total_requests, summary.unpriced_requests) == (rows, 0)


def test_copies_of_a_trace_share_no_blocks(tmp_path):
    trace = tmp_path / "trace.jsonl"
    trace.write_text(
        '{"timestamp": 0, "input_length": 512, "hash_ids": [0]}\n'
        '{"timestamp": 900, "input_length": 1024, "hash_ids": [0, 1]}\n'
    )
    replayed = cachemeter.replay(Stock(tmp_path).trace_copies(trace, 3)).to_dict()
    assert (replayed["input_tokens"], replayed["reusable_tokens"]) == (3 * 1536, 3 * 512)


def test_answers_agree_despite_the_order_of_addition():
    agree({"day": [0.1 + 0.2, 7, None]}, {"day": (0.3, 7.0, None)}, "peer")


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (10**12, 10**12 + 1),
        (1.0, 1.000001),
        (None, 0),
        (float("nan"), float("nan")),
        ([1, 2], [1]),
        ({"a": {"b": 1}}, {"a": {"c": 1}}),
        ([], []),
    ],
)
def test_any_real_difference_is_a_disagreement(ours, theirs):
    with pytest.raises(DisagreementError, match="peer"):
        agree(ours, theirs, "peer")


@pytest.mark.parametrize(
    ("ours", "result"),
    [
        (Run(1, peak_bytes=40), "met"),
        (Run(3, peak_bytes=40), "**missed** (time)"),
        (Run(1, peak_bytes=60), "**missed** (memory)"),
    ],
)
def test_a_target_needs_both_its_time_and_its_memory(ours, result):
    row = Versus("work", ours, "peer", Run(4, peak_bytes=100), speedup=2, memory_share=0.5)
    assert row.cells()[-1] == result
