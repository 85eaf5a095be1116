"""The request table: the one shape that every log format is loaded into. NULL is unknown."""

from typing import NamedTuple


class Column(NamedTuple):
    type: str
    meaning: str


COLUMNS = {
    "row_id": Column("BIGINT", "Unique within this load"),
    "request_id": Column("VARCHAR", "The log's id; only rows that share one are duplicates"),
    "timestamp": Column("TIMESTAMP", "UTC; for a bucket, its start"),
    "bucket_seconds": Column("INTEGER", "Set when the row sums a period's requests"),
    "requests": Column("BIGINT", "1, or a bucket's count where the export has it"),
    "format": Column("VARCHAR", "The log format that the row came from"),
    "file": Column("VARCHAR", "The file that the row came from"),
    "model": Column("VARCHAR", "The model or route, as the log names it"),
    "upstream_model": Column("VARCHAR", "The model behind a gateway's route"),
    "priced_as": Column("VARCHAR", "The catalogue or rate card model that the name matched"),
    "provider": Column("VARCHAR", "Who served the request"),
    "service_tier": Column("VARCHAR", "standard, batch, flex, priority or fast"),
    "region": Column("VARCHAR", "Where it was served"),
    "deployment": Column("VARCHAR", "The deployment that the gateway selected"),
    "exclusion_reasons": Column("VARCHAR[]", "Why the gateway passed over other deployments"),
    "key_id": Column("VARCHAR", "NULL when the request had no key"),
    "key_name": Column("VARCHAR", "NULL beside an id when the key was deleted or never named"),
    "project_id": Column("VARCHAR", "NULL when the request had no project"),
    "project_name": Column("VARCHAR", "As for key_name"),
    "user_id": Column("VARCHAR", "The end user"),
    "conversation_id": Column("VARCHAR", "The session or conversation"),
    "thread_id": Column("VARCHAR", "A subagent within the conversation; NULL on the main thread"),
    "client": Column("VARCHAR", "The user agent or application"),
    "status": Column("INTEGER", "HTTP status"),
    "termination_reason": Column("VARCHAR", "How the request ended"),
    "error": Column("VARCHAR", "The provider's error"),
    "succeeded": Column("BOOLEAN", "True unless the status or termination reason says otherwise"),
    "streamed": Column("BOOLEAN", "Whether the response was streamed"),
    "measurement_version": Column("INTEGER", "Where set, only version 2 counts in timings"),
    "total_ms": Column("DOUBLE", "Time to the end of the response"),
    "ttft_ms": Column("DOUBLE", "Time to the first token; streams only"),
    "tpot_ms": Column("DOUBLE", "Time for each output token"),
    "pre_dispatch_ms": Column("DOUBLE", "Time in the gateway before dispatch"),
    "first_event_ms": Column("DOUBLE", "Time to the first stream event of any kind"),
    "input_tokens": Column("BIGINT", "All input: uncached + read + written"),
    "uncached_tokens": Column("BIGINT", "Input that was neither read from nor written to a cache"),
    "cache_read_tokens": Column("BIGINT", "NULL when the route does not cache or does not say"),
    "cache_write_tokens": Column("BIGINT", "Written with the default lifetime"),
    "cache_write_long_tokens": Column("BIGINT", "Written with the long lifetime (1 or 12 hours)"),
    "output_tokens": Column("BIGINT", "Reasoning included, once"),
    "reasoning_tokens": Column("BIGINT", "The part of the output that was reasoning"),
    "total_tokens": Column("BIGINT", "Input + output, or the log's total where a part is unknown"),
    "max_output_tokens": Column("BIGINT", "The most output that the request allowed"),
    "tier_input_tokens": Column("BIGINT", "For a bucket: a request size in its stated price tier"),
    "usage_fault": Column("VARCHAR", "Why the row's measurements cannot be priced"),
    "tokens_estimated": Column("BOOLEAN", "The counts are the gateway's estimate"),
    "units": Column("MAP(VARCHAR, DOUBLE)", "Other quantities, such as web_searches"),
    "is_byok": Column("BOOLEAN", "The provider billed the user directly"),
    "reported_cost": Column("DOUBLE", "The cost in the log, in `currency`"),
    "catalogue_cost_usd": Column("DOUBLE", "Tokens × rates at the request's date"),
    "conservative_cost_usd": Column("DOUBLE", "With a cold cache and the maximum output"),
    "cost": Column("DOUBLE", "The reported cost, or else the catalogue's; NULL is unpriced"),
    "currency": Column("VARCHAR", "Of `cost`"),
    "cost_source": Column("VARCHAR", "reported or catalogue"),
    "unpriced_reason": Column("VARCHAR", "Why there is no catalogue cost"),
    "input_rate": Column("DOUBLE", "US dollars per million tokens, as applied to this row"),
    "cache_read_rate": Column("DOUBLE", "As for input_rate"),
    "cache_write_rate": Column("DOUBLE", "As for input_rate"),
    "cache_write_long_rate": Column("DOUBLE", "As for input_rate"),
    "output_rate": Column("DOUBLE", "As for input_rate"),
    "attempts": Column(
        "STRUCT(provider VARCHAR, model VARCHAR, succeeded BOOLEAN, error VARCHAR, "
        "input_tokens BIGINT, output_tokens BIGINT, total_ms DOUBLE, cost_usd DOUBLE, "
        "cache_read_tokens BIGINT)[]",
        "Each provider attempt, where the log lists them",
    ),
    "metadata": Column("JSON", "The log's tags, as an object"),
}
TYPES = {name: column.type for name, column in COLUMNS.items()}

# What pricing adds to a row.
PRICED_COLUMNS = (
    "priced_as",
    "catalogue_cost_usd",
    "cost",
    "cost_source",
    "unpriced_reason",
    "input_rate",
    "cache_read_rate",
    "cache_write_rate",
    "cache_write_long_rate",
    "output_rate",
)

# These are half of a row's size, and no total depends on them.
DETAIL_COLUMNS = (
    *("key_id", "key_name", "project_id", "project_name", "user_id", "client", "metadata"),
    *("conversation_id", "thread_id", "deployment", "exclusion_reasons", "error"),
    *("tpot_ms", "pre_dispatch_ms", "first_event_ms", "max_output_tokens", "attempts"),
)

# The `billed` table holds the lines of providers' cost exports, apart from the requests.
BILLED_TYPES = {
    **{
        name: TYPES[name]
        for name in ("timestamp", "bucket_seconds", "format", "file", "model", "provider")
    },
    **{name: TYPES[name] for name in ("key_id", "project_id", "reported_cost", "currency")},
    "line_item": "VARCHAR",
}
