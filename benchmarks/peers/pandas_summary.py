"""A gateway log's summary in pandas: pandas_summary.py LOG RATES_JSON"""

import json
import sys

import pandas as pd

log = pd.read_json(sys.argv[1], lines=True, convert_dates=False).drop_duplicates("req_id")
nested = ("metrics", "financials", "status_detail", "upstream")
parts = [pd.DataFrame(log[name].tolist(), index=log.index) for name in nested]
rates = pd.DataFrame.from_dict(
    json.loads(sys.argv[2]),
    orient="index",
    columns=["input_rate", "read_rate", "write_rate", "output_rate"],
)
rows = pd.concat([log["status"], *parts], axis=1).join(rates, on="model")

read, written = rows.cache_read_input_tokens, rows.cache_creation_input_tokens
ok = (rows.status < 400) & (rows.termination_reason == "success")
generation_ms = rows.total_ms - rows.ttft_ms.fillna(0)
saving = read.fillna(0) * (rows.input_rate - rows.read_rate)
saving -= written.fillna(0) * (rows.write_rate - rows.input_rate)
listed = rows.prompt_tokens * rows.input_rate - saving + rows.tokens_generated * rows.output_rate

summary = {
    "total_requests": len(rows),
    "success_rate": ok.mean(),
    "avg_e2e_latency_ms": rows.total_ms[ok].mean(),
    "avg_ttft_ms": rows.ttft_ms[ok].mean(),
    "avg_tokens_per_sec": 1000 * rows.tokens_generated[ok].sum() / generation_ms[ok].sum(),
    "input_tokens": rows.prompt_tokens.sum(),
    "output_tokens": rows.tokens_generated.sum(),
    "cache_read_tokens": read.sum(),
    "cache_write_tokens": written.sum(),
    "cache_hit_rate": read.sum() / rows.prompt_tokens[read.notna()].sum(),
    "net_saving_usd": saving.sum() / 1e6,
    "cost_pkr": rows.cost_pkr.sum(),
    "byok_provider_usd": listed[rows.is_byok == 1].sum() / 1e6,
}
print(json.dumps(summary, default=int))
