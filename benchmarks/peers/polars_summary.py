"""A gateway log's summary in Polars: polars_summary.py LOG RATES_JSON"""

import json
import sys

import polars as pl
from polars import col

TOKENS = (
    *("prompt_tokens", "tokens_generated"),
    *("cache_read_input_tokens", "cache_creation_input_tokens"),
)
SCHEMA = {
    "req_id": pl.String,
    "status": pl.Int32,
    "metrics": pl.Struct(
        dict.fromkeys(TOKENS, pl.Int64) | dict.fromkeys(("total_ms", "ttft_ms"), pl.Float64)
    ),
    "financials": pl.Struct({"cost_pkr": pl.Float64, "is_byok": pl.Int8}),
    "status_detail": pl.Struct({"termination_reason": pl.String}),
    "upstream": pl.Struct({"model": pl.String}),
}

rates = pl.LazyFrame(
    [(model, *map(float, prices)) for model, prices in json.loads(sys.argv[2]).items()],
    schema=["model", "input_rate", "read_rate", "write_rate", "output_rate"],
    orient="row",
)
sent, output, read, written = map(col, TOKENS)
reads, writes = read.fill_null(0), written.fill_null(0)
ok = (col("status") < 400) & (col("termination_reason") == "success")
generation_ms = col("total_ms") - col("ttft_ms").fill_null(0)
saving = reads * (col("input_rate") - col("read_rate"))
saving -= writes * (col("write_rate") - col("input_rate"))
listed = sent * col("input_rate") - saving + output * col("output_rate")

summary = (
    pl.scan_ndjson(sys.argv[1], schema=SCHEMA)
    .unnest("metrics", "financials", "status_detail", "upstream")
    .unique("req_id")
    .join(rates, on="model", how="left")
    .select(
        total_requests=pl.len(),
        success_rate=ok.mean(),
        avg_e2e_latency_ms=col("total_ms").filter(ok).mean(),
        avg_ttft_ms=col("ttft_ms").filter(ok).mean(),
        avg_tokens_per_sec=1000 * output.filter(ok).sum() / generation_ms.filter(ok).sum(),
        input_tokens=sent.sum(),
        output_tokens=output.sum(),
        cache_read_tokens=read.sum(),
        cache_write_tokens=written.sum(),
        cache_hit_rate=read.sum() / sent.filter(read.is_not_null()).sum(),
        net_saving_usd=saving.sum() / 1e6,
        cost_pkr=col("cost_pkr").sum(),
        byok_provider_usd=listed.filter(col("is_byok") == 1).sum() / 1e6,
    )
    .collect(engine="in-memory")
)
print(json.dumps(summary.row(0, named=True)))
